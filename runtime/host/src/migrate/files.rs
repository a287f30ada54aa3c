//! Reads other agents' files. They may hold secrets, so no error quotes one.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::connect::check_config;
use crate::stored;

/// `null` if there is no such file, or it is blank.
pub(super) fn json(path: &Path) -> Result<Value, String> {
    let Some(content) = text(path)? else { return Ok(Value::Null) };
    serde_json::from_str(&content).map_err(|error| malformed(path, "JSON", error.line()))
}

/// Like [`json`].
pub(super) fn toml(path: &Path) -> Result<Value, String> {
    let Some(content) = text(path)? else { return Ok(Value::Null) };
    toml::from_str(&content).map_err(|error| {
        let before = content.bytes().take(error.span().map_or(0, |span| span.start));
        malformed(path, "TOML", before.filter(|byte| *byte == b'\n').count() + 1)
    })
}

/// The members of `value`, if it is an object.
pub(super) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The workspace that `value` names, if it is still there.
pub(super) fn workspace(value: &Value) -> Option<PathBuf> {
    let path = Some(Path::new(value.as_str()?)).filter(|path| path.is_absolute())?;
    path.canonicalize().ok().filter(|real| real.to_str().is_some())
}

pub(super) fn damaged(path: &Path, problem: &str) -> String {
    stored::damaged(path, problem).to_string()
}

fn malformed(path: &Path, format: &str, line: usize) -> String {
    damaged(path, &format!("it is not valid {format} at line {line}"))
}

fn text(path: &Path) -> Result<Option<String>, String> {
    let read = check_config(path)
        .and_then(|()| stored::read_text(path))
        .map_err(|error| error.to_string())?;
    Ok(read.map(|(content, ..)| content).filter(|content| !content.trim().is_empty()))
}
