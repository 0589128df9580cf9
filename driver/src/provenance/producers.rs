//! The compilers and flags of a program that was built earlier, from what its own file says.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use accinst_profile::provenance::Compiler;
use addr2line::gimli;
use memmap2::Mmap;
use object::{Object, ObjectSection};

pub(super) fn compilers_in(program: &Path) -> Vec<Compiler> {
    // SAFETY: the program is about to be run, so nothing is writing its file.
    let Ok(bytes) = File::open(program).and_then(|file| unsafe { Mmap::map(&file) }) else {
        return Vec::new();
    };
    let Ok(file) = object::File::parse(&*bytes) else { return Vec::new() };
    let producers = producers(&file).ok().filter(|it| !it.is_empty()).unwrap_or_else(|| comments(&file));
    BTreeSet::from_iter(producers.iter().map(|it| described_by(it))).into_iter().collect()
}

fn section<'a>(file: &object::File<'a>, name: &str) -> Cow<'a, [u8]> {
    file.section_by_name(name).and_then(|it| it.uncompressed_data().ok()).unwrap_or_default()
}

/// The debug information names the producer of each source file. GCC and Intel add their flags to that.
fn producers(file: &object::File) -> gimli::Result<BTreeSet<String>> {
    let order =
        if file.is_little_endian() { gimli::RunTimeEndian::Little } else { gimli::RunTimeEndian::Big };
    let sections = gimli::DwarfSections::load(|id| gimli::Result::Ok(section(file, id.name())))?;
    let dwarf = sections.borrow(|bytes| gimli::EndianSlice::new(bytes, order));
    let (mut headers, mut producers) = (dwarf.units(), BTreeSet::new());
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        if let Some(producer) = entries.next_dfs()?.and_then(|root| root.attr_value(gimli::DW_AT_producer)) {
            producers.insert(dwarf.attr_string(&unit, producer)?.to_string_lossy().into_owned());
        }
    }
    Ok(producers)
}

/// With no debug information there are only versions, among them that which compiled the C library's start.
fn comments(file: &object::File) -> BTreeSet<String> {
    let comments = section(file, ".comment");
    String::from_utf8_lossy(&comments).split('\0').filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// A producer reads `GNU C17 12.2.0 -mtune=generic -O2`, or `Debian clang version 19.1.7`.
fn described_by(producer: &str) -> Compiler {
    let words: Vec<&str> = producer.split_whitespace().collect();
    let (title, flags) =
        words.split_at(words.iter().position(|it| it.starts_with('-')).unwrap_or(words.len()));
    let is_number = |word: &&str| word.starts_with(|it: char| it.is_ascii_digit());
    let starts_version = |word: &&str| is_number(word) || word.starts_with('(');
    let (name, version) = title.split_at(title.iter().position(starts_version).unwrap_or(title.len()));
    // The wrapper asks for remarks through a descriptor of its own.
    let is_users = |flag: &&&str| !flag.contains("=/proc/self/fd/");
    Compiler {
        name: name.join(" ").trim_end_matches(" version").trim_end_matches(':').to_owned(),
        version: (!version.is_empty()).then(|| version.join(" ")),
        flags: (!flags.is_empty())
            .then(|| flags.iter().filter(is_users).map(|&flag| flag.to_owned()).collect()),
        only_links: false,
    }
}
