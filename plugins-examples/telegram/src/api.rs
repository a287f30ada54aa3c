//! Requests to the Bot API. The host puts the token into their paths.

use std::fmt;
use std::time::Duration;

use plugpen_sdk::http::{self, Request, StatusCode, Url, header};
use plugpen_sdk::im::{Download, MAX_INBOUND_BYTES};
use plugpen_sdk::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const POLL: Duration = Duration::from_secs(50);
const PATIENCE: Duration = Duration::from_secs(20);
const JSON: &str = "application/json";

/// The server's origin.
pub struct Api(String);

#[derive(Deserialize)]
pub struct Answer<T> {
    pub result: T,
}

/// An answer outside 2xx.
#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub pause: Option<Duration>,
    pub description: String,
}

impl Api {
    pub fn new(server: &str) -> Result<Self> {
        let url = Url::parse(server).ok().filter(|url| url.scheme().starts_with("http"));
        let url = url.context("set `server` to a URL, such as https://api.telegram.org")?;
        Ok(Self(url.origin().ascii_serialization()))
    }

    pub fn call<T: DeserializeOwned>(&self, method: &str, parameters: &Value) -> Result<T> {
        self.upload(method, JSON, parameters.to_string().as_bytes())
    }

    pub fn upload<T: DeserializeOwned>(&self, method: &str, form: &str, body: &[u8]) -> Result<T> {
        let answer = serde_json::from_slice(&self.post(method, form, body, PATIENCE)?);
        answer.map(|it: Answer<T>| it.result).context("Telegram's answer is not understood")
    }

    /// Acknowledges the updates before `offset`, waits for more, and gives the answer's JSON.
    pub fn poll(&self, offset: Option<u64>) -> Result<Vec<u8>> {
        let kinds =
            ["message", "edited_message", "channel_post", "edited_channel_post", "callback_query"];
        let mut parameters = json!({"timeout": POLL.as_secs(), "allowed_updates": kinds});
        if let Some(offset) = offset {
            parameters["offset"] = offset.into();
        }
        self.post("getUpdates", JSON, parameters.to_string().as_bytes(), POLL + PATIENCE)
    }

    pub fn download(&self, file_id: &str) -> Result<Download> {
        self.fetch(file_id).or_else(|error| match error.downcast_ref::<Refusal>() {
            Some(it) if it.description.contains("file is too big") => Ok(Download::TooLarge),
            Some(it)
                if it.status == StatusCode::BAD_REQUEST
                    && !it.description.contains("temporarily") =>
            {
                Ok(Download::Unavailable(it.description.clone()))
            }
            _ if http::was_never_sent(&error) => Err(error),
            _ => Ok(Download::unanswered(&error)),
        })
    }

    fn fetch(&self, file_id: &str) -> Result<Download> {
        let file: Value = self.call("getFile", &json!({"file_id": file_id}))?;
        let Some(path) = file["file_path"].as_str() else {
            return Ok(Download::Unavailable("Telegram gives it no address".into()));
        };
        let request = Request::get(format!("{}/file/bot/{path}", self.0)).body("")?;
        Ok(Download::of(http::send_within(request, PATIENCE)?, MAX_INBOUND_BYTES))
    }

    fn post(&self, method: &str, form: &str, body: &[u8], patience: Duration) -> Result<Vec<u8>> {
        let request = Request::post(format!("{}/{method}", self.0));
        let request = request.header(header::CONTENT_TYPE, form).body(body)?;
        let response = http::send_within(request, patience)?;
        let status = response.status();
        ensure!(status.is_success(), Refusal::of(status, &response.json().unwrap_or_default()));
        response.bytes()
    }
}

impl Refusal {
    fn of(status: StatusCode, body: &Value) -> Self {
        let pause = body["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
        Self { status, pause, description: body["description"].as_str().unwrap_or_default().into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let advice = match self.status.as_u16() {
            401 | 404 => ". Check the setting `token`",
            409 => ". Stop the other program that uses this bot, or delete its webhook",
            _ => "",
        };
        write!(out, "Telegram answered {} ({}){advice}", self.status.as_u16(), self.description)
    }
}

impl std::error::Error for Refusal {}
