use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::diagnostic::Report;
use crate::{Dialect, text};

const MAX_ID_LENGTH: usize = 64;

/// A plugin's name. It is safe as a file name and in a command line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PluginId(String);

impl PluginId {
    /// The id nearest to `name`, such as a file's stem. `None` if nothing of it is usable.
    pub fn nearest(name: &str) -> Option<Self> {
        let lower = name.to_lowercase().replace(|c| !is_id_character(c), "-");
        Self::try_from(text::head(lower.trim_matches(['-', '_']), MAX_ID_LENGTH).to_owned()).ok()
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_id_character(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '-' | '_')
}

impl TryFrom<String> for PluginId {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let well_formed = (1..=MAX_ID_LENGTH).contains(&name.len())
            && name.chars().all(is_id_character)
            && !name.starts_with(['-', '_']);
        if !well_formed {
            return Err(format!(
                "{name:?} is not a plugin name; use 1 to {MAX_ID_LENGTH} lower-case letters, digits, \
                 '-' and '_', starting with a letter or digit, such as \"table-audit\""
            ));
        }
        Ok(Self(name))
    }
}

impl fmt::Display for PluginId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a manifest says about its plugin. None of it but the id has any effect.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "the fields are the manifest's keys")]
pub struct Metadata {
    pub id: PluginId,
    pub version: Option<String>,
    pub description: Option<String>,
    pub author: Option<String>,
    pub homepage: Option<String>,
    pub license: Option<String>,
    pub keywords: Vec<String>,
}

impl Metadata {
    pub(crate) fn read(
        document: &Map<String, Value>,
        dialect: Dialect,
        report: &mut Report,
    ) -> Option<Self> {
        let mut field = |key: &str| {
            let value = document.get(key)?;
            let value = if key == "author" { value.get("name").unwrap_or(value) } else { value };
            if !value.is_string() && !value.is_null() {
                report.warn(key, "is ignored because it is not text; put it in double quotes");
            }
            visible_text(value)
        };
        let (version, description, author) =
            (field("version"), field("description"), field("author"));
        let (homepage, license) = (field("homepage"), field("license"));
        let keywords = document.get("keywords").and_then(Value::as_array).into_iter().flatten();
        let id = match document.get("name").and_then(Value::as_str) {
            Some(name) if dialect == Dialect::ClaudeCode => {
                PluginId::try_from(name.trim().to_ascii_lowercase().replace('.', "-"))
            }
            Some(name) => PluginId::try_from(name.trim().to_owned()),
            None => Err("is missing or not text; add one such as \"name\": \"table-audit\"".into()),
        };
        let id = id.map_err(|problem| report.error("name", problem)).ok()?;
        let keywords = keywords.filter_map(visible_text).collect();
        Some(Self { id, version, description, author, homepage, license, keywords })
    }
}

fn visible_text(value: &Value) -> Option<String> {
    let mut content = value.as_str()?.trim().to_owned();
    text::strip_hidden(&mut content);
    (!content.is_empty()).then_some(content)
}
