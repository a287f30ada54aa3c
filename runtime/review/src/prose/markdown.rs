//! Which parts of a Markdown text are code, HTML or frontmatter.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// Four times what is served. Parsing takes many times a text's size in memory.
pub(super) const MAX_BYTES: usize = 4 << 20;

/// Each list is in order, and its ranges do not overlap.
#[derive(Default)]
pub(super) struct Layout {
    pub code: Vec<Range<usize>>,
    /// Those of `code` that are not within a line.
    pub code_blocks: Vec<Range<usize>>,
    pub html: Vec<Range<usize>>,
}

impl Layout {
    pub fn of(text: &str) -> Self {
        let mut layout = Self::default();
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(_)) => {
                    layout.code.push(range.clone());
                    layout.code_blocks.push(range);
                }
                Event::Code(_) => layout.code.push(range),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => layout.html.push(range),
                _ => {}
            }
        }
        layout
    }
}

/// `ranges` must be in order.
pub(super) fn covers(ranges: &[Range<usize>], offset: usize) -> bool {
    let next = ranges.get(ranges.partition_point(|range| range.end <= offset));
    next.is_some_and(|range| range.contains(&offset))
}

/// Where the body starts.
pub(super) fn frontmatter_end(text: &str) -> usize {
    let Some(rest) = text.trim_start().strip_prefix("---") else { return 0 };
    let is_fence = rest.lines().next().is_some_and(|line| line.trim().is_empty());
    let mut end = text.len() - rest.len();
    let mut lines = rest.split_inclusive('\n').inspect(|line| end += line.len());
    // The loader ends the block no later than this, so all that follows is body.
    if is_fence && lines.any(|line| line.trim() == "---") { end } else { 0 }
}
