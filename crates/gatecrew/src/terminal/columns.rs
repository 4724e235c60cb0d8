//! Aligned columns of text.

use console::{Alignment, Term, measure_text_width, pad_str, truncate_str};
use gatecrew_views::words::one_line;

use super::{BOLD, NAME, paint, say};

/// A longer cell pushes its own row along, and no other.
const WIDEST: usize = 32;
const LONGEST_CELL: usize = 2000;

/// The first column names its row. On a terminal, the last is cut to fit.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) {
    columns_under_headings(rows.into_iter().map(|row| (String::new(), row)));
}

/// Each row comes with its heading, which is printed where it changes.
pub fn columns_under_headings<const N: usize>(rows: impl IntoIterator<Item = (String, [String; N])>) {
    let tidy = |cell: String| one_line(&cell, LONGEST_CELL);
    let (headings, rows): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|(it, row)| (tidy(it), row.map(tidy))).unzip();
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(|column| width(column).min(WIDEST));
    let room = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let mut above = "";
    for (heading, row) in headings.iter().zip(&rows) {
        if heading != above {
            say(format!("{}{}", if above.is_empty() { "" } else { "\n" }, paint(BOLD, heading)));
            above = heading;
        }
        let mut cells: Vec<String> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| pad_str(cell, width, Alignment::Left, None).into())
            .collect();
        cells[0] = paint(NAME, &cells[0]);
        let line = format!("{}{}", if heading.is_empty() { "" } else { "  " }, cells.join("  "));
        let line = line.trim_end();
        say(if measure_text_width(line) > room { truncate_str(line, room, "…") } else { line.into() });
    }
}
