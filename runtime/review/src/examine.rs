//! Applies every rule to a package, reading each file once.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Read};

use plugpen_manifest::{KIMI_CLI_MANIFEST, Manifest, Tool};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::finding::{Findings, Found};
use crate::javascript::{self, Use};
use crate::programs::{self, Reached, Started};
use crate::prose::{self, ModelText};
use crate::reach::{self, Component};
use crate::rule::UNREADABLE;
use crate::tree::{File, Tree, inner};
use crate::{Language, Start, Subject, package};

/// Above the largest real bundle, and small enough to have one in memory on each core.
const MAX_CHECKED_BYTES: u64 = 64 << 20;
/// With more, memory would grow with the machine.
const MAX_THREADS: usize = 4;
/// Up to this much, starting threads costs more than it saves.
const ONE_THREAD_BYTES: u64 = 256 << 10;
/// JavaScript that starts JavaScript through a command. Real plugins stop at two.
const MAX_ROUNDS: usize = 12;

/// All that was learnt about a package, in its own unescaped words.
pub(crate) struct Examined {
    pub tree: Tree,
    /// One for each file of `tree`.
    pub facts: Vec<FileFacts>,
    pub texts: Vec<ModelText>,
    pub when_trusted: Vec<String>,
    pub uses: Vec<Use>,
    pub component: Component,
    pub findings: Findings,
}

#[derive(PartialEq)]
pub(crate) struct FileFacts {
    pub sha256: [u8; 32],
    pub language: Option<Language>,
    pub started_by: Start,
}

pub(crate) fn tools(manifest: &Manifest) -> &[Tool] {
    manifest.extension.as_ref().map_or(&manifest.unsandboxed.tools, |extension| &extension.tools)
}

impl Examined {
    pub fn new(subject: &Subject) -> io::Result<Self> {
        let (tree, mut findings) = (Tree::list(subject.root, subject.only)?, Findings::default());
        let (mut texts, mut component) = Default::default();
        package::check(subject, &tree, &mut findings);
        if let Some(manifest) = subject.manifest {
            component = reach::check(subject, manifest, &tree, &mut findings);
            texts = model_texts(subject, manifest, &component, &tree);
            let id = manifest.metadata.id.as_str();
            prose::check_texts(id, &texts, subject.neighbours, &mut findings);
        }
        let when_trusted = reach::trusted::check(&texts, &tree, &mut findings);
        let (reached, uses) = follow_code(subject, &tree, &mut findings);
        let facts = check_files(&tree, &reached, &texts, &mut findings)?;
        programs::conclude(&reached, &mut findings);
        if package::is_made_from_kimi_cli(subject, &tree) {
            findings.move_to_original(subject.manifest_file, KIMI_CLI_MANIFEST);
        }
        Ok(Self { tree, facts, texts, when_trusted, uses, component, findings })
    }

    pub fn file(&self, path: &str) -> Option<(&File, &FileFacts)> {
        let file = self.tree.get(path)?;
        Some((file, &self.facts[self.tree.files.element_offset(file)?]))
    }
}

/// Commands start JavaScript and JavaScript runs commands, so both are followed until nothing is new.
fn follow_code(subject: &Subject, tree: &Tree, findings: &mut Findings) -> (Reached, Vec<Use>) {
    let manifest = subject.manifest;
    let mut reached = programs::check_declared(manifest, tree, findings);
    let plugins = |language| Started { language: Some(language), ..Started::by(Start::Plugin) };
    if let Some(extension) = manifest.and_then(|it| it.extension.as_ref()) {
        reached.insert(inner(&extension.component), plugins(Language::Wasm));
    }
    let (mut parsed, mut uses) = (BTreeSet::new(), Vec::new());
    let mut entry = manifest.and_then(|it| it.kiki.as_ref()).and_then(|kiki| {
        Some((
            vec![inner(&kiki.entry.as_ref()?.path)],
            Some(&kiki.permissions),
            (Start::Plugin, false),
        ))
    });
    for round in 0.. {
        let waiting = |way: (Start, bool)| {
            let is_waiting = |path: &String, started: &Started| {
                (started.by, started.is_hook && started.by == Start::Plugin) == way
                    && !parsed.contains(path)
                    && is_javascript(path, started, tree)
            };
            let roots = reached.iter().filter(|(path, started)| is_waiting(path, started));
            let roots: Vec<_> = roots.map(|(path, _)| path.clone()).collect();
            (!roots.is_empty()).then_some((roots, None, way))
        };
        let ways = [(Start::Plugin, true), (Start::Plugin, false), (Start::Agent, false)];
        let next = entry.take().or_else(|| ways.into_iter().find_map(waiting));
        let Some((roots, stated, (by, is_hook))) = next else { break };
        if round == MAX_ROUNDS {
            let message = format!("It is started through over {MAX_ROUNDS} scripts in a row");
            roots
                .iter()
                .for_each(|root| findings.add(Found::new(&UNREADABLE, &message).at(root, None)));
            break;
        }
        let code = javascript::check(&roots, stated, tree, subject.parser, findings);
        if is_hook {
            javascript::check_hook(&code.uses, findings);
        }
        uses.extend(code.uses.into_iter().filter(|used| !parsed.contains(&used.file)));
        let commands = code.commands.iter().filter(|command| !parsed.contains(&command.file));
        programs::check_commands(commands, by, tree, &mut reached, findings);
        for path in code.files {
            let started = reached.entry(path.clone()).or_insert(Started::by(by));
            (started.by, started.language) = (by.max(started.by), Some(Language::JavaScript));
            parsed.insert(path);
        }
        parsed.extend(roots);
    }
    (reached, uses)
}

fn is_javascript(path: &str, started: &Started, tree: &Tree) -> bool {
    let by_its_start = || {
        let (file, mut start) = (tree.get(path)?, Vec::new());
        fs::File::open(&file.place).ok()?.take(1024).read_to_end(&mut start).ok()?;
        Language::of(file, &start)
    };
    started.language.or_else(by_its_start) == Some(Language::JavaScript)
}

fn model_texts(
    subject: &Subject,
    manifest: &Manifest,
    component: &Component,
    tree: &Tree,
) -> Vec<ModelText> {
    let mut texts = prose::model_texts(manifest, subject.manifest_file, tools(manifest), tree);
    texts.retain(|text| text.kind != "skill file" || !(subject.is_secret)(text.file.as_ref()));
    let tool = |name: &str, text: &str| ModelText::tool(name, subject.manifest_file, text);
    texts.extend(component.plain_tools.iter().map(|name| tool(name, name)));
    let servers = subject.installed.server_tools.iter();
    texts.extend(servers.map(|served| tool(&served.name, &served.definition.to_string())));
    texts
}

fn check_files(
    tree: &Tree,
    reached: &Reached,
    texts: &[ModelText],
    findings: &mut Findings,
) -> io::Result<Vec<FileFacts>> {
    let for_model: HashSet<_> = texts.iter().map(|text| text.file.as_str()).collect();
    let check = |file: &File| {
        check_file(file, reached.get(&file.path), for_model.contains(file.path.as_str()))
    };
    let checked: io::Result<Vec<_>> =
        if tree.files.iter().map(|file| file.bytes + 4096).sum::<u64>() < ONE_THREAD_BYTES {
            tree.files.iter().map(check).collect()
        } else {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS)).build();
            pool.map_err(io::Error::other)?.install(|| tree.files.par_iter().map(check).collect())
        };
    let (facts, found): (_, Vec<_>) = checked?.into_iter().unzip();
    found.into_iter().for_each(|found| findings.append(found));
    Ok(facts)
}

fn check_file(
    file: &File,
    started: Option<&Started>,
    reaches_model: bool,
) -> io::Result<(FileFacts, Findings)> {
    let mut findings = Findings::default();
    let mut reader = fs::File::open(&file.place)?;
    let mut content = vec![0; file.bytes.min(MAX_CHECKED_BYTES) as usize];
    reader.read_exact(&mut content)?;
    let mut hasher = Sha256::new_with_prefix(&content);
    let started_by = started.map_or(Start::Unknown, |started| started.by);
    let language = started.and_then(|it| it.language).or_else(|| Language::of(file, &content));
    programs::check_file(file, &content, language, started_by, &mut findings);
    prose::check_file(file, &content, reaches_model, &mut findings);
    if file.bytes > MAX_CHECKED_BYTES {
        let message = format!("Only its first {} MiB were checked", MAX_CHECKED_BYTES >> 20);
        findings.add(Found::new(&UNREADABLE, message).at(&file.path, None));
        while let length @ 1.. = reader.read(&mut content)? {
            hasher.update(&content[..length]);
        }
    }
    Ok((FileFacts { sha256: hasher.finalize().into(), language, started_by }, findings))
}
