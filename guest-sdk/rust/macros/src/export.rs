//! `export!`: gathers the tools' definitions and exports them from the component.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, Path, Result, Token, Type,
    parse::{Parse, ParseStream},
};

syn::custom_keyword!(settings);

pub(crate) struct Exports {
    tools: Vec<Path>,
    settings_type: Option<Type>,
}

impl Parse for Exports {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut tools = vec![input.call(Path::parse_mod_style)?];
        while input.parse::<Option<Token![,]>>()?.is_some()
            && !input.is_empty()
            && !input.peek(Token![;])
        {
            tools.push(input.call(Path::parse_mod_style)?);
        }
        let mut settings_type = None;
        if input.parse::<Option<Token![;]>>()?.is_some() {
            input.parse::<settings>()?;
            input.parse::<Token![=]>()?;
            settings_type = Some(input.parse()?);
        }
        Ok(Self { tools, settings_type })
    }
}

pub(crate) fn expand(Exports { mut tools, settings_type }: Exports) -> Result<TokenStream> {
    let mut names = HashSet::new();
    for function in tools.iter_mut().filter_map(|path| path.segments.last_mut()) {
        if !names.insert(function.ident.clone()) {
            let message = format!("two tools are named `{}`", function.ident);
            return Err(Error::new_spanned(function, message));
        }
        function.ident = crate::definition_name(&function.ident);
    }
    let settings_schema = match settings_type {
        Some(name) => quote!(Some(::plugpen_sdk::__private::schema_of::<#name>)),
        None => quote!(None),
    };
    Ok(quote! {
        #[allow(dead_code)]
        const __PLUGIN: ::plugpen_sdk::__private::Plugin = ::plugpen_sdk::__private::Plugin {
            tools: &[#(#tools),*],
            settings_schema: #settings_schema,
        };

        // A native linker refuses the names of a component's exports.
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use ::plugpen_sdk::__private::bindings;
            use ::std::{result::Result, string::String, vec::Vec};

            struct Component;

            impl bindings::exports::plugpen::plugin::tools::Guest for Component {
                fn describe() -> String {
                    __PLUGIN.describe()
                }

                fn call(name: String, json: String) -> Result<Vec<::plugpen_sdk::Content>, String> {
                    __PLUGIN.call(&name, &json)
                }
            }

            bindings::export_component!(Component with_types_in bindings);
        };
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_tools_cannot_share_a_name() {
        let error = expand(syn::parse_quote!(a::run, b::run)).unwrap_err();
        assert_eq!(error.to_string(), "two tools are named `run`");
    }
}
