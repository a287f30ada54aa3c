//! Validates arguments against a schema that the plugin wrote, without letting it stall the host.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use jsonschema::{PatternOptions, Validator};
use plugpen_manifest::{Tool, has_bounded_cost, text};
use serde_json::{Map, Value};

use super::quick::surely_fits;
use super::{Status, Stop};

/// Arguments of this [`weight`] are checked at once, on the event loop.
const SMALL_ARGUMENTS: usize = 1024;
/// Up to this weight, a refusal says where the mistake is.
const EXPLAINED_ARGUMENTS: usize = 20_000;
/// Shared out among the patterns of one plugin.
const PATTERN_BYTES: usize = 16 << 20;
const MAX_MESSAGE_BYTES: usize = 2000;

pub(crate) struct Checker {
    schema: Value,
    is_quick: bool,
    /// A schema that cannot be compiled is left to the tool.
    is_lenient: bool,
    recursions: usize,
    pattern_bytes: usize,
    validator: OnceLock<Result<Validator, String>>,
}

type Checked<H> = Result<(Map<String, Value>, H), Stop>;

impl Checker {
    /// `patterns` is the number in the whole plugin.
    pub fn new(tool: &Tool, patterns: usize) -> Self {
        Self::of_schema(Value::Object((*tool.parameters).clone()), tool.cost.recursions, patterns)
    }

    /// For a tool that was written for a host which checks little, and may use look-around.
    pub fn lenient(tool: &Tool, patterns: usize) -> Self {
        Self { is_lenient: true, ..Self::new(tool, patterns) }
    }

    pub fn of_schema(schema: Value, recursions: usize, patterns: usize) -> Self {
        Self {
            is_lenient: false,
            is_quick: has_bounded_cost(&schema),
            schema,
            recursions,
            pattern_bytes: PATTERN_BYTES / patterns.max(4),
            validator: OnceLock::new(),
        }
    }

    /// Fails if the schema is not valid JSON Schema.
    pub fn validator(&self) -> Result<&Validator, &str> {
        let validator = self.validator.get_or_init(|| {
            // This engine takes linear time, and so has no look-around or back-references.
            let patterns = PatternOptions::regex()
                .size_limit(self.pattern_bytes)
                .dfa_size_limit(self.pattern_bytes);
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

    /// Gives `None` at `patience`. A check that runs on keeps `held`, so few can pile up.
    pub(crate) async fn check<H: Send + 'static>(
        self: &Arc<Self>,
        arguments: Value,
        held: H,
        patience: Instant,
    ) -> Option<Checked<H>> {
        if self.is_quick && weight(&arguments, 1) <= SMALL_ARGUMENTS {
            return Some(self.check_now(arguments, held));
        }
        let checker = self.clone();
        let checking = tokio::task::spawn_blocking(move || checker.check_now(arguments, held));
        Box::pin(tokio::time::timeout_at(patience.into(), checking)).await.ok()?.ok()
    }

    fn check_now<H>(&self, arguments: Value, held: H) -> Checked<H> {
        let invalid = |problem: &str| {
            Stop(
                Status::Invalid,
                format!("invalid arguments: {}", text::head(problem, MAX_MESSAGE_BYTES)),
            )
        };
        if !(surely_fits(&self.schema, &arguments) || self.is_lenient && self.validator().is_err())
        {
            let validator = self.validator().map_err(|problem| {
                Stop(Status::Failed, format!("the tool's schema is not valid {problem}"))
            })?;
            if !validator.is_valid(&arguments) {
                return Err(invalid(&self.explain(validator, &arguments)));
            }
        }
        match arguments {
            Value::Object(members) => Ok((members, held)),
            _ => Err(invalid("they must be a JSON object")),
        }
    }
}

impl Checker {
    /// Finding the mistake builds an error for every alternative at every level, so it is only
    /// tried where those are few.
    fn explain(&self, validator: &Validator, arguments: &Value) -> String {
        let affordable = weight(arguments, self.recursions.max(1)) <= EXPLAINED_ARGUMENTS;
        let Some(Err(error)) = affordable.then(|| validator.validate(arguments)) else {
            return "they do not fit the tool's schema, and are too large or too deep to say where"
                .into();
        };
        let path = error.instance_path().to_string();
        let subject = path
            .strip_prefix('/')
            .map_or_else(|| "the arguments object".to_owned(), |name| format!("`{name}`"));
        // The value itself is left out, as it may be large.
        let problem = error.masked_with(subject.as_str()).to_string();
        if path.is_empty() || problem.contains(&subject) {
            problem
        } else {
            format!("{subject}: {problem}")
        }
    }
}

/// Counts values, and each 256 bytes of text, `branches` times over at each level.
fn weight(value: &Value, branches: usize) -> usize {
    let add =
        |sum: usize, inner| sum.saturating_add(weight(inner, branches).saturating_mul(branches));
    match value {
        Value::Array(items) => items.iter().fold(1, add),
        Value::Object(members) => members.values().fold(1, add),
        other => 1 + other.as_str().map_or(0, |text| text.len() / 256),
    }
}
