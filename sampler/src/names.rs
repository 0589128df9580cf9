//! Turns the names that compilers give functions into those that the source has.

use cpp_demangle::{DemangleOptions, Symbol};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Name {
    /// Empty if there is none.
    pub(crate) text: String,
    /// Whether it is the body of a construct in the function of that name.
    pub(crate) is_outlined: bool,
}

/// The symbol of a Fortran main program.
pub(crate) const MAIN_PROGRAM: &str = "MAIN__";

/// What GCC, Clang, flang and Intel's compilers add to the name of a construct's body.
const BODY_MARKS: [&str; 8] = [
    "._omp_fn.",
    "._loopfn.",
    ".omp_outlined",
    ".omp_task_entry",
    "..omp_par",
    "__omp_offloading_",
    ".DIR.OMP.",
    ".extracted",
];

/// Whether a function's symbol says more than its name in the debug information may.
pub(crate) fn says_more(symbol: &str) -> bool {
    symbol.starts_with("_Z") || BODY_MARKS.iter().any(|mark| symbol.contains(mark))
}

pub(crate) fn of_symbol(symbol: &str, is_fortran: bool) -> Name {
    let is_outlined = BODY_MARKS.iter().any(|mark| symbol.contains(mark));
    // After these come a copy's purpose, as in `.constprop.0`, or a library's version.
    let stem = symbol.split(['.', '@']).next().unwrap_or_default();
    let stem = host_of_kernel(stem).unwrap_or(stem);
    let text = match stem {
        "_QQmain" => MAIN_PROGRAM.to_owned(),
        "" if is_outlined => "[body of a construct]".to_owned(),
        _ => demangle(stem).unwrap_or_else(|| fortran_name(stem, is_fortran).to_owned()),
    };
    Name { text, is_outlined }
}

/// Clang names a kernel `__omp_offloading_DEVICE_FILE_function_lLINE`.
fn host_of_kernel(symbol: &str) -> Option<&str> {
    let (function, _) = symbol.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?.rsplit_once("_l")?;
    Some(function)
}

fn demangle(symbol: &str) -> Option<String> {
    let parsed = Symbol::new(Some(symbol).filter(|it| it.starts_with("_Z"))?).ok()?;
    parsed.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()
}

fn fortran_name(symbol: &str, is_fortran: bool) -> &str {
    let in_gcc_module = symbol.strip_prefix("__").and_then(|it| it.split_once("_MOD_"));
    let in_flang_scope = symbol.strip_prefix("_Q").and_then(|it| it.rsplit_once('P'));
    match in_gcc_module.or(in_flang_scope) {
        Some((_, procedure)) => procedure,
        None if is_fortran && symbol != MAIN_PROGRAM => {
            // Intel puts a procedure after its host, or else after its module.
            let in_intel_scope = symbol.rsplit_once("_IP_").or(symbol.split_once("_mp_"));
            let procedure = in_intel_scope.filter(|_| symbol.ends_with('_')).map_or(symbol, |(_, it)| it);
            procedure.strip_suffix('_').unwrap_or(procedure)
        }
        None => symbol,
    }
}

/// The standard's spelling of a function of MPI, from its name in any binding.
pub(crate) fn of_mpi(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let call = ["pmpi_", "mpi_"].iter().find_map(|prefix| lower.strip_prefix(prefix))?.trim_end_matches('_');
    let call = ["_f08ts", "_f08", "_f"].iter().find_map(|suffix| call.strip_suffix(suffix)).unwrap_or(call);
    let (first, rest) = call.split_at_checked(1)?;
    Some(format!("MPI_{}{rest}", first.to_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_one_in_the_source() {
        let cases = [
            ("solve.constprop.0", false, "solve", false),
            ("solve._omp_fn.3", false, "solve", true),
            ("_ZN4mesh4stepEi._omp_fn.0", false, "mesh::step", true),
            ("solve.omp_outlined_debug__", false, "solve", true),
            ("__omp_offloading_fe00_1a2b_heat_step_l12", false, "heat_step", true),
            ("__flux_MOD_update._omp_fn.1", true, "update", true),
            ("_QMfluxPupdate", true, "update", false),
            ("flux_mp_update_", true, "update", false),
            ("flux_mp_step_IP_update_.DIR.OMP.PARALLEL.LOOP.2.split35", true, "update", true),
            ("_Z4stepPd.extracted", false, "step", true),
            ("update_", true, "update", false),
            ("dgemm_", false, "dgemm_", false),
            ("exp@@GLIBC_2.29", false, "exp", false),
        ];
        for (symbol, is_fortran, text, is_outlined) in cases {
            assert_eq!(
                of_symbol(symbol, is_fortran),
                Name { text: text.to_owned(), is_outlined },
                "{symbol}"
            );
        }
    }

    #[test]
    fn every_binding_of_mpi_has_one_name() {
        for name in ["PMPI_Comm_split", "mpi_comm_split_", "MPI_COMM_SPLIT", "mpi_comm_split_f08_"] {
            assert_eq!(of_mpi(name).as_deref(), Some("MPI_Comm_split"));
        }
        assert_eq!(of_mpi("ompi_request_wait"), None);
    }
}
