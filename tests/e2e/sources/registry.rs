//! Installing from a real OCI registry: Debian's `docker-registry`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use rcgen::SigningKey;
use serde_json::{Value, json};

use super::Machine;
use super::oci::{CONFIG, MANIFEST_TYPE, basic, descriptor, digest, manifest};
use super::package::{Package, component};
use crate::support::site::{Site, respond};
use crate::support::{Authority, run, wait_until, write};

const LOGIN: &str = "me:hunter2";
/// [`LOGIN`], from `htpasswd -nbB`.
const HTPASSWD: &str = "me:$2y$05$EKB/ewstbDC/q9qMAUXPqOpZPujLLQdfsIR/tnB/f9h.SlixaaCQy";
const REPOSITORY: &str = "team/notes";

struct Registry {
    process: Child,
    address: String,
    log: PathBuf,
    /// What pushes log in with.
    authorization: String,
}

impl Registry {
    fn start(machine: &Machine, auth: Option<Value>, authorization: String) -> Self {
        let folder = machine.scratch.root.join("registry");
        let mut config = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": folder.join("data")}},
            "http": {"addr": "127.0.0.1:0"},
        });
        if let Some(auth) = auth {
            config["auth"] = auth;
        }
        let config = write(folder.join("config.yml"), config.to_string());
        let log = folder.join("log");
        let output = File::create(&log).unwrap();
        let program = std::env::var_os("DOCKER_REGISTRY").unwrap_or("docker-registry".into());
        let mut command = Command::new(program);
        command.arg("serve").arg(config).stdout(output.try_clone().unwrap()).stderr(output);
        let process = command.spawn().expect("docker-registry is on PATH or in DOCKER_REGISTRY");
        let mut registry = Self { process, address: String::new(), log, authorization };
        wait_until("the registry listens", || {
            let log = fs::read_to_string(&registry.log).unwrap();
            assert!(registry.process.try_wait().unwrap().is_none(), "{log}");
            let found = log.split_once("listening on ").and_then(|(_, rest)| rest.split_once('"'));
            found.map(|(address, _)| registry.address = address.into()).is_some()
        });
        registry
    }

    fn open(machine: &Machine) -> Self {
        Self::start(machine, None, "none".into())
    }

    fn reference(&self, suffix: &str) -> String {
        format!("oci://{}/{REPOSITORY}{suffix}", self.address)
    }

    /// Returns the manifest.
    fn push(&self, tag: &str, layers: &[(&str, &[u8])]) -> Vec<u8> {
        for blob in layers.iter().map(|(_, bytes)| *bytes).chain([CONFIG]) {
            let started = self.send("POST", &format!("/v2/{REPOSITORY}/blobs/uploads/"), "", b"");
            let upload = started.lines().find_map(|line| line.strip_prefix("Location: ")).unwrap();
            let target = format!("{upload}&digest={}", digest(blob));
            self.send("PUT", &target, "application/octet-stream", blob);
        }
        let manifest = manifest(layers);
        self.tag(tag, MANIFEST_TYPE, &manifest);
        manifest
    }

    fn push_notes(&self, tag: &str, version: &str) -> Vec<u8> {
        self.push(tag, &[("application/zip", &Package::new("notes", version).zip())])
    }

    fn tag(&self, tag: &str, media_type: &str, manifest: &[u8]) {
        self.send("PUT", &format!("/v2/{REPOSITORY}/manifests/{tag}"), media_type, manifest);
    }

    fn send(&self, method: &str, target: &str, media_type: &str, body: &[u8]) -> String {
        let Self { address, authorization, .. } = self;
        let head = format!(
            "{method} {target} HTTP/1.0\r\nhost: {address}\r\nauthorization: {authorization}\r\n\
             content-type: {media_type}\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        let (mut socket, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        socket.read_to_string(&mut response).unwrap();
        assert!(
            response.starts_with("HTTP/1.0 20"),
            "{response}{:?}",
            fs::read_to_string(&self.log)
        );
        response
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// A JSON Web Token for pulling and pushing [`REPOSITORY`].
fn token(authority: &Authority) -> String {
    let header = json!({"typ": "JWT", "alg": "ES256", "x5c": [STANDARD.encode(authority.0.der())]});
    let claims = json!({
        "iss": "tests",
        "aud": "registry",
        "exp": UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600,
        "access": [{"type": "repository", "name": REPOSITORY, "actions": ["pull", "push"]}],
    });
    let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    // From a DER sequence of two integers to the two, at 32 bytes each.
    let der = authority.0.key().sign(signed.as_bytes()).unwrap();
    let (first, rest) = der[4..].split_at(der[3].into());
    let halves = [first, &rest[2..]].map(|half| [&[0; 32], half].concat().split_off(half.len()));
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(halves.concat()))
}

fn file(machine: &Machine, name: &str, content: &str) -> PathBuf {
    write(machine.scratch.root.join(name), content)
}

/// No login and a wrong one are refused without being shown, and the right one installs.
fn assert_needs_login(machine: &Machine, registry: &Registry) {
    registry.push_notes("latest", "1.0.0");
    let (reference, advice) =
        (registry.reference(""), format!("docker login {}", registry.address));
    machine.refuses(&reference, &[]).says(&advice);
    let wrong = basic("me:mistyped");
    machine.log_in(&registry.address, json!({"auth": wrong}));
    machine.refuses(&reference, &[]).says(&advice).never_says("mistyped").never_says(&wrong);

    let config = json!({"auths": {&registry.address: {"auth": basic(LOGIN)}}}).to_string();
    let config = file(machine, "docker/config.json", &config);
    let mut install = machine.command(&["install", &reference, "--allow"]);
    run(install.env("DOCKER_CONFIG", config.parent().unwrap()), "").succeeds();
    assert_eq!(machine.info("notes")["version"], "1.0.0");
}

#[test]
#[ignore = "needs docker-registry; run by make test-peers"]
fn peer_a_tag_is_followed_and_a_digest_is_not() {
    let machine = Machine::new();
    let registry = Registry::open(&machine);
    let first =
        registry.reference(&format!("@{}", digest(&registry.push_notes("stable", "1.0.0"))));
    machine.refuses(&registry.reference(":typo"), &[]).says("check the name and the tag");
    machine.install(&registry.reference(":stable"), &[]).succeeds();
    assert_eq!(machine.locked("notes")["source"], first);

    let layer = Package::new("notes", "2.0.0").under("notes").tar_gzip();
    registry.push("stable", &[("application/vnd.oci.image.layer.v1.tar+gzip", &layer)]);
    machine.run(&["update"]).succeeds();
    assert_eq!(machine.info("notes")["version"], "2.0.0");

    machine.install(&first, &[]).succeeds();
    machine.run(&["update"]).succeeds();
    let info = machine.info("notes");
    assert_eq!([&info["version"], &info["source"]], ["1.0.0", &registry.reference("")]);
}

#[test]
#[ignore = "needs docker-registry; run by make test-peers"]
fn peer_a_bare_component_is_named_after_its_repository() {
    let machine = Machine::new();
    let registry = Registry::open(&machine);
    let component = component();
    let inner =
        registry.push("v1", &[("application/wasm", &component), ("text/plain", b"Read me")]);
    let kind = "application/vnd.oci.image.index.v1+json";
    let manifests = [descriptor(MANIFEST_TYPE, &inner)];
    let index = json!({"schemaVersion": 2, "mediaType": kind, "manifests": manifests});
    registry.tag("index", kind, index.to_string().as_bytes());
    for tag in [":v1", ":index"] {
        machine.install(&registry.reference(tag), &["--enable"]).succeeds();
        assert_eq!(machine.run(&["call", "notes", "run", "{}"]).text(), "42");
    }
    registry.push("none", &[("text/plain", b"Read me")]);
    registry.push("two", &[("application/wasm", &component), ("application/zip", b"PK")]);
    for tag in [":none", ":two"] {
        machine.refuses(&registry.reference(tag), &[]).says("exactly one layer");
    }
}

#[test]
#[ignore = "needs docker-registry; run by make test-peers"]
fn peer_basic_login() {
    let machine = Machine::new();
    let auth = json!({"htpasswd": {"realm": "tests", "path": file(&machine, "users", HTPASSWD)}});
    let registry = Registry::start(&machine, Some(auth), format!("Basic {}", basic(LOGIN)));
    assert_needs_login(&machine, &registry);
}

#[test]
#[ignore = "needs docker-registry; run by make test-peers"]
fn peer_bearer_login() {
    let (machine, authority) = (Machine::new(), Authority::new("tokens"));
    let token = token(&authority);
    let granted = json!({"token": token}).to_string();
    let tokens = Site::answering(move |request, out| {
        let knows_login = request.header("authorization") == [format!("Basic {}", basic(LOGIN))];
        if knows_login { respond(out, 200, &[], &granted) } else { respond(out, 401, &[], "") }
    });
    let auth = json!({"token": {
        "realm": tokens.url("/token"),
        "service": "registry",
        "issuer": "tests",
        "rootcertbundle": file(&machine, "tokens.pem", &authority.pem()),
    }});
    assert_needs_login(&machine, &Registry::start(&machine, Some(auth), format!("Bearer {token}")));
    let asked = "/token?scope=repository%3Ateam%2Fnotes%3Apull&service=registry";
    assert_eq!(tokens.last_request().target(), asked);
}
