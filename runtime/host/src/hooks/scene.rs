//! Decides which rules an event fits, and what each of their hooks is shown of a tool call.

use std::path::{Path, PathBuf};

use plugpen_manifest::HookEvent;
use plugpen_manifest::hooks::{Matcher, fits_wildcards};
use plugpen_manifest::shell::Script;

use super::call::{Call, View, absolute};
use super::contract::Contract;
use super::event::Event;
use super::paths;
use super::payload::subject_key;

pub(super) struct Scene<'a> {
    pub event: &'a Event,
    /// Where the agent's shell is.
    pub folder: PathBuf,
    pub workspace: &'a Path,
    pub call: Option<Call>,
}

/// What one run of a hook is shown of the tool call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sight {
    NoCall,
    /// The call in the agent's own words.
    Own,
    /// One of [`Call::views`].
    Translated(usize),
}

impl Scene<'_> {
    /// The runs that a rule calls for: none if it does not fit, and one for each file of a patch.
    pub fn runs(&self, contract: Contract, occasion: HookEvent, matcher: &Matcher) -> Vec<Sight> {
        let fits = |subject: &str| match contract {
            Contract::Claude => matcher.is_match_of_whole_names(subject),
            _ => matcher.is_match(subject),
        };
        // A matcher that names what it leaves out would fit every foreign word.
        let fits_own =
            |subject: &str| !matcher.matches_all() && !matcher.contains("(?!") && fits(subject);
        let key = subject_key(occasion);
        let Some(call) = self.call.as_ref().filter(|_| key == Some("tool_name")) else {
            let is_ignored = match contract {
                Contract::Kimi => false,
                Contract::Claude => matches!(key, None | Some("prompt")),
                Contract::Sandboxed => key.is_none(),
            };
            let fits = is_ignored
                || self.event.unreadable.is_some()
                || self.event.subject_in(contract, occasion).is_some_and(|subject| fits(&subject))
                || fits_own(&self.event.subject(occasion));
            return Vec::from_iter(fits.then_some(Sight::NoCall));
        };
        let (views, is_command) = (call.views(contract), contract != Contract::Sandboxed);
        if is_command && call.is_patch() && matcher.contains(&call.own.name) {
            return Vec::from_iter(fits_own(&call.own.name).then_some(Sight::Own));
        }
        let all = (0..views.len()).map(Sight::Translated);
        // `Task` is Claude Code's former name for `Agent`.
        let fitting = all
            .clone()
            .zip(views)
            .filter(|(_, View { name, .. })| fits(name) || name == "Agent" && fits_own("Task"));
        match fitting.map(|(sight, _)| sight).collect::<Vec<_>>() {
            none if none.is_empty()
                && views[0].name != call.own.name
                && fits_own(&call.own.name) =>
            {
                match is_command {
                    true => vec![Sight::Own],
                    false => all.collect(),
                }
            }
            sights => sights,
        }
    }

    pub fn view(&self, contract: Contract, sight: Sight) -> Option<&View> {
        match sight {
            Sight::NoCall => None,
            Sight::Own => Some(&self.call.as_ref()?.own),
            Sight::Translated(index) => self.call.as_ref()?.views(contract).get(index),
        }
    }

    /// Whether the call fits a hook's `if`, such as `Bash(git push *)` or `Edit(src/**)`. In doubt
    /// it does, as in Claude Code.
    pub fn meets(&self, condition: &str, sight: Sight) -> bool {
        let Some(call) = self.call.as_ref() else { return false };
        let (tool, pattern) = match condition.trim().split_once('(') {
            Some((tool, rest)) => (tool, rest.strip_suffix(')').unwrap_or(rest)),
            None => (condition.trim(), "*"),
        };
        let views = match sight {
            Sight::NoCall => &[],
            Sight::Own => call.views(Contract::Claude),
            Sight::Translated(index) => &call.views(Contract::Claude)[index..=index],
        };
        views.iter().any(|view| {
            let is_that_tool = fits_wildcards(tool, &view.name)
                || view.name.starts_with(&format!("{tool}__"))
                || tool == "Edit" && matches!(&*view.name, "Write" | "MultiEdit");
            is_that_tool
                && match (view.text("command"), view.text("file_path")) {
                    (Some(line), _) if view.name == "Bash" => runs_command(line, pattern),
                    (_, Some(path)) => self.is_among(path, pattern),
                    _ => true,
                }
        })
    }

    fn is_among(&self, path: &str, pattern: &str) -> bool {
        let path = absolute(path, &self.folder);
        let fits = |pattern: PathBuf| paths::fits(&pattern, &path);
        match pattern.strip_prefix('/') {
            Some(from_root) if from_root.starts_with('/') => fits(from_root.into()),
            Some(in_project) => fits(self.workspace.join(in_project)),
            None if pattern.contains('/') => {
                [self.workspace, &self.folder].iter().any(|start| fits(absolute(pattern, start)))
            }
            None => fits(Path::new("/**").join(pattern)),
        }
    }
}

fn runs_command(line: &str, pattern: &str) -> bool {
    let pattern =
        pattern.strip_suffix(":*").map_or(pattern.to_owned(), |start| format!("{start} *"));
    let script = Script::read(line, &[]);
    script.is_partial
        || script.commands.iter().flat_map(|command| [&command.words[..], command.unwrapped()]).any(
            |words| {
                let words = words.join(" ");
                fits_wildcards(&pattern, &words) || pattern.strip_suffix(" *") == Some(&words)
            },
        )
}
