//! The findings that a reviewer has accepted, in a file that the reviewer keeps.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use plugpen_review::{Finding, Report};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::{Error, IoContext, Result};
use crate::stored::{self, Version};

/// A file of accepted findings.
#[derive(Clone, Debug)]
pub struct Baseline {
    /// Where it is. That must be outside the package.
    pub path: PathBuf,
    /// First make it accept exactly what the plugin has now. It is created if need be.
    pub accept: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    version: Version,
    accepted: Vec<Accepted>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Accepted {
    plugin: String,
    fingerprint: String,
    /// What it is about, and whatever a person added, such as a reason.
    #[serde(flatten)]
    other: Map<String, Value>,
}

impl Baseline {
    /// A package that could write its own baseline could switch off any rule.
    pub(super) fn check_outside(&self, package: &Path) -> Result<()> {
        let path = std::path::absolute(&self.path).doing("open", &self.path)?;
        let package = package.canonicalize().doing("open", package)?;
        // Every step counts, since a link in the package may lead anywhere. Only `..` leaves it honestly.
        let steps = path.ancestors().take_while(|step| !step.ends_with(".."));
        if steps.flat_map(Path::canonicalize).any(|step| step.starts_with(&package)) {
            return Err(Error::Invalid(format!(
                "the baseline {} is inside the package, whose author could then accept any finding; keep it somewhere else",
                self.path.display()
            )));
        }
        Ok(())
    }

    /// Moves the accepted findings of `report` aside.
    pub(super) fn apply(&self, report: &mut Report) -> Result<()> {
        let (path, plugin) = (&self.path, &*report.id);
        let mut saved: Saved = match stored::read(path)? {
            Some(saved) => saved,
            None if self.accept => Saved::default(),
            None => {
                return Err(Error::NotFound(format!(
                    "there is no baseline at {}; --accept writes one",
                    path.display()
                )));
            }
        };
        if self.accept {
            if plugin.is_empty() {
                return Err(Error::Invalid(
                    "nothing can be accepted until the manifest is valid; review it without --accept".into(),
                ));
            }
            saved.accept(plugin, &report.findings);
            let json = serde_json::to_string_pretty(&saved).doing("write", path)? + "\n";
            stored::replace_project_file(
                &path.canonicalize().unwrap_or(path.clone()),
                json.as_bytes(),
            )?;
        }
        let known = saved.fingerprints(plugin);
        report.accepted =
            report.findings.extract_if(.., |it| known.contains(&it.fingerprint)).collect();
        Ok(())
    }
}

impl Saved {
    fn fingerprints(&self, plugin: &str) -> HashSet<String> {
        let own = self.accepted.iter().filter(|entry| entry.plugin == plugin);
        own.map(|entry| entry.fingerprint.to_lowercase()).collect()
    }

    fn accept(&mut self, plugin: &str, findings: &[Finding]) {
        let present: HashSet<_> = findings.iter().map(|finding| &finding.fingerprint).collect();
        self.accepted
            .retain(|entry| entry.plugin != plugin || present.contains(&entry.fingerprint));
        let known = self.fingerprints(plugin);
        for finding in findings.iter().filter(|finding| !known.contains(&finding.fingerprint)) {
            let Finding { rule, file, message, fingerprint, .. } = finding;
            let about = [("rule", json!(rule)), ("file", json!(file)), ("message", json!(message))];
            self.accepted.push(Accepted {
                plugin: plugin.into(),
                fingerprint: fingerprint.clone(),
                other: about.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            });
        }
    }
}
