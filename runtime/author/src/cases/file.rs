//! The file of cases, as an author writes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use plugpen_manifest::{InnerPath, Origin, text};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub(crate) const CASE_FILE: &str = "plugpen.test.toml";
/// Thousands of cases. Large inputs stay in files of their own.
const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    version: Option<u32>,
    #[serde(default)]
    case: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Case {
    name: Option<String>,
    tool: Option<String>,
    hook: Option<String>,
    source: Option<String>,
    adapter: Option<String>,
    provider: Option<String>,
    skill: Option<String>,
    /// It starts with the files, storage, settings and grants that the case before it left.
    pub continues: bool,
    pub arguments: Option<Value>,
    pub settings: BTreeMap<String, Value>,
    pub grants: Grants,
    pub files: BTreeMap<String, Content>,
    pub http: Vec<Reply>,
    pub expect: Expectation,
}

/// What a case runs.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Tool(&'a str),
    Hook(&'a str),
    Source(&'a str),
    Adapter(&'a str),
    Provider(&'a str),
    Skill(&'a str),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Grants {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub origins: Vec<Origin>,
}

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a text, or { from = \"a file in the plugin\" }"
)]
pub(super) enum Content {
    Text(String),
    File { from: InnerPath },
}

/// The answer to one request.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reply {
    pub url: Url,
    pub method: Option<String>,
    pub status: Option<u16>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub body: Option<Content>,
    /// What a WebSocket at `url` is sent once it is open.
    pub frames: Option<Vec<Frame>>,
    #[serde(default)]
    pub request_headers: BTreeMap<String, String>,
    #[serde(default)]
    pub request_contains: Parts,
}

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a text, or { after = \"...\", text = \"...\" }"
)]
pub(super) enum Frame {
    AtOnce(String),
    /// It waits until the plugin has sent one that holds `after`.
    Answer {
        after: String,
        text: String,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expectation {
    pub text: Option<String>,
    pub contains: Parts,
    pub lacks: Parts,
    pub json: Option<Value>,
    pub error: Option<Parts>,
    pub refused: Option<Parts>,
    pub block: Option<Parts>,
    pub context: Option<Parts>,
    pub skipped: bool,
    pub log: Parts,
    pub files: BTreeMap<String, ExpectedFile>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a text, { from = \"a file\" }, { contains = [...] }, true or false"
)]
pub(super) enum ExpectedFile {
    Exists(bool),
    Equals(Content),
    Holds { contains: Parts },
}

/// Texts that must all be found.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a text or a list of texts")]
pub(super) enum Parts {
    One(String),
    Many(Vec<String>),
}

impl Default for Parts {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Parts {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(part) => std::slice::from_ref(part),
            Self::Many(parts) => parts,
        }
    }

    pub fn missing_from<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a String> {
        self.all().iter().filter(|part| !text.contains(*part))
    }
}

impl Content {
    pub fn bytes(&self, project: &Path) -> Result<Vec<u8>> {
        match self {
            Self::Text(text) => Ok(text.clone().into()),
            Self::File { from } => {
                let cannot = || format!("cannot read {from}");
                let path = project.join(from.as_path()).canonicalize().with_context(cannot)?;
                ensure!(path.starts_with(project), "{from} leads outside the plugin's folder");
                fs::read(path).with_context(cannot)
            }
        }
    }
}

impl Case {
    pub fn subject(&self) -> Result<Subject<'_>> {
        let named = [
            self.tool.as_deref().map(Subject::Tool),
            self.hook.as_deref().map(Subject::Hook),
            self.source.as_deref().map(Subject::Source),
            self.adapter.as_deref().map(Subject::Adapter),
            self.provider.as_deref().map(Subject::Provider),
            self.skill.as_deref().map(Subject::Skill),
        ];
        match named.into_iter().flatten().collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            _ => bail!("it needs exactly one of tool, hook, source, adapter, provider and skill"),
        }
    }

    pub fn name(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| format!("case {}", index + 1))
    }
}

/// `path` within `workspace`.
pub(super) fn within(workspace: &Path, path: &str) -> Result<PathBuf> {
    let inner = InnerPath::try_from(path.to_owned()).map_err(anyhow::Error::msg)?;
    Ok(workspace.join(inner.as_path()))
}

pub(super) fn read(project: &Path) -> Result<Vec<Case>> {
    let path = project.join(CASE_FILE);
    let size = fs::metadata(&path).map_err(|error| {
        anyhow!("cannot read {}: {error}; write the plugin's cases there", path.display())
    })?;
    let limit = MAX_FILE_BYTES >> 20;
    ensure!(
        size.len() <= MAX_FILE_BYTES,
        "{CASE_FILE} is over the fixed limit of {limit} MiB; move large texts to files, with `from`"
    );
    parse(&fs::read(&path)?).with_context(|| path.display().to_string())
}

fn parse(bytes: &[u8]) -> Result<Vec<Case>> {
    let content = text::decode(bytes).context("is not UTF-8; save it as UTF-8")?;
    // TOML leaves open whether a text of several lines keeps the file's line ends.
    let CaseFile { version, case: cases } = toml::from_str(&content.replace("\r\n", "\n"))?;
    if let Some(version @ (0 | 2..)) = version {
        bail!("has the version {version}, but this plugpen knows only 1; upgrade plugpen");
    }
    ensure!(!cases.is_empty(), "has no case; start each with a line [[case]]");
    for (index, case) in cases.iter().enumerate() {
        case.subject().with_context(|| case.name(index))?;
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const CASE: &str = "[[case]]\ntool = 'count'\nfiles = { 'a.txt' = '''\none\ntwo\n''' }\n";

    fn content(file: &str) -> Vec<u8> {
        parse(file.as_bytes()).unwrap()[0].files["a.txt"].bytes(Path::new("/")).unwrap()
    }

    #[test]
    fn a_file_saved_on_windows_means_the_same() {
        assert_eq!(content(CASE), b"one\ntwo\n");
        assert_eq!(content(&format!("\u{feff}{}", CASE.replace('\n', "\r\n"))), b"one\ntwo\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_file_is_refused_or_has_a_subject(at in 0..CASE.len(), noise in "[\\[\\]{}='\"a-z.\n]{0,6}") {
            let damaged = format!("{}{noise}{}", &CASE[..at], &CASE[at + 1..]);
            for case in parse(damaged.as_bytes()).unwrap_or_default() {
                prop_assert!(case.subject().is_ok());
            }
        }
    }
}
