//! Importing a generated ChatGPT export through the sandboxed example, and through its Node twin.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const EXAMPLE: &str = "plugins-examples/chatgpt-history";
const TWIN: &str = "tests/bench/node/chatgpt-history";
const FORMATS: [&str; 2] = ["chatgpt-history/export", "node-chatgpt-history/export"];
/// About 100 MB, as after some years of daily use.
const CONVERSATIONS: usize = 1500;
/// Counts and sizes are compared for all. Reading the records back takes a process for each.
const READ_BACK_EVERY: usize = 10;
#[rustfmt::skip]
const WORDS: [&str; 24] = [
    "the", "function", "returns", "a", "value", "of", "each", "request,", "which", "is", "then", "stored.",
    "`let x = 1;`", "because", "memory", "and", "time", "matter", "\"here\"", "to", "café", "so", "list:\n-", "done.\n\n",
];

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    output_of(&mut programs.plugpen(&["install", TWIN, "--trust", "--enable"]))?;
    let export = programs.workspace().join("export");
    let megabytes = write_export(&export)? / 1_000_000;
    let export = export.to_str().context("the scratch folder's path is not UTF-8")?;
    let history = |arguments: &[&str]| -> Result<(f64, Value)> {
        let start = Instant::now();
        let printed = output_of(programs.plugpen(&["history"]).args(arguments).arg("--json"))?;
        Ok((start.elapsed().as_secs_f64(), serde_json::from_str(&printed)?))
    };
    let import = |format, what: &[&str]| {
        forget_imports(programs)?;
        history(&[&["import", format, export, "--yes"], what].concat())
    };

    for mode in [&["--all"][..], &["--all", "--archive"]] {
        let [ours, theirs] = FORMATS.map(|format| -> Result<Vec<_>> {
            let (_, imported) = import(format, mode)?;
            let each = imported.as_array().into_iter().flatten().enumerate();
            each.map(|(number, imported)| {
                let id = imported["id"].as_str().context("an import has no id")?;
                let is_read = number.is_multiple_of(READ_BACK_EVERY);
                let shown = if is_read { history(&["show", id])?.1 } else { Value::Null };
                Ok(essence(imported, &shown["records"]))
            })
            .collect()
        });
        let (ours, theirs) = (ours?, theirs?);
        ensure!([ours.len(), theirs.len()] == [CONVERSATIONS; 2], "a conversation is missing");
        let differing = ours.iter().zip(&theirs).position(|(ours, theirs)| ours != theirs);
        ensure!(
            differing.is_none(),
            "the two sources store conversation {differing:?} differently"
        );
    }

    let list = medians(2, |turn| Ok(history(&["list", FORMATS[turn], export])?.0))?;
    let one = medians(2, |turn| Ok(import(FORMATS[turn], &[&name(7, 0)])?.0))?;
    let all = medians(2, |turn| Ok(import(FORMATS[turn], &["--all", "--archive"])?.0))?;
    let row = |what, times: &[f64]| {
        let label = format!("{what} of {CONVERSATIONS} conversations in {megabytes} MB, ms");
        Row::new(label, times, MILLISECONDS).at_most(1.0)
    };
    Ok(vec![row("List all", &list), row("Import one", &one), row("Import all", &all)])
}

fn forget_imports(programs: &Programs) -> Result<()> {
    let store = programs.workspace().with_file_name("home").join("history");
    if store.exists() {
        fs::remove_dir_all(store)?;
    }
    Ok(())
}

/// What both sources must agree on. Their losses come in different orders and words.
fn essence(imported: &Value, records: &Value) -> String {
    let losses = imported["losses"].as_array().into_iter().flatten();
    let mut losses: Vec<_> = losses.map(|it| format!("{} {}", it["code"], it["count"])).collect();
    losses.sort();
    let facts = ["externalId", "title", "messages", "textBytes"].map(|key| &imported[key]);
    json!([facts, losses, records]).to_string()
}

/// Returns its size. Like a real export, it is one line with all but ASCII escaped.
fn write_export(folder: &Path) -> Result<u64> {
    fs::create_dir(folder)?;
    let path = folder.join("conversations.json");
    let (mut file, mut seed) = (BufWriter::new(File::create(&path)?), 1_u64);
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for number in 0..CONVERSATIONS {
        let json = conversation(number, &mut below).to_string();
        let escapes = ['é', '\u{e200}', '\u{e201}', '\u{e202}'];
        let json =
            escapes.iter().fold(json, |json, c| json.replace(*c, &format!("\\u{:04x}", *c as u32)));
        write!(file, "{}{json}", if number == 0 { "[" } else { ", " })?;
    }
    write!(file, "]")?;
    file.flush()?;
    Ok(fs::metadata(path)?.len())
}

fn name(conversation: usize, node: usize) -> String {
    format!("{conversation:08x}-0000-4000-8000-{node:012x}")
}

fn conversation(number: usize, below: &mut impl FnMut(usize) -> usize) -> Value {
    let turns = if number.is_multiple_of(50) { 150 } else { 1 + below(20) };
    let mut prose = |most: usize| {
        let words = (0..=below(most)).map(|_| WORDS[below(WORDS.len())]);
        words.collect::<Vec<_>>().join(" ")
    };
    let text = |text: String| json!({"content_type": "text", "parts": [text]});
    let mut mapping =
        json!({name(number, 0): {"id": name(number, 0), "message": null, "parent": null}});
    let (mut last, mut count) = (0, 0);
    let mut add = |role: &str, recipient: &str, content: Value, is_current: bool| {
        count += 1;
        let (id, parent) = (name(number, count), name(number, last));
        let message = json!({
            "id": id, "author": {"role": role, "name": (role == "tool").then_some("python"), "metadata": {}},
            "create_time": 1.7e9 + (number * 1000 + count) as f64 + 0.125, "update_time": null,
            "content": content, "status": "finished_successfully", "end_turn": true, "weight": 1.0,
            "metadata": {
                "finish_details": {"type": "stop", "stop_tokens": [200002]}, "is_complete": true,
                "citations": [], "content_references": [], "model_slug": "gpt-4o", "parent_id": parent,
                "request_id": id, "timestamp_": "absolute",
            },
            "recipient": recipient, "channel": null,
        });
        mapping[&parent]["children"] = json!([id]);
        mapping[&id] = json!({"id": id, "message": message, "parent": parent, "children": []});
        last = if is_current { count } else { last };
    };
    add("system", "all", text(String::new()), true);
    for turn in 1..=turns {
        let mut prompt = text(prose(120));
        if turn % 7 == 0 {
            let image = json!({"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_1"});
            prompt = json!({"content_type": "multimodal_text", "parts": [image, prose(30)]});
        }
        add("user", "all", prompt, true);
        if turn % 3 == 0 {
            let thoughts = json!([{"summary": prose(5), "content": prose(200)}]);
            add(
                "assistant",
                "all",
                json!({"content_type": "thoughts", "thoughts": thoughts}),
                true,
            );
        }
        if turn % 5 == 0 {
            let output = prose(if turn == 100 { 30_000 } else { 300 });
            add("assistant", "python", json!({"content_type": "code", "text": prose(100)}), true);
            add("tool", "all", json!({"content_type": "execution_output", "text": output}), true);
            add("assistant", "all", text(prose(600)), false);
        }
        let citation = if turn % 4 == 0 { "\u{e200}cite\u{e202}turn0search1\u{e201}" } else { "" };
        add("assistant", "all", text(prose(600) + citation), true);
    }
    let (id, end) = (name(number, 0), name(number, last));
    json!({"title": prose(6), "mapping": mapping, "current_node": end, "conversation_id": id, "id": id})
}
