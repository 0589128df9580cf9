//! Turns the faults that a run has seen into findings, under the settings and the comments that
//! `accinst check` obeys.

mod underline;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use accinst_checker::{Options, Severity};
use accinst_profile::RunInfo;
use accinst_profile::verification::{Finding, Place, Related};
use accinst_project::files::tidy;
use accinst_project::{Workspace, original};
use anyhow::{Result, anyhow};
use underline::Text;

use crate::check::UNKNOWN_DIALECT;

/// A place as the run knows it.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    /// It is absolute.
    pub file: PathBuf,
    pub line: usize,
    /// From debug information, which counts bytes from 1.
    pub column: Option<usize>,
    /// A variable such as `a` or `this%x`, to underline if the line or the continued directive has it.
    pub word: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Draft {
    /// The name of one of the checker's rules.
    pub rule: &'static str,
    /// Whether it is only a hint, unless the project sets the rule's level.
    pub is_hint: bool,
    pub spot: Spot,
    pub message: String,
    pub help: Option<String>,
    pub related: Vec<(Spot, String)>,
}

/// The findings that the project wants, in order. The texts that they point into are kept in the run's
/// `folder`.
pub(crate) fn finish(drafts: Vec<Draft>, info: &RunInfo, folder: &Path) -> Result<Vec<Finding>> {
    let spots = drafts.iter().flat_map(|it| it.related.iter().map(|(spot, _)| spot).chain([&it.spot]));
    let names: BTreeMap<&Path, String> =
        spots.map(|it| (&*it.file, name_in_report(info, &it.file))).collect();
    info.save_sources(folder, names.values().map(String::as_str))?;

    let workspace = Workspace::new(Vec::new());
    let mut files = Files::new();
    for (path, name) in names {
        let text = info.source(folder, &name);
        files.insert(path, File::new(&workspace, &tidy(path), name, text)?);
    }
    let mut findings = Vec::new();
    for draft in &drafts {
        findings
            .extend(severity(draft, &files)?.map(|severity| (severity, finding(draft, severity, &files))));
    }
    // By place, and there the gravest first.
    findings.sort_by_cached_key(|(severity, Finding { place, rule, message, .. })| {
        (
            place.file.clone(),
            place.line,
            place.column,
            std::cmp::Reverse(*severity),
            rule.clone(),
            message.clone(),
        )
    });
    findings.dedup();
    Ok(findings.into_iter().map(|(_, finding)| finding).collect())
}

fn name_in_report(info: &RunInfo, path: &Path) -> String {
    info.shorten(&tidy(path).to_string_lossy()).to_owned()
}

/// By the paths that the spots have.
type Files<'a> = BTreeMap<&'a Path, File>;

struct File {
    /// As in the report.
    name: String,
    is_excluded: bool,
    options: Options,
    /// It is empty if the text that was compiled is not at hand.
    text: Text,
}

impl File {
    fn new(workspace: &Workspace, path: &Path, name: String, text: Option<String>) -> Result<File> {
        let is_excluded = workspace.excludes(path)?;
        let prepare = |text| workspace.prepare(path, text, Some(UNKNOWN_DIALECT));
        let readable = text.and_then(|text| prepare(original(text.into_bytes()).ok()?).ok());
        let prepared = readable.map_or_else(|| prepare(Vec::new()), Ok)?;
        Ok(File { name, is_excluded, options: prepared.options().clone(), text: Text::new(prepared) })
    }

    fn place(&self, spot: &Spot) -> Place {
        let (line, column) = (spot.line.max(1), spot.column.unwrap_or(1).max(1));
        let unmarked =
            Place { file: self.name.clone(), line, column, end_line: line, end_column: column + 1 };
        self.text.underline(spot).map_or(unmarked, |span| self.text.place(&self.name, &span))
    }

    /// The severity of a finding at a spot in this file, or `None` if it is not wanted there.
    fn severity_at(&self, draft: &Draft, spot: &Spot, options: &Options) -> Result<Option<Severity>> {
        let rule = accinst_checker::rule(draft.rule).map_err(|message| anyhow!(message))?;
        let span = self.text.underline(spot).unwrap_or_default();
        let mut finding = accinst_checker::Finding::observed(rule, &span, &draft.message);
        finding.directive = self.text.directive_at(spot);
        if draft.is_hint {
            finding.severity = Severity::Hint;
        }
        Ok(finding.with_settings(self.text.source(), options).map(|it| it.severity))
    }
}

/// `None` if the project does not want the finding.
fn severity(draft: &Draft, files: &Files) -> Result<Option<Severity>> {
    let own = &files[&*draft.spot.file];
    if own.is_excluded {
        return Ok(None);
    }
    for (spot, _) in &draft.related {
        let other = &files[&*spot.file];
        let is_directive = other.text.directive_at(spot).is_some();
        if is_directive && other.severity_at(draft, spot, &own.options)?.is_none() {
            return Ok(None);
        }
    }
    own.severity_at(draft, &draft.spot, &own.options)
}

fn finding(draft: &Draft, severity: Severity, files: &Files) -> Finding {
    let place = |spot: &Spot| files[&*spot.file].place(spot);
    let related = |(spot, message): &(Spot, String)| Related { place: place(spot), message: message.clone() };
    Finding {
        place: place(&draft.spot),
        severity: severity.name().to_owned(),
        rule: draft.rule.to_owned(),
        message: draft.message.clone(),
        help: draft.help.clone(),
        related: draft.related.iter().map(related).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const C: &str = "void f(int *a, int *data) {
#pragma acc data copyin(data[0:4]) \\
    copyin(a[0:4])
  {
    /* a */ a[0] = data[0] + a[1]; // a
  }
}
";

    /// Finishes one draft, whose spots are each a line, a column and a word in the first of the files.
    fn finished(files: &[(&str, &str)], spots: &[(usize, Option<usize>, &str)]) -> Vec<Finding> {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let mut info = RunInfo::default();
        (info.directory, info.started) = (folder.path().display().to_string(), 1e10);
        let mut spots = spots.iter().map(|&(line, column, word)| Spot {
            file: folder.path().join("sub/..").join(files[0].0),
            line,
            column,
            word: Some(word.to_owned()),
        });
        let draft = Draft {
            rule: "stale-host-data",
            is_hint: false,
            spot: spots.next().unwrap(),
            message: "stale".to_owned(),
            help: None,
            related: spots.map(|spot| (spot, "here".to_owned())).collect(),
        };
        finish(vec![draft], &info, folder.path()).unwrap()
    }

    fn underlined(name: &str, text: &str, spot: (usize, Option<usize>, &str)) -> [usize; 4] {
        let place = finished(&[(name, text)], &[spot]).remove(0).place;
        assert_eq!(place.file, name);
        [place.line, place.column, place.end_line, place.end_column]
    }

    #[test]
    fn a_word_is_found_at_its_column_or_in_a_continued_directive() {
        assert_eq!(underlined("a.c", C, (5, None, "a")), [5, 13, 5, 14]);
        assert_eq!(underlined("a.c", C, (5, Some(31), "a")), [5, 30, 5, 31]);
        assert_eq!(underlined("a.c", C, (2, None, "a")), [3, 12, 3, 13]);
        assert_eq!(underlined("a.c", C, (2, None, "data")), [2, 25, 2, 29]);
        let fortran = "subroutine f(this)\n  !$acc update &\n  !$acc self(This%X)\nend\n";
        assert_eq!(underlined("a.f90", fortran, (2, None, "this%x")), [3, 14, 3, 20]);
    }

    #[test]
    fn a_word_is_found_earlier_in_a_long_statement_but_not_before_it() {
        let c = "void f(int *a, int *b) {\n  b[0] = 1;\n  a[1 + (\n    2 * (\n    3))] = 0;\n}\n";
        assert_eq!(underlined("a.c", c, (5, Some(10), "a")), [3, 3, 3, 4]);
        assert_eq!(underlined("a.c", c, (5, Some(10), "b")), [5, 5, 5, 14]);
        let compared = "void f(int *a, int *q) {\n  int sum = (a != 0) +\n    q[3];\n}\n";
        assert_eq!(underlined("a.c", compared, (3, Some(6), "a")), [3, 5, 3, 10]);
        let fortran = "b = 1\nx = a(1) + & ! b\n  2\nend\n";
        assert_eq!(underlined("a.f90", fortran, (3, None, "a")), [2, 5, 2, 6]);
        assert_eq!(underlined("a.f90", fortran, (3, None, "b")), [3, 3, 3, 4]);
    }

    #[test]
    fn without_the_word_it_is_the_directive_or_the_statement() {
        assert_eq!(underlined("a.c", C, (3, None, "b")), [2, 1, 3, 19]);
        assert_eq!(underlined("a.c", C, (5, None, "b")), [5, 13, 5, 35]);
        assert_eq!(underlined("a.c", C, (90, Some(4), "b")), [90, 4, 90, 5]);
    }

    #[test]
    fn a_suppression_counts_at_the_finding_and_at_a_related_directive() {
        let count = |text: String, spots: &[_]| finished(&[("a.c", &text)], spots).len();
        let above = |rule: &str| C.replace("#pragma", &format!("// accinst: ignore[{rule}]\n#pragma"));
        let (access, directive) = ((6, None, "a"), (3, None, "a"));
        assert_eq!(count(above("stale-host-data"), &[access, directive]), 0);
        assert_eq!(count(above("stale-host-data"), &[directive]), 0);
        assert_eq!(count(above("stale-host-data"), &[access]), 1);
        assert_eq!(count(above("not-present"), &[access, directive]), 1);
        assert_eq!(count(C.replace("// a", "// accinst: ignore"), &[(5, None, "a")]), 0);
    }

    #[test]
    fn the_configuration_sets_levels_and_excludes_files() {
        let severities = |config: &str| {
            let findings = finished(&[("a.c", C), ("accinst.toml", config)], &[(5, None, "a")]);
            findings.into_iter().map(|it| it.severity).collect::<String>()
        };
        assert_eq!(severities("[check.rules]\nstale-host-data = 'hint'"), "hint");
        assert_eq!(severities("[check.rules]\nstale-host-data = 'off'"), "");
        assert_eq!(severities("[check]\nexclude = ['a.c']"), "");
    }
}
