//! Notes the part of a standing grant that an operation could not have done without.

use std::path::Path;

use super::locate::Need;
use super::view::Zone;
use super::{Extent, Files, STORAGE_PATH, is_within, names};
use crate::reliance::add_once;

impl Files {
    /// `path` is allowed. It counts with its folder, as a plugin that uses one file there will use
    /// the next, unless that folder is the whole workspace.
    pub(super) fn rely_on(&mut self, path: &Path, need: Need, is_folder: impl FnOnce() -> bool) {
        let (view, access) = (&self.capabilities.files, need.access());
        // A look at a folder on the way to these works with no grant at all.
        let is_on_the_way = || {
            let goals = self.arguments.iter().map(|argument| argument.path.as_path());
            need == Need::Read && goals.chain([view.workspace()]).any(|goal| is_within(goal, path))
        };
        // Only a chosen file is relied on apart from the tree that it is in.
        let is_chosen = || {
            view.grants.iter().any(|it| it.extent == Extent::ChosenFile && it.covers(path, access))
        };
        let is_known = self.last_relied.as_ref().is_some_and(|tree| tree.covers(path, access))
            || self.arguments.iter().any(|argument| argument.covers(path, access))
            || is_on_the_way();
        if is_known && !is_chosen() {
            return;
        }
        let grant = match view.judge(&[], path, access) {
            Ok(Zone::User(grant)) => grant,
            Ok(Zone::Storage(_)) => {
                return self.journal.reliance().storage |= path.starts_with(STORAGE_PATH);
            }
            Ok(Zone::Package(_)) | Err(_) => return,
        };
        let mut reliance = self.journal.reliance();
        let may_be_linked = self.link_targets.as_ref().is_some_and(|targets| !targets.is_empty());
        if grant.extent == Extent::ChosenFile
            && (may_be_linked || names::objection(path, access, view.workspace()).is_some())
        {
            return add_once(&mut reliance.chosen_files, &(path.to_owned(), access));
        }
        if reliance.covering(path, access).is_none() {
            let folder = path.parent().filter(|folder| {
                is_within(folder, &grant.path)
                    && *folder != view.workspace()
                    && !matches!(need, Need::List | Need::CreateFolder)
                    && !is_folder()
            });
            reliance.add_tree(folder.unwrap_or(path), access, &grant.path);
        }
        self.last_relied = reliance.covering(path, access).cloned();
    }
}
