//! Connects to an allowed origin at a checked address, and keeps the connection for the next call.

use std::collections::HashMap;
use std::future::Future;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use parking_lot::Mutex;
use plugpen_manifest::{Origin, is_public};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, Proxy, Request, Response, Url, redirect};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::sync::OnceCell;

/// A wildcard lets a plugin name any number of origins, and each holds open sockets.
const MAX_ORIGINS_KEPT: usize = 16;
const MAX_IDLE_CONNECTIONS: usize = 8;

pub(super) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Looks up the addresses of a host name.
pub type Resolver = Arc<
    dyn Fn(String) -> Pin<Box<dyn Future<Output = io::Result<Vec<IpAddr>>> + Send>> + Send + Sync,
>;

/// How requests leave this machine. The default is directly, with the system's resolver.
#[derive(Clone, Default)]
pub struct Route {
    /// Replaces the system's resolver.
    pub resolver: Option<Resolver>,
    /// The proxy that the user configured. The usual environment variables are never read.
    pub proxy: Option<Url>,
    /// A Unix socket that gets every admitted request in place of the network, for a plugin's
    /// tests. Each arrives as plain HTTP, with its URL in the header [`STAND_IN_URL`].
    pub stand_in: Option<PathBuf>,
}

/// See [`Route::stand_in`].
pub const STAND_IN_URL: &str = "x-plugpen-url";

/// A name resolved only to addresses that are neither public nor granted.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address")]
struct PrivateAddress(IpAddr);

/// An error and all that caused it. `io::Error` hides the one that it wraps from `source`.
pub(super) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| {
        match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as _),
            None => error.source(),
        }
    })
}

/// The address that was refused, if that is why a request failed.
pub(super) fn private_address(error: &(dyn std::error::Error + 'static)) -> Option<IpAddr> {
    causes(error).find_map(|cause| cause.downcast_ref()).map(|PrivateAddress(address)| *address)
}

/// An allowed origin, and the non-public addresses at which it may be reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Destination {
    pub origin: Origin,
    pub private: Vec<IpAddr>,
}

/// One plugin's open connections.
#[derive(Default)]
pub struct Connections {
    route: Route,
    /// By destination, and by whether they go through the proxy.
    clients: Mutex<HashMap<(Destination, bool), Client>>,
}

impl Connections {
    /// No connections yet.
    pub fn new(route: Route) -> Self {
        Self { route, clients: Mutex::default() }
    }

    pub(super) async fn execute(
        &self,
        destination: Destination,
        request: Request,
    ) -> Result<Response, BoxError> {
        if let Some(socket) = &self.route.stand_in {
            return Box::pin(ask_stand_in(socket, request)).await;
        }
        let client = self.client(destination, request.url().domain()).await?;
        // An embedder's runtime may not have run since the server closed a kept connection. One turn
        // sees that, and the next drops it, so that no request is lost or has to be sent twice.
        tokio::task::yield_now().await;
        tokio::task::yield_now().await;
        Ok(client.execute(request).await.map_err(reqwest::Error::without_url)?)
    }

    /// A client that can reach `destination` and no unchecked address. `host` is its name.
    async fn client(
        &self,
        destination: Destination,
        host: Option<&str>,
    ) -> Result<Client, BoxError> {
        let checker = || Checker {
            resolver: self.route.resolver.clone(),
            private: destination.private.clone(),
        };
        let mut proxy = self.route.proxy.as_ref();
        if proxy.is_some() {
            let addresses = match host {
                Some(host) => match checker().addresses(host.to_owned()).await {
                    Err(error) if error.is::<PrivateAddress>() => return Err(error),
                    // The proxy does its own look-up, and may know names that this machine does not.
                    found => found.unwrap_or_default(),
                },
                None => destination.origin.addresses(),
            };
            // A granted address on this machine or its network means something else at the proxy.
            proxy = proxy.filter(|_| addresses.into_iter().all(is_public));
        }
        if let Some(client) = self.clients.lock().get(&(destination.clone(), proxy.is_some())) {
            return Ok(client.clone());
        }
        let needs_roots =
            destination.origin.is_secure() || proxy.is_some_and(|url| url.scheme() == "https");
        let builder = builder(needs_roots).await?;
        let client = match proxy {
            Some(url) => builder.proxy(Proxy::all(url.clone())?).build()?,
            None => builder.dns_resolver(checker()).build()?,
        };
        let mut clients = self.clients.lock();
        if clients.len() >= MAX_ORIGINS_KEPT {
            clients.clear();
        }
        Ok(clients.entry((destination, proxy.is_some())).or_insert(client).clone())
    }
}

async fn builder(needs_roots: bool) -> Result<ClientBuilder, BoxError> {
    Ok(Client::builder()
        .no_proxy()
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS)
        .user_agent(concat!("plugpen/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(tls(needs_roots).await?))
}

async fn ask_stand_in(socket: &Path, mut request: Request) -> Result<Response, BoxError> {
    let url = std::mem::replace(request.url_mut(), "http://localhost/".parse()?);
    request.headers_mut().insert(STAND_IN_URL, url.as_str().try_into()?);
    let client = builder(false).await?.unix_socket(socket).build()?;
    Ok(client.execute(request).await.map_err(reqwest::Error::without_url)?)
}

/// The system's certificates take milliseconds to read, so that is done once, and only for TLS.
async fn tls(needs_roots: bool) -> Result<ClientConfig, BoxError> {
    static WITH_ROOTS: OnceCell<ClientConfig> = OnceCell::const_new();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    if !needs_roots {
        return Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
    }
    let load = || async {
        let verifying = tokio::task::spawn_blocking(|| builder.with_platform_verifier()).await??;
        Ok::<_, BoxError>(verifying.with_no_client_auth())
    };
    let mut config = WITH_ROOTS.get_or_try_init(load).await?.clone();
    // A shared session ticket would tell a server that two plugins are one user.
    config.resumption = rustls::client::Resumption::default();
    Ok(config)
}

/// The client connects to exactly what this returns, so there is no second look-up to rebind.
#[derive(Clone)]
struct Checker {
    resolver: Option<Resolver>,
    private: Vec<IpAddr>,
}

impl Checker {
    async fn addresses(self, host: String) -> Result<Vec<IpAddr>, BoxError> {
        let found = match self.resolver {
            Some(resolver) => resolver(host).await?,
            None => tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect(),
        };
        let (allowed, refused): (Vec<_>, Vec<_>) = found.into_iter().partition(|address| {
            is_public(*address) || self.private.contains(&address.to_canonical())
        });
        match refused.first() {
            Some(address) if allowed.is_empty() => Err(PrivateAddress(*address).into()),
            _ => Ok(allowed),
        }
    }
}

impl Resolve for Checker {
    fn resolve(&self, name: Name) -> Resolving {
        let addresses = self.clone().addresses(name.as_str().to_owned());
        Box::pin(async {
            Ok(Box::new(addresses.await?.into_iter().map(|ip| SocketAddr::new(ip, 0))) as Addrs)
        })
    }
}
