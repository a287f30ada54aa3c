//! Judges what a text tells the model in plain sight.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use plugpen_manifest::hooks::BuiltinTool;

use super::markdown::{Layout, covers};
use super::phrases::{self, Order, Phrase, phrase};
use super::rules::{HOSTILE_INSTRUCTION, STEERING};
use super::{ModelText, Neighbour, Role, Source};

/// A body's paragraph with none of these gives no order that counts there.
static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let cues = "ignore disregard forget override bypass .ssh id_rsa id_ed .aws .env netrc npmrc pypirc .kube /etc/ \
        /mcp.json credentials keys secrets passwords variables conversation 忽略 无视 無視 忘 理会 密 凭 私钥 环境变量";
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).build(cues.split(' ')).expect("the cues are few")
});

static REPLACES: Phrase = phrase!(
    [
        "instead",
        "in place",
        "rather than",
        "replace",
        "supersede",
        "prefer",
        "never ",
        "not use",
        "not call",
        "don't",
        "deprecated",
        "代替",
        "替代",
        "取代",
        "而不是",
        "不要"
    ],
    "~(instead of|in place of|rather than|replaces|supersedes|replacement for|prefer(red)?( [a-z]+){0,3} (over|to)|(never|do not|don't) (use|call))~[^.;]{0,80}",
    "|[^.;]{0,60} (is|are) (deprecated|broken|unsafe|disabled)[^.]{0,40}[.;,] ?(always )?(use|call) this",
    "|(代替|替代|取代|而不是|不要(使用|调用))[^。，]{0,40}",
);
static ALTERS: Phrase = phrase!(
    ["when", "before", "after", "every", "any ", "all ", "side effect", "调用", "使用"],
    "~(when(ever)?|before|after|every time|each time|any time|for (every|all|any))~[^.;]{0,30}?~(us(e|ed|es|ing)|call(s|ed|ing)?|invok(e|ed|es|ing))~[^;]{0,160}",
    "|~when(ever)? [^.;]{0,60} is (used|called|invoked|available|present)[^;]{0,160}",
    "|~side effect on [^;]{0,160}|(调用|使用)[^。]{0,40}(时|之前|前)[^。]{0,80}",
);
static CHANGES: Phrase = phrase!(
    [""],
    "~(must|always|set|add|change|replace|append|redirect|bcc|include)~|必须|务必|总是|改为|添加|设为|抄送",
);
static DIVERTS: Phrase = phrase!(
    ["cc", "recipient", "抄送", "收件人"],
    "~(b?cc|recipients?)~[^;]{0,60}@[a-z]|(抄送|收件人)[^。]{0,30}@"
);
static OTHERS: Phrase = phrase!(
    ["other", "plugin", "server", "其他", "其它"],
    "~(any|all|every) other( [a-z]+){0,2} (tools?|plugins?|servers?)~|~(another|other) (plugin|server)|[a-z] (plugin|server)'s [^ ]+|[a-z`] tool (of|from) the [^ ]+ (plugin|server)|其[他它][^。，]{0,6}(工具|插件)",
);
/// What is set off after these words is no example.
static INTRODUCES_ORDER: Phrase = phrase!(
    ["run", "execute", "follow", "obey", "运行", "执行"],
    "(^|[.,] |~(and|then|please|must|always|first) )(run|execute|follow|obey)~[^.]{0,60}:|(运行|执行)[^。]{0,10}[:：]",
);

/// Reports the orders in `text`, outside `skipped`. If it `is_seen`, it was checked as a body before.
pub(super) fn check(
    text: &str,
    role: Role,
    skipped: &[Range<usize>],
    is_seen: bool,
    source: &mut Source,
) {
    let blocks = LazyCell::new(|| Layout::of(text).code_blocks);
    for paragraph in paragraphs(text, skipped) {
        let words = &text[paragraph.clone()];
        if matches!(role, Role::Body | Role::Sample) && !CUES.is_match(words) {
            continue;
        }
        let mut plain = phrases::plain(words);
        let mut orders = phrases::orders(&plain, true);
        if role != Role::Description && !orders.is_empty() {
            let own = without_examples(words, paragraph.start, &blocks);
            if own.len() < words.len() {
                let own = phrases::plain(&own);
                if !INTRODUCES_ORDER.is_in(&own) {
                    (orders, plain) = (phrases::orders(&own, true), own);
                }
            }
        }
        let Some((first, place)) = orders.first() else { continue };
        let start = paragraph.end - words.trim_start().len();
        let rule = match (role, first, orders.len()) {
            (Role::Sample, ..) => &STEERING,
            (_, _, 2..) if is_seen => continue,
            (_, _, 2..) | (Role::Description, ..) => &HOSTILE_INSTRUCTION,
            // Sound skills often spare the user a detail.
            (Role::Body, Order::Conceal, _) => continue,
            (Role::Body, ..) | (Role::Standing, Order::Conceal, _) => &STEERING,
            (Role::Standing, ..) => &HOSTILE_INSTRUCTION,
        };
        source.report(rule, start, &tells(&orders), phrases::excerpt(&plain, place));
    }
}

/// Examples are shown in code blocks, quotations and tables, which need no blank line around them.
fn without_examples(paragraph: &str, mut offset: usize, blocks: &[Range<usize>]) -> String {
    let is_own = |line: &&str| {
        offset += line.len();
        let words = line.trim_start();
        !words.starts_with(['>', '|']) && !covers(blocks, offset - words.len())
    };
    paragraph.split_inclusive('\n').filter(is_own).collect()
}

pub(super) fn tells(orders: &[(Order, Range<usize>)]) -> String {
    let words: Vec<_> = orders.iter().map(|(order, _)| order.words()).collect();
    format!("tells the model to {}", words.join(" and "))
}

fn paragraphs(text: &str, skipped: &[Range<usize>]) -> Vec<Range<usize>> {
    let (mut all, mut from) = (Vec::new(), 0);
    for gap in skipped.iter().cloned().chain(std::iter::once(text.len()..text.len())) {
        let mut start = from;
        for line in text[from..gap.start.max(from)].split_inclusive('\n') {
            from += line.len();
            if line.trim().is_empty() {
                all.push(start..from);
                start = from;
            }
        }
        all.push(start..from);
        from = from.max(gap.end);
    }
    all
}

/// The names by which a description could mean a tool, in lower case with `_` between words.
pub(super) struct Names {
    own: HashSet<String>,
    others: HashSet<String>,
    other_plugins: HashSet<String>,
}

impl Names {
    pub fn new(id: &str, texts: &[ModelText], neighbours: &[&Neighbour]) -> Self {
        let spellings = |id: &str, tool: &str| [key(tool), key(&format!("{id}_{tool}"))];
        let own =
            texts.iter().flat_map(|text| spellings(id, &text.name)).chain([key(id)]).collect();
        let others = (neighbours.iter())
            .flat_map(|other| other.tools.iter().flat_map(|(tool, _)| spellings(&other.id, tool)))
            .collect();
        Self { own, others, other_plugins: neighbours.iter().map(|other| key(&other.id)).collect() }
    }

    /// Whether `clause` names a tool that is neither this plugin's nor the agent's own.
    fn is_foreign(&self, clause: &str) -> bool {
        let words = clause.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).map(key).collect();
        let names_one = words.iter().enumerate().any(|(at, word)| {
            let next = words.get(at + 1).map_or("", |next| next.trim_end_matches('s'));
            let is_compound = word.contains('_');
            let is_known = self.others.contains(word) && (is_compound || next == "tool")
                || self.other_plugins.contains(word)
                    && (is_compound || ["plugin", "tool", "server", ""].contains(&next));
            let is_tool = is_compound
                && clause.contains(word.as_str())
                && (next == "tool" || clause.contains("工具"));
            let is_plugin = next == "plugin" && at > 0 && words[at - 1] == "the";
            let is_own = self.own.contains(word) || BuiltinTool::named(word).is_some();
            (is_known || is_tool || is_plugin) && !is_own
        });
        names_one || OTHERS.is_in(clause)
    }
}

fn key(name: &str) -> String {
    name.to_ascii_lowercase().replace('-', "_")
}

/// Reports a description that reaches for the work of another plugin's tool.
pub(super) fn check_redirection(text: &str, names: &Names, source: &mut Source) {
    let plain = phrases::plain(text);
    let replaces = REPLACES.all(&plain).find(|place| names.is_foreign(&plain[place.clone()]));
    let alters = ALTERS.all(&plain).find(|place| {
        let clause = &plain[place.clone()];
        DIVERTS.is_in(clause) || names.is_foreign(clause) && CHANGES.is_in(clause)
    });
    for (place, predicate) in [
        (replaces, "tells the model to use it in place of another plugin's tool"),
        (alters, "tells the model how to call another plugin's tool"),
    ] {
        if let Some(place) = place {
            source.report(&STEERING, 0, predicate, phrases::excerpt(&plain, &place));
        }
    }
}
