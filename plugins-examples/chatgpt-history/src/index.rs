//! Which files an export has, and where in them each conversation is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use plugpen_sdk::{Context, Result, anyhow, ensure};

use crate::scan::{self, Entry, Span};

pub struct Index {
    folder: PathBuf,
    files: Vec<Indexed>,
    /// Each with the number of its file.
    entries: Vec<(usize, Entry)>,
    by_id: HashMap<String, usize>,
}

struct Indexed {
    path: PathBuf,
    stamp: (u64, SystemTime),
}

impl Index {
    pub fn of(folder: &Path) -> Result<Self> {
        let (files, entries, by_id) = Default::default();
        let mut index = Self { folder: folder.into(), files, entries, by_id };
        for name in names(folder)? {
            let path = folder.join(&name);
            let scanned = stamp(&path).and_then(|stamp| {
                index.files.push(Indexed { path: path.clone(), stamp });
                scan::entries(File::open(&path)?, &name)
            });
            match scanned {
                Ok(entries) => entries.into_iter().for_each(|entry| index.add(entry)),
                Err(error) => index.add(Entry::broken(name, format!("it cannot be read: {error}"))),
            }
        }
        Ok(index)
    }

    /// People keep a merged copy beside the split files. Only a copy that differs is listed again.
    fn add(&mut self, mut entry: Entry) {
        if let Some(&first) = self.by_id.get(&entry.id) {
            let (Ok(span), (_, first)) = (&entry.span, &self.entries[first]) else { return };
            if first.span.as_ref().is_ok_and(|first| first.hash == span.hash) {
                return;
            }
            entry.id = format!("{}~{:08x}", entry.id, span.hash as u32);
        }
        if !self.by_id.contains_key(&entry.id) {
            self.by_id.insert(entry.id.clone(), self.entries.len());
            self.entries.push((self.files.len().saturating_sub(1), entry));
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    /// The conversation as it is now: the export is indexed again if its file has changed.
    pub fn find(&mut self, id: &str) -> Result<(&Entry, &Span)> {
        let (Indexed { path, stamp: then }, ..) = self.locate(id)?;
        if stamp(path).ok() != Some(*then) {
            *self = Self::of(&self.folder)?;
        }
        self.locate(id).map(|(_, entry, span)| (entry, span))
    }

    pub fn read(&self, id: &str) -> Result<Vec<u8>> {
        let (Indexed { path, .. }, _, span) = self.locate(id)?;
        let (mut file, mut bytes) = (File::open(path)?, vec![0; span.length]);
        file.seek(SeekFrom::Start(span.offset))?;
        file.read_exact(&mut bytes).context("its file has changed; import it again")?;
        Ok(bytes)
    }

    fn locate(&self, id: &str) -> Result<(&Indexed, &Entry, &Span)> {
        let number = self.by_id.get(id);
        let number = number.context("the export has no conversation with that id; list them")?;
        let (file, entry) = &self.entries[*number];
        let span = entry.span.as_ref().map_err(|problem| anyhow!("{problem}"))?;
        Ok((&self.files[*file], entry, span))
    }
}

fn stamp(path: &Path) -> std::io::Result<(u64, SystemTime)> {
    let metadata = fs::metadata(path)?;
    Ok((metadata.len(), metadata.modified()?))
}

/// `conversations.json`, `conversations-000.json`, and a browser's `conversations (1).json`.
fn names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let lower = name.to_lowercase();
        let number = lower.strip_prefix("conversations").and_then(|it| it.strip_suffix(".json"));
        if number.is_some_and(|number| !number.contains(char::is_alphabetic)) {
            names.push(name);
        }
    }
    ensure!(
        !names.is_empty(),
        "it has no conversations.json or conversations-000.json; unzip the export, and name that folder"
    );
    names.sort();
    Ok(names)
}
