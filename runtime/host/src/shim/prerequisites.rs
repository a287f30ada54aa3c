//! What an entry needs on the machine, and the programs that it can install itself.

use std::path::{Path, PathBuf};

use plugpen_manifest::kiki::{Kiki, Prerequisite, PrerequisiteKind};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Supervisor, find_program, stop_of};
use crate::call::{Receipt, Status, Stop};
use crate::error::{Error, Result};
use crate::{Host, SettingInput};

/// One thing that a plugin says it needs.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PrerequisiteInfo {
    /// Its name within the plugin.
    pub id: String,
    /// What it is.
    pub kind: PrerequisiteKind,
    /// Whether the plugin cannot work without it.
    pub required: bool,
    /// The version that the plugin wants.
    pub version: Option<String>,
    /// The setting that says where or what it is.
    pub setting: Option<String>,
    /// Whether that setting has a value, which for a program must lead to one. `None` if there is no
    /// such setting, and so no telling.
    pub present: Option<bool>,
    /// Whether [`Host::install_prerequisite`] can get it.
    pub installable: bool,
}

/// The setting and the version of an item that its entry can install.
fn installable<'a>(kiki: &Kiki, item: &'a Prerequisite) -> Option<(&'a str, &'a str)> {
    let is_program = item.kind == PrerequisiteKind::Executable && item.execution_host.is_some();
    let setting = item
        .setting
        .as_deref()
        .filter(|key| is_program && kiki.settings.properties.contains_key(*key));
    // It becomes part of a file's name.
    setting.zip(
        item.version
            .as_deref()
            .filter(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.')),
    )
}

impl Host {
    /// What a plugin says it needs. Nothing is run.
    pub fn prerequisites(&self, id: &str) -> Result<Vec<PrerequisiteInfo>> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let Some((kiki, _)) = entry.node() else { return Ok(Vec::new()) };
        let saved = entry.entry_settings()?.values;
        let described = kiki.prerequisites.iter().map(|item| {
            let is_there = |key: &String| {
                let value =
                    saved.get(key).or_else(|| kiki.settings.properties.get(key)?.default.as_ref());
                match item.kind {
                    PrerequisiteKind::Executable => {
                        value.and_then(|value| find_program(Path::new(value.as_str()?))).is_some()
                    }
                    _ => value.is_some(),
                }
            };
            PrerequisiteInfo {
                id: item.id.to_string(),
                kind: item.kind,
                required: item.required,
                version: item.version.clone(),
                setting: item.setting.clone(),
                present: item.setting.as_ref().map(is_there),
                installable: installable(kiki, item).is_some(),
            }
        });
        Ok(described.collect())
    }

    /// Has the entry's `installPrerequisite` get a program, in a process of its own, and saves its path
    /// in the item's setting. The entry is told that the user consents, so ask first.
    pub async fn install_prerequisite(&self, id: &str, item: &str) -> Result<PathBuf> {
        let (host, catalogue) = (&*self.0, self.0.catalogue()?);
        let entry = catalogue.entry(id)?;
        let kiki = entry.node_entry()?.0;
        let found = kiki.prerequisites.iter().find(|known| &*known.id == item);
        let (setting, version) =
            found.and_then(|found| installable(kiki, found)).ok_or_else(|| {
                Error::NotFound(format!(
                    "{id} cannot install {item:?}; `plugpen prerequisites {id}` shows what it can"
                ))
            })?;
        let destination = entry.data_folder()?.join(format!("{item}-{version}"));
        let path = destination.to_string_lossy();
        host.audit.prepare()?;
        let label = format!("prerequisite:{item}");
        let (receipt, throwaway) = (Receipt::new(host, entry, &label), Supervisor::default());
        let installing = host.with_deadline(None, |_| async {
            throwaway
                .run(host, entry)
                .await?
                .request(host, "prerequisite", json!({"destination": path}), None)
                .await
        });
        let answer = installing.await.map_err(|fault| stop_of(id, fault));
        if let Some(run) = throwaway.retire() {
            run.stop().await;
        }
        receipt.conclude(answer.and_then(|answer| match answer == *path && destination.exists() {
            true => Ok(()),
            false => Err(Stop(Status::Crashed, format!("the installPrerequisite of {id} did not create and return {path}, so nothing was saved"))),
        }))?;
        self.set_setting(id, setting, SettingInput::Typed(&path))?;
        Ok(destination)
    }
}
