//! TOML for the editor. Whole tables are added and cut as text, since a syntax tree would take the
//! comments above one along with it, and those may close another tool's block.

use std::fmt;
use std::ops::Range;

use serde_json::Value;
use toml_edit::{Array, Document, DocumentMut, InlineTable, Item, Table, TableLike};

use super::editor::Tree;
use crate::config::parse_toml;

/// Always valid.
pub(super) struct Toml(String);

impl Toml {
    pub fn parse(content: &str) -> Result<Self, String> {
        parse_toml::<Value>(content).map(|_| Self(content.to_owned()))
    }

    /// Fails if the file has that table, or has defined a part of its path as something else.
    fn append(&mut self, table: &str) -> Option<()> {
        let gap = match self.0.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        *self = Self::parse(&format!("{}{gap}{table}", self.0)).ok()?;
        Some(())
    }

    fn edit<T>(&mut self, change: impl FnOnce(&mut Item) -> Option<T>) -> Option<()> {
        let mut document: DocumentMut = self.0.parse().ok()?;
        change(document.as_item_mut())?;
        self.0 = document.to_string();
        Some(())
    }

    /// Where the tables at and below `path` are written.
    fn spans(&self, path: &[&str]) -> Option<Vec<Range<usize>>> {
        let document = Document::parse(self.0.as_str()).ok()?;
        let item =
            path.iter().try_fold(document.as_item(), |item, key| match key.parse::<usize>() {
                Ok(index) => item.get(index),
                Err(_) => item.get(key),
            });
        let mut spans = Vec::new();
        add_spans(item?, &mut spans);
        Some(spans)
    }
}

fn add_spans(item: &Item, spans: &mut Vec<Range<usize>>) {
    let listed = item.as_array_of_tables().into_iter().flatten();
    for table in listed.chain(item.as_table()).filter(|table: &&Table| !table.is_dotted()) {
        let values = table.get_values().into_iter().filter_map(|(_, value)| value.span());
        let own = table.span().filter(|_| !table.is_implicit());
        spans.extend(
            own.map(|header| header.start..values.map(|span| span.end).fold(header.end, Ord::max)),
        );
        table.iter().for_each(|(_, inner)| add_spans(inner, spans));
    }
}

fn table_at<'a>(root: &'a mut Item, path: &[&str]) -> Option<&'a mut dyn TableLike> {
    let step = |parent: &'a mut Item, key: &&str| {
        Some(parent.as_table_like_mut()?.entry(key).or_insert(InlineTable::new().into()))
    };
    path.iter().try_fold(root, step)?.as_table_like_mut()
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => {
            number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Option<Array>>()?.into(),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| Some((key, inline(value)?)));
            members.collect::<Option<InlineTable>>()?.into()
        }
    })
}

impl Tree for Toml {
    fn value(&self) -> Value {
        parse_toml(&self.0).unwrap_or_default()
    }

    fn set(&mut self, parents: &[&str], key: &str, value: &Value) -> Option<()> {
        // Where it cannot have a header, the table is there already or is made inline.
        self.append(&format!("[{}]\n", parents.join(".")));
        self.edit(|root| Some(table_at(root, parents)?.insert(key, inline(value)?.into())))
    }

    fn push(&mut self, parents: &[&str], key: &str, value: &Value) -> Option<()> {
        let item = inline(value)?;
        let body = item.as_inline_table()?.clone().into_table();
        self.append(&format!("[[{}]]\n{body}", [parents, &[key]].concat().join("."))).or_else(
            || {
                self.edit(|root| {
                    let list = table_at(root, parents)?.entry(key).or_insert(Array::new().into());
                    list.as_array_mut().map(|list| list.push(item))
                })
            },
        )
    }

    fn remove(&mut self, parents: &[&str], key: &str) -> Option<()> {
        let mut spans = self.spans(&[parents, &[key]].concat())?;
        if spans.is_empty() {
            return self.edit(|root| {
                let parent = parents.iter().try_fold(root, |item, key| item.get_mut(key))?;
                match parent.as_array_mut() {
                    Some(list) => key.parse().ok().map(|index| drop(list.remove(index))),
                    None => parent.as_table_like_mut()?.remove(key).map(drop),
                }
            });
        }
        spans.sort_by_key(|span| span.start);
        for Range { start, end } in spans.into_iter().rev() {
            let start = start - usize::from(self.0[..start].ends_with("\n\n"));
            let end = end + usize::from(self.0[end..].starts_with('\n'));
            self.0.replace_range(start..end, "");
        }
        Some(())
    }
}

impl fmt::Display for Toml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
