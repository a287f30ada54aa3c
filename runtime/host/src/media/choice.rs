//! Which sources a caller has, and which provider gets a request.

use plugpen_manifest::text;
use serde_json::Value;

use super::sources::{Provider, Source};
use super::{MediaKind, Switch};
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::settings::Saved;

/// The sources of one session and workspace.
pub(super) struct Offer<'a> {
    pub sources: Vec<Source<'a>>,
    /// For each plugin whose sources cannot be listed, why.
    pub problems: Vec<String>,
    /// Where defaults are looked for: the user's own settings, then those of Kiki's media plugin.
    defaults: Vec<Saved>,
}

/// The setting that holds the default for `kind`, as Kiki's media plugin names it.
pub(super) fn default_key(kind: MediaKind) -> &'static str {
    match kind {
        MediaKind::Image => "defaultImageProvider",
        MediaKind::Video => "defaultVideoProvider",
        MediaKind::Tts => "defaultTtsProvider",
    }
}

/// An id may be given without its plugin.
pub(super) fn is_called(id: &str, name: &str) -> bool {
    id == name || id.split_once('/').is_some_and(|(_, own)| own == name)
}

impl<'a> Offer<'a> {
    pub fn new(
        home: &Home,
        catalogue: &'a Catalogue,
        is_on: impl Fn(&Entry) -> bool,
    ) -> Result<Self> {
        let defaults = vec![home.media_settings().current()?];
        let mut offer = Self { sources: home.own_sources()?, problems: Vec::new(), defaults };
        let entries: Vec<_> = catalogue.usable().filter(|entry| is_on(entry)).collect();
        // Such a plugin still serves the jobs that it has.
        let is_replaced = |old: &Entry| {
            let mut groups = entries.iter().flat_map(|entry| entry.media_groups());
            old.node().is_some()
                && groups.any(|it| it.legacy_plugin_id.as_ref() == Some(&old.record.id))
        };
        for entry in entries.iter().filter(|entry| !is_replaced(entry)) {
            match catalogue.sources_of(entry) {
                Ok(sources) => offer.sources.extend(sources),
                Err(error) => offer.problems.push(format!("{}: {error}", entry.record.id)),
            }
        }
        // Also of one that is off, so that no other provider takes the place of its default.
        let runners = catalogue.entries.iter().filter(|entry| entry.script_provider().is_some());
        offer.defaults.extend(runners.filter_map(|entry| entry.plugin.settings.current().ok()));
        Ok(offer)
    }

    pub fn providers(&self) -> impl Iterator<Item = (&Source<'a>, &Provider)> + Clone {
        self.sources.iter().flat_map(|source| source.providers.iter().map(move |it| (source, it)))
    }

    /// Those that are on and make `kind`, if one is given.
    pub fn makers(
        &self,
        kind: Option<MediaKind>,
    ) -> impl Iterator<Item = (&Source<'a>, &Provider)> {
        self.providers().filter(move |(source, provider)| {
            source.switch == Switch::On
                && kind.is_none_or(|it| provider.definition.kinds.contains(&it))
        })
    }

    pub fn source(&self, name: &str) -> Result<&Source<'a>> {
        self.only("source", name, self.sources.iter().map(|it| (&it.id, it)))
    }

    pub fn provider(&self, name: &str) -> Result<(&Source<'a>, &Provider)> {
        self.only("provider", name, self.providers().map(|it| (&it.1.id, it)))
    }

    fn only<'b, T>(
        &self,
        noun: &str,
        name: &str,
        all: impl Iterator<Item = (&'b String, T)>,
    ) -> Result<T> {
        let (mut found, others): (Vec<_>, Vec<_>) = all.partition(|(id, _)| is_called(id, name));
        if found.iter().any(|(id, _)| *id == name) {
            found.retain(|(id, _)| *id == name);
        }
        let name = text::head(name, 200);
        let ids =
            |all: &[(&String, T)]| all.iter().take(50).map(|it| it.0.clone()).collect::<Vec<_>>();
        match found.len() {
            1 => Ok(found.remove(0).1),
            0 => Err(self.lacks(format!(
                "there is no media {noun} {name:?} here; there are {:?}",
                ids(&others)
            ))),
            _ => Err(Error::Invalid(format!(
                "{name:?} may be any of {:?}; give its whole id",
                ids(&found)
            ))),
        }
    }

    fn lacks(&self, what: String) -> Error {
        Error::NotFound(self.problems.iter().fold(what, |words, problem| words + "\n" + problem))
    }

    pub fn default(&self, kind: MediaKind) -> Option<&str> {
        let saved = self.defaults.iter().filter_map(|it| it.value(default_key(kind)));
        saved.filter_map(Value::as_str).find(|name| !name.is_empty())
    }

    /// The one that is named, else the default, else the only one. Any choice beyond that could cost money.
    pub fn choose(&self, kind: MediaKind, named: Option<&str>) -> Result<&Provider> {
        if let Some(name) = named.or(self.default(kind)) {
            let (source, provider) = self.provider(name)?;
            source.check()?;
            return provider.check_makes(kind).map(|()| provider);
        }
        let (ready, unready): (Vec<_>, Vec<_>) =
            self.makers(Some(kind)).partition(|(it, _)| it.problem.is_none());
        match (&ready[..], &unready[..]) {
            ([(_, only)], _) if self.problems.is_empty() => Ok(only),
            ([], [(source, only)]) => source.check().map(|()| *only),
            ([], _) => Err(self.lacks(format!("no media source is ready for {kind}; the user can set one up with `plugpen media sources`"))),
            _ => Err(Error::ChoiceNeeded(ready.iter().map(|(_, it)| it.id.clone()).collect())),
        }
    }
}

impl Provider {
    pub fn check_makes(&self, kind: MediaKind) -> Result<()> {
        let makes = self.definition.kinds.contains(&kind);
        makes
            .then_some(())
            .ok_or_else(|| Error::Invalid(format!("{} takes no {kind} request", self.id)))
    }
}
