//! Merges the call trees of all threads into the one tree that Cube has, with the calls of MPI as leaves.

use indexmap::IndexSet;

use crate::process::Records;
use crate::record::Record;

/// The path of the program itself, which all others are inside.
pub(super) const ROOT: usize = 0;

#[derive(Default)]
pub(super) struct CallPaths {
    pub(super) regions: IndexSet<Record>,
    /// The parent and the region of each path but the root, so a path's number is its index here plus one.
    links: IndexSet<(usize, usize)>,
}

pub(super) struct PathsOfProcess {
    pub(super) of_node: Vec<usize>,
    /// Where a value goes that is known only for a region as a whole.
    pub(super) of_name: Vec<Vec<Share>>,
}

#[derive(Clone)]
pub(super) struct Share {
    pub(super) path: usize,
    pub(super) thread: Option<u32>,
    pub(super) weight: f64,
}

impl CallPaths {
    pub(super) fn add(&mut self, records: &Records) -> PathsOfProcess {
        let (mut of_node, mut of_name) = (Vec::new(), vec![Vec::new(); records.names.len()]);
        let parsed: Vec<Record> = records.names.iter().map(|name| Record::of_timer(name).0).collect();
        for node in &records.nodes {
            let names: Vec<usize> = node.name.into_iter().chain(records.names_around(node)).collect();
            let path = names.iter().rev().fold(ROOT, |parent, &name| self.inside(parent, &parsed[name]));
            of_node.push(path);
            if let Some(name) = node.name {
                of_name[name].push(Share {
                    path,
                    thread: Some(node.thread),
                    weight: node.calls.max(1) as f64,
                });
            }
        }
        // A device's work may be told of under a name that no thread has entered.
        for &(name, _) in &records.devices {
            if of_name[name].is_empty() {
                of_name[name].push(Share {
                    path: self.inside(ROOT, &parsed[name]),
                    thread: None,
                    weight: 1.0,
                });
            }
        }
        PathsOfProcess { of_node, of_name }
    }

    fn inside(&mut self, parent: usize, record: &Record) -> usize {
        let known = self.regions.get_index_of(record);
        let region = known.unwrap_or_else(|| self.regions.insert_full(record.clone()).0);
        self.links.insert_full((parent, region)).0 + 1
    }

    /// An index into `regions`, or `None` for the root.
    pub(super) fn region_of(&self, path: usize) -> Option<usize> {
        Some(self.links[path.checked_sub(1)?].1)
    }

    /// Each path with its depth, before the paths inside it.
    pub(super) fn depth_first(&self) -> Vec<(usize, usize)> {
        let mut children = vec![Vec::new(); self.links.len() + 1];
        (1..).zip(&self.links).for_each(|(path, &(parent, _))| children[parent].push(path));
        let (mut ordered, mut pending) = (Vec::new(), vec![(ROOT, 0)]);
        while let Some((path, depth)) = pending.pop() {
            ordered.push((path, depth));
            pending.extend(children[path].iter().rev().map(|&child| (child, depth + 1)));
        }
        ordered
    }
}
