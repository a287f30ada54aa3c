//! `export!`: gathers the definitions of all that a plugin offers, and exports them from the component.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, Path, Result, Token, Type,
    parse::{Parse, ParseStream},
};

syn::custom_keyword!(adapters);
syn::custom_keyword!(hooks);
syn::custom_keyword!(providers);
syn::custom_keyword!(settings);
syn::custom_keyword!(sources);

#[derive(Default)]
pub(crate) struct Exports {
    tools: Vec<Path>,
    hooks: Vec<Path>,
    sources: Vec<Path>,
    adapters: Vec<Path>,
    providers: Vec<Path>,
    settings_type: Option<Type>,
}

impl Parse for Exports {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut exports = Self::default();
        loop {
            if !input.peek2(Token![=]) {
                exports.tools.extend(paths(input)?);
            } else if input.parse::<Option<hooks>>()?.is_some() {
                input.parse::<Token![=]>()?;
                exports.hooks.extend(paths(input)?);
            } else if input.parse::<Option<sources>>()?.is_some() {
                input.parse::<Token![=]>()?;
                exports.sources.extend(paths(input)?);
            } else if input.parse::<Option<adapters>>()?.is_some() {
                input.parse::<Token![=]>()?;
                exports.adapters.extend(paths(input)?);
            } else if input.parse::<Option<providers>>()?.is_some() {
                input.parse::<Token![=]>()?;
                exports.providers.extend(paths(input)?);
            } else {
                input.parse::<settings>()?;
                input.parse::<Token![=]>()?;
                exports.settings_type = Some(input.parse()?);
            }
            if input.parse::<Option<Token![;]>>()?.is_none() || input.is_empty() {
                break;
            }
        }
        let Self { tools, hooks, sources, adapters, providers, .. } = &exports;
        if [tools, hooks, sources, adapters, providers].iter().all(|paths| paths.is_empty()) {
            let advice = "list the tools, `hooks = ...`, `sources = ...`, `adapters = ...` or `providers = ...`";
            return Err(input.error(advice));
        }
        Ok(exports)
    }
}

fn paths(input: ParseStream) -> Result<Vec<Path>> {
    let mut paths = vec![input.call(Path::parse_mod_style)?];
    while input.parse::<Option<Token![,]>>()?.is_some()
        && !input.is_empty()
        && !input.peek(Token![;])
    {
        paths.push(input.call(Path::parse_mod_style)?);
    }
    Ok(paths)
}

pub(crate) fn expand(
    Exports { tools, hooks, sources, adapters, providers, settings_type }: Exports,
) -> Result<TokenStream> {
    let schema = settings_type.map(|name| quote!(::plugpen_sdk::__private::schema_of::<#name>));
    let (tools, hooks) = (definitions("tool", tools)?, definitions("hook", hooks)?);
    let tools = (!tools.is_empty()).then(|| export_tools(&tools, schema.as_ref()));
    let hooks = (!hooks.is_empty()).then(|| export_hooks(&hooks, schema.as_ref()));
    let sources = (!sources.is_empty()).then(|| export_sources(&sources, schema.as_ref()));
    let adapters = (!adapters.is_empty()).then(|| export_adapters(&adapters, schema.as_ref()));
    let providers = (!providers.is_empty()).then(|| export_providers(&providers, schema.as_ref()));
    Ok(quote!(#tools #hooks #sources #adapters #providers))
}

/// The paths of the constants that the attribute `kind` put beside `functions`.
fn definitions(kind: &str, mut functions: Vec<Path>) -> Result<Vec<Path>> {
    let mut names = HashSet::new();
    for function in functions.iter_mut().filter_map(|path| path.segments.last_mut()) {
        if !names.insert(function.ident.clone()) {
            let message = format!("two {kind}s are named `{}`", function.ident);
            return Err(Error::new_spanned(function, message));
        }
        function.ident = crate::definition_name(kind, &function.ident);
    }
    Ok(functions)
}

fn export_tools(tools: &[Path], schema: Option<&TokenStream>) -> TokenStream {
    let settings_schema = schema.map_or(quote!(None), |schema| quote!(Some(#schema)));
    let component = component(
        quote!(bindings),
        quote! {
            impl bindings::exports::plugpen::plugin::tools::Guest for Component {
                fn describe() -> String {
                    __PLUGIN.describe()
                }

                fn call(
                    name: String,
                    json: String,
                ) -> Result<::std::vec::Vec<::plugpen_sdk::Content>, String> {
                    __PLUGIN.call(&name, &json)
                }
            }

            bindings::export_component!(Component with_types_in bindings);
        },
    );
    quote! {
        #[allow(dead_code)]
        const __PLUGIN: ::plugpen_sdk::__private::Plugin = ::plugpen_sdk::__private::Plugin {
            tools: &[#(#tools),*],
            settings_schema: #settings_schema,
        };

        #component
    }
}

fn export_hooks(hooks: &[Path], schema: Option<&TokenStream>) -> TokenStream {
    let settings = schema.map_or(
        quote!(None),
        |schema| quote!(Some(::plugpen_sdk::__private::describe_settings(#schema()))),
    );
    let component = component(
        quote!(hook_bindings),
        quote! {
            impl hook_bindings::exports::plugpen::plugin::hooks::Guest for Component {
                fn describe() -> String {
                    __HOOKS.describe(#settings)
                }

                fn run(name: String, json: String) -> Result<::plugpen_sdk::hooks::Verdict, String> {
                    __HOOKS.run(&name, &json)
                }
            }

            hook_bindings::export_hooks!(Component with_types_in hook_bindings);
        },
    );
    quote! {
        #[allow(dead_code)]
        const __HOOKS: ::plugpen_sdk::__private::Hooks =
            ::plugpen_sdk::__private::Hooks(&[#(#hooks),*]);

        #component
    }
}

fn export_sources(sources: &[Path], schema: Option<&TokenStream>) -> TokenStream {
    let settings_schema = schema.map_or(quote!(None), |schema| quote!(Some(#schema)));
    let component = component(
        quote!(source_bindings),
        quote! {
            use ::std::option::Option;
            use source_bindings::exports::plugpen::plugin::session_sources as wit;

            impl wit::Guest for Component {
                fn describe() -> String {
                    __SOURCES.describe(#settings_schema)
                }

                fn discover(
                    source: String,
                    home: String,
                    cursor: Option<String>,
                ) -> Result<wit::Discovery, String> {
                    __SOURCES.discover(&source, &home, cursor.as_deref())
                }

                fn probe(
                    source: String,
                    home: String,
                    id: String,
                    _: wit::Mode,
                ) -> Result<wit::Outline, String> {
                    __SOURCES.probe(&source, &home, &id)
                }

                fn parse(
                    source: String,
                    home: String,
                    id: String,
                    mode: wit::Mode,
                    revision: String,
                    cursor: Option<String>,
                ) -> Result<wit::Page, String> {
                    __SOURCES.parse(&source, &home, (id, mode, revision), cursor.as_deref())
                }
            }

            source_bindings::export_sources!(Component with_types_in source_bindings);
        },
    );
    quote! {
        #[allow(dead_code)]
        const __SOURCES: ::plugpen_sdk::__private::Sources = ::plugpen_sdk::__private::Sources(&[
            #(::plugpen_sdk::__private::Definition::of::<#sources>()),*
        ]);

        #component
    }
}

fn export_adapters(adapters: &[Path], schema: Option<&TokenStream>) -> TokenStream {
    let settings_schema = schema.map_or(quote!(None), |schema| quote!(Some(#schema)));
    let component = component(
        quote!(im_bindings),
        quote! {
            use ::std::option::Option;
            use im_bindings::exports::plugpen::plugin::im_adapters as wit;

            impl wit::Guest for Component {
                fn describe() -> String {
                    __ADAPTERS.describe(#settings_schema)
                }

                fn start(id: String) -> Result<wit::Account, String> {
                    __ADAPTERS.start(&id)
                }

                fn receive(id: String, cursor: Option<String>) -> Result<wit::Batch, String> {
                    __ADAPTERS.receive(&id, cursor.as_deref())
                }

                fn send_text(id: String, text: wit::OutgoingText) -> Result<wit::Receipt, String> {
                    __ADAPTERS.send_text(&id, text)
                }

                fn send_media(id: String, file: wit::OutgoingMedia) -> Result<wit::Receipt, String> {
                    __ADAPTERS.send_media(&id, file)
                }

                fn answer_callback(id: String, query_id: String) -> Result<(), String> {
                    __ADAPTERS.answer_callback(&id, &query_id)
                }

                fn read_history(
                    id: String,
                    request: wit::HistoryRequest,
                ) -> Result<Option<wit::HistoryPage>, String> {
                    __ADAPTERS.read_history(&id, request)
                }
            }

            im_bindings::export_adapters!(Component with_types_in im_bindings);
        },
    );
    quote! {
        #[allow(dead_code)]
        const __ADAPTERS: ::plugpen_sdk::__private::Adapters = ::plugpen_sdk::__private::Adapters(&[
            #(::plugpen_sdk::__private::Registration::of::<#adapters>()),*
        ]);

        #component
    }
}

fn export_providers(providers: &[Path], schema: Option<&TokenStream>) -> TokenStream {
    let settings_schema = schema.map_or(quote!(None), |schema| quote!(Some(#schema)));
    let component = component(
        quote!(media_bindings),
        quote! {
            impl media_bindings::exports::plugpen::plugin::media_providers::Guest for Component {
                fn describe() -> String {
                    __PROVIDERS.describe(#settings_schema)
                }

                fn run(id: String, step: String) -> Result<String, String> {
                    __PROVIDERS.run(&id, &step)
                }
            }

            media_bindings::export_providers!(Component with_types_in media_bindings);
        },
    );
    quote! {
        #[allow(dead_code)]
        const __PROVIDERS: ::plugpen_sdk::__private::Providers = ::plugpen_sdk::__private::Providers(&[
            #(::plugpen_sdk::__private::Maker::of::<#providers>()),*
        ]);

        #component
    }
}

fn component(bindings: TokenStream, export: TokenStream) -> TokenStream {
    quote! {
        // A native linker refuses the names of a component's exports.
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use ::plugpen_sdk::__private::#bindings;
            use ::std::{result::Result, string::String};

            struct Component;

            #export
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_of_a_kind_cannot_share_a_name() {
        let error = expand(syn::parse_quote!(a::run, b::run)).unwrap_err();
        assert_eq!(error.to_string(), "two tools are named `run`");
        let error = expand(syn::parse_quote!(hooks = a::run, b::run)).unwrap_err();
        assert_eq!(error.to_string(), "two hooks are named `run`");
        assert!(expand(syn::parse_quote!(a::run; hooks = b::run; settings = C)).is_ok());
    }

    #[test]
    fn settings_alone_are_not_a_plugin() {
        assert!(syn::parse_str::<Exports>("settings = A").is_err());
        assert!(syn::parse_str::<Exports>("adapters = a::B, C; settings = A").is_ok());
    }
}
