//! Writes an archive's entries as plain files and folders, within the limits.
//!
//! Links exist only in memory, so nothing can be written or read through one.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use plugpen_manifest::text;

use super::{MAX_PACKAGE_BYTES, MAX_PACKAGE_ENTRIES, damaged, name};
use crate::error::{IoContext, Result, refuse};

/// As Linux does.
const MAX_LINK_HOPS: usize = 40;
const MAX_WARNINGS: usize = 20;

#[derive(Clone, PartialEq)]
pub(super) enum Item {
    Folder,
    File { executable: bool },
    Link(String),
    Special,
}

pub(super) struct Tree<'a> {
    root: &'a Path,
    stopped: &'a AtomicBool,
    items: BTreeMap<String, Item>,
    /// The name that each folded name stands for.
    folded: HashMap<String, String>,
    entries: usize,
    bytes: u64,
    buffer: Vec<u8>,
    warnings: Vec<String>,
    left_out: usize,
}

impl<'a> Tree<'a> {
    pub fn new(root: &'a Path, stopped: &'a AtomicBool) -> Result<Self> {
        let tree = Self {
            root,
            stopped,
            items: BTreeMap::from([(String::new(), Item::Folder)]),
            folded: HashMap::from([(String::new(), String::new())]),
            entries: 0,
            bytes: 0,
            buffer: vec![0; 64 << 10],
            warnings: Vec::new(),
            left_out: 0,
        };
        tree.check_limits()?;
        fs::create_dir(root).doing("create", root)?;
        Ok(tree)
    }

    pub fn add(&mut self, name: &str, item: Item, contents: &mut dyn Read) -> Result<()> {
        let name = name::clean(name)?;
        if name.split('/').any(|part| part == "__MACOSX") {
            return Ok(());
        }
        if self.items.get(name::parent(&name)) != Some(&Item::Folder) {
            for (end, _) in name.match_indices('/') {
                self.add_folder(&name[..end])?;
            }
        }
        if item == Item::Folder {
            return self.add_folder(&name);
        }
        self.claim(&name, item.clone())?;
        match item {
            Item::File { executable } => return self.write(&name, executable, contents),
            Item::Special => self.leave_out(&name, "is not a regular file"),
            Item::Folder | Item::Link(_) => {}
        }
        Ok(())
    }

    /// Turns the links into copies, now that every target is known, and returns the warnings.
    pub fn finish(mut self) -> Result<Vec<String>> {
        let links = self.items.iter().filter(|(_, item)| matches!(item, Item::Link(_)));
        for link in links.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            self.copy(&link, &link, &mut Vec::new())?;
        }
        if self.left_out > MAX_WARNINGS {
            self.warnings.push(format!("{} more were left out", self.left_out - MAX_WARNINGS));
        }
        Ok(self.warnings)
    }

    fn add_folder(&mut self, name: &str) -> Result<()> {
        if self.items.get(name) == Some(&Item::Folder) {
            return Ok(());
        }
        self.claim(name, Item::Folder)?;
        self.create_folder(name)
    }

    fn claim(&mut self, name: &str, item: Item) -> Result<()> {
        if let Some(other) = self.folded.insert(name::fold(name), name.into()) {
            refuse!(
                "it has the same name twice, \"{other}\" and \"{name}\"; pack it again with names \
                 that differ in more than case or Unicode form"
            );
        }
        self.items.insert(name.into(), item);
        self.entries += 1;
        self.check_limits()
    }

    fn create_folder(&self, name: &str) -> Result<()> {
        fs::create_dir(self.root.join(name)).doing("create", name.as_ref())
    }

    fn write(&mut self, name: &str, executable: bool, contents: &mut dyn Read) -> Result<()> {
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(if executable { 0o700 } else { 0o600 })
            .open(self.root.join(name))
            .doing("create", name.as_ref())?;
        while let length @ 1.. = contents.read(&mut self.buffer).map_err(damaged)? {
            self.bytes += length as u64;
            self.check_limits()?;
            file.write_all(&self.buffer[..length]).doing("write", name.as_ref())?;
        }
        Ok(())
    }

    /// Copies what `from` leads to. `open` holds the folders that are being copied already.
    fn copy(&mut self, from: &str, to: &str, open: &mut Vec<String>) -> Result<()> {
        // The link itself was counted when it was read.
        self.entries += usize::from(!open.is_empty());
        self.check_limits()?;
        let Some(target) = self.resolve(from) else {
            self.leave_out(to, "is a link that leads out of the package or nowhere");
            return Ok(());
        };
        let prefix = format!("{target}/");
        match self.items.get(&target) {
            Some(&Item::File { executable }) => {
                let mut file =
                    File::open(self.root.join(&target)).doing("read", target.as_ref())?;
                self.write(to, executable, &mut file)?;
            }
            Some(Item::Folder)
                if target.is_empty() || from.starts_with(&prefix) || open.contains(&target) =>
            {
                self.leave_out(to, "is a link that leads in a circle");
            }
            Some(Item::Folder) => {
                self.create_folder(to)?;
                let below = self.items.range(prefix.clone()..);
                let children: Vec<_> = below
                    .map_while(|(name, _)| name.strip_prefix(&prefix))
                    .filter(|inner| !inner.contains('/'))
                    .map(str::to_owned)
                    .collect();
                open.push(target);
                for child in children {
                    let copy = name::clean(&format!("{to}/{child}"))?;
                    self.copy(&format!("{prefix}{child}"), &copy, open)?;
                }
                open.pop();
            }
            _ => self.leave_out(to, "is not a regular file"),
        }
        Ok(())
    }

    /// The entry that `name` leads to, if all links on the way stay inside.
    fn resolve(&self, name: &str) -> Option<String> {
        let mut ahead: Vec<&str> = name.rsplit('/').collect();
        let mut here = Vec::new();
        let mut hops = 0;
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." => drop(here.pop()?),
                _ => here.push(part),
            }
            if let Item::Link(target) = self.items.get(&here.join("/"))? {
                hops += 1;
                if hops > MAX_LINK_HOPS || target.starts_with('/') || target.len() > name::MAX_BYTES
                {
                    return None;
                }
                here.pop();
                ahead.extend(target.rsplit('/'));
            }
        }
        Some(here.join("/"))
    }

    fn leave_out(&mut self, name: &str, why: &str) {
        self.left_out += 1;
        if self.left_out <= MAX_WARNINGS {
            self.warnings.push(format!("{} {why}, so it was left out", text::line(name)));
        }
    }

    fn check_limits(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) {
            refuse!("it was interrupted");
        }
        check_count(self.entries)?;
        check_size(self.bytes)
    }
}

pub(super) fn check_count(entries: usize) -> Result<()> {
    if entries > MAX_PACKAGE_ENTRIES {
        refuse!(
            "it is over the fixed limit of {MAX_PACKAGE_ENTRIES} files and folders for a package"
        );
    }
    Ok(())
}

pub(super) fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_PACKAGE_BYTES {
        refuse!("it is over the fixed limit of {} MiB for a package", MAX_PACKAGE_BYTES >> 20);
    }
    Ok(())
}
