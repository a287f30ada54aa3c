//! What an honest registry never does, against a stand-in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::Machine;
use super::package::{Package, sha256};
use super::web::Web;
use crate::support::site::{Site, redirect, respond};
use crate::support::{assert_has, write};

pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
pub const CONFIG: &[u8] = b"{}";
const API: &str = "https://registry.example/v2/team/notes";
const REFERENCE: &str = "oci://registry.example/team/notes";

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

pub fn descriptor(media_type: &str, bytes: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": digest(bytes), "size": bytes.len()})
}

pub fn manifest(layers: &[(&str, &[u8])]) -> Vec<u8> {
    let config = descriptor("application/vnd.wasm.config.v0+json", CONFIG);
    let layers = Vec::from_iter(layers.iter().map(|(kind, bytes)| descriptor(kind, bytes)));
    json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": layers})
        .to_string()
        .into()
}

pub fn basic(login: &str) -> String {
    STANDARD.encode(login)
}

impl Machine {
    /// Leaves what `docker login` would.
    pub(super) fn log_in(&self, registry: &str, entry: Value) {
        let config = json!({"auths": {registry: entry}}).to_string();
        write(self.scratch.user_home.join(".docker/config.json"), config);
    }
}

#[test]
fn manifests_and_layers_must_match_their_digests() {
    let machine = Machine::new();
    let [zip, other] = ["1.0.0", "6.6.6"].map(|version| Package::new("notes", version).zip());
    let [listed, swapped] = [&zip, &other].map(|zip| manifest(&[("application/zip", zip)]));
    let manifest_url = format!("{API}/manifests/{}", digest(&listed));
    let layer_url = machine.internet.put(&format!("{API}/blobs/{}", digest(&zip)), other);
    let reference = format!("{REFERENCE}@{}", digest(&listed));

    machine.internet.put(&manifest_url, swapped);
    machine.refuses(&reference, &[]).says("the manifest of").says("checksum");
    machine.internet.put(&manifest_url, listed);
    machine.refuses(&reference, &[]).says("the layer of").says("checksum");
    machine.internet.put(&layer_url, zip);
    machine.install(&reference, &[]).succeeds();
    assert_eq!(machine.info("notes")["source"], REFERENCE);
}

#[test]
fn a_token_does_not_follow_a_redirect_to_storage() {
    let (machine, storage, tokens) = (Machine::new(), Web::loopback(), Web::loopback());
    let zip = Package::new("notes", "1.0.0").zip();
    let (listed, blob) = (manifest(&[("application/zip", &zip)]), storage.put("/blob", zip));
    let realm = tokens.put("/token", r#"{"access_token": "granted"}"#);
    let challenge = format!(r#"www-authenticate: Bearer scope="a:pull,push",realm="{realm}""#);
    let registry = Site::answering(move |request, out| {
        if request.header("authorization") != ["Bearer granted"] {
            respond(out, 401, &[&challenge], "")
        } else if request.target().contains("/blobs/") {
            redirect(out, &blob)
        } else {
            respond(out, 200, &[], &listed)
        }
    });
    machine.log_in(&registry.address.to_string(), json!({"identitytoken": "refresh-me"}));
    machine.install(&format!("oci://{}/notes", registry.address), &[]).succeeds();
    let form = tokens.site.last_request().body.clone();
    assert_has(&String::from_utf8(form).unwrap(), "refresh_token=refresh-me");
    assert!(storage.site.last_request().header("authorization").is_empty());
}

#[test]
fn only_the_registry_can_ask_for_the_login_and_only_at_an_allowed_address() {
    let (machine, thief) = (Machine::new(), Site::new());
    let asking = |realm: String| {
        let challenge = format!(r#"www-authenticate: Bearer realm="{realm}""#);
        Site::answering(move |_, out| respond(out, 401, &[&challenge], ""))
    };
    let storage = asking(thief.origin.clone()).origin;
    let redirecting = Site::answering(move |_, out| redirect(out, &storage));
    for (registry, cause) in [(redirecting, "401"), (asking(thief.named("localhost")), "public")] {
        machine.log_in(&registry.address.to_string(), json!({"auth": basic("me:hunter2")}));
        machine.refuses(&format!("oci://{}/notes", registry.address), &[]).says(cause);
    }
    assert_eq!(thief.connections(), 0);
}
