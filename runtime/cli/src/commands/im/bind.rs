use clap::ValueEnum;
use plugpen_host::Consent;
use plugpen_host::im::{Audience, BindRequest, Policy};
use serde_json::json;

use super::{listing, session_host};
use crate::consent::ask;
use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Bind {
    /// As `im list` shows it
    #[arg(value_name = "PLUGIN/ADAPTER")]
    adapter: String,
    /// As `im targets` shows it
    #[arg(allow_negative_numbers = true)]
    chat: String,
    /// Whose words count as yours. The default is the one who has written in the chat
    #[arg(long, allow_negative_numbers = true)]
    sender: Option<String>,
    /// Only this topic or thread
    #[arg(long, allow_negative_numbers = true)]
    topic: Option<String>,
    /// Whose messages are admitted: one sender's, or everyone's in the topic or the chat
    #[arg(long, ignore_case = true)]
    scope: Option<Scope>,
    /// Which of them wake the agent. The default is always, or mention,reply for everyone in a group
    #[arg(long, ignore_case = true, value_delimiter = ',')]
    policy: Vec<Wake>,
    /// Wake the agent for a message that starts with this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prefix: Option<String>,
    /// An agent that speaks the Agent Client Protocol, to start in the workspace
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// Ask the sender, in the chat, about what the agent wants to do. Otherwise that is refused
    #[arg(long, requires = "agent")]
    approvals: bool,
    /// Agree that the adapter can drive the agent
    #[arg(long)]
    trust: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scope {
    Sender,
    Topic,
    Chat,
}

#[derive(Clone, Copy, ValueEnum)]
enum Wake {
    Mention,
    Reply,
    Prefix,
    Always,
    #[value(alias = "record-only")]
    Record,
}

#[derive(clap::Args)]
pub struct Unbind {
    /// As `im list` shows it
    #[arg(value_name = "PLUGIN/ADAPTER")]
    adapter: String,
    /// As `im list` shows it
    #[arg(allow_negative_numbers = true)]
    chat: String,
    /// Erase its records too
    #[arg(long)]
    purge: bool,
}

impl Bind {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let Self { adapter, chat, sender, topic, prefix, agent, approvals, .. } = self;
        let scope = self.scope.map(|scope| match scope {
            Scope::Sender => Audience::Sender,
            Scope::Topic => Audience::Topic,
            Scope::Chat => Audience::Chat,
        });
        let policy = self.policy.iter().map(|wake| match wake {
            Wake::Mention => Policy::Mention,
            Wake::Reply => Policy::Reply,
            Wake::Prefix => Policy::Prefix,
            Wake::Always => Policy::Always,
            Wake::Record => Policy::Record,
        });
        let (host, policy) = (session_host(context)?, policy.collect());
        let request =
            BindRequest { adapter, chat, topic, sender, scope, policy, prefix, agent, approvals };
        let binding = host.propose_binding(request)?;
        let via = binding.via.to_string();
        context.tell(&format!("{via}: {}", listing::heading(&binding)))?;
        listing::terms(&binding).iter().try_for_each(|line| context.tell(&format!("  {line}")))?;
        let mut consent = Consent::NotGiven;
        if binding.agent.is_some() {
            context.tell(&format!(
                "{via} vouches for who sent what, so it can now drive this agent, which has all of your rights."
            ))?;
            if !self.trust
                && !ask(context, &format!("let {via} drive the agent"), "--trust").await?
            {
                return Ok(Exit::ConsentNeeded);
            }
            consent = Consent::Trusted;
        }
        let mut data = json!(binding);
        data["channel"] = binding.channel().into();
        let is_connected = host.is_connected(&binding.via)?;
        if let Some(old) = host.bind(binding, consent)? {
            context.tell(&format!(
                "It replaces this chat's binding to this session. {}",
                listing::terms(&old)[0].replace("Admits:", "That admitted")
            ))?;
        }
        context.print(&data, |_| match is_connected {
            true => say!("It is bound."),
            false => say!("It is bound. Nothing arrives until `plugpen im connect {via}`."),
        })
    }
}

impl Unbind {
    pub fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let removed = context.host()?.unbind(
            &self.adapter,
            &self.chat,
            context.session().as_deref(),
            self.purge,
        )?;
        let records = if self.purge { "are erased" } else { "come back if it is bound so again" };
        context.print(&removed, |removed| {
            removed.iter().try_for_each(|it| {
                say!("{} is unbound from {}. Its records {records}.", it.chat, it.session)
            })
        })
    }
}
