//! Runs what a case names, by the same path as an agent or a user would.

use std::future::pending;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use plugpen_host::history::{Mode, Opening, Request};
use plugpen_host::hooks::Event;
use plugpen_host::media::{JobState, Order};
use plugpen_host::{Client, Host};
use plugpen_manifest::Kind;
use serde::Deserialize;
use serde_json::{Value, json};

use super::expect::Observed;
use super::file::Subject;

/// An adapter's waiting and a job's polling have no near end, and canned replies come at once.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "{ chat = \"...\", text = \"...\" } to send, or at most { cursor = \"...\" } to receive"
)]
enum AdapterArguments {
    Send { chat: String, text: String },
    Receive { cursor: Option<String> },
}

impl Subject<'_> {
    /// An error is a fault of the case, such as a name that the plugin lacks.
    pub async fn run(self, host: &Host, id: &str, arguments: Option<Value>) -> Result<Observed> {
        let object = arguments.clone().unwrap_or(json!({}));
        let result = match self {
            Self::Tool(name) => {
                let outcome = host.call(id, name, object).await?;
                if outcome.is_error() { Err(outcome.text()) } else { Ok(outcome.text()) }
            }
            Self::Hook(event) => return hook(host, id, event, object).await,
            Self::Source(name) => import_all(host, &format!("{id}/{name}")).await?,
            Self::Adapter(name) => adapter(host, &format!("{id}/{name}"), object).await?,
            Self::Provider(name) => {
                let ended = provider(host, &format!("{id}/{name}"), object).await;
                host.stop_daemon().await?;
                ended?
            }
            Self::Skill(name) => {
                let typed = String::deserialize(arguments.unwrap_or(json!("")));
                Ok(host.skill_text(name, &typed.context("a skill's arguments are one text")?)?)
            }
        };
        Ok(match result {
            Ok(text) => Observed { text, ..Observed::default() },
            Err(error) => Observed { error: Some(error), ..Observed::default() },
        })
    }
}

async fn hook(host: &Host, id: &str, name: &str, fields: Value) -> Result<Observed> {
    // Otherwise a case that expects no block would pass with nothing run.
    let parts = host.info(id)?.contributions;
    ensure!(
        parts.iter().any(|part| part.kind == Kind::Hook && part.name == name),
        "{id} has no hook on {name:?}"
    );
    let mut payload =
        json!({"hook_event_name": name, "session_id": "test", "cwd": host.workspace()});
    for (key, value) in fields.as_object().context("a hook's arguments are its event's fields")? {
        payload[key] = value.clone();
    }
    let event = Event::new(Client::Claude, name, payload.to_string().as_bytes())?;
    let hooks = host.hooks_for(&event)?;
    let (is_skipped, answer) = (hooks.is_idle(), hooks.run().await);
    let output: Value = serde_json::from_str(&answer.output).unwrap_or_default();
    Ok(Observed {
        // A hook that fails closed has blocked, which is all that the agent learns.
        error: Some(answer.warnings.join("\n"))
            .filter(|all| !all.is_empty() && answer.block.is_none()),
        context: output["hookSpecificOutput"]["additionalContext"].as_str().map(Into::into),
        block: answer.block,
        is_skipped,
        ..Observed::default()
    })
}

/// Every conversation in the workspace, as `history show` gives each.
async fn import_all(host: &Host, format: &str) -> Result<Result<String, String>> {
    let opening =
        Opening { home: Some(host.workspace().into()), titles: true, ..Opening::default() };
    let source = host.open_history(format, opening)?;
    let paths = match source.list().await {
        Ok(listing) => listing.conversations.into_iter().map(|it| it.external_id).collect(),
        Err(error) => return Ok(Err(error.to_string())),
    };
    let request = Request { paths, mode: Mode::Archive, revision: None, progress: Box::new(drop) };
    let imports = source.import(request, pending()).await?;
    if let Some(failed) = imports.failed.first() {
        return Ok(Err(format!("{}: {}", failed.path, failed.cause)));
    }
    let mut conversations = Vec::new();
    for imported in imports.imported {
        let (about, mut records) = (imported.conversation, Vec::new());
        host.conversation(&about.id, None)?.read(0, |message| {
            records.push(message);
            ControlFlow::<()>::Continue(())
        })?;
        conversations
            .push(json!({"title": about.title, "records": records, "losses": about.losses}));
    }
    Ok(Ok(Value::from(conversations).to_string()))
}

async fn adapter(host: &Host, name: &str, arguments: Value) -> Result<Result<String, String>> {
    let known = host.im_adapters().await?;
    ensure!(known.iter().any(|it| it.id == name), "there is no adapter {name}");
    let arguments = AdapterArguments::deserialize(arguments).context("an adapter's arguments")?;
    let exchange = async {
        match &arguments {
            AdapterArguments::Send { chat, text } => host.try_sending(name, chat, text).await,
            AdapterArguments::Receive { cursor } => {
                host.try_receiving(name, cursor.as_deref()).await
            }
        }
    };
    let answer = tokio::time::timeout(PATIENCE, exchange).await;
    let seconds = PATIENCE.as_secs();
    let answer =
        answer.with_context(|| format!("the adapter was still waiting after {seconds} s"))?;
    Ok(answer.map(|json| json.to_string()).map_err(|error| error.to_string()))
}

async fn provider(host: &Host, name: &str, request: Value) -> Result<Result<String, String>> {
    let order = Order { request, provider: Some(name.into()), ..Order::default() };
    let id = host.start_media_job(order).await?.job_id;
    let ended = tokio::time::timeout(PATIENCE, host.wait_for_media_job(&id, None)).await;
    let job = ended
        .with_context(|| format!("the job was not finished after {} s", PATIENCE.as_secs()))??;
    let text = json!(job).to_string();
    Ok(if job.state == JobState::Succeeded { Ok(text) } else { Err(text) })
}
