mod bind;
mod listing;

use std::path::PathBuf;

use anyhow::Context as _;
use plugpen_host::Host;
use plugpen_host::im::{ConnectionState, Fate, Files, HistoryQuery, HistorySource, SendReceipt};
use serde_json::json;

use crate::context::{Context, Exit, WrongUsage};
use crate::terminal::{self, note, say};

#[derive(clap::Subcommand)]
pub enum Im {
    /// Show the installed adapters, their connections and their bound chats
    List,
    /// Keep an adapter connected, from now on
    Connect(Adapter),
    /// End an adapter's connection. Its bindings stay
    Disconnect(Adapter),
    /// Show who has written in which chat, to choose what to bind
    Targets {
        /// Only this adapter's
        #[arg(value_name = "PLUGIN/ADAPTER")]
        adapter: Option<String>,
    },
    /// Bind a chat to the session of --session
    #[command(
        after_help = "Example: plugpen im bind telegram/bot 4711 --session phone --agent 'kimi acp' --trust"
    )]
    Bind(bind::Bind),
    /// Unbind a chat, from all its sessions or from that of --session
    Unbind(bind::Unbind),
    /// Send to the chats that are bound to the session of --session
    Send(Send),
    /// Show what was said in the chats of the session of --session
    History(History),
}

#[derive(clap::Args)]
pub struct Adapter {
    /// As `im list` shows it
    #[arg(value_name = "PLUGIN/ADAPTER")]
    name: String,
}

#[derive(clap::Args)]
pub struct Send {
    /// `-` reads standard input
    #[arg(required_unless_present = "attach", allow_negative_numbers = true)]
    text: Option<String>,
    /// With the same id again, nothing is sent and the first receipt is shown
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
    /// A file to send after the text
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// The message that it replies to
    #[arg(long, value_name = "MESSAGE", allow_hyphen_values = true)]
    reply_to: Option<String>,
    /// A sender to mention
    #[arg(long, value_name = "SENDER", allow_hyphen_values = true)]
    mention: Vec<String>,
    /// Only this chat of the session's
    #[arg(long, allow_hyphen_values = true)]
    chat: Option<String>,
}

#[derive(clap::Args)]
pub struct History {
    /// Ask the chat service, in place of plugpen's records
    #[arg(long)]
    platform: bool,
    /// Only this chat of the session's
    #[arg(long, allow_hyphen_values = true)]
    chat: Option<String>,
    /// With --platform, this topic or thread
    #[arg(long, requires = "platform")]
    topic: Option<String>,
    /// How many messages; 50 at most with --platform
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// Go on after an earlier page
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
}

/// The host of the session that the user has named.
fn session_host(context: &Context) -> anyhow::Result<Host> {
    context.session().ok_or_else(|| WrongUsage("name a session with --session ID".into()))?;
    context.host()
}

/// The host's own words name no command, since a model may read them.
fn with_hint(error: plugpen_host::Error) -> anyhow::Error {
    match error {
        plugpen_host::Error::NotFound(words) => {
            anyhow::anyhow!("{words}; `plugpen im list` shows what is bound and connected")
        }
        other => other.into(),
    }
}

impl Im {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        match self {
            Self::List => {
                context.print(&context.host()?.im_adapters().await?, |it| listing::adapters(it))
            }
            Self::Connect(Adapter { name }) => connect(context, &name).await,
            Self::Disconnect(Adapter { name }) => {
                let was_connected = context.host()?.disconnect_adapter(&name).await?;
                let state = if was_connected { "is disconnected" } else { "was not connected" };
                context.print(&json!({"id": name, "state": "disconnected"}), |_| {
                    say!("{name} {state}.")
                })
            }
            Self::Targets { adapter } => context
                .print(&context.host()?.chat_targets(adapter.as_deref())?, |it| {
                    listing::targets(it)
                }),
            Self::Bind(command) => command.run(context).await,
            Self::Unbind(command) => command.run(context),
            Self::Send(command) => command.run(context).await,
            Self::History(History { platform, chat, topic, limit, cursor }) => {
                let source =
                    if platform { HistorySource::Platform } else { HistorySource::Records };
                let query =
                    HistoryQuery { source, channel: chat, topic, cursor, limit: Some(limit) };
                context.print(
                    &session_host(context)?.chat_history(query).await.map_err(with_hint)?,
                    listing::history,
                )
            }
        }
    }
}

async fn connect(context: &Context, name: &str) -> anyhow::Result<Exit> {
    let (id, status) = context.host()?.connect_adapter(name).await?;
    let mut data = json!(status);
    data["id"] = id.to_string().into();
    if status.state == ConnectionState::Connected {
        let account = status.account.unwrap_or_default();
        return context.print(&data, |_| {
            say!("{id} is connected, as {account}.")?;
            say!("Write to it, and `plugpen im targets` shows the chat to bind.")
        });
    }
    context.print(&data, |_| Ok(()))?;
    let problem = status.problem.unwrap_or_else(|| "it was stopped meanwhile".into());
    format!("{id} did not connect: {problem}").lines().for_each(|line| note!("error: {line}"));
    note!("It keeps trying, until `plugpen im disconnect {id}`.");
    Ok(Exit::Failed)
}

impl Send {
    async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        /// One byte more than the host takes.
        const MAX_READ_BYTES: u64 = (32 << 20) + 1;
        let host = session_host(context)?;
        let text = match self.text {
            Some(text) if text == "-" => {
                Some(terminal::read_input()?.trim_end().replace("\r\n", "\n"))
            }
            text => text,
        };
        // The user may send any file that they can read, so it is read here and not by the host.
        let files = self.attach.iter().map(|path| {
            let mut bytes = Vec::new();
            std::fs::File::open(path)
                .and_then(|file| {
                    std::io::Read::read_to_end(
                        &mut std::io::Read::take(file, MAX_READ_BYTES),
                        &mut bytes,
                    )
                })
                .with_context(|| format!("cannot read {}", path.display()))?;
            Ok((path.to_string_lossy().into_owned(), bytes))
        });
        let files: Vec<_> = files.collect::<anyhow::Result<_>>()?;
        let request = json!({
            "text": text,
            "attachments": files.iter().map(|(path, _)| json!({"path": path})).collect::<Vec<_>>(),
            "reply_to": self.reply_to,
            "mention_ids": self.mention,
            "channel": self.chat,
            "request_id": self.request_id,
        });
        let receipt = host.send_message(request, Files::Given(files)).await.map_err(with_hint)?;
        context.print(&receipt, show_receipt)?;
        Ok(if receipt.is_whole() { Exit::Done } else { Exit::Failed })
    }
}

fn show_receipt(receipt: &SendReceipt) -> std::io::Result<()> {
    for message in receipt.messages() {
        if message.deduplicated {
            note!("Nothing was sent now. This is what became of the earlier request with that id.");
        }
        for channel in &message.channels {
            let (status, ids) = (listing::word(&channel.status), channel.message_ids.join(", "));
            let ids = if ids.is_empty() { ids } else { format!(", as {ids}") };
            let detail = channel.detail.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            say!("Channel {}: {status}{ids}{detail}", channel.channel_id)?;
        }
        if message.delivery == Fate::Pending {
            say!(
                "It may have arrived, so it is not sent again. Look in the chat before you use a new request id."
            )?;
        }
    }
    Ok(())
}
