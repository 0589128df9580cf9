//! A comparison for a terminal.

use super::Comparison;
use super::layout::Table;
use crate::report::printable;
use crate::report::table::table;

impl Comparison<'_> {
    pub fn text(&self) -> String {
        let mut differences = Vec::from_iter(self.differences().iter().map(|it| format!("  {it}")));
        if !differences.is_empty() {
            differences.insert(0, "What differed".to_owned());
        }
        let lined_up = |it: Table| table(it.headings, it.numeric, it.rows);
        let mut closing = self.notes();
        closing.extend(self.failures().iter().map(|failure| format!("past the threshold: {failure}")));
        let mut sections = vec![differences, self.opening()];
        sections.extend((!self.after.is_simulated()).then(|| lined_up(self.table_of_regions())));
        sections.extend((!self.checked.is_empty()).then(|| lined_up(self.table_of_limits())));
        sections.push(closing);
        sections.retain(|lines| !lines.is_empty());
        sections.join(&String::new()).iter().map(|line| printable(line.trim_end()) + "\n").collect()
    }
}
