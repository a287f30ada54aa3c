//! The forms of well-known providers' tokens.

use std::ops::RangeInclusive;

use super::randomness::is_placeholder;
use super::{Credential, Secrecy, run};

/// Google's keys mostly just name the project of a client. One for its models is a secret.
const MODEL_WORDS: [&str; 5] = ["gemini", "generative", "genai", "aiplatform", "google_api_key"];
const WEB_PAGE_WORDS: [&str; 3] = ["firebase", "authdomain", "maps.google"];

pub(super) struct Provider {
    pub prefix: &'static str,
    /// What its body may hold beside letters and digits.
    marks: &'static str,
    length: RangeInclusive<usize>,
    what: &'static str,
}

const fn form(
    prefix: &'static str,
    marks: &'static str,
    length: RangeInclusive<usize>,
    what: &'static str,
) -> Provider {
    Provider { prefix, marks, length, what }
}

/// Lengths are looser than today's, as providers lengthen their tokens.
#[rustfmt::skip]
pub(super) static PROVIDERS: [Provider; 41] = [
    form("AKIA", "", 16..=16, "an AWS access key"),
    form("ASIA", "", 16..=16, "an AWS access key"),
    form("AIza", "_-", 35..=35, "a Google API key"),
    form("GOCSPX-", "_-", 28..=28, "a Google OAuth client's secret"),
    form("ghp_", "", 30..=255, "a GitHub token"),
    form("gho_", "", 30..=255, "a GitHub token"),
    form("ghu_", "", 30..=255, "a GitHub token"),
    form("ghs_", "", 30..=255, "a GitHub token"),
    form("ghr_", "", 30..=255, "a GitHub token"),
    form("github_pat_", "_", 60..=255, "a GitHub token"),
    form("glpat-", "_-", 20..=300, "a GitLab token"),
    form("sk-ant-", "_-", 40..=255, "an Anthropic API key"),
    form("sk-proj-", "_-", 40..=255, "an OpenAI API key"),
    form("sk-svcacct-", "_-", 40..=255, "an OpenAI API key"),
    form("sk-admin-", "_-", 40..=255, "an OpenAI API key"),
    form("sk-", "", 32..=100, "a model provider's API key"),
    form("pplx-", "", 48..=48, "a Perplexity API key"),
    form("hf_", "", 34..=40, "a Hugging Face token"),
    form("xoxb-", "-", 30..=255, "a Slack token"),
    form("xoxp-", "-", 30..=255, "a Slack token"),
    form("xapp-", "-", 30..=255, "a Slack token"),
    form("hooks.slack.com/services/", "/", 40..=60, "a Slack webhook"),
    form("sk_live_", "", 20..=255, "a Stripe key"),
    form("rk_live_", "", 20..=255, "a Stripe key"),
    form("sk_test_", "", 20..=255, "a Stripe test key"),
    form("npm_", "", 36..=36, "an npm token"),
    form("pypi-AgE", "_-", 60..=1000, "a PyPI token"),
    form("rubygems_", "", 48..=48, "a RubyGems key"),
    form("SG.", "_-.", 66..=67, "a SendGrid key"),
    form("dop_v1_", "", 64..=64, "a DigitalOcean token"),
    form("shpat_", "", 32..=32, "a Shopify token"),
    form("lin_api_", "", 40..=40, "a Linear key"),
    form("ntn_", "", 46..=46, "a Notion token"),
    form("dapi", "", 32..=32, "a Databricks token"),
    form("dp.pt.", "", 43..=43, "a Doppler token"),
    form("glsa_", "_", 41..=41, "a Grafana token"),
    form("PMAK-", "-", 59..=59, "a Postman key"),
    form("sntryu_", "", 64..=64, "a Sentry token"),
    form("hvs.", "_-", 90..=120, "a Vault token"),
    form("ops_eyJ", "+/=", 250..=2000, "a 1Password token"),
    form("AGE-SECRET-KEY-1", "", 58..=58, "an age key"),
];

impl Provider {
    /// The token whose prefix is at `start`.
    pub fn token(&self, content: &[u8], start: usize) -> Option<Credential> {
        let is_word = |c: &u8| c.is_ascii_alphanumeric();
        // After `\n` in a string, a word starts too.
        if matches!(&content[..start], [.., first, last] if is_word(last) && *first != b'\\') {
            return None;
        }
        let from = start + self.prefix.len();
        let body = run(content, from, self.length.end() + 1, |c| {
            is_word(c) || self.marks.as_bytes().contains(c)
        });
        let end = from + body.len();
        let has = |class: fn(&u8) -> bool| body.iter().any(class);
        let is_varied = match self.prefix {
            "AKIA" | "ASIA" => !has(u8::is_ascii_lowercase),
            _ => {
                has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
                    || has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase)
            }
        };
        if !self.length.contains(&body.len()) || !is_varied || is_placeholder(body) {
            return None;
        }
        let near = &content[start.saturating_sub(200)..content.len().min(end + 200)];
        let has_word =
            |text: &[u8], word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
        let is_near = |word| has_word(&near.to_ascii_lowercase(), word);
        // Any four letters turn up in a long stretch of Base64.
        let is_encoded = matches!(content[..start].last(), Some(b'+' | b'/'))
            && matches!(content.get(end), Some(b'+' | b'/'));
        let secrecy = match self.prefix {
            // A signed link shows the key's id, and not its secret.
            "AKIA" | "ASIA"
                if has_word(near, "X-Amz-Credential") || has_word(near, "AWSAccessKeyId=") =>
            {
                return None;
            }
            "AIza" if MODEL_WORDS.into_iter().any(is_near) => Secrecy::Secret,
            "AIza" if WEB_PAGE_WORDS.into_iter().any(is_near) => Secrecy::Doubtful,
            "AIza" => Secrecy::OftenShipped,
            // Those of installed programs are public by design.
            "GOCSPX-" | "sk_test_" => Secrecy::Doubtful,
            _ => Secrecy::Secret,
        };
        let (secret, public_bytes) = (start..end, self.prefix.len());
        (!is_encoded).then(|| Credential { secret, public_bytes, what: self.what.into(), secrecy })
    }
}
