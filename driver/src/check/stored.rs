//! Gives the findings that `accview verify` has stored the form that the checker's reports take.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use accinst_checker::{Finding, Related, Severity};
use accinst_grammars::{Dialect, Language, Source, Span};
use accinst_profile::verification::{self, Place};
use accinst_profile::{Profile, State};
use accinst_project::{Workspace, original};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;

use super::{Flagged, Outcome, lines_of};

/// For a file whose name does not tell its language, as with the headers of C++'s library.
pub(crate) const UNKNOWN_DIALECT: Dialect = Dialect { language: Language::Cpp, preprocessed: true };

/// What an excerpt shows of a file whose text the run has not kept.
const MISSING_LINE: &str = "(the text that was compiled is not at hand)";

impl Outcome {
    /// The findings of the run of `accview verify` that is in `folder`, with the texts that it has kept.
    #[doc(hidden)]
    pub fn of_run(folder: &Path, profile: &Profile) -> Result<Outcome> {
        let name = folder.display();
        let findings = match &profile.verification {
            Some(verification) => &verification.findings,
            None if !profile.is_simulated() => {
                bail!("{name} is a profile, and has no findings; `accview verify` makes a run that has")
            }
            None if profile.state == State::Running => bail!("{name} has no findings until its program ends"),
            None => bail!("{name} ended before it stored its findings; run `accview verify` again"),
        };
        let mut places: BTreeMap<&str, Vec<&Place>> = BTreeMap::new();
        for place in findings.iter().flat_map(verification::Finding::places) {
            places.entry(&place.file).or_default().push(place);
        }
        let mut texts = BTreeMap::new();
        for (file, places) in places {
            let text = Text::new(profile.source_of_file(folder, file), &places);
            texts
                .insert(file, text.with_context(|| format!("cannot show the findings of {name} in {file}"))?);
        }

        let (mut outcome, workspace) = (Outcome::default(), Workspace::new(Vec::new()));
        for of_file in findings.chunk_by(|a, b| a.place.file == b.place.file) {
            let file = of_file[0].place.file.as_str();
            let mut flagged = texts[file].flagged(file)?;
            flagged.findings = of_file.iter().map(|it| restored(it, &texts)).collect::<Result<_>>()?;
            let path = Path::new(&profile.info.directory).join(file);
            flagged.denies_warnings =
                path.parent().is_some_and(|it| workspace.denies_warnings_in(it).unwrap_or(false));
            outcome.files.push(flagged);
        }
        outcome.related = texts.iter().map(|(file, text)| text.flagged(file)).collect::<Result<_>>()?;
        outcome.files_read = texts.len();
        Ok(outcome)
    }
}

fn restored(stored: &verification::Finding, texts: &BTreeMap<&str, Text>) -> Result<Finding> {
    let span = |place: &Place| texts[place.file.as_str()].span(place);
    let related = |it: &verification::Related| {
        let file = (it.place.file != stored.place.file).then(|| PathBuf::from(&it.place.file));
        Related::observed(file, span(&it.place), &it.message)
    };
    let rule = accinst_checker::rule(&stored.rule).map_err(|message| anyhow!(message))?;
    let mut finding = Finding::observed(rule, &span(&stored.place), &stored.message);
    finding.severity = Severity::named(&stored.severity).unwrap_or(rule.severity);
    finding.help.clone_from(&stored.help);
    finding.related = stored.related.iter().map(related).collect();
    Ok(finding)
}

struct Text {
    bytes: Vec<u8>,
    lines: Vec<Span>,
}

impl Text {
    /// A text that has all the places. It is the one that was `kept`, if that has them.
    fn new(kept: Option<String>, places: &[&Place]) -> Result<Text> {
        let kept = kept.and_then(|text| original(text.into_bytes()).ok());
        let kept = kept.filter(|text| Source::scan(text.clone(), UNKNOWN_DIALECT).is_ok());
        let has_places = |text: &Text| places.iter().all(|place| place.end_line <= text.lines.len());
        kept.map(Text::of).filter(has_places).map_or_else(|| stand_in(places).map(Text::of), Ok)
    }

    fn of(bytes: Vec<u8>) -> Text {
        let mut lines = lines_of(&bytes);
        lines[0].start = if bytes.starts_with_str("\u{feff}") { '\u{feff}'.len_utf8() } else { 0 };
        Text { bytes, lines }
    }

    fn flagged(&self, file: &str) -> Result<Flagged> {
        let source = Source::scan(self.bytes.clone(), UNKNOWN_DIALECT)?;
        Ok(Flagged { path: file.into(), source, findings: Vec::new(), denies_warnings: false })
    }

    fn span(&self, place: &Place) -> Span {
        let offset = |line: usize, column: usize| {
            let line = self.lines[line.clamp(1, self.lines.len()) - 1].clone();
            let character = self.bytes[line.clone()].char_indices().nth(column.saturating_sub(1));
            character.map_or(line.end, |(at, ..)| line.start + at)
        };
        let start = offset(place.line, place.column);
        start..offset(place.end_line, place.end_column).max(start)
    }
}

/// A text with just enough lines and columns for the reports to name the places as they were stored.
fn stand_in(places: &[&Place]) -> Result<Vec<u8>> {
    let mut widths: BTreeMap<usize, usize> = BTreeMap::new();
    for (line, column) in places.iter().flat_map(|it| [(it.line, it.column), (it.end_line, it.end_column)]) {
        let width = widths.entry(line).or_insert(MISSING_LINE.len());
        *width = column.max(*width);
    }
    let last_line = widths.keys().copied().max().unwrap_or(0);
    let size = widths.values().copied().fold(last_line, usize::saturating_add);
    ensure!(size <= Source::LARGEST, "their lines and columns are past those of any file");
    let mut text = Vec::new();
    for line in 1..=last_line {
        if let Some(&width) = widths.get(&line) {
            text.extend(MISSING_LINE.bytes().chain(std::iter::repeat(b' ')).take(width));
        }
        text.push(b'\n');
    }
    Ok(text)
}
