//! What the user approves of a tool, and how two of those differ.

use std::collections::{BTreeSet, HashSet};

use plugpen_manifest::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::package::Digest;
use crate::proxy::tools::List;

/// All that says what a tool is and does. Its `_meta` and icons are never served.
const FIELDS: [&str; 6] =
    ["name", "title", "description", "inputSchema", "outputSchema", "annotations"];
/// It is repeated for each change beneath it.
const MAX_PARENT_BYTES: usize = 200;

/// One tool as its server listed it, with secrets masked and hidden characters kept.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::proxy) struct Definition<T = Value> {
    pub seal: Digest,
    /// Where it was listed: the workspace or the address, as a digest.
    pub place: String,
    pub tool: T,
}

/// How one tool differs from what was approved.
#[derive(Debug, Serialize)]
pub struct ToolDifference {
    /// Its name at the server.
    pub name: String,
    /// No tool of this name was approved.
    pub added: bool,
    /// Each part that differs.
    pub fields: Vec<FieldDifference>,
}

/// One part of a tool's definition.
#[derive(Debug, Serialize)]
pub struct FieldDifference {
    /// Its keys, joined by dots.
    pub path: String,
    /// What was approved, unless the part is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// What the server says now, unless the part has gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// It is the same for two listed tools that differ only in order.
pub(in crate::proxy) fn seal(listed: &Value) -> Digest {
    Digest::of(ordered(&essence(listed)).to_string().as_bytes())
}

fn essence(listed: &Value) -> Value {
    let present = FIELDS.into_iter().filter(|field| !listed[field].is_null());
    present.map(|field| (field, listed[field].clone())).collect()
}

/// Servers often build `required` and `enum` from sets, whose order changes with each start.
fn ordered(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(ordered).collect(),
        Value::Object(members) => {
            let member = |key: &String| {
                let mut member = ordered(&members[key]);
                if let ("required" | "enum", Value::Array(items)) = (key.as_str(), &mut member) {
                    items.sort_by_cached_key(Value::to_string);
                }
                (key.clone(), member)
            };
            BTreeSet::from_iter(members.keys()).into_iter().map(member).collect()
        }
        other => other.clone(),
    }
}

impl Definition {
    /// Those of `listed` that `list` serves. A withheld tool is not approved by being listed.
    pub fn all(listed: &[Value], list: &List, place: &str) -> Vec<Self> {
        let mut served: HashSet<_> = list.tools.iter().map(|tool| &tool.seal).collect();
        let all =
            listed.iter().map(|it| Self { seal: seal(it), place: place.into(), tool: essence(it) });
        all.filter(|definition| served.remove(&definition.seal)).collect()
    }

    pub fn name(&self) -> &str {
        self.tool["name"].as_str().unwrap_or_default()
    }

    pub fn difference(&self, approved: Option<&Self>) -> ToolDifference {
        let (mut fields, nothing) = (Vec::new(), serde_json::json!({"name": self.name()}));
        let before = approved.map_or(nothing, |approved| ordered(&approved.tool));
        compare(String::new(), Some(&before), Some(&ordered(&self.tool)), &mut fields);
        ToolDifference { name: self.name().into(), added: approved.is_none(), fields }
    }
}

fn compare(
    path: String,
    before: Option<&Value>,
    after: Option<&Value>,
    fields: &mut Vec<FieldDifference>,
) {
    match (before, after) {
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            let parent = text::head(&path, MAX_PARENT_BYTES);
            for key in BTreeSet::from_iter(before.keys().chain(after.keys())) {
                let path = if parent.is_empty() { key.clone() } else { format!("{parent}.{key}") };
                compare(path, before.get(key), after.get(key), fields);
            }
        }
        _ if before == after => {}
        _ => fields.push(FieldDifference { path, before: before.cloned(), after: after.cloned() }),
    }
}
