//! A stand-in for Telegram's Bot API, with a bot and a stream of made-up messages for any token.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub const CHAT: &str = "4711";
/// Telegram gives no more in one answer.
const PAGE: u64 = 100;
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Default)]
struct Bot {
    id: usize,
    posted: u64,
    acknowledged: u64,
}

#[derive(Default)]
struct Bots {
    by_token: Mutex<BTreeMap<String, Bot>>,
    changed: Condvar,
}

pub struct BotApi {
    pub origin: String,
    bots: Arc<Bots>,
}

impl BotApi {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let api =
            Self { origin: format!("http://{}", listener.local_addr()?), bots: Arc::default() };
        let bots = api.bots.clone();
        thread::spawn(move || {
            for connection in listener.incoming() {
                let bots = bots.clone();
                thread::spawn(move || bots.converse(&connection?));
            }
        });
        Ok(api)
    }

    /// Posts `count` messages, and returns the seconds until the bot has acknowledged the last.
    pub fn stream(&self, token: &str, count: u64) -> Result<f64> {
        let (mut bots, start) = (self.bots.lock(), Instant::now());
        bots.get_mut(token).context("the bot has not connected")?.posted += count;
        self.bots.changed.notify_all();
        let (_bots, has_timed_out) =
            self.bots.wait(bots, token, PATIENCE, |it| it.acknowledged < it.posted);
        ensure!(!has_timed_out, "the bot `{token}` has stopped acknowledging");
        Ok(start.elapsed().as_secs_f64())
    }

    pub fn posted(&self, token: &str) -> u64 {
        self.bots.lock().get(token).map_or(0, |bot| bot.posted)
    }
}

type Locked<'a> = MutexGuard<'a, BTreeMap<String, Bot>>;

impl Bots {
    fn lock(&self) -> Locked<'_> {
        self.by_token.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(
        &self,
        bots: Locked<'a>,
        token: &str,
        time: Duration,
        must_wait: fn(&Bot) -> bool,
    ) -> (Locked<'a>, bool) {
        let waited = self.changed.wait_timeout_while(bots, time, |bots| must_wait(&bots[token]));
        let (bots, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        (bots, outcome.timed_out())
    }

    fn converse(&self, mut connection: &TcpStream) -> Result<()> {
        connection.set_nodelay(true)?;
        let mut reader = BufReader::new(connection);
        loop {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                ensure!(reader.read_line(&mut head)? > 0, "the client has left");
            }
            let head = head.to_ascii_lowercase();
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            let body = reader.by_ref().take(length.unwrap_or("0").parse()?);
            let parameters = serde_json::from_reader(body)?;
            let path = head.split(' ').nth(1).and_then(|path| path.strip_prefix("/bot"));
            let (token, method) = path.and_then(|it| it.split_once('/')).context("no token")?;
            let body =
                format!(r#"{{"ok":true,"result":{}}}"#, self.answer(token, method, &parameters));
            let response =
                format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
            connection.write_all(response.as_bytes())?;
        }
    }

    fn answer(&self, token: &str, method: &str, parameters: &Value) -> String {
        let mut bots = self.lock();
        let id = bots.len() + 1;
        let bot = bots.entry(token.into()).or_insert(Bot { id, ..Bot::default() });
        if method == "getme" {
            return format!(r#"{{"id":{},"first_name":"Pen","username":"pen_bot"}}"#, bot.id);
        }
        bot.acknowledged = bot.acknowledged.max(parameters["offset"].as_u64().unwrap_or(0));
        if bot.acknowledged == bot.posted {
            self.changed.notify_all();
        }
        let time = Duration::from_secs(parameters["timeout"].as_u64().unwrap_or(0));
        let (bots, _) = self.wait(bots, token, time, |it| it.acknowledged >= it.posted);
        let Bot { posted, acknowledged, .. } = bots[token];
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let ids = acknowledged..posted.min(acknowledged + PAGE);
        format!("[{}]", ids.map(|id| update(id, now)).collect::<Vec<_>>().join(","))
    }
}

/// One of five people writes a line in a group, and every tenth line mentions the bot.
fn update(id: u64, date: u64) -> String {
    let sender = 1000 + id % 5;
    let (start, entities) = match id % 10 {
        0 => ("@pen_bot", r#","entities":[{"offset":0,"length":8,"type":"mention"}]"#),
        _ => ("Well,", ""),
    };
    format!(
        r#"{{"update_id":{id},"message":{{"message_id":{id},"from":{{"id":{sender},"is_bot":false,"first_name":"Ann","last_name":"Lee","username":"ann{sender}","language_code":"en"}},"chat":{{"id":{CHAT},"title":"Release team","type":"supergroup"}},"date":{date},"text":"{start} build {id} has passed on every platform, so it can go out after lunch."{entities}}}}}"#
    )
}
