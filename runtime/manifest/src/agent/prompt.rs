//! System prompts, and the variables in them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::template::Template;

/// Twice the largest file, and more than any model takes in.
const MAX_PROMPT_BYTES: usize = 2 << 20;

/// What Kimi Code tells a Markdown agent, each with the name that a YAML spec has for it.
pub const VARIABLES: [(&str, Option<&str>); 16] = [
    ("additional_dirs_info", Some("KIMI_ADDITIONAL_DIRS_INFO")),
    ("additional_dirs_section", None),
    ("agents_md", Some("KIMI_AGENTS_MD")),
    ("base_prompt", Some("base_prompt")),
    ("cwd", Some("KIMI_WORK_DIR")),
    ("cwd_listing", Some("KIMI_WORK_DIR_LS")),
    ("now", Some("KIMI_NOW")),
    ("os", Some("KIMI_OS")),
    ("plugin_sections", Some("plugin_sections")),
    ("product_name", None),
    ("reply_style_guide", None),
    ("role_additional", None),
    ("shell", Some("KIMI_SHELL")),
    ("skills", Some("KIMI_SKILLS")),
    ("skills_section", None),
    ("windows_notes", None),
];

/// Values by the names that Markdown uses. One of [`VARIABLES`] that is left out is empty.
pub type Variables = BTreeMap<&'static str, String>;

#[derive(Clone, Debug)]
pub(super) enum Prompt {
    Markdown(String),
    Template(Template),
}

impl Prompt {
    /// Adds each file that it reads to `read`.
    pub fn render(&self, variables: &Variables, read: &mut Vec<PathBuf>) -> Result<String, String> {
        match self {
            Self::Markdown(body) => fill(body, variables),
            Self::Template(template) => template.render(variables, read),
        }
    }
}

/// Replaces each known `${name}` in one pass, and leaves the rest as written.
pub fn fill(text: &str, variables: &Variables) -> Result<String, String> {
    let value = |name: &str| {
        let is_known = || VARIABLES.iter().any(|(known, _)| *known == name);
        variables.get(name).map(String::as_str).or_else(|| is_known().then_some(""))
    };
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| Some([value(name)?, rest]));
        filled.extend(known.unwrap_or(["${", piece]));
        within_limit(filled.len())?;
    }
    Ok(filled)
}

pub(super) fn within_limit(bytes: usize) -> Result<(), String> {
    if bytes > MAX_PROMPT_BYTES {
        return Err(format!("has a prompt over the limit of {} MiB", MAX_PROMPT_BYTES >> 20));
    }
    Ok(())
}
