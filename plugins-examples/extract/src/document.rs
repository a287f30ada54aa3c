/// What an engine made of a file.
pub struct Document {
    pub engine: &'static str,
    pub markdown: String,
    /// How many pages it has, if it is a PDF.
    pub pages: Option<usize>,
    /// What the Markdown lacks, or may have wrong.
    pub warnings: Vec<String>,
}

impl Document {
    pub fn new(engine: &'static str, markdown: String) -> Self {
        Self { engine, markdown, pages: None, warnings: Vec::new() }
    }
}

/// Such as "pages 2, 5-7".
pub fn named(noun: &str, numbers: &[u32]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let ending = if numbers.len() == 1 { "" } else { "s" };
    format!("{noun}{ending} {}", runs.collect::<Vec<_>>().join(", "))
}
