//! Tells the user's own code and files from those of the system and from ours.

use std::path::Path;
use std::time::SystemTime;

use crate::binary::Binary;
use crate::symbols::Found;

pub(crate) fn time_of_change(path: &str) -> Option<SystemTime> {
    Path::new(path).metadata().and_then(|it| it.modified()).ok()
}

/// A library's source may be on the machine that built it.
pub(crate) fn is_users(path: &str, binary: &Binary) -> bool {
    !is_system_header(path) && (!binary.name().contains(".so") || Path::new(path).exists())
}

pub(crate) fn is_timer(function: &str) -> bool {
    ["accinst_", "ps_timer_", "tasktimer_"].iter().any(|prefix| function.starts_with(prefix))
}

fn is_system_header(path: &str) -> bool {
    path.starts_with("/usr/include/")
        || ["/include/c++/", "/lib/gcc/", "/lib/clang/"].iter().any(|it| path.contains(it))
}

/// What was inlined from a system's header or from ours, such as a vector's `[]`, is part of its caller.
pub(crate) fn own_functions(found: Vec<Found>) -> Vec<Found> {
    let is_own = |(depth, it): &(usize, Found)| {
        let is_foreign =
            it.line.as_ref().is_some_and(|(file, _)| is_system_header(file)) || is_timer(&it.name.text);
        *depth == 0 || !is_foreign
    };
    found.into_iter().enumerate().filter(is_own).map(|(_, it)| it).collect()
}

/// As a timer names its file, with the links among its folders resolved.
pub(crate) fn real_path(path: &str) -> String {
    let path = Path::new(path);
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let real = folder.zip(path.file_name()).map_or(path.to_owned(), |(folder, name)| folder.join(name));
    real.to_string_lossy().into_owned()
}
