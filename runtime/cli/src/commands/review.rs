use std::io::{self};
use std::path::PathBuf;

use plugpen_host::{Baseline, Wanted};
use plugpen_review::Severity;
use plugpen_review::render::{self, Length};

use crate::context::{Context, Exit, WrongUsage};
use crate::terminal;

#[derive(clap::Args)]
pub struct Review {
    /// Whatever `install` takes, or an installed plugin's name (installed:NAME if a folder has it too)
    #[arg(required_unless_present = "rules")]
    source: Option<String>,
    /// Also show what differs from this older source or installed plugin
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    /// Print SARIF 2.1.0
    #[arg(long, conflicts_with = "markdown")]
    sarif: bool,
    /// Print Markdown for a pull request
    #[arg(long)]
    markdown: bool,
    /// Do not shorten long lists
    #[arg(long)]
    all: bool,
    /// Exit with 1 if a finding is at least this grave
    #[arg(long, value_name = "SEVERITY", default_value = "high", ignore_case = true)]
    fail_on: Threshold,
    /// Leave out the findings that this file accepts. It must be outside the package
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// First write all of this plugin's findings into the baseline
    #[arg(long, requires = "baseline")]
    accept: bool,
    /// The checksum that the .zip or .wasm file must have
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// Look the id up in this marketplace
    #[arg(long, value_name = "SOURCE")]
    marketplace: Option<String>,
    /// Explain every rule
    #[arg(long, conflicts_with = "source")]
    rules: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    High,
    Medium,
    Low,
    #[value(alias = "none")]
    Never,
}

impl Review {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let Self {
            source, against, sarif, markdown, baseline, accept, sha256, marketplace, ..
        } = self;
        if context.json && (sarif || markdown) {
            Err(WrongUsage("choose one of --json, --sarif and --markdown".into()))?;
        }
        let Some(source) = source else {
            return context.print(&render::rule_list(), |_| {
                terminal::write_text(io::stdout(), &render::rules())
            });
        };
        let baseline = baseline.map(|path| Baseline { path, accept });
        let wanted = Wanted { source, sha256, marketplace };
        let report =
            context.host()?.review(wanted, against.map(Wanted::from), baseline.as_ref()).await?;
        let length = if self.all { Length::All } else { Length::Usual };
        let printed = context.print(&report, |report| match (sarif, markdown) {
            (true, _) => terminal::json(&format!("{:#}", render::sarif(report))),
            (_, true) => terminal::write_text(io::stdout(), &render::markdown(report, length)),
            _ => terminal::write_page(&render::report_lines(report, length)),
        });
        let severity = match self.fail_on {
            Threshold::High => Some(Severity::High),
            Threshold::Medium => Some(Severity::Medium),
            Threshold::Low => Some(Severity::Low),
            Threshold::Never => None,
        };
        // A reader that stops early, such as `head`, must not turn a failure into a pass.
        if severity.is_some_and(|severity| report.reaches(severity)) {
            Ok(Exit::Failed)
        } else {
            printed
        }
    }
}
