//! What the two HTTP servers share: who may ask, how much and how slowly, and how they stop.

mod gate;
mod listen;
mod token;

use axum::Router;
use axum::http::request::Parts;
use axum::response::Response;

pub(crate) use self::gate::{Gate, MAX_BODY_BYTES, Refusal, only};
pub use self::token::Token;

/// Routes that no request reaches but through the gate, with its whole body read.
pub(crate) struct Site {
    pub gate: Gate,
    pub routes: Router,
    /// Words the gate's refusal as this site's other errors are.
    pub refuse: fn(&Parts, Refusal) -> Response,
}
