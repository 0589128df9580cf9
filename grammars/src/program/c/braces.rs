//! Pairs the brackets of a whole file, so that half-typed code spoils as little as it can.

use crate::program::token::{Kind, Token};

/// Returns the offsets of the braces whose partner is a guess.
pub(super) fn pair(text: &[u8], tokens: &mut [Token]) -> Vec<usize> {
    let count = |brace: &str| tokens.iter().filter(|token| token.text == brace).count();
    // When the braces do not add up, the ones in column 1 are trusted to end functions.
    let is_balanced = count("{") == count("}");
    let starts_line = |token: &Token| token.span.start == 0 || text[token.span.start - 1] == b'\n';
    let mut open: Vec<usize> = Vec::new();
    let mut doubtful = Vec::new();
    for at in 0..tokens.len() {
        let before = |opener: usize| opener.checked_sub(1).map_or("", |it| tokens[it].text.as_str());
        let is_loose = |&mut opener: &mut usize| tokens[opener].text != "{";
        let is_function =
            |&opener: &usize| tokens[opener].text == "{" && matches!(before(opener), ")" | "const");
        let opener = match tokens[at].text.as_bytes() {
            b"(" | b"[" | b"{" => {
                open.push(at);
                None
            }
            b")" => open.pop_if(|&mut it| tokens[it].text == "(").or_else(|| {
                open.pop_if(|&mut it| tokens[it].text == "[")
                    .and_then(|_| open.pop_if(|&mut it| tokens[it].text == "("))
            }),
            b"]" => open.pop_if(|&mut it| tokens[it].text == "["),
            b";" => {
                while open
                    .pop_if(|it| is_loose(it) && !matches!(before(*it), "for" | "if" | "switch"))
                    .is_some()
                {}
                None
            }
            b"}" => {
                while open.pop_if(is_loose).is_some() {}
                match open.iter().take(64).position(is_function).filter(|_| !is_balanced) {
                    Some(depth) if starts_line(&tokens[at]) => {
                        doubtful.extend(open.drain(depth + 1..).map(|it| tokens[it].span.start));
                        open.pop()
                    }
                    Some(depth) if depth + 1 == open.len() && ends_later(tokens, at, starts_line) => {
                        doubtful.push(tokens[at].span.start);
                        None
                    }
                    _ => open.pop(),
                }
            }
            _ if matches!(tokens[at].kind, Kind::Directive(_)) && !tokens[at].is_expanded => {
                while open.pop_if(is_loose).is_some() {}
                None
            }
            _ => None,
        };
        if let Some(opener) = opener {
            tokens[opener].reach = (at - opener) as u32;
        }
    }
    let length = tokens.len();
    for opener in open {
        if tokens[opener].text == "{" {
            tokens[opener].reach = (length - opener) as u32;
            doubtful.push(tokens[opener].span.start);
        }
    }
    doubtful
}

/// Whether the next code in column 1 is a closing brace, so that the function goes on past the one at `at`.
fn ends_later(tokens: &[Token], at: usize, starts_line: impl Fn(&Token) -> bool) -> bool {
    let mut later = tokens[at + 1..].iter().take(5000).filter(|it| !matches!(it.kind, Kind::Directive(_)));
    later.find(|token| starts_line(token)).is_some_and(|token| token.text == "}")
}
