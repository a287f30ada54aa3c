//! What the functions of tools and hooks must have in common.

use syn::{Error, Result, Signature, ext::IdentExt};

/// The manifest's limit on a name.
const MAX_NAME_LENGTH: usize = 64;

/// The name of a function that can be a `kind`, which is "tool" or "hook".
pub(crate) fn checked_name(signature: &Signature, kind: &str) -> Result<String> {
    if let Some(keyword) = &signature.asyncness {
        let message = format!("a {kind} cannot be async: the SDK's calls block, so remove `async`");
        return Err(Error::new_spanned(keyword, message));
    }
    if !signature.generics.params.is_empty() {
        let message = format!("a {kind} cannot be generic: its input is read as concrete types");
        return Err(Error::new_spanned(&signature.generics, message));
    }
    let name = signature.ident.unraw().to_string();
    if name.is_ascii() && !name.starts_with('_') && name.len() <= MAX_NAME_LENGTH {
        return Ok(name);
    }
    let message = format!(
        "a {kind}'s name is up to {MAX_NAME_LENGTH} ASCII characters, starting with a letter"
    );
    Err(Error::new_spanned(&signature.ident, message))
}
