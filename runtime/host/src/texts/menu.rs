//! The lists from which a model picks a skill.

use plugpen_manifest::skills::shortened;

use super::library::{Item, Library};
use super::{SKILL_TOOL, markup};

/// Kimi's length for a description in a list, then what still says something, then names alone.
const DESCRIPTION_BYTES: [usize; 4] = [250, 140, 70, 0];
const IN_SEARCH_BYTES: usize = 500;
/// About what Codex passes on uncut.
const PAGE_BYTES: usize = 10_000;
/// Kept for the line that says how many more there are.
const ENDING_BYTES: usize = 120;

/// The skills and then the commands that a model is told of.
pub(super) struct Menu<'a>(Vec<Item<'a>>);

impl<'a> Menu<'a> {
    pub fn of_skills(library: &'a Library) -> Self {
        let mut skills = library.skills();
        skills.retain(|item| item.skill.for_model && item.skill.parent.is_none());
        Self(skills)
    }

    pub fn of_all(library: &'a Library) -> Self {
        let mut menu = Self::of_skills(library);
        menu.0.extend(library.commands().filter(|item| item.skill.for_model));
        menu
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As much as fits in `budget` bytes. Descriptions get shorter before any name is left out.
    pub fn within(&self, budget: usize) -> String {
        for bytes in DESCRIPTION_BYTES {
            let (text, count) = fill(self.0.iter(), bytes, budget);
            if count == self.0.len() {
                return text;
            }
        }
        let (text, count) = fill(self.0.iter(), 0, budget.saturating_sub(ENDING_BYTES));
        let more = self.0.len() - count;
        format!(
            "{text}\nThere are {more} more. Call {SKILL_TOOL} with \"search\" to find one for the task."
        )
    }

    /// One page of those that have a word of `search`, with the closest first.
    pub fn page(&self, search: &str, offset: usize) -> String {
        const MOST_WORDS: usize = 32;
        let search = search.to_lowercase();
        let words = search.split([' ', ',', '\t', '\n']).filter(|word| !word.is_empty());
        let words: Vec<_> = words.take(MOST_WORDS).collect();
        let hits = |text: &str| {
            let text = text.to_lowercase();
            words.iter().filter(|word| text.contains(**word)).count()
        };
        let scored = (self.0.iter())
            .map(|item| (2 * hits(&item.full_name()) + hits(&item.skill.description), item));
        let mut found: Vec<_> =
            scored.filter(|(score, _)| *score > 0 || words.is_empty()).collect();
        found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let items = found.iter().skip(offset).map(|(_, item)| *item);
        let (text, count) = fill(items, IN_SEARCH_BYTES, PAGE_BYTES);
        match found.len().saturating_sub(offset.saturating_add(count)) {
            _ if count == 0 => "Nothing was found. Call with no input to list all.".into(),
            0 => text,
            more => {
                format!(
                    "{text}\nThere are {more} more. Call again with \"offset\": {}.",
                    offset + count
                )
            }
        }
    }
}

/// The lines that fit, and how many they are.
fn fill<'a>(
    items: impl Iterator<Item = &'a Item<'a>>,
    description_bytes: usize,
    mut budget: usize,
) -> (String, usize) {
    let lines = items.map(|item| line(item, description_bytes)).map_while(|line| {
        budget = budget.checked_sub(line.len() + 1)?;
        Some(line)
    });
    let lines: Vec<_> = lines.collect();
    (lines.join("\n"), lines.len())
}

fn line(Item { skill, name, .. }: &Item, description_bytes: usize) -> String {
    let mut line = format!("- {}{name}", if skill.is_command() { "/" } else { "" });
    if description_bytes > 0 {
        line.extend(skill.argument_hint.iter().flat_map(|hint| [" ", hint]));
        line.extend([": ", &shortened(&skill.description, description_bytes)]);
    }
    markup::sealed(&line)
}
