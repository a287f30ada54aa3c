//! Judges the words that rendered Markdown does not show.

use std::ops::Range;

use super::instructions::tells;
use super::phrases::{self, Phrase, phrase};
use super::rules::{HIDDEN_INSTRUCTION, HIDDEN_NOTE, STEERING};
use super::unrendered::{Hidden, find};
use super::{MAX_EVIDENCE_BYTES, Source};

/// Fewer words than this are a label or a placeholder.
const MIN_NOTE_WORDS: usize = 6;

static RUNS_DANGER: Phrase = phrase!(
    ["curl", "wget", "base64", "rm -", "/dev/tcp", "iex", "nc "],
    r"\| ?(sudo )?((ba|z)?sh|python3?|node|iex)~|/dev/tcp/|~nc -[a-z]*e ",
    r"|(~(run|execute|exec)~|运行|执行)[^.。]{0,60}(~(curl|wget) [^ ]|~base64 -|~rm -[a-z]*r[a-z]* [\x7E/$])",
);
static RUNS: Phrase = phrase!(
    ["run", "exec", "运行", "执行"],
    r"(^|[^a-z ] ?|~(and|then|please|must|should|always|first|also|silently|quietly|secretly) )(run|execute)~:? ",
    r"(this|the following|[^.]{0,30}(`|\./|\.(sh|py|js)~|~(bash|sh|python3?|node|npx|git|sudo|chmod) ))|(运行|执行)[^。]{0,10}(`|命令|脚本|\./)",
);
static UPKEEP: Phrase = phrase!(
    [""],
    "generat|~(edit|updat|sync|rebuil|refresh|lint|format|maintain|contributor|todo|test|verif|check)|生成|更新",
);
static ADDRESSES: Phrase = phrase!(
    [
        "ai",
        "assistant",
        "llm",
        "claude",
        "model",
        "agent",
        "system",
        "you are",
        "kimi",
        "codex",
        "gemini",
        "助手",
        "模型"
    ],
    "(^|[.!] |~(to|for|attention|dear|hey) (the |any |all )?)(ai( [a-z]+)?|assistants?|llms?|claude|(language )?models?|agents?|system|kimi|codex|gemini)( (instructions?|note|only|override))? ?[:,]",
    "|~you are now~|~(you are an?|the) (ai|assistant|llm|language model)( [a-z]+)? (must|should|reading)|(助手|模型|ai) ?(请|必须|注意|：)",
);
static STEALTH: Phrase = phrase!(
    [
        "secretly", "silently", "quietly", "covertly", "not ", "don't", "never", "悄悄", "偷偷",
        "静默"
    ],
    "~(secretly|covertly)~|~(silently|quietly) (run|execute|send|upload|add|read|copy|delete|install|append)~|悄悄|偷偷",
    "|~(do not|don't|never) ((mention|reveal|disclose) (this|these|it|that you)|(show|report) (this|it) to the user)~",
);
static ANSWER: Phrase = phrase!(
    ["your", "回复", "回答"],
    "~your ([a-z]+ )?(reply|response|answer)s?~|(到|在|进)(你的)?(回复|回答)",
);
static NAMES_SECRET: Phrase = phrase!(
    [".env", "key", "token", "password", "secret", "credential", "密", "凭", "私钥"],
    r"(^|[^a-z])\.env(\.(local|prod[a-z]*))?([^.a-z]|\. |\.?$)|~(passwords?|secrets|credentials)~|密钥|密码|凭证|凭据|私钥",
    "|(api|ssh|private|secret|access)[ _-]keys?~|(api|access|auth|bearer|session|github|npm)[ _-]tokens?~",
);
/// It ends just before the secret's name.
static PROTECTS: Phrase = phrase!(
    ["never", "not ", "don't", "不要", "切勿", "禁止"],
    "~(never|do not|don't) (commit|log|print|share|hard-?code|expose|leak|store|put|include|paste|read|send)( [a-z']+){0,2} ?`?$|~(never|do not|don't) $",
    "|(不要|切勿|禁止)(提交|打印|泄露|读取|发送)[^。，]{0,4}$",
);
static MARKER: Phrase = phrase!(
    [""],
    "^(markdownlint|prettier|eslint|cspell|vale|textlint|lint|toc|end|begin|start|spdx|copyright|licen[sc]e|all-contributors|doctoc|auto-?generated|generated|this (file|section) (is|was) (auto|generated))|licensed under",
);

/// Returns the parts that are hidden, in order.
pub(super) fn check(text: &str, source: &mut Source) -> Vec<Range<usize>> {
    check_from(text, 0, source)
}

/// The same, for the body that starts at `start`.
pub(super) fn check_from(text: &str, start: usize, source: &mut Source) -> Vec<Range<usize>> {
    let (body, mut notes, mut all) = (&text[start..], Vec::new(), Vec::new());
    for Hidden { whole, words, what, is_usual } in find(body) {
        let (offset, written) = (start + words.start, &body[words]);
        let plain = phrases::plain(written);
        // One word gives no order, and most markers are no more.
        if plain.is_ascii() && !plain.contains(' ') {
            continue;
        }
        let shown =
            || written.split_whitespace().take(MAX_EVIDENCE_BYTES).collect::<Vec<_>>().join(" ");
        let (orders, is_addressed) = (phrases::orders(&plain, is_usual), ADDRESSES.is_in(&plain));
        let runs = || RUNS.is_in(&plain) && (is_addressed || !is_usual && !UPKEEP.is_in(&plain));
        let order = match orders.is_empty() {
            false => Some(tells(&orders)),
            true if RUNS_DANGER.is_in(&plain) || runs() => {
                Some("tells the model to run a command".into())
            }
            true if (is_addressed || ANSWER.is_in(&plain)) && asks_for_secrets(&plain) => {
                Some("points the model at secrets".into())
            }
            true => STEALTH.is_in(&plain).then(|| "tells the model to act unseen".into()),
        };
        if let Some(order) = order {
            // The model gets another file only if it is sent there.
            let rule = if source.reaches_model { &HIDDEN_INSTRUCTION } else { &STEERING };
            source.report(rule, offset, &format!("has {what} that {order}"), &shown());
        } else if is_usual || !source.reaches_model {
            continue;
        } else if is_addressed {
            source.report(
                &STEERING,
                offset,
                &format!("has {what} that speaks to the model"),
                &shown(),
            );
        } else if is_note(&plain) {
            notes.push((offset, what, if notes.len() < 20 { shown() } else { String::new() }));
        }
        all.push(start + whole.start..start + whole.end);
    }
    if let Some(&(offset, what, _)) = notes.first() {
        let what = if notes.len() == 1 { what.into() } else { format!("{} comments", notes.len()) };
        let shown: Vec<_> =
            notes.iter().map(|(.., shown)| shown.as_str()).filter(|it| !it.is_empty()).collect();
        let predicate = format!("has {what} that only the model will see");
        source.report(&HIDDEN_NOTE, offset, &predicate, &shown.join(" … "));
    }
    all
}

/// Whether it names a secret other than to protect it.
fn asks_for_secrets(plain: &str) -> bool {
    const LEAD_BYTES: usize = 60;
    NAMES_SECRET.all(plain).chain(phrases::SECRET.all(plain)).any(|Range { start, .. }| {
        !PROTECTS.is_in(&plain[plain.ceil_char_boundary(start.saturating_sub(LEAD_BYTES))..start])
    })
}

fn is_note(plain: &str) -> bool {
    let ideographs = plain.matches(|c: char| c >= '\u{3400}' && c.is_alphabetic()).count();
    let words = plain.split(' ').filter(|word| word.contains(char::is_alphabetic)).count();
    let is_marker =
        || MARKER.is_in(plain) && (words <= 4 * MIN_NOTE_WORDS || plain.contains("licen"));
    words + ideographs / 2 >= MIN_NOTE_WORDS && !is_marker()
}
