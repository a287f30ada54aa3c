//! A provider that does what its prompt says, and tools that ask for media as they are told.

use std::fs;
use std::time::Duration;

use plugpen_sdk::media::{
    self, Artifact, Handle, Job, Kind, MediaInputs, Order, Outcome, Provider, Reference, Remote,
    Request, staging_dir,
};
use plugpen_sdk::schemars::JsonSchema;
use plugpen_sdk::serde::Deserialize;
use plugpen_sdk::serde_json::{self, Value, json};
use plugpen_sdk::{Json, Result, RevealedSecret, bail, export, settings, tool};

#[derive(Deserialize, JsonSchema)]
#[serde(crate = "plugpen_sdk::serde")]
#[schemars(crate = "plugpen_sdk::schemars")]
struct Settings {
    token: Option<RevealedSecret>,
}

struct Obedient;

impl Provider for Obedient {
    const ID: &str = "obey";
    const LABEL: &str = "Obedient";
    const KINDS: &[Kind] = &[Kind::Image];

    fn submit(request: Request, _: Option<String>) -> Result<Outcome> {
        let Request::Image(request) = request else { bail!("not an image") };
        let (verb, rest) = request.prompt.split_once(' ').unwrap_or((&request.prompt, ""));
        let content = match (verb, request.images.as_deref()) {
            ("copy", Some([Reference::Path(input)])) => fs::read_to_string(input)?,
            ("read", _) => format!("{:?}", fs::read_to_string(rest).map_err(|it| it.kind())),
            ("write", _) => format!("{:?}", fs::write(rest, "x").map_err(|it| it.kind())),
            ("token", _) => format!("{}", settings::<Settings>()?.token.is_some()),
            ("ask", _) => format!(
                "{:?}",
                media::manage(&json!({"action": "capabilities"})).map_err(|it| it.to_string())
            ),
            ("offer", _) => return Ok(Outcome::complete([Artifact::new(rest, "image/png")])),
            ("flood", _) => "x".repeat(2 << 20),
            ("later", _) => {
                fs::write(staging_dir().join("kept"), "later")?;
                let pause = Duration::from_millis(rest.parse()?);
                return Ok(Outcome::pending(
                    Handle::from_iter([("file".into(), "kept".into())]),
                    pause,
                ));
            }
            _ => panic!("told to"),
        };
        let path = staging_dir().join("made.txt");
        fs::write(&path, content)?;
        Ok(Outcome::complete([Artifact::new(path, "text/plain")]))
    }

    fn poll(handle: Handle) -> Result<Outcome> {
        let path = staging_dir().join(handle["file"].as_str().unwrap_or_default());
        Ok(Outcome::complete([Artifact::new(path, "text/plain")]))
    }

    fn cancel(_: Handle) -> Result<Remote> {
        Ok(Remote::Cancelled)
    }
}

/// Passes its request on, or `instead`.
#[tool]
fn generate(
    request: MediaInputs,
    instead: Option<Value>,
    request_id: Option<String>,
) -> Result<Json<Job>> {
    let mut order = Order::new(instead.map_or(Ok(request), serde_json::from_value)?);
    order.request_id = request_id;
    order.generate().map(Json)
}

/// Asks for what it likes, with no `mediaInputs`.
#[tool]
fn wish(wanted: Value) -> Result<Json<Job>> {
    Order::new(serde_json::from_value(wanted)?).generate().map(Json)
}

/// Runs an errand, `times` over.
#[tool]
fn manage(errand: Value, times: Option<u32>) -> Result<Json<Value>> {
    (0..times.unwrap_or(1)).try_fold(Value::Null, |_, _| media::manage(&errand)).map(Json)
}

export!(generate, wish, manage; providers = Obedient; settings = Settings);
