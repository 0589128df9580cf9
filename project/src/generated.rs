//! Moves the findings of what `fypp -n` has generated to the lines of its templates.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use accinst_checker::Finding;
use accinst_grammars::{Dialect, LineIndex, Source, Span};

use crate::Flagged;
use crate::files::{self, tidy};

/// A file that a line marker names, with the findings that have been moved to it.
struct Origin {
    file: Flagged,
    /// Its lines, without their ends.
    lines: Vec<Span>,
}

/// Whether its line markers lead to a template, so that a fix made in it would not last.
pub fn is_generated(path: &Path, source: &Source) -> bool {
    let is_template = |name: &str| {
        let (path, template) = find(name, path, source.dialect())?;
        Some(template.is_template() || path.extension()? == "fypp")
    };
    source.is_preprocessor_output()
        && source.dialect().language.is_fortran()
        && LineIndex::new(source).presumed(lines_of(source.text())[0].end + 1).file.and_then(is_template)
            == Some(true)
}

/// A template that is among the files too, or that has generated several, is still listed once.
pub(crate) fn move_to_templates(files: Vec<Flagged>) -> Vec<Flagged> {
    let (generated, mut files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| is_generated(&file.path, &file.source));
    if generated.is_empty() {
        return files;
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut positions: HashMap<PathBuf, usize> =
        files.iter().enumerate().map(|(at, file)| (real(&file.path), at)).collect();
    for file in generated.into_iter().flat_map(by_origin).filter(|file| !file.findings.is_empty()) {
        let at = *positions.entry(real(&file.path)).or_insert(files.len());
        match files.get_mut(at) {
            Some(known) => known.findings.extend(file.findings),
            None => files.push(file),
        }
        drop_repeats(&mut files[at]);
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

fn drop_repeats(file: &mut Flagged) {
    let mut seen = HashSet::new();
    file.findings.retain(|it| seen.insert((it.rule, it.span.start, it.message.clone())));
    file.findings.sort_by_key(|finding| finding.span.start);
}

/// Shares out the findings of a generated file. It keeps those whose lines are not to be found, or have
/// changed.
fn by_origin(mut generated: Flagged) -> Vec<Flagged> {
    let (source, index) = (&generated.source, LineIndex::new(&generated.source));
    let mut origins: HashMap<&str, Option<Origin>> = HashMap::new();
    let read = |name: &str| {
        let (path, source) = find(name, &generated.path, source.dialect())?;
        let (lines, denies_warnings) = (lines_of(source.text()), generated.denies_warnings);
        Some(Origin { file: Flagged { path, source, findings: Vec::new(), denies_warnings }, lines })
    };
    let mut try_to_move = |finding: &Finding| {
        let name = index.presumed(finding.span.start).file?;
        let origin = origins.entry(name).or_insert_with(|| read(name)).as_mut()?;
        let place = |span: &Span| {
            let presumed = Some(index.presumed(span.start)).filter(|it| it.file == Some(name))?;
            let start = index.line_start(span.start);
            let line = source.text()[start..].split(|&byte| byte == b'\n').next()?;
            origin.place(presumed.line, line, span.start - start..(span.end - start).min(line.len()))
        };
        let mut moved = finding.clone();
        (moved.span, moved.directive) = (place(&finding.span)?, finding.directive.as_ref().and_then(place));
        moved
            .related
            .retain_mut(|it| it.file.is_some() || place(&it.span).map(|span| it.span = span).is_some());
        origin.file.findings.push(moved);
        Some(())
    };
    // What mends one expansion may break the next, so fixes come only from checking the template itself.
    generated.findings.iter_mut().for_each(|finding| finding.fix = None);
    generated.findings.retain(|finding| try_to_move(finding).is_none());
    let origins: Vec<Flagged> = origins.into_values().flatten().map(|origin| origin.file).collect();
    origins.into_iter().chain([generated]).collect()
}

impl Origin {
    /// Where a part of a generated line stands in the line with this number, or else all of that line.
    fn place(&self, number: usize, generated: &[u8], part: Span) -> Option<Span> {
        let line = self.lines.get(number.checked_sub(1)?)?;
        let written = &self.file.source.text()[line.clone()];
        // Fypp folds a long line, with an `&` on each side of the cut.
        let piece = generated.trim_ascii();
        let piece = piece.strip_suffix(b"&").unwrap_or(piece);
        let piece = piece.rsplit(|&byte| byte == b'&').next()?;
        let is_copy = positions(written, piece).next().is_some();
        if !is_copy && !self.file.source.is_computed(line.clone()) {
            return None;
        }
        let found: Vec<usize> = positions(written, &generated[part.clone()]).collect();
        let within = match found[..] {
            _ if written.starts_with(&generated[..part.end]) => part,
            [only] => only..only + part.len(),
            _ => written.len() - written.trim_ascii_start().len()..written.trim_ascii_end().len(),
        };
        Some(line.start + within.start..line.start + within.end)
    }
}

fn positions(text: &[u8], part: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(move |&at| text[at..].starts_with(part))
}

/// Without their newlines. There is at least one.
pub fn lines_of(text: &[u8]) -> Vec<Span> {
    let lengths = text.split(|&byte| byte == b'\n').map(<[u8]>::len);
    lengths
        .scan(0, |next, length| Some(std::mem::replace(next, *next + length + 1)).map(|at| at..at + length))
        .collect()
}

/// A marker's path starts from where Fypp ran, which is most often the folder of its output or one above.
fn find(name: &str, generated: &Path, dialect: Dialect) -> Option<(PathBuf, Source)> {
    let absolute = std::path::absolute(generated).ok()?;
    let folders = generated.ancestors().skip(1).chain(absolute.ancestors().skip(1));
    let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
    let source = Source::scan(files::read(&path).ok()?, dialect).ok()?;
    Some((tidy(&path), source))
}
