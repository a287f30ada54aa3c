//! Turns what a platform gave into batches of whole messages, with their files downloaded.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Batch, Event, Happening, Media, Message, Part, Report, Trouble};
use crate::{IN_SANDBOX, Result, log};

const MAX_EVENTS: usize = 4096;
const MAX_MESSAGE_MEDIA: usize = 32 << 20;
/// A batch ends past this, so that with one more message it is still within what the host takes.
const BATCH_BYTES: usize = 4 << 20;
/// It also ends after so many files, which keeps a step short and within its `requests`.
const BATCH_DOWNLOADS: usize = 16;
/// More than an event takes beside its parts.
const EVENT_OVERHEAD: usize = 512;
/// Before each further try of a download. Everything behind the message waits for as long.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// What became of one try to fetch a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Download {
    /// All of the file.
    Done(Vec<u8>),
    /// It is over the adapter's limit, so the host refuses its message.
    TooLarge,
    /// It will never be had, for this reason. The message says so in its place.
    Unavailable(String),
    /// It may work later. The message is held back and reported, and the third failure is final.
    Failed(String),
}

#[cfg(feature = "http")]
impl Download {
    /// For a request that got no response. That is a failure, unless the plugin may not make it.
    pub fn unanswered(error: &crate::Error) -> Self {
        let reason = format!("{error:#}");
        if crate::http::was_denied(error) {
            Self::Unavailable(reason)
        } else {
            Self::Failed(reason)
        }
    }

    /// Reads a response's body, unless it is over `max_bytes`. A status of 408, 429 or 5xx is a
    /// failure, and any other refusal is final.
    pub fn of(response: crate::http::Response, max_bytes: u32) -> Self {
        use std::io::Read;

        let status = response.status();
        if !status.is_success() {
            let reason = format!("the server answered {status}");
            let may_pass = status.is_server_error() || [408, 429].contains(&status.as_u16());
            return if may_pass { Self::Failed(reason) } else { Self::Unavailable(reason) };
        }
        let length = response.headers().get(crate::http::header::CONTENT_LENGTH);
        let length = length.and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
        if length.is_some_and(|length| length > max_bytes.into()) {
            return Self::TooLarge;
        }
        let mut bytes = Vec::with_capacity(length.unwrap_or(0) as usize);
        match response.take(u64::from(max_bytes) + 1).read_to_end(&mut bytes) {
            Ok(length) if length > max_bytes as usize => Self::TooLarge,
            Ok(_) => Self::Done(bytes),
            Err(error) => Self::Failed(error.to_string()),
        }
    }
}

/// Events that have yet to be handed to the host, in order.
///
/// `receive` fills it when it is empty, and returns its [`next_batch`](Self::next_batch). A cursor
/// goes out only with or after every event before it, so none is lost if the connection ends.
#[derive(Debug, Default)]
pub struct Inbox(VecDeque<Entry>);

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly all are events")]
enum Entry {
    Event(Draft),
    Cursor(String),
}

#[derive(Debug)]
struct Draft {
    event: Event,
    locations: Vec<String>,
    /// How many of those are dealt with.
    fetched: usize,
    failures: usize,
    has_given_up: bool,
}

impl Inbox {
    /// Whether all has been handed over.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds an event. `locations` has a URL or the like for each [`Part::remote`], in their order.
    pub fn push(&mut self, event: Event, locations: Vec<String>) {
        let draft = Draft { event, locations, fetched: 0, failures: 0, has_given_up: false };
        self.0.push_back(Entry::Event(draft));
    }

    /// Says where to go on from, once all that was added so far is stored.
    pub fn push_cursor(&mut self, cursor: impl Into<String>) {
        self.0.push_back(Entry::Cursor(cursor.into()));
    }

    /// As much as one batch holds, up to a message whose download fails.
    ///
    /// `download` is given each location. Return its error from `receive`, so that the connection
    /// starts again from the stored cursor. That suits a platform that cannot be reached at all.
    pub fn next_batch(
        &mut self,
        mut download: impl FnMut(&str) -> Result<Download>,
    ) -> Result<Batch> {
        let mut batch = Batch::new(Vec::with_capacity(self.0.len().min(MAX_EVENTS)));
        let (mut bytes, mut downloads) = (0, 0);
        while let Some(entry) = self.0.pop_front() {
            let mut draft = match entry {
                Entry::Event(draft) => draft,
                Entry::Cursor(cursor) => {
                    batch.cursor = Some(cursor);
                    continue;
                }
            };
            let is_full = batch.events.len() == MAX_EVENTS
                || bytes >= BATCH_BYTES
                || downloads >= BATCH_DOWNLOADS;
            if is_full || !draft.complete(&mut download, &mut batch.reports)? {
                self.0.push_front(Entry::Event(draft));
                break;
            }
            downloads += draft.locations.len();
            bytes += size(&draft.event);
            batch.events.push(draft.event);
        }
        // An idle connection should not keep the room that a burst took.
        if self.0.is_empty() {
            self.0 = VecDeque::new();
        }
        Ok(batch)
    }
}

impl Draft {
    /// Downloads what is missing, and says whether the event is ready.
    fn complete(
        &mut self,
        download: &mut impl FnMut(&str) -> Result<Download>,
        reports: &mut Vec<Report>,
    ) -> Result<bool> {
        let Happening::Message(Message { parts, identity, .. }) = &mut self.event.happening else {
            return Ok(true);
        };
        if self.locations.is_empty() || parts.iter().any(|part| part.too_large) {
            return Ok(true);
        }
        if IN_SANDBOX && let Some(failure) = self.failures.checked_sub(1) {
            std::thread::sleep(PAUSES[failure]);
        }
        let report = Report::failed(&self.event.event_id, Trouble::DownloadFailed);
        while let Some(location) = self.locations.get(self.fetched) {
            let room = MAX_MESSAGE_MEDIA.saturating_sub(media_bytes(parts));
            let is_remote =
                |part: &&mut Part| part.media.as_ref().is_some_and(|it| it.bytes.is_empty());
            let Some(part) = parts.iter_mut().find(is_remote) else { break };
            // A stranger's files must not hold up the chats that are bound.
            let fetched = match super::is_bound(identity) {
                true => download(location)?,
                false => Download::Unavailable("its chat was not bound yet".into()),
            };
            let reason = match fetched {
                Download::Done(bytes) if bytes.is_empty() => Some("it is empty".into()),
                Download::Done(bytes) if bytes.len() <= room => {
                    part.media = part.media.take().map(|media| Media { bytes, ..media });
                    None
                }
                Download::Done(_) | Download::TooLarge => {
                    *parts = vec![Part::too_large(part.kind)];
                    break;
                }
                Download::Unavailable(reason) => Some(reason),
                Download::Failed(reason) if self.failures < PAUSES.len() => {
                    log::warn(format_args!("A download failed, and will be tried again: {reason}"));
                    self.failures += 1;
                    reports.push(report);
                    return Ok(false);
                }
                Download::Failed(reason) => {
                    self.has_given_up = true;
                    Some(reason)
                }
            };
            if let Some(reason) = reason
                && let Some(media) = part.media.take()
            {
                part.text = Some(format!("{} is unavailable: {reason}", media.name));
            }
            self.fetched += 1;
        }
        if self.failures > 0 && !self.has_given_up {
            reports.push(Report { recovered: true, ..report });
        }
        Ok(true)
    }
}

fn size(event: &Event) -> usize {
    let Happening::Message(message) = &event.happening else { return EVENT_OVERHEAD };
    let texts = message.parts.iter().flat_map(|part| &part.text).chain(&message.mention_ids);
    EVENT_OVERHEAD + texts.map(String::len).sum::<usize>() + media_bytes(&message.parts)
}

fn media_bytes(parts: &[Part]) -> usize {
    parts.iter().flat_map(|part| &part.media).map(|media| media.bytes.len()).sum()
}
