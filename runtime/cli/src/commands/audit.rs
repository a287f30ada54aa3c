mod suggest;

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use plugpen_host::{AuditFilter, AuditRecord};
use plugpen_manifest::text;

use crate::context::{Context, Exit};
use crate::terminal::{note, write_line};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Audit {
    /// Only this plugin's calls
    id: Option<String>,
    /// Only from this time on: an age such as 2h or 7d, or a time such as 2027-01-31T09:00 (UTC unless it has an offset)
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// Only calls that were refused something
    #[arg(long)]
    refused: bool,
    /// Go on printing calls as they end
    #[arg(long, short)]
    follow: bool,
    /// Show the smallest permissions that cover these calls, and how to revoke the rest
    #[arg(long, requires = "id", conflicts_with_all = ["refused", "follow"])]
    suggest: bool,
}

fn parse_time(written: &str) -> Result<Timestamp, &'static str> {
    let in_utc = |_| {
        written.parse::<DateTime>()?.to_zoned_datetime(TimeZone::UTC).map(|time| time.timestamp())
    };
    let ago = |_| {
        Timestamp::now()
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(written.parse::<Span>()?.abs())
            .map(|time| time.timestamp())
    };
    let time = written.parse::<Timestamp>().or_else(in_utc).or_else(ago);
    time.map_err(|_: jiff::Error| "write an age such as 30m, 2h or 7d, or a time such as 2027-01-31 or 2027-01-31T09:00Z")
}

impl Audit {
    pub fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let Self { id, since, until, refused, follow, suggest } = self;
        if let Some(id) = id.as_ref().filter(|_| suggest) {
            return context.print(&context.host()?.suggest(id, since, until)?, suggest::show);
        }
        let mut reader = context.host()?.audit(AuditFilter { plugin: id, since, until, refused });
        let mut out = BufWriter::new(io::stdout().lock());
        let mut printed = false;
        loop {
            reader.read(|record| {
                printed = true;
                match context.json {
                    true => writeln!(out, "{}", text::json(&serde_json::to_string(record)?))?,
                    false => describe(&mut out, record)?,
                }
                anyhow::Ok(())
            })?;
            out.flush()?;
            if let count @ 1.. = std::mem::take(&mut reader.unreadable) {
                note!(
                    "warning: {count} records were cut short, or are from a newer plugpen, and are not shown"
                );
            }
            if !follow {
                if !printed && !context.json {
                    note!("No recorded call matches.");
                }
                return Ok(Exit::Done);
            }
            std::thread::sleep(FOLLOW_INTERVAL);
        }
    }
}

pub fn describe(mut out: impl Write, record: &AuditRecord) -> io::Result<()> {
    let mut say = |line: String| write_line(&mut out, &line);
    let AuditRecord { time, plugin, tool, outcome, duration_ms, session, .. } = record;
    say(format!("{time:.0}  {plugin} {tool}  {outcome}  {duration_ms:.1} ms  session {session}"))?;
    record.command.iter().try_for_each(|command| say(format!("  command: {command}")))?;
    record.cause.iter().try_for_each(|cause| say(format!("  cause: {cause}")))?;
    if record.blocked {
        say("  blocked the event".into())?;
    }
    record.used.iter().try_for_each(|target| say(format!("  {target}")))?;
    for denial in record.refused.iter() {
        say(format!("  {}", denial.refusal))?;
        denial.allow.iter().try_for_each(|command| say(format!("    to allow it: {command}")))?;
    }
    if record.omitted > 0 {
        say(format!("  and {} more", record.omitted))?;
    }
    Ok(())
}
