//! What a message holds: a string, or blocks.

use jiter::Peek;

use super::scan::{Scan, fields};

#[derive(Default)]
pub(super) enum Content<'a> {
    #[default]
    Absent,
    Text(String),
    Blocks(Vec<Block<'a>>),
    /// As JSON.
    Other(&'a [u8]),
}

#[derive(Default)]
pub(super) struct Block<'a> {
    pub json: &'a [u8],
    pub kind: &'a str,
    /// Of a text, or of reasoning.
    pub text: String,
    /// Of the call that it makes or answers.
    pub call: &'a str,
    pub name: String,
    pub input: String,
    pub media_type: &'a str,
    pub content: Content<'a>,
}

impl<'a> Content<'a> {
    pub fn read(scan: &mut Scan<'a>) -> Option<Self> {
        Self::read_levels(scan, 2)
    }

    /// A message has blocks, and so has a tool's result among them.
    fn read_levels(scan: &mut Scan<'a>, levels: u8) -> Option<Self> {
        Some(match scan.json.peek().ok()? {
            Peek::Null => scan.skip().map(|_| Self::Absent)?,
            Peek::String => Self::Text(scan.text()?),
            Peek::Array if levels > 0 => {
                let mut blocks = Vec::new();
                scan.items(|scan| Block::read(scan, levels - 1).map(|block| blocks.push(block)))?;
                Self::Blocks(blocks)
            }
            _ => Self::Other(scan.raw()?),
        })
    }

    pub fn blocks(&self) -> &[Block<'a>] {
        if let Self::Blocks(blocks) = self { blocks } else { &[] }
    }

    /// The string, or those of the text blocks.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let own = if let Self::Text(text) = self { Some(text) } else { None };
        let blocks = self.blocks().iter().filter(|block| block.kind == "text");
        own.into_iter().chain(blocks.map(|block| &block.text)).map(String::as_str)
    }

    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }
}

impl<'a> Block<'a> {
    fn read(scan: &mut Scan<'a>, levels: u8) -> Option<Self> {
        let (mut block, start) = (Self::default(), scan.json.current_index());
        fields!(scan, {
            b"type" => block.kind = scan.word()?,
            b"text" | b"thinking" => block.text = scan.text()?,
            b"id" if block.call.is_empty() => block.call = scan.word()?,
            b"tool_use_id" => block.call = scan.word()?,
            b"name" => block.name = scan.text()?,
            b"input" => block.input = scan.text()?,
            b"content" => block.content = Content::read_levels(scan, levels)?,
            b"source" => fields!(scan, { b"media_type" => block.media_type = scan.word()?, }),
        });
        block.json = scan.json.slice_to_current(start);
        Some(block)
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, "tool_use" | "server_tool_use")
    }

    pub fn is_result(&self) -> bool {
        matches!(self.kind, "tool_result" | "server_tool_result")
    }

    pub fn is_thinking(&self) -> bool {
        matches!(self.kind, "thinking" | "redacted_thinking")
    }
}
