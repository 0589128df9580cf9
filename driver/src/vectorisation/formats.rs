//! How each compiler is asked for its remarks on vectorisation, and how it writes them.

use accinst_profile::copies::original_of;
use accinst_project::arguments::Invocation;

use accinst_profile::Remark;
use regex::Regex;

use crate::toolchain::Vendor;

/// With one of these, a build has asked for remarks itself, vectorises only as it links, or starts a second
/// compiler for a device. Under `-g0`, asking would make LLVM put lines into the OpenMP runtime's calls, and
/// under `-save-temps` it would make Clang warn.
const FLAGS_IN_THE_WAY: [&str; 13] = [
    "-g0",
    "-save-temps",
    "-fopt-info",
    "-fsave-optimization-record",
    "-foptimization-record",
    "-qopt-report",
    "-Rpass",
    "-flto",
    "-ipo",
    "-fast",
    "-fopenmp-targets",
    "--offload",
    "-fsycl",
];

#[derive(Clone, Copy)]
pub(super) enum Format {
    /// The lines of `-fopt-info`.
    Gnu,
    /// Optimisation records in YAML.
    Llvm,
    /// The text of `-qopt-report`.
    Intel,
}

impl Format {
    pub(super) fn of(invocation: &Invocation) -> Option<Format> {
        if invocation.flags.iter().any(|flag| FLAGS_IN_THE_WAY.iter().any(|start| flag.starts_with(start))) {
            return None;
        }
        match invocation.toolchain?.vendor {
            Vendor::Gnu => Some(Format::Gnu),
            Vendor::Llvm | Vendor::Amd => Some(Format::Llvm),
            Vendor::Intel | Vendor::IntelClassic => Some(Format::Intel),
            _ => None,
        }
    }

    pub(super) fn flags(self, output: &str) -> Vec<String> {
        match self {
            Format::Gnu => vec![format!("-fopt-info-vec-optimized-missed={output}")],
            Format::Llvm => vec![
                format!("-foptimization-record-file={output}"),
                "-foptimization-record-passes=loop-vectorize".to_owned(),
            ],
            Format::Intel => vec![
                "-qopt-report=2".to_owned(),
                "-qopt-report-phase=vec".to_owned(),
                format!("-qopt-report-file={output}"),
            ],
        }
    }

    /// Each remark on a loop, after its file as the compiler names it.
    pub(super) fn parse(self, text: &str) -> Vec<(String, Remark)> {
        match self {
            Format::Gnu => parse_gnu(text),
            Format::Llvm => parse_llvm(text),
            Format::Intel => parse_intel(text),
        }
    }
}

/// Most lines are about straight code. The reason why a loop was not vectorised is on the line after it.
fn parse_gnu(text: &str) -> Vec<(String, Remark)> {
    const FAILURE: &str = "couldn't vectorize loop";
    let split = |line| {
        let (place, message) =
            str::split_once(line, ": optimized: ").or_else(|| line.split_once(": missed: "))?;
        let (file, number) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        Some((file, number.parse().ok()?, message.trim()))
    };
    let lines: Vec<(&str, u64, &str)> = text.lines().filter_map(split).collect();
    let remark = |(at, &(file, line, message)): (usize, &(&str, u64, &str))| {
        let vectorised = message.starts_with("loop vectorized");
        let reason = lines.get(at + 1).map(|next| next.2).filter(|next| !next.contains("vectorize loop"));
        let message = match reason.filter(|reason| !reason.starts_with("loop vectorized")) {
            _ if vectorised => message.to_owned(),
            _ if message != FAILURE => return None,
            Some(reason) => format!("{FAILURE}: {}", without_statement(reason)),
            None => FAILURE.to_owned(),
        };
        Some((file.to_owned(), Remark { line, vectorised, message }))
    };
    lines.iter().enumerate().filter_map(remark).collect()
}

/// A reason may end with a statement in GCC's own terms, as in `statement clobbers memory: _25 = f (_22);`.
fn without_statement(reason: &str) -> &str {
    let reason = reason.trim_start_matches("not vectorized: ");
    reason.split(": ").next().unwrap_or(reason).trim_end_matches('.')
}

fn parse_llvm(text: &str) -> Vec<(String, Remark)> {
    let place = Regex::new(r"(?m)^DebugLoc: *\{ File: +(.+?),\s+Line: +(\d+)").expect("the pattern is valid");
    let unquoted = |value: &str| match value.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
        Some(inside) => inside.replace("''", "'"),
        None => value.trim_matches('"').to_owned(),
    };
    let remark = |record: &str| {
        let (head, arguments) = record.split_once("\nArgs:\n")?;
        // This one only repeats that the remarks before it were about a failure.
        let place = place.captures(head).filter(|_| !head.contains(" MissedDetails\n"))?;
        let values = arguments.lines().filter_map(|line| line.strip_prefix("  - ")?.split_once(':'));
        let message: String = values.map(|(_, value)| unquoted(value.trim())).collect();
        let vectorised = head.starts_with("Passed") && message.starts_with("vectorized");
        Some((unquoted(&place[1]), Remark { line: place[2].parse().ok()?, vectorised, message }))
    };
    text.split("--- !").filter_map(remark).collect()
}

/// A loop's own remarks come before the loops inside it. What is peeled off a loop has a report of its own.
fn parse_intel(text: &str) -> Vec<(String, Remark)> {
    let remark = |report: &str| {
        let (heading, body) = report.split_once('\n')?;
        let (file, place) = heading.split(" inlined into ").next()?.rsplit_once('(')?;
        let line = place.split(',').next()?.parse().ok()?;
        let own = body.lines().map(str::trim).take_while(|it| *it != "LOOP END");
        let is_leftover = |it: &str| it.starts_with("<Remainder") || it.starts_with("<Peel");
        let messages = own.take_while(|it| !is_leftover(it)).filter_map(|it| it.split_once(": "));
        let is_verdict = |message: &&str| message.to_ascii_lowercase().contains("loop was ");
        let message = messages.map(|(_, message)| message).find(is_verdict)?.to_owned();
        let vectorised = message.to_ascii_lowercase().contains("loop was vectorized");
        Some((original_of(file.trim()).to_owned(), Remark { line, vectorised, message }))
    };
    text.split("LOOP BEGIN at ").skip(1).filter_map(remark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This is in the words of ifx.
    const INTEL_REPORT: &str = "FUNCTION REPORT BEGIN at x.f90 (9, 2)
    remark #15619: SLP vectorization performed on 8 operation groups in function
FUNCTION REPORT END

LOOP BEGIN at x.f90 (8, 2)
    remark #15541: loop was not vectorized: outer loop is not an auto-vectorization candidate.

    LOOP BEGIN at x.f90 (9, 2)
        remark #15300: LOOP WAS VECTORIZED
        remark #15305: vectorization support: vector length 2
    LOOP END

    LOOP BEGIN at x.f90 (9, 2)
    <Remainder loop for vectorization>
        remark #15335: remainder loop was not vectorized: vectorization possible but seems inefficient.
    LOOP END
LOOP END
";

    #[test]
    fn an_intel_report_gives_one_verdict_for_each_loop() {
        let remarks = Format::Intel.parse(INTEL_REPORT);
        let verdicts =
            Vec::from_iter(remarks.iter().map(|(file, it)| (file.as_str(), it.line, it.vectorised)));
        assert_eq!(verdicts, [("x.f90", 8, false), ("x.f90", 9, true)]);
    }
}
