//! Chooses a session's live rows: the path from its leaf to its root, and what belongs beside it.

use std::collections::HashSet;

use super::index::{Id, Index, Kind, Mention, NONE, Node};
use crate::Losses;
use crate::error::{Result, refuse};
use crate::losses::Lost;

/// In place of a parent that is not in the file.
const MISSING: u32 = NONE - 1;

struct Tree<'a> {
    index: &'a mut Index,
    /// The rows that have an id, by that id and then by their place.
    by_id: Vec<u32>,
    losses: &'a mut Losses,
}

/// Sets `is_live`, and makes a [`Kind::Copy`] of each further row with one uuid.
pub(super) fn choose(index: &mut Index, losses: &mut Losses) -> Result<()> {
    let rows = 0..index.nodes.len() as u32;
    let mut by_id: Vec<_> = rows.filter(|row| index.ids[*row as usize].is_some()).collect();
    by_id.sort_unstable_by_key(|row| (index.ids[*row as usize], *row));
    let mut tree = Tree { index, by_id, losses };
    tree.link();
    if tree.index.parents.iter().any(|parent| *parent < MISSING) {
        let unanswered = tree.walk()?;
        tree.take_parallel_tools();
        tree.take_stray_rows(unanswered);
    } else {
        tree.take_all();
    }
    tree.drop_copies();
    Ok(())
}

impl Tree<'_> {
    /// The rows that have this id.
    fn copies(&self, id: Option<Id>) -> &[u32] {
        let id_of = |row: &u32| self.index.ids[*row as usize];
        let from = &self.by_id[self.by_id.partition_point(|row| id_of(row) < id)..];
        &from[..from.partition_point(|row| id_of(row) == id)]
    }

    /// The copy that was the latest when it was named, or else the first.
    fn find(&self, mention: &Mention) -> Option<usize> {
        let copies = self.copies(mention.id());
        let earlier = copies.partition_point(|row| *row < mention.row);
        copies.get(earlier.saturating_sub(1)).map(|row| *row as usize)
    }

    fn is_repeat(&self, row: usize) -> bool {
        self.copies(self.index.ids[row]).first().is_some_and(|first| *first as usize != row)
    }

    fn link(&mut self) {
        for link in 0..self.index.links.len() {
            let parent = self.index.links[link].parent;
            self.index.parents[parent.row as usize] =
                self.find(&parent).map_or(MISSING, |row| row as u32);
        }
    }

    /// The nearest row of the main chain before `end`.
    fn before(&self, end: usize) -> Option<usize> {
        (0..end).rev().find(|row| {
            let node = self.index.nodes[*row];
            (node.kind.is_turn() || node.kind == Kind::Boundary)
                && !node.is_sidechain
                && self.index.ids[*row].is_some()
                && !self.is_repeat(*row)
        })
    }

    fn leaf(&mut self) -> Option<usize> {
        let last = self.before(self.index.nodes.len());
        // Turns after the row that names the leaf have made it stale.
        let Some(named) = self.index.leaf.filter(|it| last < Some(it.row as usize)) else {
            return last;
        };
        let found = self.find(&named).filter(|row| !self.index.nodes[*row].is_sidechain);
        self.losses.lose(Lost::INHERITED, usize::from(found.is_none()));
        found.or(last)
    }

    /// Returns the rows after which the path has only failed requests until the next prompt.
    fn walk(&mut self) -> Result<HashSet<u32>> {
        let (mut next, mut lowest) = (self.leaf(), usize::MAX);
        let (mut unanswered, mut is_before_prompt, mut forward) = (HashSet::new(), true, 0);
        while let Some(row) = next {
            let (kind, parent) = (self.index.nodes[row].kind, self.index.parents[row]);
            if std::mem::replace(&mut self.index.nodes[row].is_live, true) {
                let link = self.index.links.iter().find(|link| link.parent.row == forward);
                refuse!(
                    "the parent of line {} leads round in a circle; import it as an archive",
                    link.map_or(1, |link| link.line)
                );
            }
            lowest = lowest.min(row);
            match kind {
                Kind::ApiError if is_before_prompt => unanswered.extend([row as u32, parent]),
                _ if kind.is_turn() => is_before_prompt = kind == Kind::Prompt,
                _ => {}
            }
            next = match parent {
                // A hook's row that is written again still names its first parent.
                _ if kind == Kind::State && self.is_repeat(row) => self.before(lowest),
                NONE => None,
                MISSING => {
                    self.losses.lose(Lost::INHERITED, 1);
                    self.before(lowest)
                }
                // A compaction that keeps the latest turns names one of them as its parent.
                _ if self.is_live(parent) && self.preserves_live_rows(row) => None,
                _ => Some(parent as usize),
            };
            forward = if next >= Some(row) { row as u32 } else { forward };
        }
        unanswered.remove(&NONE);
        unanswered.remove(&MISSING);
        Ok(unanswered)
    }

    fn is_live(&self, row: u32) -> bool {
        self.index.nodes.get(row as usize).is_some_and(|node| node.is_live)
    }

    fn preserves_live_rows(&self, boundary: usize) -> bool {
        let all = &self.index.preserved;
        let from = &all[all.partition_point(|it| (it.row as usize) < boundary)..];
        from.iter().take_while(|it| it.row as usize == boundary).any(|it| {
            let last = self.copies(it.id()).last().copied();
            self.find(it).map(|row| row as u32).into_iter().chain(last).any(|row| self.is_live(row))
        })
    }

    /// Rows that the path passes by, though they are part of the conversation.
    fn take_stray_rows(&mut self, mut unanswered: HashSet<u32>) {
        let mut follows_live = true;
        for row in 0..self.index.nodes.len() {
            let (node, parent) = (self.index.nodes[row], self.index.parents[row]);
            let has_id = self.index.ids[row].is_some();
            if node.is_sidechain {
                continue;
            }
            // The reply to a request that was tried again may be on a branch beside its errors.
            let is_retry =
                !node.is_live && node.kind != Kind::Prompt && unanswered.contains(&parent);
            unanswered.extend(is_retry.then_some(row as u32));
            let is_under =
                |kind| self.is_live(parent) && self.index.nodes[parent as usize].kind == kind;
            let is_live = node.is_live
                || is_retry
                || match node.kind {
                    Kind::Queued if self.is_live(parent) => true,
                    Kind::Queued => follows_live,
                    Kind::Boundary => self.preserves_live_rows(row),
                    Kind::Summary if is_under(Kind::Boundary) => true,
                    _ => !has_id && follows_live,
                };
            self.index.nodes[row].is_live = is_live;
            if has_id && node.kind.is_turn() {
                follows_live = is_live;
            }
        }
    }

    /// One response is a row for each block, and each result hangs off its own call.
    fn take_parallel_tools(&mut self) {
        let Index { nodes, responses, calls, results, .. } = self.index;
        let kept = also_live(nodes, responses, responses);
        for response in responses.iter().filter(|it| kept.contains(&it.id)) {
            nodes[response.row as usize].is_live = true;
        }
        let mut open = &also_live(nodes, results, calls) - &also_live(nodes, results, results);
        for result in results.iter().filter(|it| open.remove(&it.id)) {
            nodes[result.row as usize].is_live = true;
        }
    }

    /// Without a link that holds, there is only the file's order.
    fn take_all(&mut self) {
        for (node, parent) in self.index.nodes.iter_mut().zip(&self.index.parents) {
            node.is_live = true;
            self.losses.lose(Lost::INHERITED, usize::from(*parent == MISSING));
        }
    }

    fn drop_copies(&mut self) {
        let Index { nodes, ids, .. } = self.index;
        for rows in self.by_id.chunk_by(|a, b| ids[*a as usize] == ids[*b as usize]) {
            let node = |row: &u32| nodes[*row as usize];
            let kept = rows.iter().min_by_key(|row| (!node(row).has_content, !node(row).is_live));
            let (kept, is_live) =
                (kept.unwrap_or(&rows[0]), rows.iter().any(|row| node(row).is_live));
            nodes[*kept as usize].is_live = is_live;
            for row in rows.iter().filter(|row| *row != kept) {
                nodes[*row as usize].kind = Kind::Copy;
            }
        }
    }
}

/// The ids that a row off the path names in `strays`, and a live row in `others`.
fn also_live(nodes: &[Node], strays: &[Mention], others: &[Mention]) -> HashSet<[u32; 2]> {
    let is_live = |it: &&Mention| nodes[it.row as usize].is_live;
    let mut wanted: Vec<_> = strays.iter().filter(|it| !is_live(it)).map(|it| it.id).collect();
    wanted.sort_unstable();
    let live = others.iter().filter(is_live).map(|it| it.id);
    live.filter(|id| wanted.binary_search(id).is_ok()).collect()
}
