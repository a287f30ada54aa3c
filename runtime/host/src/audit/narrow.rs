//! Finds what a plugin holds beyond its needs, and the commands that take that away.
//!
//! A revocation also refuses file arguments and undoes the grants within it. So each is tried on a
//! copy of the rules first, and offered only if all that the recorded calls did still works.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, Extension, Origin};
use plugpen_sandbox::{Extent, Grant, View, normalize, real_path};
use serde::Serialize;

use super::needs::{PathNeed, Way};
use super::tally::{Tally, as_shown};
use crate::catalogue::Entry;
use crate::error::Result;
use crate::host::{Shared, Workspace};
use crate::reach::Reach;
use crate::{Effect, Permission, Rule};

/// After one revocation. Nobody would check more.
const MAX_GRANTS: usize = 256;

/// Something that a plugin holds, and did not use all of.
#[derive(Debug, Serialize)]
pub struct Surplus {
    /// Words that follow "it may".
    pub permission: String,
    /// Whether it used a part.
    pub partly: bool,
    /// What takes the rest away, to be run in order and after those of earlier entries.
    pub commands: Vec<String>,
    /// Why there are no commands, if that needs saying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl Surplus {
    fn new(permission: String, partly: bool, commands: Vec<String>) -> Self {
        Self { permission, partly, commands, note: None }
    }
}

pub(super) struct Narrower<'a> {
    host: &'a Shared,
    entry: &'a Entry,
    extension: &'a Extension,
    tally: &'a Tally,
    /// The user's, and those of the commands so far.
    rules: Vec<Rule>,
    /// Each workspace that still exists, with the needs that are met there now.
    places: Vec<(Workspace, Vec<&'a PathNeed>)>,
}

impl<'a> Narrower<'a> {
    pub fn surplus(host: &'a Shared, entry: &'a Entry, tally: &'a Tally) -> Result<Vec<Surplus>> {
        let (extension, rules) = (entry.plugin.extension()?, entry.record.rules.clone());
        let scoped = entry.record.rules.iter().flat_map(|rule| &rule.workspace);
        let paths =
            BTreeSet::from_iter(tally.paths.keys().chain(scoped).chain([&host.workspace.path]));
        let mut narrower = Self { host, entry, extension, tally, rules, places: Vec::new() };
        for workspace in paths.into_iter().flat_map(|path| Workspace::open(path)) {
            let view = narrower.view(&narrower.rules, &workspace);
            let needs = tally.paths.get(&workspace.path).into_iter().flatten();
            narrower.places.push((workspace, needs.filter(|need| is_met(&view, need)).collect()));
        }
        let (mut surplus, reach) = (narrower.folders(), entry.reach(host)?);
        surplus.extend(narrower.origins(&reach));
        surplus.extend(narrower.others(&reach));
        Ok(surplus)
    }

    fn view(&self, rules: &[Rule], workspace: &Workspace) -> View {
        let reach = Reach::new(self.extension, Vec::new(), rules, workspace);
        View { workspace: workspace.path.clone(), ..reach.view(self.host) }
    }

    /// The most that `rules` leave of a grant at `path`, in any workspace.
    fn held(&self, rules: &[Rule], path: &Path) -> Option<Access> {
        let held = self.places.iter().flat_map(|(workspace, _)| {
            let path = normalize(&workspace.path, path);
            self.view(rules, workspace).grants.into_iter().filter(move |grant| grant.path == path)
        });
        held.map(|grant| grant.access).max()
    }

    fn folders(&mut self) -> Vec<Surplus> {
        let users = &self.entry.record.rules;
        let asked = self.extension.permissions.files.iter().map(|folder| folder.path.as_path());
        let granted = users.iter().filter(|rule| rule.effect == Effect::Grant);
        let granted = granted.filter_map(|rule| Some(rule.permission.path()?.0));
        let paths = BTreeSet::from_iter(asked).into_iter().chain(BTreeSet::from_iter(granted));
        paths.filter_map(|path| self.folder(path, self.held(users, path)?)).collect()
    }

    fn folder(&mut self, path: &Path, held: Access) -> Option<Surplus> {
        let (mut whole, mut partly) = (None, false);
        for (workspace, needs) in &self.tally.paths {
            let path = normalize(workspace, path);
            for need in needs.iter().filter(|need| need.by != Way::Argument) {
                whole = whole.max(path.starts_with(&need.path).then_some(need.access));
                partly |= need.path.starts_with(&path);
            }
        }
        if whole >= Some(held) {
            return None;
        }
        let taken = if whole.is_some() { Access::Write } else { Access::Read };
        let words = match (path.to_string_lossy(), path.is_absolute()) {
            (path, true) => format!("{held} {path}"),
            (path, _) if path.is_empty() => format!("{held} the whole workspace"),
            (path, _) => format!("{held} {path} in the workspace"),
        };
        let surplus = Surplus::new(words, partly || whole.is_some(), Vec::new());
        let (commands, note) = match self.held(&self.rules, path) < Some(taken) {
            true => (Vec::new(), Some("the commands above take it away")),
            false => match self.revoke(path, taken) {
                Some(commands) => (commands, None),
                None => (
                    Vec::new(),
                    Some(
                        "revoking it would also refuse paths that calls used, such as their file arguments",
                    ),
                ),
            },
        };
        Some(Surplus { commands, note, ..surplus })
    }

    /// The revocation, and the grants that give back what is needed of it. `None` if none can.
    fn revoke(&mut self, path: &Path, taken: Access) -> Option<Vec<String>> {
        let spelled = if path.is_absolute() { path.into() } else { Path::new(".").join(path) };
        let mut commands = vec![self.command("revoke", &option(taken, &spelled)?)];
        // As `revoke` does, in whichever workspace it is run.
        let places = self.places.iter().map(|(workspace, _)| &workspace.path);
        let undone: Vec<_> = places.map(|place| at(taken, real_path(&place.join(path)))).collect();
        let mut rules = self.rules.clone();
        rules.retain(|rule| rule.effect == Effect::Revoke || !undone.contains(&rule.permission));
        let permission = at(taken, path.into());
        rules.push(Rule { effect: Effect::Revoke, permission, file: false, workspace: None });
        for (workspace, needs) in &self.places {
            let (before, mut view) =
                (self.view(&self.rules, workspace), self.view(&rules, workspace));
            for need in needs.iter().filter(|need| need.by != Way::Argument) {
                if is_met(&view, need) {
                    continue;
                }
                let path = need.path.ancestors().find(|path| can_be_granted(path, need.access))?;
                let wider = PathNeed { path: path.into(), ..(*need).clone() };
                let gives_all_back =
                    undone.contains(&at(taken, path.into())) && need.access >= taken;
                if gives_all_back || commands.len() > MAX_GRANTS || !is_met(&before, &wider) {
                    return None;
                }
                let (what, place) = (option(need.access, path)?, quoted(&workspace.path)?);
                let options = format!("{what} --scope workspace --workspace {place}");
                commands.push(self.command("grant", &options));
                rules.push(Rule {
                    effect: Effect::Grant,
                    permission: at(need.access, path.into()),
                    file: path.is_file(),
                    workspace: Some(workspace.path.clone()),
                });
                view = self.view(&rules, workspace);
            }
            // A call that is given a folder would no longer see a revoked part of it.
            let revoked = real_path(&normalize(&workspace.path, path));
            let loses_part =
                |need: &PathNeed| need.access >= taken && revoked.starts_with(&need.path);
            if needs.iter().any(|need| !is_met(&view, need) || loses_part(need)) {
                return None;
            }
        }
        self.rules = rules;
        Some(commands)
    }

    fn origins(&self, reach: &Reach) -> Vec<Surplus> {
        let Self { entry, tally, .. } = *self;
        let (network, mut surplus) = (reach.network(), Vec::new());
        let saved = entry.setting_origins().filter(|(name, _)| tally.settings.contains(*name));
        let mut needed: Vec<_> = tally.origins.iter().cloned().collect();
        needed.extend(saved.filter_map(|(_, origin)| origin));
        // A remote server's logins and redirects go where the user granted, and are not recorded.
        if entry.plugin.server_origins().next().is_some() {
            needed.extend(entry.plugin.server_origins().cloned());
            needed.extend(Reach::of_entry(&entry.record.rules, &self.host.workspace).origins);
        }
        needed.sort_by_cached_key(Origin::to_string);
        let mut seen = BTreeSet::new();
        for held in reach.origins.iter().filter(|held| seen.insert(held.to_string())) {
            if needed.iter().any(|origin| origin.includes(held)) {
                continue;
            }
            let command = |verb, origin: &Origin| {
                self.command(verb, &format!("--origin {}", quote(&origin.to_string())))
            };
            // One that the user revoked after its use stays so.
            let kept = needed.iter().filter(|it| held.includes(it) && network.judge(it).is_ok());
            // A grant for every workspace would override what the user said for one.
            let is_scoped = |rule: &Rule| match (&rule.workspace, &rule.permission) {
                (Some(_), Permission::Origin(it)) => held.includes(it) || it.includes(held),
                _ => false,
            };
            if needed.iter().any(|it| held.includes(it)) && entry.record.rules.iter().any(is_scoped)
            {
                let note = Some("you have rules for it in single workspaces, so narrow it by hand");
                surplus.push(Surplus {
                    note,
                    ..Surplus::new(format!("contact {held}"), true, vec![])
                });
                continue;
            }
            let mut commands = vec![command("revoke", held)];
            commands.extend(kept.map(|origin| command("grant", origin)));
            surplus.push(Surplus::new(format!("contact {held}"), commands.len() > 1, commands));
        }
        for (name, saved) in entry.setting_origins() {
            if saved.is_none() && !tally.settings.contains(name) {
                let words = format!("contact the origin saved in the setting {name:?}");
                let note = Some("none is saved, so there is nothing to revoke");
                surplus.push(Surplus { note, ..Surplus::new(words, false, Vec::new()) });
            }
        }
        surplus
    }

    fn others(&self, reach: &Reach) -> Vec<Surplus> {
        let (tally, mut surplus) = (self.tally, Vec::new());
        for name in self.extension.permissions.secrets.keys() {
            if !tally.secrets.contains(name) && !reach.revoked_secrets.contains(name) {
                let commands = vec![self.command("revoke", &format!("--secret={}", quote(name)))];
                surplus.push(Surplus::new(format!("use the secret {name:?}"), false, commands));
            }
        }
        for (is_unused, option, what) in [
            (reach.storage && !tally.storage, "--storage", "use its private folder"),
            (reach.messages && !tally.messages, "--messages", "send messages to bound chats"),
            (reach.media && !tally.media, "--media", "start media jobs"),
        ] {
            let commands = vec![self.command("revoke", option)];
            surplus.extend(is_unused.then(|| Surplus::new(what.into(), false, commands)));
        }
        surplus
    }

    fn command(&self, verb: &str, options: &str) -> String {
        format!("plugpen {verb} {} {options}", self.entry.record.id)
    }
}

fn is_met(view: &View, PathNeed { path, access, by }: &PathNeed) -> bool {
    view.admits(&Grant { path: path.clone(), access: *access, extent: Extent::Tree }).is_ok()
        && (*by == Way::Argument || view.grants.iter().any(|grant| grant.covers(path, *access)))
}

/// `grant` follows links, and refuses to open a missing path for reading.
fn can_be_granted(path: &Path, access: Access) -> bool {
    as_shown(path).is_some()
        && real_path(path) == path
        && (access == Access::Write || path.exists())
}

pub(super) fn at(access: Access, path: PathBuf) -> Permission {
    if access == Access::Write { Permission::Write(path) } else { Permission::Read(path) }
}

fn option(access: Access, path: &Path) -> Option<String> {
    Some(format!("--{access} {}", quoted(&PathBuf::from_iter(path))?))
}

fn quoted(path: &Path) -> Option<String> {
    as_shown(path).map(quote)
}

/// Only a NUL cannot be quoted, and no name has one.
fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}
