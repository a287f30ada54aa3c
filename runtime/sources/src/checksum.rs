//! SHA-256 checksums, as lower-case hex.

use sha2::{Digest, Sha256};

use crate::error::{Result, refuse};

pub(crate) const DIGITS: usize = 64;

/// Takes either case, and the `sha256:` that GitHub's release pages put in front.
pub(crate) fn parse(text: &str) -> Result<String> {
    let lower = text.trim().to_ascii_lowercase();
    let digits = lower.strip_prefix("sha256:").unwrap_or(&lower);
    if !is_hex(digits, DIGITS) {
        refuse!("\"{text}\" is not a SHA-256 checksum, which has {DIGITS} hex digits");
    }
    Ok(digits.into())
}

pub(crate) fn of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(crate) fn verify(what: &str, actual: &str, expected: Option<&str>) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => refuse!(
            "{what} has the SHA-256 checksum {actual}, not {expected}; it was changed or damaged, \
             so ask its publisher"
        ),
        _ => Ok(()),
    }
}

pub(crate) fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
