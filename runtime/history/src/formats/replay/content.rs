//! The blocks of a message or of a tool's result, sorted by what becomes of them.

use std::borrow::Cow;

use super::Json;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Mode, Role};

const TEXTS: [&str; 6] =
    ["input_text", "output_text", "text", "Text", "reasoning_text", "summary_text"];
const MEDIA: [&str; 5] = ["image", "audio", "video", "document", "file"];

#[derive(Default)]
pub(crate) struct Content<'a> {
    pub texts: Vec<Cow<'a, str>>,
    /// How many texts were taken out, because the tool had added them.
    pub synthetic: usize,
    thoughts: Vec<Json<'a>>,
    attachments: Vec<&'static str>,
    unknown: Vec<(Lost, Json<'a>)>,
}

impl<'a> Content<'a> {
    /// Of a string, a block, or a list of those.
    pub fn of(value: Json<'a>) -> Self {
        let mut content = Self::default();
        match value.list() {
            Some(blocks) => blocks.into_iter().for_each(|it| content.add(it, Lost::UNKNOWN_BLOCK)),
            None if value.is_null() => {}
            None if value.is_object() => content.add(value, Lost::UNKNOWN_BLOCK),
            None => content.add(value, Lost::UNKNOWN_CONTENT),
        }
        content
    }

    fn add(&mut self, block: Json<'a>, otherwise: Lost) {
        let fields = block.object();
        let kind = fields.kind();
        let text = if TEXTS.contains(&&*kind) { fields.get("text") } else { block };
        if let Some(text) = text.string() {
            self.texts.push(text);
        } else if kind == "think" {
            self.thoughts.push(fields.get("think"));
        } else if let Some(medium) =
            MEDIA.iter().find(|it| kind.split('_').any(|word| word == **it))
        {
            self.attachments.push(medium);
        } else {
            self.unknown.push((otherwise, block));
        }
    }

    pub fn attach(&mut self, medium: &'static str, files: Json) {
        self.attachments.extend(files.list().iter().flatten().map(|_| medium));
    }

    pub fn is_empty(&self) -> bool {
        self.texts.iter().all(|text| text.trim().is_empty())
            && self.synthetic + self.thoughts.len() + self.attachments.len() + self.unknown.len()
                == 0
    }

    /// Takes its texts out, as one.
    pub fn text(&mut self) -> String {
        match self.texts.len() {
            1 => self.texts.remove(0).into(),
            _ => std::mem::take(&mut self.texts).join("\n"),
        }
    }

    pub fn emit(mut self, role: Role, mode: Mode, output: &mut Output) {
        output.lose(Lost::STATE, self.is_empty().into());
        for thought in &self.thoughts {
            match (mode == Mode::Archive).then(|| thought.text()).filter(|it| !it.is_empty()) {
                Some(text) => output.message(Role::Assistant, text),
                None => output.lose(Lost::THINKING, 1),
            }
        }
        let text = self.text();
        if !text.trim().is_empty() {
            output.message(role, text);
        }
        self.emit_others(mode, output);
    }

    /// An output that is not made of blocks is taken as text.
    pub fn emit_result(
        value: Json<'a>,
        (name, id): (Option<&str>, Option<&str>),
        mode: Mode,
        output: &mut Output,
    ) {
        let mut content = Self::of(value);
        if content.texts.is_empty() && content.attachments.is_empty() && value.list().is_none() {
            return output.tool_result(name, id, value.text());
        }
        output.tool_result(name, id, content.text());
        output.lose(Lost::THINKING, content.thoughts.len());
        match mode {
            Mode::Archive => content.emit_others(mode, output),
            Mode::Session => {
                output.lose(Lost::TOOL_BLOCKS, content.attachments.len() + content.unknown.len())
            }
        }
    }

    fn emit_others(self, mode: Mode, output: &mut Output) {
        output.lose(Lost::SYNTHETIC, self.synthetic);
        self.attachments.iter().for_each(|medium| output.attachment(medium));
        for (lost, block) in self.unknown {
            output.lose(lost, 1);
            if mode == Mode::Archive {
                output.message(Role::Metadata, block.text());
            }
        }
    }
}
