//! Addresses of the form `skill://NAME/PATH`, for a skill and its files.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::declared::SKILL_FILE;

const SCHEME: &str = "skill://";
const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const IN_PATH: &AsciiSet = &IN_NAME.remove(b'/');

/// The address of one of a skill's files, or of the skill itself.
pub fn of(skill: &str, file: Option<&str>) -> String {
    let file = utf8_percent_encode(file.unwrap_or(SKILL_FILE), IN_PATH);
    format!("{SCHEME}{}/{file}", utf8_percent_encode(skill, IN_NAME))
}

/// The skill and the file that `uri` names. The file's path is not checked.
pub fn parse(uri: &str) -> Option<(String, Option<String>)> {
    let rest = uri.strip_prefix(SCHEME)?;
    let (skill, file) = rest.split_once('/').unwrap_or((rest, ""));
    let decode = |part| Some(percent_decode_str(part).decode_utf8().ok()?.into_owned());
    Some((decode(skill)?, Some(decode(file)?).filter(|file| !["", SKILL_FILE].contains(&&**file))))
}
