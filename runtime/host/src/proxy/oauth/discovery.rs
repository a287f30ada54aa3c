//! Finds out where a server's users log in.

use plugpen_sandbox::Network;
use reqwest::Method;
use reqwest::header::WWW_AUTHENTICATE;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use super::{PATIENCE, exchange, unusable};
use crate::proxy::fault::Fault;
use crate::proxy::web::{Draft, Site};

const RESOURCE: &str = "oauth-protected-resource";
const OAUTH: &str = "oauth-authorization-server";
const OPENID: &str = "openid-configuration";

#[derive(Deserialize)]
struct Resource {
    resource: String,
    authorization_servers: Vec<Url>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct Authority {
    pub issuer: Option<String>,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub registration_endpoint: Option<Url>,
    pub code_challenge_methods_supported: Option<Vec<String>>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

pub(super) struct Discovered {
    pub authority: Authority,
    /// What the tokens are to be good for.
    pub resource: String,
    pub scope: Option<String>,
}

/// `metadata` is the authorization server's document, if the manifest names it.
pub(super) async fn discover(
    site: &Site,
    is_sse: bool,
    metadata: Option<Url>,
) -> Result<Discovered, Fault> {
    let (network, mut url) = (&site.network, site.url.clone());
    url.set_query(None);
    url.set_fragment(None);
    let root = url.join("/").map_err(unusable)?;
    let challenge = challenge(site, is_sse).await?;
    let places = match parameter(&challenge, "resource_metadata") {
        Some(place) => Vec::from_iter(url.join(&place).ok()),
        None => vec![well_known(&url, RESOURCE), well_known(&root, RESOURCE)],
    };
    let described: Option<Resource> = first(network, places).await?;
    // Otherwise a server could have a token for another one sent to itself.
    if let Some(Resource { resource, .. }) = &described
        && !resource.parse().is_ok_and(|resource| covers(&resource, &url))
    {
        return Err(unusable(format_args!("its metadata is for another server, {resource:?}")));
    }
    let named = described.as_ref().and_then(|resource| resource.authorization_servers.first());
    let issuer = named.unwrap_or(&root);
    let mut appended = issuer.clone();
    appended.set_path(&format!("{}/.well-known/{OPENID}", issuer.path().trim_end_matches('/')));
    let usual = || vec![well_known(issuer, OAUTH), well_known(issuer, OPENID), appended];
    let is_chosen = metadata.is_some();
    let found = first::<Authority>(network, metadata.map_or_else(usual, |url| vec![url])).await?;
    let authority = match found {
        Some(Authority { issuer: Some(claimed), .. })
            if named.is_some()
                && !is_chosen
                && !Url::parse(&claimed).is_ok_and(|url| url.origin() == issuer.origin()) =>
        {
            return Err(unusable(format_args!("{issuer} describes another issuer, {claimed:?}")));
        }
        Some(authority) => authority,
        None => return Err(unusable(format_args!("{issuer} has no OAuth metadata"))),
    };
    let (resource, scopes) =
        described.map_or((url.into(), None), |found| (found.resource, found.scopes_supported));
    let scope = parameter(&challenge, "scope").or(scopes.map(|scopes| scopes.join(" ")));
    Ok(Discovered { authority, resource, scope: scope.filter(|scope| !scope.is_empty()) })
}

/// What the server answers to a request with no token.
async fn challenge(site: &Site, is_sse: bool) -> Result<String, Fault> {
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}).to_string();
    let draft = match is_sse {
        true => Draft::new(Method::GET, &site.url),
        false => Draft::new(Method::POST, &site.url).body("application/json", ping),
    };
    let draft = draft.header("accept", "application/json, text/event-stream");
    let asking = tokio::time::timeout(PATIENCE, site.send_as_is(&draft, &site.headers));
    let response = asking.await.map_err(|_| unusable("it does not answer"))??;
    let values = response.headers().get_all(WWW_AUTHENTICATE);
    Ok(values.iter().filter_map(|value| value.to_str().ok()).collect::<Vec<_>>().join(", "))
}

/// The value of `name` in a `WWW-Authenticate` header.
fn parameter(header: &str, name: &str) -> Option<String> {
    let mut characters = header.chars();
    loop {
        let before: String = characters.by_ref().take_while(|&c| c != '=').collect();
        let (mut value, mut is_quoted) = (String::new(), false);
        if characters.as_str().is_empty() {
            return None;
        }
        while let Some(c) = characters.next() {
            match c {
                '"' => is_quoted = !is_quoted,
                '\\' if is_quoted => value.extend(characters.next()),
                ',' if !is_quoted => break,
                ' ' if !is_quoted => {}
                _ => value.push(c),
            }
        }
        if before.trim_end().rsplit([' ', ',']).next()?.eq_ignore_ascii_case(name) {
            return Some(value);
        }
    }
}

fn well_known(url: &Url, name: &str) -> Url {
    let mut place = url.clone();
    place.set_path(&format!("/.well-known/{name}{}", url.path().trim_end_matches('/')));
    place
}

fn covers(resource: &Url, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    resource.origin() == server.origin() && folder(server).starts_with(&folder(resource))
}

async fn first<T: DeserializeOwned>(
    network: &Network,
    mut places: Vec<Url>,
) -> Result<Option<T>, Fault> {
    places.dedup();
    for place in &places {
        if let (200, Some(document)) = exchange(network, Draft::new(Method::GET, place)).await? {
            return Ok(Some(document));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_parameter_is_found_whatever_the_others_hold(other in r#"(scope=|[a, "\\]){0,6}"#, scope in r#"[a=, "\\]{0,6}"#) {
            let header = format!("Basic realm=x, Bearer error_description={other:?},Scope = {scope:?}, last=1");
            prop_assert_eq!(parameter(&header, "scope"), Some(scope));
            prop_assert_eq!(parameter(&header, "last"), Some("1".into()));
            prop_assert_eq!(parameter(&header, "absent"), None);
        }
    }
}
