//! Resolves an entry's source against the place of its catalogue, which limits what it may name.

use std::path::PathBuf;

use url::Url;

use crate::error::{Error, Result, refuse};
use crate::github::GitHub;
use crate::http::Reach;
use crate::source::{Source, local_path, names_a_file, split_scheme};

pub(super) enum Place {
    Folder(PathBuf),
    Web(Url),
    /// At a commit.
    GitHub(GitHub),
}

impl Place {
    pub fn remote(base: &str) -> Option<Self> {
        match Source::remote(base).ok()?? {
            Source::Url(url, _) => Some(Self::Web(url)),
            Source::GitHub(repository) => Some(Self::GitHub(repository)),
            _ => None,
        }
    }

    pub fn resolve(&self, text: &str) -> Result<Source> {
        let is_local = split_scheme(text).is_some() || text.starts_with('~');
        let source = match (Source::remote(text)?, self) {
            (Some(source), _) => source,
            (None, Self::Folder(folder)) => Source::local(local_path(text, folder)?),
            (None, Self::Web(url)) if !is_local => Source::web(
                url.join(text).map_err(|error| Error::new(format!("its URL is wrong: {error}")))?,
            )?,
            (None, Self::GitHub(repository)) if !is_local && !text.starts_with('/') => {
                let inner = repository.clone().join(text)?;
                // The user chose this repository, and so the host of its files.
                return Ok(if names_a_file(text) {
                    Source::Url(inner.file(), Reach::Chosen)
                } else {
                    Source::GitHub(inner)
                });
            }
            (None, _) => refuse!("a remote catalogue may not name a path on this machine"),
        };
        Ok(match source {
            Source::Url(url, _) => self.reach(&url).map(|reach| Source::Url(url, reach))?,
            Source::Oci(oci, _) => self.reach(oci.api()).map(|reach| Source::Oci(oci, reach))?,
            other => other,
        })
    }

    fn reach(&self, url: &Url) -> Result<Reach> {
        let reach = match self {
            Self::Folder(_) => Reach::Chosen,
            Self::Web(own) => Reach::Chosen.passed_on(own, url),
            Self::GitHub(_) => Reach::PublicOnly,
        };
        reach.check(url).map(|()| reach)
    }
}
