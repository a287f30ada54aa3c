use std::io;

use plugpen_host::connect::Finding;
use plugpen_manifest::Severity;

use crate::context::{Context, Exit};
use crate::terminal::say;

pub async fn run(context: &Context) -> anyhow::Result<Exit> {
    let findings = context.host()?.doctor().await;
    context.print(&findings, |findings| {
        if findings.is_empty() { say!("Nothing is wrong.") } else { show(findings) }
    })?;
    let is_broken = findings.iter().any(|finding| finding.severity == Severity::Error);
    Ok(if is_broken { Exit::Failed } else { Exit::Done })
}

pub fn show(findings: &[Finding]) -> io::Result<()> {
    findings.iter().try_for_each(|Finding { severity, subject, message, fix }| {
        let label = if *severity == Severity::Error { "error" } else { "warning" };
        say!("{label}: {subject}: {message}")?;
        say!("  to fix it: {fix}")
    })
}
