//! Unified diffs, in a time that grows in proportion to the file. A shortest diff takes time in the square of
//! the number of changes, and a file with many regions has many.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 3;
/// How many lines are compared at a time. A longer run of changes gives a longer patch, but never a wrong
/// one.
const WINDOW: usize = 512;

/// Appends one file's part of a unified diff.
pub(crate) fn write_patch(patch: &mut Vec<u8>, path: &Path, old: &[u8], new: &[u8]) -> std::io::Result<()> {
    if old == new {
        return Ok(());
    }
    let name = path.display().to_string();
    // The tab tells `patch` where a name with blanks ends.
    let tab = if name.contains(' ') { "\t" } else { "" };
    write!(patch, "--- a/{name}{tab}\n+++ b/{name}{tab}\n")?;
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let changes = changes(&old, &new);
    let mut hunks = changes.chunk_by(|earlier, later| later.old.start - earlier.old.end <= 2 * CONTEXT);
    hunks.try_for_each(|hunk| write_hunk(patch, hunk, &old, &new))
}

/// Some lines, and those that take their place.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

fn changes(old: &[&[u8]], new: &[&[u8]]) -> Vec<Change> {
    // Most changed lines are in one text only. Without them, little is left to search for.
    let ((old_numbers, old_lines), (new_numbers, new_lines)) = (also_in(old, new), also_in(new, old));
    let pairs = equal_pairs(&old_lines, &new_lines).into_iter();
    let kept = pairs.map(|(left, right)| (old_numbers[left], new_numbers[right]));
    let (mut changes, mut next) = (Vec::new(), (0, 0));
    for (left, right) in kept.chain([(old.len(), new.len())]) {
        if (left, right) != next {
            changes.push(Change { old: next.0..left, new: next.1..right });
        }
        next = (left + 1, right + 1);
    }
    changes
}

/// The lines that `others` has too, and their numbers.
fn also_in<'a>(lines: &[&'a [u8]], others: &[&[u8]]) -> (Vec<usize>, Vec<&'a [u8]>) {
    let others: HashSet<&[u8]> = others.iter().copied().collect();
    lines.iter().copied().enumerate().filter(|(_, line)| others.contains(line)).unzip()
}

/// The places of lines that are equal, rising on both sides.
fn equal_pairs(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize)> {
    let (mut pairs, mut start) = (Vec::new(), (0, 0));
    while start.0 < old.len() && start.1 < new.len() {
        let end = (old.len().min(start.0 + WINDOW), new.len().min(start.1 + WINDOW));
        let mut found = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &old[start.0..end.0], &new[start.1..end.1]) {
            if let DiffOp::Equal { old_index, new_index, len } = step {
                found.extend((0..len).map(|at| (start.0 + old_index + at, start.1 + new_index + at)));
            }
        }
        // Near the window's end a line's true partner may be out of sight, so that half is compared again.
        let is_early = |&(left, right): &(usize, usize)| (left - start.0).max(right - start.1) < WINDOW / 2;
        if end != (old.len(), new.len()) {
            found.truncate(found.partition_point(is_early) + 1);
        }
        start = found.last().map_or(end, |&(left, right)| (left + 1, right + 1));
        pairs.extend(found);
    }
    pairs
}

fn write_hunk(patch: &mut Vec<u8>, hunk: &[Change], old: &[&[u8]], new: &[&[u8]]) -> std::io::Result<()> {
    let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
    let (before, after) = (CONTEXT.min(first.old.start), CONTEXT.min(old.len() - last.old.end));
    let heading = |start: usize, end: usize| match end + after - (start - before) {
        0 => format!("{},0", start - before),
        1 => format!("{}", start - before + 1),
        count => format!("{},{count}", start - before + 1),
    };
    let (removed, added) = (heading(first.old.start, last.old.end), heading(first.new.start, last.new.end));
    writeln!(patch, "@@ -{removed} +{added} @@")?;
    let mut write_lines = |mark: u8, lines: &[&[u8]]| {
        for line in lines {
            patch.push(mark);
            patch.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                patch.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    };
    let mut shown = first.old.start - before;
    for change in hunk {
        write_lines(b' ', &old[shown..change.old.start]);
        write_lines(b'-', &old[change.old.clone()]);
        write_lines(b'+', &new[change.new.clone()]);
        shown = change.old.end;
    }
    write_lines(b' ', &old[shown..shown + after]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patch_is_that_of_a_shortest_diff_across_many_windows() {
        let text = |part: &dyn Fn(usize) -> String| (0..WINDOW).map(part).collect::<String>() + "no end";
        let old = text(&|at| format!("f{at}\n{}loop\n}}\n", "same\n".repeat(at % 9)));
        let new = text(&|at| format!("f{at}\n{}begin {at}\nloop\n}}\n", "same\n".repeat(at % 9))) + "!";
        for (old, new) in [(&*old, &*new), (&new, &old), ("", "a\n"), ("a\n", ""), ("a\r\nb\r\n", "b\r\na")] {
            let mut patch = Vec::new();
            write_patch(&mut patch, Path::new("x"), old.as_bytes(), new.as_bytes()).unwrap();
            let shortest = similar::TextDiff::from_lines(old, new);
            let expected = shortest.unified_diff().header("a/x", "b/x").to_string();
            assert_eq!(String::from_utf8(patch).unwrap(), expected);
        }
    }

    #[test]
    fn the_changes_give_the_new_text_however_unlike_the_old_it_is() {
        let lines = |step: usize, count: usize| -> Vec<&[u8]> {
            (0..count).map(|at| &b"abcdefghijklm"[at * at / step % 13..]).collect()
        };
        let (old, new) = (lines(7, 3 * WINDOW), lines(1000, 4 * WINDOW));
        let mut patched = old.clone();
        for change in changes(&old, &new).into_iter().rev() {
            patched.splice(change.old, new[change.new].iter().copied());
        }
        assert_eq!(patched, new);
    }
}
