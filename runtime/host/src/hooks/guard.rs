//! Keeps a model from managing plugpen, and out of its home.
//!
//! It stops a model that tries in good faith, or is told to by a plugin's text. One with an
//! unrestricted shell can get round it. No reason names a way to allow what it refuses.

use std::path::{Path, PathBuf};

use plugpen_manifest::shell::{Command, Script, program_name};

use super::call::{View, absolute};
use super::contract::Contract;
use super::patch;
use super::paths::{self, MAX_PATH_BYTES};
use super::scene::Scene;
use crate::host::Shared;

const MANAGING: &str = "plugpen blocked this call: only the user decides which plugins are \
    installed or on, and what they may do. Say what you need, and leave it to them.";
const WRITING: &str = "plugpen blocked this call: the files in its home are not to be changed.";
const READING: &str = "plugpen blocked this call: that part of its home holds private data.";
const HISTORY: &str = "plugpen blocked this call: only the user imports conversations, reads \
    them and decides who gets one. Say what you need, and leave it to them.";
const CHATS: &str = "plugpen blocked this call: only the user connects chats and decides who \
    hears from them. To write to a chat that is bound to this session, use the tool SendMessage.";
const MEDIA: &str = "plugpen blocked this call: only the user sets up media sources, and runs or reads \
    jobs from the command line. To make media, use a plugin's tool.";
const UNCHECKED: &str =
    "plugpen blocked this call: the command is too long or too nested to check.";

/// `hook` tells the agent's server which session it is in, and a session has switches of its own.
/// `panel` reaches what a plugin offers only to its user, and `web` prints a token that manages.
#[rustfmt::skip]
const MANAGING_VERBS: &[&str] = &[
    "install", "update", "rollback", "remove", "sync", "migrate", "dev", "grant", "revoke", "trust", "enable",
    "disable", "connect", "disconnect", "hook", "panel", "web",
];
/// What may be read in the home, besides two places in each plugin's data.
#[rustfmt::skip]
const PUBLIC: &[&str] = &["attachments", "audit", "logs", "marketplaces", "installed.json", "trusted.json", "config.toml"];
/// Programs that at most list the paths that they are given.
#[rustfmt::skip]
const LISTERS: &[&str] = &[
    "echo", "printf", "ls", "tree", "find", "du", "stat", "test", "[", "[[", "cd", "pushd", "realpath", "readlink",
    "dirname", "basename",
];
#[rustfmt::skip]
const READERS: &[&str] = &[
    "cat", "head", "tail", "less", "more", "nl", "wc", "grep", "egrep", "fgrep", "rg", "jq", "sed", "awk", "cut",
    "diff", "cmp", "file", "sha256sum", "cp", "rsync", "install",
];
#[rustfmt::skip]
const WRITERS: &[&str] = &[
    "rm", "rmdir", "unlink", "shred", "mv", "ln", "tee", "dd", "touch", "mkdir", "truncate", "chmod", "chown",
    "patch", "ed", "ex", "vi", "vim", "nano",
];

/// The parts of the home.
#[derive(Clone, Copy)]
enum Part {
    /// What any program may be given: a plugin's own files, as skills have scripts, and a chat's.
    Package,
    Public,
    Private,
}

/// What is done to a path.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    List,
    Read,
    Unknown,
    Write,
}

struct Guard<'a> {
    home: &'a Path,
    /// With no links in it.
    folder: PathBuf,
}

type Verdict = Result<(), &'static str>;

/// Why the call must not run, if so.
pub(super) fn objection(host: &Shared, scene: &Scene) -> Option<&'static str> {
    let mut guard = Guard { home: host.home.root(), folder: host.workspace.path.clone() };
    if scene.folder != guard.folder {
        guard.folder = guard.resolve(&scene.folder);
    }
    let views = scene.call.as_ref()?.views(Contract::Claude);
    views.iter().try_for_each(|view| guard.tool(view, host.user_home.as_deref())).err()
}

impl Guard<'_> {
    fn tool(&mut self, view: &View, user_home: Option<&Path>) -> Verdict {
        let usage = match view.name.as_str() {
            "Bash" | "Monitor" | "PowerShell" => return self.shell(view, user_home),
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Use::Write,
            "Read" | "Grep" | "read_many_files" => Use::Read,
            _ => return Ok(()),
        };
        let several = view.input.get("include").and_then(|paths| paths.as_array());
        let paths =
            ["file_path", "notebook_path", "path"].into_iter().filter_map(|key| view.text(key));
        paths
            .chain(several.into_iter().flatten().filter_map(|path| path.as_str()))
            .try_for_each(|path| self.check(&absolute(path, &self.folder), usage))
    }

    fn shell(&mut self, view: &View, user_home: Option<&Path>) -> Verdict {
        if let Some(folder) = view.text("cwd") {
            self.folder = self.resolve(&absolute(folder, &self.folder));
        }
        let (home, user_home) = (self.home.to_string_lossy(), user_home.map(Path::to_string_lossy));
        let known = [("PLUGPEN_HOME", &*home), ("HOME", user_home.as_deref().unwrap_or("~"))];
        let script = Script::read(view.text("command").unwrap_or_default(), &known);
        // A `cd` holds only until the end of its subshell.
        let mut folders = vec![self.folder.clone()];
        for command in &script.commands {
            folders.resize(command.depth, self.folder.clone());
            self.folder = folders.pop().unwrap_or_default();
            self.command(command, known[1].1)?;
            folders.push(self.folder.clone());
        }
        if script.is_partial { Err(UNCHECKED) } else { Ok(()) }
    }

    fn command(&mut self, command: &Command, user_home: &str) -> Verdict {
        command.writes.iter().try_for_each(|path| self.check(path.as_ref(), Use::Write))?;
        command.reads.iter().try_for_each(|path| self.check(path.as_ref(), Use::Read))?;
        let Some((program, arguments)) = command.unwrapped().split_first() else { return Ok(()) };
        let (name, arguments): (_, Vec<_>) =
            (program_name(program), arguments.iter().map(String::as_str).collect());
        let is_looked_up = name.contains(['$', '`']) && name.to_lowercase().contains("plugpen");
        if crate::connect::is_plugpen(name) || is_looked_up {
            let is_only_sought = command.words.starts_with(&["command".into(), "-v".into()]);
            own_command(&arguments, name == "plugpen" && !is_only_sought)?;
        }
        let has = |options: &[&str]| {
            arguments.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
        };
        let usage = match name {
            "sed" | "perl" if arguments.iter().any(|word| is_in_place(word)) => Use::Write,
            "find" if has(&["-delete"]) || arguments.iter().any(|word| WRITERS.contains(word)) => {
                Use::Write
            }
            "find" if has(&["-exec"]) => Use::Read,
            "cp" | "install" if has(&["-t", "--target-directory"]) => Use::Write,
            _ if WRITERS.contains(&name) => Use::Write,
            _ if READERS.contains(&name) => Use::Read,
            _ if LISTERS.contains(&name) => Use::List,
            _ => Use::Unknown,
        };
        let mut operands = arguments.iter().filter_map(|word| match word.split_once('=') {
            Some(("if", _)) if name == "dd" => None,
            Some((option, value)) if !option.contains(['/', ' ']) => Some(value),
            _ => Some(*word).filter(|word| !word.starts_with('-')),
        });
        match name {
            "cd" | "pushd" => {
                self.folder = self.resolve(operands.next().unwrap_or(user_home).as_ref())
            }
            // The first is the pattern.
            "grep" | "egrep" | "fgrep" | "rg" if !has(&["-f", "--file"]) => drop(operands.next()),
            "cp" | "rsync" | "install" => operands
                .next_back()
                .map_or(Ok(()), |target| self.check(target.as_ref(), Use::Write))?,
            "apply_patch" => {
                let patches = arguments.iter().copied().chain([command.input.as_str()]);
                let mut changes = patches.flat_map(patch::changes);
                changes.try_for_each(|change| self.check(change.path.as_ref(), Use::Write))?
            }
            _ if ["python", "node", "perl", "ruby"].iter().any(|start| name.starts_with(start)) => {
                // A path in a program's own text is between quotes.
                let texts = arguments.iter().copied().chain([command.input.as_str()]);
                let strings = texts.flat_map(|text| text.split(['\'', '"']).skip(1));
                let mut paths = strings.filter(|string| string.starts_with(['/', '~']));
                paths.try_for_each(|path| self.check(&absolute(path, &self.folder), usage))?
            }
            _ => {}
        }
        // Most words are no paths, and asking the disk about each would cost more than all the rest.
        let is_inside = self.folder.starts_with(self.home);
        let is_home = |word: &str| self.home.file_name().is_some_and(|name| name == word);
        operands
            .filter(|word| is_inside || usage == Use::Write || word.contains('/') || is_home(word))
            .try_for_each(|path| self.check(path.as_ref(), usage))
    }

    fn check(&self, path: &Path, usage: Use) -> Verdict {
        if usage == Use::List || path.as_os_str().len() > MAX_PATH_BYTES {
            return Ok(());
        }
        let path = self.resolve(path);
        let Ok(inner) = path.strip_prefix(self.home) else { return Ok(()) };
        let names: Vec<_> = inner.iter().filter_map(|name| name.to_str()).collect();
        let part = match names[..] {
            ["packages", ..] | ["data", _, _, "programs", ..] => Part::Package,
            ["data", _, _, "settings.json"] => Part::Public,
            // One attachment or artifact, as a message or a job names it.
            ["im" | "media", "files", _, name] if !name.contains(['*', '?', '[']) => Part::Package,
            [first, ..] if PUBLIC.contains(&first) => Part::Public,
            _ => Part::Private,
        };
        match (usage, part) {
            (Use::Write, _) | (Use::Unknown, Part::Public) => Err(WRITING),
            (_, Part::Private) => Err(READING),
            _ => Ok(()),
        }
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        paths::resolve(&self.folder, path)
    }
}

/// Whether this option of `sed` or `perl` has `-i` in it, after any others that take no value.
fn is_in_place(option: &str) -> bool {
    let is_switch = |c: char| "Ealnprsuwz".contains(c) || c.is_ascii_digit();
    let letters = option.strip_prefix('-').unwrap_or_default();
    letters.trim_start_matches(is_switch).starts_with('i') || letters.starts_with("-in-place")
}

/// Whether plugpen may run with these arguments. With no verb, it opens the manager.
fn own_command(arguments: &[&str], surely_runs: bool) -> Verdict {
    let only_prints = |word: &&str| matches!(*word, "--help" | "-h" | "--version" | "-V");
    let mut is_value = false;
    let words = arguments.iter().copied().filter(|word| {
        let takes_value = matches!(*word, "--workspace" | "--session" | "--client");
        !std::mem::replace(&mut is_value, takes_value) && !word.starts_with('-')
    });
    match &words.collect::<Vec<_>>()[..] {
        [] if surely_runs && !arguments.iter().any(only_prints) => Err(MANAGING),
        ["history", words @ ..] if handles_history(words, arguments) => Err(HISTORY),
        ["im", action, ..] if *action != "help" => Err(CHATS),
        ["media", action, rest @ ..]
            if !matches!(
                (*action, rest),
                ("help" | "voices" | "models", _) | ("sources", [] | ["show", _])
            ) =>
        {
            Err(MEDIA)
        }
        words if manages(words, arguments) => Err(MANAGING),
        _ => Ok(()),
    }
}

/// Whether `history` would run a script, change or print what is stored, or open a folder to a plugin.
fn handles_history(words: &[&str], arguments: &[&str]) -> bool {
    let is_script = |word: &&str| word.starts_with("--script") || word.starts_with("--trust");
    match words {
        [_] if matches!(arguments, [_, _, "--help" | "-h"]) => false,
        _ if arguments.iter().any(is_script) => true,
        ["list" | "preview", format, ..] => format.contains('/'),
        [] | ["list" | "preview" | "formats" | "help", ..] => false,
        _ => true,
    }
}

/// Whether it would install, grant, trust or switch something. `words` are not options.
fn manages(words: &[&str], arguments: &[&str]) -> bool {
    match *words {
        [_] if matches!(arguments, [_, "--help" | "-h"]) => false,
        ["sync"] if arguments.contains(&"--check") => false,
        ["settings", _, "set" | "unset", ..] => true,
        ["mcp", action, ..] => action != "list" && action != "help",
        ["daemon", action, ..] => action != "status" && action != "help",
        ["prerequisites", ..] => arguments.iter().any(|word| word.starts_with("--install")),
        [verb, ..] => MANAGING_VERBS.contains(&verb),
        [] => false,
    }
}
