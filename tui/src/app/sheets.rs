//! The order of the table of functions or of MPI's calls, and which of its rows is selected.

use crate::sample::{Id, Row, Sheet};

#[derive(Default)]
pub(crate) struct SheetState {
    /// Indices into the sheet's rows.
    pub(crate) order: Vec<usize>,
    /// The column that it is sorted by.
    pub(crate) sort: usize,
    pub(crate) is_reversed: bool,
    pub(crate) filter: String,
    /// Until the user chooses a row, the first is selected.
    selection: Option<Id>,
}

impl SheetState {
    pub(super) fn arrange(&mut self, sheet: &Sheet) {
        // Gaps, which stand in for functions until there are samples, have fewer columns.
        if self.sort >= sheet.headings().len() {
            (self.sort, self.is_reversed) = (0, false);
        }
        let (rows, filter, column) = (&sheet.rows, self.filter.to_lowercase(), self.sort);
        let matches = |row: &Row| {
            let text = row.names.join(" ").to_lowercase();
            filter.split_whitespace().all(|word| text.contains(word))
        };
        self.order = (0..rows.len()).filter(|&index| filter.is_empty() || matches(&rows[index])).collect();
        if sheet.is_figure(column) {
            self.order.sort_by(|&a, &b| rows[b].value(column).total_cmp(&rows[a].value(column)));
        } else {
            self.order.sort_by_key(|&index| split_off_line(rows[index].text(column).unwrap_or_default()));
        }
        if self.is_reversed {
            self.order.reverse();
        }
    }

    /// By the next column, if none is given. The same column again reverses the order.
    pub(super) fn sort_by(&mut self, sheet: &Sheet, column: Option<usize>) {
        self.is_reversed = column == Some(self.sort) && !self.is_reversed;
        self.sort = column.unwrap_or(self.sort + 1);
        self.arrange(sheet);
    }

    pub(super) fn select(&mut self, sheet: &Sheet, position: usize) -> Option<()> {
        self.selection = Some(sheet.rows[*self.order.get(position)?].id);
        Some(())
    }

    pub(crate) fn position(&self, sheet: &Sheet) -> usize {
        self.order.iter().position(|&index| Some(sheet.rows[index].id) == self.selection).unwrap_or(0)
    }

    pub(crate) fn selected<'a>(&self, sheet: &'a Sheet) -> Option<&'a Row> {
        Some(&sheet.rows[*self.order.get(self.position(sheet))?])
    }
}

/// So that `a.c:9` comes before `a.c:10`.
fn split_off_line(name: &str) -> (&str, u64) {
    name.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))).unwrap_or((name, 0))
}
