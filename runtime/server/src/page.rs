//! The browser's manager, and the empty frame that it shows plugins' panels in.
//!
//! A browser sends no token with a reload, an import or a frame. So each document comes whole in
//! one response, holds none of the user's data, and is also the body of the gate's 401.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
    X_DNS_PREFETCH_CONTROL,
};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, json};

use crate::Token;

/// Each file's path, which is also the name that a module is imported by, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

/// `frame-src` also bounds where a panel can navigate to. Without Trusted Types policies, no text
/// can be assigned as markup.
const MANAGER_POLICY: &str = "default-src 'none'; script-src 'nonce-{nonce}'; \
    style-src 'nonce-{nonce}'; connect-src 'self'; img-src data: blob:; media-src blob:; \
    frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// A `srcdoc` frame would inherit the manager's policy, under which no panel's script runs.
const FRAME_POLICY: &str = "sandbox allow-scripts; default-src 'none'; \
    script-src 'unsafe-inline' data:; style-src 'unsafe-inline' data:; img-src data: blob:; \
    font-src data:; media-src data: blob:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'self'";

/// Covers what the content policy cannot, such as WebRTC and `preconnect`, where it is understood.
const NO_CONNECTIONS: (&str, &str) = ("connection-allowlist", "(); webrtc=block");

static MANAGER: LazyLock<String> = LazyLock::new(|| {
    let of_kind = |ending| FILES.iter().filter(move |(path, _)| path.ends_with(ending));
    let styles: String = of_kind(".css").map(|(_, text)| *text).collect();
    let imports: Map<_, _> = of_kind(".js")
        .map(|(path, text)| {
            let code = BASE64_STANDARD.encode(format!("{text}//# sourceURL={path}"));
            (path.to_string(), format!("data:text/javascript;base64,{code}").into())
        })
        .collect();
    include_str!("../page/index.html")
        .replace("{imports}", &json!({"imports": imports}).to_string())
        .replace("{styles}", &styles)
});

pub(crate) fn routes() -> Router {
    Router::new().route("/", get(async || manager())).route("/frame", get(async || frame()))
}

/// The answer to a refused request, if that was a browser's for one of the documents.
pub(crate) fn refused(head: &Parts, status: StatusCode) -> Option<Response> {
    let document = match head.uri.path() {
        "/" => manager,
        "/frame" => frame,
        _ => return None,
    };
    (status == StatusCode::UNAUTHORIZED && head.method == Method::GET)
        .then(|| (status, document()).into_response())
}

fn manager() -> Response {
    match Token::random() {
        Ok(nonce) => {
            let fill = |text: &str| text.replace("{nonce}", nonce.reveal());
            let apart = [("cross-origin-opener-policy", "same-origin")];
            (apart, document(fill(&MANAGER), &fill(MANAGER_POLICY))).into_response()
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

fn frame() -> Response {
    let html = include_str!("../page/frame.html").to_owned();
    ([NO_CONNECTIONS], document(html, FRAME_POLICY)).into_response()
}

fn document(html: String, policy: &str) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, policy),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_DNS_PREFETCH_CONTROL, "off"),
    ];
    (headers, Html(html)).into_response()
}
