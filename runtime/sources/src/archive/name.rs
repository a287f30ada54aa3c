//! Which entry names are safe, and which of them some filesystem takes for the same name.

use plugpen_manifest::text;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, refuse};

/// The longest path that macOS takes.
pub(super) const MAX_BYTES: usize = 1024;

/// A path of plain parts below the top of the archive. Empty for the top itself.
pub(super) fn clean(name: &str) -> Result<String> {
    let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let cleaned = parts.join("/");
    let has_drive =
        matches!(cleaned.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let problem = if name.starts_with('/') || has_drive || parts.contains(&"..") {
        "leads out of the package"
    } else if name.contains(['\\', '\0']) {
        "has a backslash or a NUL in its name"
    } else if name.len() > MAX_BYTES {
        "has too long a name"
    } else {
        return Ok(cleaned);
    };
    refuse!(
        "the entry \"{}\" {problem}; pack it again with relative names and forward slashes",
        text::head(name, 200)
    )
}

/// Equal for names that differ only in case, Unicode form or invisible characters.
pub(super) fn fold(name: &str) -> String {
    let visible = name.nfd().filter(|c| !text::is_zero_width(*c));
    let lower = visible.flat_map(char::to_lowercase);
    // Through upper case, which joins ß with ss and the two sigmas.
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfd().collect()
}

/// The folder that holds `name`.
pub(super) fn parent(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn folding_joins_what_filesystems_join() {
        for (first, second) in
            [("ẞ", "ss"), ("ς", "Σ"), ("\u{212A}", "k"), (".g\u{200C}it", ".GIT")]
        {
            assert_eq!(fold(first), fold(second));
        }
        assert_ne!(fold("é"), fold("e"));
    }

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn an_accepted_name_has_only_plain_parts(name in "([a./\\\\\\x00]|\\.\\./|C:){0,6}") {
            if let Ok(cleaned) = clean(&name) {
                let mut parts = Path::new(&cleaned).components();
                prop_assert!(parts.all(|part| matches!(part, Component::Normal(_))));
                prop_assert!(!cleaned.contains(['\\', '\0']) && !cleaned.starts_with("C:"));
                prop_assert_eq!(clean(&cleaned).unwrap(), cleaned);
            }
        }

        #[test]
        fn folding_ignores_case_and_form(name in "[a-zA-ZÀ-ɏΑ-ω가-갛]{0,8}") {
            prop_assert_eq!(fold(&name.to_uppercase()), fold(&name.nfd().collect::<String>()));
        }
    }
}
