//! Reads a ChatGPT data export. It is indexed once, and then read a conversation at a time.

mod branch;
mod index;
mod json;
mod losses;
mod message;
mod scan;
#[cfg(test)]
mod tests;

use std::path::Path;

use plugpen_sdk::history::{Items, Listed, Mode, Outline, Source};
use plugpen_sdk::{Result, export};

use crate::index::Index;

struct Export(Index);

impl Source for Export {
    const ID: &str = "export";
    const LABEL: &str = "ChatGPT export";
    const FORMAT_VERSION: &str = "chatgpt-export-v1";

    fn open(folder: &Path) -> Result<Self> {
        Index::of(folder).map(Self)
    }

    fn list(&mut self) -> Result<Vec<Listed>> {
        let listed = |entry: &scan::Entry| Listed {
            external_id: entry.id.clone(),
            title: entry.title.clone(),
        };
        Ok(self.0.entries().map(listed).collect())
    }

    fn probe(&mut self, id: &str) -> Result<Outline> {
        let (entry, span) = self.0.find(id)?;
        let revision = format!("{:032x}", span.hash);
        Ok(Outline { title: entry.title.clone(), revision, bytes: span.length as u64 })
    }

    fn read(&mut self, id: &str, mode: Mode) -> Result<Items> {
        Ok(branch::items(&self.0.read(id)?, mode)?.into())
    }
}

export!(sources = Export);
