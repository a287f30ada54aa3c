//! What is to be made, in Kiki's shapes.
#![allow(missing_docs, reason = "the fields and cases are Kiki's")]

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Image,
    Video,
    Tts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Request {
    Image(ImageRequest),
    Video(VideoRequest),
    Tts(SpeechRequest),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageRequest {
    pub prompt: String,
    /// Pictures to edit or to follow.
    pub images: Option<Vec<Reference>>,
    pub mask: Option<Reference>,
    pub count: Option<u32>,
    /// Such as 1024x1024.
    pub size: Option<String>,
    pub aspect_ratio: Option<String>,
    /// Such as png.
    pub format: Option<String>,
    /// The provider's own.
    pub options: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VideoRequest {
    pub prompt: String,
    pub inputs: Option<Vec<VideoInput>>,
    pub duration_seconds: Option<f64>,
    pub aspect_ratio: Option<String>,
    pub resolution: Option<String>,
    /// The provider's own.
    pub options: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpeechRequest {
    pub text: String,
    pub voice: String,
    pub language: Option<String>,
    /// Such as mp3.
    pub format: Option<String>,
    pub sample_rate_hz: Option<u32>,
    /// The provider's own.
    pub options: Option<Map<String, Value>>,
}

/// An input file. The host turns a `file_id` into a `path` before a provider gets it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
pub enum Reference {
    Path(PathBuf),
    FileId(String),
    Url(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VideoInput {
    #[serde(rename = "ref")]
    pub reference: Reference,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    FirstFrame,
    LastFrame,
    ReferenceImage,
    ReferenceVideo,
    ReferenceAudio,
}
