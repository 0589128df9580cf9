//! Finds the true lines of calls of MPI. One that ends a function has only that function's line. gfortran
//! gives a call through a generic interface, as under `use mpi`, the line of the procedure or the construct
//! around it. It gives any other call its last line.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use accinst_grammars::program::{Expr, ExprKind, Jump, Program, Readings, Statement, StatementKind};
use accinst_grammars::{Dialect, LineIndex, Span};
use accinst_profile::record::CallAddress;
use accinst_profile::samples::Place;
use accinst_project::{Workspace, files, original};

type Lines = RangeInclusive<u64>;

struct WrittenCall {
    /// In lower case.
    name: String,
    lines: Lines,
    procedure: Lines,
    /// Of the statement that opens the innermost construct around it, or its procedure.
    opening: Lines,
    /// Where its list of statements starts. The calls of one list run in the order of their lines.
    list: usize,
}

#[derive(Default)]
pub(super) struct MpiLines {
    by_file: HashMap<String, Vec<WrittenCall>>,
}

impl MpiLines {
    /// `calls` are in the order in which the program first made them.
    pub(super) fn correct(&mut self, calls: &mut [(CallAddress, Place)]) {
        // By the file, the function of MPI and the line that the compiler gave.
        let mut groups: BTreeMap<(String, String), BTreeMap<u64, Vec<&mut Place>>> = BTreeMap::new();
        for (address, place) in calls {
            let is_in_doubt = |(file, _): &(String, u64)| place.is_only_near || is_fortran(file);
            if let Some((file, line)) =
                place.line.clone().filter(|it| address.call.starts_with("MPI_") && is_in_doubt(it))
            {
                groups
                    .entry((file, address.call.to_lowercase()))
                    .or_default()
                    .entry(line)
                    .or_default()
                    .push(place);
            }
        }
        for ((file, name), by_line) in groups {
            // The run matters more than its lines, so a text that cannot be read is left out.
            let read =
                |file: &String| std::panic::catch_unwind(|| written_calls(Path::new(file))).ok().flatten();
            let written = self.by_file.entry(file).or_insert_with_key(|file| read(file).unwrap_or_default());
            let namesakes: Vec<&WrittenCall> = written.iter().filter(|it| it.name == name).collect();
            if !namesakes.is_empty() {
                match_up(by_line, &namesakes);
            }
        }
    }
}

/// For the calls of one function of MPI in one file.
fn match_up(by_line: BTreeMap<u64, Vec<&mut Place>>, written: &[&WrittenCall]) {
    let is_unclaimed = |call: &&WrittenCall| by_line.range(call.lines.clone()).next().is_none();
    let unclaimed: Vec<&WrittenCall> = written.iter().copied().filter(is_unclaimed).collect();
    for (line, places) in by_line {
        let those = |calls: &[&'_ WrittenCall], lines: fn(&WrittenCall) -> &Lines| -> Vec<(u64, usize)> {
            calls
                .iter()
                .filter(|it| lines(it).contains(&line))
                .map(|it| (*it.lines.start(), it.list))
                .collect()
        };
        let guesses = [
            those(written, |it| &it.lines),
            those(&unclaimed, |it| &it.opening),
            those(&unclaimed, |it| &it.procedure),
        ];
        let is_tail_call = places.iter().any(|place| place.is_only_near);
        let candidates = guesses
            .into_iter()
            .skip(if is_tail_call { 2 } else { 0 })
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let run_in_order = !is_tail_call
            && candidates.len() == places.len()
            && candidates.windows(2).all(|it| it[0].1 == it[1].1);
        for (position, place) in places.into_iter().enumerate() {
            let found = if run_in_order {
                candidates.get(position)
            } else {
                candidates.first().filter(|_| candidates.len() == 1)
            };
            place.is_only_near = found.is_none();
            if let Some(((true_line, _), (_, given))) = found.zip(place.line.as_mut()) {
                *given = *true_line;
            }
        }
    }
}

fn is_fortran(file: &str) -> bool {
    Dialect::of_unit(Path::new(file)).is_some_and(|dialect| dialect.language.is_fortran())
}

fn written_calls(path: &Path) -> Option<Vec<WrittenCall>> {
    let file =
        Workspace::new(Vec::new()).prepare_alone(path, original(files::read(path).ok()?).ok()?, None).ok()?;
    let (surroundings, index) = (file.surroundings(), LineIndex::new(file.source()));
    let mut found = Vec::new();
    for reading in Readings::of_any_file(file.source(), &surroundings) {
        for program in reading.programs.iter().take(1) {
            for function in &program.functions {
                let finder = Finder { program, index: &index, procedure: function.span.clone() };
                finder.add_calls(
                    &function.body,
                    finder.before(function.span.start, &function.body),
                    &mut found,
                );
            }
        }
    }
    found.sort_by_key(|call: &WrittenCall| *call.lines.start());
    found.dedup_by(|a, b| (&a.lines, &a.name) == (&b.lines, &b.name));
    Some(found)
}

struct Finder<'a> {
    program: &'a Program,
    index: &'a LineIndex<'a>,
    procedure: Span,
}

impl Finder<'_> {
    fn lines(&self, span: Span) -> Lines {
        self.index.line(span.start) as u64
            ..=self.index.line(span.end.saturating_sub(1).max(span.start)) as u64
    }

    /// From an offset to a body's first statement.
    fn before(&self, start: usize, body: &[Statement]) -> Lines {
        self.lines(start..body.first().map_or(start, |first| first.span.start))
    }

    fn add_calls(&self, list: &[Statement], opening: Lines, found: &mut Vec<WrittenCall>) {
        for statement in list {
            match &statement.kind {
                StatementKind::Expression(expression)
                | StatementKind::Jump(Jump::Return(Some(expression))) => {
                    found.extend(self.mpi_name(expression).map(|name| WrittenCall {
                        name,
                        lines: self.lines(statement.span.clone()),
                        procedure: self.lines(self.procedure.clone()),
                        opening: opening.clone(),
                        list: list[0].span.start,
                    }))
                }
                StatementKind::If(_, arms) => {
                    // An ELSE has the line of the condition before it.
                    let mut opening = self.lines(statement.span.clone());
                    for arm in arms {
                        opening = arm.condition.as_ref().map_or(opening, |it| self.lines(it.span.clone()));
                        self.add_calls(&arm.body, opening.clone(), found);
                    }
                }
                _ => {
                    for body in statement.bodies() {
                        self.add_calls(body, self.before(statement.span.start, body), found);
                    }
                }
            }
        }
    }

    fn mpi_name(&self, expression: &Expr) -> Option<String> {
        let ExprKind::Call(callee, _) = &expression.kind else { return None };
        Some(self.program[callee.symbol()?].name.to_lowercase().to_string())
            .filter(|name| name.starts_with("mpi_"))
    }
}
