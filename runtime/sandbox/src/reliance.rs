//! Which standing permissions a call relied on. Where that is too much to keep, it is widened and
//! never cut, so that granting all of it lets the same call run again.

use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, Origin};

use crate::files::is_within;

/// For reading, for writing and for origins. Only the grants themselves can take a list past these.
const MAX_OF_A_KIND: usize = 32;
const MAX_BYTES_OF_A_KIND: usize = 4096;

/// What a call could not have done without, beyond its package and its own arguments.
#[derive(Clone, Debug, Default)]
pub struct Reliance {
    /// Each with all that is below it. Looking for a file counts, whether or not it was there.
    pub trees: Vec<Tree>,
    /// The files that are open only because the user named them.
    pub chosen_files: Vec<(PathBuf, Access)>,
    /// Where its requests went.
    pub origins: Vec<Origin>,
    /// The names of the secrets that were added to them.
    pub secrets: Vec<String>,
    /// It asked for its settings, which hold any revealed secret.
    pub settings: bool,
    /// It used its private folder.
    pub storage: bool,
    /// It sent to its session's chats.
    pub messages: bool,
    /// It asked for media.
    pub media: bool,
}

/// A folder or a file that a call relied on.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the types say it")]
pub struct Tree {
    pub path: PathBuf,
    pub access: Access,
    /// The length of the grant's path, above which it is never widened.
    granted_bytes: usize,
}

impl Tree {
    pub(crate) fn covers(&self, path: &Path, access: Access) -> bool {
        access <= self.access && is_within(path, &self.path)
    }
}

impl Reliance {
    pub(crate) fn covering(&self, path: &Path, access: Access) -> Option<&Tree> {
        self.trees.iter().find(|tree| tree.covers(path, access))
    }

    /// `granted` is the grant that `path` is within.
    pub(crate) fn add_tree(&mut self, path: &Path, access: Access, granted: &Path) {
        self.insert(Tree { path: path.into(), access, granted_bytes: granted.as_os_str().len() });
        let bytes = |tree: &Tree| tree.path.as_os_str().len();
        loop {
            let kind = || self.trees.iter().enumerate().filter(|(_, tree)| tree.access == access);
            let fits = kind().count() <= MAX_OF_A_KIND
                && kind().map(|(_, tree)| bytes(tree)).sum::<usize>() <= MAX_BYTES_OF_A_KIND;
            let inner = kind().filter(|(_, tree)| !fits && bytes(tree) > tree.granted_bytes);
            let depth = |tree: &Tree| {
                tree.path.as_os_str().as_encoded_bytes().split(|&c| c == b'/').count()
            };
            let Some((deepest, _)) = inner.max_by_key(|(_, tree)| depth(tree)) else { return };
            let mut tree = self.trees.remove(deepest);
            tree.path.pop();
            self.insert(tree);
        }
    }

    fn insert(&mut self, tree: Tree) {
        if self.covering(&tree.path, tree.access).is_none() {
            self.trees.retain(|known| !tree.covers(&known.path, known.access));
            self.trees.push(tree);
        }
    }

    /// `granted` are the origins that it may reach.
    pub(crate) fn add_origin(&mut self, origin: &Origin, granted: &[Origin]) {
        let is_full = self.origins.len() >= MAX_OF_A_KIND;
        let wider = granted.iter().find(|granted| is_full && granted.includes(origin));
        if !self.origins.contains(origin) {
            add_once(&mut self.origins, wider.unwrap_or(origin));
        }
    }
}

pub(crate) fn add_once<T: Clone + PartialEq>(list: &mut Vec<T>, item: &T) {
    if !list.contains(item) {
        list.push(item.clone());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn widening_loses_no_path_and_stays_within_the_grant(
            uses in prop::collection::vec(("(/[a-h]){2,5}", any::<bool>()), 0..200),
        ) {
            let access = |writes| if writes { Access::Write } else { Access::Read };
            let uses = Vec::from_iter(uses.iter().map(|(path, writes)| (format!("/w{path}"), access(*writes))));
            let mut reliance = Reliance::default();
            uses.iter().for_each(|(path, access)| reliance.add_tree(path.as_ref(), *access, "/w".as_ref()));
            prop_assert!(uses.iter().all(|(path, access)| reliance.covering(path.as_ref(), *access).is_some()));
            prop_assert!(reliance.trees.iter().all(|tree| tree.path.starts_with("/w")));
            prop_assert!(reliance.trees.len() <= 2 * MAX_OF_A_KIND);
        }
    }

    #[test]
    fn too_many_origins_become_the_wildcard_that_granted_them() {
        let (mut reliance, granted) = (Reliance::default(), ["https://*.a.test".parse().unwrap()]);
        for number in 0..100 {
            reliance.add_origin(&format!("https://n{number}.a.test").parse().unwrap(), &granted);
        }
        assert_eq!(reliance.origins[MAX_OF_A_KIND..], granted);
    }
}
