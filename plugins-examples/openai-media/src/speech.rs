//! `audio/speech`.

use plugpen_sdk::Result;
use plugpen_sdk::http::header;
use plugpen_sdk::media::{Artifact, Failure, Kind, Outcome, Provider, Request, staging_dir};
use plugpen_sdk::serde_json::json;

use crate::api::{self, not_sent, unusable};

const FORMATS: [(&str, &str); 6] = [
    ("mp3", "audio/mpeg"),
    ("opus", "audio/ogg"),
    ("aac", "audio/aac"),
    ("flac", "audio/flac"),
    ("wav", "audio/wav"),
    ("pcm", "audio/pcm"),
];
/// OpenAI's. The API has no way to list them, and another service has its own.
const VOICES: &str = "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse";

pub struct Speech;

impl Provider for Speech {
    const ID: &str = "speech";
    const LABEL: &str = "OpenAI-compatible speech";
    const KINDS: &[Kind] = &[Kind::Tts];

    fn submit(request: Request, model: Option<String>) -> Result<Outcome> {
        Ok(speak(request, model).unwrap_or_else(Outcome::failed))
    }

    fn models() -> Result<Vec<(String, Kind)>> {
        api::models(Kind::Tts)
    }

    fn voices() -> Result<Option<Vec<String>>> {
        Ok(Some(VOICES.split(' ').map(Into::into).collect()))
    }
}

fn speak(request: Request, model: Option<String>) -> Result<Outcome, Failure> {
    let Request::Tts(request) = request else {
        return Err(not_sent("this provider makes only speech"));
    };
    if request.sample_rate_hz.is_some() {
        return Err(not_sent("the API takes no sample_rate_hz; leave it out"));
    }
    let wanted = request.format.as_deref().unwrap_or(FORMATS[0].0);
    let (format, mime) =
        FORMATS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).ok_or_else(
            || not_sent(format!("the format must be one of {:?}", FORMATS.map(|(name, _)| name))),
        )?;
    let known = json!({"input": request.text, "voice": request.voice, "response_format": format});
    let response =
        api::post_json("audio/speech", api::fields(Kind::Tts, model, request.options, known)?)?;
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    if let Some(kind) = kind.filter(|kind| kind.starts_with("text/") || kind.contains("json")) {
        return Err(unusable(format!(
            "the service answered with {kind}, and not with audio; check baseUrl"
        )));
    }
    let path = staging_dir().join(format!("speech.{format}"));
    api::save(response, &path)
        .map_err(|error| unusable(format!("the audio did not arrive whole: {error}")))?;
    Ok(Outcome::complete([Artifact::new(path, mime)]))
}
