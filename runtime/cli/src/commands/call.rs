use std::io::{self, IsTerminal};

use anyhow::Context as _;
use plugpen_host::proxy::Reply;
use plugpen_host::{Content, Host, Outcome, Progress, ProgressSink};

use serde_json::{Value, json};

use crate::context::{Context, Exit, WrongUsage, unless_interrupted};
use crate::status_line;
use crate::terminal::{self, note, write_text};

#[derive(clap::Args)]
pub struct Call {
    /// The plugin's name
    id: String,
    /// The tool's name
    tool: String,
    /// The arguments as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

impl Call {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let arguments = read_arguments(self.arguments)?;
        let host = context.host()?;
        let progress = io::stderr().is_terminal().then(|| Box::new(show_progress) as ProgressSink);
        let calling = host.call_with_progress(&self.id, &self.tool, arguments, progress);
        let Reply { outcome, structured, .. } =
            unless_interrupted(calling).await?.context("the call was cancelled")??;
        status_line::clear();
        if context.json {
            print_json(context, &host, &outcome, structured)?
        } else {
            print(&host, &self.id, &outcome)?
        };
        host.shut_down().await;
        Ok(if outcome.is_error() { Exit::Failed } else { Exit::Done })
    }
}

/// `-` stands for standard input.
pub fn read_arguments(given: String) -> anyhow::Result<Value> {
    let json = if given == "-" { terminal::read_input()? } else { given };
    Ok(serde_json::from_str(&json).map_err(|error| {
        WrongUsage(format!("the arguments are not JSON: {error}; quote them for the shell, as in '{{\"file\": \"a.csv\"}}'"))
    })?)
}

fn show_progress(Progress { message, percent }: Progress) {
    status_line::show(|| {
        percent.map(|percent| format!("{percent:3.0}% ")).unwrap_or_default() + &message
    });
}

fn print(host: &Host, id: &str, outcome: &Outcome) -> anyhow::Result<()> {
    // Marked, so that a plugin's log cannot pass for plugpen's advice.
    for line in outcome.log.lines().filter(|line| !line.is_empty()) {
        note!("[{id}] {line}");
    }
    for part in &outcome.content {
        match part {
            Content::Text(message) if outcome.is_error() => {
                write_text(
                    io::stderr(),
                    &format!("error: {}", message.trim_end().replace('\n', "\n  | ")),
                )?;
            }
            Content::Text(text) => write_text(io::stdout(), text)?,
            Content::Image(format, bytes) => terminal::say!(
                "[An image, saved at {}]",
                host.save_image(*format, bytes)?.display()
            )?,
        }
    }
    for denial in &outcome.denials {
        note!("{}", denial.refusal);
        denial.allow.iter().for_each(|command| note!("  to allow it: {command}"));
    }
    Ok(())
}

fn print_json(
    context: &Context,
    host: &Host,
    outcome: &Outcome,
    structured: Option<Value>,
) -> anyhow::Result<()> {
    let content = outcome.content.iter().map(|part| match part {
        Content::Text(text) => Ok(json!({"type": "text", "text": text})),
        Content::Image(format, bytes) => host.save_image(*format, bytes).map(|path| {
            json!({"type": "image", "mimeType": format!("image/{}", format.name()), "path": path.to_string_lossy()})
        }),
    });
    let mut data = json!({
        "outcome": outcome.status,
        "isError": outcome.is_error(),
        "content": content.collect::<Result<Vec<_>, _>>()?,
        "refused": outcome.denials,
        "log": outcome.log,
    });
    if let Some(structured) = structured {
        data["structuredContent"] = structured;
    }
    context.print(&data, |_| Ok(())).map(drop)
}
