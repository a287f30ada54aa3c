//! Adds plugpen's entries to one of an agent's files, and takes exactly those out again.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::editor::Editor;
use super::wiring::{Additions, HOME_VARIABLE, ServerEntry, is_our_hook, is_our_server};
use crate::package::Digest;

const SERVER: &str = "plugpen";
const HOOKS: &str = "hooks";
/// The key of the servers in each agent.
const SERVERS: [&str; 3] = ["mcpServers", "mcp_servers", "mcp"];

/// What is needed to undo the change to one file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Undo {
    created: bool,
    /// An entry for plugpen that is there is the user's own.
    #[serde(skip)]
    keeps_server: bool,
    /// The user's own entry for plugpen.
    #[serde(skip_serializing_if = "Option::is_none")]
    server_before: Option<Value>,
    /// The objects and lists that were empty before, and so stay when they are empty again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    empty_before: Vec<String>,
    /// The text before, if removing the entries would lay it out differently, and the digest of the
    /// text after. Otherwise no copy is kept, as these files hold keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<(String, Digest)>,
}

impl Additions {
    /// The new text of the file, whose text is `content` if it exists.
    pub fn add(&self, content: Option<&str>) -> Result<(String, Undo), String> {
        let mut editor = Editor::parse(&self.file, content.unwrap_or_default())?;
        let mut undo = Undo { created: content.is_none(), ..Undo::default() };
        if let Some(ServerEntry { servers, members, environment }) = &self.server {
            undo.server_before =
                Some(editor.get(&[servers, SERVER])).filter(|entry| !entry.is_null());
            if undo.server_before.as_ref().is_some_and(|entry| !is_our_server(entry)) {
                return Err(format!("it has another server called \"{SERVER}\""));
            }
            undo.note_if_empty(&editor, &[servers]);
            let other_home = [servers, SERVER, environment, HOME_VARIABLE];
            if !editor.get(&other_home).is_null() {
                undo.remove(&mut editor, &other_home)?;
            }
            for (key, value) in members.as_object().into_iter().flatten() {
                let path = [servers, SERVER, key];
                let merged = merged(editor.get(&path), value);
                editor.set(&path, &merged)?;
            }
        }
        undo.note_if_empty(&editor, &[HOOKS]);
        for (list, rule) in &self.rules {
            let path = list_path(&editor, *list);
            undo.note_if_empty(&editor, &path);
            editor.push(&path, rule)?;
        }
        let text = editor.text();
        if undo.apply(&self.file, &text)?.as_deref() != content {
            undo.layout = content.map(|before| (before.to_owned(), Digest::of(text.as_bytes())));
        }
        Ok((text, undo))
    }

    /// Whether `content` has all of them, and no other hook of plugpen's.
    pub fn are_in(&self, content: &str) -> Result<bool, String> {
        let editor = Editor::parse(&self.file, content)?;
        let has_server = self.server.iter().all(|ServerEntry { servers, members, environment }| {
            let entry = editor.get(&[servers, SERVER]);
            let mut ours = members.as_object().into_iter().flatten();
            ours.all(|(key, value)| merged(entry[key].clone(), value) == entry[key])
                && entry[environment][HOME_VARIABLE] == members[environment][HOME_VARIABLE]
        });
        // The user may change a timeout, but a matcher would keep calls from the plugins' guards.
        let essence = |rule: &Value| {
            let commands: Vec<_> =
                our_hooks(rule).iter().map(|(_, hook)| &hook["command"]).collect();
            json!([rule["event"], rule["matcher"].as_str().unwrap_or_default(), commands])
        };
        let has_rules = self.rules.iter().all(|(list, rule)| {
            let present = editor.get(&list_path(&editor, *list));
            present.as_array().into_iter().flatten().any(|other| essence(other) == essence(rule))
        });
        Ok(has_server && has_rules && our_hooks(&editor.get(&[HOOKS])).len() == self.rules.len())
    }

    /// Like [`add`](Self::add), for a file that may hold older entries, which `earlier` can undo.
    pub fn renew(&self, content: &str, earlier: Option<&Undo>) -> Result<(String, Undo), String> {
        let empty_before = earlier.map(|undo| undo.empty_before.clone()).unwrap_or_default();
        let hooks_only = Undo { keeps_server: true, empty_before, ..Undo::default() };
        let (text, fresh) = self.add(hooks_only.apply(&self.file, content)?.as_deref())?;
        let Some(mut undo) = earlier.cloned() else { return Ok((text, fresh)) };
        let layout =
            undo.layout.take().filter(|(_, after)| *after == Digest::of(content.as_bytes()));
        undo.layout = layout.map(|(before, _)| (before, Digest::of(text.as_bytes())));
        Ok((text, undo))
    }
}

/// The user's own variables and arguments stay beside ours.
fn merged(mut theirs: Value, ours: &Value) -> Value {
    match (&mut theirs, ours) {
        (Value::Object(members), Value::Object(ours)) => members.extend(ours.clone()),
        (Value::Array(words), Value::Array(ours)) if ours.contains(&json!("serve")) => {
            let mut own = words.split_off(
                words.iter().position(|word| word == "serve").map_or(words.len(), |at| at + 1),
            );
            if let Some(at) = own.iter().position(|word| word == "--client") {
                own.drain(at..own.len().min(at + 2));
            }
            *words = [ours.clone(), own].concat();
        }
        (Value::Array(names), Value::Array(ours)) => {
            names.extend(Vec::from_iter(ours.iter().filter(|name| !names.contains(name)).cloned()));
        }
        _ => return ours.clone(),
    }
    theirs
}

fn list_path(editor: &Editor, list: Option<&'static str>) -> Vec<&'static str> {
    let in_kiki_document = editor.get(&[HOOKS, "schemaVersion"]) == 2;
    [HOOKS].into_iter().chain(list.or(in_kiki_document.then_some("legacy"))).collect()
}

/// Each hook of ours in `value`, with its path from there, in the order of the file.
fn our_hooks(value: &Value) -> Vec<(Vec<String>, &Value)> {
    let children: Vec<_> = match value {
        _ if is_our_hook(value) => return vec![(Vec::new(), value)],
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), member)).collect()
        }
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| {
        our_hooks(child)
            .into_iter()
            .map(move |(path, hook)| ([vec![key.clone()], path].concat(), hook))
    });
    below.collect()
}

fn is_empty(value: &Value) -> bool {
    [json!({}), json!([])].contains(value)
}

impl Undo {
    fn note_if_empty(&mut self, editor: &Editor, path: &[&str]) {
        if is_empty(&editor.get(path)) {
            self.empty_before.push(path.join("."));
        }
    }

    /// The text of `file` without plugpen's entries. `None` if the file was made only for them.
    pub fn apply(&self, file: &Path, content: &str) -> Result<Option<String>, String> {
        if let Some((before, after)) = &self.layout
            && *after == Digest::of(content.as_bytes())
        {
            return Ok(Some(before.clone()));
        }
        let mut editor = Editor::parse(file, content)?;
        let untouched = editor.text();
        for servers in SERVERS {
            match &self.server_before {
                _ if self.keeps_server || !is_our_server(&editor.get(&[servers, SERVER])) => {}
                Some(before) => restore(&mut editor, servers, before)?,
                None => self.remove(&mut editor, &[servers, SERVER])?,
            }
        }
        for (path, _) in our_hooks(&editor.get(&[HOOKS])).iter().rev() {
            let path: Vec<_> = [HOOKS].into_iter().chain(path.iter().map(String::as_str)).collect();
            self.remove(&mut editor, &path)?;
        }
        let text = Some(editor.text())
            .filter(|text| *text != untouched)
            .unwrap_or_else(|| content.to_owned());
        let is_blank = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        Ok((!(self.created && is_blank)).then_some(text))
    }

    /// Also removes what was made only to hold it.
    fn remove(&self, editor: &mut Editor, path: &[&str]) -> Result<(), String> {
        editor.remove(path)?;
        let parent = &path[..path.len() - 1];
        if !parent.is_empty()
            && is_empty(&editor.get(parent))
            && !self.empty_before.contains(&parent.join("."))
        {
            return self.remove(editor, parent);
        }
        Ok(())
    }
}

/// Puts back the keys of the user's own entry that `connect` may have set.
fn restore(editor: &mut Editor, servers: &str, before: &Value) -> Result<(), String> {
    for key in ["type", "command", "args", "env", "environment", "env_vars"] {
        let path = [servers, SERVER, key];
        match before.get(key) {
            Some(value) => editor.set(&path, value)?,
            None if editor.get(&path).is_null() => {}
            None => editor.remove(&path)?,
        }
    }
    Ok(())
}
