//! What a Node entry may ask about chats: a tool's `messages.send`, and an App's `im`.

use plugpen_manifest::bounds;
use plugpen_sandbox::im::Delivery;
use serde::Deserialize;
use serde_json::{Value, json};

use super::outbound::{Item, Reading, Sending};
use super::tools::SEND_TOOL;
use super::{Binding, Chats};
use crate::Host;
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::package::Digest;
use crate::proxy::Peer;
use crate::shim::Caller;

const MAX_APP_TEXT: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AppSend {
    channel_id: String,
    account_ref: String,
    idempotency_key: String,
    route_revision: String,
    text: String,
}

fn read<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value)
        .map_err(|error| Error::Invalid(format!("the request is malformed: {error}")))
}

impl Shared {
    /// Whether the agent that is served may have its tools send messages.
    pub fn may_send(&self) -> bool {
        Host::upgraded(&self.weak()).and_then(|it| it.check_tool_limits(SEND_TOOL)).is_ok()
    }

    pub fn offer_messages(&self, peer: &Peer) {
        let host = self.weak();
        peer.offer("messages.send", move |mut params| {
            let host = Host::upgraded(&host);
            async move {
                let (host, caller): (_, Caller) = (host?, read(params["caller"].take())?);
                if !caller.may_send {
                    return Err(Error::NotFound(format!("this agent may not use {SEND_TOOL}")));
                }
                let rules = host.0.catalogue()?.entry(&caller.plugin)?.record.rules.clone();
                let reading = Reading::within(&host, &caller.workspace, &rules)?;
                Ok(json!(
                    host.send_input(
                        &caller.plugin,
                        &caller.session,
                        params["input"].take(),
                        reading
                    )
                    .await?
                ))
            }
        });
    }
}

impl Binding {
    /// Changes with anything that decides who reads what is sent.
    fn revision(&self) -> String {
        let place = json!([self.channel(), self.topic]);
        Digest::of(place.to_string().as_bytes()).to_string()
    }
}

impl Host {
    pub(crate) fn offer_routes(&self, entry: &Entry, peer: &Peer) {
        let listing = |answer: fn(Vec<Value>) -> Value| {
            let host = self.0.weak();
            move |_| {
                std::future::ready(
                    Host::upgraded(&host).and_then(|it| it.listed_routes()).map(answer),
                )
            }
        };
        peer.offer(
            "im.capabilities",
            listing(|routes| json!({"outbound": !routes.is_empty(), "inbound": false})),
        );
        peer.offer("im.listRoutes", listing(Value::Array));
        let (host, plugin) = (self.0.weak(), entry.record.id.to_string());
        peer.offer("im.send", move |request| {
            let (host, plugin) = (Host::upgraded(&host), plugin.clone());
            async move { host?.send_for_app(&plugin, read(request)?).await }
        });
    }

    /// The bindings of every session that can be sent to.
    fn routes<'a>(&self, chats: &'a Chats) -> Result<Vec<&'a Binding>> {
        let catalogue = self.0.catalogue()?;
        let can_send = |it: &&Binding| {
            chats.is_connected(&it.via)
                && it.via.find(&catalogue).is_ok_and(|(_, adapter)| adapter.outbound)
        };
        Ok(chats.bindings.iter().filter(can_send).collect())
    }

    fn listed_routes(&self) -> Result<Vec<Value>> {
        let chats = self.0.chats()?;
        let routes = self.routes(&chats)?.into_iter().map(|it| {
            let label = format!("{} {}", it.via, it.chat);
            json!({"channelId": it.channel(), "providerId": it.via.instance(), "routeRevision": it.revision(), "label": label})
        });
        Ok(routes.collect())
    }

    async fn send_for_app(&self, plugin: &str, request: AppSend) -> Result<Value> {
        request.check().map_err(|problem| Error::Invalid(format!("the request {problem}")))?;
        let failed = |kind: &str, code: &str| json!({"status": "failed", "retryable": false, "errorKind": kind, "diagnosticCode": code});
        let chats = self.0.chats()?;
        let binding =
            match self.routes(&chats)?.into_iter().find(|it| it.channel() == request.channel_id) {
                None => return Ok(failed("not_found", "route_not_found")),
                Some(it) if it.revision() != request.route_revision => {
                    return Ok(failed("configuration", "route_changed"));
                }
                Some(binding) => binding,
            };
        let sending = Sending {
            request_id: Some(format!(
                "{}/{}/{}",
                request.channel_id, request.account_ref, request.idempotency_key
            )),
            channels: vec![request.channel_id],
            ..Sending::new(
                &format!("app:{plugin}"),
                &binding.session,
                vec![Item::text(request.text)],
            )
        };
        let receipts = self.dispatch(sending).await?;
        Ok(match receipts.iter().flat_map(|it| &it.channels).next().map(|it| it.status) {
            Some(Delivery::Delivered) => json!({"status": "accepted", "retryable": false}),
            Some(Delivery::Failed) => failed("unknown", "send_failed"),
            Some(Delivery::Unsupported) => failed("bad_format", "unsupported"),
            _ => json!({"status": "unknown", "retryable": false}),
        })
    }
}

impl AppSend {
    fn check(&self) -> bounds::Checked {
        let ids = [
            ("channelId", &self.channel_id, 120),
            ("accountRef", &self.account_ref, 120),
            ("idempotencyKey", &self.idempotency_key, 200),
        ];
        for (what, id, most) in ids {
            bounds::filled(what, id, most)?;
            if !id.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.:-".contains(&it)) {
                return Err(format!("gave a {what} with other than letters, digits and \"_.:-\""));
            }
        }
        bounds::filled("text", self.text.trim(), MAX_APP_TEXT)
    }
}
