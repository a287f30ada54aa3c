//! The macros behind `plugpen-sdk`, which re-exports and documents them.

mod export;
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

/// Lists the plugin's tools, each by the path at which it is defined.
///
/// `export!(a, b::c; settings = T)` also declares the fields of `T` as the plugin's settings.
#[proc_macro]
pub fn export(input: TokenStream) -> TokenStream {
    export::expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// The constant that `tool` puts beside a function, for `export` to find. Reusing the function's
/// own name for a type would clash with a module or crate of that name.
fn definition_name(function: &Ident) -> Ident {
    format_ident!("__tool_attribute_on_{}", function, span = function.span())
}
