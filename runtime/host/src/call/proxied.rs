//! Runs a tool of a plugin's own MCP server.

use std::sync::Arc;
use std::time::Instant;

use plugpen_sandbox::{Content, ProgressSink};
use serde_json::{Map, Value};

use super::reply::Parts;
use super::{Receipt, Reply, Status, Stop};
use crate::catalogue::Entry;
use crate::error::Result;
use crate::host::Shared;
use crate::proxy::{Extras, Fault, MAX_CALLS_OF_ONE_SERVER, Route, Server};

pub(super) struct Proxied<'a> {
    pub entry: &'a Entry,
    pub server: &'a Arc<Server>,
    pub tool: &'a str,
    /// The name that it was listed under, for a caller that can show any kind of content.
    pub served_name: Option<&'a str>,
}

impl Shared {
    pub(super) async fn call_proxied(
        &self,
        call: Proxied<'_>,
        arguments: Value,
        progress: Option<ProgressSink>,
    ) -> Result<Reply> {
        // Nothing runs that could not be recorded.
        self.audit.prepare()?;
        let mut receipt = Receipt::new(self, call.entry, call.tool);
        let result = self.relay(&call, arguments, progress.map(Arc::new), &receipt).await;
        let (status, parts) =
            result.unwrap_or_else(|Stop(status, words)| (status, Parts::text(words)));
        if status == Status::Refused && call.server.is_held() {
            receipt.hook.cause = Some(format!("{} is held", call.server.title()));
        }
        Ok(match self.fit_parts(parts, call.served_name.is_some()) {
            Ok(Parts { plain, blocks, structured }) => {
                Reply { outcome: receipt.close(status, plain), blocks, structured }
            }
            Err(error) => {
                receipt.close(Status::Failed, vec![Content::Text(error.to_string())]).into()
            }
        })
    }

    async fn relay(
        &self,
        &Proxied { entry, server, tool: name, served_name }: &Proxied<'_>,
        mut arguments: Value,
        progress: Option<Arc<ProgressSink>>,
        receipt: &Receipt<'_>,
    ) -> Result<(Status, Parts), Stop> {
        let stop = |fault| stop(entry, server, fault, receipt);
        let mut turn = server.running.clone().try_acquire_owned().map_err(|_| {
            let limit = format!("fixed limit of {MAX_CALLS_OF_ONE_SERVER} running calls");
            stop(Fault::Limit(limit + "; call again later"))
        })?;
        let mut may_repeat = true;
        server.settle_for_call();
        loop {
            let run = server.start(self, entry).map_err(stop)?;
            let peer = run.peer().await.map_err(stop)?;
            // Starting has brought its list up to date.
            if server.is_held() {
                return Err(Stop(Status::Refused, server.held_words(entry.record.id.as_str())));
            }
            let list = server.list();
            let tool = list.as_ref().and_then(|list| list.find(name));
            let tool =
                tool.ok_or_else(|| stop(Fault::Broken("no longer offers this tool".into())))?;
            let route = served_name.map(|served_name| Route { entry, server, tool, served_name });
            if let Some(words) = route.and_then(|route| self.told.server_correction(&route)) {
                return Err(Stop(Status::Invalid, words));
            }
            let deadline = Instant::now() + server.tool_timeout;
            let out_of_time = || {
                let seconds = server.tool_timeout.as_secs_f64();
                let (_, fix) = server.ways_to_wait_longer();
                stop(Fault::Limit(format!("limit of {seconds} s for a call; {fix}")))
            };
            let checked = tool.checker().check(arguments, turn, deadline).await;
            let (checked, held) = checked.ok_or_else(out_of_time)??;
            let params =
                [("name".to_owned(), name.into()), ("arguments".to_owned(), checked.into())];
            let mut params = Value::Object(Map::from_iter(params));
            if let Some(remote) = server.spec.remote() {
                receipt.journal.contacts(&remote.origin);
            }
            let extras = Extras { progress: progress.clone(), schema: Some(&tool.parameters) };
            let asking = peer.request("tools/call", &mut params, extras);
            match tokio::time::timeout_at(deadline.into(), asking)
                .await
                .map_err(|_| out_of_time())?
            {
                // It was turned away unread. A new start has a new session and fresh headers.
                Err(fault)
                    if may_repeat
                        && (matches!(fault, Fault::Expired) || fault.is_unauthorized()) =>
                {
                    server.discard(&run);
                    (may_repeat, arguments, turn) = (false, params["arguments"].take(), held);
                }
                answer => {
                    return answer
                        .and_then(|result| Parts::read(result, &peer.filter))
                        .map_err(stop);
                }
            }
        }
    }
}

fn stop(entry: &Entry, server: &Server, fault: Fault, receipt: &Receipt) -> Stop {
    let subject = format!("{} of the plugin {}", server.title(), entry.record.id);
    let status = match &fault {
        Fault::Refused(refusal) => {
            receipt.journal.refuse(refusal.target.clone(), refusal.reason);
            return Stop(Status::Refused, format!("{subject} cannot be reached"));
        }
        Fault::NeedsLogin => {
            let words =
                format!("{subject} {fault}. Ask them to; `plugpen mcp list` shows them how");
            return Stop(Status::Failed, words);
        }
        Fault::Answered(..) => Status::Error,
        Fault::Limit(_) => Status::Limit,
        Fault::Broken(_) if server.spec.remote().is_none() => Status::Crashed,
        _ => Status::Failed,
    };
    Stop(status, format!("{subject} {fault}"))
}
