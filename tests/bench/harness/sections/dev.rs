//! From saving a Rust plugin's source under `plugpen dev` to a call that gives the new answer.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::Row;
use crate::rounds::medians;

const BUDGET_SECONDS: f64 = 3.0;
/// The first build compiles every library.
const PATIENCE: Duration = Duration::from_secs(600);
const SDK: &str = "plugpen-sdk = { path = \".plugpen-build/sdk\" }";

/// Each is the libraries, and an expression that uses them on `name`.
const PLUGINS: [(&str, &str, &str); 2] =
    [("A new plugin", "", "name"), ("One with `regex` and HTTP", "regex = \"1\"", USES_LIBRARIES)];
const USES_LIBRARIES: &str = r#"match regex::Regex::new("^https?:")?.is_match(&name) {
    true => plugpen_sdk::http::get(name)?.text()?,
    false => name,
}"#;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (index, (label, libraries, expression)) in PLUGINS.into_iter().enumerate() {
        let name = format!("saved-{index}");
        let folder = programs.workspace().join(&name);
        output_of(programs.plugpen(&["new"]).arg(&folder))?;
        let project = fs::read_to_string(folder.join("Cargo.toml"))?;
        fs::write(folder.join("Cargo.toml"), project.replace(SDK, &format!("{SDK}\n{libraries}")))?;

        let mut dev = programs.for_authors("dev", &folder);
        let _dev = Running(dev.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let mut version = 0;
        let times = medians(1, |_| {
            version += 1;
            save_and_call(programs, &name, &folder, expression, version)
        })?;
        rows.push(Row::new(format!("{label}, s"), &times, 1.0).below(BUDGET_SECONDS));
    }
    Ok(rows)
}

fn save_and_call(
    programs: &Programs,
    name: &str,
    folder: &Path,
    expression: &str,
    version: usize,
) -> Result<f64> {
    let source = format!(
        "/// Greet somebody.
        #[plugpen_sdk::tool]
        fn greet(name: String) -> plugpen_sdk::Result<String> {{
            Ok(format!(\"version {version} greets {{}}\", {expression}))
        }}
        plugpen_sdk::export!(greet);"
    );
    let start = Instant::now();
    fs::write(folder.join("src/lib.rs"), source)?;
    let mut call = programs.plugpen(&["call", name, "greet", r#"{"name": "you"}"#]);
    while call.output()?.stdout != format!("version {version} greets you\n").as_bytes() {
        ensure!(start.elapsed() < PATIENCE, "`plugpen dev` did not install {}", folder.display());
        sleep(Duration::from_millis(50));
    }
    Ok(start.elapsed().as_secs_f64())
}
