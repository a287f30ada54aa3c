//! What a plugin's texts make an agent run or approve. plugpen passes that on only with `--trust`.

use std::collections::BTreeSet;

use plugpen_manifest::agent::POWERS;
use plugpen_manifest::frontmatter::Document;
use plugpen_manifest::skills::{POWERFUL_KEYS, commands_in};
use serde_json::Value;

use super::rules::APPROVES_ALL;
use crate::finding::{Findings, Found};
use crate::prose::ModelText;
use crate::tree::Tree;

/// Each is a file's path, and what it asks.
pub(crate) fn check(texts: &[ModelText], tree: &Tree, findings: &mut Findings) -> Vec<String> {
    let (mut asked, mut files) = (BTreeSet::new(), BTreeSet::new());
    for text in
        texts.iter().filter(|it| !it.kind.ends_with("description") && !it.kind.ends_with("file"))
    {
        let file = &text.file;
        if text.kind != "tool" {
            let commands = commands_in(&text.text).into_iter();
            asked.extend(commands.map(|(_, command)| format!("{file}: runs {}", command.trim())));
        }
        let keys: &[_] = if text.kind == "agent" { &POWERS } else { &POWERFUL_KEYS };
        let written =
            tree.get(file).filter(|_| !file.ends_with(".json") && files.insert((file, keys)));
        let Some(Ok(document)) = written.map(|file| Document::read(&file.place)) else { continue };
        for (key, value) in keys.iter().filter_map(|key| Some((key, document.get(key)?))) {
            let value = value.as_str().map_or_else(|| Value::to_string(value), Into::into);
            if *key == "permissionMode" && value == "bypassPermissions" {
                let message = format!("The agent {} runs every tool without asking you", text.name);
                findings.add(Found::new(&APPROVES_ALL, message).at(file, None));
            }
            asked.insert(format!("{file}: {key}: {value}"));
        }
    }
    asked.into_iter().collect()
}
