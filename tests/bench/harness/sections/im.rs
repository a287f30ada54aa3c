//! Receiving chat messages through the Telegram example, and through its Node twin.
//!
//! Each acknowledges a page only once plugpen has it on the disk, so the stand-in's clock times that.

mod bot_api;

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::machine::{memory_mib, processor_seconds};
use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;
use bot_api::{BotApi, CHAT};

pub const EXAMPLE: &str = "plugins-examples/telegram";
const TWIN: &str = "tests/bench/node/telegram";
/// Each with its bot's token.
const ADAPTERS: [(&str, &str); 3] = [
    ("telegram/bot", "token-of-telegram"),
    ("node-telegram/each", "each"),
    ("node-telegram/batch", "batch"),
];
const IDLE_CONNECTIONS: u32 = 8;
const IDLE_TIME: Duration = Duration::from_secs(10);
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// The daemon of a scratch home, which ends with this.
struct Daemon<'a> {
    programs: &'a Programs,
    api: BotApi,
}

pub fn run(programs: &Programs, options: &Options) -> Result<Vec<Row>> {
    let daemon = Daemon { programs, api: BotApi::start()? };
    let (ours, token) = ADAPTERS[0];
    daemon.configure("telegram")?;
    daemon.bind(ours)?;
    let process = daemon.json(&["daemon", "status"])?["pid"].as_u64();
    let process = process.context("the daemon is not running")? as u32;
    let memory = || {
        thread::sleep(SETTLING_TIME);
        memory_mib(process)
    };

    // These come before Node runs, whose memory would count as the daemon's.
    let with_one = memory()?;
    (0..IDLE_CONNECTIONS).try_for_each(|number| daemon.connect_copy(&format!("idle-{number}")))?;
    let added = (memory()? - with_one) / f64::from(IDLE_CONNECTIONS);
    let before = processor_seconds(process)?;
    thread::sleep(IDLE_TIME);
    let busy = processor_seconds(process)? - before;
    let idle = format!("{} idle connections in {IDLE_TIME:?}", IDLE_CONNECTIONS + 1);
    let mut rows = vec![
        Row::new("Daemon's memory with one idle connection, MiB", &[with_one], 1.0),
        Row::new("Added by each further one, of another plugin, MiB", &[added], 1.0).below(2.0),
        Row::new(format!("Processor time of {idle}, ms"), &[busy], MILLISECONDS),
    ];
    for number in 0..IDLE_CONNECTIONS {
        daemon.run(&["im", "disconnect", &format!("idle-{number}/bot")])?;
    }
    for total in [options.messages / 10, options.messages] {
        daemon.api.stream(token, total - daemon.api.posted(token))?;
        rows.push(Row::new(
            format!("Daemon's memory after {total} messages, MiB"),
            &[memory()?],
            1.0,
        ));
    }

    daemon.run(&["install", TWIN, "--trust", "--enable"])?;
    daemon.run(&["settings", "node-telegram", "set", "server", &daemon.api.origin])?;
    ADAPTERS[1..].iter().try_for_each(|(adapter, _)| daemon.bind(adapter))?;
    let count = (options.messages / 20).max(1);
    let rates = medians(3, |turn| Ok(count as f64 / daemon.api.stream(ADAPTERS[turn].1, count)?))?;
    daemon.check_records()?;
    rows.extend([
        Row::new("Messages recorded a second", &rates[..1], 1.0).above(2000.0),
        Row::new("The same; Node awaits each emit", &rates[..2], 1.0).at_least(2.0),
        Row::new("The same; Node awaits a page of emits", &[rates[0], rates[2]], 1.0).at_least(2.0),
    ]);
    Ok(rows)
}

impl Daemon<'_> {
    fn run(&self, arguments: &[&str]) -> Result<()> {
        output_of(&mut self.programs.plugpen(arguments)).map(drop)
    }

    fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&output_of(self.programs.plugpen(arguments).arg("--json"))?)?)
    }

    fn configure(&self, plugin: &str) -> Result<()> {
        self.run(&["settings", plugin, "set", "server", &self.api.origin])?;
        self.run(&["settings", plugin, "set", "token", &format!("token-of-{plugin}")])
    }

    fn bind(&self, adapter: &str) -> Result<()> {
        self.run(&["im", "connect", adapter])?;
        let session = adapter.replace('/', "-");
        let options = ["--scope", "chat", "--policy", "record", "--session", &session];
        self.run(&[&["im", "bind", adapter, CHAT], &options[..]].concat())
    }

    /// A plugin has one account, so another account is the example under another name.
    fn connect_copy(&self, name: &str) -> Result<()> {
        let folder = self.programs.workspace().join(name);
        fs::create_dir(&folder)?;
        fs::copy(format!("{EXAMPLE}/plugin.wasm"), folder.join("plugin.wasm"))?;
        let mut manifest: Value =
            serde_json::from_slice(&fs::read(format!("{EXAMPLE}/kimi.plugin.json"))?)?;
        manifest["name"] = name.into();
        fs::write(folder.join("kimi.plugin.json"), manifest.to_string())?;
        self.programs.install(&folder.to_string_lossy())?;
        self.configure(name)?;
        self.run(&["im", "connect", &format!("{name}/bot")])
    }

    fn check_records(&self) -> Result<()> {
        let listed = self.json(&["im", "list"])?;
        for (adapter, token) in ADAPTERS {
            let status = listed.as_array().into_iter().flatten().find(|it| it["id"] == adapter);
            let recorded = &status.context("an adapter is not listed")?["bindings"][0]["messages"];
            let posted = self.api.posted(token);
            ensure!(*recorded == posted, "{adapter} has recorded {recorded} of {posted} messages");
        }
        Ok(())
    }
}

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.run(&["daemon", "stop"]) {
            eprintln!("{error:#}");
        }
    }
}
