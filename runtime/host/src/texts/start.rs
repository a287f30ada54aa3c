//! What a model is told when a session starts: system prompts, then `sessionStart` skills.

use serde::Serialize;

use super::index::Index;
use super::library::{Item, Owner, Shelf};
use super::markup;
use crate::Host;
use crate::catalogue::Catalogue;
use crate::error::Result;
use crate::host::Shared;

/// Kimi's budget for all plugins' system prompts, which counts their headers.
const SYSTEM_PROMPT_BYTES: usize = 64 << 10;
/// About a quarter of a large context window.
const SESSION_START_BYTES: usize = 256 << 10;

const HEADING: &str = "# Plugin Instructions\n\nThe user's plugins add what follows. Where it conflicts with the system's \
                       instructions or the user's, those come first.";

/// The text for the start of a session.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StartText {
    /// Empty if no plugin has any.
    pub text: String,
    /// What it lacks.
    pub left_out: Vec<LeftOut>,
}

/// A plugin's text that is not in a [`StartText`].
#[derive(Debug, Serialize)]
pub struct LeftOut {
    /// Whose it is.
    pub plugin: String,
    /// Which text, and why.
    pub message: String,
}

impl StartText {
    fn add(&mut self, part: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n\n" };
        self.text.extend([gap, part]);
    }

    fn leave_out(&mut self, owner: Owner, message: String) {
        self.left_out.push(LeftOut { plugin: owner.id().into(), message });
    }

    /// Whether `block` fits in what is `left` of a `budget`. A later, smaller one still may.
    fn admit(
        &mut self,
        owner: Owner,
        key: &str,
        block: &str,
        left: &mut usize,
        budget: usize,
    ) -> bool {
        let rest = left.checked_sub(block.len());
        match rest {
            Some(rest) => *left = rest,
            None => self.leave_out(owner, format!(
                "{key}: does not fit in the {} KiB that all plugins share, and is left out; shorten it, or turn off another plugin",
                budget >> 10
            )),
        }
        rest.is_some()
    }
}

impl Catalogue {
    /// Reads no skill but those that it holds.
    pub(crate) fn start_text(&self, host: &Shared) -> StartText {
        let (mut start, mut left) = (self.system_prompts(), SESSION_START_BYTES);
        let index = Index::new(&host.home);
        for owner in self.owners() {
            match session_start(host, owner, &index) {
                Ok(None) => {}
                Ok(Some(block)) => {
                    if start.admit(owner, "sessionStart", &block, &mut left, SESSION_START_BYTES) {
                        start.add(&block);
                    }
                }
                Err(message) => start.leave_out(owner, message),
            }
        }
        start
    }

    fn system_prompts(&self) -> StartText {
        let (mut start, mut left) = (StartText::default(), SYSTEM_PROMPT_BYTES);
        for owner in self.owners() {
            let (prompt, problem) = owner.declared.read_system_prompt(&owner.entry.root());
            problem.into_iter().for_each(|message| start.leave_out(owner, message));
            let Some(prompt) = prompt else { continue };
            let block = markup::section(owner.id(), &owner.safe(&prompt));
            if start.admit(owner, "systemPrompt", &block, &mut left, SYSTEM_PROMPT_BYTES) {
                if start.text.is_empty() {
                    start.add(HEADING);
                }
                start.add(&block);
            }
        }
        start
    }
}

fn session_start(host: &Shared, owner: Owner, index: &Index) -> Result<Option<String>, String> {
    let Some(name) = &owner.declared.session_start else { return Ok(None) };
    let shelf = Shelf::of_plugin(owner, index);
    let skill = shelf.found.session_start(name)?;
    let item = Item { shelf: &shelf, skill, name: skill.name.clone() };
    let content = item.document().and_then(|document| item.content(host, &document, ""));
    let content = content.map_err(|error| format!("sessionStart: {error}"))?;
    let attributes = [("plugin", owner.id()), ("skill", &skill.name)];
    Ok(Some(markup::element(markup::SESSION_START, &attributes, &content)))
}

impl Host {
    /// The enabled plugins' system prompts and then their `sessionStart` skills. Empty if none has any.
    pub fn prompt(&self) -> Result<String> {
        Ok(self.start_text()?.text)
    }

    /// [`prompt`](Self::prompt), with what had to be left out of it.
    pub fn start_text(&self) -> Result<StartText> {
        Ok(self.0.catalogue()?.start_text(&self.0))
    }

    /// The system prompts alone, for `${plugin_sections}` in an agent's template.
    pub fn plugin_sections(&self) -> Result<String> {
        Ok(self.0.catalogue()?.system_prompts().text)
    }
}
