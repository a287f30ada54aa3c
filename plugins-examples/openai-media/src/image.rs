//! `images/generations` and `images/edits`.

use std::fs;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use plugpen_sdk::http::{self, Form};
use plugpen_sdk::media::{
    Artifact, Failure, Handle, Kind, Outcome, Provider, Reference, Request, staging_dir,
};
use plugpen_sdk::serde_json::{self, Value, json};
use plugpen_sdk::{Context, Error, Result, bail};
use serde::{Deserialize, Serialize};

use crate::api::{self, Fields, not_sent, unusable};

pub struct Images;

#[derive(Deserialize)]
struct Answer {
    data: Vec<Image>,
    usage: Option<Value>,
}

#[derive(Serialize, Deserialize)]
struct Image {
    b64_json: Option<String>,
    url: Option<String>,
    revised_prompt: Option<String>,
}

/// What has been paid for and has yet to be fetched.
const LINKS_FILE: &str = "links.json";

impl Provider for Images {
    const ID: &str = "image";
    const LABEL: &str = "OpenAI-compatible images";
    const KINDS: &[Kind] = &[Kind::Image];

    fn submit(request: Request, model: Option<String>) -> Result<Outcome> {
        Ok(draw(request, model).unwrap_or_else(Outcome::failed))
    }

    /// Some services answer with links. Fetching them here lets a failed download be tried again.
    fn poll(_: Handle) -> Result<Outcome> {
        let images: Vec<Image> =
            serde_json::from_slice(&fs::read(staging_dir().join(LINKS_FILE))?)?;
        let (artifacts, problem) = save_all(images);
        problem.map_or(Ok(Outcome::complete(artifacts)), Err)
    }

    fn models() -> Result<Vec<(String, Kind)>> {
        api::models(Kind::Image)
    }
}

fn draw(request: Request, model: Option<String>) -> Result<Outcome, Failure> {
    let Request::Image(request) = request else {
        return Err(not_sent("this provider makes only images"));
    };
    if request.aspect_ratio.is_some() {
        return Err(not_sent("the API takes no aspect_ratio; give a size, such as 1536x1024"));
    }
    let format = request.format.map(|it| it.to_lowercase().replace("jpg", "jpeg"));
    let known = json!({"prompt": request.prompt, "n": request.count, "size": request.size, "output_format": format});
    let fields = api::fields(Kind::Image, model, request.options, known)?;
    let response = match (request.images.unwrap_or_default(), request.mask) {
        (images, None) if images.is_empty() => api::post_json("images/generations", fields)?,
        (images, Some(_)) if images.is_empty() => return Err(not_sent("a mask needs an image")),
        (images, mask) => {
            api::post("images/edits", edit_form(&fields, &images, mask).map_err(not_sent)?)?
        }
    };
    let Answer { data, usage } = response.json().map_err(unusable)?;
    let outcome = if data.iter().all(|image| image.b64_json.is_some()) {
        match save_all(data) {
            (artifacts, None) => Outcome::complete(artifacts),
            (artifacts, Some(problem)) => {
                Outcome::failed(unusable(problem)).with_artifacts(artifacts)
            }
        }
    } else {
        fs::write(staging_dir().join(LINKS_FILE), json!(data).to_string()).map_err(unusable)?;
        Outcome::pending(Handle::new(), Duration::ZERO)
    };
    Ok(outcome.with_usage(usage.into()))
}

fn edit_form(
    fields: &Fields,
    images: &[Reference],
    mask: Option<Reference>,
) -> Result<(String, Vec<u8>)> {
    let mut form = Form::default();
    for (key, value) in fields {
        form.text(key, value.as_str().map_or_else(|| value.to_string(), Into::into));
    }
    let field = if images.len() == 1 { "image" } else { "image[]" };
    for (field, reference) in
        images.iter().map(|it| (field, it)).chain(mask.iter().map(|it| ("mask", it)))
    {
        let Reference::Path(path) = reference else {
            bail!("this provider takes an input by its path or file_id")
        };
        let bytes = fs::read(path)?;
        let (extension, mime) = kind_of(&bytes).context("an input is not an image")?;
        form.file(field, &format!("input.{extension}"), mime, &bytes);
    }
    Ok(form.finish())
}

/// All that could be saved, and why the first of the others could not.
fn save_all(images: Vec<Image>) -> (Vec<Artifact>, Option<Error>) {
    let artifacts = (1..).zip(images).map(|(number, Image { b64_json, url, revised_prompt })| {
        let bytes = match (b64_json, url) {
            (Some(encoded), _) => BASE64.decode(encoded)?,
            (None, url) => {
                http::get(url.context("the service gave no image")?)?.error_for_status()?.bytes()?
            }
        };
        let (extension, mime) = kind_of(&bytes).context("what the service gave is not an image")?;
        let path = staging_dir().join(format!("image-{number}.{extension}"));
        fs::write(&path, bytes)?;
        let mut artifact = Artifact::new(path, mime);
        artifact.metadata = revised_prompt.map(|prompt| json!({"revised_prompt": prompt}));
        Ok(artifact)
    });
    let (saved, failed): (Vec<_>, Vec<_>) = artifacts.partition(Result::is_ok);
    (saved.into_iter().flatten().collect(), failed.into_iter().find_map(Result::err))
}

/// By its content, since a service need not honour the format that was asked for.
fn kind_of(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    let start = &bytes[..bytes.len().min(1024)];
    let is_drawing = start.windows(4).any(|tag| tag == b"<svg");
    let found = infer::get(bytes).filter(|kind| kind.mime_type().starts_with("image/"));
    found
        .map(|it| (it.extension(), it.mime_type()))
        .or(is_drawing.then_some(("svg", "image/svg+xml")))
}
