//! An adapter that does what each frame from `/listen` says, and sends by way of `/send`.

use plugpen_sdk::im::{
    Account, Adapter, Batch, Definition, Event, Identity, Media, MediaCapability, Message,
    OutgoingMedia, OutgoingText, Part, PartKind, Receipt,
};
use plugpen_sdk::serde_json::Value;
use plugpen_sdk::websocket::Socket;
use plugpen_sdk::{Result, bail, log, messages, settings};

use crate::{Settings, backwards, text_of};

pub struct Line {
    url: String,
    socket: Option<Socket>,
}

/// Everything but a message is done for its effect.
fn obey(order: &str) -> Result<Option<Event>> {
    let (verb, text) = order.split_once(' ').unwrap_or((order, ""));
    let said = |id: &str, parts: Vec<Part>| {
        Ok(Some(Event::new(id, Message::new(id, Identity::private("chat", "ann"), parts))))
    };
    match verb {
        "say" => return said(text, vec![Part::text(text)]),
        "spill" => {
            let token = settings::<Settings>()?.token.map(|token| token.expose().to_owned());
            let padded = format!("{}<{}>", " ".repeat(text.parse()?), token.unwrap_or_default());
            log::info(padded.trim());
            return said(order, vec![Part::text(padded)]);
        }
        "attach" => {
            let mebibyte = || Media::new("a.bin", "application/octet-stream", vec![7; 1 << 20]);
            let files = (0..text.parse()?).map(|_| Part::media(PartKind::File, mebibyte()));
            return said(order, [Part::text(order)].into_iter().chain(files).collect());
        }
        "log" => log::info(text),
        "show" => log::info(backwards(&format!("{text} {}", settings::<Value>()?))),
        "connect" => drop(Socket::connect(text)?),
        "read" => log::info(std::fs::read_to_string(text)?),
        "write" => std::fs::write(text, vec![b'x'; 600 << 10])?,
        "tell" => drop(messages::send(text)?),
        "error" => bail!("{text}"),
        "panic" => panic!("{text}"),
        "spin" => loop {
            std::hint::black_box(text);
        },
        _ => {}
    }
    Ok(None)
}

impl Line {
    fn socket(&mut self, path: &str) -> Result<&Socket> {
        let socket = self.socket.take();
        let socket = socket.map_or_else(|| Socket::connect(format!("{}{path}", self.url)), Ok)?;
        Ok(self.socket.insert(socket))
    }
}

impl Adapter for Line {
    const ID: &str = "line";

    fn definition() -> Definition {
        Definition::new("Line").inbound("line").outbound().sends(MediaCapability::new("file"))
    }

    fn open() -> Result<Self> {
        Ok(Self { url: settings::<Settings>()?.url.unwrap_or_default(), socket: None })
    }

    fn start(&mut self) -> Result<Account> {
        Ok(Account { targets: vec![Identity::private("chat", "ann")], ..Account::new("me") })
    }

    /// It tells the server that a step begins, so that a test can give one order for each.
    fn receive(&mut self, _: Option<&str>) -> Result<Batch> {
        let socket = self.socket("/listen")?;
        socket.send("ready")?;
        let events = socket.receive(None)?.into_iter().map(|frame| obey(&text_of(frame)));
        Ok(Batch::new(events.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?))
    }

    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
        obey(&message.text)?;
        self.socket("/send")?.send(message.text)?;
        Ok(Receipt::delivered([]))
    }

    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt> {
        self.socket("/send")?.send(message.media.bytes)?;
        Ok(Receipt::delivered([]))
    }
}
