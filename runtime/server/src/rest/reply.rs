//! Kiki's envelope, and its codes.

use std::collections::BTreeMap;

use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use plugpen_host::Error;
use schemars::JsonSchema;
use serde::Serialize;

const INVALID: u32 = 40001;
const NOT_FOUND: u32 = 40409;
const NO_SUCH_PLUGIN: u32 = 40419;
const FEATURE_OFF: u32 = 40925;
const INTERNAL: u32 = 50001;

pub(super) type Reply<T> = Result<Data<T>, Failure>;

/// What a route that succeeded has to say.
pub(super) struct Data<T>(pub T);

pub(super) struct Failure {
    status: StatusCode,
    code: u32,
    message: String,
    details: Option<Details>,
}

/// There is nothing more to say.
#[derive(Serialize, JsonSchema)]
pub(super) struct Done {
    ok: bool,
}

/// What a client can act on in a failure.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Details {
    /// Why each value of a form was refused.
    Fields(BTreeMap<String, String>),
    /// The media providers to choose among.
    Providers(Vec<String>),
}

/// The result, or why there is none.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Envelope<T> {
    /// 0 for success.
    code: u32,
    msg: String,
    data: Payload<T>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Payload<T> {
    Result(T),
    Failure(Option<Details>),
}

pub(super) fn done(result: Result<(), Error>) -> Reply<Done> {
    result?;
    Ok(Data(Done { ok: true }))
}

impl Failure {
    /// As in Kiki, a route's own failure shows only in its code.
    fn new(code: u32, message: impl Into<String>) -> Self {
        Self { status: StatusCode::OK, code, message: message.into(), details: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(INVALID, message)
    }

    /// For a request that reached no route.
    pub fn http(status: StatusCode, message: impl Into<String>) -> Self {
        let code = match status {
            StatusCode::NOT_FOUND => NOT_FOUND,
            _ => u32::from(status.as_u16()) * 100 + 1,
        };
        Self { status, ..Self::new(code, message) }
    }

    /// For where all that can be missing is the plugin, or its being on.
    pub fn of_plugin(error: Error) -> Self {
        match error {
            Error::NotFound(message) => Self::new(NO_SUCH_PLUGIN, message),
            other => other.into(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::NotFound(_) => Self::new(NOT_FOUND, message),
            Error::Unavailable(_) => Self::new(FEATURE_OFF, message),
            Error::Io { .. } => Self::new(INTERNAL, message),
            Error::ConsentNeeded(_) => Self::invalid(format!(
                "{message}; show the user what the plan asks for, and send \"consent\": true if they agree"
            )),
            Error::Refused(fields) => {
                Self { details: Some(Details::Fields(fields)), ..Self::invalid(message) }
            }
            Error::ChoiceNeeded(providers) => {
                Self { details: Some(Details::Providers(providers)), ..Self::invalid(message) }
            }
            _ => Self::invalid(message),
        }
    }
}

impl<T: Serialize> Envelope<T> {
    fn send(self, status: StatusCode) -> Response {
        let headers = [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
        (status, headers, Json(self)).into_response()
    }
}

impl<T: Serialize> IntoResponse for Data<T> {
    fn into_response(self) -> Response {
        Envelope { code: 0, msg: "success".into(), data: Payload::Result(self.0) }
            .send(StatusCode::OK)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self { status, code, message, details } = self;
        Envelope::<()> { code, msg: message, data: Payload::Failure(details) }.send(status)
    }
}

type Responses = Vec<(Option<openapi::StatusCode>, openapi::Response)>;

impl<T: JsonSchema> OperationOutput for Data<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        Json::<Envelope<T>>::inferred_responses(context, operation)
    }
}

impl OperationOutput for Failure {
    type Inner = ();

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        let response = Json::<Envelope<()>>::operation_response(context, operation);
        response.into_iter().map(|response| (None, response)).collect()
    }
}
