//! Starts a job, waits for it and shows it.

use std::io;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use plugpen_host::media::{Job, JobState, Order};
use plugpen_host::{Error, Host, Progress};
use tokio::sync::watch;

use crate::context::Exit;
use crate::status_line;
use crate::terminal::{self, note, say};
use crate::wording::{name_of, print_columns};

const BAR_CELLS: usize = 20;
const FRAME: Duration = Duration::from_millis(120);

/// Where several providers could take it, a person at the terminal is asked which.
pub async fn start(host: &Host, order: Order) -> anyhow::Result<Job> {
    let providers = match host.start_media_job(order.clone()).await {
        Err(Error::ChoiceNeeded(providers)) => providers,
        started => return Ok(started?),
    };
    note!("No job was started, as several providers could take it, and any may cost money:");
    (1..).zip(&providers).for_each(|(number, id)| note!("  {number}. {id}"));
    let answer =
        tokio::task::spawn_blocking(|| terminal::ask("Which one? Give its number:")).await??;
    let chosen = answer.and_then(|it| providers.get(it.parse::<usize>().ok()?.checked_sub(1)?));
    anyhow::ensure!(
        chosen.is_some(),
        "none of those numbers was given; choose one with --provider, or with `plugpen media sources default KIND PROVIDER`"
    );
    Ok(host.start_media_job(Order { provider: chosen.cloned(), ..order }).await?)
}

pub async fn finish(host: &Host, job: Job, in_background: bool) -> anyhow::Result<Exit> {
    if in_background {
        return print(&job);
    }
    let (reports, latest) = watch::channel(Progress::default());
    let sink = Box::new(move |report| drop(reports.send_replace(report)));
    tokio::select! {
        job = host.wait_for_media_job(&job.job_id, Some(sink)) => print(&job?),
        never = draw(&job.provider, latest) => never,
    }
}

/// Without a percentage, a block goes round.
async fn draw<T>(provider: &str, latest: watch::Receiver<Progress>) -> T {
    let (began, mut frame) = (Instant::now(), 0);
    loop {
        status_line::show(|| {
            let Progress { message, percent } = &*latest.borrow();
            let is_filled = |cell: usize| match percent {
                Some(percent) => (cell as f32) < percent / 100.0 * BAR_CELLS as f32,
                None => (cell + BAR_CELLS - frame) % BAR_CELLS < 3,
            };
            let bar: String =
                (0..BAR_CELLS).map(|cell| if is_filled(cell) { '#' } else { '-' }).collect();
            let words = if message.trim().is_empty() { provider } else { message.trim() };
            format!("[{bar}] {} s  {words}", began.elapsed().as_secs())
        });
        frame = (frame + 1) % BAR_CELLS;
        tokio::time::sleep(FRAME).await;
    }
}

/// The job is data for any reader, so what is only for people goes to standard error.
pub fn print(job: &Job) -> anyhow::Result<Exit> {
    terminal::json(&serde_json::to_string_pretty(job)?)?;
    for path in job.artifacts.iter().filter_map(|artifact| artifact.saved_to.as_ref()) {
        note!("Saved {}", path.display());
    }
    let problem = job.error.iter().flat_map(|error| error.message.lines());
    problem.for_each(|line| note!("{}: {line}", state(job)));
    Ok(if job.state == JobState::Succeeded || job.is_under_way() {
        Exit::Done
    } else {
        Exit::Failed
    })
}

fn state(job: &Job) -> String {
    if job.blocked_reason.is_some() { "blocked".into() } else { name_of(job.state) }
}

pub fn list(jobs: &[Job]) -> io::Result<()> {
    if jobs.is_empty() {
        return say!("There are no media jobs.");
    }
    let rows = jobs.iter().map(|job| {
        let started = Timestamp::from_millisecond(job.created_at).unwrap_or_default();
        let files = job.artifacts.iter().map(|artifact| artifact.file_id.as_str());
        let (kind, files) = (job.kind.to_string(), files.collect::<Vec<_>>().join(" "));
        [job.job_id.clone(), format!("{started:.0}"), state(job), kind, job.provider.clone(), files]
    });
    print_columns(["JOB", "STARTED", "STATE", "KIND", "PROVIDER", "FILES"], rows)
}
