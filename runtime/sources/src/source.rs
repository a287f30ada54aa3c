//! Reads what the user typed as the place that a plugin comes from.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use serde::{Serialize, Serializer};
use url::Url;

use crate::error::{Error, IoContext, Result, refuse};
use crate::github::GitHub;
use crate::http::{self, Reach};
use crate::oci::Oci;

/// Where a plugin comes from. Its text form parses back to the same place.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A folder or a `.wasm` file.
    Path(PathBuf),
    /// An archive on this machine.
    Archive(PathBuf),
    /// An archive or a component to download.
    Url(Url, Reach),
    /// A repository on GitHub, or a folder in one.
    GitHub(GitHub),
    /// An artifact in an OCI registry.
    Oci(Oci, Reach),
}

impl Source {
    /// Paths, also `~/` and `file://`, are resolved against `base` and made canonical.
    ///
    /// Returns `None` for a bare word that is no existing path, which may be a marketplace's id.
    pub fn parse(text: &str, base: &Path) -> Result<Option<Self>> {
        let text = text.trim();
        if let Some(remote) = Self::remote(text)? {
            return Ok(Some(remote));
        }
        let is_word = !text.is_empty() && !text.contains('/') && text != "~" && !names_a_file(text);
        if is_word && !base.join(text).exists() {
            return Ok(None);
        }
        Ok(Some(Self::local(local_path(text, base)?)))
    }

    /// What consent, grants and secrets are tied to. It stays the same from version to version.
    pub fn identity(&self) -> String {
        match self {
            Self::Path(_) | Self::Archive(_) | Self::Url(..) => self.to_string(),
            Self::GitHub(repository) => repository.identity(),
            Self::Oci(artifact, _) => artifact.identity(),
        }
    }

    /// `None` if `text` names something on this machine.
    pub(crate) fn remote(text: &str) -> Result<Option<Self>> {
        let Some((scheme, rest)) = split_scheme(text) else { return Ok(None) };
        match scheme.to_ascii_lowercase().as_str() {
            "file" => Ok(None),
            "oci" => Ok(Some(Self::Oci(Oci::parse(rest)?, Reach::Chosen))),
            "http" | "https" => {
                let url = Url::parse(text)
                    .map_err(|error| Error::new(format!("the URL is not valid: {error}")))?;
                Self::web(url).map(Some)
            }
            _ => refuse!("{scheme}:// is not supported; use https://, oci:// or a path"),
        }
    }

    pub(crate) fn web(mut url: Url) -> Result<Self> {
        http::check_url(&url)?;
        url.set_fragment(None);
        Ok(GitHub::from_url(&url)?.map_or(Self::Url(url, Reach::Chosen), Self::GitHub))
    }

    pub(crate) fn local(path: PathBuf) -> Self {
        let is_component = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm"));
        if path.is_file() && !is_component { Self::Archive(path) } else { Self::Path(path) }
    }

    /// Whether it is one file, which a checksum can pin.
    pub(crate) fn is_file(&self) -> bool {
        match self {
            Self::Path(path) => path.is_file(),
            Self::Archive(_) | Self::Url(..) => true,
            Self::GitHub(_) | Self::Oci(..) => false,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) | Self::Archive(path) => path.display().fmt(f),
            Self::Url(url, _) => url.fmt(f),
            Self::GitHub(repository) => repository.fmt(f),
            Self::Oci(artifact, _) => artifact.fmt(f),
        }
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(crate) fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.split_once("://").filter(|(scheme, _)| !scheme.contains('/'))
}

/// Whether `text` ends as archives and components do.
pub(crate) fn names_a_file(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    [".zip", ".wasm", ".tar.gz", ".tgz", ".skill"].iter().any(|ending| lower.ends_with(ending))
}

/// The canonical form of a path, a `~/` path or a file URL, which must exist.
pub(crate) fn local_path(text: &str, base: &Path) -> Result<PathBuf> {
    let path = if text.is_empty() {
        refuse!("the source is empty; name a path or a URL")
    } else if split_scheme(text).is_some() {
        match Url::parse(text).ok().and_then(|url| url.to_file_path().ok()) {
            Some(path) => path,
            None => refuse!("a file URL must name a path on this machine, as in file:///path"),
        }
    } else if let Ok(inner) = Path::new(text).strip_prefix("~") {
        let Some(home) = env::home_dir() else { refuse!("HOME is not set; write {text} in full") };
        home.join(inner)
    } else {
        base.join(text)
    };
    if text.starts_with("github.com/") && !path.exists() {
        refuse!("{text} is not a path here; for the repository, write https://{text}");
    }
    path.canonicalize().doing("find", &path)
}
