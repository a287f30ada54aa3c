//! A QQ account, through a OneBot 11 implementation's forward WebSocket.

mod event;
mod link;
mod segment;
mod send;

use std::time::Duration;

use plugpen_sdk::http::{self, Url};
use plugpen_sdk::im::{
    Account, Adapter, Batch, Definition, Download, Identity, Inbox, MAX_INBOUND_BYTES,
    MediaCapability, OutgoingMedia, OutgoingText, Receipt,
};
use plugpen_sdk::schemars::{self, JsonSchema};
use plugpen_sdk::{Context, Result, Secret, export, settings};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::event::Chat;
use crate::link::Link;

const TEXT_LIMIT: u32 = 3000;
/// In Base64 it still fits one frame.
const MAX_OUTBOUND_BYTES: u64 = 10 << 20;
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// The forward WebSocket's URL, with http for ws, such as http://127.0.0.1:6700.
    server: String,
    /// Its access token, if it has one.
    #[expect(dead_code, reason = "the host adds it to the handshake")]
    token: Option<Secret>,
}

struct Bot {
    server: Url,
    link: Option<Link>,
    inbox: Inbox,
}

impl Adapter for Bot {
    const ID: &str = "bot";

    fn definition() -> Definition {
        let definition = Definition::new("QQ (OneBot 11)").inbound("qq-onebot").outbound();
        let definition = definition.text_limit(TEXT_LIMIT).supports_reply().supports_mentions();
        let capability = |kind| MediaCapability::new(kind).max_bytes(MAX_OUTBOUND_BYTES);
        ["image", "voice", "audio", "video"]
            .map(capability)
            .into_iter()
            .fold(definition, Definition::sends)
    }

    fn open() -> Result<Self> {
        let server = Url::parse(&settings::<Settings>()?.server).ok();
        let server = (server.filter(|url| url.scheme().starts_with("http")))
            .context("set `server` to a URL with http for ws, such as http://127.0.0.1:6700")?;
        Ok(Self { server, link: None, inbox: Inbox::default() })
    }

    fn start(&mut self) -> Result<Account> {
        let link = self.link.insert(Link::open(&self.server)?);
        let login = link.call("get_login_info", json!({}))?;
        let me =
            login["data"]["user_id"].as_i64().context("the server has no account logged in")?;
        let mut list = |action| -> Result<Vec<Value>> {
            let data = link.call(action, json!({}))?.get_mut("data").map(Value::take);
            Ok(data.and_then(|data| serde_json::from_value(data).ok()).unwrap_or_default())
        };
        let target = |chat: Chat, sender, title: &Value| Identity {
            chat_title: title.as_str().map(Into::into),
            ..chat.identity(sender)
        };
        let groups = list("get_group_list")?.into_iter().filter_map(|group| {
            Some(target(Chat::Group(group["group_id"].as_i64()?), me, &group["group_name"]))
        });
        let friends = list("get_friend_list")?.into_iter().filter_map(|friend| {
            let id = friend["user_id"].as_i64()?;
            Some(target(Chat::Private(id), id, &friend["nickname"]))
        });
        Ok(Account { targets: groups.chain(friends).collect(), ..Account::new(me.to_string()) })
    }

    fn receive(&mut self, _: Option<&str>) -> Result<Batch> {
        if self.inbox.is_empty() {
            let link = self.link.as_mut().context("the listener has not started")?;
            for (event, urls) in link.events()?.iter().filter_map(|json| event::parse(json)) {
                self.inbox.push(event, urls);
            }
        }
        // An error would end the connection, and what was not yet handed over would never come again.
        self.inbox.next_batch(|url| Ok(download(url, &self.server)))
    }

    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
        Ok(send::text(&self.server, &message))
    }

    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt> {
        Ok(send::media(&self.server, &message))
    }
}

fn download(url: &str, server: &Url) -> Download {
    // The server's own origin would get the token, and a GET there can be a call of its API.
    let is_elsewhere =
        |url: &Url| url.scheme().starts_with("http") && url.origin() != server.origin();
    let Some(url) = Url::parse(url).ok().filter(is_elsewhere) else {
        return Download::Unavailable("its address is not one of a media server".into());
    };
    match http::get_only(url, DOWNLOAD_PATIENCE, is_elsewhere) {
        Ok(response) => Download::of(response, MAX_INBOUND_BYTES),
        Err(error) => Download::unanswered(&error),
    }
}

export!(adapters = Bot; settings = Settings);
