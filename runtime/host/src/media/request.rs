//! What is to be made, in Kiki's shapes.

use std::num::NonZeroU32;

use plugpen_manifest::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::MediaKind;
use crate::error::{Error, Result};

/// Room for a picture in a `data:` URL.
const MAX_BYTES: usize = 8 << 20;
const MAX_REFERENCES: usize = 64;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
#[serde(expecting = "an object with \"kind\"")]
pub(super) enum Request {
    Image {
        prompt: String,
        images: Option<Vec<Reference>>,
        mask: Option<Reference>,
        count: Option<NonZeroU32>,
        size: Option<String>,
        aspect_ratio: Option<String>,
        format: Option<String>,
        options: Option<Map<String, Value>>,
    },
    Video {
        prompt: String,
        inputs: Option<Vec<VideoInput>>,
        duration_seconds: Option<f64>,
        aspect_ratio: Option<String>,
        resolution: Option<String>,
        options: Option<Map<String, Value>>,
    },
    Tts {
        text: String,
        voice: String,
        language: Option<String>,
        format: Option<String>,
        sample_rate_hz: Option<NonZeroU32>,
        options: Option<Map<String, Value>>,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reference {
    Path(String),
    FileId(String),
    Url(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct VideoInput {
    #[serde(rename = "ref")]
    reference: Reference,
    role: Role,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    FirstFrame,
    LastFrame,
    ReferenceImage,
    ReferenceVideo,
    ReferenceAudio,
}

/// An error completes "… is malformed: ".
pub(super) fn read<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| text::head(&error.to_string(), 500).to_owned())
}

pub(super) fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("no job was started, as the request {problem}"))
}

impl Request {
    pub fn read(value: &Value) -> Result<Self> {
        let mut request: Self =
            read(value).map_err(|problem| invalid(format!("is malformed: {problem}")))?;
        request.check().map_err(invalid).map(|()| request)
    }

    fn check(&mut self) -> Result<(), String> {
        if self.words().trim().is_empty() {
            return Err("has an empty prompt or text".into());
        }
        if self.to_json().to_string().len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(format!("is over the limit of {limit} MiB; name files by their path"));
        }
        let references = self.references();
        if references.len() > MAX_REFERENCES {
            return Err(format!("has over {MAX_REFERENCES} input files"));
        }
        let is_web =
            |url: &str| ["https://", "http://", "data:"].iter().any(|it| url.starts_with(it));
        match references.iter().any(|it| matches!(it, Reference::Url(url) if !is_web(url))) {
            true => Err("has a url that is not https:, http: or data:".into()),
            false => Ok(()),
        }
    }

    pub fn kind(&self) -> MediaKind {
        match self {
            Self::Image { .. } => MediaKind::Image,
            Self::Video { .. } => MediaKind::Video,
            Self::Tts { .. } => MediaKind::Tts,
        }
    }

    /// The prompt, or the text to speak.
    pub fn words(&mut self) -> &mut String {
        match self {
            Self::Image { prompt, .. } | Self::Video { prompt, .. } => prompt,
            Self::Tts { text, .. } => text,
        }
    }

    pub fn references(&mut self) -> Vec<&mut Reference> {
        match self {
            Self::Image { images, mask, .. } => images.iter_mut().flatten().chain(mask).collect(),
            Self::Video { inputs, .. } => {
                inputs.iter_mut().flatten().map(|input| &mut input.reference).collect()
            }
            Self::Tts { .. } => Vec::new(),
        }
    }

    pub fn to_json(&self) -> Value {
        without_nulls(json!(self))
    }

    /// The same for two requests that differ only in how they were written.
    pub fn canonical(&self) -> Value {
        let mut json = self.to_json();
        crate::shim::as_floats(&mut json);
        json.sort_all_objects();
        json
    }
}

/// Providers take a key that is there for one that is set.
pub(super) fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, it| !it.is_null()));
    object
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_order_of_keys_and_the_form_of_numbers_make_no_other_request(
            prompt in "[a-z秋].{0,20}",
            options in prop::collection::btree_map("[a-z]{1,4}", 0..1000u32, 0..5),
        ) {
            let reversed: Value = options.iter().rev().map(|(key, it)| (key, f64::from(*it))).collect();
            let one = json!({"kind": "video", "prompt": prompt, "duration_seconds": 5, "options": options});
            let other = json!({"options": reversed, "duration_seconds": 5.0, "resolution": null, "prompt": prompt, "kind": "video"});
            let [one, other] = [one, other].map(|it| Request::read(&it).unwrap().canonical().to_string());
            prop_assert_eq!(one, other);
        }
    }
}
