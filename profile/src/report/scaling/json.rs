//! A scaling study for scripts. A figure that was not measured is `null`.

use serde_json::{Value, json};

use crate::account::Part;
use crate::report::json_whole_run::{efficiency, parts};
use crate::scaling::{Failure, Point, Row, Study, Subject};

pub fn json(study: &Study) -> String {
    let (base, largest) = (study.base().size(), study.largest());
    let failure = |it: &Failure| {
        let output = it.output.to_string_lossy();
        json!({"threads": it.size.threads, "ranks": it.size.ranks, "cause": it.cause, "output": output})
    };
    let report = json!({
        "version": 1,
        "command": study.command,
        "base": {"threads": base.threads, "ranks": base.ranks},
        "serial_share": study.serial_share(),
        "points": Value::from_iter(study.points.iter().map(|it| point(study, it))),
        "limits": Value::from_iter(study.limits().into_iter().map(|(it, _)| row(study, largest, it))),
        "failures": Value::from_iter(study.failures.iter().map(failure)),
        "notes": super::notes(study),
    });
    format!("{report:#}\n")
}

fn point(study: &Study, point: &Point) -> Value {
    let (run, gain) = (&point.median, study.gain_of_run(point));
    let rows = |are_regions: bool| {
        let own = run.rows.iter().filter(|it| it.is_region() == are_regions);
        Value::from_iter(own.map(|it| row(study, point, it)))
    };
    json!({
        "threads": run.size.threads,
        "ranks": run.size.ranks,
        "wall_s": run.wall_s,
        "all_wall_s": point.all_wall_s,
        "speedup": gain.speedup,
        "efficiency": gain.efficiency,
        "oversubscribed": run.cores_if_too_few.is_some(),
        "time": run.account.as_ref().map(|account| parts(account, &account.parts)),
        "pop": run.account.as_ref().and_then(|account| account.efficiency).map(efficiency),
        "regions": rows(true),
        "outside_regions": rows(false),
        "run": run.folder.to_string_lossy(),
    })
}

fn row(study: &Study, point: &Point, row: &Row) -> Value {
    let (file, line, directive, function) = match &row.subject {
        Subject::Region { file, line, directive, function } => {
            (file.as_ref(), *line, Some(directive), function.as_ref())
        }
        Subject::Part(_) => (None, None, None, None),
    };
    let gain = study.gain_of_row(point, row);
    json!({
        "kind": kind(row),
        "name": row.label(),
        "file": file,
        "line": line,
        "directive": directive,
        "function": function,
        "inclusive_s": row.inclusive_s,
        "exclusive_s": row.exclusive_s,
        "speedup": gain.map(|it| it.speedup),
        "efficiency": gain.map(|it| it.efficiency),
        "lost_s": study.lost_s(point, row),
        "imbalance": row.imbalance,
    })
}

/// The word by which scripts tell the rows apart.
pub(crate) fn kind(row: &Row) -> &'static str {
    match row.subject {
        Subject::Region { .. } => "region",
        Subject::Part(Part::SerialWork) => "serial",
        Subject::Part(Part::Mpi) => "mpi",
        Subject::Part(Part::StartUp) => "start_up",
        Subject::Part(other) => other.name(),
    }
}
