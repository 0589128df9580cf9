//! The values that a region's clauses may take.

use std::collections::BTreeMap;

use accinst_tuner::Axis;

const KINDS: [&str; 3] = ["static", "dynamic", "guided"];
/// As a chunk or a number of threads, this is the one that the directive has without a value.
const USUAL: &str = "default";

/// The values that the user wants tried for one part of a clause. With none, that part is left as it is.
#[derive(Clone, Debug)]
pub struct Choice {
    name: String,
    values: Vec<String>,
}

impl std::str::FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Choice, String> {
        let names = [
            "schedule",
            "chunk",
            "num_threads",
            "num_teams",
            "thread_limit",
            "num_gangs",
            "num_workers",
            "vector_length",
        ];
        let text = text.to_lowercase().replace(' ', "");
        let (name, list) = text
            .split_once('=')
            .filter(|(name, _)| names.contains(name))
            .ok_or(format!("write NAME=VALUE,... with one of {}", names.join(", ")))?;
        let mut values: Vec<String> =
            list.split(',').filter(|it| !it.is_empty()).map(str::to_owned).collect();
        let is_valid = |value: &&String| match name {
            "schedule" => KINDS.contains(&value.as_str()),
            _ => {
                value.parse::<i32>().is_ok_and(|it| it > 0)
                    || (*value == USUAL && ["chunk", "num_threads"].contains(&name))
            }
        };
        if let Some(value) = values.iter().find(|value| !is_valid(value)) {
            return Err(format!(
                "{name} cannot be `{value}`; a schedule is static, dynamic or guided, and the rest are \
                    positive numbers"
            ));
        }
        values.sort_by_key(|it| (it.parse::<u32>().ok(), it.clone()));
        values.dedup();
        Ok(Choice { name: name.to_owned(), values })
    }
}

/// The argument of each clause that a directive is to have. It keeps the others as they are.
pub(super) type Setting = BTreeMap<&'static str, String>;

pub(super) fn describe(setting: &Setting) -> String {
    let clauses: Vec<String> =
        setting.iter().rev().map(|(keyword, argument)| format!("{keyword}({argument})")).collect();
    if clauses.is_empty() { "the original".to_owned() } else { clauses.join(" ") }
}

pub(super) struct Space {
    axes: Vec<(&'static str, Vec<String>)>,
    /// The clauses that are tuned, with the argument that each has now.
    pub(super) written: Vec<(&'static str, Option<String>)>,
}

impl Space {
    /// `threads` is how many the region's team had.
    pub(super) fn new(
        mut written: Vec<(&'static str, Option<String>)>,
        threads: usize,
        choices: &[Choice],
    ) -> Space {
        let values = |name: &'static str| {
            let numbers = |all: &[usize]| all.iter().map(usize::to_string).collect::<Vec<_>>();
            let fewer: Vec<usize> = (0..20)
                .map(|power| 1 << power)
                .chain((threads >= 6).then_some(threads * 3 / 4))
                .filter(|&it| it < threads)
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect();
            let usual = match name {
                "schedule" => KINDS.map(str::to_owned).to_vec(),
                "chunk" => [vec![USUAL.to_owned()], numbers(&[1, 4, 16, 64, 256, 1024, 8192])].concat(),
                "num_threads" => [numbers(&fewer), vec![USUAL.to_owned()]].concat(),
                "num_teams" | "num_gangs" => numbers(&[1, 4, 16, 64, 256, 1024, 4096, 16384]),
                "num_workers" => numbers(&[1, 2, 4, 8, 16, 32]),
                _ => numbers(&[32, 64, 128, 256, 512, 1024]),
            };
            choices.iter().rfind(|it| it.name == name).map_or(usual, |it| it.values.clone())
        };
        written.retain(|(keyword, _)| !["", USUAL].contains(&values(keyword).concat().as_str()));
        let names = written
            .iter()
            .flat_map(|&(keyword, _)| [Some(keyword), (keyword == "schedule").then_some("chunk")])
            .flatten();
        let axes = names
            .map(|name| {
                (name, Some(values(name)).filter(|it| !it.is_empty()).unwrap_or(vec![USUAL.to_owned()]))
            })
            .collect();
        Space { axes, written }
    }

    pub(super) fn axes(&self) -> Vec<Axis> {
        self.axes
            .iter()
            .map(|(name, values)| Axis { length: values.len(), is_ordered: *name != "schedule" })
            .collect()
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.written.iter().any(|it| it.0 == keyword)
    }

    /// Without a clause, compilers take a loop's schedule to be static.
    pub(super) fn original(&self, keyword: &str) -> Option<&str> {
        let argument = self.written.iter().find(|it| it.0 == keyword)?.1.as_deref();
        argument.or((keyword == "schedule").then_some("static"))
    }

    /// The point that is most like the original.
    pub(super) fn start(&self) -> Vec<usize> {
        let schedule = self.original("schedule").unwrap_or_default();
        let (kind, chunk) = schedule.split_once(", ").unwrap_or((schedule, USUAL));
        let start = |(name, values): &(&str, Vec<String>)| {
            let wanted = match *name {
                "schedule" => kind,
                "chunk" => chunk,
                "num_threads" => USUAL,
                _ => self.original(name).unwrap_or_default(),
            };
            values.iter().position(|it| it == wanted).unwrap_or(values.len() / 2)
        };
        self.axes.iter().map(start).collect()
    }

    /// Points that mean the same give the same setting, and the original's is empty.
    pub(super) fn setting(&self, point: &[usize]) -> Setting {
        let mut setting: Setting =
            self.axes.iter().zip(point).map(|((name, values), &at)| (*name, values[at].clone())).collect();
        setting.retain(|_, value| value != USUAL);
        let is_serial = setting.get("num_threads").is_some_and(|it| it == "1")
            && self.axes[0].1.iter().any(|it| it == "static");
        let chunk = setting.remove("chunk");
        let tidy = |schedule: &str| {
            if schedule.starts_with("static") {
                schedule.to_owned()
            } else {
                schedule.trim_end_matches(", 1").to_owned()
            }
        };
        if let Some(schedule) = setting.get_mut("schedule") {
            *schedule = if is_serial {
                "static".to_owned()
            } else {
                tidy(&chunk.map_or(schedule.clone(), |it| format!("{schedule}, {it}")))
            };
        }
        setting.retain(|keyword, value| self.original(keyword).map(tidy).as_ref() != Some(value));
        setting
    }
}

/// OpenMP's number for a schedule's kind, and its chunk or 0. The kind 0 tells the collector to leave the
/// schedule as `OMP_SCHEDULE` or the program has set it.
pub(super) fn schedule_numbers(argument: &str) -> (usize, &str) {
    if argument == "runtime" {
        return (0, "0");
    }
    let (kind, chunk) = argument.split_once(", ").unwrap_or((argument, "0"));
    (KINDS.iter().position(|it| *it == kind).map_or(4, |at| at + 1), chunk)
}
