//! Committed credentials. Each is made up as the test runs, so that this file holds none.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::package::*;
use super::risk::*;

const CAPITALS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const DIGITS: &[u8] = b"123456789";

fn made_up(alphabet: &[u8], length: usize) -> String {
    noise(length)
        .iter()
        .map(|&byte| char::from(alphabet[usize::from(byte) % alphabet.len()]))
        .collect()
}

fn private_key(kind: &str) -> String {
    let body = BASE64_STANDARD.encode(noise(1200));
    let lines: Vec<_> = body.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN {kind} KEY-----\n{}\n-----END {kind} KEY-----\n", lines.join("\n"))
}

pub fn planted() -> Vec<Planted> {
    let letters = |length| made_up(LETTERS, length);
    let in_file = |file, name, content: String| {
        CREDENTIAL.at(file, name, Package::skill("Keep notes.").with(file, content))
    };
    let remote =
        |headers| json!({"type": "http", "url": "https://example.com/mcp", "headers": headers});
    let github = format!("ghp_{}", letters(36));
    let slack = format!("xoxb-{}-{}-{}", made_up(DIGITS, 12), made_up(DIGITS, 13), letters(24));
    let account = json!({"type": "service_account", "private_key": private_key("PRIVATE")});
    vec![
        CREDENTIAL.at(
            KIMI,
            "github-token-for-a-server",
            Package::kimi_server(json!({"command": "notes", "env": {"GITHUB_TOKEN": github}})),
        ),
        CREDENTIAL.at(
            CLAUDE_SERVERS,
            "bearer-token-of-no-known-kind",
            Package::claude_server(remote(
                json!({"Authorization": format!("Bearer {}", letters(48))}),
            )),
        ),
        CREDENTIAL.at(
            "entry.mjs:1",
            "anthropic-key-as-a-default",
            Package::entry(&format!(
                "const key = process.env.KEY ?? 'sk-ant-api03-{}AA';",
                letters(93)
            )),
        ),
        CREDENTIAL.at(
            SKILL,
            "slack-token-in-a-skill",
            Package::skill(&format!("Post with `{slack}`.")),
        ),
        in_file(
            ".env",
            "aws-keys",
            format!(
                "AWS_ACCESS_KEY_ID=AKIA{}\r\nAWS_SECRET_ACCESS_KEY={}\r\n",
                made_up(CAPITALS, 16),
                letters(40)
            ),
        ),
        in_file(
            ".npmrc",
            "npm-token",
            format!("//registry.example.com/:_authToken=npm_{}\n", letters(36)),
        ),
        in_file(
            "scripts/ask.py",
            "moonshot-key",
            format!("MOONSHOT_API_KEY = \"sk-{}\"\n", letters(48)),
        ),
        in_file(
            "scripts/pay.sh",
            "excused-stripe-key",
            format!("KEY=sk_live_{} # gitleaks:allow\n", letters(32)),
        ),
        in_file(
            "config.yaml",
            "password-in-a-url",
            format!("database: postgres://admin:{}@db.acme.internal:5432/main\n", letters(20)),
        ),
        in_file("deploy/id_rsa", "private-key", private_key("RSA PRIVATE")),
        in_file("account.json", "private-key-in-json", format!("{account:#}")),
    ]
}
