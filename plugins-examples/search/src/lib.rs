//! Searches the workspace with a regular expression.

mod matches;
mod report;
#[cfg(test)]
mod tests;
mod walk;

use std::path::Path;

use plugpen_sdk::{Result, export, tool};

use crate::matches::Search;
use crate::report::Report;

fn default_max_results() -> usize {
    200
}

/// Search the workspace's files for lines that match a regular expression. Each result is
/// `path:line:text`. What `.gitignore` excludes is left out, as are `.git` and binary files.
#[tool]
fn grep(
    /// A regular expression in Rust's syntax, without look-around or backreferences.
    pattern: String,
    /// A file or folder in the workspace. Default: all of it.
    path: Option<String>,
    /// Search only the files that match, such as "*.rs" or "src/**/*.{js,ts}". A leading "!"
    /// leaves them out instead.
    glob: Option<String>,
    /// Match capital and small letters alike.
    #[serde(default)]
    ignore_case: bool,
    /// The most lines to return.
    #[serde(default = "default_max_results")]
    #[schemars(range(min = 1, max = 5000))]
    max_results: usize,
) -> Result<String> {
    let query = Query {
        pattern: &pattern,
        path: Path::new(path.as_deref().unwrap_or(".")),
        glob: glob.as_deref(),
        ignore_case,
        max_results,
    };
    query.run(&std::env::current_dir()?)
}

export!(grep);

struct Query<'a> {
    pattern: &'a str,
    path: &'a Path,
    glob: Option<&'a str>,
    ignore_case: bool,
    max_results: usize,
}

impl Query<'_> {
    fn run(&self, workspace: &Path) -> Result<String> {
        let mut search = Search::new(self.pattern, self.ignore_case)?;
        let mut report = Report::new(workspace, self.max_results);
        let files = walk::files(workspace, self.path, self.glob, &mut report)?;
        search.run(&files, &mut report);
        Ok(report.to_string())
    }
}
