//! A file for each verb.

mod agent;
mod audit;
mod batch;
mod build;
mod call;
mod command;
mod connect;
mod daemon;
mod dev;
mod doctor;
mod enable;
mod grant;
mod history;
mod hook;
mod im;
mod info;
mod install;
mod list;
mod logs;
mod marketplace;
mod mcp;
mod media;
mod migrate;
mod new;
mod pack;
mod panel;
mod prerequisites;
mod prompt;
mod reload;
mod remove;
mod review;
mod rollback;
mod serve;
mod settings;
mod skill;
mod status;
mod sync;
mod test;
mod trust;
mod update;
mod verify;
mod web;

use anyhow::Context as _;
use plugpen_host::Effect;

use crate::context::{Context, Exit, unless_interrupted};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Preview a plugin, agree to what it asks for, and install or update it
    #[command(after_help = "Example: plugpen install ./table-audit --allow --enable")]
    Install(install::Install),
    /// Say what a plugin can reach and what is suspicious in it, without running it
    #[command(after_help = "Example: plugpen review ./table-audit --against table-audit")]
    Review(review::Review),
    /// Check that installed copies still match what was approved
    Verify {
        /// Only this plugin
        id: Option<String>,
    },
    /// List the installed plugins
    List,
    /// Show a plugin's tools, permissions and problems
    Info(Plugin),
    /// Turn a plugin on
    Enable(enable::Switch),
    /// Turn a plugin off
    Disable(enable::Switch),
    /// Fetch installed plugins again from their sources
    Update(update::Update),
    /// Go back to the version before the last update
    Rollback(Plugin),
    /// Make every server read the installed copies again
    Reload,
    /// List or search a marketplace
    #[command(after_help = "Example: plugpen marketplace --search csv")]
    Marketplace(marketplace::Marketplace),
    /// Install what the project's plugpen.lock names, asking about every change
    Sync(sync::Sync),
    /// Bring over the plugins that Kiki, Kimi Code or Claude Code has installed
    #[command(after_help = "Example: plugpen migrate kiki --trust")]
    Migrate(migrate::Migrate),
    /// Remove a plugin
    Remove(remove::Remove),
    /// Wire a coding agent to plugpen
    #[command(after_help = "Example: plugpen connect kimi")]
    Connect(connect::Connection),
    /// Undo what `connect` did
    Disconnect(connect::Connection),
    /// Show which coding agents are connected
    Status(status::Status),
    /// Find what is broken, and say how to fix it
    Doctor,
    /// Run one tool and print its text
    #[command(
        after_help = r#"Example: plugpen call table-audit audit '{"file": "people.csv", "key": "email"}'"#
    )]
    Call(call::Call),
    /// Serve the enabled plugins' tools over MCP, on standard input and output or over HTTP
    #[command(after_help = "Example: plugpen serve --http 8080")]
    Serve(serve::Serve),
    /// Manage plugins in a browser, or through the REST API
    Web(web::Web),
    /// List skills, or print one as the model would get it
    Skill(skill::Skill),
    /// List plugins' commands, or print one as the model would get it
    Command(command::Command),
    /// List agents, or print one as the model would get it
    Agent(agent::Agent),
    /// Print the text that the model gets when a session starts
    Prompt(prompt::Prompt),
    /// Run the enabled plugins' hooks on the event from standard input
    Hook(hook::Hook),
    /// List, switch and log in to plugins' own MCP servers
    Mcp(mcp::Mcp),
    /// Send a Node entry a request as its panel would, and print the answer
    Panel(panel::Panel),
    /// Show what a Node plugin needs on this machine, or have it install a program
    Prerequisites(prerequisites::Prerequisites),
    /// Start, stop or look at the process that keeps App plugins, chats and media jobs running
    #[command(subcommand)]
    Daemon(daemon::Daemon),
    /// Show or change a plugin's settings and secrets
    #[command(after_help = "Example: plugpen settings issue-digest set token - < token.txt")]
    Settings(settings::Settings),
    /// Let a plugin reach a folder, a file or an origin
    #[command(after_help = "Example: plugpen grant fetch --origin https://example.com")]
    Grant(grant::Change),
    /// Take away something that a plugin asked for or was granted
    #[command(after_help = "Example: plugpen revoke search --read private --scope workspace")]
    Revoke(grant::Change),
    /// Load a project's own skills and agents
    Trust(trust::Trust),
    /// Import conversations from other tools, to read or to carry on with
    #[command(subcommand)]
    History(history::History),
    /// Connect chat services, and talk to an agent from a chat
    #[command(subcommand)]
    Im(im::Im),
    /// Make images, video and speech, and manage their sources and jobs
    #[command(subcommand)]
    Media(media::Media),
    /// Show what each call used and was refused
    #[command(after_help = "Example: plugpen audit fetch --refused --since 2h")]
    Audit(audit::Audit),
    /// Show what a plugin logged and printed
    Logs(Plugin),
    /// Create a small working plugin, with a test
    #[command(after_help = "Example: plugpen new word-count --language python")]
    New(new::New),
    /// Compile a plugin, and write its definitions into its manifest
    #[command(after_help = "Example: plugpen build word-count")]
    Build(build::Folder),
    /// Install a plugin from its folder, update it on each save, and show what it does
    #[command(after_help = "Example: plugpen dev word-count --allow")]
    Dev(dev::Dev),
    /// Build a plugin, and run the cases of its plugpen.test.toml in the sandbox
    #[command(after_help = "Example: plugpen test word-count --only empty")]
    Test(test::Test),
    /// Build a plugin, and make the archive and marketplace entry to publish
    #[command(after_help = "Example: plugpen pack word-count --output releases")]
    Pack(pack::Pack),
    /// Print the JSON Schema of a manifest, for editors
    Schema,
    #[command(hide = true, name = plugpen_host::COMPILER_VERB)]
    Compile { max_bytes: u64, max_cpu_seconds: u64 },
    #[command(hide = true, name = plugpen_review::PARSER_VERB)]
    Parse,
}

#[derive(clap::Args)]
pub struct Plugin {
    /// The plugin's name
    id: String,
}

impl Verb {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        match self {
            Self::Install(command) => stoppable(command.run(context)).await,
            Self::Review(command) => stoppable(command.run(context)).await,
            Self::Verify { id } => verify::run(context, id.as_deref()).await,
            Self::Parse => Ok(plugpen_review::run_parser().map(|()| Exit::Done)?),
            Self::Update(command) => stoppable(command.run(context)).await,
            Self::Sync(command) => stoppable(command.run(context)).await,
            Self::Migrate(command) => stoppable(command.run(context)).await,
            Self::Marketplace(command) => stoppable(command.run(context)).await,
            Self::Rollback(Plugin { id }) => rollback::run(context, &id),
            Self::Reload => reload::run(context),
            Self::List => list::run(context),
            Self::Info(Plugin { id }) => info::run(context, &id),
            Self::Enable(command) => command.run(context, true),
            Self::Disable(command) => command.run(context, false),
            Self::Remove(command) => command.run(context).await,
            Self::Call(command) => command.run(context).await,
            Self::Serve(command) => serve::run(context, command).await,
            Self::Web(command) => Box::pin(command.run(context)).await,
            Self::Skill(command) => command.run(context).await,
            Self::Command(command) => command.run(context).await,
            Self::Agent(command) => command.run(context).await,
            Self::Prompt(command) => command.run(context).await,
            Self::Hook(command) => command.run(context).await,
            Self::Mcp(command) => command.run(context).await,
            Self::Settings(command) => command.run(context),
            Self::Grant(command) => command.run(context, Effect::Grant),
            Self::Revoke(command) => command.run(context, Effect::Revoke),
            Self::Trust(command) => command.run(context),
            Self::Connect(command) => stoppable(command.connect(context)).await,
            Self::Disconnect(command) => command.disconnect(context),
            Self::Status(command) => command.run(context),
            Self::Doctor => stoppable(doctor::run(context)).await,
            Self::Panel(command) => command.run(context).await,
            Self::Prerequisites(command) => stoppable(command.run(context)).await,
            Self::Daemon(command) => command.run(context).await,
            Self::History(command) => Box::pin(command.run(context)).await,
            Self::Im(command) => {
                unless_interrupted(Box::pin(command.run(context))).await?.context("interrupted")?
            }
            Self::Media(command) => unless_interrupted(Box::pin(command.run(context))).await?.context(
                "interrupted; a job that was started goes on, and `plugpen media jobs` lists it",
            )?,
            Self::Audit(command) => command.run(context),
            Self::Logs(Plugin { id }) => logs::run(context, &id),
            Self::New(command) => command.run(context),
            Self::Build(folder) => stoppable(build::run(context, folder)).await,
            Self::Dev(command) => {
                unless_interrupted(Box::pin(command.run(context))).await?.unwrap_or(Ok(Exit::Done))
            }
            Self::Test(command) => stoppable(command.run(context)).await,
            Self::Pack(command) => stoppable(command.run(context)).await,
            Self::Schema => {
                crate::terminal::json(plugpen_manifest::JSON_SCHEMA.trim_end())?;
                Ok(Exit::Done)
            }
            Self::Compile { max_bytes, max_cpu_seconds } => {
                plugpen_host::run_compiler(max_bytes, max_cpu_seconds)?;
                Ok(Exit::Done)
            }
        }
    }
}

async fn stoppable(work: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    unless_interrupted(Box::pin(work))
        .await?
        .context("interrupted; what was not finished has been undone")?
}
