use std::io::{self, Write};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use plugpen_author::{Places, Profile, Project, Snapshot};
use plugpen_host::{AuditFilter, AuditReader, Host, LogLine, LogReader};
use tokio::time::sleep;

use super::build::{self, Folder};
use super::{audit, install};
use crate::consent::{self, Agreement};
use crate::context::{Context, Exit, WrongUsage};
use crate::terminal::{note, say, write_line};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Looking at a large folder takes at most one part in this many of the time.
const REST_FACTOR: u32 = 20;

#[derive(clap::Args)]
pub struct Dev {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    agreement: Agreement,
}

/// Shows what an installed plugin does, in whichever process it is called.
struct Watcher {
    id: String,
    places: Places,
    log: LogReader,
    audit: AuditReader,
}

impl Dev {
    /// Goes on until it is interrupted.
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        if context.json {
            return Err(
                WrongUsage("dev prints no data; `audit --follow` takes --json".into()).into()
            );
        }
        let (host, project) = (context.host()?, self.folder.open()?);
        let (mut agreement, mut watcher) = (Some(self.agreement), None);
        let mut snapshot = project.snapshot()?;
        loop {
            match update(context, &host, &project, &mut agreement, &mut watcher).await {
                Ok(Exit::ConsentNeeded) if watcher.is_none() => return Ok(Exit::ConsentNeeded),
                Ok(Exit::ConsentNeeded) => note!("The earlier version keeps running."),
                Ok(_) => {}
                Err(error) => {
                    context.report(&error);
                    if watcher.is_none() {
                        note!(
                            "--allow and --trust agree only to the files that dev starts with. If it needs them and there is no terminal to ask on, start dev again once this is mended."
                        );
                    }
                    note!("Waiting for the next save.");
                }
            }
            snapshot = next_save(&project, snapshot, &mut watcher).await?;
        }
    }
}

/// The options agree only to the first version. Whoever edits the files later, perhaps a model,
/// must not be able to widen its access with nobody asked.
async fn update(
    context: &Context,
    host: &Host,
    project: &Project,
    agreement: &mut Option<Agreement>,
    watcher: &mut Option<Watcher>,
) -> anyhow::Result<Exit> {
    let (began, options) = (Instant::now(), agreement.take().unwrap_or(Agreement::trusting(false)));
    build::refresh(host, project, Profile::Development).await?;
    let preview = host.preview(&*project.folder.to_string_lossy()).await?;
    let (id, needs) = (preview.metadata.id.to_string(), preview.difference.needs());
    let is_first = watcher.as_ref().is_none_or(|watcher| watcher.id != id);
    if !is_first && preview.difference.unchanged {
        return Ok(Exit::Done);
    }
    if is_first || !preview.difference.new_permissions.is_empty() {
        consent::show(&preview)?;
    } else {
        preview.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))?;
    }
    let action = format!("start dev for {id} with this access");
    let Some(consent) = options.obtain(context, needs, &action).await? else {
        return Ok(Exit::ConsentNeeded);
    };
    watcher.iter_mut().try_for_each(Watcher::show_news)?;
    host.install(preview, consent)?;
    match watcher.as_mut().filter(|_| !is_first) {
        Some(watcher) => watcher.places = project.places()?,
        None => {
            host.set_enabled(&id, true)?;
            *watcher = Some(Watcher::new(host, project, &id)?);
            install::announce(context, host, "Installed", &id)?;
        }
    }
    say!("Ready in {:.1} s. Watching {}", began.elapsed().as_secs_f64(), project.folder.display())?;
    Ok(Exit::Done)
}

async fn next_save(
    project: &Project,
    known: Snapshot,
    watcher: &mut Option<Watcher>,
) -> anyhow::Result<Snapshot> {
    loop {
        watcher.iter_mut().try_for_each(Watcher::show_news)?;
        let began = Instant::now();
        let snapshot = project.snapshot()?;
        if snapshot != known {
            return Ok(snapshot);
        }
        sleep(POLL_INTERVAL.max(began.elapsed() * REST_FACTOR)).await;
    }
}

impl Watcher {
    fn new(host: &Host, project: &Project, id: &str) -> anyhow::Result<Self> {
        let mut log = host.log_reader(id)?;
        log.read(|_| anyhow::Ok(()))?;
        let (plugin, since) = (Some(id.into()), Some(Timestamp::now()));
        let audit = host.audit(AuditFilter { plugin, since, ..AuditFilter::default() });
        Ok(Self { id: id.into(), places: project.places()?, log, audit })
    }

    /// A call's log is written before its record, so a record that is read first has all its lines.
    fn show_news(&mut self) -> anyhow::Result<()> {
        let mut news = Vec::new();
        self.audit.read(|record| {
            let mut lines = Vec::new();
            audit::describe(&mut lines, record)?;
            news.push((Some(record.time), true, lines));
            anyhow::Ok(())
        })?;
        self.log.read(|LogLine { time, part, text }| {
            let mut lines = Vec::new();
            for shown in self.places.explain(text) {
                write_line(&mut lines, &format!("[{part}] {shown}"))?;
            }
            news.push((time, false, lines));
            anyhow::Ok(())
        })?;
        news.sort_by_key(|(time, is_record, _)| (*time, *is_record));
        Ok(news.iter().try_for_each(|(.., lines)| io::stdout().write_all(lines))?)
    }
}
