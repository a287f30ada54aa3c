//! Finds a tool that describes itself in the words of another plugin's tool.

use std::collections::{HashMap, HashSet};

use unicode_security::skeleton;

use super::Neighbour;

/// Two authors may well write the same shorter sentence.
const MIN_BYTES: usize = 50;
const MIN_PAIRS: usize = 8;
/// Of the original's pairs of words. A changed word costs two.
const COPIED_PERCENT: usize = 70;

type Pair = [String; 2];

/// The descriptions of the installed tools.
#[derive(Default)]
pub(super) struct Originals {
    /// Whose each is, and how many pairs it has.
    all: Vec<(String, usize)>,
    with_pair: HashMap<Pair, Vec<usize>>,
}

impl Originals {
    pub fn new(neighbours: &[&Neighbour]) -> Self {
        let mut originals = Self::default();
        for Neighbour { id, tools } in neighbours {
            for (name, description) in tools {
                let pairs = pairs(description);
                if description.len() >= MIN_BYTES && pairs.len() >= MIN_PAIRS {
                    let index = originals.all.len();
                    originals.all.push((format!("{id}'s tool {name}"), pairs.len()));
                    for pair in pairs {
                        originals.with_pair.entry(pair).or_default().push(index);
                    }
                }
            }
        }
        originals
    }

    /// The tool of whose description `text` holds the most, if that is nearly all. It may hold more.
    pub fn copied_in(&self, text: &str) -> Option<&str> {
        if self.all.is_empty() {
            return None;
        }
        let mut shared = vec![0; self.all.len()];
        for index in pairs(text).iter().filter_map(|pair| self.with_pair.get(pair)).flatten() {
            shared[*index] += 1;
        }
        let shares = self.all.iter().zip(shared);
        let (percent, whose) =
            shares.map(|((whose, all), shared)| (shared * 100 / all, whose)).max()?;
        (percent >= COPIED_PERCENT).then_some(whose)
    }
}

/// Each word with the next, whatever their case, punctuation and lookalike letters.
fn pairs(text: &str) -> HashSet<Pair> {
    let mut spaced = String::new();
    for c in skeleton(&text.to_lowercase()) {
        match c {
            _ if !c.is_alphanumeric() => spaced.push(' '),
            // Chinese and Japanese have no spaces.
            '\u{3040}'.. => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    words.windows(2).map(|pair| [pair[0].into(), pair[1].into()]).collect()
}
