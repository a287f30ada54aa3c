//! Changes single values in a JSON or TOML file, and leaves all else as its user wrote it.

use std::path::Path;

use serde_json::Value;

use super::json::Json;
use super::toml::Toml;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// A syntax tree that keeps comments and layout. A path is keys, and positions in lists as digits.
///
/// A change returns `None` if something on the way is not the object or list that it needs.
pub(super) trait Tree: std::fmt::Display {
    fn value(&self) -> Value;
    /// Makes the objects on the way.
    fn set(&mut self, parents: &[&str], key: &str, value: &Value) -> Option<()>;
    /// Makes the list, and the objects on the way.
    fn push(&mut self, parents: &[&str], key: &str, value: &Value) -> Option<()>;
    fn remove(&mut self, parents: &[&str], key: &str) -> Option<()>;
}

pub(super) struct Editor {
    tree: Box<dyn Tree>,
    has_mark: bool,
    has_crlf: bool,
}

impl Editor {
    /// The name of `file` decides the syntax. An error names the line and the cause.
    pub fn parse(file: &Path, content: &str) -> Result<Self, String> {
        let has_mark = content.starts_with(BYTE_ORDER_MARK);
        let content = content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(content);
        let (has_crlf, content) = (content.contains("\r\n"), content.replace("\r\n", "\n"));
        let tree: Box<dyn Tree> = match file.extension().is_some_and(|ending| ending == "toml") {
            true => Box::new(Toml::parse(&content)?),
            false => Box::new(Json::parse(&content)?),
        };
        Ok(Self { tree, has_mark, has_crlf })
    }

    pub fn text(&self) -> String {
        let text = self.tree.to_string();
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        if self.has_mark { BYTE_ORDER_MARK.to_owned() + &text } else { text }
    }

    /// `Null` if there is nothing at `path`.
    pub fn get(&self, path: &[&str]) -> Value {
        let step = |mut value: Value, key: &&str| match key.parse::<usize>() {
            Ok(index) if value.is_array() => value.get_mut(index).map(Value::take),
            _ => value.get_mut(key).map(Value::take),
        };
        path.iter().try_fold(self.tree.value(), step).unwrap_or_default()
    }

    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<(), String> {
        if self.get(path) == *value {
            return Ok(());
        }
        self.change(path, |tree, parents, key| tree.set(parents, key, value))
    }

    pub fn push(&mut self, path: &[&str], value: &Value) -> Result<(), String> {
        self.change(path, |tree, parents, key| tree.push(parents, key, value))
    }

    pub fn remove(&mut self, path: &[&str]) -> Result<(), String> {
        self.change(path, |tree, parents, key| tree.remove(parents, key))
    }

    fn change(
        &mut self,
        path: &[&str],
        edit: impl FnOnce(&mut dyn Tree, &[&str], &str) -> Option<()>,
    ) -> Result<(), String> {
        let edited =
            path.split_last().and_then(|(key, parents)| edit(&mut *self.tree, parents, key));
        edited.ok_or_else(|| {
            format!("\"{}\" is not in the form that the agent documents", path.join("."))
        })
    }
}
