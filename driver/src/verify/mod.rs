#[allow(dead_code)]
mod findings;
