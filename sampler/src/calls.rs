//! Finds the lines that call MPI and the allocator, from the calls' return addresses.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use accinst_profile::record::CallAddress;
use accinst_profile::samples::{Place, Places};
use rustc_hash::FxHashMap;

use crate::binary::Binary;
use crate::sources::{is_users, own_functions, real_path, time_of_change};
use crate::symbols::{Storage, Symbols};

pub(crate) struct Calls<'a> {
    storage: &'a Storage,
    /// Of the binaries that make such calls and have no sample.
    unsampled: FxHashMap<PathBuf, Symbols<'a>>,
    /// Those whose files are still as they were compiled, with the places that the debug information gives.
    pub(crate) correctable: Vec<(CallAddress, Place)>,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(storage: &'a Storage) -> Calls<'a> {
        Calls { storage, unsampled: FxHashMap::default(), correctable: Vec::new() }
    }

    /// Adds a call to `places`, and returns whether it is new. `sampled` has the symbols that are at hand.
    pub(crate) fn add(&mut self, call: CallAddress, sampled: &[Symbols<'a>], places: &mut Places) -> bool {
        if places.contains_key(&call) {
            return false;
        }
        let path = Path::new(&call.binary);
        let open = || Symbols::new(Arc::new(Binary::open(path)), self.storage);
        let symbols = match sampled.iter().rfind(|it| it.binary.path == path) {
            Some(symbols) => symbols,
            None => self.unsampled.entry(path.to_owned()).or_insert_with(open),
        };
        let place = place_of(call.address, symbols);
        let is_unchanged =
            place.line.as_ref().is_some_and(|(file, _)| time_of_change(file) <= symbols.binary.built);
        self.correctable.extend(is_unchanged.then(|| (call.clone(), place.clone())));
        places.insert(call, place);
        true
    }
}

fn place_of(return_address: u64, symbols: &Symbols) -> Place {
    // A function that ends in the call has left no return address of its own.
    let called = symbols.called_before(return_address).and_then(|it| symbols.at(it).into_iter().next());
    let tail_caller =
        called.filter(|it| it.start.as_ref().is_some_and(|(file, _)| is_users(file, symbols.binary)));
    let is_only_near = tail_caller.is_some();
    let (name, line) = match tail_caller {
        Some(function) => Some((function.name, function.start)),
        None => own_functions(symbols.at(return_address.wrapping_sub(1))).pop().map(|it| (it.name, it.line)),
    }
    .unwrap_or_default();
    let line = line.filter(|(file, _)| is_users(file, symbols.binary));
    Place {
        function: Some(name.text).filter(|name| !name.is_empty()),
        line: line.map(|(file, line)| (real_path(&file), line.into())),
        is_only_near,
    }
}
