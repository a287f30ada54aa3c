//! Requests to the homeserver. The host adds the token.

use std::fmt;
use std::time::Duration;

use plugpen_sdk::http::{self, Method, Request, Response, StatusCode, Url, header};
use plugpen_sdk::im::{Download, MAX_INBOUND_BYTES};
use plugpen_sdk::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// How long a sync waits for news.
pub const POLL: Duration = Duration::from_secs(50);
const PATIENCE: Duration = POLL.saturating_add(Duration::from_secs(20));
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Api(Url);

/// An answer outside 2xx.
#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub pause: Option<Duration>,
    reason: String,
}

impl Api {
    pub fn new(homeserver: &str) -> Result<Self> {
        let url = Url::parse(homeserver).ok().filter(|url| url.scheme().starts_with("http"));
        url.map(Self).context("set `homeserver` to a URL, such as https://matrix.example.org")
    }

    /// Each of `ids` is escaped as one segment, so that no id can lead to another endpoint.
    pub fn url(&self, endpoint: &str, ids: &[&str]) -> Url {
        let (mut url, mut ids) = (self.0.clone(), ids.iter().copied());
        if let Ok(mut path) = url.path_segments_mut() {
            let fill = |part| if part == "{}" { ids.next().unwrap_or_default() } else { part };
            path.pop_if_empty().push("_matrix").extend(endpoint.split('/').map(fill));
        }
        url
    }

    pub fn user_id(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Owner {
            user_id: String,
        }
        Ok(get::<Owner>(self.url("client/v3/account/whoami", &[]), &[])?.user_id)
    }

    pub fn download(&self, mxc: &str) -> Result<Download> {
        let is_name = |name: &str| is_id(name) && !name.contains('/') && !name.starts_with('.');
        let names = mxc.strip_prefix("mxc://").and_then(|rest| rest.split_once('/'));
        let Some((server, id)) = names.filter(|(server, id)| is_name(server) && is_name(id)) else {
            return Ok(Download::Unavailable("its address is not an mxc:// one".into()));
        };
        let url = self.url("client/v1/media/download/{}/{}", &[server, id]);
        match http::send_within(Request::get(url.as_str()).body("")?, DOWNLOAD_PATIENCE) {
            Ok(response) => Ok(Download::of(response, MAX_INBOUND_BYTES)),
            Err(error) if http::was_never_sent(&error) => Err(error),
            Err(error) => Ok(Download::unanswered(&error)),
        }
    }
}

/// Whether a request can name it. One that could never succeed would hold up the stream.
pub fn is_id(text: &str) -> bool {
    (1..=255).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic())
}

pub fn get<T: DeserializeOwned>(mut url: Url, query: &[(&str, &str)]) -> Result<T> {
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    answer(http::send_within(Request::get(url.as_str()).body("")?, PATIENCE)?)
}

/// As [`get`], but gives nothing for what is not there or may not be seen.
pub fn find<T: DeserializeOwned>(url: Url, query: &[(&str, &str)]) -> Result<Option<T>> {
    let is_final = |it: &Refusal| [400, 403, 404].contains(&it.status.as_u16());
    match get(url, query) {
        Err(error) if error.downcast_ref().is_some_and(is_final) => Ok(None),
        other => other.map(Some),
    }
}

pub fn send(method: Method, url: &Url, media_type: &str, body: &[u8]) -> Result<Value> {
    let request = Request::builder().method(method).uri(url.as_str());
    let request = request.header(header::CONTENT_TYPE, media_type).body(body)?;
    answer(http::send_within(request, PATIENCE)?)
}

fn answer<T: DeserializeOwned>(response: Response) -> Result<T> {
    ensure!(response.status().is_success(), Refusal::of(response));
    response.json()
}

impl Refusal {
    fn of(response: Response) -> Self {
        let status = response.status();
        let seconds = response.headers().get(header::RETRY_AFTER);
        let pause = seconds.and_then(|it| it.to_str().ok()?.parse().ok()).map(Duration::from_secs);
        let body: Value = response.json().unwrap_or_default();
        let pause = pause.or(body["retry_after_ms"].as_u64().map(Duration::from_millis));
        let words: Vec<_> =
            ["errcode", "error"].iter().flat_map(|key| body[key].as_str()).collect();
        Self { status, pause, reason: words.join(": ") }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the homeserver answered {} ({})", self.status, self.reason)?;
        if self.status == StatusCode::UNAUTHORIZED {
            write!(out, ". Check the setting `token`")?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}
