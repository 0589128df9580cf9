//! The call graph of a set of files, from their summaries.

use std::collections::{BTreeSet, HashSet};

use accinst_grammars::program::Name;
use accinst_grammars::summary::{CallGraph, Procedure, Summary};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Prepared, Store, summaries};

pub struct Calls {
    procedures: Vec<Procedure>,
    /// Its functions are indices into `procedures`.
    graph: CallGraph<usize>,
    thread_private: BTreeSet<Name>,
}

/// All that some code can get to, through calls, macros, generic names and renames.
pub struct Reached {
    pub names: HashSet<Name>,
    /// Whether one of the procedures has a directive with `nowait`.
    pub has_nowait: bool,
}

impl Calls {
    /// Takes in the files' headers too.
    pub fn among(files: &[&Prepared]) -> Calls {
        let surroundings: Vec<_> = files.iter().map(|file| file.surroundings()).collect();
        let mut seen = HashSet::new();
        let sources: Vec<_> = (files.iter().zip(&surroundings))
            .flat_map(|(file, around)| {
                around.headers.iter().copied().chain([file.source()]).map(move |it| (it, around))
            })
            .filter(|(source, _)| seen.insert(xxh3_64(source.text())))
            .collect();
        let summaries: Vec<Summary> = sources
            .par_iter()
            .map(|(source, around)| summaries::summary(&Store::default(), source, around))
            .collect();
        let mut calls =
            Calls { procedures: Vec::new(), graph: CallGraph::default(), thread_private: BTreeSet::new() };
        for summary in summaries {
            summary.aliases.iter().for_each(|(name, other)| calls.graph.add_alias(name, other));
            calls.thread_private.extend(summary.thread_private);
            summary.procedures.into_iter().for_each(|procedure| calls.add(procedure));
        }
        calls
    }

    fn add(&mut self, procedure: Procedure) {
        for name in &procedure.called_as {
            // Fortran's `solve` is C's `solve_`.
            let plain = name.trim_end_matches('_');
            for spelling in BTreeSet::from([name.as_str(), plain, &format!("{plain}_")]) {
                self.graph.add_function(spelling, self.procedures.len());
            }
        }
        self.procedures.push(procedure);
    }

    pub fn reached_from(&self, names: impl IntoIterator<Item: Into<Name>>) -> Reached {
        let mut has_nowait = false;
        let names = self.graph.reach(names, |&index, _| {
            has_nowait |= self.procedures[index].has_nowait;
            self.procedures[index].mentions.iter().cloned()
        });
        Reached { names: names.into_iter().collect(), has_nowait }
    }

    /// Whether any of the files gives each thread its own variable of this name.
    pub fn is_thread_private(&self, name: &str) -> bool {
        self.thread_private.contains(name)
    }
}
