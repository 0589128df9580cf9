//! Colours source text, line by line.

use accinst_grammars::{Dialect, Highlight, Language, Source};
use accinst_profile::report::printable;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

const DIRECTIVE: Style = Style::new().magenta().bold();
const COMMENT: Style = Style::new().dim().italic();

fn style(highlight: Highlight) -> Style {
    match highlight {
        Highlight::Directive => DIRECTIVE,
        Highlight::Comment => COMMENT,
        Highlight::Text => Style::new().green(),
        Highlight::Preprocessor => Style::new().magenta(),
        Highlight::Number => Style::new().cyan(),
        Highlight::Keyword => Style::new().bold(),
    }
}

pub(crate) fn highlight(text: &str, language: Option<Language>) -> Vec<Line<'static>> {
    let scan = |language| Source::scan(text.into(), Dialect { language, preprocessed: true }).ok();
    let highlights = language.and_then(scan).map(|source| source.highlights()).unwrap_or_default();
    let (mut lines, mut column) = (vec![Line::default()], 0);
    let mut add = |bytes: &[u8], style: Style| {
        for (index, piece) in String::from_utf8_lossy(bytes).split('\n').enumerate() {
            if index > 0 {
                lines.push(Line::default());
                column = 0;
            }
            let shown = plain(piece.trim_start_matches('\u{feff}').trim_end_matches('\r'), column);
            column += shown.chars().count();
            lines.last_mut().expect("there is a line").push_span(Span::styled(shown, style));
        }
    };
    let (bytes, mut done) = (text.strip_suffix('\n').unwrap_or(text).as_bytes(), 0);
    for (span, highlight) in highlights.into_iter().filter(|(span, _)| span.end <= bytes.len()) {
        add(&bytes[done..span.start], Style::new());
        add(&bytes[span.clone()], style(highlight));
        done = span.end;
    }
    add(&bytes[done..], Style::new());
    lines
}

/// With blanks for tabs, and no control character. It is shown from `column` on.
fn plain(line: &str, column: usize) -> String {
    let mut pieces = line.split('\t').map(printable);
    let first = pieces.next().unwrap_or_default();
    pieces
        .fold(first, |done, piece| format!("{done}{:1$}{piece}", "", 4 - (column + done.chars().count()) % 4))
}

#[cfg(test)]
mod tests {
    use accinst_grammars::Form;

    use super::*;

    fn styled(text: &str, language: Language, style: Style) -> Vec<String> {
        let spans = highlight(text, Some(language)).into_iter().flat_map(|line| line.spans);
        spans.filter(|span| span.style == style).map(|span| span.content.into_owned()).collect()
    }

    #[test]
    fn directives_and_comments_may_span_lines_and_strings_hide_them() {
        let text = "\u{feff}\t#pragma omp for \\\r\n  nowait\r\nf(\"/*\"); /* a\r\n#pragma omp b */\r\n";
        assert_eq!(styled(text, Language::C, DIRECTIVE), ["#pragma omp for \\", "  nowait"]);
        assert_eq!(styled(text, Language::C, COMMENT), ["/* a", "#pragma omp b */"]);
        let (text, fixed) =
            ("C$OMP DO\ncall it\n      X = '!' ! end", Language::Fortran(Form::STANDARD_FIXED));
        assert_eq!(styled(text, fixed, DIRECTIVE), ["C$OMP DO"]);
        assert_eq!(styled(text, fixed, COMMENT), ["call it", "! end"]);
    }
}
