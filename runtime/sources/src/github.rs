//! Names a commit of a GitHub repository without the API, which limits anonymous callers.

use std::fmt;

use percent_encoding::percent_decode_str;
use reqwest::StatusCode;
use url::Url;

use crate::checksum::is_hex;
use crate::error::{Error, Result, refuse};
use crate::http::{Body, Http, Reach, Request};

/// Each part of a ref's name costs a request.
const MAX_REF_PARTS: usize = 8;
const MAX_FEED_MIB: u64 = 8;
const COMMIT_DIGITS: usize = 40;
const DEFAULT_BRANCH: &str = "HEAD";

/// A repository on GitHub, with an optional ref and subfolder.
#[derive(Clone, Debug, PartialEq)]
pub struct GitHub {
    owner: String,
    repository: String,
    /// Empty for the latest release. Else a ref and then folders, though only GitHub knows whether
    /// the ref's name goes on into the next parts.
    tree: Vec<String>,
}

impl GitHub {
    /// `None` for any URL that is not one of the four forms.
    pub(crate) fn from_url(url: &Url) -> Result<Option<Self>> {
        if !matches!(url.domain(), Some("github.com" | "www.github.com")) || url.port().is_some() {
            return Ok(None);
        }
        let decoded: Vec<_> =
            parts(url.path()).map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
        let path: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        let [owner, repository, rest @ ..] = path.as_slice() else { return Ok(None) };
        let (reference, folder) = match rest {
            [] => (None, String::new()),
            ["tree", reference, folder @ ..] => (Some(reference.to_string()), folder.join("/")),
            ["releases", "tag", tag @ ..] => (Some(tag.join("/")), String::new()),
            ["commit", commit] => (Some(commit.to_string()), String::new()),
            _ => return Ok(None),
        };
        Self::new(owner, repository, reference)?.join(&folder).map(Some)
    }

    fn new(owner: &str, repository: &str, reference: Option<String>) -> Result<Self> {
        let repository = repository.trim_end_matches(".git");
        let is_part = |part: &str| !matches!(part, "" | "." | "..") && !has_control(part);
        let is_name = |name: &str| {
            is_part(name) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !is_name(owner) || !is_name(repository) {
            refuse!("{owner}/{repository} is not the name of a GitHub repository");
        }
        if let Some(reference) = reference.as_ref().filter(|name| !name.split('/').all(is_part)) {
            refuse!("\"{reference}\" is not the name of a branch, tag or commit");
        }
        let tree = reference.into_iter().collect();
        Ok(Self { owner: owner.into(), repository: repository.into(), tree })
    }

    /// The top of the repository at `reference`, or on its default branch.
    pub(crate) fn at(&self, reference: Option<&str>) -> Result<Self> {
        Self::new(&self.owner, &self.repository, Some(reference.unwrap_or(DEFAULT_BRANCH).into()))
    }

    /// Marketplaces are read from the default branch, as Claude Code reads them.
    pub(crate) fn or_default_branch(&self) -> Result<Self> {
        if self.tree.is_empty() { self.at(None) } else { Ok(self.clone()) }
    }

    /// Goes to a relative path. The ref must be set.
    pub(crate) fn join(mut self, path: &str) -> Result<Self> {
        for part in parts(path).filter(|part| *part != ".") {
            match part {
                ".." if self.tree.len() > 1 => drop(self.tree.pop()),
                _ if part == ".." || has_control(part) => {
                    refuse!("{path} is not a path inside the repository");
                }
                _ => self.tree.push(part.into()),
            }
        }
        Ok(self)
    }

    pub(crate) fn folder(&self) -> String {
        self.tree.get(1..).unwrap_or_default().join("/")
    }

    pub(crate) fn identity(&self) -> String {
        let name = format!("github.com/{}/{}", self.owner, self.repository).to_lowercase();
        format!("{name}/{}", self.folder()).trim_end_matches('/').into()
    }

    /// The same place, with a full commit as its ref.
    pub(crate) async fn pin(&self, http: &Http) -> Result<Self> {
        let tree = match self.tree.first() {
            Some(reference) if is_hex(reference, COMMIT_DIGITS) => return Ok(self.clone()),
            Some(_) => self.tree.clone(),
            None => self.at(self.latest_release(http).await?.as_deref())?.tree,
        };
        // Shortest first: GitHub also has a feed for a ref followed by a folder.
        for length in 1..=tree.len().min(MAX_REF_PARTS) {
            let (reference, folder) = tree.split_at(length);
            if let Some(commit) = self.commit(&reference.join("/"), http).await? {
                return self.at(Some(&commit))?.join(&folder.join("/"));
            }
        }
        refuse!(
            "GitHub has no such repository, branch, tag or commit: {self}; check the URL, or \
             clone a private repository and name its folder"
        )
    }

    /// The zip of the whole repository.
    pub(crate) fn archive(&self) -> Request<'static> {
        let path = ["zip"].into_iter().chain(self.tree.first().map(String::as_str));
        Request::download(self.url("codeload.github.com", path), Reach::Chosen)
    }

    /// The file that this names.
    pub(crate) fn file(&self) -> Url {
        self.url("raw.githubusercontent.com", self.tree.iter().map(String::as_str))
    }

    async fn latest_release(&self, http: &Http) -> Result<Option<String>> {
        let url = self.url("github.com", ["releases", "latest"]);
        let response = http.send(&Request::lookup(url, Reach::Chosen)).await?;
        let tag = Self::from_url(response.url())?.and_then(|page| page.tree.into_iter().next());
        // An outage must not pass for "no release", which would install unreleased code.
        if tag.is_none() && response.status() != StatusCode::NOT_FOUND {
            crate::http::successful(response)?;
        }
        Ok(tag)
    }

    async fn commit(&self, reference: &str, http: &Http) -> Result<Option<String>> {
        let feed = format!("commits/{reference}.atom");
        let request = Request::lookup(self.url("github.com", parts(&feed)), Reach::Chosen);
        let response = http.send(&request).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let feed = Body::new(response, MAX_FEED_MIB)?.bytes().await?;
        String::from_utf8_lossy(&feed)
            .split_once("Grit::Commit/")
            .and_then(|(_, rest)| rest.get(..COMMIT_DIGITS))
            .filter(|commit| is_hex(commit, COMMIT_DIGITS))
            .map(|commit| Some(commit.to_owned()))
            .ok_or_else(|| {
                Error::new(format!("{} names no commit; use a /commit/ URL", request.url))
            })
    }

    fn url<'a>(&self, host: &str, path: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = Url::parse(&format!("https://{host}")).expect("the host is a constant");
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend([&self.owner, &self.repository]).extend(path);
        }
        url
    }
}

impl fmt::Display for GitHub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let form = (!self.tree.is_empty()).then_some("tree");
        self.url("github.com", form.into_iter().chain(self.tree.iter().map(String::as_str))).fmt(f)
    }
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !part.is_empty())
}

fn has_control(text: &str) -> bool {
    text.contains(char::is_control)
}
