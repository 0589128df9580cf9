//! The tree of a flame graph: functions, regions and calls of MPI, each under what leads to it.
//!
//! A region or a call of MPI has exactly the time that its timer measured. Samples only say where it goes in
//! the tree and how its time divides, and they give the time outside all timers.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Profile;
use crate::sampled::{Extents, Sampled, Stack};
use crate::samples::Role;
use crate::wording::{duration, number_of_calls};

/// If regions that samples cannot be placed in take this part of the run, the graph has timers alone. Their
/// time would otherwise be in it twice.
const MOST_UNPLACED: f64 = 0.02;

/// Each is an index into the profile's list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Region(usize),
    Mpi(usize),
    Function(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    pub subject: Subject,
    /// How many tiles it is inside.
    pub depth: usize,
    /// What it takes of the run's time, with the tiles inside it.
    pub seconds: f64,
    /// Without those, summed over threads and ranks.
    pub own_sum_s: f64,
    /// Those of this call path, where they are known.
    pub calls: Option<u64>,
}

/// Each tile comes before those inside it, and the most costly first among siblings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flame {
    pub tiles: Vec<Tile>,
    pub is_sampled: bool,
}

impl Flame {
    /// A tile's time, and its calls if they are known.
    pub fn describe(&self, at: usize) -> String {
        let tile = self.tiles[at];
        let is_estimate = self.is_sampled && !matches!(tile.subject, Subject::Mpi(_));
        let calls = tile.calls.map(|calls| format!(", {}", number_of_calls(calls))).unwrap_or_default();
        format!("{}{}{calls}", if is_estimate { "~" } else { "" }, duration(tile.seconds))
    }

    /// The indices of the tiles inside one, at any depth.
    pub fn inside(&self, at: usize) -> std::ops::Range<usize> {
        let inside = self.tiles[at + 1..].iter().take_while(|it| it.depth > self.tiles[at].depth);
        at + 1..at + 1 + inside.count()
    }
}

impl Profile {
    #[doc(hidden)]
    pub fn flame(&self) -> Flame {
        let mut tree = Tree::default();
        let sampled = self.sampled.as_deref().map(|it| (it, Extents::of(self, &it.files)));
        let sampled =
            sampled.filter(|(it, extents)| !it.stacks.is_empty() && self.can_place_samples(extents));
        match &sampled {
            Some((sampled, extents)) => tree.add_samples(self, sampled, extents),
            None => tree.add_calls(self),
        }
        for (index, site) in self.mpi.iter().enumerate() {
            if !tree.heaviest.contains_key(&Subject::Mpi(index)) {
                for part in &site.regions {
                    let parent =
                        part.region.and_then(|region| tree.heaviest.get(&Subject::Region(region)).copied());
                    let parent = parent.or_else(|| tree.function_named(self, site.function.as_deref()));
                    let node = tree.node(parent, Subject::Mpi(index));
                    tree.nodes[node].add([part.seconds / self.ranks as f64, part.seconds], 1.0);
                    tree.nodes[node].calls = Some(part.calls);
                }
            }
        }
        Flame { tiles: tree.into_tiles(), is_sampled: sampled.is_some() }
    }

    #[doc(hidden)]
    pub fn label_of(&self, subject: Subject) -> String {
        match subject {
            Subject::Region(index) => self.regions[index].label(),
            Subject::Mpi(index) => self.mpi[index].label(),
            Subject::Function(index) => {
                self.sampled.as_ref().map(|it| it.functions[index].name.clone()).unwrap_or_default()
            }
        }
    }

    /// Its file's name in the report, and its line.
    #[doc(hidden)]
    pub fn line_of(&self, subject: Subject) -> Option<(&str, u64)> {
        let (file, line) = match subject {
            Subject::Region(index) => (&self.regions[index].file, self.regions[index].line),
            Subject::Mpi(index) => (&self.mpi[index].file, self.mpi[index].line),
            Subject::Function(index) => {
                self.sampled.as_ref().map(|it| (&it.functions[index].file, it.functions[index].line))?
            }
        };
        file.as_deref().zip(line)
    }

    fn can_place_samples(&self, extents: &Extents) -> bool {
        let placed: FxHashSet<usize> = extents.regions().collect();
        let unplaced = self.regions.iter().enumerate().filter(|(index, _)| !placed.contains(index));
        unplaced.filter_map(|(_, region)| self.share(region)).sum::<f64>() < MOST_UNPLACED
    }

    /// A timer's own time: what it takes of the run, and its sum over threads and ranks.
    fn exact_times(&self, timer: Subject) -> Option<Times> {
        let (by_process, sum) = match timer {
            Subject::Region(index) => {
                (self.regions[index].exclusive_by_process, self.regions[index].times?.exclusive)
            }
            Subject::Mpi(index) => (self.mpi[index].seconds, self.mpi[index].seconds),
            Subject::Function(_) => return None,
        };
        Some([by_process / self.ranks as f64, sum])
    }
}

/// What something takes of the run's time, and its sum over threads and ranks.
type Times = [f64; 2];

#[derive(Default)]
struct Node {
    own: Times,
    /// Set where timers measured the time with that of the nodes inside.
    inclusive: Option<f64>,
    calls: Option<u64>,
}

impl Node {
    fn add(&mut self, times: Times, weight: f64) {
        self.own = [0, 1].map(|at| self.own[at] + weight * times[at]);
    }
}

#[derive(Default)]
struct Tree {
    /// By the parent and the subject. Each comes after its parent.
    nodes: IndexMap<(Option<usize>, Subject), Node, FxBuildHasher>,
    /// The node of each subject that has most of its time.
    heaviest: FxHashMap<Subject, usize>,
}

/// In a team that has no timer, its first thread stands for all.
fn share_of_run(stack: &Stack, sampled: &Sampled) -> f64 {
    (if stack.is_in_construct() { stack.first_s } else { stack.seconds() }) / sampled.ranks as f64
}

/// A stack whose callers are unknown may be inside a timer, which has its time already. So such stacks get no
/// more than what the timers and the other `untimed` stacks leave of the run.
fn weight_of_orphans<'a>(
    profile: &Profile,
    sampled: &Sampled,
    untimed: impl Iterator<Item = &'a Stack>,
) -> f64 {
    let timers =
        (0..profile.regions.len()).map(Subject::Region).chain((0..profile.mpi.len()).map(Subject::Mpi));
    let mut left_s =
        profile.measured_s() - timers.filter_map(|it| profile.exact_times(it)).map(|it| it[0]).sum::<f64>();
    let mut orphans_s = 0.0;
    for stack in untimed {
        if sampled.lacks_callers(stack) {
            orphans_s += share_of_run(stack, sampled);
        } else {
            left_s -= share_of_run(stack, sampled);
        }
    }
    if profile.regions.is_empty() || orphans_s == 0.0 { 1.0 } else { (left_s / orphans_s).clamp(0.0, 1.0) }
}

/// Where a stack's time goes.
struct Placed {
    node: usize,
    /// The innermost timer that it is in, and that one's node.
    timer: Option<(Subject, usize)>,
}

impl Tree {
    fn node(&mut self, parent: Option<usize>, subject: Subject) -> usize {
        let entry = self.nodes.entry((parent, subject));
        let index = entry.index();
        entry.or_default();
        index
    }

    fn add_calls(&mut self, profile: &Profile) {
        let mut path: Vec<usize> = Vec::new();
        for call in &profile.calls {
            path.truncate(call.depth);
            let node = self.node(path.last().copied(), Subject::Region(call.region));
            let own = [call.exclusive, call.exclusive_sum];
            self.nodes[node] = Node { own, inclusive: Some(call.inclusive), calls: Some(call.calls) };
            path.push(node);
        }
        self.find_heaviest();
    }

    fn add_samples(&mut self, profile: &Profile, sampled: &Sampled, extents: &Extents) {
        let sites = (profile.mpi.iter().enumerate())
            .map(|(index, site)| ((site.call.as_str(), site.file.as_deref().zip(site.line)), index))
            .collect();
        let placer = Placer { profile, sampled, extents, sites };
        let placed: Vec<(&Stack, Placed)> =
            sampled.stacks.iter().filter_map(|stack| Some((stack, placer.place(stack, self)?))).collect();
        let mut in_timers: FxHashMap<Subject, f64> = FxHashMap::default();
        for (stack, placed) in &placed {
            placed
                .timer
                .into_iter()
                .for_each(|(timer, _)| *in_timers.entry(timer).or_default() += stack.seconds());
        }
        let untimed = placed.iter().filter(|(_, it)| it.timer.is_none()).map(|(stack, _)| *stack);
        let orphans_weight = weight_of_orphans(profile, sampled, untimed);
        for (stack, Placed { node, timer }) in placed {
            let Some((timer, timer_node, exact)) =
                timer.and_then(|(it, node)| Some((it, node, profile.exact_times(it)?)))
            else {
                let weight = if sampled.lacks_callers(stack) { orphans_weight } else { 1.0 };
                self.nodes[node].add([share_of_run(stack, sampled), stack.seconds()], weight);
                continue;
            };
            // Time that no sample saw, as in a sleep, stays with the timer itself.
            let (part, seen) = (stack.seconds() / in_timers[&timer], (in_timers[&timer] / exact[1]).min(1.0));
            self.nodes[node].add(exact, part * seen);
            self.nodes[timer_node].add(exact, part * (1.0 - seen));
        }
        self.find_heaviest();
        self.add_unsampled_regions(profile, &in_timers);
    }

    /// Each goes under the region that its timer ran in, or else under its function.
    fn add_unsampled_regions(&mut self, profile: &Profile, in_timers: &FxHashMap<Subject, f64>) {
        let (mut path, mut done): (Vec<usize>, FxHashSet<usize>) = Default::default();
        for call in &profile.calls {
            path.truncate(call.depth);
            let subject = Subject::Region(call.region);
            let node = self.heaviest.get(&subject).copied().unwrap_or_else(|| {
                let function =
                    || self.function_named(profile, profile.regions[call.region].function.as_deref());
                let parent = path.last().copied().or_else(function);
                self.node(parent, subject)
            });
            self.heaviest.insert(subject, node);
            if done.insert(call.region) && !in_timers.contains_key(&subject) {
                self.nodes[node].add(profile.exact_times(subject).unwrap_or_default(), 1.0);
            }
            path.push(node);
        }
    }

    fn function_named(&self, profile: &Profile, name: Option<&str>) -> Option<usize> {
        let index =
            profile.sampled.as_ref()?.functions.iter().position(|it| Some(it.name.as_str()) == name)?;
        self.heaviest.get(&Subject::Function(index)).copied()
    }

    fn inclusive_times(&self) -> Vec<f64> {
        let mut times: Vec<f64> = self.nodes.values().map(|node| node.own[0]).collect();
        for (index, ((parent, _), node)) in self.nodes.iter().enumerate().rev() {
            times[index] = node.inclusive.unwrap_or(times[index]);
            parent.iter().for_each(|&parent| times[parent] += times[index]);
        }
        times
    }

    fn find_heaviest(&mut self) {
        let times = self.inclusive_times();
        for (index, (_, subject)) in self.nodes.keys().enumerate() {
            let heaviest = self.heaviest.entry(*subject).or_insert(index);
            *heaviest = if times[index] > times[*heaviest] { index } else { *heaviest };
        }
    }

    fn into_tiles(self) -> Vec<Tile> {
        let times = self.inclusive_times();
        let mut children: FxHashMap<Option<usize>, Vec<(usize, Subject)>> = FxHashMap::default();
        for (index, (parent, subject)) in self.nodes.keys().enumerate() {
            children.entry(*parent).or_default().push((index, *subject));
        }
        let mut inside = |parent: Option<usize>, depth: usize| {
            let mut inside = children.remove(&parent).unwrap_or_default();
            inside.sort_by(|a, b| times[a.0].total_cmp(&times[b.0]).then(b.1.cmp(&a.1)));
            inside.into_iter().map(move |(index, subject)| (index, subject, depth))
        };
        let (mut tiles, mut pending) = (Vec::new(), Vec::from_iter(inside(None, 0)));
        while let Some((index, subject, depth)) = pending.pop() {
            let node = &self.nodes[index];
            tiles.push(Tile {
                subject,
                depth,
                seconds: times[index],
                own_sum_s: node.own[1],
                calls: node.calls,
            });
            pending.extend(inside(Some(index), depth + 1));
        }
        tiles
    }
}

type FileAndLine<'a> = (&'a str, u64);

/// Turns stacks into paths of the tree.
struct Placer<'a> {
    profile: &'a Profile,
    sampled: &'a Sampled,
    extents: &'a Extents,
    /// By the call and its line.
    sites: FxHashMap<(&'a str, Option<FileAndLine<'a>>), usize>,
}

impl Placer<'_> {
    /// Returns `None` for a stack that does not belong in the graph.
    fn place(&self, stack: &Stack, tree: &mut Tree) -> Option<Placed> {
        let functions = &self.sampled.functions;
        let is_idle_worker =
            stack.first_s == 0.0 && functions[stack.frames.first()?.function].role == Role::OpenMpRuntime;
        if is_idle_worker {
            return None;
        }
        let (mut node, mut timer, mut caller) = (None, None, None);
        // The regions that the present function is in already.
        let mut regions: Vec<usize> = Vec::new();
        for frame in &stack.frames {
            let function = &functions[frame.function];
            if function.role == Role::Mpi && !self.profile.mpi.is_empty() {
                let line = caller.and_then(|(_, line): (_, Option<(usize, u64)>)| line);
                let line = line.map(|(file, line)| (self.sampled.files[file].as_str(), line));
                // Its timer has this time, wherever that is.
                let site = Subject::Mpi(*self.sites.get(&(function.name.as_str(), line))?);
                let node = tree.node(node, site);
                return Some(Placed { node, timer: Some((site, node)) });
            }
            let is_callers_body = frame.body.is_some() && caller.is_some_and(|(it, _)| it == frame.function);
            if !is_callers_body {
                node = Some(tree.node(node, Subject::Function(frame.function)));
                regions.clear();
            }
            for region in frame.line.into_iter().flat_map(|line| self.extents.around(line)) {
                if !regions.contains(&region) {
                    let own = tree.node(node, Subject::Region(region));
                    (node, timer) = (Some(own), Some((Subject::Region(region), own)));
                    regions.push(region);
                }
            }
            caller = Some((frame.function, frame.line));
        }
        Some(Placed { node: node?, timer })
    }
}
