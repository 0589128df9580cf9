//! `accview verify`.

#[allow(dead_code)]
mod declared;
