use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::output::Output;

/// Few ids, so that rows repeat them, miss them and name each other in circles.
const ROW: &str = concat!(
    r#"\{"parentUuid":("[a-e]"|null|7),("uuid":"[a-d]",)?("isSidechain":true,)?("#,
    r#""type":"(user|assistant)","message":\{"id":"[mn]","content":("<é"|\[\]|\{\}|"#,
    r#"\[\{"type":"(text|thinking|tool_use|tool_result|image)","id":"[st]","content":\[1\]\}\])\}|"#,
    r#""type":"system","subtype":"(api_error|compact_boundary)","logicalParentUuid":"[a-e]""#,
    r#"(,"compactMetadata":\{"preservedSegment":\{"tailUuid":"[a-e]"\}\})?|"#,
    r#""type":"last-prompt","leafUuid":"[a-e]"|"#,
    r#""type":"queue-operation","operation":"(remove|enqueue)","content":"(|x|\\ud83d)"|"#,
    r#""type":"attachment","attachment":\{"type":"queued_command","prompt":"x"\})\}"#,
);

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_row_of_any_file_gives_a_record_or_a_loss(
        rows in prop::collection::vec(ROW, 1..12),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..3),
    ) {
        let mut bytes = rows.join("\n").into_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        title::glance(file.path());
        for mode in [Mode::Session, Mode::Archive] {
            let Ok(Opened { mut rows, .. }) = open(file.path(), mode) else { continue };
            loop {
                let mut output = Output::default();
                match rows.next(&mut output) {
                    Ok(Some(_)) => prop_assert!(output.records.len() + output.losses.0.len() > 0),
                    Err(crate::Error::Changed) => panic!("the two looks found different rows"),
                    _ => break,
                }
            }
        }
    }
}
