//! `#[hook]`: keeps the function, and adds the definition that describes and calls it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Error, FnArg, Ident, ItemFn, LitStr, Result, Token,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};

use crate::signature;

pub(crate) struct Options {
    event: Ident,
    matcher: Option<LitStr>,
    fail_closed: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let event = (input.parse())
            .map_err(|error| Error::new(error.span(), "name the event, as in `#[hook(Stop)]`"))?;
        let mut options = Self { event, matcher: None, fail_closed: false };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            if key == "fail_closed" {
                options.fail_closed = true;
            } else if key == "matcher" && options.matcher.is_none() {
                input.parse::<Token![=]>()?;
                options.matcher = Some(input.parse()?);
            } else {
                let message = "a hook's options are one `matcher = \"...\"`, and `fail_closed`";
                return Err(Error::new_spanned(key, message));
            }
        }
        Ok(options)
    }
}

pub(crate) fn expand(options: Options, function: ItemFn) -> TokenStream {
    let definition = definition(options, &function).unwrap_or_else(Error::into_compile_error);
    quote!(#function #definition)
}

fn definition(options: Options, function: &ItemFn) -> Result<TokenStream> {
    let Options { event, matcher, fail_closed } = options;
    let signature = &function.sig;
    let name = signature::checked_name(signature, "hook")?;
    let [FnArg::Typed(parameter)] = signature.inputs.iter().collect::<Vec<_>>()[..] else {
        let message = format!("a hook takes its event and nothing else, as in `event: {event}`");
        return Err(Error::new_spanned(&signature.ident, message));
    };

    let (visibility, callee, payload) = (&function.vis, &signature.ident, &parameter.ty);
    let constant = crate::definition_name("hook", callee);
    let event_name = event.to_string();
    let matcher = matcher.map_or(quote!(None), |matcher| quote!(Some(#matcher)));
    let convert =
        quote_spanned!(signature.output.span()=> ::plugpen_sdk::hooks::Answer::into_verdict);
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_upper_case_globals)]
        #visibility const #constant: ::plugpen_sdk::__private::Hook = ::plugpen_sdk::__private::Hook {
            function: #name,
            event: #event_name,
            matcher: #matcher,
            fail_closed: #fail_closed,
            run: |__json| {
                use ::plugpen_sdk::__private::parse_payload;
                #convert(#callee(parse_payload::<::plugpen_sdk::hooks::#event, #payload>(__json)?))
            },
        };
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unusable_hook_is_refused_with_the_reason() {
        for (options, source, reason) in [
            ("", "fn a(b: Stop) {}", "name the event"),
            ("Stop, failClosed", "fn a(b: Stop) {}", "`fail_closed`"),
            ("Stop, matcher = \"a\", matcher = \"b\"", "fn a(b: Stop) {}", "one `matcher"),
            ("Stop", "fn a() {}", "`event: Stop`"),
            ("Stop", "fn a(b: Stop, c: u8) {}", "nothing else"),
            ("Stop", "async fn a(b: Stop) {}", "a hook cannot be async"),
        ] {
            let function = syn::parse_str(source).unwrap();
            let expanded = syn::parse_str(options).and_then(|known| definition(known, &function));
            let error = expanded.unwrap_err();
            assert!(error.to_string().contains(reason), "{options} {source}: {error}");
        }
    }
}
