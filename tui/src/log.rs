//! The last lines of a build's and a program's output, as plain text.

use std::collections::VecDeque;
use std::ops::Range;

const MOST_LINES: usize = 5000;
const LONGEST_LINE: usize = 2000;

/// A line keeps its number when those before it are dropped.
#[derive(Clone, Default)]
pub(crate) struct Log {
    lines: VecDeque<Vec<u8>>,
    dropped: usize,
    /// Whether the last line is still being written.
    is_open: bool,
}

impl Log {
    /// Calls `ended` with the number of each line that is now whole.
    pub(crate) fn append(&mut self, bytes: &[u8], mut ended: impl FnMut(&Log, usize)) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if !self.is_open {
                self.lines.push_back(Vec::new());
            }
            if let Some(line) = self.lines.back_mut() {
                line.extend(piece);
                // Of a line that redraws itself, only the last state matters.
                let redrawn = line.trim_ascii_end().iter().rposition(|&byte| byte == b'\r');
                line.drain(..redrawn.map_or(0, |at| at + 1));
                line.truncate(LONGEST_LINE);
                line.shrink_to(2 * LONGEST_LINE);
            }
            self.is_open = !piece.ends_with(b"\n");
            if !self.is_open {
                ended(self, self.numbers().end - 1);
            }
        }
        self.dropped += self.lines.drain(..self.lines.len().saturating_sub(MOST_LINES)).len();
    }

    /// Those of the lines that it still has.
    pub(crate) fn numbers(&self) -> Range<usize> {
        self.dropped..self.dropped + self.lines.len()
    }

    /// The number of the first of the last `count` lines.
    pub(crate) fn last_page(&self, count: usize) -> usize {
        self.dropped + self.lines.len().saturating_sub(count)
    }

    pub(crate) fn line(&self, number: usize) -> String {
        let line = &self.lines[number - self.dropped];
        let text = String::from_utf8_lossy(line.trim_ascii_end()).replace('\t', "    ");
        strip_ansi_escapes::strip_str(text).replace(char::is_control, "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_becomes_plain_bounded_lines() {
        let mut log = Log::default();
        let mut append = |bytes: &[u8]| log.append(bytes, |_, _| ());
        append(&b"old\n".repeat(2 * MOST_LINES));
        append(&[b'x'; 100 * LONGEST_LINE]);
        append(b"\n\x1b[2J\x1b]0;title\x07\x1b[31mred\x1b[0m\r\n10%\r2");
        append(b"0%");
        let last: Vec<String> = (log.last_page(3)..log.numbers().end).map(|it| log.line(it)).collect();
        assert_eq!(last, ["x".repeat(LONGEST_LINE).as_str(), "red", "20%"]);
        assert_eq!(log.numbers(), MOST_LINES + 3..2 * MOST_LINES + 3);
    }
}
