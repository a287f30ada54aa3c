//! A Telegram bot, over the Bot API's long polling.

mod api;
mod send;
mod update;

use std::time::{Duration, SystemTime};

use plugpen_sdk::im::{
    Account, Adapter, Batch, Definition, Inbox, MediaCapability, OutgoingMedia, OutgoingText,
    Receipt,
};
use plugpen_sdk::schemars::{self, JsonSchema};
use plugpen_sdk::{Result, Secret, export, settings};
use serde::Deserialize;
use serde_json::json;

use crate::api::Api;
use crate::update::User;

/// Telegram takes 4,096, of which mentions need some.
const TEXT_LIMIT: u32 = 4000;
/// How far back the first connection goes. It allows for a clock that is a little off.
const FIRST_REACH: Duration = Duration::from_secs(60);

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// The Bot API's URL, which is https://api.telegram.org unless you run a server of your own.
    server: String,
    /// The bot's token, from BotFather.
    #[expect(dead_code, reason = "the host adds it to requests")]
    token: Secret,
}

struct Bot {
    api: Api,
    me: User,
    inbox: Inbox,
    /// What the next poll acknowledges. It is sent only once, since ids start anew after a quiet week.
    offset: Option<u64>,
    has_polled: bool,
}

impl Adapter for Bot {
    const ID: &str = "bot";

    fn definition() -> Definition {
        let any = |kind| MediaCapability::new(kind).max_bytes(50_000_000);
        let photos = any("image").mime_types(&["image/jpeg", "image/png", "image/webp"]);
        let definition = Definition::new("Telegram").inbound("telegram").outbound();
        (definition.text_limit(TEXT_LIMIT).min_send_interval(Duration::from_secs(1)))
            .supports_reply()
            .supports_mentions()
            .supports_edit()
            .supports_buttons()
            .sends(any("file"))
            .sends(photos.max_bytes(10_000_000))
            .sends(any("voice").mime_types(&["audio/ogg", "audio/mpeg", "audio/mp4"]))
            .sends(any("audio").mime_types(&["audio/mpeg", "audio/mp4"]))
            .sends(any("video").mime_types(&["video/mp4"]))
    }

    fn open() -> Result<Self> {
        let api = Api::new(&settings::<Settings>()?.server)?;
        Ok(Self {
            api,
            me: User::default(),
            inbox: Inbox::default(),
            offset: None,
            has_polled: false,
        })
    }

    fn start(&mut self) -> Result<Account> {
        self.me = self.api.call("getMe", &json!({}))?;
        Ok(Account::new(self.me.id.to_string()))
    }

    fn receive(&mut self, cursor: Option<&str>) -> Result<Batch> {
        // Until a message has come, the cursor is the time of the first connection.
        let Some(cursor) = cursor else {
            let seconds = (SystemTime::UNIX_EPOCH + FIRST_REACH).elapsed()?.as_secs();
            return Ok(Batch::new([]).with_cursor(format!("since {seconds}")));
        };
        let not_before = cursor.strip_prefix("since ").map_or(Ok(0), str::parse)?;
        if !std::mem::replace(&mut self.has_polled, true) {
            self.offset = cursor.parse().ok();
        }
        // A poll acknowledges all that came before, so it waits until that has been handed over.
        if self.inbox.is_empty() {
            let body = self.api.poll(self.offset.take())?;
            let mut is_past = true;
            for update in update::parse(&body)? {
                self.offset = Some(update.update_id.saturating_add(1));
                if update.date().is_none_or(|date| date >= not_before) {
                    is_past = false;
                    update.put_in(&mut self.inbox, &self.me);
                }
            }
            // With an offset as the cursor, the rest of the past would be admitted.
            if let Some(offset) = self.offset.filter(|_| !is_past) {
                self.inbox.push_cursor(offset.to_string());
            }
        }
        self.inbox.next_batch(|file_id| self.api.download(file_id))
    }

    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
        Ok(send::text(&self.api, &message))
    }

    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt> {
        Ok(send::media(&self.api, &message))
    }

    fn answer_callback(&mut self, query_id: &str) -> Result<()> {
        let query = json!({"callback_query_id": query_id});
        self.api.call::<bool>("answerCallbackQuery", &query).map(drop)
    }
}

export!(adapters = Bot; settings = Settings);
