use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Turns;
use crate::formats::{codex, kimi};
use crate::output::Output;
use crate::{Error, Format, Mode};

/// Rows of both formats. `@` stands for any value.
const ROWS: &[&str] = &[
    r#"{"type":"session_meta","payload":{"id":@,"source":@}}"#,
    r#"{"type":"session_meta","payload":{"history_mode":"paginated"}}"#,
    r#"{"timestamp":@,"type":"response_item","payload":@}"#,
    r#"{"type":"response_item","payload":{"type":"message","role":"user","content":@}}"#,
    r#"{"type":"response_item","payload":{"type":"reasoning","summary":@}}"#,
    r#"{"type":"function_call","call_id":@,"arguments":@}"#,
    r#"{"type":"function_call_output","call_id":@,"output":@}"#,
    r#"{"type":"event_msg","payload":{"type":"user_message","message":@,"images":@}}"#,
    r#"{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":@}}}"#,
    r#"{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":@}}"#,
    r#"{"type":"compacted","payload":{"message":@}}"#,
    r#"{"type":"context.append_message","message":{"role":"user","content":@,"origin":{"skillActivations":@}}}"#,
    r#"{"type":"context.append_message","message":{"role":"assistant","content":@,"toolCalls":@},"time":@}"#,
    r#"{"type":"context.append_loop_event","event":{"type":"tool.result","result":{"output":@}}}"#,
    r#"{"type":"context.apply_compaction","summary":@}"#,
    r#"{"type":"context.undo","count":@}"#,
    r#"{"type":"context.clear"}"#,
    r#"{"timestamp":@,"message":{"type":"ContentPart","payload":@}}"#,
    "@",
];
const VALUES: &[&str] = &[
    "null",
    "1",
    "-1",
    "1e300",
    r#""""#,
    r#""é \ud83d""#,
    r#""<skill>""#,
    "[]",
    "{}",
    r#"{"\udc00":1}"#,
    r#"{"type":"think"}"#,
    r#"[1,{"type":"text","text":"</image>"},{"type":"image_url"},{"type":"text"}]"#,
];

fn line() -> impl Strategy<Value = Vec<u8>> {
    let damage = prop::option::weighted(0.2, (any::<prop::sample::Index>(), any::<u8>()));
    (prop::sample::select(ROWS), prop::sample::select(VALUES), damage).prop_map(
        |(row, value, damage)| {
            let mut line = row.replace('@', value).into_bytes();
            match damage.map(|(at, byte)| (at.index(line.len()), byte)) {
                Some((at, 0..64)) => line.truncate(at),
                Some((at, byte)) => line[at] = byte,
                None => line.push(b'\n'),
            }
            line
        },
    )
}

fn check_every_line_is_accounted_for(format: &Format, bytes: &[u8], mode: Mode) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    (format.glance)(file.path());
    let mut opened = match (format.open)(file.path(), mode) {
        Err(Error::Refused(_) | Error::Empty(_)) => return,
        opened => opened.unwrap(),
    };
    let (mut output, mut silent) = (Output::default(), 0);
    while opened.rows.next(&mut output).unwrap().is_some() {
        silent += u64::from(output.records.is_empty() && output.losses.0.is_empty());
        output = Output::default();
    }
    assert!(silent <= opened.losses.count("bad_jsonl"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_line_gives_a_record_or_a_loss(lines in prop::collection::vec(line(), 0..24)) {
        for format in [&codex::FORMAT, &kimi::FORMAT] {
            for mode in [Mode::Session, Mode::Archive] {
                check_every_line_is_accounted_for(format, &lines.concat(), mode);
            }
        }
    }

    #[test]
    fn undoing_leaves_what_a_stack_would(steps in prop::collection::vec(prop::option::weighted(0.3, 0..4usize), 0..40)) {
        let (mut turns, mut stack) = (Turns::new(Mode::Session), Vec::new());
        for (row, step) in (0..).zip(&steps) {
            match *step {
                Some(count) => {
                    turns.undo(count, row);
                    stack.truncate(stack.len().saturating_sub(count));
                }
                None => {
                    turns.begin(row);
                    stack.push(row);
                }
            }
        }
        for (row, _) in (0..).zip(&steps).filter(|(_, step)| step.is_none()) {
            prop_assert_eq!(turns.is_undone(row), !stack.contains(&row));
        }
    }
}
