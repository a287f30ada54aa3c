//! Reads `apply_patch` text as the edits and writes that it amounts to.

/// What a patch does to one file.
#[derive(Default)]
pub(super) struct Change<'a> {
    pub path: &'a str,
    pub is_new: bool,
    pub removed: String,
    pub added: String,
}

/// A file that is moved counts as changed in both places.
pub(super) fn changes(patch: &str) -> Vec<Change<'_>> {
    let mut changes = Vec::new();
    for line in patch.lines() {
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(": "));
        if let Some((verb @ ("Add File" | "Update File" | "Delete File" | "Move to"), path)) =
            header
        {
            changes.push(Change {
                path: path.trim(),
                is_new: verb == "Add File",
                ..Change::default()
            });
        } else if let Some((change, (mark, text))) =
            changes.last_mut().zip(line.split_at_checked(1))
        {
            match mark {
                "+" => change.added.extend([text, "\n"]),
                "-" => change.removed.extend([text, "\n"]),
                _ => {}
            }
        }
    }
    changes
}
