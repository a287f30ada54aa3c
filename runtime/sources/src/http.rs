//! Sends requests, and checks the address of every hop before connecting to it.

use std::collections::HashMap;
use std::fmt;
use std::net::{IpAddr, SocketAddr};

use std::time::Duration;

use plugpen_manifest::is_public;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION};
use reqwest::{Client, Response, StatusCode, redirect};

use tokio::sync::Mutex;
use url::{Host, Position, Url};

use crate::error::{Error, Result, refuse};

const MAX_REDIRECTS: usize = 5;
const CONNECT_TIME: Duration = Duration::from_secs(10);
const SILENCE_TIME: Duration = Duration::from_secs(30);
/// For catalogues, manifests and tokens. Being offline should not look like a hang.
const LOOKUP_TIME: Duration = Duration::from_secs(15);
/// The largest download at about 400 kB a second.
const DOWNLOAD_TIME: Duration = Duration::from_secs(600);

/// Which addresses a source's own host may have. Any other host must always be public.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// The user chose the host, so it may be on this machine or its network.
    Chosen,
    /// A remote party named the host.
    PublicOnly,
}

impl Reach {
    /// The reach of `next`, when the server at `first` leads there.
    pub(crate) fn passed_on(self, first: &Url, next: &Url) -> Self {
        if first.host() == next.host() { self } else { Self::PublicOnly }
    }

    /// Refuses what can be told without a look-up.
    pub(crate) fn check(self, url: &Url) -> Result<()> {
        let is_private = is_loopback(url) || address(url).is_some_and(|ip| !is_public(ip));
        if self == Self::PublicOnly && is_private { Err(not_public(url)) } else { Ok(()) }
    }
}

pub(crate) struct Request<'a> {
    pub url: Url,
    pub reach: Reach,
    pub accept: &'a str,
    /// Sent only to the origin of `url`.
    pub authorization: Option<&'a str>,
    /// Makes it a POST, which follows no redirect, since the form may hold a credential.
    pub form: Option<String>,
    pub time: Duration,
}

impl Request<'_> {
    pub fn lookup(url: Url, reach: Reach) -> Self {
        Self { url, reach, accept: "*/*", authorization: None, form: None, time: LOOKUP_TIME }
    }

    pub fn download(url: Url, reach: Reach) -> Self {
        Self { time: DOWNLOAD_TIME, ..Self::lookup(url, reach) }
    }
}

#[derive(Default)]
pub(crate) struct Http {
    clients: Mutex<HashMap<(url::Origin, Reach), Client>>,
}

impl Http {
    /// The last response, whatever its status.
    pub async fn send(&self, request: &Request<'_>) -> Result<Response> {
        let mut url = request.url.clone();
        let mut authorization = request.authorization;
        for _ in 0..=MAX_REDIRECTS {
            check_url(&url)?;
            let client = self.client(&url, request.reach.passed_on(&request.url, &url)).await?;
            let mut builder = match &request.form {
                None => client.get(url.clone()),
                Some(form) => client
                    .post(url.clone())
                    .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .body(form.clone()),
            };
            authorization = authorization.filter(|_| url.origin() == request.url.origin());
            if let Some(value) = authorization {
                builder = builder.header(AUTHORIZATION, value);
            }
            let sent = builder.header(ACCEPT, request.accept).timeout(request.time).send().await;
            let response = sent.map_err(|error| unreachable_host(&url, cause(error)))?;
            let next = response
                .headers()
                .get(LOCATION)
                .and_then(|value| url.join(&String::from_utf8_lossy(value.as_bytes())).ok());
            match next {
                Some(next) if response.status().is_redirection() && request.form.is_none() => {
                    url = next;
                }
                _ => return Ok(response),
            }
        }
        refuse!(
            "{} redirects more than {MAX_REDIRECTS} times; name the final URL",
            shown(&request.url)
        )
    }

    async fn client(&self, url: &Url, reach: Reach) -> Result<Client> {
        reach.check(url)?;
        let mut clients = self.clients.lock().await;
        if let Some(client) = clients.get(&(url.origin(), reach)) {
            return Ok(client.clone());
        }
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            // A checksum is of the bytes as they are stored.
            .no_gzip()
            .connect_timeout(CONNECT_TIME)
            .read_timeout(SILENCE_TIME)
            .user_agent(concat!("plugpen/", env!("CARGO_PKG_VERSION")));
        if url.scheme() != "https" {
            // Plain HTTP works on a machine that has no certificates.
            builder = builder.tls_certs_only([]);
        }
        if is_loopback(url) {
            builder = builder.no_proxy();
        }
        if let (Reach::PublicOnly, Some(name)) = (reach, url.domain()) {
            // The client connects to exactly these, so there is no second look-up to rebind.
            builder = builder.resolve_to_addrs(name, &public_addresses(url, name).await?);
        }
        let client = builder.build().map_err(|error| unreachable_host(url, cause(error)))?;
        Ok(clients.entry((url.origin(), reach)).or_insert(client).clone())
    }
}

/// Empty for a name that this machine does not know, since a proxy may know it.
async fn public_addresses(url: &Url, name: &str) -> Result<Vec<SocketAddr>> {
    let found = tokio::time::timeout(CONNECT_TIME, tokio::net::lookup_host((name, 0))).await;
    let Ok(Ok(found)) = found else { return Ok(Vec::new()) };
    let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
    if public.is_empty() { Err(not_public(url)) } else { Ok(public) }
}

pub(crate) fn check_url(url: &Url) -> Result<()> {
    if !url.username().is_empty() || url.password().is_some() {
        refuse!("a URL may not hold a user name or password; download {} yourself", shown(url));
    }
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(url)) {
        refuse!("{} is not HTTPS, which every host but this machine must use", shown(url));
    }
    Ok(())
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.domain() == Some("localhost") || address(url).is_some_and(|ip| ip.is_loopback())
}

fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

/// Without the user and the query, either of which may be a credential.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

pub(crate) fn successful(response: Response) -> Result<Response> {
    let advice = match response.status() {
        StatusCode::OK => return Ok(response),
        status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            "try again later"
        }
        _ => "check the address",
    };
    refuse!("{} answered {}; {advice}", shown(response.url()), response.status())
}

/// The body of a successful response, in pieces, up to a limit.
pub(crate) struct Body {
    response: Response,
    limit_mib: u64,
    pub received: u64,
    pub total: Option<u64>,
}

impl Body {
    pub fn new(response: Response, limit_mib: u64) -> Result<Self> {
        let response = successful(response)?;
        let body = Self { total: response.content_length(), response, limit_mib, received: 0 };
        body.check_size(body.total.unwrap_or(0))?;
        Ok(body)
    }

    pub async fn next(&mut self) -> Result<Option<impl AsRef<[u8]> + use<>>> {
        let piece = self.response.chunk().await.map_err(|error| {
            let url = shown(self.response.url());
            Error::new(format!("the download of {url} was cut off: {}; try again", cause(error)))
        })?;
        self.received += piece.as_ref().map_or(0, |piece| piece.len() as u64);
        self.check_size(self.received)?;
        Ok(piece)
    }

    pub async fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(piece) = self.next().await? {
            bytes.extend_from_slice(piece.as_ref());
        }
        Ok(bytes)
    }

    fn check_size(&self, size: u64) -> Result<()> {
        if size > self.limit_mib << 20 {
            let url = shown(self.response.url());
            refuse!("{url} is over the fixed limit of {} MiB", self.limit_mib);
        }
        Ok(())
    }
}

/// The innermost cause, which is the telling one and does not quote the URL.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause.to_string()
}

fn unreachable_host(url: &Url, cause: impl fmt::Display) -> Error {
    Error::new(format!(
        "cannot reach {}: {cause}; check the network, HTTPS_PROXY and SSL_CERT_FILE",
        shown(url)
    ))
}

fn not_public(url: &Url) -> Error {
    Error::new(format!(
        "{} is not at a public address, and you did not name that host; if you trust it, name it \
         yourself",
        shown(url)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_name_with_only_private_addresses_is_refused() {
        let url = Url::parse("https://localhost/").unwrap();
        let refusal = public_addresses(&url, "localhost").await.unwrap_err();
        assert!(refusal.to_string().contains("not at a public address"));
    }
}
