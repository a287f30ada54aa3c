//! Follows `/sync`. Its token becomes the cursor only when every room's news has been handed over.

use std::collections::{BTreeMap, VecDeque};
use std::time::UNIX_EPOCH;

use plugpen_sdk::http::{Method, StatusCode};
use plugpen_sdk::im::{
    Account, Batch, Event, Inbox, Message, NO_TOPIC, Operation, Report, Trouble,
};
use plugpen_sdk::{Result, log};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::api::{self, Api, Refusal};
use crate::event::{Events, MESSAGE, REPLACE, RoomEvent, STICKER};
use crate::history::Page;
use crate::room::{ENCRYPTION, MEMBER, NAME, Room, Summary};

const REDACTION: &str = "m.room.redaction";
const ENCRYPTED: &str = "m.room.encrypted";
const TYPES: [&str; 7] = [MESSAGE, STICKER, REDACTION, ENCRYPTED, MEMBER, NAME, ENCRYPTION];
/// Each event may cost a request, and a step has 1,000.
const PAGE: usize = 500;

#[derive(Deserialize)]
struct Sync {
    next_batch: String,
    #[serde(default)]
    rooms: Rooms,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rooms {
    join: BTreeMap<String, News>,
    leave: BTreeMap<String, News>,
    invite: BTreeMap<String, News>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct News {
    summary: Summary,
    state: Stretch,
    invite_state: Stretch,
    timeline: Stretch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stretch {
    events: Events,
    limited: bool,
    prev_batch: Option<String>,
}

/// What a sync has left to do in one room.
struct Backlog {
    room_id: String,
    /// The tokens around what the server left out before `timeline`.
    gap: Option<(String, String)>,
    timeline: Vec<RoomEvent>,
}

pub struct Listener {
    api: Api,
    me: String,
    inviters: Vec<String>,
    rooms: BTreeMap<String, Room>,
    /// Where the last sync ended.
    token: String,
    backlogs: VecDeque<Backlog>,
    inbox: Inbox,
    reports: Vec<Report>,
    has_cursor: bool,
}

impl Listener {
    /// Learns the rooms as they are now, and passes over their messages.
    pub fn start(api: Api, inviters: Vec<String>) -> Result<Self> {
        let mut listener = Self {
            me: api.user_id()?,
            api,
            inviters,
            rooms: BTreeMap::new(),
            token: String::new(),
            backlogs: VecDeque::new(),
            inbox: Inbox::default(),
            reports: Vec::new(),
            has_cursor: false,
        };
        listener.sync(None)?;
        for Backlog { room_id, timeline, .. } in std::mem::take(&mut listener.backlogs) {
            if let Some(room) = listener.rooms.get_mut(&room_id) {
                timeline.iter().for_each(|event| room.note(event));
            }
        }
        Ok(listener)
    }

    pub fn account(&self) -> Account {
        let targets = (self.rooms.iter())
            .map(|(id, room)| room.identity(id, room.partner().unwrap_or(&self.me), NO_TOPIC));
        Account { targets: targets.collect(), ..Account::new(&self.me) }
    }

    pub fn receive(&mut self, cursor: Option<&str>) -> Result<Batch> {
        if !std::mem::replace(&mut self.has_cursor, true) {
            match cursor {
                Some(cursor) => self.token = cursor.into(),
                None => return Ok(Batch::new([]).with_cursor(&self.token)),
            }
        }
        if self.inbox.is_empty() {
            if self.backlogs.is_empty() {
                self.sync(Some(self.token.clone()))?;
            }
            self.work_off()?;
            if self.backlogs.is_empty() && cursor != Some(&self.token) {
                self.inbox.push_cursor(&self.token);
            }
        }
        let mut batch = self.inbox.next_batch(|mxc| self.api.download(mxc))?;
        batch.reports.append(&mut self.reports);
        Ok(batch)
    }

    fn sync(&mut self, since: Option<String>) -> Result<()> {
        let none = json!({"types": []});
        let room = json!({
            "timeline": {"types": TYPES, "limit": if since.is_some() { PAGE } else { 1 }},
            "state": {"types": [MEMBER, NAME, ENCRYPTION], "lazy_load_members": true},
            "ephemeral": none,
            "account_data": none,
        });
        let filter = json!({"room": room, "presence": none, "account_data": none}).to_string();
        let (mode, timeout) = match &since {
            Some(since) => (("since", &**since), api::POLL.as_millis()),
            // Synapse answers a repeated request from a cache, with the rooms as they were. The
            // timeout sets this one apart, and has no other effect beside `full_state`.
            None => (("full_state", "true"), UNIX_EPOCH.elapsed()?.as_millis() % 1_000_000),
        };
        let query = [mode, ("timeout", &timeout.to_string()), ("filter", &filter)];
        let Sync { next_batch, rooms } = api::get(self.api.url("client/v3/sync", &[]), &query)?;

        for (room_id, news) in &rooms.invite {
            self.consider_invitation(room_id, &news.invite_state.events);
        }
        let left = rooms.leave.into_iter().map(|room| (room, false));
        for ((room_id, news), is_joined) in rooms.join.into_iter().map(|it| (it, true)).chain(left)
        {
            if is_joined {
                let room = self.rooms.entry(room_id.clone()).or_default();
                room.summarise(news.summary);
                news.state.events.iter().for_each(|event| room.note(&event));
            } else {
                self.rooms.remove(&room_id);
            }
            let Stretch { events, limited, prev_batch } = news.timeline;
            let mut timeline: Vec<_> = events.iter().collect();
            let mut gap = since.clone().zip(prev_batch).filter(|_| limited);
            // A room that was just joined comes with its past.
            if let Some(arrival) = timeline.iter().position(|event| self.is_my_arrival(event)) {
                gap = None;
                timeline.extract_if(..arrival, |event| event.state_key.is_none()).for_each(drop);
            }
            self.backlogs.push_back(Backlog { room_id, gap, timeline });
        }
        self.token = next_batch;
        Ok(())
    }

    fn is_my_membership(&self, event: &RoomEvent, membership: &str) -> bool {
        event.kind == MEMBER
            && event.state_key.as_ref() == Some(&self.me)
            && event.content.membership.as_deref() == Some(membership)
    }

    fn is_my_arrival(&self, event: &RoomEvent) -> bool {
        let before = event.unsigned.prev_content.as_ref().and_then(|it| it.membership.as_deref());
        self.is_my_membership(event, "join") && before != Some("join")
    }

    /// A stranger's invitation gets no answer. The inviting server writes all of its events but the
    /// invitation itself, so each that claims to be that must be from one of the inviters.
    fn consider_invitation(&self, room_id: &str, events: &Events) {
        let claims: Vec<_> =
            events.iter().filter(|it| self.is_my_membership(it, "invite")).collect();
        if !claims.is_empty() && claims.iter().all(|it| self.inviters.contains(&it.sender)) {
            let url = self.api.url("client/v3/rooms/{}/join", &[room_id]);
            if let Err(error) = api::send(Method::POST, &url, "application/json", b"{}") {
                log::warn(format_args!("Could not join {room_id}: {error:#}"));
            }
        }
    }

    /// Takes about a page from the rooms in turn, so that one room's flood does not hold up the rest.
    fn work_off(&mut self) -> Result<()> {
        let mut work = 0;
        while work < PAGE / 2
            && let Some(mut backlog) = self.backlogs.pop_front()
        {
            let room_id = backlog.room_id.clone();
            let events = match backlog.gap.take() {
                None => backlog.timeline,
                Some((from, to)) => {
                    let (filter, limit) = (json!({"types": TYPES}).to_string(), PAGE.to_string());
                    let span = [("dir", "f"), ("from", &from), ("to", &to)];
                    let query = [&span[..], &[("limit", &limit), ("filter", &filter)]].concat();
                    let url = self.api.url("client/v3/rooms/{}/messages", &[&room_id]);
                    let page: Page = api::find(url, &query)?.unwrap_or_default();
                    backlog.gap = page.end.filter(|end| *end != from && *end != to).zip(Some(to));
                    self.backlogs.push_back(backlog);
                    page.chunk.iter().collect()
                }
            };
            work += 1 + events.len();
            events.into_iter().try_for_each(|event| self.admit(&room_id, event))?;
        }
        Ok(())
    }

    fn admit(&mut self, room_id: &str, event: RoomEvent) -> Result<()> {
        if event.state_key.is_some() {
            self.rooms.get_mut(room_id).into_iter().for_each(|room| room.note(&event));
        } else if event.kind == ENCRYPTED {
            let report = Report::failed(room_id, Trouble::HydrateFailed);
            if !self.reports.contains(&report) {
                log::warn(format_args!("{room_id} is encrypted, so its messages cannot be read."));
                self.reports.push(report);
            }
        } else if !event.is_notice() {
            let id = event.event_id.clone();
            if let Some((message, locations)) = self.message(room_id, event)? {
                self.inbox.push(Event::new(id, message), locations);
            }
        }
        Ok(())
    }

    fn message(&self, room_id: &str, event: RoomEvent) -> Result<Option<(Message, Vec<String>)>> {
        let identity = |event: &RoomEvent| {
            let unknown = Room::default();
            let room = self.rooms.get(room_id).unwrap_or(&unknown);
            room.identity(room_id, &event.sender, event.topic())
        };
        let convert = |event: RoomEvent| {
            let identity = identity(&event);
            event.into_message(identity, &self.me)
        };
        if event.kind == REDACTION {
            let Some(id) = event.redacts.or(event.content.redacts) else { return Ok(None) };
            let original = self.look_up(room_id, &id)?;
            // Only the server knows whether the sender had the right, and then the content is gone.
            let original = original.filter(RoomEvent::is_erased_message);
            return Ok(original.map(|it| (Message::retraction(id, identity(&it)), Vec::new())));
        }
        let Some(id) = event.related(REPLACE) else { return Ok(convert(event)) };
        let Some(mut original) = self.look_up(room_id, id)? else { return Ok(None) };
        original.origin_server_ts = event.origin_server_ts;
        let edited = if original.apply(event) { convert(original) } else { None };
        Ok(edited
            .map(|(message, files)| (Message { operation: Operation::Edit, ..message }, files)))
    }

    fn look_up(&self, room_id: &str, event_id: &str) -> Result<Option<RoomEvent>> {
        if !event_id.starts_with('$') || !api::is_id(event_id) {
            return Ok(None);
        }
        let url = self.api.url("client/v3/rooms/{}/event/{}", &[room_id, event_id]);
        // Any member chooses the id, so one that trips the server must not be asked for again.
        let trips = |it: &Refusal| it.status == StatusCode::INTERNAL_SERVER_ERROR;
        match api::find::<Box<RawValue>>(url, &[]) {
            Err(error) if error.downcast_ref().is_some_and(trips) => Ok(None),
            found => Ok(found?.and_then(|raw| RoomEvent::parse(&raw))),
        }
    }
}
