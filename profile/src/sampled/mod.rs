//! What the samples say of functions and lines, over all threads and ranks. Every time here is an estimate.

mod extents;
mod stacks;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(crate) use extents::Extents;
use rustc_hash::FxHashMap;
pub(crate) use stacks::Stacks;

use crate::account::Part;
use crate::merge::nearby;
use crate::record::{Construct, Kind};
use crate::samples::{Method, Role};
use crate::{Profile, RunInfo};

#[derive(Debug, PartialEq)]
pub struct Sampled {
    pub method: Method,
    /// How many samples the kernel had no room for.
    pub lost: u64,
    /// Whether every accview saved its samples after the program had ended.
    pub is_final: bool,
    /// How many ranks have samples.
    pub ranks: usize,
    /// The time on a processor, and that of first threads which were asleep or waited for input or output.
    pub running_s: f64,
    pub blocked_s: f64,
    /// Those with most time of their own come first.
    pub functions: Vec<Function>,
    /// The most costly first.
    pub lines: Vec<Line>,
    /// How many processes have samples.
    pub(crate) processes: usize,
    /// The source files that are newer than the program.
    pub(crate) edited_files: BTreeSet<String>,
    /// By their names in the report.
    pub(crate) files: Vec<String>,
    pub(crate) stacks: Vec<Stack>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    pub role: Role,
    pub file: Option<String>,
    pub line: Option<u64>,
    /// The name of its program or library.
    pub binary: String,
    /// For people: its file and line, or else its program or library.
    pub place: String,
    /// On a processor, in its own code and with all that it calls.
    pub self_s: f64,
    pub total_s: f64,
    /// Off a processor, with all that it calls.
    pub blocked_s: f64,
}

/// A line's time holds what it calls that has no source, such as `sin` or the kernel. MPI's is left out,
/// since that is timed exactly.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub file: String,
    pub line: u64,
    /// For people.
    pub place: String,
    /// Indices into [`Sampled::functions`] and the profile's regions. The region has most of its time.
    pub function: usize,
    pub region: Option<usize>,
    pub seconds: f64,
}

/// An index into [`Sampled::files`], and a line.
pub(crate) type SourceLine = (usize, u64);

/// Seconds in each line or region, and in none.
type TimeIn<T> = BTreeMap<Option<T>, f64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub(crate) function: usize,
    pub(crate) line: Option<SourceLine>,
    /// If it is the body of a construct, a number that tells it from the function's other bodies.
    pub(crate) body: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stack {
    /// The outermost first.
    pub(crate) frames: Vec<Frame>,
    /// On the first thread of a process, and on the others.
    pub(crate) first_s: f64,
    pub(crate) others_s: f64,
}

impl Stack {
    pub(crate) fn seconds(&self) -> f64 {
        self.first_s + self.others_s
    }

    pub(crate) fn is_in_construct(&self) -> bool {
        self.frames.iter().any(|frame| frame.body.is_some())
    }

    /// Those that it is in, the outermost first.
    fn regions(&self, extents: &Extents) -> impl Iterator<Item = usize> {
        self.frames.iter().filter_map(|frame| frame.line).flat_map(|line| extents.around(line))
    }

    /// The innermost frame that has source.
    fn last_in_source(&self) -> Option<Frame> {
        self.frames.iter().rfind(|frame| frame.line.is_some()).copied()
    }
}

/// The time that a function ran on one thread, outside all parallel constructs.
pub(crate) struct SerialWork {
    pub(crate) function: usize,
    /// In the mean of the ranks.
    pub(crate) seconds: f64,
    pub(crate) hottest_line: Option<SourceLine>,
    /// The one that the hottest line is in.
    pub(crate) region: Option<usize>,
    /// The part of its time in which it was off a processor.
    pub(crate) blocked: f64,
}

/// `file` is a name in the report.
pub(crate) fn place_for_people(info: &RunInfo, file: &str, line: u64) -> String {
    format!("{}:{line}", nearby(info, &Path::new(&info.directory).join(file).to_string_lossy()))
}

impl Profile {
    /// Whether threads that are not OpenMP's do much of its work. The bar and the efficiencies cannot follow
    /// those.
    pub(crate) fn has_threads_of_its_own(&self) -> bool {
        const MUCH: f64 = 0.1;
        self.sampled
            .as_ref()
            .is_some_and(|it| it.on_other_threads() > MUCH * self.measured_s() * it.ranks as f64)
    }
}

impl Sampled {
    pub fn count(&self) -> u64 {
        (self.running_s * f64::from(self.method.hertz)).round() as u64
    }

    /// The part of the sampled time that has a function's name, or is in a runtime or the kernel.
    pub fn named(&self) -> Option<f64> {
        let unnamed = self.functions.iter().filter(|it| it.role == Role::Unnamed).map(|it| it.self_s);
        (self.running_s > 0.0).then(|| 1.0 - unnamed.sum::<f64>() / self.running_s)
    }

    /// A time as a part of all that was sampled.
    pub fn share(&self, seconds: f64) -> f64 {
        seconds / (self.running_s + self.blocked_s)
    }

    /// The lines that have enough of the samples to be worth a mark in the source.
    pub fn hot_lines(&self) -> impl Iterator<Item = &Line> {
        const NOTICEABLE: f64 = 0.002;
        self.lines.iter().take_while(|line| self.share(line.seconds) >= NOTICEABLE)
    }

    /// Those that are worth a row in a table.
    pub fn listed_functions(&self) -> impl Iterator<Item = (usize, &Function)> {
        let is_listed = |it: &Function| !matches!(it.role, Role::Blocked | Role::UnknownCallers);
        self.functions.iter().enumerate().filter(move |(_, it)| is_listed(it))
    }

    pub(crate) fn role_at_end(&self, stack: &Stack) -> Role {
        stack.frames.last().map_or(Role::Unnamed, |frame| self.functions[frame.function].role)
    }

    fn passes_through(&self, stack: &Stack, is_wanted: impl Fn(Role) -> bool) -> bool {
        stack.frames.iter().any(|frame| is_wanted(self.functions[frame.function].role))
    }

    /// Such a stack may be in any region.
    pub(crate) fn lacks_callers(&self, stack: &Stack) -> bool {
        stack.frames.first().is_some_and(|frame| self.functions[frame.function].role == Role::UnknownCallers)
    }

    /// The time of some functions that do not call each other, with what they call.
    pub(crate) fn time_in(&self, is_wanted: impl Fn(&Function) -> bool) -> f64 {
        self.functions.iter().filter(|it| is_wanted(it)).map(|it| it.total_s + it.blocked_s).sum()
    }

    /// The time in the user's source on threads that are neither a process's first nor a team's.
    fn on_other_threads(&self) -> f64 {
        let is_of_own_thread = |stack: &&Stack| {
            !stack.is_in_construct() && !self.lacks_callers(stack) && stack.last_in_source().is_some()
        };
        self.stacks.iter().filter(is_of_own_thread).map(|stack| stack.others_s).sum()
    }

    pub(crate) fn has_role(&self, is_wanted: impl Fn(Role) -> bool) -> bool {
        self.functions.iter().any(|it| is_wanted(it.role))
            || is_wanted(Role::Outlined) && self.stacks.iter().any(Stack::is_in_construct)
    }

    fn sum_functions(&mut self) {
        // The stack in which each function was last counted, so that recursion counts once.
        let mut counted_in = vec![usize::MAX; self.functions.len()];
        for (index, stack) in self.stacks.iter().enumerate() {
            let (is_blocked, seconds) = (self.role_at_end(stack) == Role::Blocked, stack.seconds());
            *if is_blocked { &mut self.blocked_s } else { &mut self.running_s } += seconds;
            for frame in &stack.frames {
                let function = &mut self.functions[frame.function];
                if std::mem::replace(&mut counted_in[frame.function], index) != index {
                    *if is_blocked { &mut function.blocked_s } else { &mut function.total_s } += seconds;
                }
            }
            if let Some(last) = stack.frames.last().filter(|_| !is_blocked) {
                self.functions[last.function].self_s += seconds;
            }
        }
    }

    fn sort_functions(&mut self) {
        let mut sorted: Vec<(usize, Function)> = self.functions.drain(..).enumerate().collect();
        let mut positions = vec![0; sorted.len()];
        sorted.retain(|(_, it)| it.total_s + it.blocked_s > 0.0);
        sorted.sort_by(|(_, a), (_, b)| {
            let all = |it: &Function| it.total_s + it.blocked_s;
            b.self_s.total_cmp(&a.self_s).then(all(b).total_cmp(&all(a))).then_with(|| a.name.cmp(&b.name))
        });
        sorted.iter().enumerate().for_each(|(position, (index, _))| positions[*index] = position);
        self.functions = sorted.into_iter().map(|(_, function)| function).collect();
        let frames = self.stacks.iter_mut().flat_map(|stack| &mut stack.frames);
        frames.for_each(|frame| frame.function = positions[frame.function]);
    }

    fn sum_lines(&mut self, profile: &Profile) {
        let extents = Extents::of(profile, &self.files);
        // Each line's function, and its time in each region.
        let mut sums: FxHashMap<SourceLine, (usize, TimeIn<usize>)> = FxHashMap::default();
        let is_timed_apart = |role| matches!(role, Role::Mpi | Role::OpenMpRuntime | Role::Accview);
        for stack in self.stacks.iter().filter(|stack| !self.passes_through(stack, is_timed_apart)) {
            if let Some(Frame { function, line: Some(line), .. }) = stack.last_in_source() {
                let (_, by_region) = sums.entry(line).or_insert((function, BTreeMap::new()));
                *by_region.entry(stack.regions(&extents).last()).or_default() += stack.seconds();
            }
        }
        let line = |((file, line), (function, by_region)): (SourceLine, (usize, TimeIn<usize>))| Line {
            file: self.files[file].clone(),
            line,
            place: place_for_people(&profile.info, &self.files[file], line),
            function,
            seconds: by_region.values().sum(),
            region: by_region.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).and_then(|(region, _)| region),
        };
        self.lines = sums.into_iter().map(line).collect();
        self.lines
            .sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then((&a.file, a.line).cmp(&(&b.file, b.line))));
    }

    /// By the line that called it, the most costly first. MPI and the OpenMP runtime allocate on their own.
    pub(crate) fn time_in_allocator(&self) -> Vec<(Option<&Line>, f64)> {
        const ALLOCATOR: [&str; 8] =
            ["malloc", "calloc", "realloc", "free", "cfree", "aligned_alloc", "posix_memalign", "memalign"];
        let allocates = |frame: &Frame| ALLOCATOR.contains(&self.functions[frame.function].name.as_str());
        let mut times = TimeIn::<SourceLine>::new();
        for stack in self.stacks.iter().filter(|stack| stack.frames.iter().any(allocates)) {
            if let Some(frame) = stack.last_in_source().filter(|_| self.role_at_end(stack) != Role::Accview) {
                *times.entry(frame.line).or_default() += stack.seconds();
            }
        }
        let listed = |(file, line): SourceLine| {
            self.lines.iter().find(|it| it.line == line && it.file == self.files[file])
        };
        let mut times: Vec<_> =
            times.into_iter().map(|(line, seconds)| (line.and_then(listed), seconds)).collect();
        times.sort_by(|a, b| b.1.total_cmp(&a.1));
        times
    }

    /// The most costly first. What a function calls that has no source counts as its own.
    pub(crate) fn serial_work(&self, profile: &Profile) -> Vec<SerialWork> {
        let extents = Extents::of(profile, &self.files);
        let is_not_work =
            |role| matches!(role, Role::Mpi | Role::OpenMpRuntime | Role::DeviceDriver | Role::Accview);
        let is_parallel = |region: usize| match profile.regions[region].kind {
            Kind::OpenMp(Construct::DataRegion) | Kind::OpenAcc(Construct::DataRegion) => false,
            kind => kind.construct().is_some(),
        };
        // Each function's time at each line, and the part of it all in which it was blocked.
        let mut sums: FxHashMap<usize, (TimeIn<SourceLine>, f64)> = FxHashMap::default();
        let has_parallel_work = profile.account.as_ref().is_some_and(|it| it.parts[Part::ParallelWork] > 0.0);
        let may_be_parallel =
            |stack: &Stack| stack.is_in_construct() || has_parallel_work && self.lacks_callers(stack);
        for stack in self.stacks.iter().filter(|stack| !may_be_parallel(stack)) {
            if self.passes_through(stack, is_not_work) || stack.regions(&extents).any(is_parallel) {
                continue;
            }
            let is_code =
                |frame: &Frame| matches!(self.functions[frame.function].role, Role::Code | Role::Unnamed);
            let frame = stack.last_in_source().or_else(|| stack.frames.iter().copied().rfind(is_code));
            let Some(frame) = frame.filter(|_| stack.first_s > 0.0) else { continue };
            let (lines, blocked_s) = sums.entry(frame.function).or_default();
            *lines.entry(frame.line).or_default() += stack.first_s;
            *blocked_s += if self.role_at_end(stack) == Role::Blocked { stack.first_s } else { 0.0 };
        }
        let mut work = Vec::new();
        for (function, (lines, blocked_s)) in sums {
            let all: f64 = lines.values().sum();
            let hottest_line =
                lines.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).and_then(|(line, _)| line);
            let region = hottest_line.and_then(|line| extents.around(line).last());
            let seconds = all / self.ranks as f64;
            work.push(SerialWork { function, seconds, hottest_line, region, blocked: blocked_s / all });
        }
        work.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.function.cmp(&b.function)));
        work
    }
}
