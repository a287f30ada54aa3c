//! What the first look keeps of each row to choose a session's: some tens of bytes, and no text.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::ops::Range;

use foldhash::quality::FixedState;

use super::content::{Block, Content};
use super::queue::Queue;
use super::records::metadata_count;
use super::row::{self, Row};
use crate::error::{Result, refuse};
use crate::lines::Line;

/// A gigabyte has some hundred thousand rows, or some millions of the smallest.
const MAX_ROWS: usize = 20_000_000;
/// Shorter details take less time to parse again than to cut out.
const MIN_CUT_BYTES: usize = 512;
/// In place of a row's number.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Torn,
    Unknown,
    State,
    ApiError,
    Boundary,
    /// A message that Claude Code added in the user's name.
    Meta,
    Prompt,
    Results,
    Summary,
    Reply,
    /// A reply of one block of reasoning, with its linkage and usage.
    Thought,
    /// A prompt that was typed during a turn.
    Queued,
    /// A second row for the same thing.
    Copy,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    /// It is the only row of a line that needs no repair.
    pub is_alone: bool,
    pub has_content: bool,
    pub is_sidechain: bool,
    pub is_live: bool,
}

/// A row, and the hash of an id that it names.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub row: u32,
    /// In halves, which need no padding.
    pub id: [u32; 2],
}

/// A parent that is not simply the row before.
pub(super) struct Link {
    pub parent: Mention,
    pub line: u32,
}

/// Rows are numbered in the file's order. The first three lists have an item for each.
#[derive(Default)]
pub(super) struct Index {
    pub nodes: Vec<Node>,
    pub ids: Vec<Option<Id>>,
    pub parents: Vec<u32>,
    pub links: Vec<Link>,
    pub responses: Vec<Mention>,
    pub calls: Vec<Mention>,
    pub results: Vec<Mention>,
    pub preserved: Vec<Mention>,
    /// Of the last `last-prompt` row that names one.
    pub leaf: Option<Mention>,
    /// Where a row's `toolUseResult` is, which the second look need not pass over again.
    pub cuts: VecDeque<(u32, Range<u32>)>,
    latest: Option<(u32, Id)>,
    queue: Queue,
}

/// The hash of a uuid. Two of five million clash in one such file of a million.
pub(super) type Id = NonZeroU64;

fn hash(text: &str) -> Option<Id> {
    (!text.is_empty()).then(|| Id::new(FixedState::default().hash_one(text)).unwrap_or(Id::MIN))
}

impl Mention {
    pub fn new(row: u32, text: &str) -> Option<Self> {
        hash(text).map(|id| Self { row, id: [id.get() as u32, (id.get() >> 32) as u32] })
    }

    pub fn id(&self) -> Option<Id> {
        Id::new(u64::from(self.id[0]) | u64::from(self.id[1]) << 32)
    }
}

impl Kind {
    pub fn is_turn(self) -> bool {
        matches!(self, Self::Prompt | Self::Results | Self::Summary | Self::Reply | Self::Thought)
    }

    fn of(row: &Row) -> Self {
        let blocks = row.content.blocks();
        match (row.kind, row.subtype) {
            _ if row.is_message() && row.is_meta => Self::Meta,
            _ if row.is_message() && row.is_compact_summary => Self::Summary,
            ("user", _) if blocks.iter().any(Block::is_result) => Self::Results,
            ("user", _) => Self::Prompt,
            ("assistant", _) => match blocks {
                [block] if block.is_thinking() && metadata_count(row) == 2 => Self::Thought,
                _ => Self::Reply,
            },
            ("system", "compact_boundary") => Self::Boundary,
            ("system", "api_error") => Self::ApiError,
            (
                "system"
                | "summary"
                | "custom-title"
                | "ai-title"
                | "file-history-snapshot"
                | "queue-operation"
                | "progress"
                | "attachment"
                | "last-prompt"
                | "permission-mode"
                | "mode"
                | "agent-name"
                | "pr-link"
                | "worktree-state"
                | "relocated"
                | "bridge-session"
                | "saved_hook_context",
                _,
            ) => Self::State,
            _ => Self::Unknown,
        }
    }
}

impl Index {
    pub fn read(&mut self, Line { bytes, number }: &Line) -> Result<()> {
        if self.nodes.len() >= MAX_ROWS {
            refuse!("it is over a session's limit of {MAX_ROWS} rows; import it as an archive");
        }
        match Row::alone(bytes, false) {
            Some(row) => self.add(&row, *number, true),
            None => row::salvage(bytes, |row| match row {
                Some(row) => self.add(row, *number, false),
                None => {
                    let (is_alone, has_content, is_sidechain, is_live) = Default::default();
                    self.nodes.push(Node {
                        kind: Kind::Torn,
                        is_alone,
                        has_content,
                        is_sidechain,
                        is_live,
                    });
                    self.ids.push(None);
                    self.parents.push(NONE);
                }
            }),
        }
        Ok(())
    }

    fn add(&mut self, row: &Row, line: u64, is_alone: bool) {
        let (number, id) = (self.nodes.len() as u32, hash(row.uuid));
        let kind = Kind::of(row);
        let mention = |text: &str| Mention::new(number, text);
        let is_logical = kind == Kind::Boundary && row.parent.is_empty();
        let parent = mention(if is_logical { row.logical_parent } else { row.parent });
        match (parent, self.latest) {
            (Some(parent), Some((latest, id))) if parent.id() == Some(id) => {
                self.parents.push(latest)
            }
            _ => {
                self.parents.push(NONE);
                self.links.extend(parent.map(|parent| Link { parent, line: line as u32 }));
            }
        }
        self.latest = id.map(|id| (number, id)).or(self.latest);
        self.ids.push(id);
        let has_content = !matches!(row.content, Content::Absent);
        self.nodes.push(Node {
            kind,
            is_alone,
            has_content,
            is_sidechain: row.is_sidechain,
            is_live: false,
        });
        self.queue.see(row, &mut self.nodes);
        if kind.is_turn() && !row.is_sidechain {
            self.responses.extend(mention(row.message_id));
            let named = |is_wanted: fn(&Block) -> bool| {
                let blocks = row.content.blocks().iter().filter(move |block| is_wanted(block));
                blocks.filter_map(|block| mention(block.call))
            };
            self.calls.extend(named(|block| block.is_call()));
            self.results.extend(named(|block| block.is_result()));
            if is_alone && row.details.len() >= MIN_CUT_BYTES {
                self.cuts.push_back((number, row.details.start as u32..row.details.end as u32));
            }
        }
        self.preserved.extend(row.preserved.iter().filter_map(|uuid| mention(uuid)));
        if row.kind == "last-prompt" {
            self.leaf = mention(row.leaf).or(self.leaf);
        }
    }
}
