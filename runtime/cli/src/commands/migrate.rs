use plugpen_host::connect::Finding;
use plugpen_host::migrate::{self, Found, Plan};
use plugpen_host::{Client, Host};
use serde::Serialize;

use super::batch::{self, Row, Step};
use super::install::announce;
use crate::consent::{self, Agreement};
use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Migrate {
    /// kiki, kimi or claude; by default, each that is on this machine
    #[arg(value_name = "AGENT", value_parser = migrate::agent)]
    agents: Vec<Client>,
    #[command(flatten)]
    agreement: Agreement,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    plugins: Vec<AgentRow<'a>>,
    active_twice: Vec<Finding>,
}

#[derive(Serialize)]
struct AgentRow<'a> {
    agent: Client,
    #[serde(flatten)]
    row: &'a Row,
}

impl Migrate {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let found = host.find_elsewhere(&self.agents)?;
        let step = async |found: &Found| self.migrate(context, &host, found).await;
        let rows = batch::work(context, &found, |found| found.name.clone(), step).await;
        let plugins =
            found.iter().zip(&rows).map(|(found, row)| AgentRow { agent: found.agent, row });
        let report = Report { plugins: plugins.collect(), active_twice: host.active_twice()? };
        context.print(&report, |report| {
            if report.plugins.is_empty() {
                say!("There are no plugins to bring over.")?;
            }
            super::doctor::show(&report.active_twice)
        })?;
        Ok(batch::exit(&rows))
    }

    async fn migrate(&self, context: &Context, host: &Host, found: &Found) -> anyhow::Result<Step> {
        let agent = found.agent.title();
        let migration = match host.preview_migration(found).await? {
            Plan::Bring(migration) => migration,
            Plan::Skip(reason) => {
                context.tell(&format!("Skipped {} in {agent}: {reason}.", found.name))?;
                return Ok(Step::Skipped { reason });
            }
        };
        let (id, needed) =
            (migration.preview.metadata.id.to_string(), migration.preview.difference.needs());
        let shown = batch::show(context, &migration, |migration| {
            say!("{agent} has {id}. Updates would come from {}.", migration.follows)?;
            consent::show(&migration.preview)
        })?;
        let action = format!("bring over {id} with this access, and its settings and data");
        let Some(consent) = self.agreement.obtain(context, needed, &action).await? else {
            return Ok(Step::Waiting { preview: shown });
        };
        let notes = host.migrate(*migration, consent)?;
        announce(context, host, "Brought over", &id)?;
        notes.iter().try_for_each(|note| context.tell(&format!("warning: {id}: {note}")))?;
        Ok(Step::Migrated { preview: shown, notes })
    }
}
