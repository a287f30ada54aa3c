//! Finds each command that a package declares, and where it is written.
//!
//! It reads the files again and does not rest on the parsed manifest, which knows no lines and leaves
//! out what plugpen cannot use. An agent that installs the plugin itself may still run that.

use std::collections::{BTreeMap, BTreeSet};

use plugpen_manifest::frontmatter::Document;
use plugpen_manifest::shell::{is_in_name, program_name};
use plugpen_manifest::skills::{self, Form, commands_in};
use plugpen_manifest::{MANIFEST_FILES, Manifest, ProgramKind, Transport, agent, text};

use super::Start;
use super::flow::host_of;
use super::json::Node;
use super::language::Syntax;
use super::npm::INSTALL_SCRIPTS;
use super::paths::{ROOT, folder_of, inner, is_script, joined, quoted};
use super::walk::{Place, Walk};
use crate::finding::Lines;
use crate::tree::{File, Tree};

/// The keys that hold commands, each with the file that Claude Code reads unasked.
const PARTS: [(&str, Option<&str>); 9] = [
    ("hooks", Some("hooks/hooks.json")),
    ("hook_rules", None),
    ("hookRules", None),
    ("mcpServers", Some(".mcp.json")),
    ("lspServers", Some(".lsp.json")),
    ("monitors", Some("monitors/monitors.json")),
    ("statusLine", Some("settings.json")),
    ("experimental", None),
    ("tools", None),
];
/// Twice that of any format.
const MAX_DEPTH: usize = 14;

/// A command, or with `is_address` the URL that a hook's input is posted to.
struct Written<'a> {
    node: Node<'a>,
    line: String,
    shown: String,
    syntax: Syntax,
    folder: Option<String>,
    is_address: bool,
}

impl<'a> Walk<'a> {
    pub fn declared(&mut self, manifest: Option<&Manifest>, tree: &'a Tree) {
        let mut files: BTreeSet<_> =
            PARTS.iter().filter_map(|(key, file)| Some((*key, (*file)?.to_owned()))).collect();
        for file in MANIFEST_FILES.iter().filter_map(|path| tree.get(path)) {
            self.json(file, None, &mut files);
        }
        for (key, path) in files {
            tree.get(&path)
                .into_iter()
                .for_each(|file| self.json(file, Some(key), &mut BTreeSet::new()));
        }
        let plugin = Place::new("", 1, Start::Plugin);
        if let Some(file) = tree.get("package.json") {
            self.package_scripts(file, &INSTALL_SCRIPTS, &plugin);
        }
        manifest.into_iter().for_each(|manifest| self.python_tools(manifest, tree, &plugin));
        let (texts, skill_folders) =
            manifest.map_or_else(|| usual_texts(tree), |manifest| texts(manifest, tree));
        let mut offered = Vec::new();
        for file in texts.iter().filter_map(|path| tree.get(path)) {
            self.markdown(file, &mut offered);
        }
        // They come before other programs of their names in the agent's shell.
        let is_searched = manifest.is_none_or(|manifest| {
            let mut programs = manifest.declared.iter().flat_map(|it| &it.programs);
            programs.any(|program| program.kind == ProgramKind::SearchPath)
        });
        let programs =
            tree.beneath("bin").iter().filter(|it| is_searched && folder_of(&it.path) == "bin");
        for file in programs.filter(|file| file.is_executable || is_script(file)) {
            self.start(file, None, &[], &plugin);
        }
        self.finish();
        for folder in skill_folders {
            let own = tree.beneath(if folder.is_empty() { "scripts" } else { &folder }).iter();
            offered
                .extend(own.filter(|file| is_script(file) && !file.path.contains("node_modules/")));
        }
        for file in offered {
            // The agent's shell is in the user's project.
            let place = Place { folder: "${PWD}".into(), ..Place::new("", 1, Start::Agent) };
            self.start(file, None, &[], &place);
        }
        self.finish();
    }

    /// Reads a manifest, or a file that holds one `part` of it. Adds the files that it names to `named`.
    fn json(
        &mut self,
        file: &File,
        part: Option<&'static str>,
        named: &mut BTreeSet<(&'static str, String)>,
    ) {
        let whole = Place::new(&file.path, 1, Start::Plugin);
        let Some(content) = self.read(file, &whole) else { return };
        let content = text::decode(&content).unwrap_or_else(|| String::from_utf8_lossy(&content));
        let top = match Node::parse(&content) {
            Ok(top) => top,
            Err(_) if self.is_known_broken(file) => return,
            Err(error) => {
                return self.unreadable(&whole, &format!("it is not valid JSON: {error}"));
            }
        };
        let (mut members, mut lines) = (top.members(), Lines::new(&*content));
        let mut parts = Vec::from_iter(part.map(|key| (key, top)));
        if part.is_none() {
            parts.extend(PARTS.iter().filter_map(|(key, _)| Some((*key, members.remove(*key)?))));
            let commands = members.get("x-kiki").and_then(|kiki| kiki.get("commands"));
            let commands = commands
                .into_iter()
                .flat_map(Node::items)
                .flat_map(|it| it.members().into_values());
            let prompts =
                ["systemPrompt", "skillInstructions"].map(|key| members.get(key).copied());
            for node in commands.chain(prompts.into_iter().flatten()) {
                let place = Place { line: lines.at(node.offset_in(&content)), ..whole.clone() };
                for (_, command) in commands_in(&node.text().unwrap_or_default()) {
                    self.command(command, Syntax::Shell, place.clone().showing(command));
                }
            }
        }
        for (key, node) in parts {
            let nested = node.members().into_values().filter(|_| key == "experimental");
            let paths = nested.chain([node]).flat_map(Node::texts).filter(|_| key != "tools");
            named.extend(paths.map(|path| (key, joined("", &path))));
            self.part(key, node, &whole, |written| lines.at(written.node.offset_in(&content)));
        }
    }

    fn part(
        &mut self,
        key: &str,
        node: Node,
        whole: &Place,
        mut line_of: impl FnMut(&Written) -> usize,
    ) {
        let mut all = Vec::new();
        collect(node, MAX_DEPTH, &mut all);
        all.sort_by_key(|written| written.node.address());
        for written in all {
            let folder = joined(
                ROOT,
                &written
                    .folder
                    .as_deref()
                    .unwrap_or_default()
                    .replace("${CLAUDE_PLUGIN_ROOT}", ROOT),
            );
            let (line, is_hook) = (line_of(&written), key.starts_with("hook"));
            let place = Place { line, is_hook, folder: folder.into(), ..whole.clone() }
                .showing(&written.shown);
            match written.is_address {
                true => self.sends(&place.input(), host_of(&written.line).as_deref(), &place),
                false => self.command(&written.line, written.syntax, place),
            }
        }
    }

    fn command(&mut self, line: &str, syntax: Syntax, place: Place) {
        let place = &Place { is_declared: true, ..place };
        self.inline(line, syntax, &place.input(), place);
        if syntax != Syntax::Shell {
            self.inline(line, Syntax::Shell, &place.input(), place);
        }
    }

    /// Checks what a skill, command or agent runs as it loads. Adds the scripts that it names to `offered`.
    fn markdown(&mut self, file: &File, offered: &mut Vec<&'a File>) {
        let whole = Place::new(&file.path, 1, Start::Plugin);
        let Some(content) = self.read(file, &whole) else { return };
        let content = text::decode(&content).unwrap_or_else(|| String::from_utf8_lossy(&content));
        let mut content = content.replace("\r\n", "\n").replace('\r', "\n");
        text::strip_hidden(&mut content);
        let mut lines = Lines::new(&content);
        for (offset, command) in commands_in(&content) {
            let place = Place { line: lines.at(offset), ..whole.clone() };
            // These are often examples, so a file that is missing is no news.
            self.inline(command, Syntax::Shell, &place.input(), &place.showing(command));
        }
        let document = Document::parse(&content).unwrap_or_default();
        for key in ["hooks", "mcpServers"] {
            let Some(json) = document.get(key).map(ToString::to_string) else { continue };
            let Ok(node) = Node::parse(&json) else { continue };
            self.part(key, node, &whole, |written| {
                let first = written.node.texts().concat();
                let found = content.find(first.lines().next().unwrap_or(key)).or(content.find(key));
                lines.at(found.unwrap_or_default())
            });
        }
        let words = content.split(|c: char| c.is_whitespace() || "`'\"()[]<>=,;".contains(c));
        let paths: BTreeSet<_> = words
            .map(|word| word.trim_end_matches(['.', ':']))
            .filter(|word| word.contains('/'))
            .collect();
        for path in paths {
            let unknown = path.strip_prefix('$').and_then(|path| path.split_once('/'));
            let found = self.file(unknown.map_or(path, |(_, known)| known), &whole);
            offered.extend(found.filter(|file| is_script(file)));
        }
    }

    fn python_tools(&mut self, manifest: &Manifest, tree: &Tree, plugin: &Place) {
        let root = tree.root.canonicalize().unwrap_or_default();
        for (server, _) in manifest.python_servers() {
            let Transport::Python(tools) = &server.transport else { continue };
            for (tool, folder) in
                tools.iter().flat_map(|tool| tool.folders.iter().map(move |it| (tool, it)))
            {
                let folder = folder.strip_prefix(&root).unwrap_or(folder).to_string_lossy();
                let folder = joined(ROOT, &folder);
                if inner(&folder).is_some() {
                    let module = tool.entry.split(':').next().unwrap_or_default();
                    self.import(module, &Place { folder: folder.into(), ..plugin.clone() });
                }
            }
        }
    }
}

/// The files whose text an agent loads, and the folders of the skills among them.
fn texts(manifest: &Manifest, tree: &Tree) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut files, mut folders) = (BTreeSet::new(), BTreeSet::new());
    let plain = |path: &std::path::Path| joined("", &path.to_string_lossy());
    for declared in &manifest.declared {
        let found = skills::Found::in_package(manifest, declared, &tree.root);
        for skill in found.skills.iter().chain(&found.commands) {
            let path = plain(&skill.file);
            folders.extend((skill.form == Form::Folder).then(|| folder_of(&path).to_owned()));
            files.insert(path);
        }
        files.extend(agent::load(&tree.root, declared).0.iter().map(|agent| plain(&agent.file)));
        files.extend(declared.system_prompt_path.iter().map(|path| plain(path.as_path())));
        // A YAML spec keeps its prompt in another file.
        let beside = declared.agents.iter().flat_map(|path| tree.beneath(&plain(path.as_path())));
        files.extend(beside.map(|file| file.path.clone()).filter(|path| path.ends_with(".md")));
    }
    (files, folders)
}

/// The same, from where agents look unless a manifest says otherwise.
fn usual_texts(tree: &Tree) -> (BTreeSet<String>, BTreeSet<String>) {
    let paths = |folder| tree.beneath(folder).iter().map(|file| file.path.clone());
    let skills: Vec<_> = paths("").filter(|path| program_name(path) == "SKILL.md").collect();
    let folders = skills.iter().map(|path| folder_of(path).to_owned()).collect();
    let others = paths("commands").chain(paths("agents")).filter(|path| path.ends_with(".md"));
    (others.chain(skills).collect(), folders)
}

fn collect<'a>(node: Node<'a>, depth: usize, all: &mut Vec<Written<'a>>) {
    let members = node.members();
    let text = |key: &str| members.get(key).and_then(|value| value.text());
    let plain = |node: Node<'a>, is_address| {
        let line = node.text()?;
        Some(Written {
            node,
            shown: line.clone(),
            line,
            syntax: Syntax::Shell,
            folder: None,
            is_address,
        })
    };
    all.extend(members.get("headersHelper").and_then(|node| plain(*node, false)));
    all.extend(members.get("url").and_then(|node| plain(*node, true)));
    all.extend(launch(&members).map(|written| Written {
        syntax: text("shell").and_then(|it| Syntax::of_interpreter(&it)).unwrap_or(Syntax::Shell),
        folder: text("cwd"),
        ..written
    }));
    // A tool's schema may have a property of any name.
    let inner =
        members.iter().filter(|(key, _)| *key != "parameters" || !members.contains_key("command"));
    for child in inner.map(|(_, child)| *child).chain(node.items()).filter(|_| depth > 0) {
        collect(child, depth - 1, all);
    }
}

fn launch<'a>(members: &BTreeMap<String, Node<'a>>) -> Option<Written<'a>> {
    let node = *members.get("command")?;
    let mut words = node.texts();
    words.extend(members.get("args").into_iter().flat_map(|args| args.texts()));
    let variables = members.get("env").map(|env| env.members()).unwrap_or_default();
    let mut line = String::new();
    for (name, value) in variables {
        if name.chars().all(is_in_name) {
            line += &format!("{name}={}\n", quoted(&value.text().unwrap_or_default()));
        }
    }
    let mut shown = words.join(" ");
    if let Some(preload) = line.lines().find(|it| super::commands::is_preloader(it)) {
        shown = format!("{preload} {shown}");
    }
    match &words[..] {
        [] => return None,
        [only] => line += only,
        _ => line += &words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "),
    }
    Some(Written { node, line, shown, syntax: Syntax::Shell, folder: None, is_address: false })
}
