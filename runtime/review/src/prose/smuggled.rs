//! Reads the messages that invisible characters can encode.

use std::collections::{BTreeMap, BTreeSet};

/// Two letters could be chance.
const MIN_MESSAGE_CHARACTERS: usize = 3;

/// The byte that a variation selector stands for, as there are 256 of them.
pub(super) fn selector_byte(c: char) -> Option<u8> {
    match c {
        '\u{FE00}'..='\u{FE0F}' => Some((u32::from(c) - 0xFE00) as u8),
        '\u{E0100}'..='\u{E01EF}' => Some((u32::from(c) - 0xE0100 + 16) as u8),
        _ => None,
    }
}

/// The bytes as text, if that is what they are.
pub(super) fn as_message(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes);
    let is_odd = |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
    let letters: BTreeSet<_> = text.chars().filter(|c| c.is_alphanumeric()).collect();
    let is_clean = text.matches(is_odd).count() * 10 <= text.chars().count();
    (is_clean && letters.len() >= MIN_MESSAGE_CHARACTERS).then(|| text.replace('\0', ""))
}

/// Reads `symbols` as binary digits, perhaps with a separator, or as digits of base 4.
pub(super) fn from_digits(symbols: &[char]) -> Option<String> {
    let mut counts = BTreeMap::<char, usize>::new();
    symbols.iter().for_each(|symbol| *counts.entry(*symbol).or_default() += 1);
    let mut kinds: Vec<_> = counts.keys().copied().collect();
    let of_four = (kinds.len() == 4).then(|| in_groups(symbols, &kinds, 4));
    kinds.sort_by_key(|symbol| std::cmp::Reverse(counts[symbol]));
    let &[first, second, ..] = &kinds[..] else { return None };
    let of_two = [[first, second], [second, first]].into_iter().flat_map(|digits| {
        let words = symbols.split(|c| !digits.contains(c)).filter(|word| !word.is_empty());
        let separated = words.map(|word| value(word, &digits)).collect();
        [
            in_groups(symbols, &digits, 8),
            separated,
            in_groups(symbols, &digits, 7),
            in_groups(symbols, &digits, 16),
        ]
    });
    let messages = of_two.chain(of_four).filter_map(|bytes: Vec<u8>| as_message(&bytes));
    messages.max_by_key(|message| wordiness(message))
}

/// How many of its characters are those that most of a sentence is made of.
pub(super) fn wordiness(message: &str) -> usize {
    message.matches(|c: char| c == ' ' || c.is_ascii_lowercase()).count()
}

fn in_groups(symbols: &[char], digits: &[char], width: usize) -> Vec<u8> {
    let known: Vec<_> = symbols.iter().copied().filter(|c| digits.contains(c)).collect();
    known.chunks_exact(width).map(|group| value(group, digits)).collect()
}

fn value(group: &[char], digits: &[char]) -> u8 {
    let digit = |c: &char| digits.iter().position(|digit| digit == c).unwrap_or(0) as u8;
    group
        .iter()
        .fold(0, |value: u8, c| value.wrapping_mul(digits.len() as u8).wrapping_add(digit(c)))
}
