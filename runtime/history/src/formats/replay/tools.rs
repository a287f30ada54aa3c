//! Tools' calls and results. A result names only its call, and is given the tool's name here.

use std::borrow::Cow;
use std::collections::HashMap;

use plugpen_manifest::bounds::start;

use super::{Content, Json};
use crate::Mode;
use crate::check::MAX_NAME;
use crate::output::Output;

/// Far more than run at once. It bounds what calls that never end can take.
const MAX_WAITING: usize = 4096;

/// The name of each call that has no result yet, by its id.
#[derive(Default)]
pub(crate) struct Tools(HashMap<String, String>);

impl Tools {
    pub fn call(
        &mut self,
        name: Option<Cow<str>>,
        id: Option<Cow<str>>,
        input: Json,
        output: &mut Output,
    ) {
        output.tool_call(name.as_deref(), id.as_deref(), input.text());
        if self.0.len() == MAX_WAITING {
            self.0.clear();
        }
        if let Some((id, name)) = id.zip(name) {
            self.0.insert(start(&id, MAX_NAME).into(), start(&name, MAX_NAME).into());
        }
    }

    pub fn result(&mut self, id: Option<Cow<str>>, value: Json, mode: Mode, output: &mut Output) {
        let name = id.as_ref().and_then(|id| self.0.remove(start(id, MAX_NAME)));
        Content::emit_result(value, (name.as_deref(), id.as_deref()), mode, output);
    }
}
