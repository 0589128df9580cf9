//! Takes our text out of an instrumented file, which may have been edited or formatted since. It removes only
//! what has the very form that [`crate::rewrite`] gives it, and refuses a file in which that has become mixed
//! with other text.
//!
//! Each line of ours ends with an `accinst` comment, except the `# 12` that follows such a line in Fortran.
//! In C and C++ our macros also stand within the user's lines. Where a line was cut in two, the next one's
//! comment says `joins A B`: A bytes were added before the cut, and B blanks after it.

mod c;
mod fortran;
mod output;

use bstr::ByteSlice;
use output::{Join, Output};

/// The version of that scheme, which the first line states.
pub(crate) const FORMAT: u32 = 2;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StripError {
    #[error("a newer accinst instrumented it (format {0}); strip it with that one")]
    NewerFormat(u32),
    #[error(
        "at line {0}, accinst's text can no longer be told from yours; undo the edit or the \
         formatting there, or remove that text by hand"
    )]
    Mixed(usize),
}

/// The comment that ends one of our lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Note {
    Plain,
    Format(u32),
    Joins(Join),
}

/// A line that ends with one of our comments.
struct Marked<'a> {
    /// What stands before the comment.
    code: &'a [u8],
    note: Note,
    is_fortran: bool,
}

impl Marked<'_> {
    fn parse(line: &[u8]) -> Option<Marked<'_>> {
        let line = line.trim_ascii_end();
        let (is_fortran, (code, comment)) = match line.strip_suffix(b"*/") {
            Some(line) => (false, line.rsplit_once_str("/*")?),
            None => (true, line.rsplit_once_str("!")?),
        };
        // A formatter that wraps a comment may add these.
        let is_word = |word: &&str| is_fortran || !["*", "\\"].contains(word);
        let words: Vec<&str> = comment.to_str().ok()?.split_whitespace().filter(is_word).take(5).collect();
        let note = match words[..] {
            ["accinst"] => Note::Plain,
            ["accinst", "format", number] => Note::Format(number.parse().ok()?),
            ["accinst", "joins", added, padding] => {
                Note::Joins(Join { added: added.parse().ok()?, padding: padding.parse().ok()? })
            }
            _ => return None,
        };
        Some(Marked { code, note, is_fortran })
    }
}

/// The lines that have these words and end with one of our comments.
fn marked_lines<'a>(text: &'a [u8], words: &'a str) -> impl Iterator<Item = (usize, Marked<'a>)> {
    text.find_iter(words).filter_map(|at| {
        let start = text[..at].rfind_byte(b'\n').map_or(0, |end| end + 1);
        Some((start, Marked::parse(text[start..].lines().next()?)?))
    })
}

/// The format, and whether the file is Fortran. The user may have put lines of their own above ours.
fn format(text: &[u8]) -> Option<(u32, bool)> {
    marked_lines(text, "accinst format ").find_map(|(_, line)| match line.note {
        Note::Format(number) => Some((number, line.is_fortran)),
        _ => None,
    })
}

pub fn is_instrumented(text: &[u8]) -> bool {
    format(text).is_some()
}

/// The first line with one of our timers, in a file that has lost the line which says that it is
/// instrumented.
#[doc(hidden)]
pub fn stray_timer(text: &[u8]) -> Option<usize> {
    let is_timer = |line: &[u8]| c::starts_timer(line) || fortran::starts_timer(line);
    let is_suspect =
        !is_instrumented(text) && (text.contains_str("ACCINST_") || text.contains_str("accinst_"));
    is_suspect.then(|| text.lines().position(is_timer))?.map(|index| index + 1)
}

/// Returns `None` for a file that is not instrumented.
pub fn strip(text: &[u8]) -> Result<Option<Vec<u8>>, StripError> {
    let is_fortran = match format(text) {
        None => return Ok(None),
        Some((1..=FORMAT, is_fortran)) => is_fortran,
        Some((newer, _)) => return Err(StripError::NewerFormat(newer)),
    };
    let body = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut output = Output::new(is_fortran);
    let stripped = if is_fortran { fortran::strip(body, &mut output) } else { c::strip(body, &mut output) };
    stripped.map_err(|Doubt(offset)| StripError::Mixed(body[..offset].find_iter("\n").count() + 1))?;
    Ok(Some([&text[..text.len() - body.len()], &output.finish()].concat()))
}

/// The offset of text that seems to be ours, and is not as we wrote it.
struct Doubt(usize);

/// Each line with its end, after its offset.
fn lines_of(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    text.lines_with_terminator()
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

fn without_blanks(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}
