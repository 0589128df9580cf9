//! Lines that were meant as directives, or as parts of them, and that a compiler takes for something else.

use bstr::ByteSlice;

use super::Directive;
use crate::fortran::lines::{Line, Lines, without_comment};
use crate::preprocessor::{Command, Goal, Planner, TOP};
use crate::tables::clauses_of;
use crate::{Form, Language, Model, Source, Span, leading_word};

/// A line whose sentinel is misspelt, missing or misplaced, or whose end is cut off.
pub type SentinelTypo = Slip;
pub type SentinelTypoKind = SlipKind;

/// The released name of [`SentinelTypo`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Slip {
    pub kind: SentinelTypoKind,
    pub model: Model,
    /// The text that is wrong. For a sentinel that is missing, the first word of the directive.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlipKind {
    MisspeltSentinel,
    MissingSentinel,
    /// A fixed-form sentinel after column 1. The span starts at the line's.
    Indented,
    /// Fixed-form text past this column.
    Truncated(usize),
}

impl Source {
    pub fn slips(&self) -> Vec<SentinelTypo> {
        let text = self.text();
        let mut typos: Vec<SentinelTypo> = match self.dialect().language {
            Language::Fortran(form) => Lines::new(text, 0..text.len(), form)
                .filter(|(span, _)| !self.is_computed(span.clone()))
                .filter_map(|(span, line)| in_fortran(text, span, line, form))
                .collect(),
            language => self
                .commands
                .iter()
                .filter_map(|line| match &line.command {
                    Command::Pragma(pragma) => in_pragma(text, line.span.clone(), pragma, language),
                    _ => None,
                })
                .collect(),
        };
        typos.retain(|typo| {
            let mut planner = Planner::new(&self.conditionals, Default::default());
            planner.want(
                Goal {
                    branches: [self.conditionals.branch_at(typo.span.start), TOP],
                    model: None,
                    condition: None,
                },
                &[],
            );
            planner.next().is_some()
        });
        typos
    }
}

/// The model whose sentinel `word` is, or is one slip away from.
fn likely_model(word: &[u8]) -> Option<Model> {
    let word = str::from_utf8(word).ok()?.to_ascii_lowercase();
    let is_near = |model: &Model| {
        word == model.title().to_ascii_lowercase() || strsim::osa_distance(&word, model.sentinel()) <= 1
    };
    Model::ALL
        .into_iter()
        .find(is_near)
        .filter(|_| !matches!(word.as_str(), "ompx" | "gcc" | "omx" | "oss" | "xmp" | "smp"))
}

fn in_pragma(text: &[u8], line: Span, pragma: &[u8], language: Language) -> Option<SentinelTypo> {
    let word = leading_word(pragma);
    if word.is_empty() || Model::from_sentinel(word).is_some() {
        return None;
    }
    let after_keyword = line.start + text[line.clone()].find("pragma")? + "pragma".len();
    let start = after_keyword + text[after_keyword..line.end].find(word)?;
    let span = start..start + word.len();
    if let Some(model) =
        likely_model(word).filter(|&model| reads_as_directive(model, &pragma[word.len()..], language))
    {
        return Some(SentinelTypo { kind: SentinelTypoKind::MisspeltSentinel, model, span });
    }
    // Other compilers have pragmas of these names.
    let is_foreign = matches!(
        word,
        b"simd"
            | b"unroll"
            | b"loop"
            | b"error"
            | b"task"
            | b"nothing"
            | b"fuse"
            | b"section"
            | b"init"
            | b"cache"
            | b"tile"
            | b"assume"
            | b"allocate"
    ) || pragma == b"parallel";
    let model = [Model::OpenMp, Model::OpenAcc]
        .into_iter()
        .find(|&model| !is_foreign && reads_as_directive(model, pragma, language))?;
    Some(SentinelTypo { kind: SentinelTypoKind::MissingSentinel, model, span })
}

fn in_fortran(text: &[u8], span: Span, line: Line, form: Form) -> Option<SentinelTypo> {
    let whole = text[span.clone()].trim_ascii_end();
    if let (Line::Directive { model, content, .. }, Form::Fixed { last_column }) = (&line, form) {
        let lost = content.end..span.start + whole.len();
        return is_cut(&text[content.clone()], &text[lost.clone()], *model).then_some(SentinelTypo {
            kind: SentinelTypoKind::Truncated(last_column),
            model: *model,
            span: lost,
        });
    }
    let indent = whole.len() - whole.trim_ascii_start().len();
    let is_fixed = form != Form::Free;
    let is_marker = |byte: &u8| *byte == b'!' || is_fixed && b"cC*".contains(byte);
    let after_marker = whole
        .get(indent)
        .filter(|it| is_marker(it) && !matches!(line, Line::Directive { .. }))
        .map(|_| &whole[indent + 1..])?;
    let gap = after_marker.iter().take_while(|byte| b" \t$#".contains(byte)).count();
    let word = leading_word(&after_marker[gap..]);
    let model = (2..=7).contains(&word.len()).then(|| likely_model(word))??;
    let has_dollar = after_marker[..gap].contains(&b'$');
    let is_exact = word.eq_ignore_ascii_case(model.sentinel().as_bytes());
    let rest = without_comment(&after_marker[gap + word.len()..], &mut None, Form::Free).0;
    // A blank in place of the dollar is prose, or the usual way to switch a directive off.
    if !(has_dollar || is_exact && gap == 0)
        || !reads_as_directive(model, rest, Language::Fortran(Form::Free))
    {
        return None;
    }
    let end = span.start + indent + 1 + gap + word.len();
    Some(match is_fixed && indent > 0 && is_exact && after_marker[..gap] == *b"$" {
        true => SentinelTypo { kind: SentinelTypoKind::Indented, model, span: span.start..end },
        false => {
            SentinelTypo { kind: SentinelTypoKind::MisspeltSentinel, model, span: span.start + indent..end }
        }
    })
}

/// Whether the text past the last column belongs to the directive, and is no comment or sequence number.
fn is_cut(kept: &[u8], lost: &[u8], model: Model) -> bool {
    let lost = without_comment(lost, &mut None, Form::STANDARD_FIXED).0;
    let word = crate::lossy(leading_word(lost.trim_ascii_start())).to_ascii_lowercase();
    let completes_clause = || {
        let head = kept.rsplit(|&byte| !crate::is_word_byte(byte)).next().unwrap_or_default();
        model.clause(&(crate::lossy(head).to_ascii_lowercase() + &word), &[]).is_some()
    };
    !kept.contains(&b'!') && !word.is_empty() && (model.clause(&word, &[]).is_some() || completes_clause())
        || !kept.contains(&b'!') && lost.find_byteset(b"(),").is_some()
}

/// Whether the text is a known name with nothing but that directive's clauses after it.
fn reads_as_directive(model: Model, text: &[u8], language: Language) -> bool {
    let directive = Directive::parse(model, text, language);
    let is_allowed = |name: &str| clauses_of(&directive.leaves).any(|(clause, ..)| clause == name);
    directive.misspelling.is_none()
        && directive.stray.is_none()
        && directive.clauses.iter().all(|it| is_allowed(&it.name))
}
