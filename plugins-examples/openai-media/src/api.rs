//! One paid request, and what is known of it when it fails.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use plugpen_sdk::http::{self, Request, Response, StatusCode, header};
use plugpen_sdk::media::{Failure, Kind, Submission};
use plugpen_sdk::serde_json::{self, Map, Value};
use plugpen_sdk::{Result, settings};

use crate::Settings;

/// An error's page may be a whole site.
const MAX_ERROR_BYTES: u64 = 2000;

pub type Fields = Map<String, Value>;

pub fn not_sent(problem: impl Display) -> Failure {
    Failure::new(Submission::NotSent, "invalid_request", problem)
}

pub fn unusable(problem: impl Display) -> Failure {
    Failure::new(Submission::Accepted, "invalid_response", problem)
}

fn saved_model(kind: Kind) -> Result<Option<String>> {
    let Settings { image_model, speech_model, .. } = settings()?;
    Ok(if kind == Kind::Image { image_model } else { speech_model })
}

/// The service does not say which of its models make what, so this is only the user's.
pub fn models(kind: Kind) -> Result<Vec<(String, Kind)>> {
    Ok(saved_model(kind)?.into_iter().map(|model| (model, kind)).collect())
}

/// A request's body: the provider's own `options`, then its model and those of `known` that are set.
pub fn fields(
    kind: Kind,
    model: Option<String>,
    options: Option<Fields>,
    known: Value,
) -> Result<Fields, Failure> {
    let model = model.or(saved_model(kind).map_err(not_sent)?);
    let model =
        model.ok_or_else(|| not_sent("name a model, or save one as imageModel or speechModel"))?;
    let mut fields = options.unwrap_or_default();
    if fields.keys().any(|key| key.starts_with("stream")) {
        return Err(not_sent(
            "a job's result is a whole file, so its options cannot ask for a stream",
        ));
    }
    fields.insert("model".into(), model.into());
    let set = known.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    fields.extend(set.map(|(key, value)| (key.clone(), value.clone())));
    Ok(fields)
}

pub fn post_json(path: &str, fields: Fields) -> Result<Response, Failure> {
    post(path, ("application/json".into(), Value::Object(fields).to_string().into()))
}

pub fn post(path: &str, (content_type, body): (String, Vec<u8>)) -> Result<Response, Failure> {
    let Settings { base_url, .. } = settings().map_err(not_sent)?;
    let request = Request::post(format!("{}/{path}", base_url.trim_end_matches('/')));
    let request =
        request.header(header::CONTENT_TYPE, content_type).body(body).map_err(not_sent)?;
    let response = http::send(request).map_err(|error| {
        let submission =
            if http::was_never_sent(&error) { Submission::NotSent } else { Submission::Unknown };
        Failure::new(submission, "transport_error", error)
    })?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    // A gateway may give up on a request that the service goes on with.
    let is_refused = status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT;
    let submission = if is_refused { Submission::Rejected } else { Submission::Unknown };
    let message = format!("the service answered {status}: {}", explanation(response));
    Err(Failure::new(submission, &format!("http_{}", status.as_u16()), message))
}

fn explanation(response: Response) -> String {
    let mut body = Vec::new();
    response.take(MAX_ERROR_BYTES).read_to_end(&mut body).ok();
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    json["error"]["message"]
        .as_str()
        .map_or_else(|| String::from_utf8_lossy(&body).into(), Into::into)
}

/// A piece at a time, so that no size costs memory.
pub fn save(mut content: impl Read, path: &Path) -> io::Result<()> {
    let mut file = io::BufWriter::with_capacity(1 << 20, File::create(path)?);
    io::copy(&mut content, &mut file)?;
    io::Write::flush(&mut file)
}
