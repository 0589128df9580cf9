#[allow(dead_code)]
mod declared;
#[allow(dead_code)]
mod findings;
