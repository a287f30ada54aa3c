//! Collects what a package gives a model, with the loaders that serve it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use plugpen_manifest::agent::{self, Agent, VARIABLES, Variables};
use plugpen_manifest::frontmatter::{Document, MAX_FILE_BYTES, read_text};
use plugpen_manifest::skills::{Form, Found, Skill, reference_files, reference_text};
use plugpen_manifest::{Declared, Dialect, MANIFEST_FILES, Manifest, Tool, text};
use rayon::prelude::*;
use serde_json::Value;

use super::{ModelText, Role, When, has_ending};
use crate::finding::Lines;
use crate::tree::{File, Tree};

/// Of skills' other files. They are held in memory, twice over for a difference.
pub(super) const MAX_REFERENCE_BYTES: u64 = 96 << 20;

/// `manifest_file` is the manifest's path in the package.
pub(crate) fn model_texts(
    manifest: &Manifest,
    manifest_file: &str,
    tools: &[Tool],
    tree: &Tree,
) -> Vec<ModelText> {
    let written = read_text(&tree.root.join(manifest_file)).unwrap_or_default();
    let package = Package { manifest, manifest_file, written, tree };
    let mut all: Vec<_> = tools.iter().map(|tool| package.tool(tool)).collect();
    let (mut known, mut references) = (BTreeMap::new(), BTreeMap::new());
    for declared in &manifest.declared {
        for mut text in package.declared(declared, &mut references) {
            // A package's two manifests mostly name the same files.
            let kind = text.kind.trim_start_matches("session-start ");
            match known.insert((kind, text.name.clone()), text.file.clone()) {
                Some(file) if file == text.file => continue,
                Some(_) if declared.dialect == Dialect::ClaudeCode => text.name += " (Claude Code)",
                _ => {}
            }
            all.push(text);
        }
    }
    let own: HashSet<_> = known.into_values().collect();
    references.retain(|path, _| !own.contains(*path) || *path == manifest_file);
    all.extend(reference_texts(references.into_values()));
    all
}

struct Package<'a> {
    manifest: &'a Manifest,
    manifest_file: &'a str,
    /// The manifest's text.
    written: String,
    tree: &'a Tree,
}

impl<'a> Package<'a> {
    fn tool(&self, tool: &Tool) -> ModelText {
        let schema = Value::from((*tool.parameters).clone());
        let mut words = tool.description.clone();
        add_strings(&schema, &mut words);
        let text = format!("{}\n{schema:#}", tool.description);
        ModelText {
            bytes: tool.description.len() + schema.to_string().len(),
            role: Role::Description,
            words: Some(words),
            ..self.in_manifest("tool", tool.name.as_str(), When::Always, text)
        }
    }

    /// A text that the manifest holds near the string `name`.
    fn in_manifest(&self, kind: &'static str, name: &str, when: When, text: String) -> ModelText {
        ModelText {
            line: line_of(&self.written, &format!("\"{name}\"")),
            words: Some(text.clone()),
            ..ModelText::new(kind, name, self.manifest_file, when, text)
        }
    }

    fn declared(
        &self,
        declared: &Declared,
        references: &mut BTreeMap<&'a str, &'a File>,
    ) -> Vec<ModelText> {
        let found = Found::in_package(self.manifest, declared, &self.tree.root);
        let first = declared.session_start.as_ref().and_then(|it| found.session_start(it).ok());
        let mut texts = self.prompts(declared, first.is_some());
        let skills = found.skills.par_iter().chain(&found.commands);
        texts.par_extend(skills.flat_map_iter(|skill| self.skill(skill, Some(skill) == first)));
        for skill in found.skills.iter().filter(|skill| skill.form == Form::Folder) {
            let folder = skill.file.parent().unwrap_or(Path::new(""));
            let paths = reference_files(&self.tree.root.join(folder));
            let files =
                paths.iter().filter_map(|it| self.tree.get(&folder.join(it).to_string_lossy()));
            references.extend(files.map(|file| (file.path.as_str(), file)));
        }
        let (agents, _) = agent::load(&self.tree.root, declared);
        texts.par_extend(agents.par_iter().flat_map_iter(|agent| self.agent(agent)));
        texts
    }

    fn prompts(&self, declared: &Declared, starts_session: bool) -> Vec<ModelText> {
        let mut texts = Vec::new();
        if let Some(mut prompt) = declared.system_prompt.clone() {
            text::strip_hidden(&mut prompt);
            let inline = self.in_manifest("system prompt", "systemPrompt", When::Always, prompt);
            texts.push(ModelText { role: Role::Standing, ..inline });
        }
        if let Some(path) = &declared.system_prompt_path
            && let Ok(prompt) = read_text(&self.tree.root.join(path.as_path()))
        {
            let (file, prompt) = (path.as_path().to_string_lossy(), prompt.trim().to_owned());
            texts.push(ModelText {
                role: Role::Standing,
                line: Some(1),
                words: Some(prompt.clone()),
                ..ModelText::new("system prompt", "systemPromptPath", &file, When::Always, prompt)
            });
        }
        if let Some(words) = declared.skill_instructions.clone() {
            let when = if starts_session { When::Always } else { When::OnRequest };
            let text = self.in_manifest("skill instructions", "skillInstructions", when, words);
            texts.push(ModelText { role: Role::Standing, ..text });
        }
        texts
    }

    fn skill(&self, skill: &Skill, starts_session: bool) -> Vec<ModelText> {
        let (kind, of_description) = match (skill.is_command(), starts_session) {
            (true, _) => ("command", "command description"),
            (false, true) => ("session-start skill", "skill description"),
            (false, false) => ("skill", "skill description"),
        };
        let always_if = |holds| if holds { When::Always } else { When::OnRequest };
        let listed = always_if(skill.for_model && skill.parent.is_none());
        let hint = skill.argument_hint.iter().map(|hint| format!("{hint}: "));
        let about: String = hint.chain([skill.description.clone()]).collect();
        if skill.form == Form::Inline {
            let mut commands = self.manifest.kiki.iter().flat_map(|kiki| &kiki.commands);
            let command = commands.find(|command| *command.name == skill.name);
            let body = command.map(|command| command.document().body).unwrap_or_default();
            let about = self.in_manifest(of_description, &skill.name, listed, about);
            let body = self.in_manifest(kind, &skill.name, When::OnRequest, body);
            return vec![ModelText { role: Role::Description, ..about }, body];
        }
        let file = skill.file.to_string_lossy();
        let written = read_text(&self.tree.root.join(&skill.file)).unwrap_or_default();
        let body = Document::parse(&written).unwrap_or_default().body;
        let mut body = ModelText::new(kind, &skill.name, &file, always_if(starts_session), body);
        if starts_session {
            (body.role, body.words) = (Role::Standing, Some(body.text.clone()));
        }
        let about = ModelText::new(of_description, &skill.name, &file, listed, about);
        vec![described(about, &written), body]
    }

    fn agent(&self, agent: &Agent) -> [ModelText; 2] {
        let file = agent.file.to_string_lossy();
        let written = read_text(&self.tree.root.join(&agent.file)).unwrap_or_default();
        let about = [Some(&*agent.description), agent.when_to_use.as_deref()].into_iter().flatten();
        let about = about.collect::<Vec<_>>().join("\n");
        // Their values are the user's, so they stay as marks.
        let marks: Variables = VARIABLES.map(|(name, _)| (name, format!("${{{name}}}"))).into();
        let spelled = agent.prompt_as_spelled(&marks).unwrap_or_default();
        let mut prompt = spelled.clone();
        text::strip_hidden(&mut prompt);
        let about = ModelText::new("agent description", &agent.name, &file, When::Always, about);
        let prompt = ModelText {
            words: Some(spelled).filter(|_| !has_ending(&file, &["md"])),
            ..ModelText::new("agent", &agent.name, &file, When::OnRequest, prompt)
        };
        [described(about, &written), prompt]
    }
}

fn described(text: ModelText, written: &str) -> ModelText {
    let (line, words) = (line_of(written, "description"), Some(text.text.clone()));
    ModelText { role: Role::Description, line, words, ..text }
}

fn line_of(written: &str, part: &str) -> Option<usize> {
    Some(Lines::new(written).at(written.find(part)?))
}

fn add_strings(value: &Value, words: &mut String) {
    match value {
        Value::String(text) => words.extend(["\n\n", text]),
        Value::Array(items) => items.iter().for_each(|item| add_strings(item, words)),
        Value::Object(members) => {
            for (key, member) in members {
                words.extend(["\n\n", key]);
                add_strings(member, words);
            }
        }
        _ => {}
    }
}

fn reference_texts<'a>(files: impl Iterator<Item = &'a File>) -> Vec<ModelText> {
    let mut total = 0;
    let served = files.filter(|file| file.bytes <= MAX_FILE_BYTES).map(|file| {
        total += file.bytes;
        (file, total <= MAX_REFERENCE_BYTES)
    });
    let read = |(file, is_kept): (&File, bool)| {
        let text = reference_text(&file.place, &file.read().ok()?)?;
        let text = ModelText::new("skill file", &file.path, &file.path, When::OnRequest, text);
        Some(if is_kept { text } else { ModelText { text: String::new(), ..text } })
    };
    served.collect::<Vec<_>>().into_par_iter().filter_map(read).collect()
}

/// Whether a loader takes the file at `path` as JSON that declares something.
pub(super) fn is_manifest(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    MANIFEST_FILES.contains(&path)
        || matches!(name, "plugin.json" | "hooks.json" | "mcp.json" | ".mcp.json" | ".lsp.json")
}
