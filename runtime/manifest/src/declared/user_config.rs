//! Claude Code's `userConfig`, read as settings.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Settings;
use crate::diagnostic::Report;
use crate::fields;
use crate::tool::is_identifier;

pub(super) const KEY: &str = "userConfig";

#[derive(Deserialize)]
#[serde(expecting = "an object with \"type\" and \"description\"")]
struct Written {
    #[serde(rename = "type")]
    kind: Option<String>,
    title: Option<String>,
    description: Option<String>,
    #[serde(default)]
    sensitive: bool,
    #[serde(default)]
    required: bool,
    default: Option<Value>,
    min: Option<f64>,
    max: Option<f64>,
}

pub(super) fn read(value: &Value, report: &mut Report) -> Settings {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, option) in fields::members(value, KEY, report) {
        let key = format!("{KEY}.{name}");
        if !is_identifier(name) {
            report.left_out(&key, "must be named with letters, digits and '_'");
            continue;
        }
        let Some(option) = fields::read::<Written>(option, &key, report) else { continue };
        // Paths and lists are text, as they end up in a variable.
        let is_typed = |kind: &&str| matches!(*kind, "number" | "boolean") && !option.sensitive;
        let setting = json!({
            "type": option.kind.as_deref().filter(is_typed).unwrap_or("string"),
            "title": option.title,
            "description": option.description,
            "secret": option.sensitive,
            "default": option.default,
            "minimum": option.min,
            "maximum": option.max,
        });
        properties.insert(name.clone(), setting);
        required.extend(option.required.then_some(name));
    }
    let schema =
        json!({"schema": {"type": "object", "properties": properties, "required": required}});
    fields::read(&schema, KEY, report).unwrap_or_default()
}
