//! The last lines of a build's and a program's output, as plain text.

use std::collections::VecDeque;

const MOST_LINES: usize = 2000;
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub(crate) struct Log {
    lines: VecDeque<Vec<u8>>,
    /// Whether the last line is still being written.
    is_open: bool,
}

impl Log {
    pub(crate) fn append(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if !self.is_open {
                self.lines.push_back(Vec::new());
            }
            if let Some(line) = self.lines.back_mut() {
                line.extend(piece);
                line.drain(..line.len().saturating_sub(LONGEST_LINE));
            }
            self.is_open = !piece.ends_with(b"\n");
        }
        self.lines.drain(..self.lines.len().saturating_sub(MOST_LINES));
    }

    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    /// Without escape codes, and with only the last state of a line that redraws itself.
    pub(crate) fn tail(&self, count: usize) -> Vec<String> {
        let plain = |line: &Vec<u8>| {
            let text = String::from_utf8_lossy(line.trim_ascii_end()).replace('\t', "    ");
            strip_ansi_escapes::strip_str(text.rsplit('\r').next().unwrap_or_default())
                .replace(char::is_control, "")
        };
        self.lines.iter().skip(self.lines.len().saturating_sub(count)).map(plain).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_becomes_plain_bounded_lines() {
        let mut log = Log::default();
        log.append(&b"old\n".repeat(2 * MOST_LINES));
        log.append(b"\x1b[2J\x1b[31mred\x1b[0m\r\n10%\r2");
        log.append(b"0%");
        assert_eq!(log.tail(2), ["red", "20%"]);
        assert_eq!(log.len(), MOST_LINES);
    }
}
