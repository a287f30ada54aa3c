use plugpen_sdk::{Result, ensure, export, tool};

/// Greet somebody.
#[tool]
fn greet(
    /** Whom to greet. */
    name: String,
) -> Result<String> {
    ensure!(!name.is_empty(), "the name is empty");
    Ok(format!("Hello, {name}!"))
}

export!(greet);
