//! JSON for the editor, with the comments and trailing commas that some agents take.

use std::fmt;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::editor::Tree;

pub(super) struct Json(CstRootNode);

impl Json {
    pub fn parse(content: &str) -> Result<Self, String> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(content, &options).map_err(|error| error.to_string())?;
        root.object_value_or_create().ok_or("it does not hold a JSON object")?;
        Ok(Self(root))
    }

    fn object(&self, path: &[&str]) -> Option<CstObject> {
        path.iter()
            .try_fold(self.0.object_value()?, |object, key| object.object_value_or_create(key))
    }
}

fn child(parent: CstNode, key: &&str) -> Option<CstNode> {
    match parent.as_array() {
        Some(list) => list.elements().into_iter().nth(key.parse().ok()?),
        None => parent.as_object()?.get(key)?.value(),
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

impl Tree for Json {
    fn value(&self) -> Value {
        self.0.to_serde_value().unwrap_or_default()
    }

    fn set(&mut self, parents: &[&str], key: &str, value: &Value) -> Option<()> {
        let object = self.object(parents)?;
        match object.get(key) {
            Some(member) => member.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Some(())
    }

    fn push(&mut self, parents: &[&str], key: &str, value: &Value) -> Option<()> {
        self.object(parents)?.array_value_or_create(key)?.append(input(value));
        Some(())
    }

    fn remove(&mut self, parents: &[&str], key: &str) -> Option<()> {
        let parent = parents.iter().try_fold(self.0.value()?, child)?;
        match parent.as_object() {
            Some(object) => object.get(key)?.remove(),
            None => child(parent, &key)?.remove(),
        }
        Some(())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
