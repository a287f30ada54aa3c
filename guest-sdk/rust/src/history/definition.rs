//! What the host asks of a plugin's session sources, answered from the [`Source`] trait.
#![allow(missing_docs, reason = "only the macros use these")]

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::pages::Pages;
use super::{Items, Listed, Mode, Outline, Source};
use crate::__private::source_bindings::exports::plugpen::plugin::session_sources as wit;
use crate::text::cut;
use crate::{context, settings};

const MAX_ENTRIES: usize = 100;
const MAX_TITLE: usize = 500;
/// The host reads two conversations at once. One that it gave up is dropped in time.
const MAX_READINGS: usize = 4;

/// What `export!` records about a source.
pub struct Definition {
    id: &'static str,
    label: &'static str,
    format_version: &'static str,
    open: fn(&Path) -> Result<Box<dyn Reader>>,
}

impl Definition {
    pub const fn of<S: Source>() -> Self {
        Self {
            id: S::ID,
            label: S::LABEL,
            format_version: S::FORMAT_VERSION,
            open: |folder| Ok(Box::new(S::open(folder)?)),
        }
    }
}

/// A [`Source`] of any type.
trait Reader {
    fn list(&mut self) -> Result<Vec<Listed>>;
    fn probe(&mut self, id: &str) -> Result<Outline>;
    fn read(&mut self, id: &str, mode: Mode) -> Result<Items>;
}

impl<S: Source> Reader for S {
    fn list(&mut self) -> Result<Vec<Listed>> {
        Source::list(self)
    }

    fn probe(&mut self, id: &str) -> Result<Outline> {
        Source::probe(self, id)
    }

    fn read(&mut self, id: &str, mode: Mode) -> Result<Items> {
        Source::read(self, id, mode)
    }
}

struct Opened {
    reader: Box<dyn Reader>,
    listing: Option<Vec<Listed>>,
    /// Each with its conversation's id, mode and revision, the latest last.
    readings: Vec<((String, Mode, String), Pages)>,
}

thread_local! {
    /// The host gives an instance only ever one source and one folder.
    static OPENED: RefCell<Option<Opened>> = const { RefCell::new(None) };
}

/// What `export!` records about a plugin's sources.
pub struct Sources(pub &'static [Definition]);

impl Sources {
    /// The definitions for the manifest, as JSON. It panics as a tool's does.
    pub fn describe(&self, settings_schema: Option<fn() -> Value>) -> String {
        let sources = self.0.iter().map(|source| {
            json!({"id": source.id, "label": source.label, "formatVersion": source.format_version})
        });
        settings::beside(json!({ "sessionSources": sources.collect::<Value>() }), settings_schema)
    }

    pub fn discover(
        &self,
        source: &str,
        home: &str,
        cursor: Option<&str>,
    ) -> Result<wit::Discovery, String> {
        self.with(source, home, |opened| {
            let start = position(cursor)? as usize;
            let listing = match opened.listing.take().filter(|_| start > 0) {
                Some(listing) => listing,
                None => opened.reader.list()?,
            };
            let entries = listing.iter().skip(start).take(MAX_ENTRIES).cloned();
            let entries = entries.map(|it| Listed { title: cut(it.title, MAX_TITLE), ..it });
            let (entries, end) = (entries.collect(), start.saturating_add(MAX_ENTRIES));
            let cursor = (end < listing.len()).then(|| end.to_string());
            opened.listing = cursor.is_some().then_some(listing);
            Ok(wit::Discovery { entries, cursor })
        })
    }

    pub fn probe(&self, source: &str, home: &str, id: &str) -> Result<wit::Outline, String> {
        let Outline { title, revision, bytes } =
            self.with(source, home, |opened| opened.reader.probe(id))?;
        let (title, status) = (cut(title, MAX_TITLE), wit::Status::Partial);
        Ok(wit::Outline { revision, title, status, losses: Vec::new(), total_bytes: bytes })
    }

    pub fn parse(
        &self,
        source: &str,
        home: &str,
        wanted: (String, Mode, String),
        cursor: Option<&str>,
    ) -> Result<wit::Page, String> {
        self.with(source, home, |Opened { reader, readings, .. }| {
            let start = position(cursor)?;
            let begun = readings.iter().position(|it| it.0 == wanted && it.1.position == start);
            let mut pages = match begun {
                Some(index) => readings.remove(index).1,
                None => Pages::new(reader.read(&wanted.0, wanted.1)?, start)?,
            };
            let page = pages.next()?;
            if page.cursor.is_some() {
                readings.push((wanted, pages));
                readings.drain(..readings.len().saturating_sub(MAX_READINGS));
            }
            Ok(page)
        })
    }

    fn with<T>(
        &self,
        source: &str,
        home: &str,
        step: impl FnOnce(&mut Opened) -> Result<T>,
    ) -> Result<T, String> {
        let result = OPENED.with_borrow_mut(|slot| match slot {
            Some(opened) => step(opened),
            None => {
                let definition = self.0.iter().find(|it| it.id == source).with_context(|| {
                    format!(
                        "the component has no source `{source}`, so its manifest is out of date"
                    )
                })?;
                context::enter_workspace();
                let reader = (definition.open)(home.as_ref())?;
                step(slot.insert(Opened { reader, listing: None, readings: Vec::new() }))
            }
        });
        result.map_err(|error| format!("{error:#}"))
    }
}

fn position(cursor: Option<&str>) -> Result<u64> {
    cursor.map_or(Ok(0), str::parse).context("its cursor is not one that this source gave")
}
