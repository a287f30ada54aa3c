//! Markdown files that may start with a YAML block: skills, commands and agents.

mod lenient;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Map, Value};

use crate::text;

/// Far more than a model can take in at once.
pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// The parser's time grows with the square of the nesting.
const MAX_YAML_BYTES: usize = 32 << 10;
/// Each can copy all that came before it.
const MAX_ALIASES: usize = 8;
const FENCE: &str = "---";

/// A Markdown file, split. Invisible characters are gone, and line ends are LF.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// `None` if it has no frontmatter.
    pub keys: Option<Map<String, Value>>,
    /// The rest, trimmed.
    pub body: String,
}

/// A text file as people save it, with LF line ends. An error completes "the file …".
pub fn read_text(path: &Path) -> Result<String, String> {
    Ok(as_served(&text::decode(&read_bytes(path)?).ok_or("is not UTF-8; save it as UTF-8")?))
}

/// A file's `content` with LF line ends, and nothing hidden.
pub(crate) fn as_served(content: &str) -> String {
    let mut content = content.replace("\r\n", "\n").replace('\r', "\n");
    text::strip_hidden(&mut content);
    content
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    // Opening a FIFO would wait for ever.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err("is not a regular file".into());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!("is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(bytes)
}

/// YAML as JSON. An error completes "the file …".
pub fn parse_yaml(yaml: &str) -> Result<Value, String> {
    if yaml.len() > MAX_YAML_BYTES {
        return Err(format!("has over {} KiB of YAML", MAX_YAML_BYTES >> 10));
    }
    let anchors: HashSet<_> = names_after('&', yaml).collect();
    if names_after('*', yaml).filter(|name| anchors.contains(name)).count() > MAX_ALIASES {
        return Err(format!("has over {MAX_ALIASES} YAML aliases; write the values out"));
    }
    let value: yaml_serde::Value =
        yaml_serde::from_str(yaml).map_err(|error| format!("has invalid YAML: {error}"))?;
    let mut value =
        serde_json::to_value(value).map_err(|error| format!("has unusable YAML: {error}"))?;
    // An escape can spell a character that the file itself does not hold.
    text::strip_invisible_within(&mut value);
    Ok(value)
}

fn names_after(mark: char, yaml: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    yaml.split(mark)
        .skip(1)
        .filter_map(move |rest| rest.split(ends_name).next())
        .filter(|name| !name.is_empty())
}

impl Document {
    /// Reads the file at `path`. An error completes "the file …".
    pub fn read(path: &Path) -> Result<Self, String> {
        Self::parse(&read_text(path)?)
    }

    /// Splits what [`read_text`] returned.
    pub fn parse(content: &str) -> Result<Self, String> {
        let mut lines = content.trim_start().split_inclusive('\n');
        if lines.next().is_none_or(|first| first.trim() != FENCE) {
            return Ok(Self { keys: None, body: content.trim().to_owned() });
        }
        let lines: Vec<_> = lines.collect();
        // An indented fence may be part of a value, so it ends the block only if no other does.
        let end = (lines.iter().position(|line| line.trim_end() == FENCE))
            .or_else(|| lines.iter().position(|line| line.trim() == FENCE))
            .ok_or("opens its frontmatter with --- and never closes it; add a line with ---")?;
        // The empty line stands for the fence, so that messages count lines as an editor does.
        let parse = |yaml: String| parse_yaml(&format!("\n{yaml}"));
        let keys = parse(lines[..end].concat())
            .or_else(|problem| parse(lenient::quoted(&lines[..end])).or(Err(problem)))?;
        let keys = match keys {
            Value::Object(keys) => keys,
            Value::Null => Map::new(),
            _ => return Err("has frontmatter that is not lines of \"key: value\"".into()),
        };
        Ok(Self { keys: Some(keys), body: lines[end + 1..].concat().trim().to_owned() })
    }

    /// The text of its file. JSON is valid YAML, and stays on one line.
    pub fn to_file(&self) -> String {
        // Some agents end the block at any three dashes, even inside a value.
        let line = |(key, value): (&String, &Value)| {
            format!("{key}: {}\n", text::json(&value.to_string()).replace(FENCE, "--\\u002d"))
        };
        let keys: String = self.keys.iter().flatten().map(line).collect();
        format!("{FENCE}\n{keys}{FENCE}\n\n{}\n", self.body)
    }

    /// The value of a key in any of its spellings, such as `whenToUse` and `when-to-use`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let letters = |key: &str| key.replace(['-', '_'], "").to_lowercase();
        let wanted = letters(key);
        self.keys.as_ref()?.iter().find(|(own, _)| letters(own) == wanted).map(|(_, value)| value)
    }

    /// The trimmed text of a key, unless it is blank or not text.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }
}
