//! The smallest useful plugin. Its twin is `node/echo.js`.

use plugpen_sdk::{export, tool};

/// Return the text unchanged.
#[tool]
fn echo(text: String) -> String {
    text
}

export!(echo);
