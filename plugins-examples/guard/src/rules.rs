//! What counts as destructive.

use crate::arguments::{Arguments, split_options};
use crate::places::{Place, Places, alternatives};
use crate::{Checked, UNKNOWN};

/// What may be written to under `/dev`.
const HARMLESS_DEVICES: [&str; 12] =
    ["null", "zero", "full", "stdin", "stdout", "stderr", "fd", "tty", "pts", "shm", "tcp", "udp"];

pub fn check(program: &str, words: &[String], places: &Places) -> Checked {
    let arguments = Arguments::new(words);
    let mut operands = arguments.operands.iter();
    // As in `$RM -rf`.
    let may_be_rm =
        program.contains(UNKNOWN) && words.iter().any(|word| word == "-rf" || word == "-fr");
    match if may_be_rm { "rm" } else { program } {
        "rm" if arguments.has("rR", "recursive") => {
            operands.try_for_each(|path| deletion(path, places))
        }
        "chmod" | "chown" | "chgrp" if arguments.has("R", "recursive") => {
            // The first is the mode or the owner, unless that looked like an option.
            let mut paths = operands.skip(usize::from(arguments.operands.len() > 1));
            let allowed = [Place::Workspace, Place::History];
            paths
                .try_for_each(|path| confine("change the owner or mode of", path, &allowed, places))
        }
        "dd" => operands
            .filter_map(|operand| operand.strip_prefix("of="))
            .try_for_each(|path| write(path, places)),
        "tee" | "shred" | "truncate" => operands.try_for_each(|path| write(path, places)),
        "cp" => operands.next_back().map_or(Ok(()), |path| write(path, places)),
        "git" => git(words),
        "shutdown" | "reboot" | "halt" | "poweroff" => {
            Err(format!("`{program}` stops the machine"))
        }
        "mke2fs" | "mkswap" | "wipefs" | "blkdiscard" => Err(format!("`{program}` erases a disk")),
        _ if program.split('.').next() == Some("mkfs") => Err(format!("`{program}` erases a disk")),
        _ => Ok(()),
    }
}

/// Checks the removal of `path` with all that is in it.
pub fn deletion(path: &str, places: &Places) -> Checked {
    confine("recursively delete", path, &[], places)
}

/// Requires `path` to be inside the workspace, or in another place that is `allowed`.
fn confine(action: &str, path: &str, allowed: &[Place], places: &Places) -> Checked {
    for path in alternatives(path)? {
        let what = match places.classify(&path) {
            place if allowed.contains(&place) => continue,
            Place::Inside => continue,
            Place::Workspace => "is the whole workspace",
            Place::History => "is the repository's history",
            Place::Outside => "is not within a project's workspace",
            Place::Unknown => "could be anywhere; write the path out",
        };
        return Err(format!("it would {action} `{path}`, which {what}"));
    }
    Ok(())
}

pub fn write(path: &str, places: &Places) -> Checked {
    let path = places.resolve(path);
    match path.strip_prefix("/dev/").and_then(|rest| rest.split('/').next()) {
        Some(device) if !HARMLESS_DEVICES.contains(&device) => {
            Err(format!("it would overwrite the device {path}"))
        }
        _ => Ok(()),
    }
}

fn git(words: &[String]) -> Checked {
    let (_, words) = split_options(words, "C c git-dir work-tree namespace");
    let Some((verb, words)) = words.split_first() else { return Ok(()) };
    let arguments = Arguments::new(words);
    let Arguments { operands, .. } = &arguments;
    let is_forced = arguments.has("f", "force");
    let takes_all = operands.iter().any(|path| matches!(*path, "." | "./" | ":/" | "*"));
    let harm = match verb.as_str() {
        "push" | "clean" if arguments.has("n", "dry-run") => return Ok(()),
        "push"
            if is_forced
                || arguments.has("", "mirror")
                || operands.iter().any(|target| target.starts_with('+')) =>
        {
            "with force overwrites the remote's history; --force-with-lease is allowed"
        }
        "reset" if arguments.has("", "hard") => "with --hard discards uncommitted work",
        "clean" if is_forced => "with --force deletes untracked files",
        "restore" if arguments.has("S", "staged") && !arguments.has("W", "worktree") => {
            return Ok(());
        }
        "checkout" | "restore" if takes_all => "of every file discards uncommitted work",
        "checkout" | "switch" if is_forced => "with --force discards uncommitted work",
        "stash" if operands.first() == Some(&"clear") => "with `clear` deletes every stash",
        _ => return Ok(()),
    };
    Err(format!("`git {verb}` {harm}"))
}
