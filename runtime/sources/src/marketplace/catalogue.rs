//! Reads Kiki's and Claude Code's catalogues into one kind of entry.

use std::collections::HashSet;

use plugpen_manifest::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::place::Place;
use super::{Marketplace, Relevance};
use crate::checksum;
use crate::error::{Error, Result, refuse};
use crate::source::{Source, names_a_file, split_scheme};

/// A plugin that a marketplace lists. Its texts are the catalogue's own, unescaped.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MarketplaceEntry")]
pub struct Entry {
    /// Its name in the catalogue. The installed id comes from its manifest.
    pub id: String,
    /// Where to fetch it.
    #[schemars(with = "String")]
    pub source: Source,
    /// The checksum of its archive or component.
    pub sha256: Option<String>,
    /// The version that the catalogue states.
    pub version: Option<String>,
    /// Its name for people, or else its id.
    pub display_name: String,
    /// What it does.
    pub description: Option<String>,
    /// Where to read more.
    pub homepage: Option<String>,
    /// What the catalogue claims about who stands behind it.
    pub tier: Tier,
    /// Its keywords, tags and category.
    pub keywords: Vec<String>,
    /// The tasks that it is recommended for.
    #[serde(default, skip_serializing_if = "Relevance::is_empty")]
    pub relevance: Relevance,
    /// Names, descriptions and keywords in other languages, for search.
    #[serde(skip)]
    translations: Vec<String>,
}

/// Who stands behind an entry, according to its catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    /// The catalogue's owner made it.
    Official,
    /// The catalogue's owner chose it.
    Curated,
    /// Neither.
    ThirdParty,
}

impl Entry {
    /// Whether each word is somewhere in its id, names, descriptions or keywords, in any case.
    pub fn matches(&self, words: &str) -> bool {
        let names = [&self.id, &self.display_name].into_iter().chain(&self.description);
        text::has_words(names.chain(&self.keywords).chain(&self.translations), words)
    }
}

pub(super) fn parse(location: &str, json: &str, place: &Place) -> Result<Marketplace> {
    let name = match place {
        Place::Web(url) => crate::http::shown(url),
        _ => location.into(),
    };
    let catalogue: Value = serde_json::from_str(json)
        .map_err(|error| Error::new(format!("{name} is not a marketplace's JSON: {error}")))?;
    let Some(listed) = catalogue["plugins"].as_array() else {
        refuse!("{name} is not a marketplace: it has no \"plugins\" array");
    };
    let reader = Reader { place, plugin_root: string(&catalogue["metadata"], &["pluginRoot"]) };
    let (mut entries, mut warnings, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, value) in listed.iter().enumerate() {
        let id = string(value, &["id", "name"]);
        let problem = match id.map(|id| reader.entry(id, value)) {
            None => "it has no \"id\" or \"name\"".into(),
            Some(Err(error)) => error.to_string(),
            Some(Ok(_)) if !ids.insert(id) => "an earlier entry has the same id".into(),
            Some(Ok(entry)) => {
                entries.push(entry);
                continue;
            }
        };
        let id = id.map(|id| format!(" ({})", text::line(id))).unwrap_or_default();
        warnings.push(format!("entry {}{id} was skipped: {problem}", index + 1));
    }
    Ok(Marketplace { location: location.into(), entries, warnings })
}

struct Reader<'a> {
    place: &'a Place,
    /// Claude Code's folder for sources that are bare names.
    plugin_root: Option<&'a str>,
}

impl Reader<'_> {
    fn entry(&self, id: &str, value: &Value) -> Result<Entry> {
        if let Some(kind) = string(value, &["type"])
            && !matches!(kind, "plugin" | "managed" | "guide")
        {
            refuse!("its type \"{kind}\" is not \"plugin\"");
        }
        let source = self.source(value)?;
        let sha256 = match &value["sha256"] {
            Value::Null => None,
            Value::String(text) => Some(checksum::parse(text)?),
            _ => refuse!("its \"sha256\" is not text"),
        };
        let owned = |keys: &[&str]| string(value, keys).map(str::to_owned);
        let languages = value["localizations"].as_object().into_iter().flat_map(|it| it.values());
        Ok(Entry {
            id: id.into(),
            // As in Kiki, where the entry of a folder or repository may carry its zip's checksum.
            sha256: sha256.filter(|_| source.is_file()),
            source,
            version: owned(&["version"]),
            display_name: owned(&["displayName", "name"]).unwrap_or_else(|| id.into()),
            description: owned(&["description", "shortDescription"]),
            homepage: owned(&["homepage", "websiteURL"]),
            tier: match string(value, &["tier"]) {
                Some("official") => Tier::Official,
                Some("curated") => Tier::Curated,
                _ => Tier::ThirdParty,
            },
            keywords: strings(value, &["keywords", "tags", "category"]),
            relevance: Relevance::deserialize(&value["relevance"]).unwrap_or_default(),
            translations: languages
                .flat_map(|texts| strings(texts, &["displayName", "description", "keywords"]))
                .collect(),
        })
    }

    fn source(&self, entry: &Value) -> Result<Source> {
        if entry["source"].is_object() {
            return repository(&entry["source"]);
        }
        let keys = match self.place {
            Place::Folder(_) => ["source", "url", "downloadUrl", "publishedSource"],
            _ => ["publishedSource", "source", "url", "downloadUrl"],
        };
        let Some(text) = string(entry, &keys) else { refuse!("it has no \"source\"") };
        let is_relative = split_scheme(text).is_none() && !text.starts_with(['/', '~']);
        let is_claude_folder = entry["id"].is_null() && is_relative && !names_a_file(text);
        if is_claude_folder && matches!(self.place, Place::Web(_)) {
            refuse!("a folder cannot be downloaded; name the marketplace's repository instead");
        }
        match self.plugin_root.filter(|_| is_relative && !text.starts_with('.')) {
            Some(root) => self.place.resolve(&format!("{}/{text}", root.trim_end_matches('/'))),
            None => self.place.resolve(text),
        }
    }
}

/// Claude Code's `github`, `url` and `git-subdir` sources.
fn repository(source: &Value) -> Result<Source> {
    let kind = string(source, &["source"]).unwrap_or_default();
    let ("github" | "url" | "git-subdir", Some(name)) = (kind, string(source, &["repo", "url"]))
    else {
        refuse!("its source of kind \"{kind}\" names no Git repository, so it is not supported");
    };
    let url = match split_scheme(name) {
        Some(_) => name.into(),
        None => format!("https://github.com/{}", name.trim_start_matches("git@github.com:")),
    };
    let Some(Source::GitHub(repository)) = Source::remote(&url)? else {
        refuse!("its repository is not on GitHub; clone it and install the folder");
    };
    let top = repository.at(string(source, &["sha", "ref"]))?;
    Ok(Source::GitHub(top.join(string(source, &["path"]).unwrap_or_default())?))
}

/// The first of `keys` that holds more than spaces.
fn string<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().filter_map(|key| object[key].as_str()).map(str::trim).find(|it| !it.is_empty())
}

/// All text under `keys`, alone or in arrays.
fn strings(object: &Value, keys: &[&str]) -> Vec<String> {
    let values = keys.iter().flat_map(|key| match &object[key] {
        Value::Array(items) => items.as_slice(),
        other => std::slice::from_ref(other),
    });
    values.filter_map(Value::as_str).map(str::to_owned).collect()
}
