//! Pulls manifests and layers, as the OCI distribution specification describes.

use reqwest::{Response, StatusCode};
use serde::Deserialize;
use url::Url;

use super::{Oci, login, sha256_of};
use crate::checksum;
use crate::error::{Error, Result, refuse};
use crate::http::{Body, Http, Reach, Request};

/// The size that the specification asks registries to accept.
const MAX_MANIFEST_MIB: u64 = 4;
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";
/// How the media types of usable layers end. `zip` also covers `tar+gzip` and Docker's `tar.gzip`.
const LAYER_ENDINGS: [&str; 3] = ["/wasm", "+wasm", "zip"];

/// An image manifest, which has layers, or an index, which has manifests.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    layers: Vec<Descriptor>,
    manifests: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
    platform: serde_json::Value,
}

pub(crate) struct Registry<'a> {
    http: &'a Http,
    artifact: &'a Oci,
    reach: Reach,
    authorization: Option<String>,
}

impl<'a> Registry<'a> {
    pub fn new(http: &'a Http, artifact: &'a Oci, reach: Reach) -> Self {
        Self { http, artifact, reach, authorization: None }
    }

    /// The artifact by digest, and the checksum of the layer that holds the plugin.
    pub async fn find_layer(&mut self) -> Result<(Oci, String)> {
        let artifact = self.artifact;
        let (mut manifest, sha256) = self.manifest(&artifact.reference).await?;
        if !manifest.manifests.is_empty() {
            let is_alone = manifest.manifests.len() == 1;
            let Some(inner) = only(&manifest.manifests, |inner| {
                is_alone || inner.platform["architecture"] == "wasm"
            }) else {
                refuse!("{artifact} is an index with no single wasm manifest; name one by digest");
            };
            manifest = self.manifest(&format!("sha256:{inner}")).await?.0;
        }
        let Some(layer) = only(&manifest.layers, |layer| {
            LAYER_ENDINGS.iter().any(|ending| layer.media_type.ends_with(ending))
        }) else {
            refuse!(
                "{artifact} is not a plugin: it needs exactly one layer of type application/wasm, \
                 application/zip or tar+gzip"
            );
        };
        Ok((Oci { reference: format!("sha256:{sha256}"), ..artifact.clone() }, layer.into()))
    }

    pub async fn blob(&mut self, sha256: &str) -> Result<Response> {
        let url = self.url(&format!("blobs/sha256:{sha256}"));
        self.get(Request::download(url, self.reach)).await
    }

    async fn manifest(&mut self, reference: &str) -> Result<(Manifest, String)> {
        let request = Request::lookup(self.url(&format!("manifests/{reference}")), self.reach);
        let response = self.get(Request { accept: MANIFEST_TYPES, ..request }).await?;
        if response.status() == StatusCode::NOT_FOUND {
            refuse!("the registry has no {}; check the name and the tag", self.artifact);
        }
        let bytes = Body::new(response, MAX_MANIFEST_MIB)?.bytes().await?;
        let (what, sha256) = (format!("the manifest of {}", self.artifact), checksum::of(&bytes));
        checksum::verify(&what, &sha256, sha256_of(reference))?;
        let manifest = serde_json::from_slice(&bytes)
            .map_err(|error| Error::new(format!("{what} is not valid: {error}")))?;
        Ok((manifest, sha256))
    }

    /// Logs in when the registry asks, which it may do again once a token has expired.
    async fn get(&mut self, request: Request<'_>) -> Result<Response> {
        let first = Request { authorization: self.authorization.as_deref(), ..request };
        let response = self.http.send(&first).await?;
        // A host that was only redirected to has no say in where credentials go.
        let is_own = response.url().origin() == self.artifact.api.origin();
        if !is_own || !login::is_denial(&response) {
            return Ok(response);
        }
        let authorization = login::answer(self.http, self.artifact, self.reach, &response).await?;
        let second = Request { authorization: Some(&authorization), ..first };
        let response = self.http.send(&second).await?;
        if login::is_denial(&response) {
            return Err(login::denied(self.artifact));
        }
        self.authorization = Some(authorization);
        Ok(response)
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.artifact.api.clone();
        url.set_path(&format!("/v2/{}/{path}", self.artifact.repository));
        url
    }
}

/// The checksum of the one descriptor that fits.
fn only(descriptors: &[Descriptor], fits: impl Fn(&Descriptor) -> bool) -> Option<&str> {
    let mut fitting = descriptors.iter().filter(|descriptor| fits(descriptor));
    sha256_of(&fitting.next().filter(|_| fitting.next().is_none())?.digest)
}
