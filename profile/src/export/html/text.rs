//! Turns the sentences that all reports share into markup.

use maud::{Markup, html};

use crate::report::printable;

/// A sentence, with code in place of each pair of backticks.
pub(crate) fn prose(text: &str) -> Markup {
    prose_with(text, with_whole_numbers)
}

/// Where a long place has to be broken, it is not inside the number after its colon.
pub(super) fn with_whole_numbers(text: &str) -> Markup {
    html! { @for (index, piece) in text.split(':').enumerate() {
        @let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
        @if index == 0 {
            (piece)
        } @else if rest.len() < piece.len() {
            span.line { ":" (piece[..piece.len() - rest.len()]) } (rest)
        } @else {
            ":" (piece)
        }
    } }
}

/// `plain` writes what is not code.
pub(super) fn prose_with(text: &str, plain: impl Fn(&str) -> Markup) -> Markup {
    let text = printable(text);
    let pieces: Vec<&str> = text.split('`').collect();
    html! { @for (index, piece) in pieces.iter().enumerate() {
        @let follows_opening = index % 2 == 1;
        @if follows_opening && index + 1 < pieces.len() {
            code { (piece) }
        } @else {
            @if follows_opening { "`" }
            (plain(piece))
        }
    } }
}

/// A command, whose lines end between words and not at a flag's hyphen.
pub(super) fn whole_words(text: &str) -> Markup {
    html! { @for word in text.split(' ') { span.word { (word) } " " } }
}

/// A place such as `src/a.c:12`. A line may end after its folder, but never inside its number.
pub(super) fn place(text: &str, link: Option<String>) -> Markup {
    let text = printable(text);
    let (folder, name) = text.split_at(text.rfind('/').map_or(0, |at| at + 1));
    html! { @if !text.is_empty() {
        a.place href=[link] {
            @if !folder.is_empty() { (folder) wbr; }
            span.file { (with_whole_numbers(name)) }
        }
    } }
}

/// A line as the compiler reads it. A browser would hide control characters, and obey those that reorder
/// text. Each is replaced by one character, so that columns stay right.
pub(super) fn source_line(line: &str) -> String {
    let reorders = |it: char| matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.replace(|it: char| reorders(it) || (it.is_control() && !it.is_whitespace()), "\u{fffd}")
}

/// The class that gives a severity its colour. A stored run may have any text there.
pub(super) fn class_of(severity: &str) -> &'static str {
    ["error", "warning", "hint"].into_iter().find(|&known| known == severity).unwrap_or("note")
}

/// The severity as a word, so that its colour is not the only sign of it.
pub(super) fn badge(severity: &str) -> Markup {
    html! { span.badge { (printable(severity)) } " " }
}

/// Lines of a report that may start with `warning: ` or `note: `.
pub(crate) fn notes(lines: &[String]) -> Markup {
    html! { @for line in lines {
        @if let Some(text) = line.strip_prefix("warning: ") {
            p.callout.warning { (badge("warning")) (prose(text)) }
        } @else if let Some(text) = line.strip_prefix("note: ") {
            p.remark { "Note: " (prose(text)) }
        } @else {
            p.remark { (prose(line)) }
        }
    } }
}

/// Lines whose indentation has a meaning, as the text report has them.
pub(super) fn preformatted(lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() { pre tabindex="0" { @for line in lines { (printable(line)) "\n" } } } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pair_of_backticks_is_code() {
        assert_eq!(prose("add `copy(a<b>)` to `x").0, "add <code>copy(a&lt;b&gt;)</code> to `x");
    }
}
