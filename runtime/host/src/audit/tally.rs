//! Adds up what many calls needed, and writes that as a manifest's `permissions`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, FolderPermission, InnerPath, Origin, text};
use serde_json::{Map, Value, json};

use super::needs::{Needs, PathNeed, Way};
use crate::host::Workspace;

/// Of folders, and of origins. A manifest may have 256 entries in all, and a person reads them.
const MAX_OF_A_KIND: usize = 64;

#[derive(Default)]
pub(super) struct Tally {
    /// By workspace.
    pub paths: BTreeMap<PathBuf, BTreeSet<PathNeed>>,
    pub origins: HashSet<Origin>,
    pub settings: BTreeSet<String>,
    pub secrets: BTreeSet<String>,
    pub storage: bool,
    pub messages: bool,
    pub media: bool,
}

impl Tally {
    pub fn add(&mut self, needs: &Needs) {
        if let Some(workspace) = &needs.workspace {
            self.paths.entry(workspace.clone()).or_default().extend(needs.paths.iter().cloned());
        }
        self.origins.extend(needs.origins.iter().cloned());
        self.settings.extend(needs.settings.iter().cloned());
        self.secrets.extend(needs.secrets.iter().cloned());
        self.storage |= needs.storage;
        self.messages |= needs.messages;
        self.media |= needs.media;
    }

    /// Widens lists that are too long to read: paths to their folders, as far as `granted` folders
    /// of the workspace go, and origins to the `wildcards` that they are under.
    pub fn shorten(&mut self, granted: &[FolderPermission], wildcards: &[Origin]) {
        for wildcard in wildcards {
            let under = self.origins.iter().filter(|used| wildcard.includes(used)).count();
            if self.origins.contains(wildcard) || under > 1 && self.origins.len() > MAX_OF_A_KIND {
                self.origins.retain(|used| !wildcard.includes(used));
                self.origins.insert(wildcard.clone());
            }
        }
        let deepest = self.folders().iter().map(|(path, _)| path.iter().count()).max();
        for depth in (0..deepest.unwrap_or(0)).rev() {
            if self.folders().len() <= MAX_OF_A_KIND {
                break;
            }
            for (workspace, needs) in &mut self.paths {
                let widen = |mut need: PathNeed| {
                    let inner = need.path.strip_prefix(workspace).ok();
                    let wider = inner.map(|inner| PathBuf::from_iter(inner.iter().take(depth)));
                    if let Some(wider) = wider.filter(|_| need.by == Way::Folder)
                        && granted.iter().any(|granted| {
                            need.access <= granted.access
                                && wider.starts_with(granted.path.as_path())
                        })
                    {
                        need.path = workspace.iter().chain(&wider).collect();
                    }
                    need
                };
                *needs = std::mem::take(needs).into_iter().map(widen).collect();
            }
        }
    }

    /// The fewest folders that cover every workspace's needs, relative to each.
    fn folders(&self) -> Vec<(PathBuf, Access)> {
        // There, a manifest's folders are not honoured.
        let workspaces = self.paths.iter().filter(|it| !Workspace::is_too_wide(it.0));
        outermost(workspaces.flat_map(|(workspace, needs)| {
            needs.iter().filter(|need| need.by == Way::Folder).map(move |need| {
                let inner = need.path.strip_prefix(workspace).unwrap_or("".as_ref());
                let folder = inner.ancestors().find(|path| can_be_written(path));
                (folder.unwrap_or("".as_ref()), need.access)
            })
        }))
    }

    /// `written` is the manifest's own object, which says where each secret goes.
    pub fn permissions(&self, written: &Value) -> Map<String, Value> {
        let files = self.folders().into_iter().map(|(path, access)| {
            let path = if path.as_os_str().is_empty() { ".".into() } else { path };
            json!({"path": path, "access": access})
        });
        let fixed = BTreeSet::from_iter(self.origins.iter().map(Origin::to_string));
        let settings = self.settings.iter().map(|name| json!({"setting": name}));
        let is_asked =
            |it: &Value| written["network"].as_array().is_some_and(|all| all.contains(it));
        let network = fixed.into_iter().map(Value::from).chain(settings.filter(is_asked));
        let secrets = self.secrets.iter();
        let secrets =
            secrets.filter_map(|name| Some((name, written["secrets"].get(name)?.clone())));
        let parts: [(_, Value); 6] = [
            ("files", files.collect()),
            ("network", network.collect()),
            ("secrets", secrets.collect()),
            ("storage", self.storage.into()),
            ("messages", self.messages.into()),
            ("media", self.media.into()),
        ];
        let is_empty = |part: &Value| [json!([]), json!({}), json!(false)].contains(part);
        let asked = parts.into_iter().filter(|(_, part)| !is_empty(part));
        asked.map(|(key, part)| (key.to_owned(), part)).collect()
    }
}

/// The trees that no other covers, in order.
pub(super) fn outermost<'a>(
    trees: impl Iterator<Item = (&'a Path, Access)>,
) -> Vec<(PathBuf, Access)> {
    // Of one path's accesses, the highest comes last and stays.
    let all = BTreeMap::from_iter(BTreeSet::from_iter(trees));
    let is_outermost = |path: &Path, access: &Access| {
        path.ancestors().skip(1).all(|above| all.get(above).is_none_or(|wider| wider < access))
    };
    let kept = all.iter().filter(|(path, access)| is_outermost(path, access));
    kept.map(|(path, access)| (path.into(), *access)).collect()
}

/// Whether a manifest that names `path` means that, and a person sees what it names.
fn can_be_written(path: &Path) -> bool {
    let read = |path: &str| InnerPath::try_from(path.to_owned()).ok();
    as_shown(path).and_then(read).is_some_and(|inner| inner.as_path() == path)
}

/// `None` if printing it would change or hide part of it.
pub(super) fn as_shown(path: &Path) -> Option<&str> {
    path.to_str().filter(|path| text::line(path) == *path && !path.contains(text::is_zero_width))
}
