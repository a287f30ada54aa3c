//! Kiki's `context.media`, which a tool of either kind has while its call runs.

use std::sync::Arc;
use std::time::Duration;

use plugpen_manifest::{Origin, Tool};
use plugpen_sandbox::{Capabilities, MediaDesk, MediaErrand, Reason, Target};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::backend::Method;
use super::engine::Request as Errand;
use super::job::new_id;
use super::order::Customer;
use super::request::{self, Reference, Request, invalid};
use super::store::no_such_job;
use super::{Job, MediaKind, Order};
use crate::Host;
use crate::call::{Readable, Receipt, Status, Stop};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::proxy::Peer;
use crate::shim::Caller;

/// Kiki's wait, after which a job goes on in the background.
const AUTO_PATIENCE: Duration = Duration::from_secs(15);

struct Desk {
    customer: Customer,
    /// The request that the model gave to a tool with `mediaInputs`.
    admitted: Option<Value>,
    /// The default request id.
    call_id: String,
}

#[derive(Deserialize)]
struct Generate {
    #[serde(flatten)]
    order: Order,
    execution: Option<Execution>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Execution {
    Auto,
    Background,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Capabilities { provider: Option<String>, kind: Option<MediaKind> },
    Voices { provider: String },
    Get { job_id: String },
    Cancel { job_id: String },
    Resume { job_id: String },
}

fn read<T: serde::de::DeserializeOwned>(input: &Value) -> Result<T> {
    request::read(input).map_err(|it| Error::Invalid(format!("the request is malformed: {it}")))
}

impl Desk {
    async fn answer(&self, host: Host, errand: MediaErrand, input: Value) -> Result<Value> {
        let mut job = match errand {
            MediaErrand::Generate => self.generate(&host, read(&input)?).await?,
            MediaErrand::Manage => match read(&input)? {
                Action::Capabilities { provider: None, kind } => {
                    return self.providers(&host, kind);
                }
                Action::Capabilities { provider: Some(name), .. } => {
                    return host.ask_provider(&self.customer, &name, Method::Describe, input).await;
                }
                Action::Voices { provider } => {
                    return host
                        .ask_provider(&self.customer, &provider, Method::Voices, input)
                        .await;
                }
                Action::Get { job_id } => {
                    host.await_job(self.own(&host, &job_id)?, Duration::ZERO, None).await?
                }
                Action::Cancel { job_id } => {
                    host.ask_engine(Errand::Cancel(self.own(&host, &job_id)?.job_id), None).await?
                }
                Action::Resume { job_id } => {
                    let job = host
                        .ask_engine(Errand::Resume(self.own(&host, &job_id)?.job_id), None)
                        .await?;
                    host.await_job(job, AUTO_PATIENCE, None).await?
                }
            },
        };
        if !self.customer.is_sandboxed {
            job = job.located(&host.0.home);
        }
        Ok(json!(job))
    }

    async fn generate(
        &self,
        host: &Host,
        Generate { mut order, execution }: Generate,
    ) -> Result<Job> {
        let request = Request::read(&order.request)?;
        match &self.admitted {
            Some(admitted) if Request::read(admitted)?.canonical() != request.canonical() => {
                return Err(invalid(
                    "is not the one that the tool was called with; pass that on unchanged",
                ));
            }
            None if request.kind() != MediaKind::Tts => {
                return Err(invalid(
                    "is not for speech, which is all that a tool without \"mediaInputs\" may ask for",
                ));
            }
            _ => {}
        }
        order.request_id.get_or_insert_with(|| self.call_id.clone());
        let job = host.place(self.customer.clone(), order).await?;
        match execution {
            Some(Execution::Background) => Ok(job),
            _ => host.await_job(job, AUTO_PATIENCE, None).await,
        }
    }

    fn providers(&self, host: &Host, kind: Option<MediaKind>) -> Result<Value> {
        let catalogue = host.0.catalogue()?;
        let offer = self.customer.offer(host, &catalogue)?;
        let providers = offer.makers(kind).map(|(source, it)| {
            json!({"provider": it.id, "definition": it.definition, "configured": source.problem.is_none()})
        });
        Ok(json!({"providers": providers.collect::<Value>()}))
    }

    /// Another's job is answered for as one that does not exist.
    fn own(&self, host: &Host, id: &str) -> Result<Job> {
        let job = host.stored_job(id)?;
        let is_own = job.owner_session_id == self.customer.session
            && job.owner_agent_id == self.customer.owner();
        if is_own { Ok(job) } else { Err(no_such_job(id)) }
    }
}

impl Shared {
    /// The `request` of a call to a tool with `mediaInputs`, once its files may be read and its URLs fetched.
    pub(crate) fn admit_media(
        &self,
        entry: &Entry,
        tool: &Tool,
        arguments: &Map<String, Value>,
        receipt: &Receipt,
    ) -> Result<Option<Value>, Stop> {
        let Some(given) = arguments.get("request").filter(|_| tool.media_inputs) else {
            return Ok(None);
        };
        let mut request =
            Request::read(given).map_err(|it| Stop(Status::Invalid, it.to_string()))?;
        let readable = Readable::new(self, &self.workspace.path, &entry.record.rules)?;
        for reference in request.references() {
            let judged = match (reference, &receipt.capabilities) {
                (Reference::Path(path), _) => {
                    readable.admit(path).map(|it| Target::path(it.access, &it.path))
                }
                // A provider would fetch it on the guest's behalf.
                (Reference::Url(url), Some(given)) if !url.starts_with("data:") => {
                    judge_url(url, given)?
                }
                _ => continue,
            };
            match judged {
                Ok(target) => receipt.journal.used(target),
                Err(refusal) => {
                    receipt.journal.refuse(refusal.target, refusal.reason);
                    return Err(Stop(
                        Status::Refused,
                        "`request` names what this plugin may not use".into(),
                    ));
                }
            }
        }
        Ok(Some(given.clone()))
    }

    /// For a component's tool.
    pub(crate) fn media_desk(
        &self,
        entry: &Entry,
        given: &Capabilities,
        admitted: Option<Value>,
    ) -> Result<MediaDesk, Reason> {
        if !given.media {
            let asks = entry.plugin.extension().is_ok_and(|it| it.permissions.media);
            return Err(if asks { Reason::Revoked } else { Reason::NotGranted });
        }
        let (session, plugin) = (entry.session.to_string(), Some(entry.record.id.to_string()));
        let customer = Customer {
            session,
            workspace: self.workspace.path.clone(),
            plugin,
            is_sandboxed: true,
        };
        let (host, desk) = (self.weak(), Arc::new(Desk { customer, admitted, call_id: new_id() }));
        Ok(Box::new(move |errand, json| {
            let (host, desk) = (Host::upgraded(&host), desk.clone());
            Box::pin(async move {
                let input = serde_json::from_str(&json)
                    .map_err(|it| format!("the request is not JSON: {it}"))?;
                let answer = async { desk.answer(host?, errand, input).await };
                answer.await.map(|it| it.to_string()).map_err(|error| error.to_string())
            })
        }))
    }

    /// For a Node entry's tools.
    pub(crate) fn offer_media(&self, peer: &Peer) {
        for (method, errand) in
            [("media.generate", MediaErrand::Generate), ("media.media", MediaErrand::Manage)]
        {
            let host = self.weak();
            peer.offer(method, move |mut params| {
                let host = Host::upgraded(&host);
                async move {
                    let Caller { plugin, session, workspace, media_request, .. } =
                        read(&params["caller"])?;
                    let customer =
                        Customer { session, workspace, plugin: Some(plugin), is_sandboxed: false };
                    let desk = Desk {
                        customer,
                        admitted: media_request,
                        call_id: read(&params["callId"])?,
                    };
                    desk.answer(host?, errand, params["input"].take()).await
                }
            });
        }
    }
}

fn judge_url(
    url: &str,
    given: &Capabilities,
) -> Result<Result<Target, plugpen_sandbox::Refusal>, Stop> {
    let origin = Origin::of_text(url).ok_or_else(|| {
        Stop(Status::Invalid, invalid("has a url that cannot be read").to_string())
    })?;
    let target = Target::Origin(origin.to_string());
    Ok(match given.network.judge(&origin) {
        Ok(()) => Ok(target),
        Err(reason) => Err(plugpen_sandbox::Refusal { target, reason }),
    })
}
