//! Takes a user through a login in their browser.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use plugpen_sandbox::{Audience, Network};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use url::Url;

use super::discovery::{Discovered, discover};
use super::tokens::Client;
use super::{Tokens, callback, complaint, exchange, unusable};
use crate::Host;
use crate::error::{Error, Result};
use crate::home::random;
use crate::proxy::ServerInfo;
use crate::proxy::fault::Fault;
use crate::proxy::plan::{Plan, Way};
use crate::proxy::server::Server;
use crate::proxy::web::Draft;

/// As in Kimi.
const TIME_TO_LOG_IN: Duration = Duration::from_secs(15 * 60);

/// A login that waits for its user. Dropping it gives up.
pub struct Login {
    host: Host,
    id: String,
    server: Arc<Server>,
    flow: Flow,
}

struct Flow {
    url: Url,
    listener: TcpListener,
    redirect: String,
    state: String,
    verifier: String,
    issuer: Option<String>,
    client: Client,
    tokens: Arc<Tokens>,
}

/// Claude Code's `oauth` object.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    client_id: Option<String>,
    callback_port: Option<u16>,
    auth_server_metadata_url: Option<Url>,
    /// With spaces between them, or as a list.
    #[serde(default)]
    scopes: Value,
}

impl Host {
    /// Starts a login to a plugin's remote server. Show the user [`Login::url`].
    pub async fn begin_login(&self, id: &str, server: &str) -> Result<Login> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let server = entry.server(&self.0, server)?.clone();
        let beginning = async { Flow::begin(Plan::new(&self.0, entry, &server)?, &server).await };
        let flow = beginning.await.map_err(|fault| self.explain(id, &server, fault))?;
        Ok(Login { host: self.clone(), id: id.to_owned(), server, flow })
    }

    /// Deletes the tokens for a plugin's server, and returns whether there were any.
    pub async fn log_out(&self, id: &str, server: &str) -> Result<bool> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        entry.server(&self.0, server)?;
        let mut had_any = false;
        // Each of a package's manifests may have a server of this name.
        for namesake in entry.plugin.servers().iter().filter(|known| known.spec.name == server) {
            if Tokens::forget(&namesake.login_folder()).await? {
                namesake.memory.note_failure(&Fault::NeedsLogin);
                had_any = true;
            }
        }
        Ok(had_any)
    }

    fn explain(&self, id: &str, server: &Server, fault: Fault) -> Error {
        let advice = self.0.advice(id, &fault).map(|advice| format!("; {advice}"));
        Error::Invalid(format!("{} {fault}{}", server.title(), advice.unwrap_or_default()))
    }
}

impl Login {
    /// The page to open. It is always an HTTP or HTTPS address.
    pub fn url(&self) -> &str {
        self.flow.url.as_str()
    }

    /// Waits for the user, saves the tokens, and lists the server's tools with them.
    pub async fn finish(self) -> Result<ServerInfo> {
        let Self { host, id, server, flow } = self;
        flow.finish().await.map_err(|fault| host.explain(&id, &server, fault))?;
        let catalogue = host.0.catalogue()?;
        Ok(host.0.refresh(&catalogue, catalogue.entry(&id)?, &server).await)
    }
}

impl Flow {
    async fn begin(plan: Plan, server: &Server) -> Result<Self, Fault> {
        let (Way::Remote(visit), Some(remote)) = (plan.way, server.spec.remote()) else {
            return Err(unusable("it is a program on this machine"));
        };
        let (is_sse, site) = (visit.is_sse, visit.site().await?);
        let tokens = site.tokens.clone().ok_or_else(|| {
            unusable("its manifest gives it other credentials, and does not ask for OAuth")
        })?;
        let settings = remote.oauth.clone().map(|object| serde_json::from_value(object.into()));
        let settings: Option<Settings> = settings
            .transpose()
            .map_err(|error| unusable(format_args!("\"oauth\" in its manifest: {error}")))?;
        let settings = settings.unwrap_or_default();
        let mut found = discover(&site, is_sse, settings.auth_server_metadata_url).await?;
        let scopes = settings.scopes.as_array().map(|all| all.iter().filter_map(Value::as_str));
        let scopes = scopes.map(|all| all.collect::<Vec<_>>().join(" "));
        found.scope = scopes.or(settings.scopes.as_str().map(str::to_owned)).or(found.scope);
        let methods = found.authority.code_challenge_methods_supported.as_ref();
        if methods.is_some_and(|methods| methods.iter().all(|method| method != "S256")) {
            return Err(unusable("its authorization server does not offer PKCE with S256"));
        }
        let mut url = found.authority.authorization_endpoint.clone();
        site.network.admit(&url, Audience::Public)?;

        let address = (Ipv4Addr::LOCALHOST, settings.callback_port.unwrap_or(0));
        let no_port = |error| unusable(format_args!("port {} is not free: {error}", address.1));
        let listener = TcpListener::bind(address).await.map_err(no_port)?;
        let port = listener.local_addr().map_err(no_port)?.port();
        // A client that was registered for Claude Code has this name in its redirect.
        let name = if settings.client_id.is_some() { "localhost" } else { "127.0.0.1" };
        let redirect = format!("http://{name}:{port}{}", callback::PATH);
        let client = client(&site.network, &found, settings.client_id, &redirect).await?;

        let [state, verifier] = [(); 2].map(|()| URL_SAFE_NO_PAD.encode(random::<32>()));
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &client.id)
            .append_pair("redirect_uri", &redirect)
            .append_pair("state", &state)
            .append_pair("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)))
            .append_pair("code_challenge_method", "S256")
            .append_pair("resource", &found.resource)
            .extend_pairs(found.scope.map(|scope| ("scope", scope)));
        let issuer = found.authority.issuer;
        Ok(Self { url, listener, redirect, state, verifier, issuer, client, tokens })
    }

    async fn finish(self) -> Result<(), Fault> {
        let waiting =
            tokio::time::timeout(TIME_TO_LOG_IN, callback::wait(&self.listener, &self.state));
        let minutes = TIME_TO_LOG_IN.as_secs() / 60;
        let late = |_| unusable(format_args!("the login was not finished in {minutes} minutes"));
        let query = waiting.await.map_err(late)?.map_err(unusable)?;
        if query.get("iss").zip(self.issuer.as_ref()).is_some_and(|(named, own)| named != own) {
            return Err(unusable("the answer came from another authorization server"));
        }
        let refused = || unusable(format_args!("it refused: {}", complaint(&json!(query))));
        let form = [
            ("grant_type", "authorization_code"),
            ("code", query.get("code").ok_or_else(refused)?),
            ("redirect_uri", &self.redirect),
            ("code_verifier", &self.verifier),
        ];
        self.tokens.redeem(&self.client, &form).await
    }
}

/// The client that the manifest names, or else a newly registered one.
async fn client(
    network: &Network,
    Discovered { authority, resource, scope }: &Discovered,
    id: Option<String>,
    redirect: &str,
) -> Result<Client, Fault> {
    let (token_endpoint, resource) = (authority.token_endpoint.clone(), resource.clone());
    let named = |id| Client { token_endpoint, resource, id, secret: None, uses_basic: false };
    if let Some(id) = id {
        return Ok(named(id));
    }
    let endpoint = authority.registration_endpoint.as_ref().ok_or_else(|| {
        unusable(
            "it does not register clients, so its manifest needs \"oauth\": {\"clientId\": ...}",
        )
    })?;
    let offered = authority.token_endpoint_auth_methods_supported.as_deref().unwrap_or_default();
    let method = ["none", "client_secret_post", "client_secret_basic"]
        .into_iter()
        .find(|method| offered.iter().any(|name| name == method))
        .unwrap_or("none");
    let mut request = json!({
        "client_name": "plugpen",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if let Some(scope) = scope {
        request["scope"] = scope.as_str().into();
    }
    let draft = Draft::new(Method::POST, endpoint).body("application/json", request.to_string());
    let (status, answer) = exchange::<Value>(network, draft).await?;
    let answer = answer.unwrap_or_default();
    let id = answer["client_id"].as_str().ok_or_else(|| {
        unusable(format_args!("registering got HTTP status {status}: {}", complaint(&answer)))
    })?;
    let method = answer["token_endpoint_auth_method"].as_str().unwrap_or(method);
    let secret = answer["client_secret"].as_str().map(str::to_owned);
    Ok(Client { secret, uses_basic: method == "client_secret_basic", ..named(id.to_owned()) })
}
