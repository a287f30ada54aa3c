//! A session: the rows that [`path`] chooses, in the file's order.

use std::collections::VecDeque;
use std::ops::Range;

use super::index::{Index, Kind, Node};
use super::records::Records;
use super::{INACTIVE, NOT_FOR_SESSIONS, path, refuse_torn, row};
use crate::error::Result;
use crate::formats::Rows;
use crate::lines::Lines;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Error, Losses, Mode};

pub(super) struct Session {
    lines: Lines,
    nodes: Vec<Node>,
    cuts: VecDeque<(u32, Range<u32>)>,
    next: usize,
    records: Records,
    shortened: Vec<u8>,
}

impl Session {
    pub fn new(mut index: Index, lines: Lines, losses: &mut Losses) -> Result<Self> {
        path::choose(&mut index, losses)?;
        let Index { nodes, cuts, .. } = index;
        if !nodes.is_empty() && nodes.iter().all(|node| node.kind == Kind::Torn) {
            refuse_torn()?;
        }
        let mut turns = nodes.iter().filter(|node| node.kind.is_turn()).peekable();
        if turns.peek().is_some() && turns.all(|node| node.is_sidechain) {
            let why =
                "it holds only a subagent's turns, which an archive keeps and a session does not";
            return Err(Error::Empty(why.into()));
        }
        let (records, shortened) = (Records::new(Mode::Session), Vec::new());
        Ok(Self { lines, nodes, cuts, next: 0, records, shortened })
    }
}

/// Counts a row that gives no record, which so needs no second look.
fn is_lost(node: &Node, output: &mut Output) -> bool {
    let lost = match node.kind {
        Kind::Torn => Lost::BAD_ROW,
        Kind::Unknown => Lost::UNKNOWN_RECORD,
        Kind::State | Kind::ApiError => Lost::STATE,
        Kind::Boundary => Lost::COMPACTION_STATE,
        Kind::Copy => Lost::DUPLICATE,
        Kind::Meta => INACTIVE,
        _ if node.is_sidechain || !node.is_live => INACTIVE,
        Kind::Thought => {
            output.lose(NOT_FOR_SESSIONS, 2);
            Lost::THINKING
        }
        _ => return false,
    };
    output.lose(lost, 1);
    true
}

impl Rows for Session {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        let Some(line) = self.lines.next()? else { return Ok(None) };
        let (mut bytes, node) = (line.bytes, self.nodes.get(self.next).ok_or(Error::Changed)?);
        if node.is_alone {
            let cut = self.cuts.pop_front_if(|(row, _)| *row as usize == self.next);
            self.next += 1;
            if !is_lost(node, output) {
                if let Some((_, Range { start, end })) = cut {
                    let around = bytes.get(..start as usize).zip(bytes.get(end as usize..));
                    let (before, after) = around.ok_or(Error::Changed)?;
                    self.shortened.clear();
                    [before, b"null", after].iter().for_each(|it| self.shortened.extend(*it));
                    bytes = &self.shortened;
                }
                row::each(bytes, |row| match row {
                    Some(row) => self.records.emit(row, output),
                    None => output.lose(Lost::BAD_ROW, 1),
                });
            }
        } else {
            row::salvage(bytes, |row| {
                let is_kept = self.nodes.get(self.next).is_some_and(|node| !is_lost(node, output));
                row.filter(|_| is_kept).into_iter().for_each(|row| self.records.emit(row, output));
                self.next += 1;
            });
        }
        Ok(Some(self.lines.offset()))
    }
}
