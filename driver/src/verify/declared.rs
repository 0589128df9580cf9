//! Finds the addresses of the variables that `declare` and `declare target` keep on a device. GCC lists them
//! in a program only if it was configured for offloading, so they are taken from the sources and looked up
//! among the program's symbols.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use accinst_project::Workspace;
pub(crate) use accinst_project::declared::Kind;
use accinst_project::declared::{DeviceVariable, Home};
use object::{Object, ObjectSymbol, SymbolKind};
use rayon::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Declared {
    pub(crate) binary: PathBuf,
    /// The symbol's value in the ELF file.
    pub(crate) address: u64,
    pub(crate) size: u64,
    /// A COMMON block is declared as a whole, under a name such as `/block/`.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Where the directive is.
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    pub(crate) is_fortran: bool,
    /// In OpenACC, ALLOCATE gives a declared array its device copy. In OpenMP, a `map` must.
    pub(crate) is_openacc: bool,
    /// The bounds of each dimension of a Fortran array, if all are constant.
    pub(crate) bounds: Vec<(i64, i64)>,
}

/// A variable in a binary's table of symbols.
struct DataSymbol {
    address: u64,
    size: u64,
    /// What stands before the name in C++, such as `space` or `function(int)`.
    scope: String,
    /// Whether it is the `name.0` or `function()::name` of a function's static variable.
    is_in_function: bool,
    /// For a local symbol, the name of the source file that was compiled.
    unit: Option<String>,
}

/// `sources` should include the headers. Files that cannot be read are passed over.
pub(crate) fn find(sources: &[PathBuf], binaries: &[PathBuf]) -> Vec<Declared> {
    let workspace = Workspace::default();
    let mut variables: Vec<(&PathBuf, DeviceVariable)> = sources
        .par_iter()
        .flat_map_iter(|path| {
            workspace.device_variables(path).unwrap_or_default().into_iter().map(move |it| (path, it))
        })
        .collect();
    // The first to claim an address counts, and a header knows best what its directive says.
    variables.sort_by_key(|(_, variable)| variable.is_declared_in_header);
    let mut found = Vec::new();
    for binary in binaries.iter().filter(|_| !variables.is_empty()) {
        let (symbols, mut claimed) = (data_symbols(binary).unwrap_or_default(), HashSet::new());
        for (file, variable) in &variables {
            let unclaimed =
                symbols_of(variable, file, &symbols).into_iter().filter(|it| claimed.insert(it.address));
            found.extend(unclaimed.map(|symbol| Declared::new(binary, symbol, file, variable)));
        }
    }
    found
}

impl Declared {
    fn new(binary: &Path, symbol: &DataSymbol, file: &Path, variable: &DeviceVariable) -> Declared {
        // A `-D` flag that we did not see may have given the array other bounds.
        let count =
            |&(lower, upper): &(i64, i64)| u64::try_from(upper.checked_sub(lower)?).ok()?.checked_add(1);
        let elements = variable.bounds.iter().try_fold(1u64, |product, it| product.checked_mul(count(it)?));
        let bounds_fit = elements.is_some_and(|elements| symbol.size.is_multiple_of(elements));
        Declared {
            binary: binary.to_owned(),
            address: symbol.address,
            size: symbol.size,
            name: match variable.home {
                Home::CommonBlock => format!("/{}/", variable.name),
                _ => variable.name.clone(),
            },
            kind: variable.kind,
            file: file.to_owned(),
            line: variable.line,
            is_fortran: variable.is_fortran,
            is_openacc: variable.is_openacc,
            bounds: if bounds_fit { variable.bounds.clone() } else { Vec::new() },
        }
    }
}

/// The symbols that a variable may be. There are several for a `static` in a header, and where the binary
/// does not tell namesakes apart.
fn symbols_of<'a>(
    variable: &DeviceVariable,
    file: &Path,
    symbols: &'a HashMap<String, Vec<DataSymbol>>,
) -> Vec<&'a DataSymbol> {
    let name = &variable.name;
    // The later spellings are those of BIND(C) and `-fno-underscoring`.
    let spellings = match &variable.home {
        Home::Module(module) => vec![format!("__{}_MOD_{name}", module.replace(':', ".")), name.clone()],
        Home::CommonBlock if name.is_empty() => vec!["__BLNK__".to_owned()],
        Home::CommonBlock => vec![format!("{name}_"), format!("{name}__"), name.clone()],
        _ => vec![name.clone()],
    };
    let namesakes = spellings.iter().find_map(|spelling| symbols.get(spelling)).into_iter().flatten();
    let is_in_function = matches!(variable.home, Home::Function(_));
    let mut candidates: Vec<&DataSymbol> =
        namesakes.filter(|it| it.is_in_function == is_in_function).collect();
    let is_in_this_file = |symbol: &DataSymbol| {
        symbol.unit.as_deref().is_some_and(|unit| Path::new(unit).file_name() == file.file_name())
    };
    match &variable.home {
        Home::Global(space) => {
            prefer(&mut candidates, |symbol| symbol.scope == *space);
            candidates.retain(|symbol| symbol.unit.is_none() || is_in_this_file(symbol));
        }
        Home::File | Home::Function(_) => {
            prefer(&mut candidates, |symbol| symbol.unit.is_some());
            prefer(&mut candidates, is_in_this_file);
        }
        Home::Module(_) | Home::CommonBlock => candidates.retain(|symbol| symbol.unit.is_none()),
    }
    if let Home::Function(function) = &variable.home {
        prefer(&mut candidates, |symbol| symbol.scope.contains(&format!("{function}(")));
    }
    candidates
}

/// Keeps only the candidates that pass a test, if any does.
fn prefer(candidates: &mut Vec<&DataSymbol>, test: impl Fn(&DataSymbol) -> bool) {
    if candidates.iter().any(|symbol| test(symbol)) {
        candidates.retain(|symbol| test(symbol));
    }
}

/// The variables that a binary defines, by their names without any scope or number.
fn data_symbols(binary: &Path) -> Option<HashMap<String, Vec<DataSymbol>>> {
    let bytes = std::fs::read(binary).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let mut symbols: HashMap<String, Vec<DataSymbol>> = HashMap::new();
    // Local symbols follow the name of their source file.
    let mut unit = "";
    for symbol in file.symbols() {
        let Ok(mangled) = symbol.name() else { continue };
        if symbol.kind() == SymbolKind::File {
            unit = mangled;
        } else if symbol.kind() == SymbolKind::Data && !symbol.is_undefined() && symbol.size() > 0 {
            let (scope, name, is_in_function) = split_name(mangled);
            let unit = (symbol.is_local() && !unit.is_empty()).then(|| unit.to_owned());
            let found =
                DataSymbol { address: symbol.address(), size: symbol.size(), scope, is_in_function, unit };
            symbols.entry(name).or_default().push(found);
        }
    }
    Some(symbols)
}

/// What the user calls a global variable. It is `None` for a function's static variable, which a device gets
/// with the function, and for the tables and streams of compilers and libraries.
pub(super) fn users_name(symbol: &str) -> Option<String> {
    let (_, name, is_in_function) = split_name(symbol);
    let name = name.split_once("_MOD_").map_or(name.as_str(), |(_, member)| member);
    let is_users = !is_in_function && !name.starts_with(['_', '{']) && !name.contains('@');
    is_users.then(|| name.to_owned())
}

/// The scope and the name of a symbol, and whether the scope is a function.
fn split_name(mangled: &str) -> (String, String, bool) {
    // `_ZG` starts the flag that says whether a static variable has been constructed.
    let is_cpp_variable = mangled.starts_with("_Z") && !mangled.starts_with("_ZG");
    let demangle = || cpp_demangle::Symbol::new(mangled).ok()?.demangle().ok();
    if let Some(full) = is_cpp_variable.then(demangle).flatten() {
        let untagged = full.strip_suffix("[abi:cxx11]").unwrap_or(&full);
        let (scope, name) = untagged.rsplit_once("::").unwrap_or(("", untagged));
        return (scope.to_owned(), name.to_owned(), mangled.starts_with("_ZZ"));
    }
    match mangled.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()) {
        Some((name, _)) => (String::new(), name.to_owned(), true),
        None => (String::new(), mangled.to_owned(), false),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// Builds the files, and describes what is found in those that `is_searched` admits.
    fn found_in(compiler: &str, files: &[(&str, &str)], is_searched: fn(&str) -> bool) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let names = || files.iter().map(|(name, _)| *name);
        let output = Command::new(compiler)
            .current_dir(&folder)
            .args(["-fopenacc", "-fopenmp", "-foffload=disable"])
            .args(names().filter(|name| !name.ends_with(".h")))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let sources: Vec<_> =
            names().filter(|name| is_searched(name)).map(|it| folder.path().join(it)).collect();
        let describe = |it: Declared| {
            let file = it.file.file_name().unwrap().display();
            format!("{} {:?} {} {file}:{} {:?}", it.name, it.kind, it.size, it.line, it.bounds)
        };
        let mut found: Vec<_> =
            find(&sources, &[folder.path().join("a.out")]).into_iter().map(describe).collect();
        found.sort();
        found
    }

    const C_FILES: [(&str, &str); 3] = [
        ("shared.h", "extern double shared[3];\n#pragma acc declare create(shared)\n"),
        (
            "main.c",
            "#include \"shared.h\"
static int own[2] = {1, 2};
#pragma acc declare copyin(own)
float resident, linked[4], plain;
#pragma acc declare device_resident(resident) link(linked)
int main(void) {
  static char kept[5];
  int automatic[2];
#pragma acc declare create(kept, automatic)
  return own[0] + kept[0];
}",
        ),
        (
            "other.c",
            "#include \"shared.h\"\ndouble shared[3];\nstatic int own[7];\nint *get(void) { return own; }",
        ),
    ];

    #[test]
    fn c_variables_are_told_from_their_namesakes() {
        let expected = [
            "kept Created 5 main.c:9 []",
            "linked Link 16 main.c:5 []",
            "own Mirrored 8 main.c:3 []",
            "resident DeviceOnly 4 main.c:5 []",
            "shared Created 24 shared.h:2 []",
        ];
        assert_eq!(found_in("gcc", &C_FILES, |_| true), expected);
    }

    #[test]
    fn a_definition_stands_in_for_a_header_that_is_not_searched() {
        assert_eq!(found_in("gcc", &C_FILES, |name| name == "other.c"), ["shared Mirrored 24 other.c:2 []"]);
    }

    #[test]
    fn cpp_names_are_demangled() {
        let text = "#pragma omp declare target
namespace space { double table[4]; }
static short own[3];
int count(int step) { static int total; return total += step + own[0]; }
#pragma omp end declare target
namespace other { long listed[2]; char table[9]; }
#pragma omp declare target to(other::listed)
char linked[6], plain;
#pragma omp declare target link(linked)
int main() {}
#include \"outer.h\"
#pragma omp declare target(outer)";
        let expected = [
            "linked Link 6 main.cpp:9 []",
            "listed Mirrored 16 main.cpp:7 []",
            "outer Mirrored 7 main.cpp:12 []",
            "own Mirrored 6 main.cpp:1 []",
            "table Mirrored 32 main.cpp:1 []",
            "total Mirrored 4 main.cpp:4 []",
        ];
        assert_eq!(found_in("g++", &[("main.cpp", text), ("outer.h", "char outer[7];")], |_| true), expected);
    }

    #[test]
    fn fortran_has_modules_common_blocks_and_descriptors() {
        let text = "module fields
  integer, parameter :: n = 3
  real :: Fixed(0:n, 2), plain
  real, allocatable :: grown(:)
  !$acc declare create(fixed, grown)
  integer :: width(2)
  !$omp declare target(width)
end module
subroutine old
  common /store/ a, b(2)
  !$omp declare target(/store/)
  real, save :: kept(2)
  !$acc declare device_resident(kept)
  kept = a
end
program main
end";
        let expected = [
            "/store/ Mirrored 12 main.f90:11 []",
            "fixed Created 32 main.f90:5 [(0, 3), (1, 2)]",
            "grown Allocatable 64 main.f90:5 []",
            "kept DeviceOnly 8 main.f90:13 [(1, 2)]",
            "width Mirrored 8 main.f90:7 [(1, 2)]",
        ];
        assert_eq!(found_in("gfortran", &[("main.f90", text)], |_| true), expected);
    }
}
