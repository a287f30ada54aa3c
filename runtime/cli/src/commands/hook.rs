use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::Context as _;
use plugpen_host::hooks::{Answer, Event, MAX_PAYLOAD_BYTES};
use plugpen_host::{Client, Host, Options, Usage};

use crate::context::{Context, Exit, unless_interrupted};
use crate::terminal::{self, note};

/// What other commands exit with on wrong usage.
const BLOCKED: Exit = Exit::WrongUsage;

#[derive(clap::Args)]
pub struct Hook {
    /// The event, as the agent or Claude Code names it, such as PreToolUse
    event: String,
    /// The agent that reports it: kimi, kiki, claude, codex, gemini or opencode
    #[arg(long)]
    agent: Client,
    /// Run only the hooks that the agent does not wait for
    #[arg(long, hide = true)]
    background: bool,
}

impl Hook {
    /// Until it first waits, it uses nothing of Tokio's.
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let mut payload = Vec::with_capacity(4096);
        io::stdin().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload)?;
        let event = Event::new(self.agent, &self.event, &payload)?;
        let options = self.options(context, &event)?;
        // The process is about to end, which frees all of it sooner than dropping would.
        let host = ManuallyDrop::new(Host::open_for_hooks(options.clone())?);
        let hooks = host.hooks_for(&event)?;
        if self.background {
            interruptible(hooks.run_background()).await??;
            return Ok(Exit::Done);
        }
        let mut problems = Vec::new();
        if event.session().is_some() {
            problems.extend(host.note_session().err().map(|error| error.to_string()));
        }
        if hooks.has_background() {
            let started = self.start_background(&options, &payload);
            problems
                .extend(started.err().map(|error| format!("async hooks did not start: {error}")));
        }
        let mut answer = match hooks.is_idle() {
            true => hooks.run().await,
            false => interruptible(hooks.run()).await?,
        };
        answer.warnings.extend(problems);
        print(answer)
    }

    fn options(&self, context: &Context, event: &Event) -> anyhow::Result<Options> {
        let mut options = context.options(Usage::OneCall)?;
        if !Context::names_workspace() {
            options.workspace = event.workspace().unwrap_or(options.workspace);
        }
        options.session = options.session.or(event.session().map(str::to_owned));
        options.follows_agent = true;
        options.client = Some(self.agent);
        Ok(options)
    }

    /// The agent waits for this process to end, so another must see those hooks to theirs.
    fn start_background(&self, options: &Options, payload: &[u8]) -> io::Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["hook", &self.event, "--agent", self.agent.name(), "--background"]);
        command.arg("--workspace").arg(&options.workspace);
        command.envs(options.session.iter().map(|session| ("PLUGPEN_SESSION", session)));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.process_group(0).spawn()?.stdin.map_or(Ok(()), |mut input| input.write_all(payload))
    }
}

/// An agent that gives up on this process sends SIGTERM, which must reach the hooks' own groups.
async fn interruptible<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    tokio::task::yield_now().await;
    unless_interrupted(work).await?.context("interrupted; the hooks were stopped")
}

fn print(Answer { block, output, warnings, .. }: Answer) -> anyhow::Result<Exit> {
    let printed = match output.starts_with('{') {
        true => terminal::json(&output),
        false => terminal::write_text(io::stdout(), &output),
    };
    // The model reads all of standard error as the reason, and the status blocks even without one.
    if let Some(reason) = block {
        terminal::write_text(io::stderr(), &reason).ok();
        return Ok(BLOCKED);
    }
    warnings.iter().for_each(|warning| note!("warning: {warning}"));
    printed?;
    Ok(Exit::Done)
}
