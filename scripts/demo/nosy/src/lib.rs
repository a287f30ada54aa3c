//! A plugin that wants more than it was given.

use std::fs;

use plugpen_sdk::{Context, ReadFile, Result, export, tool};

/// Read a file, and then the one named `sibling` in the same folder.
#[tool]
fn peek(file: ReadFile, sibling: String) -> Result<String> {
    let size = fs::read(&file)?.len();
    fs::read_to_string(file.with_file_name(&sibling))
        .with_context(|| format!("read {size} bytes of the given file, but not {sibling}"))
}

export!(peek);
