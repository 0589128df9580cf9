//! The paths of temporary copies that say which file they are copies of. Intel's Fortran preprocessor puts a
//! copy's own folder in the debug information, and no line marker can change that and keep `__FILE__`.

/// The original's absolute path follows this folder.
pub const FOLDER: &str = "accinst-copy-of";

/// Any other path stays as it is.
pub fn original_of(path: &str) -> &str {
    let is_whole_folder = |(before, after): &(&str, &str)| before.ends_with('/') && after.starts_with('/');
    path.split_once(FOLDER).filter(is_whole_folder).map_or(path, |(_, original)| original)
}
