//! Tells the first pass where a DO CONCURRENT may stand, without joining or parsing anything.

use bstr::ByteSlice;

use super::lines::{self, Line};
use crate::Form;
use crate::source::text_start;

/// A word that is further than this into its line is taken for code, which keeps the search linear.
const LONGEST_COMMENT: usize = 1024;

/// The offsets, in order, of the `u` of each `concurrent` outside comments. Only letters are compared,
/// because blanks and continuation marks may stand inside a keyword.
pub(super) fn keywords(text: &[u8], form: Form) -> Vec<usize> {
    let is_keyword = |&at: &usize| {
        spells(text[at + 1..].iter(), b"rrent")
            && spells(text[..at].iter().rev(), b"cnoc")
            && !is_in_comment(text, at, form)
    };
    memchr::memchr2_iter(b'u', b'U', text).filter(is_keyword).collect()
}

fn spells<'a>(bytes: impl Iterator<Item = &'a u8>, wanted: &[u8]) -> bool {
    let letters = bytes.filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase);
    letters.take(wanted.len()).eq(wanted.iter().copied())
}

fn is_in_comment(text: &[u8], at: usize, form: Form) -> bool {
    let earliest = at.saturating_sub(LONGEST_COMMENT);
    let start = text[earliest..at].rfind_byte(b'\n').map(|end| earliest + end + 1);
    let Some(start) = start.or((earliest == 0).then(|| text_start(text))) else { return false };
    match lines::classify(text, start..at + 1, form) {
        Line::Code { content, .. } => {
            // The line may start inside a character constant, where a `!` starts no comment.
            let before = &text[content];
            before.contains(&b'!') && before.find_byteset(b"'\"").is_none()
        }
        Line::Command => false,
        Line::Comment | Line::Directive { .. } => true,
    }
}
