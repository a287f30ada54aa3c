//! The three kinds of source, and how a name chooses one.

mod component;
mod native;
mod node;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use plugpen_history::{Discovery, FORMATS, Native, Page, Probe, Wanted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Host;
use crate::error::{Error, IoContext, Result};
use crate::package::Digest;
use crate::settings::SETTINGS_FILE;

/// Why a source gave no answer.
pub(super) type Fault = plugpen_history::Error;
pub(super) type Answer<'a, T> = BoxFuture<'a, Result<T, Fault>>;

/// A source that is open on one folder, for one command. It need check nothing that the contract
/// says, and has no deadline of its own to keep: dropping an answer's future cancels it.
pub(super) trait Backend: Send + Sync {
    fn discover<'a>(&'a self, cursor: Option<&'a str>) -> Answer<'a, Discovery>;

    fn probe<'a>(&'a self, wanted: Wanted<'a>) -> Answer<'a, Probe>;

    fn parse<'a>(
        &'a self,
        wanted: Wanted<'a>,
        revision: &'a str,
        cursor: Option<&'a str>,
    ) -> Answer<'a, Page>;

    /// The `externalId` of what the user typed.
    fn name(&self, typed: &str) -> Result<String, Fault> {
        Ok(typed.into())
    }

    /// What a listing could not look into.
    fn problems(&self) -> Vec<String> {
        Vec::new()
    }

    /// A conversation that was probed is not wanted any longer.
    fn forget(&self, _: Wanted) {}
}

/// A source that can be opened.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "HistoryFormat")]
pub struct SourceInfo {
    /// A built-in format, or `PLUGIN/SOURCE`.
    pub format: String,
    /// What people call it.
    pub label: String,
    /// The version of the format that it reads.
    pub format_version: String,
    /// Where its tool keeps conversations.
    pub usual_home: Option<PathBuf>,
}

/// How to open a source.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// The folder to read. The default is the tool's usual one.
    pub home: Option<PathBuf>,
    /// For the format `custom`: a Node module that reads in place of the built-in reader. It runs
    /// with all of the user's rights, so naming it here is consent to that.
    pub trusted_script: Option<PathBuf>,
    /// Whether a list needs real titles, which costs a look into each file.
    pub titles: bool,
}

/// A source that is open on one folder.
#[derive(Clone)]
pub struct Source {
    pub(super) host: Host,
    pub(super) backend: Arc<dyn Backend>,
    /// Two sources with the same one share their imports.
    pub(super) owner: String,
    /// What reads. Other code or other settings may mean another place by the same cursor.
    pub(super) reader: String,
    /// Whether its conversations are read in one process, which a single one of them can end.
    pub(super) shares_process: bool,
    /// How many conversations it can usefully read at once.
    pub(super) at_once: usize,
    /// What it is.
    pub info: SourceInfo,
    /// Its folder, with no links in it.
    pub home: PathBuf,
}

/// With more, the one writer of the database is what they wait for.
const MOST_AT_ONCE: usize = 8;

impl Host {
    /// The built-in formats, and the sources of the plugins that are on.
    pub fn history_sources(&self) -> Result<Vec<SourceInfo>> {
        let built_in = FORMATS.iter().map(|format| SourceInfo {
            format: format.id.into(),
            label: format.label.into(),
            format_version: format.version.into(),
            usual_home: self.0.user_home.as_deref().and_then(format.usual_home),
        });
        let catalogue = self.0.catalogue()?;
        let of_plugins = catalogue.usable().flat_map(|entry| {
            let definitions = entry.plugin.package().into_iter();
            definitions.flat_map(|package| package.manifest.session_sources()).map(|it| {
                SourceInfo {
                    format: format!("{}/{}", entry.record.id, &*it.id),
                    label: it.label.to_string(),
                    format_version: it.format_version.to_string(),
                    usual_home: None,
                }
            })
        });
        Ok(built_in.chain(of_plugins).collect())
    }

    /// Opens a built-in format, or `PLUGIN/SOURCE`, on a folder.
    pub fn open_history(&self, format: &str, opening: Opening) -> Result<Source> {
        let (format, catalogue) = (format.trim().to_lowercase(), self.0.catalogue()?);
        let plugin = format.split_once('/');
        let entry = plugin.map(|(id, _)| catalogue.usable_entry(id)).transpose()?;
        let all = self.history_sources()?;
        let Some(info) = all.iter().find(|info| info.format == format).cloned() else {
            let known: Vec<_> = all.iter().map(|info| info.format.as_str()).collect();
            return Err(Error::NotFound(format!(
                "there is no format {format:?}; use {}",
                known.join(", ")
            )));
        };
        let home = folder(opening.home.as_deref(), &info)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (mut owner, mut at_once) = (format.clone(), cores.min(MOST_AT_ONCE));
        let shares_process =
            opening.trusted_script.is_some() || entry.is_some_and(|it| it.node().is_some());
        let mut reader = env!("CARGO_PKG_VERSION").to_owned();
        if let Some(entry) = entry {
            let settings = std::fs::read(entry.plugin.data.join(SETTINGS_FILE)).unwrap_or_default();
            reader += &format!(" {} {}", entry.record.current.digest, Digest::of(&settings));
        }
        let backend: Arc<dyn Backend> = match (entry.zip(plugin), opening.trusted_script) {
            (None, Some(script)) if format == "custom" => {
                at_once = 2;
                node::open_script(self, &script, &home)?
            }
            (_, Some(_)) => {
                return Err(Error::Invalid("only the format custom takes a script".into()));
            }
            (Some((entry, (_, source))), None) => {
                (owner, at_once) = (format!("{format} from {}", entry.record.source), 2);
                match entry.node() {
                    Some(_) => node::open(self, entry, source, &home)?,
                    None => component::open(self, entry, source, &home)?,
                }
            }
            (None, None) => {
                let built_in = FORMATS.iter().find(|known| known.id == format);
                let built_in = built_in
                    .ok_or_else(|| Error::NotFound(format!("there is no format {format:?}")))?;
                Arc::new(Native::new(built_in, home.clone(), opening.titles))
            }
        };
        Ok(Source {
            host: self.clone(),
            backend,
            owner,
            reader,
            shares_process,
            at_once,
            info,
            home,
        })
    }
}

fn folder(
    given: Option<&Path>,
    SourceInfo { label, usual_home, .. }: &SourceInfo,
) -> Result<PathBuf> {
    let Some(home) = given.or(usual_home.as_deref()) else {
        return Err(Error::Invalid(format!(
            "{label} has no usual folder; name the one that holds its files"
        )));
    };
    if !home.is_dir() {
        return Err(Error::NotFound(format!(
            "{} is not a folder; name the one that holds the files of {label}",
            home.display()
        )));
    }
    home.canonicalize().doing("open", home)
}
