//! The toolchains of computing centres that are to be had as packages. `scripts/test-toolchains` installs
//! them and runs these tests.

mod intel;
mod libomp;
mod nsight;
mod open_mpi;
mod slurm;

/// The folder that a variable names.
fn installed(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run scripts/test-toolchains"))
}
