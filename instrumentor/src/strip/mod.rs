//! Takes our text out of an instrumented file, which may have been edited since.
//!
//! Each line of ours ends with an `accinst` comment, except the `# 12` that follows such a line in Fortran. In C
//! and C++ our macros also stand within the user's lines. Where a line was cut in two, the next one's comment
//! says `joins A B`: A bytes were added before the cut, and B blanks after it.

use bstr::ByteSlice;

/// The version of that scheme, which the first line states.
pub(crate) const FORMAT: u32 = 1;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StripError {
    #[error("a newer accinst instrumented it (format {0}); strip it with that one")]
    NewerFormat(u32),
}

/// The words after `accinst` in the comment that ends one of our lines.
fn note(line: &[u8]) -> Option<Vec<&str>> {
    let line = line.trim_ascii_end();
    let (_, note) = match line.strip_suffix(b" */") {
        Some(line) => line.rsplit_once_str(" /* accinst")?,
        None => line.rsplit_once_str(" ! accinst")?,
    };
    let note = note.to_str().ok().filter(|note| note.is_empty() || note.starts_with(' '))?;
    let words: Vec<&str> = note.split_whitespace().collect();
    matches!(words[..], [] | ["format", _] | ["joins", _, _]).then_some(words)
}

/// The user may have put lines of their own above ours.
fn format(text: &[u8]) -> Option<u32> {
    text.find_iter(" accinst format ").find_map(|at| {
        let line = text[at.saturating_sub(3)..].lines().next()?;
        note(line)?.get(1)?.parse().ok()
    })
}

pub fn is_instrumented(text: &[u8]) -> bool {
    format(text).is_some()
}

/// Returns `None` for a file that is not instrumented.
pub fn strip(text: &[u8]) -> Result<Option<Vec<u8>>, StripError> {
    match format(text) {
        None => return Ok(None),
        Some(FORMAT) => {}
        Some(newer) => return Err(StripError::NewerFormat(newer)),
    }
    let body = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut output = text[..text.len() - body.len()].to_vec();
    let (mut after_ours, mut padding) = (false, 0);
    for line in body.lines_with_terminator() {
        let is_number =
            line.strip_prefix(b"# ").is_some_and(|rest| rest.trim_ascii_end().iter().all(u8::is_ascii_digit));
        match note(line) {
            Some(words) => {
                if let ["joins", before, after] = words[..] {
                    let newline = if line.ends_with(b"\r\n") { 2 } else { 1 };
                    output.truncate(
                        output.len().saturating_sub(before.parse().unwrap_or(0usize).saturating_add(newline)),
                    );
                    padding = after.parse().unwrap_or(0);
                }
                after_ours = !line.starts_with(b"#line");
            }
            None if is_number && std::mem::take(&mut after_ours) => {}
            None => {
                after_ours = false;
                let blanks =
                    line.iter().take(std::mem::take(&mut padding)).take_while(|&&byte| byte == b' ').count();
                copy_without_macros(&line[blanks..], &mut output);
            }
        }
    }
    Ok(Some(output))
}

fn copy_without_macros(mut line: &[u8], output: &mut Vec<u8>) {
    while let Some(start) = line.find(" ACCINST_") {
        let length = macro_length(&line[start + 1..]);
        output.extend(&line[..start + usize::from(length.is_none())]);
        line = &line[start + 1 + length.unwrap_or(0)..];
    }
    output.extend(line);
}

/// The length of `NAME(arguments)`.
fn macro_length(text: &[u8]) -> Option<usize> {
    let mut at = text
        .iter()
        .position(|byte| !byte.is_ascii_uppercase() && *byte != b'_')
        .filter(|&at| text[at] == b'(')?;
    let (mut depth, mut in_string) = (0, false);
    loop {
        match (*text.get(at)?, in_string) {
            (b'\\', true) => at += 1,
            (b'"', _) => in_string = !in_string,
            (b'(', false) => depth += 1,
            (b')', false) if depth == 1 => return Some(at + 1),
            (b')', false) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}
