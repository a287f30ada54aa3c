//! Figures as a Markdown table, with each target marked as met or missed.

pub const MILLISECONDS: f64 = 1e3;
pub const MICROSECONDS: f64 = 1e6;

pub struct Row {
    label: String,
    /// plugpen's figure, then the peer's and the other server's where they were measured.
    figures: Vec<f64>,
    target: Option<Target>,
}

/// The first two bound the ratio of plugpen's figure to the peer's, and the others the figure itself.
#[derive(Clone, Copy)]
enum Target {
    AtMost(f64),
    AtLeast(f64),
    Below(f64),
    Above(f64),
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

    pub fn at_most(self, ratio: f64) -> Self {
        Self { target: Some(Target::AtMost(ratio)), ..self }
    }

    pub fn at_least(self, ratio: f64) -> Self {
        Self { target: Some(Target::AtLeast(ratio)), ..self }
    }

    pub fn below(self, figure: f64) -> Self {
        Self { target: Some(Target::Below(figure)), ..self }
    }

    pub fn above(self, figure: f64) -> Self {
        Self { target: Some(Target::Above(figure)), ..self }
    }

    fn cells(&self) -> [String; COLUMNS] {
        let figure = |index: usize| self.figures.get(index);
        let ratio = |index| figure(index).map(|theirs| self.figures[0] / theirs);
        let show_figure = |index| figure(index).map(|figure| format!("{figure:.1}"));
        let show_ratio = |index| ratio(index).map(|ratio| format!("{ratio:.3}"));
        let verdict = self.target.and_then(|target| {
            let (goal, is_met) = match target {
                Target::AtMost(bound) => (format!("{bound:.3} or less"), ratio(1)? <= bound),
                Target::AtLeast(bound) => (format!("{bound:.3} or more"), ratio(1)? >= bound),
                Target::Below(bound) => (format!("under {bound}"), self.figures[0] < bound),
                Target::Above(bound) => (format!("over {bound}"), self.figures[0] > bound),
            };
            Some(format!("{goal}: {}", if is_met { "met" } else { "MISSED" }))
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
