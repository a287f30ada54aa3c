use plugpen_author::{Places, Profile, Verdict};
use plugpen_host::Error;
use serde_json::json;

use super::build::{self, Folder};
use crate::context::{Context, Exit};
use crate::terminal::{note, say};

#[derive(clap::Args)]
pub struct Test {
    #[command(flatten)]
    folder: Folder,
    /// Only the cases with this in their names
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// Also run the plugin's parts that are not sandboxed, with all of your rights
    #[arg(long)]
    trust: bool,
}

impl Test {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let (host, project) = (context.host()?, self.folder.open()?);
        let cases = project.cases(&self.only)?;
        build::refresh(&host, &project, Profile::Release).await?;
        let mut session = match cases.prepare(&host, self.trust).await {
            Err(error) if matches!(error.downcast_ref(), Some(Error::ConsentNeeded(_))) => {
                note!(
                    "Nothing was run. The plugin has parts that are not sandboxed; to run them with all of your rights, add --trust."
                );
                return Ok(Exit::ConsentNeeded);
            }
            prepared => prepared?,
        };
        session.diagnostics.iter().for_each(|diagnostic| note!("{diagnostic}"));
        let (places, mut verdicts) = (project.places()?, Vec::new());
        while let Some(verdict) = session.next().await {
            if !context.json {
                show(&verdict, &places)?;
            }
            verdicts.push(verdict);
        }
        let failed = verdicts.iter().filter(|verdict| !verdict.passed).count();
        let passed = verdicts.len() - failed;
        let report = json!({"passed": passed, "failed": failed, "cases": verdicts});
        context.print(&report, |_| say!("{passed} passed, {failed} failed"))?;
        Ok(if failed == 0 { Exit::Done } else { Exit::Failed })
    }
}

fn show(Verdict { name, passed, problems, log }: &Verdict, places: &Places) -> std::io::Result<()> {
    if *passed {
        return say!("ok      {name}");
    }
    say!("FAILED  {name}")?;
    problems.iter().try_for_each(|problem| say!("  {problem}"))?;
    log.iter().flat_map(|line| places.explain(line)).try_for_each(|line| say!("  log: {line}"))
}
