//! Which language a file is in, and the compiler settings that change how it reads.

use std::path::Path;

use crate::fortran::lines::looks_free;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    Fortran(Form),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Free,
    /// Text after `last_column` is ignored.
    Fixed {
        last_column: usize,
    },
}

impl Form {
    pub const STANDARD_FIXED: Form = Form::Fixed { last_column: 72 };
}

impl Language {
    pub fn is_fortran(self) -> bool {
        matches!(self, Language::Fortran(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub language: Language,
    /// Whether the compiler is known to run the preprocessor on the file.
    pub preprocessed: bool,
}

impl Dialect {
    /// The dialect that compilers assume for a file that they are asked to compile.
    pub fn of_unit(path: &Path) -> Option<Dialect> {
        let extension = path.extension()?.to_str()?;
        let lower = extension.to_ascii_lowercase();
        let language = match lower.as_str() {
            "c" if extension == "c" => Language::C,
            "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" => Language::Cpp,
            "f" | "for" | "ftn" | "fpp" | "f77" => Language::Fortran(Form::STANDARD_FIXED),
            "f90" | "f95" | "f03" | "f08" | "f18" | "cuf" | "fypp" => Language::Fortran(Form::Free),
            _ => return None,
        };
        Some(Dialect {
            language,
            preprocessed: !language.is_fortran() || extension != lower || lower == "fpp",
        })
    }

    /// The same for a file that no compiler is being asked about. Many projects keep free form in `.fpp`
    /// files, so for those the text decides.
    #[doc(hidden)]
    pub fn of_source<T: AsRef<[u8]>>(path: &Path, text: impl FnOnce() -> T) -> Option<Dialect> {
        let by_name = Dialect::of_unit(path)?;
        let is_free = path.extension()?.eq_ignore_ascii_case("fpp") && looks_free(text().as_ref());
        Some(if is_free { Dialect { language: Language::Fortran(Form::Free), ..by_name } } else { by_name })
    }

    /// The likely dialect of a header when the file that includes it is unknown.
    pub fn of_header(path: &Path, text: &[u8]) -> Option<Dialect> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        let has_line = |starts: &[&[u8]]| {
            text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start).any(|line| {
                starts
                    .iter()
                    .any(|start| line.get(..start.len()).is_some_and(|s| s.eq_ignore_ascii_case(start)))
            })
        };
        let language = match extension.as_str() {
            "h" | "inc" | "fh" | "fi" if has_line(&[b"c$omp", b"c$acc", b"*$omp", b"*$acc"]) => {
                Language::Fortran(Form::STANDARD_FIXED)
            }
            "h" | "inc" if has_line(&[b"!$omp", b"!$acc"]) => Language::Fortran(Form::Free),
            "fh" | "fi" => Language::Fortran(Form::Free),
            "h" | "inc" | "hh" | "hpp" | "hxx" | "h++" | "inl" | "ipp" | "tcc" | "tpp" | "txx" => {
                Language::Cpp
            }
            _ => return None,
        };
        Some(Dialect { language, preprocessed: !language.is_fortran() })
    }
}
