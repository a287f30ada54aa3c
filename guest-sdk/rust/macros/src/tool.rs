//! `#[tool]`: keeps the function, and adds the definition that describes and calls it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Error, Expr, FnArg, ItemFn, Pat, PatType, Result, Type, spanned::Spanned};

use crate::signature;

pub(crate) fn expand(mut function: ItemFn) -> TokenStream {
    let definition = definition(&function).unwrap_or_else(Error::into_compile_error);
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(parameter) = input {
            parameter.attrs.retain(|attribute| !is_for_schema(attribute));
        }
    }
    quote!(#function #definition)
}

fn definition(function: &ItemFn) -> Result<TokenStream> {
    let signature = &function.sig;
    let name = signature::checked_name(signature, "tool")?;
    let doc_lines = doc_lines(function)?;
    let (fields, names): (Vec<_>, Vec<_>) =
        (signature.inputs.iter()).map(argument_field).collect::<Result<_>>()?;

    let (visibility, callee) = (&function.vis, &signature.ident);
    let constant = crate::definition_name("tool", callee);
    let arguments = format_ident!("__arguments");
    let convert = quote_spanned!(signature.output.span()=> ::plugpen_sdk::Output::into_content);
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_upper_case_globals)]
        #visibility const #constant: ::plugpen_sdk::__private::Tool = {
            #[derive(::plugpen_sdk::serde::Deserialize, ::plugpen_sdk::schemars::JsonSchema)]
            #[serde(crate = "::plugpen_sdk::serde")]
            #[schemars(crate = "::plugpen_sdk::schemars", deny_unknown_fields)]
            struct __Arguments { #(#fields),* }

            ::plugpen_sdk::__private::Tool {
                name: #name,
                doc_comment: ::core::concat!(#(#doc_lines, "\n"),*),
                schema: ::plugpen_sdk::__private::schema_of::<__Arguments>,
                run: |__json| {
                    let #arguments: __Arguments = ::plugpen_sdk::__private::parse_arguments(__json)?;
                    #convert(#callee(#(#arguments.#names),*))
                },
            }
        };
    })
}

/// Kept as expressions, so that `#[doc = include_str!(..)]` works too.
fn doc_lines(function: &ItemFn) -> Result<Vec<&Expr>> {
    let lines: Vec<_> = (function.attrs.iter())
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| Some(&attribute.meta.require_name_value().ok()?.value))
        .collect();
    if lines.is_empty() {
        let message = "a tool needs a `///` comment: it is the description that the model reads";
        return Err(Error::new_spanned(&function.sig.ident, message));
    }
    Ok(lines)
}

/// A parameter as a field of the arguments object, and that field's name.
fn argument_field(input: &FnArg) -> Result<(TokenStream, &syn::Ident)> {
    let FnArg::Typed(PatType { attrs, pat, ty, .. }) = input else {
        return Err(Error::new_spanned(input, "a tool cannot take `self`"));
    };
    let Pat::Ident(binding) = &**pat else {
        let message = "a tool's parameter needs a plain name, which the model uses";
        return Err(Error::new_spanned(pat, message));
    };
    if matches!(**ty, Type::Reference(_)) {
        let message = "a tool owns its arguments: use a type such as `String` or `Vec<T>`";
        return Err(Error::new_spanned(ty, message));
    }
    let attributes = attrs.iter().filter(|attribute| is_for_schema(attribute));
    let name = &binding.ident;
    Ok((quote!(#(#attributes)* #name: #ty), name))
}

fn is_for_schema(attribute: &Attribute) -> bool {
    (["doc", "serde", "schemars"].iter()).any(|name| attribute.path().is_ident(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unusable_function_is_refused_with_the_reason() {
        for (source, reason) in [
            ("fn a() {}", "needs a `///` comment"),
            ("/** A. */ async fn a() {}", "cannot be async"),
            ("/** A. */ fn a<T>(b: T) {}", "cannot be generic"),
            ("/** A. */ fn _a() {}", "starting with a letter"),
            ("/** A. */ fn a(&self) {}", "cannot take `self`"),
            ("/** A. */ fn a((b, c): (u8, u8)) {}", "plain name"),
            ("/** A. */ fn a(b: &str) {}", "owns its arguments"),
        ] {
            let error = definition(&syn::parse_str(source).unwrap()).unwrap_err();
            assert!(error.to_string().contains(reason), "{source}: {error}");
        }
    }
}
