//! What the tests of several readers check.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

use super::{Folder, turns};

/// The samples of a format, which must be exactly the files in `names`.
pub fn samples(format: &str, names: &[&str]) -> Folder {
    let corpus = PathBuf::from(env::var_os("PLUGPEN_CORPUS").expect("PLUGPEN_CORPUS is set"));
    let path = corpus.join("history").join(format);
    let found = walkdir::WalkDir::new(&path).sort_by_file_name().into_iter().map(Result::unwrap);
    let files: Vec<_> = found.map(|it| it.into_path()).filter(|it| it.is_file()).collect();
    assert_eq!(files, names.iter().map(|name| path.join(name)).collect::<Vec<_>>());
    Folder { path, ..Folder::new(format) }
}

/// The JSON values in one of a folder's files.
pub fn values(folder: &Folder, name: &str) -> Vec<Value> {
    let bytes = std::fs::read(folder.path.join(name)).unwrap();
    serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
}

/// All that an archive has lost, as `code count`, in the order of the alphabet.
pub fn losses(archive: &Value) -> Vec<String> {
    let line = |loss: &Value| format!("{} {}", loss["code"].as_str().unwrap(), loss["count"]);
    let mut lines: Vec<_> = archive["losses"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// Each conversation in the folder as `path: title`, in the order of the alphabet.
pub fn listed(folder: &Folder) -> Vec<String> {
    let all = folder.run("list", &["--json"]).succeeds().json();
    let line = |it: &Value| {
        format!("{}: {}", it["externalId"].as_str().unwrap(), it["title"].as_str().unwrap())
    };
    let mut lines: Vec<_> = all.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// Saves `clean`, whose only turn is the prompt `PROMPT`, in the ways that editors and crashes do.
#[track_caller]
pub fn assert_survives_saving(folder: &Folder, name: &str, clean: &str) {
    let saved = format!("\u{FEFF}{}", clean.trim_end().replace('\n', "\r\n\r\n"));
    let (before, after) = saved.split_once("PROMPT").unwrap();
    let odd = [before.as_bytes(), "a\u{2028}b\\ud83d c".as_bytes(), b"\xFF", after.as_bytes()];
    folder.write(name, odd.concat());
    assert_eq!(turns(&folder.archive(name)), ["user: a\u{2028}b\u{FFFD} c\u{FFFD}"]);
    folder.write(name, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.import(name, &[]).fails().says("UTF-16");
}
