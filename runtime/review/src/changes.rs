//! What one version of a plugin adds to another, and takes away.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hash;
use std::io;
use std::time::{Duration, Instant};

use plugpen_manifest::{AccessLevel, text};
use schemars::JsonSchema;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::examine::{Examined, FileFacts};
use crate::prose::{ModelText, mask_credentials};
use crate::tree::File;
use crate::{CodeUse, Finding, Language, Part, Permission, Report, Shown, Start};

/// Nobody reads the difference of a larger file.
const MAX_COMPARED_BYTES: u64 = 2 << 20;
/// Of one file or text, and of all.
const MAX_LINES: (usize, usize) = (1000, 20_000);
/// A paragraph is often one line. A longer one is compared in pieces.
const MAX_LINE_BYTES: usize = 2000;
/// After this, differences are still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

/// How a plugin differs from an older version.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// The older version.
    pub from: Earlier,
    /// What it asks for.
    pub permissions: Delta<Permission>,
    /// What its texts make an agent run or approve.
    pub when_trusted: Delta<Shown>,
    /// Its tools, skills, hooks and the rest.
    pub contributions: Delta<Part>,
    /// Its component's imports.
    pub imports: Delta<Shown>,
    /// What its JavaScript uses.
    pub uses: Delta<CodeUse>,
    /// The text that reaches the model.
    pub texts: Vec<Edit>,
    /// Its programs.
    pub code: Vec<Edit>,
    /// All its other files, without their lines.
    pub other_files: Vec<Edit>,
    /// The older version's findings that this one does not have.
    pub gone_findings: Vec<Finding>,
}

/// The version that another is compared with.
#[derive(Debug, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "they are as in a report")]
pub struct Earlier {
    pub id: Shown,
    pub version: Option<Shown>,
    pub location: Shown,
    pub digest: String,
    pub access: AccessLevel,
}

/// What only one of two lists has.
#[derive(Debug, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
#[schemars(rename = "{T}Delta")]
pub struct Delta<T> {
    pub added: Vec<T>,
    pub removed: Vec<T>,
}

/// How one file or text differs.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    /// A file's path, or a text's kind and name.
    pub name: Shown,
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    /// Each starts with `+` or `-`. A binary, a large file and a removed one have none.
    pub lines: Vec<String>,
    /// How many more lines differ.
    pub more_lines: usize,
}

impl<T: Clone> Delta<T> {
    fn new<'a, K: Eq + Hash>(old: &'a [T], new: &'a [T], key: impl Fn(&'a T) -> K) -> Self {
        let beyond = |these: &'a [T], those: &'a [T]| {
            let known: HashSet<_> = those.iter().map(&key).collect();
            these.iter().filter(|item| !known.contains(&key(item))).cloned().collect()
        };
        Self { added: beyond(new, old), removed: beyond(old, new) }
    }
}

impl Changes {
    /// Adds the changes to `new`, and marks its new findings.
    pub(crate) fn note(
        (old, before): (&Report, &Examined),
        (new, after): (&mut Report, &Examined),
    ) -> io::Result<()> {
        let findings = Delta::new(&old.findings, &new.findings, |finding| &finding.fingerprint);
        let added: HashSet<_> = findings.added.iter().map(|it| &it.fingerprint).collect();
        new.findings.iter_mut().for_each(|it| it.new = Some(added.contains(&it.fingerprint)));
        let mut editor = Editor { deadline: Instant::now() + PATIENCE, room: MAX_LINES.1 };
        let texts = editor.texts(before, after);
        let (code, mut other_files) = editor.files(before, after)?;
        let edited: HashSet<_> = texts.iter().map(|edit| &edit.name).collect();
        let all = [before, after].into_iter().flat_map(|examined| &examined.texts);
        let shown =
            all.filter(|it| it.file != *new.manifest && edited.contains(&Shown::whole(&name(it))));
        let shown: HashSet<_> = shown.map(|text| text.file.as_str()).collect();
        other_files.retain(|edit| !shown.contains(&*edit.name));
        new.changes = Some(Self {
            from: Earlier {
                id: old.id.clone(),
                version: old.version.clone(),
                location: old.location.clone(),
                digest: old.digest.clone(),
                access: old.access,
            },
            permissions: Delta::new(&old.permissions, &new.permissions, |it| (&it.key, &it.words)),
            when_trusted: Delta::new(&old.when_trusted, &new.when_trusted, |words| words),
            // A description that changes is among the texts, and a command among the permissions.
            contributions: Delta::new(&old.contributions, &new.contributions, |it| {
                (&it.kind, &it.name, it.access, it.detail.as_ref().filter(|_| it.kind == "hook"))
            }),
            imports: Delta::new(&old.imports, &new.imports, |name| name.split('@').next()),
            uses: Delta::new(&old.uses, &new.uses, |it| (&it.through, &it.target, &it.file)),
            texts,
            code,
            other_files,
            gone_findings: findings.removed,
        });
        Ok(())
    }
}

struct Editor {
    deadline: Instant,
    /// How many more lines may be listed.
    room: usize,
}

impl Editor {
    fn texts(&mut self, before: &Examined, after: &Examined) -> Vec<Edit> {
        let mut pairs = BTreeMap::<_, [Option<&str>; 2]>::new();
        for (side, examined) in [before, after].into_iter().enumerate() {
            // Only an installed plugin's servers have been asked for their tools.
            let is_packaged = |text: &&ModelText| text.kind != "tool" || !text.name.contains('/');
            for text in examined.texts.iter().filter(is_packaged) {
                pairs.entry((text.when, name(text))).or_default()[side] = Some(&text.text);
            }
        }
        let differing = pairs.into_iter().filter(|(_, [old, new])| old != new);
        let edits = differing.map(|((_, name), [old, new])| {
            let edit = Edit::new(&name, old.is_some(), new.is_some());
            self.with_lines(edit, Some(old.unwrap_or_default()).zip(new))
        });
        edits.collect()
    }

    /// The programs, with those that the plugin starts first, and the rest.
    fn files(&mut self, before: &Examined, after: &Examined) -> io::Result<(Vec<Edit>, Vec<Edit>)> {
        let paths = [before, after].into_iter().flat_map(|examined| &examined.tree.files);
        let paths: BTreeSet<_> = paths.map(|file| file.path.as_str()).collect();
        let pairs = paths.into_iter().map(|path| (path, before.file(path), after.file(path)));
        let identity = |(file, facts): (&File, &FileFacts)| {
            (facts.sha256, file.is_executable, facts.started_by == Start::Plugin)
        };
        let mut pairs: Vec<_> =
            pairs.filter(|(_, old, new)| old.map(identity) != new.map(identity)).collect();
        pairs.sort_by_key(|(_, _, new)| std::cmp::Reverse(new.map(|(_, facts)| facts.started_by)));
        let (mut code, mut others) = (Vec::new(), Vec::new());
        for (path, old, new) in pairs {
            let edit = Edit::new(path, old.is_some(), new.is_some());
            if [old, new].iter().flatten().all(|(_, facts)| facts.language.is_none()) {
                others.push(edit);
            } else if self.room == 0 {
                code.push(edit);
            } else {
                let old = old.map_or(Ok(Some(String::new())), source)?;
                let new = new.map_or(Ok(None), source)?;
                code.push(self.with_lines(edit, old.as_deref().zip(new.as_deref())));
            }
        }
        Ok((code, others))
    }

    fn with_lines(&mut self, mut edit: Edit, texts: Option<(&str, &str)>) -> Edit {
        let Some((old, new)) = texts else { return edit };
        // Before they are split, since a private key spans lines.
        let (old, new) = (mask_credentials(old), mask_credentials(new));
        let (old, new) = (pieces(&old), pieces(&new));
        let difference = TextDiff::configure().deadline(self.deadline).diff_slices(&old, &new);
        for change in difference.iter_all_changes().filter(|it| it.tag() != ChangeTag::Equal) {
            if self.room == 0 || edit.lines.len() == MAX_LINES.0 {
                edit.more_lines += 1;
                continue;
            }
            self.room -= 1;
            let line = Shown::whole(&change.value().replace('\t', "    "));
            edit.lines.push(format!("{} {line}", change.tag()).trim_end().into());
        }
        edit
    }
}

impl Edit {
    fn new(name: &str, was: bool, is: bool) -> Self {
        let change = match (was, is) {
            (false, _) => "added",
            (_, false) => "removed",
            _ => "changed",
        };
        Self { name: Shown::whole(name), change, lines: Vec::new(), more_lines: 0 }
    }
}

/// `None` if it is not text that a person could compare.
fn source((file, facts): (&File, &FileFacts)) -> io::Result<Option<String>> {
    let is_binary = matches!(facts.language, Some(Language::Native | Language::Wasm));
    if is_binary || file.bytes > MAX_COMPARED_BYTES {
        return Ok(None);
    }
    Ok(text::decode(&file.read()?).map(Into::into))
}

/// Its lines, and of a long one its sentences or statements, so that no change lies past a cut.
fn pieces(content: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for line in content.lines() {
        if line.len() <= MAX_LINE_BYTES {
            pieces.push(line);
            continue;
        }
        for mut rest in line.split_inclusive([';', '.', '。']) {
            while !rest.is_empty() {
                let piece;
                (piece, rest) = rest.split_at(rest.floor_char_boundary(MAX_LINE_BYTES));
                pieces.push(piece);
            }
        }
    }
    pieces
}

fn name(text: &ModelText) -> String {
    format!("{} {}", text.kind, text.name)
}
