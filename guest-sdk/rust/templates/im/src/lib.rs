//! For a made-up service with two routes. Change them to your own service's.

use plugpen_sdk::im::{
    Account, Adapter, Batch, Definition, Event, Identity, Message, OutgoingText, Part, Receipt,
};
use plugpen_sdk::serde_json::json;
use plugpen_sdk::{Result, Secret, export, http, schemars, serde, settings};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(crate = "plugpen_sdk::serde")]
struct Settings {
    /// The service's URL, such as https://chat.example.com.
    server: String,
    /// The bot's token.
    #[expect(dead_code, reason = "plugpen adds it to each request")]
    token: Secret,
}

#[derive(serde::Deserialize)]
#[serde(crate = "plugpen_sdk::serde")]
struct Incoming {
    id: String,
    sender: String,
    text: String,
}

struct Chat {
    url: String,
}

impl Adapter for Chat {
    const ID: &str = "chat";

    fn definition() -> Definition {
        Definition::new("my-plugin").inbound("my-plugin").outbound()
    }

    fn open() -> Result<Self> {
        let server = settings::<Settings>()?.server;
        Ok(Self { url: format!("{}/messages", server.trim_end_matches('/')) })
    }

    fn start(&mut self) -> Result<Account> {
        Ok(Account::new("bot"))
    }

    /// The service answers once there is something after `cursor`.
    fn receive(&mut self, cursor: Option<&str>) -> Result<Batch> {
        let url = format!("{}?after={}", self.url, cursor.unwrap_or("now"));
        let incoming: Vec<Incoming> = http::get(url)?.error_for_status()?.json()?;
        let cursor = incoming.last().map(|last| last.id.clone());
        let events = incoming.into_iter().map(|Incoming { id, sender, text }| {
            let message =
                Message::new(&id, Identity::private(&sender, &sender), [Part::text(text)]);
            Event::new(id, message)
        });
        Ok(Batch { cursor, ..Batch::new(events.collect::<Vec<_>>()) })
    }

    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
        let body = json!({"to": message.identity.chat_id, "text": message.text});
        let id = http::post(&self.url, body.to_string())?.error_for_status()?.text()?;
        Ok(Receipt::delivered([id]))
    }
}

export!(adapters = Chat; settings = Settings);
