//! A login as it is stored, and its renewal, which all processes of a home share.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use plugpen_sandbox::Network;
use reqwest::Method;
use reqwest::header::AUTHORIZATION;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{complaint, exchange, unusable};
use crate::error::{IoContext, Result};
use crate::home::create_private_folder;
use crate::package::Digest;
use crate::proxy::fault::Fault;
use crate::proxy::filter::Filter;
use crate::proxy::web::{Draft, secret_header};
use crate::settings::SECRETS_FILE;
use crate::stored::{self, Version, Watched};

/// A token is renewed this long before it expires, so that it does not on its way.
const MARGIN_SECONDS: i64 = 30;
const LOCK_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: Version,
    login: Option<Grant>,
}

/// How we are known to an authorization server.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Client {
    pub token_endpoint: Url,
    pub resource: String,
    pub id: String,
    /// Some servers hand one out even to a public client.
    pub secret: Option<String>,
    pub uses_basic: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grant {
    /// Of the server's URL, which may itself hold a secret. No other URL gets these tokens.
    url_digest: Digest,
    client: Client,
    access_token: String,
    refresh_token: Option<String>,
    /// In seconds since 1970.
    renew_at: Option<i64>,
}

pub(crate) struct Tokens {
    folder: PathBuf,
    url_digest: Digest,
    file: Watched<Option<Grant>>,
    network: Arc<Network>,
    filter: Arc<Filter>,
}

impl Tokens {
    pub fn new(folder: PathBuf, url: &Url, network: Arc<Network>, filter: Arc<Filter>) -> Self {
        let url_digest = Digest::of(url.as_str().as_bytes());
        Self { file: Watched::new(folder.join(SECRETS_FILE)), folder, url_digest, network, filter }
    }

    fn current(&self) -> Result<Option<Grant>> {
        let grant = self.file.get(|stored: Stored, _| stored.login)?;
        let grant = Option::clone(&grant).filter(|grant| grant.url_digest == self.url_digest);
        if let Some(Grant { access_token, refresh_token, client, .. }) = &grant {
            let secrets = refresh_token.iter().chain(&client.secret).chain([access_token]);
            secrets.for_each(|secret| self.filter.hide_token(secret));
        }
        Ok(grant)
    }

    /// The token to send, if the user has logged in. It is renewed if it is old, or was `rejected`.
    pub async fn access(self: &Arc<Self>, rejected: Option<&str>) -> Result<Option<String>, Fault> {
        let Some(grant) = self.current()? else { return Ok(None) };
        let is_old = grant.refresh_token.is_some()
            && grant.renew_at.is_some_and(|time| time <= Timestamp::now().as_second());
        if !is_old && rejected != Some(&grant.access_token) {
            return Ok(Some(grant.access_token));
        }
        // A refresh token may work only once, so a cancelled call must not lose its successor.
        let renewing = tokio::spawn(self.clone().renew(grant.access_token));
        renewing.await.map_err(unusable)?.map(Some)
    }

    async fn renew(self: Arc<Self>, outdated: String) -> Result<String, Fault> {
        let _lock = lock(&self.folder).await?;
        let grant = self.current()?.ok_or(Fault::NeedsLogin)?;
        if grant.access_token != outdated {
            return Ok(grant.access_token);
        }
        let token = grant.refresh_token.as_deref().ok_or(Fault::NeedsLogin)?;
        let form = [("grant_type", "refresh_token"), ("refresh_token", token)];
        match self.obtain(&grant.client, &form, Some(token)).await {
            Err(Fault::Status(400 | 401, _)) => {
                self.save(Grant { refresh_token: None, ..grant })?;
                Err(Fault::NeedsLogin)
            }
            obtained => obtained,
        }
    }

    pub(super) async fn redeem(&self, client: &Client, form: &[(&str, &str)]) -> Result<(), Fault> {
        let _lock = lock(&self.folder).await?;
        self.obtain(client, form, None).await.map(drop)
    }

    /// Asks for tokens and saves them. `refresh_token` is kept unless a new one comes.
    async fn obtain(
        &self,
        client: &Client,
        form: &[(&str, &str)],
        refresh_token: Option<&str>,
    ) -> Result<String, Fault> {
        let (status, answer) = exchange::<Value>(&self.network, client.request(form)).await?;
        let answer = answer.unwrap_or_default();
        let Some(access_token) = answer["access_token"].as_str().filter(|_| status == 200) else {
            let problem = self.filter.text(complaint(&answer));
            let problem = plugpen_manifest::text::head(&problem, 500);
            return Err(Fault::Status(status, format!(" when asked for a token: {problem}")));
        };
        let lifetime = &answer["expires_in"];
        let lifetime = lifetime.as_i64().or_else(|| lifetime.as_str()?.parse().ok());
        let fresh_for = lifetime.map(|seconds: i64| seconds - (seconds / 2).min(MARGIN_SECONDS));
        self.save(Grant {
            url_digest: self.url_digest.clone(),
            client: client.clone(),
            access_token: access_token.to_owned(),
            refresh_token: answer["refresh_token"].as_str().or(refresh_token).map(str::to_owned),
            renew_at: fresh_for.map(|seconds| seconds.saturating_add(Timestamp::now().as_second())),
        })?;
        self.filter.hide_token(access_token);
        Ok(access_token.to_owned())
    }

    fn save(&self, grant: Grant) -> Result<()> {
        let stored = Stored { version: Version, login: Some(grant) };
        stored::write(&self.folder.join(SECRETS_FILE), &stored)
    }

    /// Returns whether there was a login.
    pub async fn forget(folder: &Path) -> Result<bool> {
        let (_lock, path) = (lock(folder).await?, folder.join(SECRETS_FILE));
        match fs::remove_file(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            removed => removed.doing("remove", &path).map(|()| true),
        }
    }
}

impl Client {
    fn request(&self, form: &[(&str, &str)]) -> Draft {
        let mut body = form_urlencoded::Serializer::new(String::new());
        body.extend_pairs(form).append_pair("resource", &self.resource);
        let mut draft = Draft::new(Method::POST, &self.token_endpoint);
        match &self.secret {
            Some(secret) if self.uses_basic => {
                let encode = |text: &str| {
                    String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()))
                };
                let pair = STANDARD.encode(format!("{}:{}", encode(&self.id), encode(secret)));
                let basic = secret_header(&format!("Basic {pair}"));
                draft.headers.extend(basic.map(|basic| (AUTHORIZATION, basic)));
            }
            secret => {
                body.append_pair("client_id", &self.id);
                body.extend_pairs(secret.iter().map(|secret| ("client_secret", secret)));
            }
        }
        draft.body("application/x-www-form-urlencoded", body.finish())
    }
}

/// Its holder waits on the network, so this waits without holding up the event loop.
async fn lock(folder: &Path) -> Result<File> {
    create_private_folder(folder)?;
    let file = File::open(folder).doing("open", folder)?;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_INTERVAL).await,
            locked => return locked.doing("lock", folder).map(|()| file),
        }
    }
}
