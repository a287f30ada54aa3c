//! Gives a page's tables the one shape that Markdown has: a header, and a cell for each column.

use dom_query::{Document as Page, Selection};

/// A longer cell is a column of prose, in a table that only lays out the page.
const MAX_CELL_BYTES: usize = 1000;
/// A wider span is a way to say "all the way".
const MAX_COLUMN_SPAN: usize = 100;

pub fn straighten_all(page: &Page) {
    for table in page.select("table:not(:has(table))").iter() {
        let (rows, cells) = (table.select("tr"), table.select("td"));
        let is_grid = rows.length() > 1
            && cells.length() > rows.length()
            && cells.iter().all(|cell| cell.text().len() <= MAX_CELL_BYTES);
        if is_grid || table.select("th").exists() {
            table.replace_with_html(format!(
                "<table>{}{}</table>",
                table.select("caption").html(),
                grid(&rows)
            ));
        }
    }
}

/// What a cell spans is filled with empty ones, so that the others keep their columns.
fn grid(rows: &Selection) -> String {
    let mut html = String::new();
    // For each column, the first row that no cell above reaches.
    let mut free_from: Vec<usize> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let tag = if index == 0 { "th" } else { "td" };
        let (empty, mut column) = (format!("<{tag}></{tag}>"), 0);
        html.push_str("<tr>");
        for cell in row.select("th, td").iter() {
            let span = |name| {
                cell.attr(name).and_then(|it| it.trim().parse().ok()).unwrap_or(1usize).max(1)
            };
            let skipped = free_from.iter().skip(column).take_while(|&&row| row > index).count();
            let (start, width) = (column + skipped, span("colspan").min(MAX_COLUMN_SPAN));
            column = start + width;
            free_from.resize(free_from.len().max(column), 0);
            free_from[start..column].fill(index.saturating_add(span("rowspan")));
            let (before, after) = (empty.repeat(skipped), empty.repeat(width - 1));
            html += &format!("{before}<{tag}>{}</{tag}>{after}", cell.inner_html());
        }
        html.push_str("</tr>");
    }
    html
}
