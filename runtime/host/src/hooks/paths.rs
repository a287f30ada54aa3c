//! Where a tool call's paths lead, and which patterns they fit.

use std::path::{Component, Path, PathBuf};

use plugpen_manifest::hooks::fits_wildcards;

/// Longer than any path that the system takes.
pub(super) const MAX_PATH_BYTES: usize = 4096;

/// Where `path` leads from `folder`, which has no links in it, whether or not it exists yet.
pub(super) fn resolve(folder: &Path, path: &Path) -> PathBuf {
    let (mut resolved, mut missing) = (folder.to_owned(), 0_usize);
    for part in path.components().take(MAX_PATH_BYTES) {
        match part {
            Component::CurDir => {}
            Component::ParentDir => missing = missing.saturating_sub(resolved.pop().into()),
            _ => {
                resolved.push(part);
                match (missing == 0).then(|| resolved.symlink_metadata()) {
                    Some(Ok(found)) if found.is_symlink() => {
                        let dangling =
                            |_| resolved.read_link().map(|to| resolved.with_file_name("").join(to));
                        resolved = resolved.canonicalize().or_else(dangling).unwrap_or(resolved);
                    }
                    Some(Ok(_)) => {}
                    _ => missing += 1,
                }
            }
        }
    }
    // A chain of `cd` could otherwise make each later path longer.
    if resolved.as_os_str().len() > 2 * MAX_PATH_BYTES { "/".into() } else { resolved }
}

/// Whether `path` fits `pattern`, as they are written or where their links lead. Both are absolute.
pub(super) fn fits(pattern: &Path, path: &Path) -> bool {
    let fits = |pattern: &Path, path: &Path| {
        // With each slash doubled, `/*/` fits any number of whole folders, none included.
        let [pattern, path] = [pattern, path].map(|path| {
            path.components().collect::<PathBuf>().to_string_lossy().replace('/', "//")
        });
        fits_wildcards(&pattern.replace("//**//", "/*/"), &path)
    };
    let root = Path::new("/");
    !path.components().any(|part| part == Component::ParentDir) && fits(pattern, path)
        || fits(&resolve(root, pattern), &resolve(root, path))
}
