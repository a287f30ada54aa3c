//! Starting and stopping, and who may ask.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{INVALID, NO_SUCH_PLUGIN, NOT_FOUND};
use crate::support::http::{Listening, Reply};
use crate::support::{Scratch, assert_has, assert_lacks, wait_until, write};

#[test]
fn every_route_needs_the_token_and_its_own_host_and_origin() {
    let scratch = Scratch::new();
    let web = scratch.web();
    let server = &web.server;
    let mut routes = vec![("GET".to_owned(), "/api/openapi.json".to_owned())];
    for (path, item) in web.document["paths"].as_object().unwrap() {
        let methods = item.as_object().unwrap().keys().map(|method| method.to_uppercase());
        routes.extend(methods.map(|method| (method, path.replace(['{', '}'], ""))));
    }
    assert!(routes.len() > 50, "{routes:?}");
    for (method, path) in &routes {
        let request = || server.request(method, path).body("");
        assert_eq!(request().without("Authorization").send().is(401).json()["code"], 40101);
        request().header("Authorization", &format!("Bearer {}", "0".repeat(64))).send().is(401);
        assert_eq!(request().header("Host", "evil.example").send().is(403).json()["code"], 40301);
        for origin in ["http://evil.example", "null"] {
            request().header("Origin", origin).send().is(403);
        }
        request().header("Origin", &format!("http://{}", server.address)).send().is(200);
    }

    let link = |path: &str| {
        server.request("GET", &format!("{path}?token={}", server.token)).without("Authorization")
    };
    link("/").send().is(200);
    link("/").header("Host", "evil.example").send().is(403);
    link("/api/plugins").send().is(401);
    server.request("GET", "/").without("Authorization").send().is(401);
}

#[test]
fn a_bad_request_is_answered_in_an_envelope_that_names_the_fault() {
    let scratch = Scratch::new();
    let web = scratch.web();
    assert_eq!(web.get("/plugins").data(), json!({"plugins": []}));
    web.get("/plugins/absent").fails(NO_SUCH_PLUGIN, "absent");
    web.post("/plugins/absent:enable", json!({})).fails(NO_SUCH_PLUGIN, "absent");
    web.post("/plugins:preview", json!({"source": 7})).fails(INVALID, "source");
    for path in ["/plugins:preview", "/plugins", "/review"] {
        let mut misspelt = json!({"source": "/a.zip", "sha_256": "0"});
        if path == "/plugins" {
            misspelt["fingerprint"] = "0".into();
        }
        web.post(path, misspelt).fails(INVALID, "sha_256");
    }
    web.get("/audit?limit=1001").fails(INVALID, "1 to 1000");
    web.get("/audit?plugn=a").fails(INVALID, "plugn");
    let garbled = web.server.request("POST", "/api/plugins:preview").body("{").send();
    assert_eq!(garbled.json()["code"], INVALID);
    assert_eq!(
        web.server.post("/api/plugins/a:explode", json!({})).is(404).json()["code"],
        NOT_FOUND
    );
    assert_eq!(web.server.request("DELETE", "/api/plugins").send().is(405).json()["code"], 40501);
    let huge = web.server.request("POST", "/api/plugins").header("Content-Length", "17000000");
    assert_eq!(huge.send().is(413).json()["code"], 41301);
}

#[test]
fn the_browser_is_given_a_private_file_in_place_of_the_token() {
    let scratch = Scratch::new();
    let (programs, noted) = (scratch.root.join("programs"), scratch.root.join("opened"));
    for name in ["xdg-open", "open"] {
        let script = format!("#!/bin/sh\necho \"$@\" > {}\n", noted.display());
        fs::set_permissions(write(programs.join(name), script), Permissions::from_mode(0o755))
            .unwrap();
    }
    let quiet = Listening::start(scratch.web_command(&["--no-open"]).env("PATH", &programs));
    quiet.get("/api/plugins").is(200);
    assert!(!noted.exists());

    let mut server = Listening::start(scratch.web_command(&[]).env("PATH", &programs));
    assert_eq!(server.first_line, format!("http://{}/?token={}", server.address, server.token));
    assert!(server.address.starts_with("127.0.0.1:") && server.token != quiet.token);
    let arguments = || fs::read_to_string(&noted).unwrap_or_default();
    wait_until("the browser is opened", || arguments().ends_with('\n'));
    let arguments = arguments();
    assert_lacks(&arguments, &server.token);
    let page = Path::new(arguments.trim());
    assert_has(&fs::read_to_string(page).unwrap(), &server.first_line);
    assert!(page.starts_with(&scratch.home), "a grant could reach {page:?}");
    assert_eq!(page.metadata().unwrap().permissions().mode() & 0o077, 0);

    let port = server.address.rsplit(':').next().unwrap();
    scratch.run(&["web", "--no-open", "--port", port]).fails().says("choose another");
    server.terminate();
    assert_eq!(server.wait(), Some(0));
    assert!(!page.exists());
}

#[test]
fn work_that_waits_holds_up_neither_other_requests_nor_a_stop() {
    let scratch = Scratch::new();
    let folder = scratch.files("notes", &[("SKILL.md", "---\ndescription: Notes.\n---\nHi")]);
    scratch.install_from(&folder, &[]).succeeds();
    let mut web = scratch.web();
    let post = |path, body| web.server.request("POST", path).json(&body).begin();

    let lock = fs::File::open(scratch.home.join("lock")).unwrap();
    lock.lock().unwrap();
    let switching = post("/api/plugins/notes:enable", json!({}));
    assert_eq!(web.get("/plugins/notes").data()["enabled"], false);
    drop(lock);
    assert_eq!(Reply::read(switching).json()["code"], 0);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let source = format!("http://{}/plugin.zip", silent.local_addr().unwrap());
    let _downloading = post("/api/plugins:preview", json!({"source": source}));
    let _unanswered = silent.accept().unwrap();
    assert_eq!(web.get("/plugins/notes").data()["enabled"], true);
    let began = Instant::now();
    web.server.terminate();
    assert_eq!(web.server.wait(), Some(0));
    assert!(began.elapsed() < Duration::from_secs(15));
}
