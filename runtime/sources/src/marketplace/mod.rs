//! Finds and loads a marketplace's catalogue.

mod catalogue;
mod place;
mod relevance;
mod saved;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use plugpen_manifest::text;
use reqwest::StatusCode;
use serde::Serialize;

use crate::error::{Error, IoContext, Result, refuse};
use crate::fetch::Fetcher;
use crate::http::{Body, Reach, Request, shown};
use crate::source::{Source, local_path};
pub use catalogue::{Entry, Tier};
use place::Place;
pub use relevance::{Relevance, Signals};
use saved::Saved;

/// Kiki's official catalogue.
pub const DEFAULT_MARKETPLACE: &str = "https://x-t-e-r.github.io/kiki-plugins/marketplace.json";

const CATALOGUE_FILES: [&str; 2] = ["marketplace.json", ".claude-plugin/marketplace.json"];
/// Room for some 20,000 entries.
const MAX_CATALOGUE_MIB: u64 = 16;

/// The plugins that a catalogue lists.
#[derive(Clone, Debug, Serialize)]
pub struct Marketplace {
    /// Canonical, so it loads again from any folder.
    pub location: String,
    /// In the catalogue's order, each id once.
    pub entries: Vec<Entry>,
    /// Entries that were skipped, and whether this is a saved copy.
    pub warnings: Vec<String>,
}

impl Fetcher {
    /// Loads a catalogue from a URL, a file, or the folder or GitHub repository that holds it.
    ///
    /// The last good copy of a remote one is kept under `cache`, and used when loading fails.
    pub async fn marketplace(
        &self,
        location: &str,
        base: &Path,
        cache: &Path,
    ) -> Result<Marketplace> {
        let Some(source) = Source::remote(location.trim())? else {
            return read_local(&local_path(location.trim(), base)?);
        };
        let location = source.to_string();
        let loaded = self.download_catalogue(&source).await;
        match loaded.and_then(|saved| Ok((read_remote(&location, &saved)?, saved))) {
            Ok((mut marketplace, saved)) => {
                if let Err(error) = saved.write(&location, cache) {
                    marketplace.warnings.push(format!("no copy was kept for offline use: {error}"));
                }
                Ok(marketplace)
            }
            Err(error) => {
                let Some(saved) = Saved::read(&location, cache) else { return Err(error) };
                let Ok(mut marketplace) = read_remote(&location, &saved) else { return Err(error) };
                let warning = format!("offline, using the copy from {}: {error}", saved.age());
                marketplace.warnings.insert(0, warning);
                Ok(marketplace)
            }
        }
    }

    async fn download_catalogue(&self, source: &Source) -> Result<Saved> {
        let (base, urls) = match source {
            Source::Url(url, _) => (url.to_string(), vec![url.clone()]),
            Source::GitHub(repository) => {
                let pinned = repository.or_default_branch()?.pin(&self.http).await?;
                let files = CATALOGUE_FILES.map(|name| Ok(pinned.clone().join(name)?.file()));
                (pinned.to_string(), files.into_iter().collect::<Result<_>>()?)
            }
            _ => refuse!("{source} cannot be a marketplace; name a URL, a repository or a path"),
        };
        for url in urls {
            let response = self.http.send(&Request::lookup(url.clone(), Reach::Chosen)).await?;
            if response.status() != StatusCode::NOT_FOUND || matches!(source, Source::Url(..)) {
                let bytes = Body::new(response, MAX_CATALOGUE_MIB)?.bytes().await?;
                return Ok(Saved::new(base, decode(&bytes, &shown(&url))?));
            }
        }
        Err(no_catalogue(&source.to_string()))
    }
}

fn read_remote(location: &str, saved: &Saved) -> Result<Marketplace> {
    let place = Place::remote(&saved.base).ok_or_else(|| no_catalogue(location))?;
    catalogue::parse(location, &saved.text, &place)
}

fn read_local(path: &Path) -> Result<Marketplace> {
    let candidates = [path.to_owned()].into_iter().chain(CATALOGUE_FILES.map(|it| path.join(it)));
    let Some(file) = candidates.into_iter().find(|file| file.is_file()) else {
        return Err(no_catalogue(&path.to_string_lossy()));
    };
    let (location, limit) = (file.to_string_lossy(), MAX_CATALOGUE_MIB << 20);
    let mut bytes = Vec::new();
    let read = File::open(&file).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.doing("read", &file)? as u64 > limit {
        refuse!("{location} is over the fixed limit of {MAX_CATALOGUE_MIB} MiB");
    }
    // Claude Code's relative sources start beside its `.claude-plugin` folder.
    let levels = if file.ends_with(CATALOGUE_FILES[1]) { 2 } else { 1 };
    let folder = file.ancestors().nth(levels).unwrap_or(path);
    catalogue::parse(&location, &decode(&bytes, &location)?, &Place::Folder(folder.into()))
}

fn decode(bytes: &[u8], origin: &str) -> Result<String> {
    match text::decode(bytes) {
        Some(text) => Ok(text.into_owned()),
        None => refuse!("{origin} is not a marketplace: it is not text; save it as UTF-8"),
    }
}

fn no_catalogue(location: &str) -> Error {
    let [kiki, claude] = CATALOGUE_FILES;
    Error::new(format!("{location} is not a marketplace: it has no {kiki} or {claude}"))
}
