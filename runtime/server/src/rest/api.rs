//! The table of routes, from which the OpenAPI document is generated.

use std::any::type_name;
use std::io;

use aide::axum::ApiRouter;
use aide::axum::routing::{ApiMethodRouter, get_with, post_with};
use aide::openapi::{OpenApi, SecurityScheme};
use aide::operation::OperationHandler;
use aide::transform::TransformOperation;
use aide::{OperationInput, OperationOutput};
use axum::Router;
use axum::body::Bytes;
use axum::extract::Request;
use axum::handler::Handler;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use plugpen_host::Host;

use super::reply::Failure;

/// Kiki ends some paths with `:action`, which axum cannot match after a parameter. So inside, the
/// colon is this, and the action is a segment of its own.
const ACTION: &str = "/@";
const DOCUMENT_PATH: &str = "/api/openapi.json";

pub(super) struct Api(ApiRouter<Host>);

impl Default for Api {
    fn default() -> Self {
        Self(ApiRouter::new())
    }
}

/// The handler's module is the operation's tag, and with its name the operation's id.
fn describe<'a>(
    operation: TransformOperation<'a>,
    handler: &str,
    summary: &str,
) -> TransformOperation<'a> {
    let mut names = handler.rsplit("::");
    let (name, topic) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    operation.id(&format!("{topic}_{name}")).tag(topic).summary(summary)
}

impl Api {
    pub fn get<H, I, O, T: 'static>(self, path: &str, handler: H, summary: &str) -> Self
    where
        H: Handler<T, Host> + OperationHandler<I, O>,
        I: OperationInput,
        O: OperationOutput,
    {
        self.add(path, get_with(handler, |it| describe(it, type_name::<H>(), summary)))
    }

    pub fn post<H, I, O, T: 'static>(self, path: &str, handler: H, summary: &str) -> Self
    where
        H: Handler<T, Host> + OperationHandler<I, O>,
        I: OperationInput,
        O: OperationOutput,
    {
        self.add(path, post_with(handler, |it| describe(it, type_name::<H>(), summary)))
    }

    fn add(self, path: &str, route: ApiMethodRouter<Host>) -> Self {
        Self(self.0.api_route(&format!("/api{}", path.replace(':', ACTION)), route))
    }

    pub fn finish(self, host: Host) -> io::Result<Router> {
        let bearer = SecurityScheme::Http {
            scheme: "bearer".into(),
            bearer_format: None,
            description: Some("The token in the URL that `plugpen web` prints.".into()),
            extensions: Default::default(),
        };
        let mut document = OpenApi::default();
        let routes = self.0.finish_api_with(&mut document, |api| {
            api.title("plugpen")
                .version(env!("CARGO_PKG_VERSION"))
                .security_scheme("token", bearer)
                .security_requirement("token")
        });
        if let Some(table) = &mut document.paths {
            let inner = std::mem::take(&mut table.paths).into_iter();
            table.paths = inner.map(|(path, item)| (path.replace(ACTION, ":"), item)).collect();
        }
        let document = Bytes::from(serde_json::to_vec(&document)?);
        let document = move || std::future::ready(([(CONTENT_TYPE, "application/json")], document));
        let no_such = |status, what: &str| {
            Failure::http(status, format!("there is no such {what}; {DOCUMENT_PATH} lists them"))
        };
        Ok(routes
            .route(DOCUMENT_PATH, axum::routing::get(document))
            .fallback(move || async move { no_such(StatusCode::NOT_FOUND, "route") })
            .method_not_allowed_fallback(move || async move {
                no_such(StatusCode::METHOD_NOT_ALLOWED, "method for this route")
            })
            .with_state(host))
    }
}

/// `request` with its action, if it has one, as the table has it.
pub(super) fn routable(mut request: Request) -> Request {
    let parts = request.uri().path().rsplit_once(':').filter(|(_, action)| !action.contains('/'));
    let inner = parts.and_then(|(thing, action)| format!("{thing}{ACTION}{action}").parse().ok());
    if let Some(uri) = inner.filter(|_| request.method() == Method::POST) {
        *request.uri_mut() = uri;
    }
    request
}
