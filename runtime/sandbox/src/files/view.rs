//! Decides which paths a call may use. Nothing here touches the disk.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use plugpen_manifest::Access;

use super::{Storage, names};
use crate::Reason;

/// Where a guest finds its own package.
pub const PACKAGE_PATH: &str = "/.plugpen/package";
/// Where a guest finds its private folder.
pub const STORAGE_PATH: &str = "/.plugpen/storage";
/// Where a media provider finds its job's folder.
pub const STAGING_PATH: &str = "/.plugpen/staging";

/// How much of the tree a [`Grant`] covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The path and all below it, except secret and protected files.
    Tree,
    /// The one file, unless it is secret or protected.
    File,
    /// The one file, whatever its name, because the user named it.
    ChosenFile,
}

/// Access to a path, which is absolute and has no links or `..` in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the types say it")]
pub struct Grant {
    pub path: PathBuf,
    pub access: Access,
    pub extent: Extent,
}

impl Grant {
    /// Whether this is enough for `access` to `path`, names aside.
    pub fn covers(&self, path: &Path, access: Access) -> bool {
        access <= self.access
            && if self.extent == Extent::Tree {
                is_within(path, &self.path)
            } else {
                path.as_os_str() == self.path.as_os_str()
            }
    }
}

/// The files of one plugin in one workspace. All paths are absolute and have no links in them.
#[derive(Default)]
pub struct View {
    /// Where relative paths start. It grants nothing.
    pub workspace: PathBuf,
    /// What every call may use.
    pub grants: Vec<Grant>,
    /// Trees where this access, and any higher, is refused although a wider grant covers them.
    pub revoked: Vec<(PathBuf, Access)>,
    /// plugpen's home, which no grant opens.
    pub home: Option<PathBuf>,
    /// The folder that the guest reads at [`PACKAGE_PATH`].
    pub package: Option<PathBuf>,
    /// The folder that the guest writes at [`STORAGE_PATH`] or [`STAGING_PATH`].
    pub storage: Option<Arc<Storage>>,
}

/// Where an allowed path really is.
pub(super) enum Zone<'a> {
    /// At the same path, under this grant.
    User(&'a Grant),
    Package(PathBuf),
    Storage(PathBuf),
}

impl View {
    pub(crate) fn workspace(&self) -> &Path {
        if self.workspace.as_os_str().is_empty() { Path::new("/") } else { &self.workspace }
    }

    /// Whether a call that is given `grant` as an argument could use it.
    pub fn admits(&self, grant: &Grant) -> Result<(), Reason> {
        match self.judge(std::slice::from_ref(grant), &grant.path, grant.access)? {
            Zone::User(_) => Ok(()),
            Zone::Package(_) | Zone::Storage(_) => Err(Reason::PlugpenHome),
        }
    }

    pub(super) fn judge<'a>(
        &'a self,
        arguments: &'a [Grant],
        path: &Path,
        access: Access,
    ) -> Result<Zone<'a>, Reason> {
        if is_within(path, "/.plugpen".as_ref()) {
            return self.judge_private(path, access).ok_or(Reason::NotGranted);
        }
        if self.home.as_ref().is_some_and(|home| may_be_within(path, home)) {
            return Err(Reason::PlugpenHome);
        }
        let covering =
            self.grants.iter().chain(arguments).filter(|grant| grant.covers(path, access));
        let grant = covering.max_by_key(|grant| grant.extent == Extent::ChosenFile);
        if grant.is_none_or(|grant| grant.extent != Extent::ChosenFile)
            && let Some(reason) = names::objection(path, access, self.workspace())
        {
            return Err(reason);
        }
        if self.is_revoked(path, access) {
            return Err(Reason::Revoked);
        }
        grant.map(Zone::User).ok_or(Reason::NotGranted)
    }

    /// The narrower of a revocation and a standing grant wins, and the revocation wins a tie.
    fn is_revoked(&self, path: &Path, access: Access) -> bool {
        self.revoked.iter().any(|(tree, refused)| {
            let regranted = |grant: &Grant| {
                grant.covers(path, access) && grant.path != *tree && grant.path.starts_with(tree)
            };
            access >= *refused && may_be_within(path, tree) && !self.grants.iter().any(regranted)
        })
    }

    fn judge_private(&self, path: &Path, access: Access) -> Option<Zone<'_>> {
        if let Ok(inner) = path.strip_prefix(PACKAGE_PATH) {
            let package = self.package.as_ref().filter(|_| access == Access::Read)?;
            return Some(Zone::Package(package.join(inner)));
        }
        let storage = self.storage.as_ref()?;
        Some(Zone::Storage(storage.path().join(path.strip_prefix(storage.guest_path).ok()?)))
    }

    /// Whether `path` is a folder on the way to something that the call may use. Libraries look at
    /// these, so each appears as a folder that can be passed through and not listed.
    pub(super) fn leads_somewhere(&self, arguments: &[Grant], path: &Path) -> bool {
        let granted = self.grants.iter().chain(arguments).map(|grant| grant.path.as_path());
        is_within(self.workspace(), path)
            || granted
                .chain([Path::new(PACKAGE_PATH)])
                .any(|goal| is_within(goal, path) && goal != path)
    }
}

/// `starts_with` for normalized paths, several times faster. Every operation needs a few.
pub(crate) fn is_within(path: &Path, tree: &Path) -> bool {
    let (path, tree) = (path.as_os_str().as_bytes(), tree.as_os_str().as_bytes());
    path.strip_prefix(tree).is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || tree == b"/")
}

/// Like [`is_within`], on a filesystem that may ignore case.
pub(super) fn may_be_within(path: &Path, tree: &Path) -> bool {
    let mut parts = names::parts(path);
    names::parts(tree).all(|wanted| {
        parts.next().is_some_and(|part| part == wanted || names::fold(part) == names::fold(wanted))
    })
}

/// `path` from `base`, with each `.` and `..` worked out as text.
pub fn normalize(base: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::with_capacity(base.as_os_str().len() + path.as_os_str().len() + 1);
    joined.push(base);
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            other => joined.push(other),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn view() -> View {
        let grant = |path: &str, access, extent| Grant { path: path.into(), access, extent };
        View {
            workspace: "/w".into(),
            grants: vec![
                grant("/w", Access::Read, Extent::Tree),
                grant("/w/out", Access::Write, Extent::Tree),
                grant("/w/.env", Access::Read, Extent::ChosenFile),
                grant("/w/private/shared", Access::Read, Extent::Tree),
            ],
            revoked: vec![("/w/private".into(), Access::Read)],
            home: Some("/w/home".into()),
            ..View::default()
        }
    }

    #[test]
    fn each_rule_decides_its_own_paths() {
        let cases = [
            ("/w/a.txt", Access::Read, None),
            ("/w/a.txt", Access::Write, Some(Reason::NotGranted)),
            ("/w/out/a.txt", Access::Write, None),
            ("/w/outer/a.txt", Access::Write, Some(Reason::NotGranted)),
            ("/w/.env", Access::Read, None),
            ("/w/out/.env", Access::Read, Some(Reason::SecretFile)),
            ("/w/Private/a", Access::Read, Some(Reason::Revoked)),
            ("/w/private/shared/a", Access::Read, None),
            ("/w/HOME/installed.json", Access::Read, Some(Reason::PlugpenHome)),
            (STORAGE_PATH, Access::Read, Some(Reason::NotGranted)),
        ];
        for (path, access, expected) in cases {
            assert_eq!(view().judge(&[], path.as_ref(), access).err(), expected, "{access} {path}");
        }
    }

    proptest! {
           #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

           #[test]
           fn no_spelling_of_a_path_writes_outside_the_grant(path in r"((\.\.|\.|w|out|a||\.\.\.)/){0,8}") {
               let path = normalize("/w/out".as_ref(), path.as_ref());
               let text = path.to_str().unwrap();
               prop_assert!(text.starts_with('/') && text.split('/').all(|part| part != ".." && part != "."));
               prop_assert_eq!(is_within(&path, "/w/out".as_ref()), path.starts_with("/w/out"));
    let allowed = view().judge(&[], &path, Access::Write).is_ok();
               prop_assert_eq!(allowed, text == "/w/out" || text.starts_with("/w/out/"));
           }
       }
}
