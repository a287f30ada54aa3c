//! Images and speech from a service with OpenAI's API. The host adds the key to its requests.

mod api;
mod image;
mod speech;

use plugpen_sdk::schemars::JsonSchema;
use plugpen_sdk::{Secret, export};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(crate = "plugpen_sdk::schemars")]
struct Settings {
    /// The API's URL, such as https://api.openai.com/v1.
    base_url: String,
    /// The service's key, if it needs one.
    #[expect(dead_code, reason = "only the host reads it")]
    api_key: Option<Secret>,
    /// The model for images, where a request names none.
    image_model: Option<String>,
    /// The model for speech, where a request names none.
    speech_model: Option<String>,
}

export!(providers = image::Images, speech::Speech; settings = Settings);
