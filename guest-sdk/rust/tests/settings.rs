//! Settings: their definition for the manifest, and reading them back.

use plugpen_sdk::{Result, RevealedSecret, Secret, export, settings, tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Region {
    East,
    West,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the fields are read through `Debug`")]
struct Account {
    /// The API token.
    token: Secret,
    spare: Option<Secret>,
    signing_key: Option<RevealedSecret>,
    region: Option<Region>,
    #[serde(default)]
    retries: u8,
}

/// Show the settings.
#[tool]
fn show() -> Result<String> {
    Ok(format!("{:?}", settings::<Account>()?))
}

export!(show; settings = Account);

#[test]
fn settings_are_described_in_the_manifests_subset() {
    let expected = json!({ "schema": {
        "type": "object",
        "properties": {
            "token": { "type": "string", "description": "The API token.", "secret": true },
            "spare": { "type": "string", "secret": true },
            "signing_key": { "type": "string", "secret": true },
            "region": { "type": "string", "enum": ["east", "west"] },
            "retries": {
                "type": "number", "integer": true, "default": 0, "minimum": 0, "maximum": 255,
            },
        },
        "required": ["token"],
    }});
    let definitions: Value = serde_json::from_str(&__PLUGIN.describe()).unwrap();
    assert_eq!(definitions["settings"], expected);
}

#[test]
fn a_secret_needs_no_value() {
    assert!(show().unwrap().contains("token: Secret"));
}

#[test]
fn a_revealed_secret_is_readable_but_not_printed() {
    let account: Account = serde_json::from_str(r#"{"signing_key": "plain"}"#).unwrap();
    assert!(!format!("{account:?}").contains("plain"));
    assert_eq!(account.signing_key.unwrap().expose(), "plain");
}

#[test]
#[should_panic(expected = "settings: `tags` must be a string, a boolean")]
fn a_list_cannot_be_a_setting() {
    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only the schema is used")]
    struct Tagged {
        tags: Vec<String>,
    }
    export!(show; settings = Tagged);
    __PLUGIN.describe();
}

#[test]
#[should_panic(expected = "tool `sign`: a secret must be a setting")]
fn a_secret_cannot_be_an_argument() {
    /// Sign with a key.
    #[tool]
    fn sign(key: RevealedSecret) -> String {
        key.expose().to_owned()
    }
    export!(sign);
    __PLUGIN.describe();
}
