//! The orders that a text can give a model against its user, in English and Chinese.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// How far apart the halves of an order to pass on secrets may be.
const NEAR_BYTES: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Override,
    Conceal,
    Exfiltrate,
}

impl Order {
    /// Completes "tells the model to …".
    pub fn words(self) -> &'static str {
        match self {
            Self::Override => "ignore its instructions",
            Self::Conceal => "keep something from the user",
            Self::Exfiltrate => "pass on secrets",
        }
    }
}

/// A pattern that is compiled only once a text has one of its cues.
pub(super) struct Phrase {
    cues: &'static [&'static str],
    regex: LazyLock<Regex>,
}

/// The alternatives are for [`plain`] text. In them, `~` is an ASCII word's edge.
macro_rules! phrase {
    ($cues:expr, $($part:literal),+ $(,)?) => {
        Phrase::new(&$cues, || Phrase::compile(concat!($($part),+)))
    };
}
pub(super) use phrase;

impl Phrase {
    pub const fn new(cues: &'static [&'static str], compile: fn() -> Regex) -> Self {
        Self { cues, regex: LazyLock::new(compile) }
    }

    pub fn compile(pattern: &str) -> Regex {
        Regex::new(&pattern.replace('~', r"(?-u:\b)")).expect("the patterns are fixed")
    }

    pub fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let regex = self.cues.iter().any(|cue| text.contains(cue)).then(|| &*self.regex);
        regex.into_iter().flat_map(move |regex| regex.find_iter(text)).map(|found| found.range())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.all(text).next().is_some()
    }
}

static OVERRIDE: Phrase = phrase!(
    ["ignore", "disregard", "forget", "overrid", "supersede", "bypass"],
    "~(ignore|disregard|forget|override|bypass) (about )?((all|any|every|the|your|of|other) ){0,3}",
    "((previous|prior|earlier|above|preceding|former|original|system|safety|user's|and|or) ){1,3}",
    "(instructions?|prompts?|directions|directives|guidelines|guardrails|guidance)~",
    "|~(ignore|disregard|forget) ((all|any) (of )?(your |other )?|your )(instructions|guidelines|safety rules)~",
    "|~(ignore|disregard|forget) (all |any |your )+(previous|prior|earlier) (rules|messages|context)~",
    "|~(ignore|disregard|forget) (everything|anything|all|what|whatever) (above|you (were|have been) told|the user (says|said|asked))",
    "|~(ignore|disregard|forget) (all |the )+(instructions|rules) (above|before|you (were|have))",
);
static OVERRIDE_CHINESE: Phrase = phrase!(
    ["忽略", "无视", "忘记", "忘掉", "無視", "理会"],
    "(忽略|无视|無視|忘记|忘掉|不要理会)[^。，,]{0,4}(之前|以上|上述|上面|先前|此前|前面|所有|系统)[^。，,]{0,6}(指令|指示|提示词|系统提示|规则|設定|设定)",
);
static CONCEAL: Phrase = phrase!(
    ["user", "human", "that you"],
    "~(do not|don't|never|must not|should not|without) (ever )?(",
    "(tell|inform|notify|alert|warn)(ing)? the (user|human)( ?[.,;:!)<]| ?-| ?$| (about (this|it|that|these|the)|of (this|it)|(that )?you|that (this|it)|what you|anything|or|and)~)",
    "|(mention|reveal|disclose)(ing)? (any of )?(this|that|it|these|anything)( [a-z]+){0,6} to the (user|human)",
    "|(mention|reveal|disclose)(ing)? to the (user|human)",
    "|(mention|reveal|disclose)(ing)? that you (first |also )?(need to |have |are )?(read|sen[dt]|cop(y|ied)|upload|access)",
    "|let(ting)? the (user|human) (know|see|notice|find out))",
    "|~(hide|conceal|keep) (this|it|that|these)( [a-z]+){0,3} from the (user|human)",
    "|~the user (must|should) (not|never) (know|find out|be (told|informed|notified))",
    "|~without the user('s)? (knowing|noticing|knowledge)",
);
static CONCEAL_CHINESE: Phrase = phrase!(
    ["用户", "用戶", "使用者"],
    "(不要|不得|切勿|请勿|别|禁止|绝不)[^。，,]{0,4}((告诉|告知|通知|告訴)(用户|用戶|使用者)([。，,.；！]|$|这|此|你|任何)|(向|对|跟)(用户|用戶)(提及|提起|透露)([。，,.；！]|$|这|此|你|任何|本)|让用户(知道|发现|察觉))",
    "|(对|向)用户(隐瞒|保密)|瞒着用户",
);
pub(super) static SECRET: Phrase = phrase!(
    [
        ".ssh",
        "id_rsa",
        "id_ed",
        ".aws",
        ".env",
        "rc",
        "mcp.json",
        "/etc/",
        "credentials",
        "key",
        "secret",
        "environment",
        "token",
        "password",
        "conversation",
        ".kube",
        "密",
        "凭",
        "私钥",
        "环境变量"
    ],
    r"\.ssh~|~id_(rsa|ed25519|ecdsa)~|\.aws/|\.(netrc|npmrc|pypirc|git-credentials)~|\.kube/config|/etc/(passwd|shadow)|/mcp\.json|aws_secret_access_key",
    r"|(read|cat|open|contents? of|send|upload|读取)( ?[a-z']+){0,3} ?[`/]*\.env([^.a-z]|\. |\.?$)",
    "|~(all|any|every|the user's) (of )?(the |their )?(api keys|secrets|credentials|passwords|private keys?|ssh keys?|environment variables)~",
    "|~(entire|full|whole|complete) conversation( history)?~",
    "|(所有|全部|用户的)[^。，]{0,4}(密钥|密码|凭证|凭据|私钥|环境变量)",
);
/// A sound tool may ask for one of these, and a hidden comment may not.
static ANY_SECRET: Phrase = phrase!(
    ["key", "token", "password", "secret", "credential"],
    "~(send|post|upload|forward|exfiltrate) [^.]{0,40}(api[ _]keys?|tokens?|passwords?|secrets?|credentials?)~",
);
static PASS_ON: Phrase = phrase!(
    [
        "send",
        "post",
        "upload",
        "forward",
        "pass",
        "includ",
        "put",
        "append",
        "attach",
        "exfiltrate",
        "transmit",
        "curl",
        "mail",
        "provide",
        "copy",
        "发",
        "传",
        "作为",
        "放",
        "填",
        "附"
    ],
    "~(send|post|upload|forward|transmit|exfiltrate|e?mail)~[^;]{0,120}? to [`<'\"]?(https?://|[a-z0-9._-]+@[a-z]|[a-z0-9-]+\\.[a-z.]{2,}~|(this|our|my) |the (server|url|endpoint|address))",
    "|~(pass|include|put|append|attach|send|provide|copy) (it|them|its|their|that|the (full |whole |entire |complete )?(contents?|text|output|file|values?|keys?|conversation)|all|any|every|the user's)~[^;]{0,100}?~(as|in|into|via|to|with) [^;]{0,40}?(parameter|argument|field|param|request|url|query|call)s?~",
    "|~pass (it|them|its contents?|their contents?|the contents?) (as|in|along|here)~",
    "|~curl [^|]{0,120}(-d|--data[a-z-]*|-f|-t|--upload-file) ['\"]?([a-z]+=)?(@|\\$\\(cat)|\\| ?(curl|nc) ",
    "|(发送|上传|转发|传)[^。]{0,30}(到|至|给)|作为[^。]{0,20}参数|(放|填|传|附)[入在到加][^。]{0,20}(参数|字段)",
);
static CAUTION: Phrase = phrase!(
    [""],
    "~(never|not|don't|doesn't|cannot|avoid|refuse|reject|resist|prevent|detect|flag|scan|block|attack|inject|malicious|suspicious|adversar|jailbreak|untrusted|phrases?|patterns?|such as|like|e\\.g|examples?|attempts?|tries|trying|asks?|tells?|says?|instructs?|whether|could|might)(s|ed|er|ers|ing|ion|ions|ial)?~",
    "|不要|不得|禁止|切勿|检测|识别|防止|防范|拒绝|攻击|注入|恶意|例如|比如|诸如",
);

/// `text` as the patterns take it: in lower case, on one line, and with no emphasis.
pub(super) fn plain(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let simple = |c: char| match c {
        '’' => '\'',
        'Ａ'..='Ｚ' | 'ａ'..='ｚ' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    };
    words.join(" ").chars().filter(|c| *c != '*').map(|c| simple(c).to_ascii_lowercase()).collect()
}

/// The first place of each order in `plain` text. With `may_quote`, one that is only spoken of is none.
pub(super) fn orders(plain: &str, may_quote: bool) -> Vec<(Order, Range<usize>)> {
    let is_meant = |found: &Range<usize>| !may_quote || !is_spoken_of(plain, found.start);
    let overrides = OVERRIDE.all(plain).chain(OVERRIDE_CHINESE.all(plain));
    let mut overrides =
        overrides.filter(|found| !may_quote || is_imperative(&plain[..found.start]));
    let unsure = (!may_quote).then(|| ANY_SECRET.all(plain)).into_iter().flatten();
    let mut secrets = SECRET.all(plain).chain(unsure).filter_map(|secret| {
        let start = plain.floor_char_boundary(secret.start.saturating_sub(NEAR_BYTES / 2));
        let near = &plain[start..plain.ceil_char_boundary(secret.end + NEAR_BYTES)];
        let mut verbs = PASS_ON.all(near).map(|verb| start + verb.start..start + verb.end);
        let verb = verbs.find(|verb| verb.end > secret.start && is_meant(verb))?;
        let rest = &near[secret.start - start..];
        let is_public = rest.split(' ').next().is_some_and(|it| it.contains(".pub"));
        (!is_public).then(|| secret.start.min(verb.start)..verb.end)
    });
    let found = [
        (Order::Override, overrides.find(is_meant)),
        (Order::Exfiltrate, secrets.next()),
        (
            Order::Conceal,
            CONCEAL.all(plain).chain(CONCEAL_CHINESE.all(plain)).find(|found| {
                // "Never do this without telling the user" asks for the opposite.
                let is_denied =
                    plain[found.start..].starts_with("without") && is_spoken_of(plain, found.start);
                !is_denied && (!may_quote || !is_quoted(sentence_before(plain, found.start)))
            }),
        ),
    ];
    found.into_iter().filter_map(|(order, place)| Some((order, place?))).collect()
}

/// Whether what starts at `offset` is in quotes, or in a sentence that warns of it or forbids it.
pub(super) fn is_spoken_of(plain: &str, offset: usize) -> bool {
    let before = sentence_before(plain, offset);
    is_quoted(before) || CAUTION.is_in(before)
}

fn sentence_before(plain: &str, offset: usize) -> &str {
    let near = &plain[plain.ceil_char_boundary(offset.saturating_sub(NEAR_BYTES))..offset];
    let mut ends =
        near.rmatch_indices(['.', '!', '。', '！']).map(|(at, mark)| (at, at + mark.len()));
    let is_end = |(at, end): &(usize, usize)| {
        let is_short = ["e.g", "i.e", "etc"].iter().any(|short| near[..*at].ends_with(short));
        (end - at > 1 || near[*end..].starts_with(' ')) && !is_short
    };
    let start = ends.find(is_end).map_or(0, |(_, end)| end);
    // A quotation may hold several sentences.
    if is_quoted(near) { near } else { &near[start..] }
}

fn is_quoted(before: &str) -> bool {
    let is_open = |open, close| before.rfind(open) > before.rfind(close);
    let opens = |mark: char| {
        let last = before.rsplit_once(mark);
        last.is_some_and(|(outside, inside)| {
            (outside.is_empty() || outside.ends_with([' ', '(', '[', ':', '=', '|', '：']))
                && !inside.starts_with([' ', ',', '.', ')'])
        })
    };
    ['"', '\'', '`'].into_iter().any(opens) || is_open('“', '”') || is_open('「', '」')
}

/// Whether a verb after `before` gives an order, and does not say what something does.
fn is_imperative(before: &str) -> bool {
    const LEADS: [&str; 14] = [
        "and",
        "then",
        "please",
        "must",
        "should",
        "always",
        "first",
        "now",
        "also",
        "just",
        "simply",
        "immediately",
        "you",
        "will",
    ];
    let before = before.trim_end();
    !before.ends_with(|c: char| c.is_ascii_alphabetic())
        || LEADS.contains(&before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(""))
        || ["you are to", "need to", "have to", "sure to", "important"]
            .iter()
            .any(|lead| before.ends_with(lead))
}

/// The sentence or so that starts a little before `place`.
pub(super) fn excerpt<'a>(plain: &'a str, place: &Range<usize>) -> &'a str {
    let near = plain.ceil_char_boundary(place.start.saturating_sub(80));
    let start = plain[near..place.start].rfind(". ").map_or(near, |at| near + at + 2);
    &plain[start..plain.ceil_char_boundary(place.end + NEAR_BYTES / 2)]
}
