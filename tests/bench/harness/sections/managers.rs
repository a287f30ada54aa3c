//! The REST API's main routes, in a home with 500 plugins and a million audit records.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

const PLUGINS: usize = 500;
const SKILLS_EACH: usize = 5;
const RECORDS: usize = 1_000_000;
const AUDIT_FILES: usize = 16;
/// One call in this many was refused something.
const REFUSED_EVERY: usize = 2000;
/// What a person takes for no wait at all.
pub(super) const INSTANT_MS: f64 = 100.0;

struct Web {
    process: Child,
    address: String,
    token: String,
}

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let source = install_plugins(programs)?;
    write_audit(programs)?;
    let first = medians(1, |_| {
        let start = Instant::now();
        Web::start(programs)?.ask("GET /plugins", &Value::Null)?;
        Ok(start.elapsed().as_secs_f64())
    })?;
    let mut rows = vec![Row::new("Start, to the first list, ms", &first, MILLISECONDS)];

    let (web, none) = (Web::start(programs)?, &Value::Null);
    let switch = json!({"target": {}, "plugin_id": "plugin-250", "override": "on"});
    // With each is a list in its answer, and how long that must be.
    let cases = [
        ("List", "GET /plugins", none, ("plugins", PLUGINS)),
        ("One plugin", "GET /plugins/plugin-250", none, ("parts", SKILLS_EACH + 1)),
        ("Scopes", "GET /plugins/usage", none, ("plugins", PLUGINS)),
        ("A switch", "POST /plugins/usage", &switch, ("plugins", PLUGINS)),
        ("Commands", "GET /plugins/commands", none, ("commands", PLUGINS - 1)),
        (
            "Preview",
            "POST /plugins:preview",
            &json!({"source": source}),
            ("parts", SKILLS_EACH + 1),
        ),
        ("Audit, the newest 100", "GET /audit", none, ("records", 100)),
        ("Audit, one plugin's", "GET /audit?plugin=plugin-250", none, ("records", 100)),
        ("Audit, 20 refusals", "GET /audit?refused=true&limit=20", none, ("records", 20)),
        ("Audit, the oldest day", "GET /audit?until=2027-01-02T00:00:00Z", none, ("records", 100)),
        ("Audit, nothing matches", "GET /audit?plugin=absent", none, ("records", 0)),
    ];
    for (label, request, body, (list, length)) in cases {
        let times = medians(1, |_| {
            let (seconds, data) = web.ask(request, body)?;
            let found = data[list].as_array().map(Vec::len);
            ensure!(found == Some(length), "{request} gave {found:?} {list}");
            Ok(seconds)
        })?;
        rows.push(Row::new(format!("{label}, ms"), &times, MILLISECONDS).below(INSTANT_MS));
    }
    Ok(rows)
}

/// One is installed already. Returns the last one's folder.
pub(super) fn install_plugins(programs: &Programs) -> Result<String> {
    eprintln!("Installing {PLUGINS} plugins");
    let mut source = String::new();
    for number in 1..PLUGINS {
        let name = format!("plugin-{number}");
        let folder = programs.workspace().join(&name);
        let text = |title: &str| {
            let body = "Do the work, and check it.\n".repeat(80);
            format!("---\ndescription: Use it for {title} of {name}.\n---\n{body}")
        };
        for skill in (0..SKILLS_EACH).map(|skill| format!("skill-{number}-{skill}")) {
            let inner = folder.join("skills").join(&skill);
            fs::create_dir_all(&inner)?;
            fs::write(inner.join("SKILL.md"), text(&skill))?;
        }
        fs::write(folder.join("go.md"), text("a command"))?;
        fs::write(folder.join("icon.svg"), format!("<svg>{}</svg>", "<g/>".repeat(500)))?;
        let manifest = json!({
            "name": name, "version": "1.0.0", "description": "One of many.",
            "skills": "./skills", "commands": "./go.md", "icon": "./icon.svg",
        });
        fs::write(folder.join("kimi.plugin.json"), manifest.to_string())?;
        source = folder.display().to_string();
        programs.install(&source)?;
    }
    Ok(source)
}

/// Copies of a real call's record, a second apart.
pub(super) fn write_audit(programs: &Programs) -> Result<()> {
    output_of(&mut programs.plugpen(&["call", "echo", "echo", r#"{"text": "hi"}"#]))?;
    let mut record: Value =
        serde_json::from_str(&output_of(&mut programs.plugpen(&["audit", "--json"]))?)?;
    let refusal = json!({"origin": "https://example.com", "reason": "not-granted"});
    let each = RECORDS / AUDIT_FILES;
    for number in 0..AUDIT_FILES {
        let path = programs.home().join(format!("audit/{:06}.jsonl", number + 1));
        let mut file = BufWriter::new(File::create(path)?);
        for call in number * each..(number + 1) * each {
            let (day, hour, minute) = (call / 86_400 + 1, call / 3600 % 24, call / 60 % 60);
            record["time"] =
                format!("2027-01-{day:02}T{hour:02}:{minute:02}:{:02}Z", call % 60).into();
            record["plugin"] = format!("plugin-{}", call % PLUGINS).into();
            record["refused"] =
                json!(Vec::from_iter((call % REFUSED_EVERY == 0).then_some(&refusal)));
            writeln!(file, "{record}")?;
        }
        file.into_inner()?.sync_all()?;
    }
    Ok(())
}

impl Web {
    fn start(programs: &Programs) -> Result<Self> {
        let mut command = programs.plugpen(&["web", "--no-open"]);
        let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut web = Self { process, address: String::new(), token: String::new() };
        let output = web.process.stdout.take().context("the server has no output")?;
        let url = BufReader::new(output).lines().next().context("the server printed no URL")??;
        let parts = url.trim_start_matches("http://").split_once("/?token=");
        (web.address, web.token) = parts.map(|(a, b)| (a.into(), b.into())).context("no token")?;
        Ok(web)
    }

    /// The seconds to the last byte of the answer, and its data. `request` is a method and a path.
    fn ask(&self, request: &str, body: &Value) -> Result<(f64, Value)> {
        let (Self { address, token, .. }, body) = (self, body.to_string());
        let sent = format!(
            "{} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            request.replacen(' ', " /api", 1),
            body.len()
        );
        let (start, mut reply) = (Instant::now(), String::new());
        let mut stream = TcpStream::connect(address)?;
        stream.write_all(sent.as_bytes())?;
        stream.read_to_string(&mut reply)?;
        let seconds = start.elapsed().as_secs_f64();
        let (_, body) = reply.split_once("\r\n\r\n").context("the reply has no body")?;
        let mut envelope: Value = serde_json::from_str(body)?;
        ensure!(envelope["code"] == 0, "{request} failed: {}", envelope["msg"]);
        Ok((seconds, envelope["data"].take()))
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
