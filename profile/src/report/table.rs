//! Lines up the columns of a text table.

/// The first `numeric` columns are aligned to the right. A column that has only `-` under its heading is left
/// out.
pub(super) fn table(headings: &[&str], numeric: usize, rows: Vec<Vec<String>>) -> Vec<String> {
    let is_used = |&column: &usize| rows.iter().any(|row| !["-", ""].contains(&row[column].as_str()));
    let columns: Vec<usize> = (0..headings.len()).filter(is_used).collect();
    let rows: Vec<Vec<String>> =
        [headings.iter().map(|&it| it.to_owned()).collect()].into_iter().chain(rows).collect();
    // One long name should not push every other row's place off the screen.
    let width =
        |&column: &usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(56);
    let widths: Vec<usize> = columns.iter().map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |(&column, &width): (&usize, &usize)| match &row[column] {
            text if column < numeric => format!("{text:>width$}"),
            text => format!("{text:width$}"),
        };
        columns.iter().zip(&widths).map(cell).collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(line).collect()
}
