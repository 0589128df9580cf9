//! Intel's OpenMP runtime and an old one of LLVM's, under code from Clang and from GCC.

use super::installed;
use crate::runtimes::{
    assert_doacross_waits_are_not_work, assert_failed_tests_of_locks_are_work, assert_tasks_have_their_span,
    assert_waits_are_not_work,
};

fn assert_measures(folder: &str, library: &str) {
    for compiler in ["clang-19", "gcc"] {
        let build = format!(
            "accinst cc {compiler} -O1 -fopenmp -c a.c
             accinst cc gcc a.o {folder}/{library} -Wl,-rpath,{folder}
             ldd a.out | grep {folder}/ > /dev/null"
        );
        assert_waits_are_not_work(&build);
        assert_failed_tests_of_locks_are_work(&build);
        assert_doacross_waits_are_not_work(&build);
        assert_tasks_have_their_span(&build);
    }
}

#[test]
#[ignore = "needs Intel's libiomp5, which scripts/test-toolchains installs"]
fn libiomp5_has_its_waits_locks_and_tasks_measured() {
    assert_measures(&format!("{}/lib", installed("INTEL_FORTRAN")), "libiomp5.so");
}

#[test]
#[ignore = "needs libomp 14, which scripts/test-toolchains installs"]
fn an_old_libomp_has_its_waits_locks_and_tasks_measured() {
    assert_measures(&installed("OLD_LIBOMP"), "libomp.so");
}
