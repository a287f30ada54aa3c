//! Figures as a Markdown table, with each target marked as met or missed.

pub const MILLISECONDS: f64 = 1e3;
pub const MICROSECONDS: f64 = 1e6;

pub struct Row {
    label: String,
    /// plugpen's figure, then the peer's and the other server's where they were measured.
    figures: Vec<f64>,
    /// The highest ratio of plugpen's figure to the peer's that meets the target.
    target: Option<f64>,
}

impl Row {
    /// `scale` converts the figures to the unit that `label` names.
    pub fn new(label: impl Into<String>, figures: &[f64], scale: f64) -> Self {
        Self {
            label: label.into(),
            figures: figures.iter().map(|figure| figure * scale).collect(),
            target: None,
        }
    }

    pub fn at_most(mut self, ratio: f64) -> Self {
        self.target = Some(ratio);
        self
    }

    fn cells(&self) -> [String; COLUMNS] {
        let figure = |index: usize| self.figures.get(index);
        let ratio = |index| figure(index).map(|theirs| self.figures[0] / theirs);
        let show_figure = |index| figure(index).map(|figure| format!("{figure:.1}"));
        let show_ratio = |index| ratio(index).map(|ratio| format!("{ratio:.3}"));
        let verdict = self.target.zip(ratio(1)).map(|(target, ratio)| {
            let outcome = if ratio <= target { "met" } else { "MISSED" };
            format!("{target:.3} or less: {outcome}")
        });
        [
            Some(self.label.clone()),
            show_figure(0),
            show_figure(1),
            show_ratio(1),
            verdict,
            show_figure(2),
            show_ratio(2),
        ]
        .map(Option::unwrap_or_default)
    }
}

const COLUMNS: usize = 7;

/// Columns that no row fills are left out.
pub fn table(peer: &str, rows: &[Row]) -> String {
    let ratio = format!("plugpen / {peer}");
    let headings: [_; COLUMNS] =
        ["Measure", "plugpen", peer, &ratio, "Target", "Other", "plugpen / other"];
    let cells: Vec<_> = rows.iter().map(Row::cells).collect();
    let mut lines = vec![String::from("|"); rows.len() + 2];
    for (column, heading) in headings.into_iter().enumerate() {
        let values = cells.iter().map(|row| row[column].as_str());
        let Some(widest @ 1..) = values.clone().map(|value| value.chars().count()).max() else {
            continue;
        };
        let width = widest.max(heading.len());
        let rule = "-".repeat(width);
        for (line, value) in lines.iter_mut().zip([heading, &rule].into_iter().chain(values)) {
            line.push_str(&format!(" {value:width$} |"));
        }
    }
    lines.join("\n")
}
