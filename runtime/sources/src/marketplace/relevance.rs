//! When a catalogue says that an entry suits a task.

use globset::{Glob, GlobSetBuilder};
use plugpen_manifest::bounds;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Of each kind, as in Kiki. The rest are ignored, as are longer ones.
const MAX_GLOBS: usize = 20;
const MAX_GLOB_BYTES: usize = 256;
const MAX_SIGNALS: usize = 1000;
const MAX_SIGNAL: usize = 4096;

/// Patterns for the tasks that an entry suits. Any one will do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Relevance {
    cwd: Vec<String>,
    file_globs: Vec<String>,
    commands: Vec<String>,
    dependencies: Vec<String>,
}

/// What is known of a task.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Signals {
    /// Its folder.
    pub cwd: Option<String>,
    /// The files that it touches.
    pub files: Vec<String>,
    /// The commands that it runs.
    pub commands: Vec<String>,
    /// The packages that its project uses.
    pub dependencies: Vec<String>,
}

impl Signals {
    /// Fails, with words that follow "it", if there are too many or one is too long.
    pub fn check(&self) -> Result<(), String> {
        let all = || self.files.iter().chain(&self.commands).chain(&self.dependencies);
        bounds::count("files, commands and dependencies", all().count(), MAX_SIGNALS)?;
        all().chain(&self.cwd).try_for_each(|it| bounds::length("signal", it, MAX_SIGNAL))
    }
}

impl Relevance {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether any pattern matches a signal of its kind.
    pub fn matches(&self, signals: &Signals) -> bool {
        any_match(&self.cwd, signals.cwd.as_slice())
            || any_match(&self.file_globs, &signals.files)
            || any_match(&self.commands, &signals.commands)
            || any_match(&self.dependencies, &signals.dependencies)
    }
}

fn any_match(patterns: &[String], signals: &[String]) -> bool {
    if patterns.is_empty() || signals.is_empty() {
        return false;
    }
    let mut set = GlobSetBuilder::new();
    let patterns = patterns.iter().take(MAX_GLOBS).filter(|it| it.len() <= MAX_GLOB_BYTES);
    for glob in patterns.flat_map(|pattern| Glob::new(pattern)) {
        set.add(glob);
    }
    set.build().is_ok_and(|set| signals.iter().any(|signal| set.is_match(signal)))
}
