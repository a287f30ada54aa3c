//! What the host asks of a plugin's media providers, answered from the [`Provider`] trait.
#![allow(missing_docs, reason = "only the macros use these")]

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Handle, Provider, Request};
use crate::settings;

#[derive(Deserialize)]
#[serde(tag = "method", content = "input", rename_all = "lowercase")]
enum Step {
    Describe {},
    Submit { request: Request, model: Option<String> },
    Poll { data: Handle },
    Cancel { data: Handle },
    Voices {},
}

/// What `export!` records about a provider.
pub struct Maker {
    id: &'static str,
    definition: fn() -> Value,
    run: fn(Step) -> Result<Value>,
}

impl Maker {
    pub const fn of<P: Provider>() -> Self {
        let definition = || json!({"id": P::ID, "label": P::LABEL, "kinds": P::KINDS, "resumeVersion": P::RESUME_VERSION});
        Self { id: P::ID, definition, run: run::<P> }
    }
}

fn run<P: Provider>(step: Step) -> Result<Value> {
    Ok(match step {
        Step::Submit { request, model } => P::submit(request, model)?.into_json(P::RESUME_VERSION),
        Step::Poll { data } => P::poll(data)?.into_json(P::RESUME_VERSION),
        Step::Cancel { data } => json!({"remote": P::cancel(data)?, "billing": "unknown"}),
        Step::Describe {} => {
            let models = P::models()?.into_iter().map(|(id, kind)| json!({"id": id, "kind": kind}));
            json!({"models": models.collect::<Value>()})
        }
        Step::Voices {} => P::voices()?.map_or(
            Value::Null,
            |ids| json!({"voices": ids.into_iter().map(|id| json!({"id": id})).collect::<Value>()}),
        ),
    })
}

/// What `export!` records about a plugin's providers.
pub struct Providers(pub &'static [Maker]);

impl Providers {
    /// The definitions for the manifest, as JSON. It panics as a tool's does.
    pub fn describe(&self, settings_schema: Option<fn() -> Value>) -> String {
        let providers: Value = self.0.iter().map(|maker| (maker.definition)()).collect();
        settings::beside(json!({ "mediaProviders": providers }), settings_schema)
    }

    pub fn run(&self, id: &str, step: &str) -> Result<String, String> {
        let maker = self.0.iter().find(|maker| maker.id == id).with_context(|| {
            format!("the component has no provider `{id}`, so its manifest is out of date")
        });
        let answer = maker.and_then(|maker| (maker.run)(serde_json::from_str(step)?));
        answer.map(|answer| answer.to_string()).map_err(|error| format!("{error:#}"))
    }
}
