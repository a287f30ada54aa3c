//! Turns the arguments that name files into grants for one call.

use std::fs::{File, Metadata};
use std::path::Path;

use plugpen_manifest::{Access, FileArgument, Tool};
use plugpen_sandbox::{
    Extent, Grant, Journal, Reason, Refusal, Target, View, normalize, real_path,
};
use serde_json::{Map, Value};

use super::{Status, Stop};
use crate::host::{Shared, Workspace};
use crate::reach::Reach;
use crate::{Error, Rule, stored};

const MAX_PATH_BYTES: usize = 4096;

/// Replaces each file argument by its real path, and returns the grants for those paths.
pub(crate) fn admit(
    tool: &Tool,
    arguments: &mut Map<String, Value>,
    view: &View,
    workspace: &Workspace,
    journal: &Journal,
) -> Result<Vec<Grant>, Stop> {
    let mut grants = Vec::new();
    for FileArgument { name, access, recursive, .. } in &tool.files {
        let Some(value) = arguments.get_mut(name).filter(|value| !value.is_null()) else {
            continue;
        };
        let invalid =
            |problem: &str| Stop(Status::Invalid, format!("invalid arguments: `{name}` {problem}"));
        let given = value
            .as_str()
            .filter(|path| (1..=MAX_PATH_BYTES).contains(&path.len()) && !path.contains('\0'));
        let given = Path::new(given.ok_or_else(|| invalid("must be a path"))?);
        let extent = if *recursive { Extent::Tree } else { Extent::File };
        let grant = admit_path(given, *access, extent, view, workspace).map_err(|refusal| {
            journal.refuse(refusal.target, refusal.reason);
            Stop(
                Status::Refused,
                format!("`{name}` names a path that this plugin may not {access}"),
            )
        })?;
        match grant.path.metadata() {
            Ok(found) if found.is_dir() && !recursive => {
                return Err(invalid("names a folder, and this tool takes one file"));
            }
            Err(error) if *access == Access::Read => {
                return Err(invalid(&format!("names {}: {error}", grant.path.display())));
            }
            _ => {}
        }
        *value =
            grant.path.to_str().ok_or_else(|| invalid("leads to a path that is not UTF-8"))?.into();
        grants.push(grant);
    }
    Ok(grants)
}

/// The files that the host may read for a plugin: those of a workspace, and what `rules` add to it.
pub(crate) struct Readable {
    workspace: Workspace,
    view: View,
}

impl Readable {
    pub fn new(host: &Shared, workspace: &Path, rules: &[Rule]) -> Result<Self, Error> {
        let workspace = Workspace::open(workspace)?;
        let view = Reach::of_entry(rules, &workspace).view(host);
        Ok(Self { view: View { workspace: workspace.path.clone(), ..view }, workspace })
    }

    pub fn admit(&self, path: &str) -> Result<Grant, Refusal> {
        admit_path(path.as_ref(), Access::Read, Extent::File, &self.view, &self.workspace)
    }

    pub fn open(&self, path: &str) -> Result<(File, Metadata), Error> {
        stored::open_regular(&self.admit(path).map_err(|it| Error::Invalid(it.to_string()))?.path)
    }
}

/// The grant for the real path of `given`, which must be in the workspace or granted in `view`.
fn admit_path(
    given: &Path,
    access: Access,
    extent: Extent,
    view: &View,
    workspace: &Workspace,
) -> Result<Grant, Refusal> {
    let as_given = Grant { path: normalize(&workspace.path, given), access, extent };
    let grant = Grant { path: real_path(&workspace.path.join(given)), ..as_given };
    let refusal = |path: &Path, reason| Refusal { target: Target::path(access, path), reason };
    judge(&grant, view, workspace).map_err(|reason| refusal(&grant.path, reason))?;
    // A link called `.env` is as secret as a file of that name.
    view.admits(&as_given).map_err(|reason| refusal(&as_given.path, reason))?;
    Ok(grant)
}

fn judge(grant: &Grant, view: &View, workspace: &Workspace) -> Result<(), Reason> {
    view.admits(grant)?;
    let granted = view.grants.iter().any(|standing| standing.covers(&grant.path, grant.access));
    let in_workspace = grant.path.starts_with(&workspace.path) && !workspace.is_wide;
    if granted || in_workspace { Ok(()) } else { Err(Reason::NotGranted) }
}
