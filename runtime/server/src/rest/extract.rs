//! The parts of a request, refused in an envelope if they do not fit.

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use plugpen_host::Host;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::reply::Failure;
use crate::http::MAX_BODY_BYTES;

const USUAL_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// JSON. An empty body is an empty object.
pub(super) struct Body<T>(pub T);

pub(super) struct Query<T>(pub T);

pub(super) struct Path<T>(pub T);

/// The path's `{id}`, which names an installed plugin.
pub(super) struct Plugin(pub String);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Id {
    pub id: String,
}

/// How many items a page may have: from 1 to 1,000, and 100 by default.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "usize")]
#[schemars(inline)]
pub(super) struct Limit(pub usize);

impl Limit {
    pub fn page<T>(self, all: Vec<T>, offset: usize) -> Vec<T> {
        all.into_iter().skip(offset).take(self.0).collect()
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(USUAL_PAGE)
    }
}

impl TryFrom<usize> for Limit {
    type Error = String;

    fn try_from(count: usize) -> Result<Self, String> {
        let fits = (1..=MAX_PAGE).contains(&count);
        fits.then_some(Self(count)).ok_or_else(|| format!("a page has 1 to {MAX_PAGE} items"))
    }
}

impl<T: DeserializeOwned> FromRequest<Host> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &Host) -> Result<Self, Failure> {
        let unfit = |problem: String| Failure::invalid(format!("the body does not fit: {problem}"));
        let bytes = axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES).await;
        let bytes = bytes.map_err(|error| unfit(error.to_string()))?;
        let text = if bytes.is_empty() { &b"{}"[..] } else { &bytes };
        let mut json = serde_json::Deserializer::from_slice(text);
        let value = serde_path_to_error::deserialize(&mut json);
        let value = value.map_err(|error| unfit(error.to_string()))?;
        json.end().map(|()| Self(value)).map_err(|error| unfit(error.to_string()))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Host> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(head: &mut Parts, _: &Host) -> Result<Self, Failure> {
        let query = extract::Query::try_from_uri(&head.uri);
        query.map(|query| Self(query.0)).map_err(|error| Failure::invalid(error.body_text()))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Host> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(head: &mut Parts, host: &Host) -> Result<Self, Failure> {
        let path = extract::Path::from_request_parts(head, host).await;
        path.map(|path| Self(path.0)).map_err(|error| Failure::invalid(error.body_text()))
    }
}

impl FromRequestParts<Host> for Plugin {
    type Rejection = Failure;

    async fn from_request_parts(head: &mut Parts, host: &Host) -> Result<Self, Failure> {
        let Path(Id { id }) = Path::from_request_parts(head, host).await?;
        host.summary(&id).map(|_| Self(id)).map_err(Failure::of_plugin)
    }
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
    }
}

impl<T: JsonSchema> OperationInput for Query<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        extract::Query::<T>::operation_input(context, operation);
    }
}

impl<T: JsonSchema> OperationInput for Path<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        extract::Path::<T>::operation_input(context, operation);
    }
}

impl OperationInput for Plugin {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Path::<Id>::operation_input(context, operation);
    }
}
