//! Finds the functions and the lines at an address, from a binary's symbols and debug information.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use accinst_profile::copies::original_of;
use addr2line::Context;
use addr2line::gimli::{self, AttributeValue, EndianSlice, RunTimeEndian, UnitOffset, UnitRef};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, SymbolKind};
use typed_arena::Arena;

use crate::binary::Binary;
use crate::names::{self, Name};

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// Holds what the symbols borrow.
#[derive(Default)]
pub(crate) struct Storage {
    binaries: Arena<Arc<Binary>>,
    sections: Arena<Vec<u8>>,
}

/// One function at an address. There are several where some were inlined.
#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) name: Name,
    /// The file and the line at which it begins, and those that it has reached.
    pub(crate) start: Option<(String, u32)>,
    pub(crate) line: Option<(String, u32)>,
}

pub(crate) struct Symbols<'a> {
    pub(crate) binary: &'a Binary,
    /// By their first address.
    functions: Vec<(Range<u64>, &'a str)>,
    /// The stubs that lead to other libraries' functions.
    stubs: Vec<Range<u64>>,
    debug: Option<Context<Reader<'a>>>,
}

impl<'a> Symbols<'a> {
    pub(crate) fn new(binary: Arc<Binary>, storage: &'a Storage) -> Symbols<'a> {
        let binary: &Binary = storage.binaries.alloc(binary);
        let Ok(file) = object::File::parse(binary.bytes()) else {
            return Symbols { binary, functions: Vec::new(), stubs: Vec::new(), debug: None };
        };
        let stubs = file.sections().filter(|it| it.name().is_ok_and(|name| name.starts_with(".plt")));
        let stubs = stubs.map(|it| it.address()..it.address() + it.size()).collect();
        let installed = installed_symbols(&file).map(|it| storage.binaries.alloc(Arc::new(it)));
        let installed = installed.and_then(|it| object::File::parse(it.bytes()).ok());
        let functions = functions_of(installed.as_ref().unwrap_or(&file));
        Symbols { binary, functions, stubs, debug: debug_information(&file, storage) }
    }

    pub(crate) fn is_stub(&self, address: u64) -> bool {
        self.stubs.iter().any(|stubs| stubs.contains(&address))
    }

    /// The function in this binary that the instruction before a return address calls directly, if it does.
    pub(crate) fn called_before(&self, return_address: u64) -> Option<u64> {
        let file = object::File::parse(self.binary.bytes()).ok()?;
        let code = |length: u64| {
            file.section_by_name(".text")?.data_range(return_address.checked_sub(length)?, length).ok()?
        };
        let distance = match file.architecture() {
            Architecture::X86_64 => i32::from_le_bytes(code(5)?.strip_prefix(&[0xe8])?.try_into().ok()?),
            Architecture::Aarch64 => {
                // `bl` has its distance in its low 26 bits, in words from itself.
                let word = Some(i32::from_le_bytes(code(4)?.try_into().ok()?))
                    .filter(|it| *it as u32 >> 26 == 0b100101)?;
                (word << 6 >> 4) - 4
            }
            _ => return None,
        };
        let target = return_address.wrapping_add_signed(distance.into());
        self.functions.binary_search_by_key(&target, |(it, _)| it.start).is_ok().then_some(target)
    }

    /// The outermost first. There is none in code that has no name.
    pub(crate) fn at(&self, address: u64) -> Vec<Found> {
        // In a stripped library, the symbol before an address may well be another function's.
        let before = self.functions[..self.functions.partition_point(|(it, _)| it.start <= address)].last();
        let symbol = before.filter(|(addresses, _)| addresses.contains(&address));
        let mut found = self.described_at(address, symbol.map(|(_, name)| *name));
        if let Some((addresses, symbol)) = symbol {
            match found.first_mut() {
                Some(outermost) if outermost.start.is_none() => {
                    outermost.start =
                        self.described_at(addresses.start, None).into_iter().next().and_then(|it| it.line)
                }
                Some(_) => {}
                None => found.push(Found { name: names::of_symbol(symbol, false), start: None, line: None }),
            }
        }
        found
    }

    fn described_at(&self, address: u64, symbol: Option<&str>) -> Vec<Found> {
        let Some(debug) = &self.debug else { return Vec::new() };
        let Some(unit) = debug.find_dwarf_and_unit(address).skip_all_loads() else { return Vec::new() };
        let Ok(mut frames) = debug.find_frames(address).skip_all_loads() else { return Vec::new() };
        let mut frames: Vec<_> = std::iter::from_fn(|| frames.next().ok()?).collect();
        frames.reverse();
        frames.pop_if(|frame| is_intels_adapter(frame));
        let is_fortran = is_fortran(unit);
        let describe = |(depth, frame): (usize, addr2line::Frame<Reader>)| {
            let described = frame.function.as_ref().and_then(|it| it.raw_name().ok());
            // A symbol says more of a function of C++, and tells of a construct's body.
            let symbol = symbol.filter(|it| depth == 0 && (described.is_none() || names::says_more(it)));
            let location = frame
                .location
                .and_then(|it| Some((original_of(it.file?).to_owned(), it.line.filter(|&it| it > 0)?)));
            let mut name = names::of_symbol(symbol.or(described.as_deref()).unwrap_or_default(), is_fortran);
            if name.text == names::MAIN_PROGRAM {
                name.text = name_of_main_program(unit).unwrap_or(name.text);
            }
            Found {
                name,
                start: frame.dw_die_offset.and_then(|entry| declaration_of(unit, entry)),
                line: location,
            }
        };
        frames.into_iter().enumerate().map(describe).collect()
    }
}

/// ifx makes a call with an implicit interface through an inlined function that has no line, and a name such
/// as `mpi_waitall_.t52p.t53p`.
fn is_intels_adapter(frame: &addr2line::Frame<Reader>) -> bool {
    let name = frame.function.as_ref().and_then(|it| it.raw_name().ok());
    let has_line = frame.location.as_ref().is_some_and(|it| it.line.is_some_and(|line| line > 0));
    !has_line && name.is_some_and(|it| it.contains("_.t") || it.contains("_.void"))
}

/// A distribution strips its libraries, and may have their symbols in a package of their own.
fn installed_symbols(file: &object::File) -> Option<Binary> {
    let (first, rest) = file.build_id().ok()??.split_first().filter(|_| file.symbol_table().is_none())?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(Binary::open(Path::new(&format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug"))))
}

fn functions_of<'a>(file: &object::File<'a>) -> Vec<(Range<u64>, &'a str)> {
    let all = if file.symbol_table().is_some() { file.symbols() } else { file.dynamic_symbols() };
    let mut functions: Vec<_> = (all.filter(|it| it.kind() == SymbolKind::Text && it.size() > 0))
        .filter_map(|it| {
            Some((it.address()..it.address().saturating_add(it.size()), it.name().ok()?.split('@').next()?))
        })
        .collect();
    // Of a function's several names, the plainest is the one that programs call.
    let underscores = |name: &str| name.len() - name.trim_start_matches('_').len();
    functions
        .sort_unstable_by_key(|(addresses, name)| (addresses.start, underscores(name), name.len(), *name));
    functions.dedup_by_key(|(addresses, _)| addresses.start);
    functions
}

fn debug_information<'a>(file: &object::File<'a>, storage: &'a Storage) -> Option<Context<Reader<'a>>> {
    file.section_by_name(".debug_info")?;
    let order = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let load = |id: gimli::SectionId| {
        let bytes = match file.section_by_name(id.name()).and_then(|it| it.uncompressed_data().ok()) {
            Some(std::borrow::Cow::Borrowed(bytes)) => bytes,
            other => storage.sections.alloc(other.unwrap_or_default().into_owned()),
        };
        Ok::<_, gimli::Error>(EndianSlice::new(bytes, order))
    };
    Context::from_dwarf(gimli::Dwarf::load(load).ok()?).ok()
}

fn is_fortran(unit: UnitRef<Reader>) -> bool {
    let root = unit.entry(unit.header.root_offset()).ok();
    match root.and_then(|root| root.attr_value(gimli::DW_AT_language)) {
        Some(AttributeValue::Language(language)) => {
            language.static_string().is_some_and(|it| it.contains("Fortran"))
        }
        _ => false,
    }
}

/// The symbols of a Fortran main program, and of its constructs' bodies, lack the name that it was given.
fn name_of_main_program(unit: UnitRef<Reader>) -> Option<String> {
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs().ok()? {
        if entry.attr_value(gimli::DW_AT_main_subprogram).is_some() && entry.tag() == gimli::DW_TAG_subprogram
        {
            let name = unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?;
            return Some(name.to_string_lossy().into_owned());
        }
    }
    None
}

/// An inlined or specialised function points to the entry that says where it is written.
fn declaration_of(unit: UnitRef<Reader>, mut offset: UnitOffset) -> Option<(String, u32)> {
    const MOST_LINKS: usize = 4;
    let (mut file, mut line) = (None, None);
    for _ in 0..MOST_LINKS {
        let entry = unit.entry(offset).ok()?;
        file = file.or(entry.attr_value(gimli::DW_AT_decl_file));
        line = line.or(entry.attr_value(gimli::DW_AT_decl_line).and_then(|it| it.udata_value()));
        match entry.attr_value(gimli::DW_AT_abstract_origin).or(entry.attr_value(gimli::DW_AT_specification))
        {
            Some(AttributeValue::UnitRef(origin)) => offset = origin,
            _ => break,
        }
    }
    let (AttributeValue::FileIndex(index), header) = (file?, unit.line_program.as_ref()?.header()) else {
        return None;
    };
    let (entry, text) = (header.file(index)?, |value| Some(unit.attr_string(value).ok()?.to_string_lossy()));
    let folder = entry.directory(header).and_then(text).unwrap_or_default();
    let base = unit.comp_dir.map(|it| it.to_string_lossy()).unwrap_or_default();
    let path = Path::new(&*base).join(&*folder).join(&*text(entry.path_name())?);
    Some((
        original_of(&path.to_string_lossy()).to_owned(),
        u32::try_from(line?).ok().filter(|&line| line > 0)?,
    ))
}
