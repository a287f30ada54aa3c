//! Holds what a case did against what it expects.

use std::fs;
use std::path::Path;

use anyhow::Result;
use plugpen_manifest::text;
use serde_json::Value;

use super::file::{Expectation, ExpectedFile, Parts, within};

/// Enough of a text to see how it differs.
const MAX_QUOTED_BYTES: usize = 2000;

/// What a case did.
#[derive(Default)]
pub(super) struct Observed {
    pub text: String,
    pub error: Option<String>,
    pub block: Option<String>,
    pub context: Option<String>,
    /// No hook was run for its event.
    pub is_skipped: bool,
    pub refusals: Vec<String>,
    pub log: String,
}

pub(super) fn quoted(text: &str) -> String {
    let head = text::head(text, MAX_QUOTED_BYTES);
    format!("{head:?}{}", if head.len() < text.len() { "..." } else { "" })
}

pub(super) fn lacking(what: &str, text: &str, parts: &Parts) -> Vec<String> {
    let lacks = |part| format!("{what} lacks {}; it is {}", quoted(part), quoted(text));
    parts.missing_from(text).map(|part| lacks(part)).collect()
}

/// Something that must happen if it is expected, and otherwise must not.
fn event(what: &str, expected: Option<&Parts>, seen: Option<&str>) -> Vec<String> {
    match (expected, seen) {
        (Some(parts), Some(seen)) => lacking(&format!("the {what}"), seen, parts),
        (Some(_), None) => vec![format!("the expected {what} did not come")],
        (None, Some(seen)) => vec![format!("unexpected {what}: {}", quoted(seen))],
        (None, None) => Vec::new(),
    }
}

impl Expectation {
    /// Each way in which `seen` falls short.
    pub fn problems(
        &self,
        seen: &Observed,
        project: &Path,
        workspace: &Path,
    ) -> Result<Vec<String>> {
        let refusals = Some(seen.refusals.join("\n")).filter(|all| !all.is_empty());
        let mut problems = event("refusal", self.refused.as_ref(), refusals.as_deref());
        // A refusal mostly ends in an error too.
        if self.error.is_some() || self.refused.is_none() {
            problems.extend(event("error", self.error.as_ref(), seen.error.as_deref()));
        }
        problems.extend(event("block", self.block.as_ref(), seen.block.as_deref()));
        problems.extend(event("context", self.context.as_ref(), seen.context.as_deref()));
        if seen.is_skipped != self.skipped {
            problems.push(match seen.is_skipped {
                true => {
                    "no hook matches these arguments; check `tool_name`, or expect `skipped = true`"
                        .into()
                }
                false => "a hook ran, and none was expected to".into(),
            });
        }
        if problems.is_empty() {
            problems.extend(self.result_problems(seen));
            problems.extend(lacking("the log", &seen.log, &self.log));
            for (name, expected) in &self.files {
                problems.extend(expected.problems(name, project, &within(workspace, name)?)?);
            }
        }
        Ok(problems)
    }

    fn result_problems(
        &self,
        Observed { text, error, block, context, .. }: &Observed,
    ) -> Vec<String> {
        let mut problems = lacking("the result", text, &self.contains);
        if let Some(expected) = self.text.as_ref().filter(|expected| *expected != text) {
            problems.push(format!("the result is {}, not {}", quoted(text), quoted(expected)));
        }
        let said = error.as_ref().or(block.as_ref()).or(context.as_ref()).unwrap_or(text);
        let unwanted = self.lacks.all().iter().filter(|part| said.contains(*part));
        problems.extend(unwanted.map(|part| format!("{} is in {}", quoted(part), quoted(said))));
        problems.extend(self.json.iter().flat_map(|expected| match serde_json::from_str(text) {
            Ok(actual) => difference("the result", expected, &actual),
            Err(_) => Some(format!("the result is not JSON: {}", quoted(text))),
        }));
        problems
    }
}

impl ExpectedFile {
    fn problems(&self, name: &str, project: &Path, path: &Path) -> Result<Vec<String>> {
        let problem = match (self, fs::read(path)) {
            (Self::Exists(wanted), _) if *wanted == path.exists() => return Ok(Vec::new()),
            (Self::Exists(false), _) => format!("{name} exists"),
            (_, Err(error)) => format!("{name} cannot be read: {error}"),
            (Self::Holds { contains }, Ok(bytes)) => {
                return Ok(lacking(name, &String::from_utf8_lossy(&bytes), contains));
            }
            (Self::Equals(content), Ok(bytes)) if content.bytes(project)? != bytes => {
                format!("{name} differs; it is {}", quoted(&String::from_utf8_lossy(&bytes)))
            }
            _ => return Ok(Vec::new()),
        };
        Ok(vec![problem])
    }
}

/// The first place where `actual` lacks what `expected` has. An object may have further keys.
fn difference(place: &str, expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        (Value::Object(expected), Value::Object(_)) => expected
            .iter()
            .find_map(|(key, value)| difference(&format!("{place}.{key}"), value, &actual[key])),
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            let mut pairs = expected.iter().zip(actual).enumerate();
            pairs.find_map(|(index, (a, b))| difference(&format!("{place}[{index}]"), a, b))
        }
        // A language with one kind of number writes 2.0 as 2.
        (Value::Number(a), Value::Number(b))
            if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() =>
        {
            None
        }
        _ => (expected != actual).then(|| {
            format!(
                "{place} is {}, not {expected}",
                text::head(&actual.to_string(), MAX_QUOTED_BYTES)
            )
        }),
    }
}
