//! The macros behind `plugpen-sdk`, which re-exports and documents them.

mod export;
mod hook;
mod signature;
mod tool;

use proc_macro::TokenStream;
use quote::format_ident;
use syn::{Error, Ident, parse::Nothing, parse_macro_input};

/// Makes a function a tool. Its doc comment is the description, and its parameters the schema.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, function: TokenStream) -> TokenStream {
    parse_macro_input!(options as Nothing);
    tool::expand(parse_macro_input!(function)).into()
}

/// Makes a function a hook, as in `#[hook(PreToolUse, matcher = "Bash", fail_closed)]`.
///
/// Only the event is required. With `fail_closed`, a failure of the hook blocks the event.
#[proc_macro_attribute]
pub fn hook(options: TokenStream, function: TokenStream) -> TokenStream {
    hook::expand(parse_macro_input!(options), parse_macro_input!(function)).into()
}

/// Lists the plugin's tools, hooks, session sources and IM adapters, each by the path at which it is defined.
///
/// `export!(a, b::c; hooks = d, e; sources = S; adapters = A; settings = T)` has two tools, two hooks,
/// a source and an adapter, and declares the fields of `T` as the plugin's settings. Any part may be
/// left out.
#[proc_macro]
pub fn export(input: TokenStream) -> TokenStream {
    export::expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// The constant that an attribute puts beside a function, for `export` to find. Reusing the function's
/// own name for a type would clash with a module or crate of that name.
fn definition_name(attribute: &str, function: &Ident) -> Ident {
    format_ident!("__{}_attribute_on_{}", attribute, function, span = function.span())
}
