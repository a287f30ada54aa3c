//! A Matrix account, over the client-server API. It reads and writes unencrypted rooms only.

mod api;
mod event;
mod history;
mod listener;
mod room;
mod send;

use plugpen_sdk::im::{
    Account, Adapter, Batch, Definition, HistoryPage, HistoryRequest, MediaCapability,
    OutgoingMedia, OutgoingText, Receipt,
};
use plugpen_sdk::schemars::{self, JsonSchema};
use plugpen_sdk::{Context, Result, Secret, export, settings};
use serde::Deserialize;

use crate::api::Api;
use crate::listener::Listener;

/// An event has at most 65,536 bytes, and an edit holds its text twice.
const TEXT_LIMIT: u32 = 8000;

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// The homeserver's URL, such as https://matrix.example.org.
    homeserver: String,
    /// The account's access token.
    #[expect(dead_code, reason = "the host adds it to requests")]
    token: Secret,
    /// The users whose invitations it accepts, such as @ann:example.org, with commas between.
    inviters: Option<String>,
}

struct Bot {
    api: Api,
    inviters: Vec<String>,
    listener: Option<Listener>,
}

impl Adapter for Bot {
    const ID: &str = "bot";

    fn definition() -> Definition {
        let definition = Definition::new("Matrix").inbound("matrix").outbound();
        let definition = definition.text_limit(TEXT_LIMIT).supports_history();
        let kinds = ["file", "image", "audio", "voice", "video"].map(MediaCapability::new);
        let definition = kinds.into_iter().fold(definition, Definition::sends);
        definition.supports_reply().supports_mentions().supports_edit()
    }

    fn open() -> Result<Self> {
        let Settings { homeserver, inviters, .. } = settings()?;
        let inviters = inviters.iter().flat_map(|list| list.split(',')).map(|it| it.trim().into());
        Ok(Self { api: Api::new(&homeserver)?, inviters: inviters.collect(), listener: None })
    }

    fn start(&mut self) -> Result<Account> {
        let listener = Listener::start(self.api.clone(), self.inviters.clone())?;
        Ok(self.listener.insert(listener).account())
    }

    fn receive(&mut self, cursor: Option<&str>) -> Result<Batch> {
        self.listener.as_mut().context("the listener has not started")?.receive(cursor)
    }

    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
        Ok(send::text(&self.api, &message))
    }

    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt> {
        Ok(send::media(&self.api, &message))
    }

    fn read_history(&mut self, request: HistoryRequest) -> Result<Option<HistoryPage>> {
        history::page(&self.api, &request).map(Some)
    }
}

export!(adapters = Bot; settings = Settings);
