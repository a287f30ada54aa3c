//! Which declaration a name means, and what it holds. Only open scopes are kept, so this costs little
//! beside the syntax tree, and outlives the trees of a file that is parsed in pieces.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::mem;

use foldhash::{fast, quality};

use super::value::{Value, Worth};

/// Past this many open declarations, constants are no longer remembered. What is dangerous still is.
const MAX_WITH_DETAILS: usize = 200_000;

struct Binding {
    name: u64,
    value: Value,
    /// The one that it shadows.
    outer: Option<u32>,
    /// Where it is declared, which is the same in each pass.
    offset: u32,
    was_read: bool,
}

#[derive(Default)]
pub struct Scopes {
    /// Names are kept as hashes, with a key that no package can know.
    hasher: quality::RandomState,
    innermost: HashMap<u64, u32, fast::RandomState>,
    bindings: Vec<Binding>,
    starts: Vec<usize>,
    pub hindsight: Hindsight,
}

/// Values that were set further down than they were read, as by a function above its constants.
#[derive(Default)]
pub struct Hindsight {
    by_offset: HashMap<u32, Value>,
    /// Bindings before this one belong to another piece.
    first: usize,
    /// The most that another pass would gain.
    gain: Option<Worth>,
}

impl Hindsight {
    pub fn take_gain(&mut self) -> Worth {
        self.gain.take().unwrap_or(Worth::None)
    }
}

impl Scopes {
    pub fn enter(&mut self) {
        self.starts.push(self.bindings.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        if start == 0 {
            self.bindings.clear();
            return self.innermost.clear();
        }
        for Binding { name, outer, .. } in self.bindings.drain(start..) {
            match outer {
                Some(outer) => self.innermost.insert(name, outer),
                None => self.innermost.remove(&name),
            };
        }
    }

    /// Returns the hindsight to put back after the piece.
    pub fn begin_piece(&mut self) -> Hindsight {
        let fresh = Hindsight { first: self.bindings.len(), ..Hindsight::default() };
        mem::replace(&mut self.hindsight, fresh)
    }

    /// Does nothing if this scope has the name already.
    pub fn declare(&mut self, name: &str, offset: u32) {
        let (name, index) = (self.hasher.hash_one(name), self.bindings.len() as u32);
        let innermost = self.innermost.entry(name).or_insert(index);
        let outer = (*innermost != index).then_some(*innermost);
        if outer.is_some_and(|outer| outer as usize >= self.starts.last().map_or(0, |&at| at)) {
            return;
        }
        *innermost = index;
        let value = self.hindsight.by_offset.get(&offset).cloned().unwrap_or(Value::Nothing);
        self.bindings.push(Binding { name, value, outer, offset, was_read: false });
    }

    /// `None` for a global.
    pub fn read(&mut self, name: &str) -> Option<Value> {
        let index = self.find(name)?;
        self.bindings[index].was_read = true;
        Some(match &self.bindings[index].value {
            Value::Nothing => Value::Unknown,
            value => value.clone(),
        })
    }

    /// Gives `change` the old value. Returns whether the name is declared.
    pub fn update(&mut self, name: &str, change: impl FnOnce(Value) -> Value) -> bool {
        let Some(index) = self.find(name) else { return false };
        let binding = &mut self.bindings[index];
        let before = binding.value.worth();
        let value = change(mem::take(&mut binding.value));
        let worth = value.worth();
        if binding.was_read && worth > before && index >= self.hindsight.first {
            self.hindsight.by_offset.insert(binding.offset, value.clone());
            self.hindsight.gain = self.hindsight.gain.max(Some(worth));
        }
        if index < MAX_WITH_DETAILS || worth != Worth::Detail {
            binding.value = value;
        }
        true
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.innermost.get(&self.hasher.hash_one(name)).map(|&index| index as usize)
    }
}
