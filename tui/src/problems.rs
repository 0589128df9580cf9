//! Finds the errors in a build's output, and where they point.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::listing::Place;

const MOST_PROBLEMS: usize = 200;

static ERRORS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
    [
        // GCC, LLVM and make.
        r"^(?<file>[^:]+):(?<line>[0-9]+):(?:[0-9]+:)? (?:(?:fatal )?error:|Error:|\*\*\*) (?<text>.*)",
        r"(?:^|: )(?<file>[^:]+):(?<line>[0-9]+):(?:\(.*\):)? (?<text>undefined reference .*)",
        // NVHPC.
        r#"^"(?<file>.+)", line (?<line>[0-9]+): (?:catastrophic )?error[^:]*: (?<text>.*)"#,
        r"^(?:NV|PG)[A-Z0-9+]+-[SF]-[0-9]+-(?<text>.*) \((?<file>[^:]+): (?<line>[0-9]+)\)$",
        // Intel.
        r"^(?<file>[^:]+)\((?<line>[0-9]+)\): (?:catastrophic )?error[^:]*: (?<text>.*)",
        // Cray Fortran.
        r"^(?<text>ftn-[0-9]+ \w+: ERROR.*), File = (?<file>.+), Line = (?<line>[0-9]+)",
        r"^(?<text>CMake Error) at (?<file>[^:]+):(?<line>[0-9]+)",
    ]
    .map(pattern)
});
/// gfortran gives the place some lines before the message.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?<file>[^:]+):(?<line>[0-9]+):[0-9-]+:$"));
static FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r": (Entering|Leaving) directory [`'‘](.*)['’]$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are valid")
}

#[derive(Clone)]
pub(crate) struct Problem {
    pub(crate) place: Place,
    pub(crate) message: String,
    /// The number of its line in the log.
    pub(crate) row: usize,
}

#[derive(Default)]
pub(crate) struct Problems {
    pub(crate) found: Vec<Problem>,
    folders: Vec<String>,
    awaiting_message: Option<(Place, usize)>,
}

impl Problems {
    pub(crate) fn read(&mut self, row: usize, line: &str) {
        let problem = if let Some(found) = ERRORS.iter().find_map(|pattern| pattern.captures(line)) {
            self.place(&found).map(|place| Problem { place, message: found["text"].to_owned(), row })
        } else if let Some(text) = line.trim_start_matches("Fatal ").strip_prefix("Error: ") {
            self.awaiting_message.take().map(|(place, row)| Problem { place, message: text.to_owned(), row })
        } else {
            if let Some(found) = PLACE.captures(line) {
                self.awaiting_message = self.place(&found).map(|place| (place, row));
            }
            match FOLDER.captures(line) {
                Some(found) if &found[1] == "Entering" => self.folders.push(found[2].to_owned()),
                Some(found) => self.folders.retain(|folder| *folder != found[2]),
                None => {}
            }
            None
        };
        self.found.extend(problem.filter(|_| self.found.len() < MOST_PROBLEMS));
    }

    fn place(&self, found: &Captures) -> Option<Place> {
        let file = Path::new(self.folders.last().map_or("", String::as_str)).join(&found["file"]);
        Some(Place { file: file.display().to_string(), line: found["line"].parse().ok()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_errors_give_a_place_and_warnings_do_not() {
        let output = "\
a.c:3:1: warning: unused
my dir/a.c:5:3: error: undeclared
make[1]: Entering directory '/src/sub'
b.f90:2:9:
Warning: unused
b.f90:7:12:

    7 |   x =
Error: Syntax error
make[1]: Leaving directory '/src/sub'
make: *** [Makefile:4: all] Error 2
/usr/bin/ld: /src/c.c:9: undefined reference to `f'
\"d.c\", line 4: error: expected a \";\"
NVFORTRAN-S-0034-Syntax error at or near end of line (e.f90: 6)
f.f90(8): error #5082: Syntax error
ftn-113 ftn: ERROR MAIN, File = g.f90, Line = 3, Column = 1";
        let mut problems = Problems::default();
        output.lines().enumerate().for_each(|(row, line)| problems.read(row, line));
        let places: Vec<_> = problems.found.iter().map(|it| (it.place.to_string(), it.row)).collect();
        let wanted = [
            ("my dir/a.c:5", 1),
            ("/src/sub/b.f90:7", 5),
            ("/src/c.c:9", 11),
            ("d.c:4", 12),
            ("e.f90:6", 13),
            ("f.f90:8", 14),
            ("g.f90:3", 15),
        ];
        assert_eq!(places, wanted.map(|(place, row)| (place.to_owned(), row)));
        assert_eq!(problems.found[1].message, "Syntax error");
    }
}
