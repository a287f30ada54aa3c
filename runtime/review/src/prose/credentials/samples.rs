//! The parts of a file that it sets aside for samples: a list of examples in data, or an inline test.

use std::ops::Range;

use super::is_base64;
use crate::prose::has_ending;

/// How their keys end. `test` is not one, since it also names a real script or environment.
const SAMPLE_KEYS: [&str; 7] =
    ["example", "sample", "fixture", "testcase", "test_case", "positive", "negative"];
const TEST_ATTRIBUTES: [&str; 2] = ["#[cfg(test)]", "#[test]"];

/// In order. Each runs from a line that opens it for as long as the lines are indented further.
pub(super) fn sections(path: &str, content: &[u8]) -> Vec<Range<usize>> {
    let is_rust = has_ending(path, &["rs"]);
    let opens: fn(&str, &str) -> bool = if is_rust {
        |previous, line| TEST_ATTRIBUTES.contains(&previous) && line.ends_with('{')
    } else if has_ending(path, &["py"]) {
        |_, line| line.trim_start_matches("async ").starts_with("def test_")
    } else if has_ending(path, &["json", "jsonc", "yaml", "yml"]) {
        |_, line| is_sample_key(line)
    } else {
        return Vec::new();
    };
    let (mut all, mut open, mut previous, mut end) = (Vec::new(), None, "", 0);
    for whole in content.split_inclusive(|byte| *byte == b'\n') {
        let (start, line) = (end, str::from_utf8(whole.trim_ascii()).unwrap_or("?"));
        let indent = whole.len() - whole.trim_ascii_start().len();
        end += whole.len();
        // A string of many lines, such as a private key, is often not indented.
        let may_close = || match is_rust {
            true => line.starts_with('}'),
            false => {
                !["-----", "'''", "\"\"\""].iter().any(|mark| line.starts_with(mark))
                    && !line.as_bytes().iter().all(is_base64)
            }
        };
        // YAML lets a list stand level with its key.
        let ends = |(_, depth): &mut (usize, usize)| {
            indent + usize::from(line.starts_with("- ")) <= *depth && may_close()
        };
        all.extend(open.take_if(ends).map(|(from, _)| from..start));
        if open.is_none() && opens(previous, line) {
            open = Some((start, indent + if line.starts_with("- ") { 2 } else { 0 }));
        }
        if !line.starts_with("#[") || !TEST_ATTRIBUTES.contains(&previous) {
            previous = line;
        }
    }
    all.extend(open.map(|(from, _)| from..end));
    all
}

fn is_sample_key(line: &str) -> bool {
    let key = line.split_once(':').map_or("", |(key, _)| key.trim_matches(['-', ' ', '"', '\'']));
    let lower = key.to_ascii_lowercase();
    key.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))
        && SAMPLE_KEYS.iter().any(|word| lower.trim_end_matches('s').ends_with(word))
}
