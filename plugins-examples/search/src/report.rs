//! What a search found, and what it could not read.

use std::fmt::{self, Display};
use std::path::Path;

const MAX_PROBLEMS_SHOWN: usize = 10;

pub struct Report<'w> {
    workspace: &'w Path,
    max_results: usize,
    results: Vec<String>,
    files_searched: usize,
    problems: Vec<String>,
}

impl<'w> Report<'w> {
    pub fn new(workspace: &'w Path, max_results: usize) -> Self {
        Self {
            workspace,
            max_results,
            results: Vec::new(),
            files_searched: 0,
            problems: Vec::new(),
        }
    }

    /// How many more lines are wanted. One beyond the limit shows that the list is incomplete.
    pub fn room(&self) -> usize {
        self.max_results + 1 - self.results.len()
    }

    pub fn add_file(&mut self, path: &Path, lines: Vec<(u64, String)>) {
        self.files_searched += 1;
        for (number, text) in lines {
            self.results.push(format!("{}:{number}:{text}", self.relative(path)));
        }
    }

    pub fn add_problem(&mut self, path: &Path, error: impl Display) {
        self.problems.push(format!("{}: {error}", self.relative(path)));
    }

    fn relative<'p>(&self, path: &'p Path) -> std::path::Display<'p> {
        path.strip_prefix(self.workspace).unwrap_or(path).display()
    }
}

impl Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for result in self.results.iter().take(self.max_results) {
            writeln!(out, "{result}")?;
        }
        if self.results.is_empty() {
            writeln!(out, "No matches. Files searched: {}.", self.files_searched)?;
        } else if self.room() == 0 {
            writeln!(out, "\nMore lines match. Narrow the search, or raise `max_results`.")?;
        }
        if !self.problems.is_empty() {
            writeln!(out, "\nPaths that could not be read in full: {}", self.problems.len())?;
        }
        (self.problems.iter().take(MAX_PROBLEMS_SHOWN))
            .try_for_each(|problem| writeln!(out, "  {problem}"))
    }
}
