//! A comparison for a pull request, in GitHub's and GitLab's Markdown.

use super::Comparison;
use super::layout::Table;
use crate::report::printable;

/// GitHub refuses a comment of more than 65,536 characters, and nobody reads that far.
const MOST_ROWS: usize = 30;

impl Comparison<'_> {
    #[doc(hidden)]
    pub fn markdown(&self) -> String {
        let failures = self.failures();
        let verdict = match (self.is_gate(), failures.is_empty()) {
            (false, _) => "Performance",
            (true, true) => "Performance: passed",
            (true, false) => "Performance: failed",
        };
        let blocks = [
            format!("### {verdict}\n"),
            list("What differed", &self.differences()),
            self.opening().join("\n") + "\n",
            list("Past the threshold", &failures),
            table(self.table_of_regions()),
            table(self.table_of_limits()),
            list("Notes", &self.notes()),
        ];
        Vec::from_iter(blocks.into_iter().filter(|block| !block.is_empty())).join("\n")
    }
}

/// Nothing in a code span is markup, HTML, a link or a mention, so all that may hold a user's text is in one.
fn literal(text: &str) -> String {
    let text = printable(text.trim());
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    if text.is_empty() { text } else { format!("{fence}{padding}{text}{padding}{fence}") }
}

fn list(heading: &str, items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let lines: String = items.iter().take(MOST_ROWS).map(|item| format!("- {}\n", literal(item))).collect();
    format!("**{heading}**\n\n{lines}{}", left_out(items.len()))
}

fn table(Table { headings, numeric, rows }: Table) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let is_used = |&column: &usize| rows.iter().any(|row| !["-", ""].contains(&row[column].as_str()));
    let columns: Vec<usize> = (0..headings.len()).filter(is_used).collect();
    let line = |cell: &dyn Fn(usize) -> String| {
        format!("| {} |\n", Vec::from_iter(columns.iter().map(|&column| cell(column))).join(" | "))
    };
    let mut text = line(&|column| headings[column].to_owned());
    text += &line(&|column| if column < numeric { "---:" } else { "---" }.to_owned());
    for row in rows.iter().take(MOST_ROWS) {
        // A bar ends a cell even inside a code span, and two tildes would strike a figure out.
        text += &line(&|column| match column < numeric {
            true => row[column].replace('~', "\\~"),
            false => literal(&row[column]).replace('|', "\\|"),
        });
    }
    text + &left_out(rows.len())
}

fn left_out(count: usize) -> String {
    match count.saturating_sub(MOST_ROWS) {
        0 => String::new(),
        rest => format!("\nAnd {rest} more, which `--format text` shows.\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_cannot_leave_its_cell() {
        let rows = vec![vec!["~1 s".to_owned(), "`a``|<b>@all\n# x".to_owned()]];
        assert_eq!(
            table(Table { headings: &["time", "place"], numeric: 1, rows }),
            "| time | place |\n| ---: | --- |\n| \\~1 s | ``` `a``\\|<b>@all\u{fffd}# x ``` |\n"
        );
    }
}
