//! Tells what a machine drew at random from what a person typed as an example.

const STAND_INS: [&str; 14] = [
    "example",
    "xxxxx",
    "your",
    "dummy",
    "fake",
    "sample",
    "placeholder",
    "redacted",
    "changeme",
    "replace",
    "insert",
    "notreal",
    "mock",
    "testtest",
];
/// Three in a row, as in `abc` or `000`, are common by chance.
const MIN_SEQUENCE: usize = 4;

pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let lower = String::from_utf8_lossy(value).to_ascii_lowercase();
    let sequences = lower
        .as_bytes()
        .chunk_by(|a, b| a == b || a.wrapping_add(1) == *b || (*a, *b) == (b'9', b'0'));
    let counted: usize = sequences.map(<[u8]>::len).filter(|length| *length >= MIN_SEQUENCE).sum();
    let mut kinds = value.to_vec();
    kinds.sort_unstable();
    kinds.dedup();
    let words = lower
        .split(['-', '_'])
        .filter(|word| word.len() > 2 && word.bytes().all(|c| c.is_ascii_alphabetic()));
    let is_one_case =
        !value.iter().any(u8::is_ascii_uppercase) || !value.iter().any(u8::is_ascii_lowercase);
    let is_wordy = is_one_case
        && lower.contains(['-', '_'])
        && words.map(str::len).sum::<usize>() * 2 > value.len();
    let repeats =
        |period| value.iter().zip(value.iter().skip(period)).filter(|(a, b)| a == b).count();
    counted * 2 > value.len()
        || (2..=MIN_SEQUENCE).any(|period| repeats(period) * 2 > value.len())
        || kinds.len() < (value.len() / 2).min(8)
        || is_wordy
        || STAND_INS.iter().any(|word| lower.contains(word))
}

/// Whether it changes between digits, capitals and small letters more often than names do.
pub(super) fn is_random(value: &[u8]) -> bool {
    let class = |c: &u8| (c.is_ascii_digit(), c.is_ascii_uppercase());
    let classes = value.iter().filter(|c| c.is_ascii_alphanumeric()).map(class);
    let changes = classes.clone().zip(classes.skip(1)).filter(|(a, b)| a != b).count();
    let digits = value.iter().filter(|c| c.is_ascii_digit()).count();
    let needed = if digits > 1 { value.len() / 4 } else { value.len() / 2 };
    changes > needed && !is_placeholder(value)
}
