//! An adapter that a trusted plugin's Node entry has registered. `shim/im.cjs` is its other half.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use plugpen_manifest::kiki::ImAdapter;
use plugpen_sandbox::im::{
    Account, Delivery, Event, Happening, HistoryPage, HistoryRequest, OutgoingMedia, OutgoingText,
    Receipt, Report,
};
use serde_json::{Value, json};

use super::backend::{Answer, Arrival, Arrivals, Backend};
use super::{breach, check, kiki, receipt};
use crate::Host;
use crate::catalogue::Entry;
use crate::daemon::Apps;
use crate::error::{Error, Result};
use crate::im::{AdapterId, PartKind};
use crate::shim::{EntrySettings, Run, stop_of};

/// The runner's method for an attachment's content.
pub(crate) const BYTES_METHOD: &str = "im.bytes";

struct Node {
    host: Host,
    id: AdapterId,
    definition: ImAdapter,
    settings: EntrySettings,
    run: Arc<Run>,
    /// For each item that the runner last offered: `None` for an event, or else a report's refusal.
    offered: Mutex<Vec<Option<Option<String>>>>,
}

pub(super) async fn open(
    host: &Host,
    apps: &Apps,
    entry: &Entry,
    definition: &ImAdapter,
) -> Result<Arc<dyn Backend>> {
    let (id, settings) = (AdapterId::new(entry, definition), entry.entry_settings()?);
    // Nothing runs that could not be recorded.
    host.0.audit.prepare()?;
    let process = apps.process(&id.plugin).await;
    let (run, _) = process
        .map_err(|fault| Error::Invalid(stop_of(&id.plugin, fault).1))?
        .ok_or_else(|| Error::NotFound(format!("{} is not on", id.plugin)))?;
    settings.hide_in(&run.peer.filter);
    let (host, definition, offered) = (host.clone(), definition.clone(), Mutex::default());
    Ok(Arc::new(Node { host, id, definition, settings, run, offered }))
}

impl Node {
    async fn wait_for(&self, action: &str, mut params: Value) -> Result<Value, String> {
        (params["action"], params["adapter"]) = (action.into(), self.id.adapter.as_str().into());
        let method = if action == "bytes" { BYTES_METHOD } else { "im" };
        let answer = self.run.request(&self.host.0, method, params, None).await;
        answer.map_err(|fault| stop_of(&self.id.plugin, fault).1)
    }

    /// Within Kiki's limit for each of an adapter's functions.
    async fn ask(&self, action: &str, params: Value) -> Result<Value, String> {
        let patience = self.host.0.config.node_start();
        let late = |_| breach(format!("did not answer within {} s", patience.as_secs_f64()));
        tokio::time::timeout(patience, self.wait_for(action, params)).await.map_err(late)?
    }

    /// `None` if the adapter has no such function.
    async fn call(&self, name: &str, input: Value) -> Result<Option<Value>, String> {
        let mut params = json!({"name": name});
        params["input"] = input;
        let mut reply = self.ask("call", params).await?;
        Ok((reply["missing"] != true).then(|| reply["answer"].take()))
    }

    async fn send(&self, name: &str, input: Value) -> Result<Receipt, String> {
        match self.call(name, input).await? {
            Some(answer) => {
                Ok(kiki::read::<kiki::Receipt>("receipt", answer).map_err(breach)?.into())
            }
            None => Ok(receipt(Delivery::Unsupported, breach(format!("has no {name}")))),
        }
    }

    fn arrival(&self, mut item: Value) -> Arrival {
        if let Some(bytes) = item["oversized"].as_u64() {
            return Arrival {
                event: Err(format!("{}, of {bytes} bytes", kiki::OVERSIZED)),
                offset: None,
            };
        }
        let event = kiki::read::<kiki::Event>("event", item["event"].take());
        let offset = event.as_ref().ok().and_then(|event| event.cursor);
        let most = self.definition.max_inbound_bytes.get() as usize;
        Arrival { event: event.and_then(|event| event.convert(most)).map_err(breach), offset }
    }

    /// One at a time, since all of them would not fit in a reply.
    async fn fetch_media(&self, item: usize, event: &mut Event) -> Result<(), String> {
        let Happening::Message(message) = &mut event.happening else { return Ok(()) };
        if message.parts.len() > check::MAX_PARTS || message.parts.iter().any(|it| it.too_large) {
            return Ok(());
        }
        if !self.host.0.may_be_bound(&self.id, &message.identity) {
            // A stranger's files must not hold up the chats that are bound.
            for part in message
                .parts
                .iter_mut()
                .filter(|part| ![PartKind::Text, PartKind::Quote].contains(&part.kind))
            {
                part.media
                    .take()
                    .inspect(|_| part.text = Some("its chat was not bound yet".into()));
            }
        }
        for (file, media) in message.parts.iter_mut().flat_map(|it| &mut it.media).enumerate() {
            let encoded = self.ask("bytes", json!({"item": item, "file": file})).await?;
            let bytes = BASE64.decode(encoded.as_str().unwrap_or_default());
            media.bytes =
                bytes.map_err(|_| breach("gave an attachment that cannot be read".into()))?;
        }
        Ok(())
    }
}

fn report(value: Value) -> Result<Report, String> {
    let report = kiki::read::<kiki::Diagnostic>("report", value).map(Report::from);
    report.and_then(|report| check::report(&report).map(|()| report)).map_err(breach)
}

impl Backend for Node {
    fn start<'a>(&'a self, cursor: Option<&'a str>) -> Answer<'a, Account> {
        Box::pin(async move {
            let params = json!({
                "settings": self.settings.values,
                "instanceId": self.id.instance(),
                "inbound": self.definition.inbound,
                "offset": cursor.and_then(|cursor| cursor.parse::<u64>().ok()),
            });
            kiki::read("answer to `start`", self.ask("start", params).await?).map_err(breach)
        })
    }

    fn receive<'a>(
        &'a self,
        _: Option<&'a str>,
        refusals: Vec<Option<String>>,
    ) -> Answer<'a, Arrivals> {
        Box::pin(async move {
            let (offered, mut refusals) =
                (std::mem::take(&mut *self.offered.lock()), refusals.into_iter());
            let refusals: Vec<_> = offered
                .into_iter()
                .map(|it| it.unwrap_or_else(|| refusals.next().flatten()))
                .collect();
            let items = self.wait_for("receive", json!({"refusals": refusals})).await?;
            let Value::Array(items) = items else { return Err(breach("has stopped".into())) };
            let mut arrivals = Arrivals { events: Vec::new(), reports: Vec::new(), cursor: None };
            for (index, mut item) in items.into_iter().enumerate() {
                if let Some(value) = item.get_mut("report").map(Value::take) {
                    let refusal = report(value).map(|report| arrivals.reports.push(report)).err();
                    self.offered.lock().push(Some(refusal));
                    continue;
                }
                let mut arrival = self.arrival(item);
                if let Ok(event) = &mut arrival.event {
                    self.fetch_media(index, event).await?;
                }
                arrivals.events.push(arrival);
                self.offered.lock().push(None);
            }
            Ok(arrivals)
        })
    }

    fn scrub(&self, text: String) -> String {
        self.run.peer.filter.text(text)
    }

    fn send_text(&self, message: OutgoingText) -> Answer<'_, Receipt> {
        let name = if message.message_id.is_some() { "editText" } else { "sendText" };
        Box::pin(self.send(name, json!(message)))
    }

    fn send_media(
        &self,
        OutgoingMedia { identity, kind, media }: OutgoingMedia,
    ) -> Answer<'_, Receipt> {
        let mut input = json!({"identity": identity, "kind": kind, "name": media.name, "mediaType": media.media_type});
        input["bytes"] = BASE64.encode(media.bytes).into();
        Box::pin(self.send("sendMedia", input))
    }

    fn answer_callback(&self, query_id: String) -> Answer<'_, ()> {
        Box::pin(async { self.call("answerCallback", query_id.into()).await.map(drop) })
    }

    fn read_history(&self, request: HistoryRequest) -> Answer<'_, Option<HistoryPage>> {
        Box::pin(async move {
            let Some(page) = self.call("readHistory", json!(request)).await? else {
                return Ok(None);
            };
            kiki::read::<kiki::Page>("history page", page).map_err(breach)?.convert()
        })
    }

    fn ended(&self) -> BoxFuture<'_, String> {
        // Nothing can be emitted, so only the end of the process answers this.
        Box::pin(async {
            self.receive(None, Vec::new())
                .await
                .err()
                .unwrap_or_else(|| breach("has stopped".into()))
        })
    }

    fn stop(&self) -> BoxFuture<'_, ()> {
        // The runner has logged what `stop` threw.
        Box::pin(async { drop(self.ask("stop", json!({})).await) })
    }
}
