//! Merges the stacks of all threads and ranks.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Frame, Function, Sampled, Stack, place_for_people};
use crate::samples::{self, Method, Role, Samples, UNKNOWN_LINE};
use crate::{Profile, RunInfo};

/// A worker's time is shared among at most this many of the stacks that lead to its construct.
const MOST_CALLERS: usize = 16;

/// Tells a function from its namesakes.
#[derive(PartialEq, Eq, Hash)]
enum Home {
    /// An index into the files, and the line at which it begins if that is known.
    Source(usize, Option<u32>),
    Binary(String),
}

#[derive(Default)]
pub(crate) struct Stacks {
    method: Option<Method>,
    lost: u64,
    is_behind: bool,
    /// The sampled time of the programs that have no file, such as a script's other steps.
    pub(crate) other_programs_s: f64,
    ranks: BTreeSet<u64>,
    processes: usize,
    edited_files: BTreeSet<String>,
    files: IndexSet<String, FxBuildHasher>,
    functions: Vec<Function>,
    function_indices: FxHashMap<(String, Home), usize>,
    /// The function of each construct's body, and the line at which that begins.
    bodies: IndexSet<(usize, Option<u32>), FxBuildHasher>,
    frames: IndexSet<Frame, FxBuildHasher>,
    /// Each stack's parent and innermost frame.
    tree: IndexSet<(Option<u32>, u32), FxBuildHasher>,
    /// By stack, on first threads and on the others.
    microseconds: Vec<[u64; 2]>,
}

impl Stacks {
    /// `measured` has the processes that have a file, by their ids, each with its rank. If the run has ranks,
    /// other processes such as its launcher are left out.
    pub(crate) fn add(
        &mut self,
        samples: Samples,
        measured: &FxHashMap<u64, Option<u64>>,
        has_ranks: bool,
        info: &RunInfo,
    ) {
        let Some(method) = samples.method else { return };
        let sees_kernel = method.sees_kernel && self.method.is_none_or(|it| it.sees_kernel);
        self.method = Some(Method { sees_kernel, ..method });
        self.lost = self.lost.saturating_add(samples.lost);
        self.is_behind |= !samples.is_final;
        let edited = samples.files.iter().filter(|file| file.is_edited);
        self.edited_files.extend(edited.map(|file| info.shorten(&file.path).to_owned()));

        let stacks = self.add_tree(&samples, info);
        for thread in &samples.threads {
            let rank = measured.get(&thread.process_id.into());
            if rank.is_none() && !has_ranks && thread.id == thread.process_id {
                self.other_programs_s += thread.microseconds.values().map(|&it| it as f64 / 1e6).sum::<f64>();
            }
            let rank = match rank.copied().flatten() {
                None if has_ranks => continue,
                rank => rank.or(info.launch.map(|launch| launch.rank)).unwrap_or(0),
            };
            self.ranks.insert(rank);
            self.processes += usize::from(thread.id == thread.process_id);
            for (&stack, &microseconds) in &thread.microseconds {
                let sum = &mut self.microseconds[stacks[stack as usize] as usize];
                let sum = &mut sum[usize::from(thread.id != thread.process_id)];
                *sum = sum.saturating_add(microseconds);
            }
        }
    }

    /// Returns where each of the file's stacks is in the merged tree.
    fn add_tree(&mut self, samples: &Samples, info: &RunInfo) -> Vec<u32> {
        let files: Vec<usize> = samples
            .files
            .iter()
            .map(|it| self.files.insert_full(info.shorten(&it.path).to_owned()).0)
            .collect();
        let mut starts: FxHashMap<(&str, u32), Vec<u32>> = FxHashMap::default();
        for function in samples.functions.iter().filter(|it| it.role == Role::Code) {
            if let Some((file, line)) = function.start.filter(|(_, line)| *line != UNKNOWN_LINE) {
                starts.entry((&function.name, file)).or_default().push(line);
            }
        }
        let add = |it: &samples::Function| {
            let namesakes = it.start.and_then(|(file, _)| starts.get(&(it.name.as_str(), file)));
            self.add_function(it, namesakes.map_or(&[], Vec::as_slice), &files)
        };
        let functions: Vec<_> = samples.functions.iter().map(add).collect();
        let frame = |it: &samples::Frame| {
            let (function, body) = functions[it.function as usize];
            let has_no_start =
                samples.functions[it.function as usize].start.is_some_and(|(_, line)| line == UNKNOWN_LINE);
            let line = it.line.map(|(file, line)| (files[file as usize], line.into()));
            // Where its start is unknown, its first sampled line must do.
            let own = &mut self.functions[function];
            let in_own_file = line.filter(|(file, _)| own.file.as_ref() == Some(&self.files[*file]));
            own.line =
                own.line.into_iter().chain(in_own_file.filter(|_| has_no_start).map(|(_, line)| line)).min();
            self.frames.insert_full(Frame { function, line, body }).0 as u32
        };
        let frames: Vec<u32> = samples.frames.iter().map(frame).collect();
        let mut stacks: Vec<u32> = Vec::with_capacity(samples.stacks.len());
        for stack in &samples.stacks {
            let key = (stack.parent.map(|parent| stacks[parent as usize]), frames[stack.frame as usize]);
            stacks.push(self.tree.insert_full(key).0 as u32);
        }
        self.microseconds.resize(self.tree.len(), [0; 2]);
        stacks
    }

    /// Returns its index, and its number as a body if it is one. `namesakes` are the lines at which the
    /// functions of its name begin in its file.
    fn add_function(
        &mut self,
        stored: &samples::Function,
        namesakes: &[u32],
        files: &[usize],
    ) -> (usize, Option<usize>) {
        let (file, line) = stored.start.map(|(file, line)| (files[file as usize], line)).unzip();
        let line = line.filter(|&line| line != UNKNOWN_LINE);
        // A construct's body is part of the function that begins last before it.
        let start = namesakes.iter().copied().filter(|&start| line.is_none_or(|line| start <= line)).max();
        let key = (
            stored.name.clone(),
            file.map_or_else(|| Home::Binary(stored.binary.clone()), |file| Home::Source(file, start)),
        );
        let index = *self.function_indices.entry(key).or_insert(self.functions.len());
        let is_body = stored.role == Role::Outlined;
        if index == self.functions.len() {
            self.functions.push(Function {
                name: stored.name.clone(),
                role: if is_body { Role::Code } else { stored.role },
                file: file.map(|file| self.files[file].clone()),
                line: None,
                binary: stored.binary.clone(),
                place: String::new(),
                self_s: 0.0,
                total_s: 0.0,
                blocked_s: 0.0,
            });
        }
        let function = &mut self.functions[index];
        function.line = function.line.into_iter().chain(line.map(u64::from)).min();
        (index, is_body.then(|| self.bodies.insert_full((index, line)).0))
    }

    pub(crate) fn finish(mut self, profile: &Profile) -> Option<Sampled> {
        let method = self.method?;
        let stack = |(index, microseconds): (usize, &[u64; 2])| {
            let above = std::iter::successors(Some(index as u32), |&at| self.tree[at as usize].0);
            let mut frames: Vec<Frame> =
                above.map(|at| self.frames[self.tree[at as usize].1 as usize]).collect();
            frames.reverse();
            let [first_s, others_s] = microseconds.map(|it| it as f64 / 1e6);
            Stack { frames, first_s, others_s }
        };
        let stacks =
            self.microseconds.iter().enumerate().filter(|(_, it)| **it != [0; 2]).map(stack).collect();
        for function in &mut self.functions {
            let place = function.file.as_deref().zip(function.line);
            let place = place.map(|(file, line)| place_for_people(&profile.info, file, line));
            function.place = place.unwrap_or_else(|| function.binary.clone());
        }
        let mut sampled = Sampled {
            method,
            lost: self.lost,
            is_final: !self.is_behind,
            ranks: self.ranks.len(),
            processes: self.processes,
            running_s: 0.0,
            blocked_s: 0.0,
            stacks: under_their_callers(stacks, &self.functions),
            functions: self.functions,
            lines: Vec::new(),
            edited_files: self.edited_files,
            files: self.files.into_iter().collect(),
        };
        sampled.sum_functions();
        sampled.sort_functions();
        sampled.sum_lines(profile);
        Some(sampled)
    }
}

/// A worker's stack begins at the body of its construct. This puts it under the stacks that led other threads
/// to that body, in the proportion of their times there.
fn under_their_callers(stacks: Vec<Stack>, functions: &[Function]) -> Vec<Stack> {
    let is_unknown = |frame: &Frame| functions[frame.function].role == Role::UnknownCallers;
    // The body that a stack begins with, and its position.
    let opening = |stack: &Stack| {
        let at = stack.frames.iter().position(|frame| !is_unknown(frame))?;
        Some((stack.frames[at].body?, at))
    };
    let (orphans, mut rooted): (Vec<Stack>, Vec<Stack>) =
        stacks.into_iter().partition(|it| opening(it).is_some());
    let mut times: FxHashMap<(usize, &[Frame]), f64> = FxHashMap::default();
    for stack in &rooted {
        for (at, body) in stack.frames.iter().enumerate().filter_map(|(at, frame)| Some((at, frame.body?))) {
            *times.entry((body, &stack.frames[..at])).or_default() += stack.seconds();
        }
    }
    let mut callers: FxHashMap<usize, Vec<(&[Frame], f64)>> = FxHashMap::default();
    times
        .into_iter()
        .for_each(|((body, frames), seconds)| callers.entry(body).or_default().push((frames, seconds)));
    for callers in callers.values_mut() {
        callers.sort_by(|a, b| b.1.total_cmp(&a.1));
        callers.truncate(MOST_CALLERS);
    }
    let mut adopted = Vec::new();
    for stack in orphans {
        let Some((callers, at)) = opening(&stack).and_then(|(body, at)| Some((callers.get(&body)?, at)))
        else {
            adopted.push(stack);
            continue;
        };
        let all: f64 = callers.iter().map(|(_, seconds)| seconds).sum();
        adopted.extend(callers.iter().map(|(frames, seconds)| Stack {
            frames: [frames, &stack.frames[at..]].concat(),
            first_s: stack.first_s * seconds / all,
            others_s: stack.others_s * seconds / all,
        }));
    }
    rooted.extend(adopted);
    rooted
}
