//! HTTP work behind a tool. Its twin is in `node/io.js`.

use plugpen_sdk::{Json, Result, export, http, tool};

/// Request a URL several times in a row, and count the bytes of the bodies.
#[tool]
fn get(url: String, count: u32) -> Result<Json<usize>> {
    let sizes = (0..count).map(|_| Ok(http::get(&url)?.bytes()?.len()));
    sizes.sum::<Result<_>>().map(Json)
}

export!(get);
