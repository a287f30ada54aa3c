//! Runs scripts of file operations, and reports how each one went.

mod ordinary;
mod raw;

use std::io;

use plugpen_sdk::{Json, export, tool};

/// Run the steps in order. Each answers with what it read, with nothing, or with `!` and the kind
/// of its error.
#[tool]
fn run(
    /** Each is an operation and its operands. */
    steps: Vec<Vec<String>>,
) -> Json<Vec<String>> {
    let answers = steps.iter().map(|step| {
        let words: Vec<_> = step.iter().map(String::as_str).collect();
        perform(&words).unwrap_or_else(|error| failure(&error))
    });
    Json(answers.collect())
}

export!(run);

fn perform(step: &[&str]) -> io::Result<String> {
    match step {
        ["raw", step @ ..] => raw::perform(step),
        _ => ordinary::perform(step),
    }
}

fn number(word: &str) -> u64 {
    word.parse().expect("a number")
}

fn failure(error: &io::Error) -> String {
    // On WASI, `std` has no kind for this error.
    const NOT_EMPTY: i32 = 55;
    match error.raw_os_error() {
        Some(NOT_EMPTY) => "!DirectoryNotEmpty".into(),
        _ => format!("!{:?}", error.kind()),
    }
}
