//! Validates arguments against a schema that the plugin wrote, without letting it stall the host.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jsonschema::{PatternOptions, Validator};
use plugpen_manifest::{Tool, has_bounded_cost, text};
use serde_json::{Map, Value};

use super::{Status, Stop};

/// Arguments within this many values, counting each 64 bytes of text as one, are checked at once.
const SMALL_ARGUMENTS: usize = 2048;
const MAX_PATTERN_BYTES: usize = 1 << 20;
const MAX_MESSAGE_BYTES: usize = 2000;

pub(crate) struct Checker {
    schema: Value,
    is_quick: bool,
    validator: OnceLock<Result<Validator, String>>,
}

type Checked<H> = Result<(Map<String, Value>, H), Stop>;

impl Checker {
    pub fn new(tool: &Tool) -> Self {
        let schema = Value::Object((*tool.parameters).clone());
        Self { is_quick: has_bounded_cost(&schema), schema, validator: OnceLock::new() }
    }

    /// Fails if the schema is not valid JSON Schema.
    pub fn validator(&self) -> Result<&Validator, &str> {
        let validator = self.validator.get_or_init(|| {
            let patterns = PatternOptions::fancy_regex().size_limit(MAX_PATTERN_BYTES);
            let built =
                jsonschema::options().offline().with_pattern_options(patterns).build(&self.schema);
            built.map_err(|error| {
                format!(
                    "at \"{}\": {}",
                    error.instance_path(),
                    text::head(&error.to_string(), MAX_MESSAGE_BYTES)
                )
            })
        });
        validator.as_ref().map_err(String::as_str)
    }

    /// Gives `None` after `patience`. A check that runs on keeps `held`, so few can pile up.
    pub(super) async fn check<H: Send + 'static>(
        self: &Arc<Self>,
        arguments: Value,
        held: H,
        patience: Duration,
    ) -> Option<Checked<H>> {
        if self.is_quick && is_small(&arguments, &mut SMALL_ARGUMENTS.clone()) {
            return Some(self.check_now(arguments, held));
        }
        let checker = self.clone();
        let checking = tokio::task::spawn_blocking(move || checker.check_now(arguments, held));
        Box::pin(tokio::time::timeout(patience, checking)).await.ok()?.ok()
    }

    fn check_now<H>(&self, arguments: Value, held: H) -> Checked<H> {
        let invalid = |problem: &str| {
            Stop(
                Status::Invalid,
                format!("invalid arguments: {}", text::head(problem, MAX_MESSAGE_BYTES)),
            )
        };
        let validator = self.validator().map_err(|problem| {
            Stop(Status::Failed, format!("the tool's schema is not valid {problem}"))
        })?;
        if !validator.is_valid(&arguments)
            && let Err(error) = validator.validate(&arguments)
        {
            let path = error.instance_path().to_string();
            let subject = path
                .strip_prefix('/')
                .map_or_else(|| "the arguments object".to_owned(), |name| format!("`{name}`"));
            // The value itself is left out, as it may be large.
            let problem = error.masked_with(subject.as_str()).to_string();
            return Err(invalid(&if path.is_empty() || problem.contains(&subject) {
                problem
            } else {
                format!("{subject}: {problem}")
            }));
        }
        match arguments {
            Value::Object(members) => Ok((members, held)),
            _ => Err(invalid("they must be a JSON object")),
        }
    }
}

fn is_small(value: &Value, budget: &mut usize) -> bool {
    let Some(left) = budget.checked_sub(1 + value.as_str().map_or(0, |text| text.len() / 64))
    else {
        return false;
    };
    *budget = left;
    match value {
        Value::Array(items) => items.iter().all(|item| is_small(item, budget)),
        Value::Object(members) => members.values().all(|member| is_small(member, budget)),
        _ => true,
    }
}
