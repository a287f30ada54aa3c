//! Importing other tools' conversations.

use std::path::PathBuf;

use axum::extract::State;
use plugpen_host::Host;
use plugpen_host::history::{Imports, Listed, Mode, Opening, Preview, Request, SourceInfo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::extract::{Body, Limit, Query};
use super::reply::{Data, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/history/formats", formats, "List the formats that can be imported")
        .get("/history/list", list, "List the conversations in a tool's folder")
        .post("/history/preview", preview, "Say what an import would keep and lose")
        .post("/history/import", import, "Import conversations, or go on after a stop")
}

#[derive(Serialize, JsonSchema)]
struct Formats {
    formats: Vec<SourceInfo>,
}

async fn formats(State(host): State<Host>) -> Reply<Formats> {
    Ok(Data(Formats { formats: host.history_sources()? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FolderQuery {
    /// A built-in format, or `PLUGIN/SOURCE`.
    format: String,
    /// The default is the tool's usual folder.
    home: Option<PathBuf>,
    #[serde(default)]
    offset: usize,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct FolderPage {
    home: PathBuf,
    total: usize,
    conversations: Vec<Listed>,
    /// What could not be looked into.
    problems: Vec<String>,
}

async fn list(State(host): State<Host>, Query(query): Query<FolderQuery>) -> Reply<FolderPage> {
    let opening = Opening { home: query.home, titles: true, ..Opening::default() };
    let source = host.open_history(&query.format, opening)?;
    let listing = source.list().await?;
    Ok(Data(FolderPage {
        home: source.home,
        total: listing.conversations.len(),
        conversations: query.limit.page(listing.conversations, query.offset),
        problems: listing.problems,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ImportQuestion {
    format: String,
    home: Option<PathBuf>,
    /// An `externalId`.
    path: String,
    /// The default is a session.
    mode: Option<Mode>,
}

async fn preview(State(host): State<Host>, Body(asked): Body<ImportQuestion>) -> Reply<Preview> {
    let source =
        host.open_history(&asked.format, Opening { home: asked.home, ..Opening::default() })?;
    Ok(Data(source.preview(&asked.path, asked.mode.unwrap_or(Mode::Session)).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Import {
    format: String,
    home: Option<PathBuf>,
    /// Each is an `externalId`.
    paths: Vec<String>,
    /// The default is a session.
    mode: Option<Mode>,
    /// The revision that a preview gave, if nothing else may be imported.
    revision: Option<String>,
}

async fn import(State(host): State<Host>, Body(asked): Body<Import>) -> Reply<Imports> {
    let Import { format, home, paths, mode, revision } = asked;
    let source = host.open_history(&format, Opening { home, ..Opening::default() })?;
    let (mode, progress) = (mode.unwrap_or(Mode::Session), Box::new(|_| {}));
    let request = Request { paths, mode, revision, progress };
    Ok(Data(source.import(request, std::future::pending()).await?))
}
