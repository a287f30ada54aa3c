//! `media sources`.

use std::io;
use std::path::PathBuf;

use plugpen_host::media::{Protocol, ProviderInfo, Script, SourceInfo, Switch};
use plugpen_host::{Consent, Host};
use serde_json::json;

use super::Kind;
use crate::commands::settings::{read_value, shown_value};
use crate::consent::Agreement;
use crate::context::{Context, Exit};
use crate::terminal::{note, say};
use crate::wording::{name_of, print_columns, summary};

#[derive(clap::Args)]
pub struct Sources {
    /// Only those that make this
    #[arg(long)]
    kind: Option<Kind>,
    /// Only those in this state
    #[arg(long, value_parser = ["ready", "unconfigured", "disabled", "removed"])]
    state: Option<String>,
    /// Only those with this in their id or label
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show a source's providers and settings
    Show { source: String },
    /// Save one of its settings
    Set {
        source: String,
        key: String,
        /// The value, or - to read it from standard input
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove one of its saved settings
    Unset { source: String, key: String },
    /// Turn it on, also after `remove`
    #[command(visible_alias = "restore")]
    Enable { source: String },
    /// Turn it off. Its jobs wait
    Disable { source: String },
    /// Mark it as removed. Its settings, jobs and files stay
    Remove { source: String },
    /// Choose the provider for requests of one kind that name none
    Default {
        kind: Kind,
        #[arg(required_unless_present = "reset")]
        provider: Option<String>,
        /// Have no default
        #[arg(long, conflicts_with = "provider")]
        reset: bool,
    },
    /// Make a command of yours a source. It runs with all of your rights
    #[command(
        after_help = "Example: plugpen media sources add-script espeak --kind tts --format wav --trust -- espeak-ng -w {output} {text}"
    )]
    AddScript(NewScript),
}

#[derive(clap::Args)]
struct NewScript {
    /// Lower-case letters, digits and -. The source is then script-ID
    id: String,
    /// What it makes; repeat it for several
    #[arg(long, required = true)]
    kind: Vec<Kind>,
    /// Its name in lists
    #[arg(long)]
    label: Option<String>,
    /// Whether it writes one file at {output}, or an answer in JSON at {result}
    #[arg(long, default_value = "file", value_parser = ["file", "json"])]
    protocol: String,
    /// The extension of {output}, in place of png, mp4 or mp3
    #[arg(long, value_name = "EXTENSION")]
    format: Option<String>,
    /// The media type of {output}
    #[arg(long)]
    mime: Option<String>,
    /// The folder that it runs in
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Agree that it runs with all of your rights
    #[arg(long)]
    trust: bool,
    /// The program and its arguments, which may hold {prompt}, {text}, {output}, {action}, {input}, {result} and {job_id}
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Sources {
    pub async fn run(mut self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let switch =
            |source: String, switch| host.switch_media_source(&source, switch).map(|()| source);
        let source = match self.action.take() {
            None => return self.list(context, host),
            Some(Action::Show { source }) => source,
            Some(Action::Set { source, key, value }) => {
                let value = if value == "-" { read_value(&key)? } else { value };
                host.set_media_setting(&source, &key, Some(&value)).map(|()| source)?
            }
            Some(Action::Unset { source, key }) => {
                host.set_media_setting(&source, &key, None).map(|()| source)?
            }
            Some(Action::Enable { source }) => switch(source, Switch::On)?,
            Some(Action::Disable { source }) => switch(source, Switch::Off)?,
            Some(Action::Remove { source }) => switch(source, Switch::Removed)?,
            Some(Action::Default { kind, provider, .. }) => {
                let kind = kind.into();
                let provider = host.set_default_media_provider(kind, provider.as_deref())?;
                return context.print(&json!({"kind": kind, "provider": provider}), |_| {
                    say!("The default for {kind} is {}.", provider.as_deref().unwrap_or("not set"))
                });
            }
            Some(Action::AddScript(script)) => match script.add(context, host).await? {
                Some(source) => source,
                None => return Ok(Exit::ConsentNeeded),
            },
        };
        context.print(&host.media_source(&source)?, show)
    }

    fn list(&self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let (mut sources, problems) = host.media_sources()?;
        problems.iter().for_each(|problem| note!("warning: {problem}"));
        let (all, search) =
            (sources.len(), self.search.as_deref().unwrap_or_default().to_lowercase());
        sources.retain(|source| {
            let mut kinds = source.providers.iter().flat_map(|provider| &provider.kinds);
            self.kind.is_none_or(|wanted| kinds.any(|kind| *kind == wanted.into()))
                && self.state.as_ref().is_none_or(|wanted| *wanted == name_of(source.state))
                && [&source.id, &source.label].iter().any(|it| it.to_lowercase().contains(&search))
        });
        context.print(&sources, |sources| {
            if all == 0 {
                return say!("There are no media sources. Install a plugin that has one, or see `plugpen media sources add-script --help`.");
            }
            let rows = sources.iter().map(|SourceInfo { id, label, access, state, providers, .. }| {
                let kinds: Vec<_> = providers.iter().map(kinds).collect();
                [id.clone(), name_of(state), access.to_string(), kinds.join(", "), label.clone()]
            });
            print_columns(["SOURCE", "STATE", "ACCESS", "MAKES", "LABEL"], rows)?;
            if sources.len() < all { say!("That is {} of {all}.", sources.len()) } else { Ok(()) }
        })
    }
}

impl NewScript {
    /// `None` without consent.
    async fn add(mut self, context: &Context, host: &Host) -> anyhow::Result<Option<String>> {
        let script = host.check_media_script(Script {
            label: self.label.unwrap_or_else(|| self.id.clone()),
            id: self.id,
            kinds: self.kind.into_iter().map(Into::into).collect(),
            command: self.command.remove(0),
            args: self.command,
            cwd: self.cwd,
            protocol: if self.protocol == "json" { Protocol::Json } else { Protocol::File },
            format: self.format.map(|format| format.trim_start_matches('.').to_lowercase()),
            mime: self.mime,
            enabled: true,
            removed: false,
        })?;
        context.tell(&format!(
            "Access: FULL. Each job that it is given runs {}, which is not sandboxed.",
            command_line(&script)
        ))?;
        let action = format!("add the script {}", script.id);
        let consent =
            Agreement::trusting(self.trust).obtain(context, Consent::Trusted, &action).await?;
        Ok(consent.map(|consent| host.add_media_script(script, consent)).transpose()?)
    }
}

fn command_line(script: &Script) -> String {
    format!("{:?}", [&script.command].into_iter().chain(&script.args).collect::<Vec<_>>())
}

fn kinds(provider: &ProviderInfo) -> String {
    let mark = |kind| if provider.default_for.contains(kind) { " (default)" } else { "" };
    let kinds = provider.kinds.iter().map(|kind| format!("{kind}{}", mark(kind)));
    kinds.collect::<Vec<_>>().join(", ")
}

fn show(source: &SourceInfo) -> io::Result<()> {
    let SourceInfo { id, label, access, state, problem, script, .. } = source;
    say!("{id} ({}) is {}, with {access} access.", summary(label), name_of(state))?;
    problem.iter().flat_map(|it| it.lines()).try_for_each(|line| say!("  {line}"))?;
    script.iter().try_for_each(|script| say!("  It runs {}", command_line(script)))?;
    source.providers.iter().try_for_each(|it| say!("  Provider {}: {}", it.id, kinds(it)))?;
    source.settings.iter().try_for_each(|it| say!("  {} = {}", it.key, shown_value(it)))
}
