//! The files that media jobs made. They are a plugin's bytes, so no browser may run them.

use std::fs::File;
use std::io::{self, Read};

use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use futures_util::stream::try_unfold;
use plugpen_host::{Error, Host};
use schemars::JsonSchema;
use serde::Deserialize;

use super::api::Api;
use super::extract::Path;
use super::reply::Failure;

const CHUNK_BYTES: usize = 256 << 10;
const RASTER_IMAGES: [&str; 5] = ["png", "jpeg", "gif", "webp", "avif"];

pub(super) fn routes(api: Api) -> Api {
    api.get("/media/jobs/{id}/files/{file_id}", download, "Get the bytes of a job's file")
}

#[derive(Deserialize, JsonSchema)]
struct FilePath {
    id: String,
    file_id: String,
}

struct Download {
    file: File,
    bytes: u64,
    mime: String,
}

async fn download(
    State(host): State<Host>,
    Path(path): Path<FilePath>,
) -> Result<Download, Failure> {
    let mut artifacts = host.media_job(&path.id).await?.artifacts.into_iter();
    let found = artifacts.find(|artifact| artifact.file_id == path.file_id);
    let (path, mime) = found.and_then(|it| Some((it.saved_to?, it.mime))).ok_or_else(|| {
        Error::NotFound("the job has no such file; its artifacts name those that it has".into())
    })?;
    let opened = File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (bytes, file) = opened.map_err(|cause| Error::Io { action: "read", path, cause })?;
    Ok(Download { file, bytes, mime })
}

/// A page that makes a `blob:` URL of an SVG or of HTML would give it its own origin.
fn inert(mime: &str) -> &str {
    let is_plain = |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-');
    match mime.split_once('/') {
        Some(("image", name)) if RASTER_IMAGES.contains(&name) => mime,
        Some(("audio" | "video", name)) if is_plain(name) => mime,
        _ => "application/octet-stream",
    }
}

async fn next_chunk(mut rest: io::Take<File>) -> io::Result<Option<(Vec<u8>, io::Take<File>)>> {
    let read = move || {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        rest.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk)?;
        Ok((!chunk.is_empty()).then_some((chunk, rest)))
    };
    tokio::task::spawn_blocking(read).await?
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_TYPE, inert(&self.mime)),
            (CONTENT_LENGTH, &self.bytes.to_string()),
            (CONTENT_DISPOSITION, "attachment"),
            (CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (CACHE_CONTROL, "no-store"),
        ];
        let chunks = try_unfold(self.file.take(self.bytes), next_chunk);
        (headers, Body::from_stream(chunks)).into_response()
    }
}

impl OperationOutput for Download {
    type Inner = Bytes;

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        Bytes::inferred_responses(context, operation)
    }
}
