//! Leads a model through a flow. Where it stands is kept in the home, so a walk outlasts a server.

use std::fs;
use std::path::PathBuf;

use plugpen_manifest::flow::{Flow, Step, StepError};
use plugpen_manifest::frontmatter::Document;
use serde::{Deserialize, Serialize};

use super::library::{Item, Library};
use super::{FLOW_TOOL, markup};
use crate::call::Stop;
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::stored::write_unsynced;
use crate::stored::{self, Version};
use crate::{Status, home};

/// kimi-cli's limit. Wrong choices count too, so that no walk goes on for ever.
const MAX_MOVES: u32 = 1000;
/// Walks that are never finished give way to new ones.
const MAX_WALKS: usize = 256;
const ID_BYTES: usize = 6;

#[derive(Serialize, Deserialize)]
struct Walk {
    version: Version,
    id: String,
    skill: String,
    arguments: String,
    /// The step that the model was last given.
    node: String,
    moves: u32,
}

fn file(host: &Shared, id: &str) -> PathBuf {
    host.home.flows().join(format!("{id}.json"))
}

impl Item<'_> {
    pub fn start_walk(
        &self,
        host: &Shared,
        document: &Document,
        arguments: &str,
    ) -> Result<String> {
        stored::make_room(&host.home.flows(), MAX_WALKS);
        let walk = Walk {
            version: Version,
            id: hex::encode(home::random::<ID_BYTES>()),
            skill: self.full_name(),
            arguments: arguments.to_owned(),
            node: String::new(),
            moves: 0,
        };
        let step = self.present(host, document, walk, self.flow(document)?.first())?;
        Ok(format!(
            "This skill is a flow. Do not run ahead in its diagram: you get one step at a time.\n\n{step}"
        ))
    }

    fn flow(&self, document: &Document) -> Result<Flow> {
        Flow::parse(&document.body).map_err(|problem| {
            Error::Invalid(
                self.safe(&format!("{} is no longer a valid flow: {problem}", self.name)),
            )
        })
    }

    /// Records that `walk` is at `step`, and says what to do there.
    fn present(
        &self,
        host: &Shared,
        document: &Document,
        mut walk: Walk,
        step: Step,
    ) -> Result<String> {
        let (path, id) = (file(host, &walk.id), &walk.id);
        let (node, text, next) = match step {
            Step::End => {
                // One that stays gives way in time.
                fs::remove_file(path).ok();
                return Ok("The flow has reached its end. There are no more steps.".into());
            }
            Step::Task { node, text } => (
                node,
                text,
                format!("Do this step, then call {FLOW_TOOL} with {{\"walk\": \"{id}\"}}."),
            ),
            Step::Decision { node, text, branches } => {
                let branches = self.safe(&branches.join("\n- "));
                let call = format!("{FLOW_TOOL} with {{\"walk\": \"{id}\", \"choice\": \"...\"}}");
                (node, text, format!("Decide, then call {call}. The choices are:\n- {branches}"))
            }
        };
        let text =
            self.safe(&self.expand_step(host, text, &document.body, Some(&walk.arguments))?);
        let step = markup::element(markup::STEP, &[("flow", &self.name), ("walk", id)], &text);
        walk.node = node.to_owned();
        write_unsynced(&path, &walk)?;
        Ok(format!("{step}\n\n{next}"))
    }
}

impl Library<'_> {
    pub fn walk_on(&self, host: &Shared, id: &str, choice: Option<&str>) -> Result<String, Stop> {
        let is_id = id.len() == 2 * ID_BYTES && id.bytes().all(|c| c.is_ascii_hexdigit());
        let walk = is_id.then(|| stored::read::<Walk>(&file(host, id)).ok().flatten()).flatten();
        let mut walk = walk.ok_or_else(|| {
            let words = "there is no such walk, or it has ended; start the flow by its name";
            Stop(Status::Invalid, words.into())
        })?;
        let item = self.skill(&walk.skill)?;
        let document = item.document()?;
        if walk.moves >= MAX_MOVES {
            item.present(host, &document, walk, Step::End)?;
            let words =
                format!("the flow was stopped at the limit of {MAX_MOVES} moves, before its end");
            return Err(Stop(Status::Limit, words));
        }
        walk.moves += 1;
        let flow = item.flow(&document)?;
        match (flow.next(&walk.node, choice), flow.at(&walk.node)) {
            (Ok(next), _) => Ok(item.present(host, &document, walk, next)?),
            (Err(StepError::ChoiceNeeded(_)), Ok(same)) => {
                let again = item.present(host, &document, walk, same)?;
                Err(Stop(
                    Status::Invalid,
                    format!("This step needs one of its choices.\n\n{again}"),
                ))
            }
            _ => {
                Err(Stop(Status::Failed, "the flow has changed; start it again by its name".into()))
            }
        }
    }
}
