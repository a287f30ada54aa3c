//! OAuth, with the test in the place of the browser.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

use super::mock::{self, JSON};
use super::*;
use crate::support::site::{Request, Site, respond};
use crate::support::{assert_has, assert_lacks, run};

/// What the authorization server knows. Each refresh token works once.
#[derive(Default)]
struct Ledger {
    /// The query of the page that the user was sent to.
    asked: HashMap<String, String>,
    issued: usize,
    access_is_revoked: bool,
    refresh_is_revoked: bool,
    lifetime: Option<u32>,
    /// What the MCP server says that it is, if not itself.
    resource: Option<String>,
}

struct Service {
    scratch: Scratch,
    server: Site,
    authority: Site,
    ledger: Arc<Mutex<Ledger>>,
}

fn origin(request: &Request) -> String {
    format!("http://{}", request.header("host")[0])
}

fn authorize(ledger: &mut Ledger, request: &Request, out: &mut dyn Write) -> io::Result<()> {
    let origin = origin(request);
    let form: HashMap<_, _> = form_urlencoded::parse(&request.body).into_owned().collect();
    let is_valid = match form.get("grant_type").map(String::as_str) {
        Some("authorization_code") => {
            let challenge = URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"]));
            (form["code"].as_str(), &challenge) == ("the-code", &ledger.asked["code_challenge"])
                && form["redirect_uri"] == ledger.asked["redirect_uri"]
        }
        Some(_) => {
            !ledger.refresh_is_revoked
                && form["refresh_token"] == format!("refresh-marker-{}", ledger.issued)
        }
        None => false,
    };
    let document = match request.target() {
        "/.well-known/openid-configuration/tenant" => json!({
            "issuer": format!("{origin}/tenant"),
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
            "code_challenge_methods_supported": ["S256"],
        }),
        "/register" => json!({"client_id": "registered"}),
        "/token"
            if is_valid
                && ["resource", "client_id"].iter().all(|&key| form[key] == ledger.asked[key]) =>
        {
            (ledger.issued, ledger.access_is_revoked) = (ledger.issued + 1, false);
            let [access, refresh] =
                ["access", "refresh"].map(|kind| format!("{kind}-marker-{}", ledger.issued));
            json!({"access_token": access, "refresh_token": refresh, "expires_in": ledger.lifetime.take()})
        }
        "/token" => return respond(out, 400, &[JSON], r#"{"error": "invalid_grant"}"#),
        _ => return respond(out, 404, &[], ""),
    };
    respond(out, 200, &[JSON], document.to_string())
}

impl Service {
    fn new(patch: Value) -> Self {
        let ledger = Arc::new(Mutex::new(Ledger::default()));
        let shared = ledger.clone();
        let authority = Site::answering(move |request, out| {
            authorize(&mut shared.lock().unwrap(), request, out)
        });
        let (shared, issuer) = (ledger.clone(), authority.url("/tenant"));
        let server = Site::answering(move |request, out| {
            let (ledger, origin) = (shared.lock().unwrap(), origin(request));
            let bearer = format!("Bearer access-marker-{}", ledger.issued);
            if request.target() == "/about" {
                let resource = ledger.resource.clone().unwrap_or(format!("{origin}/mcp"));
                let about = json!({"resource": resource, "authorization_servers": [issuer]});
                respond(out, 200, &[JSON], about.to_string())
            } else if request.header("authorization") == [&bearer] && !ledger.access_is_revoked {
                mock::plain(request, out)
            } else {
                let challenge = format!(
                    "www-authenticate: Bearer resource_metadata=\"{origin}/about\", scope=\"read write\""
                );
                respond(out, 401, &[&challenge], "")
            }
        });
        let scratch = Scratch::new();
        install(
            &scratch,
            "demo",
            json!({"main": merged(json!({"url": server.url("/mcp${SUFFIX:-}")}), patch)}),
        );
        scratch.run(&["grant", "demo", "--origin", &authority.origin]).succeeds();
        Self { scratch, server, authority, ledger }
    }

    /// Runs `mcp login` as far as the page that it names.
    fn begin(&self) -> Child {
        let mut command = self.scratch.command(&["mcp", "login", "demo", "main"]);
        let mut login = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(login.stdout.as_mut().unwrap()).lines();
        let page = lines.find_map(|line| Url::parse(&line.unwrap()).ok()).unwrap();
        self.ledger.lock().unwrap().asked = page.query_pairs().into_owned().collect();
        login
    }

    fn asked(&self, key: &str) -> String {
        self.ledger.lock().unwrap().asked[key].clone()
    }

    fn come_back(&self, query: &str) -> String {
        let redirect = Url::parse(&self.asked("redirect_uri")).unwrap();
        let mut browser = TcpStream::connect(("127.0.0.1", redirect.port().unwrap())).unwrap();
        write!(browser, "GET {}?{query} HTTP/1.1\r\nhost: x\r\n\r\n", redirect.path()).unwrap();
        let mut page = String::new();
        browser.read_to_string(&mut page).unwrap();
        page
    }

    fn log_in(&self) {
        let mut login = self.begin();
        assert_has(&self.come_back("code=other&state=wrong"), "400");
        assert_has(&self.come_back(&format!("code=the-code&state={}", self.asked("state"))), "200");
        assert!(login.wait().unwrap().success());
    }

    fn issued(&self) -> usize {
        self.ledger.lock().unwrap().issued
    }
}

#[test]
fn a_login_brings_the_tools_and_a_logout_ends_it() {
    let service = Service::new(json!({}));
    let scratch = &service.scratch;
    assert_eq!(check(scratch)["state"], "needs-auth");
    scratch.run(&["info", "demo"]).says("plugpen mcp login demo main");
    let mut server = scratch.serve();
    assert_eq!(served(&mut server), [""; 0]);

    service.log_in();
    assert_eq!(service.asked("resource"), service.server.url("/mcp"));
    assert_eq!([service.asked("scope"), service.asked("client_id")], ["read write", "registered"]);
    await_tool(&mut server, "demo_head", true);
    let head = server.call("demo_head", json!({})).text();
    assert_has(&head, "authorization: Bearer ***");
    assert_lacks(&head, "marker");
    let files = walkdir::WalkDir::new(&scratch.home).into_iter().map(Result::unwrap);
    let holds_token = |file: &walkdir::DirEntry| {
        fs::read_to_string(file.path()).is_ok_and(|text| text.contains("-marker-"))
    };
    let modes = files
        .filter(holds_token)
        .map(|file| fs::metadata(file.path()).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600]);
    let mut elsewhere = scratch.command(&["call", "demo", "head"]);
    run(elsewhere.env("SUFFIX", "/other"), "").fails().says("log in");

    scratch.run(&["mcp", "logout", "demo", "main"]).succeeds().says("Logged out");
    let refusal = server.call("demo_head", json!({})).error();
    assert_has(&refusal, "needs its user to log in");
    assert_lacks(&refusal, "mcp login");
    assert_eq!(remembered(scratch)["state"], "needs-auth");
}

#[test]
fn processes_renew_a_token_once_between_them() {
    let service = Service::new(json!({}));
    service.ledger.lock().unwrap().lifetime = Some(0);
    service.log_in();
    assert_eq!(service.issued(), 2, "an expired token is renewed before it is used");
    let mut servers = [(); 4].map(|()| service.scratch.serve());
    service.ledger.lock().unwrap().access_is_revoked = true;
    let calls = servers.each_mut().map(|server| server.start_call("demo_head", json!({})));
    for (server, call) in servers.iter_mut().zip(calls) {
        server.finish_call(call).text();
    }
    assert_eq!(service.issued(), 3);

    let mut ledger = service.ledger.lock().unwrap();
    (ledger.access_is_revoked, ledger.refresh_is_revoked) = (true, true);
    drop(ledger);
    assert_has(&servers[0].call("demo_head", json!({})).error(), "log in");
}

#[test]
fn a_named_client_is_not_registered_and_a_refusal_saves_nothing() {
    let service = Service::new(json!({"oauth": {"clientId": "named", "scopes": "little"}}));
    for query in ["error=access_denied", "code=the-code&iss=other"] {
        let mut login = service.begin();
        service.come_back(&format!("{query}&state={}", service.asked("state")));
        assert_eq!((login.wait().unwrap().code(), service.issued()), (Some(1), 0));
    }
    service.log_in();
    assert_eq!([service.asked("scope"), service.asked("client_id")], ["little", "named"]);
    assert!(service.authority.requests().iter().all(|request| request.target() != "/register"));
}

#[test]
fn a_login_goes_to_no_private_address_and_is_for_no_other_server() {
    let service = Service::new(json!({}));
    let log_in = || service.scratch.run(&["mcp", "login", "demo", "main"]).fails();
    service.ledger.lock().unwrap().resource = Some(service.authority.url("/mcp"));
    log_in().says("for another server");
    service.ledger.lock().unwrap().resource = None;
    service.scratch.run(&["revoke", "demo", "--reset"]).succeeds();
    log_in().says("not a public address").says("plugpen grant demo --origin");
    assert_eq!(service.authority.connections(), 0);
}
