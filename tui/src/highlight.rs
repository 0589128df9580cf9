//! Colours source text, line by line.

use std::sync::LazyLock;

use accinst_grammars::{Form, Language};
use accinst_profile::report::printable;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use regex::Regex;

const DIRECTIVE: Style = Style::new().magenta().bold();
const COMMENT: Style = Style::new().dim().italic();
/// In the order of the groups of [`tokens`].
const STYLES: [Style; 6] = [
    DIRECTIVE,
    COMMENT,
    Style::new().green(),
    Style::new().magenta(),
    Style::new().cyan(),
    Style::new().bold(),
];

const C_WORDS: &str = "auto bool break case catch char class const constexpr continue default delete do double else \
    enum extern float for goto if inline int long namespace new private public restrict return short signed sizeof \
    static struct switch template throw try typedef typename union unsigned using void volatile while";
const FORTRAN_WORDS: &str = "allocatable allocate associate block call case character common complex contains \
    continue cycle deallocate dimension do double else elseif end enddo endif exit function goto if implicit integer \
    intent interface logical module none parameter pointer precision print program read real return select stop \
    subroutine then type use where while write";

/// Matches a directive, a comment, a string, a preprocessor keyword, a number or a keyword.
fn tokens(flags: &str, directive: &str, comment: &str, string: &str, words: &str) -> Regex {
    let (number, words) = (r"\b[0-9]+(?:\.[0-9]*)?(?:[deDE][+-]?[0-9]+)?\w*", words.replace(' ', "|"));
    let pattern =
        format!(r"(?m{flags})({directive})|({comment})|({string})|(^ *# *\w+)|({number})|\b({words})\b");
    Regex::new(&pattern).expect("the pattern is valid")
}

static C: LazyLock<Regex> = LazyLock::new(|| {
    let (directive, string) =
        (r"^ *# *pragma +(?:omp|acc)\b(?:.*\\\n)*.*", r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"#);
    tokens("", directive, r"//.*|/\*(?s:.*?)\*/", string, C_WORDS)
});
const FORTRAN_STRING: &str = r#""[^"\n]*"|'[^'\n]*'"#;
static FREE: LazyLock<Regex> =
    LazyLock::new(|| tokens("i", r"^ *!\$(?:omp|acc).*", "!.*", FORTRAN_STRING, FORTRAN_WORDS));
static FIXED: LazyLock<Regex> =
    LazyLock::new(|| tokens("i", r"^[c*!]\$(?:omp|acc).*", "^[c*].*|!.*", FORTRAN_STRING, FORTRAN_WORDS));

pub(crate) fn highlight(text: &str, language: Option<Language>) -> Vec<Line<'static>> {
    let text = text.trim_start_matches('\u{feff}').lines().map(plain).collect::<Vec<_>>().join("\n");
    let pattern = language.map(|language| match language {
        Language::Fortran(Form::Free) => &*FREE,
        Language::Fortran(_) => &*FIXED,
        Language::C | Language::Cpp => &*C,
    });
    let (mut lines, mut done) = (vec![Line::default()], 0);
    let mut add = |text: &str, style: Style| {
        for (index, piece) in text.split('\n').enumerate() {
            lines.extend((index > 0).then(Line::default));
            lines.last_mut().expect("there is a line").push_span(Span::styled(piece.to_owned(), style));
        }
    };
    for token in pattern.into_iter().flat_map(|pattern| pattern.captures_iter(&text)) {
        let Some((found, style)) =
            token.iter().skip(1).zip(STYLES).find_map(|(group, style)| Some((group?, style)))
        else {
            continue;
        };
        add(&text[done..found.start()], Style::new());
        add(found.as_str(), style);
        done = found.end();
    }
    add(&text[done..], Style::new());
    lines
}

/// With blanks for tabs, and no control character.
fn plain(line: &str) -> String {
    let mut pieces = line.split('\t').map(printable);
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first, |done, piece| format!("{done}{:1$}{piece}", "", 4 - done.chars().count() % 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn styled(text: &str, language: Language, style: Style) -> Vec<String> {
        let spans = highlight(text, Some(language)).into_iter().flat_map(|line| line.spans);
        spans.filter(|span| span.style == style).map(|span| span.content.into_owned()).collect()
    }

    #[test]
    fn directives_and_comments_may_span_lines_and_strings_hide_them() {
        let text = "\u{feff}\t#pragma omp for \\\r\n  nowait\r\nf(\"/*\"); /* a\r\n#pragma omp b */\r\n";
        assert_eq!(styled(text, Language::C, DIRECTIVE), ["    #pragma omp for \\", "  nowait"]);
        assert_eq!(styled(text, Language::C, COMMENT), ["/* a", "#pragma omp b */"]);
        let (text, fixed) =
            ("C$OMP DO\ncall it\n      X = '!' ! end", Language::Fortran(Form::STANDARD_FIXED));
        assert_eq!(styled(text, fixed, DIRECTIVE), ["C$OMP DO"]);
        assert_eq!(styled(text, fixed, COMMENT), ["call it", "! end"]);
    }
}
