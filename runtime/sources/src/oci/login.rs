//! Answers a registry's Basic or Bearer challenge with the login from Docker's configuration.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Response, StatusCode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{DOCKER_HUB, Oci};
use crate::error::{Error, Result, refuse};
use crate::http::{Body, Http, Reach, Request};

const MAX_TOKEN_MIB: u64 = 1;

pub(super) fn is_denial(response: &Response) -> bool {
    matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
}

pub(super) fn denied(artifact: &Oci) -> Error {
    Error::new(format!(
        "the registry denied access to {artifact}; check the name, and log in with `docker login \
         {}`",
        artifact.registry
    ))
}

/// The value of the `Authorization` header that `denial` asks for.
pub(super) async fn answer(
    http: &Http,
    artifact: &Oci,
    reach: Reach,
    denial: &Response,
) -> Result<String> {
    let challenges = denial.headers().get_all(WWW_AUTHENTICATE);
    let bearer = challenges.iter().find_map(|challenge| {
        let (scheme, parameters) = challenge.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(parameters)
    });
    let (basic, refresh_token) = match stored_login(&artifact.registry).await? {
        Some(DockerCredential::UsernamePassword(user, password)) => {
            (Some(format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))), None)
        }
        Some(DockerCredential::IdentityToken(token)) => (None, Some(token)),
        None => (None, None),
    };
    let Some(challenge) = bearer else { return basic.ok_or_else(|| denied(artifact)) };
    let Some(realm) = parameter(challenge, "realm").and_then(|realm| Url::parse(realm).ok()) else {
        refuse!("{} asks for a token but does not say where to get it", artifact.registry);
    };

    let scope = format!("repository:{}:pull", artifact.repository);
    let mut fields = vec![("scope", scope.as_str())];
    fields.extend(parameter(challenge, "service").map(|service| ("service", service)));
    let reach = reach.passed_on(&artifact.api, &realm);
    let mut request = Request { authorization: basic.as_deref(), ..Request::lookup(realm, reach) };
    if let Some(token) = &refresh_token {
        let grant =
            [("grant_type", "refresh_token"), ("client_id", "plugpen"), ("refresh_token", token)];
        fields.extend(grant);
        request.form =
            Some(form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish());
    } else {
        request.url.query_pairs_mut().extend_pairs(fields);
    }
    let response = http.send(&request).await?;
    if is_denial(&response) {
        return Err(denied(artifact));
    }
    let body = Body::new(response, MAX_TOKEN_MIB)?.bytes().await?;
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let token = body["token"].as_str().or(body["access_token"].as_str());
    token.map(|token| format!("Bearer {token}")).ok_or_else(|| denied(artifact))
}

async fn stored_login(registry: &str) -> Result<Option<DockerCredential>> {
    let key = if registry == DOCKER_HUB { "https://index.docker.io/v1/" } else { registry };
    let key = key.to_owned();
    match tokio::task::spawn_blocking(move || docker_credential::get_credential(&key)).await {
        Ok(Ok(login)) => Ok(Some(login)),
        Ok(Err(
            CredentialRetrievalError::CredentialDecodingError
            | CredentialRetrievalError::CredentialMismatchError,
        )) => refuse!("Docker's login for {registry} is damaged; run `docker login {registry}`"),
        // Credential helpers also fail when they hold no login, and public artifacts need none.
        _ => Ok(None),
    }
}

/// One value from `a="1",b="2,3",c=4`.
fn parameter<'a>(mut rest: &'a str, wanted: &str) -> Option<&'a str> {
    loop {
        let (name, after) = rest.split_once('=')?;
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once(',').unwrap_or((after, "")),
        };
        if name.trim_matches([',', ' ']).eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
        rest = after;
    }
}
