//! `media`: its sources, its jobs, and what providers offer.

mod jobs;
mod sources;

use plugpen_host::media::{MediaKind, Order};
use plugpen_host::{Host, Usage};
use serde_json::{Value, json};

use super::call::read_arguments;
use crate::context::{Context, Exit};
use crate::terminal::{self, note, say};
use crate::wording::print_columns;

/// A new session for each command would let one request id be paid for twice.
const DEFAULT_SESSION: &str = "command-line";

#[derive(clap::Subcommand)]
pub enum Media {
    /// List, filter and configure sources, or add a script as one
    Sources(sources::Sources),
    /// Start a job, wait for it and print it
    #[command(
        after_help = r#"Example: plugpen media generate '{"kind": "tts", "text": "Hello", "voice": "alloy"}'"#
    )]
    Generate {
        /// An image, video or tts request as a JSON object, or - to read it from standard input
        #[arg(value_name = "REQUEST_JSON")]
        request: String,
        /// The default is the kind's default, or the only one that is ready
        #[arg(long)]
        provider: Option<String>,
        /// One of the provider's models
        #[arg(long)]
        model: Option<String>,
        /// With the same id again, the first job is printed and none is started
        #[arg(long, value_name = "ID")]
        request_id: Option<String>,
        /// Print the job at once, and leave it to the daemon
        #[arg(long)]
        background: bool,
    },
    /// List the latest jobs, of every session unless one is named, or print one
    Jobs {
        /// The job to print
        job: Option<String>,
        /// How many to list
        #[arg(long, default_value_t = 1000)]
        limit: u32,
    },
    /// Stop a job, and ask its provider to stop
    Cancel { job: String },
    /// Poll a job's accepted handle again, and wait for it. Nothing is submitted
    Resume {
        job: String,
        /// Print the job at once, and leave it to the daemon
        #[arg(long)]
        background: bool,
    },
    /// Delete a finished job and its files
    Remove {
        job: String,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Ask a provider for its voices
    Voices(Question),
    /// Ask a provider for its models
    Models(Question),
}

#[derive(clap::Args)]
pub struct Question {
    /// Its id, as `media sources` shows it
    provider: String,
    /// Only for this model
    #[arg(long)]
    model: Option<String>,
    /// Only for this language
    #[arg(long)]
    language: Option<String>,
    /// From the page before
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Image,
    Video,
    #[value(alias = "speech")]
    Tts,
}

impl From<Kind> for MediaKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Image => Self::Image,
            Kind::Video => Self::Video,
            Kind::Tts => Self::Tts,
        }
    }
}

impl Media {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let mut options = context.options(Usage::OneCall)?;
        options.session.get_or_insert_with(|| DEFAULT_SESSION.into());
        let host = &Host::open(options)?;
        match self {
            Self::Sources(command) => command.run(context, host).await,
            Self::Generate { request, provider, model, request_id, background } => {
                let order =
                    Order { request: read_arguments(request)?, provider, model, request_id };
                jobs::finish(host, jobs::start(host, order).await?, background).await
            }
            Self::Jobs { job: None, limit } => {
                let all = host.media_jobs(context.session().as_deref(), limit).await?;
                context.print(&all, |all| jobs::list(all))
            }
            Self::Jobs { job: Some(job), .. } => {
                jobs::print(&host.media_job(&job).await?).map(|_| Exit::Done)
            }
            Self::Cancel { job } => {
                jobs::print(&host.cancel_media_job(&job).await?).map(|_| Exit::Done)
            }
            Self::Resume { job, background } => {
                jobs::finish(host, host.resume_media_job(&job).await?, background).await
            }
            Self::Remove { job, yes } => {
                if !yes
                    && terminal::confirm(&format!("Delete the job {job} and its files?"))?
                        != Some(true)
                {
                    note!("Nothing was deleted. To delete it without being asked, add --yes.");
                    return Ok(Exit::ConsentNeeded);
                }
                context.print(&host.remove_media_job(&job).await?, |_| {
                    say!("Deleted the job {job} and its files.")
                })
            }
            Self::Voices(question) => {
                let page = host.media_voices(&question.provider, question.query()).await?;
                context.print(&page, |page| print_page(page, "voices", "languages"))
            }
            Self::Models(question) => {
                let page = host.media_models(&question.provider, question.query()).await?;
                context.print(&page, |page| print_page(page, "models", "kind"))
            }
        }
    }
}

impl Question {
    fn query(&self) -> Value {
        json!({"model": self.model, "language": self.language, "cursor": self.cursor})
    }
}

fn print_page(page: &Value, list: &str, detail: &str) -> std::io::Result<()> {
    fn words(value: &Value) -> String {
        match value {
            Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
            other => other.as_str().unwrap_or_default().into(),
        }
    }
    let items = page[list].as_array().into_iter().flatten();
    let rows = items.map(|item| ["id", detail, "label"].map(|key| words(&item[key])));
    print_columns(["ID", &detail.to_uppercase(), "LABEL"], rows)?;
    page["cursor"]
        .as_str()
        .map_or(Ok(()), |cursor| say!("There are more after --cursor {cursor:?}."))
}
