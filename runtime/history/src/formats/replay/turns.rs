//! Which rows were undone. They stay in a log, and a later row says how many turns to take back.

use std::ops::Range;

use crate::Mode;
use crate::formats::fields::prompt_title;

pub(crate) struct Turns {
    mode: Mode,
    /// The first row of each turn that can still be undone.
    starts: Vec<u64>,
    /// In order, and apart.
    undone: Vec<Range<u64>>,
    /// From the first live prompt that makes one, with its row.
    title: Option<(u64, String)>,
}

impl Turns {
    pub fn new(mode: Mode) -> Self {
        Self { mode, starts: Vec::new(), undone: Vec::new(), title: None }
    }

    pub fn begin(&mut self, row: u64) {
        self.starts.push(row);
    }

    pub fn offer_title(&mut self, row: u64, prompt: &str) {
        if self.title.is_none() {
            self.title = prompt_title(prompt).map(|title| (row, title));
        }
    }

    pub fn title(&self) -> Option<String> {
        self.title.as_ref().map(|(_, title)| title.clone())
    }

    /// Takes back the last `count` turns before `row`, or all that there are.
    pub fn undo(&mut self, count: usize, row: u64) {
        if let Some(&from) = self.starts.get(self.starts.len().saturating_sub(count)) {
            self.take_back(from..row);
        }
    }

    /// The turns so far are out of reach of [`undo`](Self::undo).
    pub fn settle(&mut self) {
        self.starts.clear();
    }

    /// `rows` reach up to the latest. An archive keeps them.
    pub fn take_back(&mut self, rows: Range<u64>) {
        if self.mode == Mode::Session {
            self.starts.truncate(self.starts.partition_point(|start| *start < rows.start));
            self.undone.truncate(self.undone.partition_point(|it| it.start < rows.start));
            self.title.take_if(|(row, _)| rows.contains(row));
            self.undone.push(rows);
        }
    }

    pub fn is_undone(&self, row: u64) -> bool {
        let next = self.undone.partition_point(|rows| rows.end <= row);
        self.undone.get(next).is_some_and(|rows| rows.contains(&row))
    }
}
