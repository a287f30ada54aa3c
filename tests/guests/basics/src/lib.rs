//! A tool for each ordinary thing that a call can do.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use plugpen_sdk::{
    Content, Image, Json, ReadFile, ReadFolder, Result, WriteFile, bail, export, log, progress,
    tool,
};

/// Return the text, once or several times.
#[tool]
fn echo(text: String, #[schemars(range(min = 1))] times: Option<u32>) -> String {
    text.repeat(times.unwrap_or(1) as usize)
}

/// Fail with this message.
#[tool]
fn fail(message: String) -> Result<()> {
    bail!(message)
}

/// Return a caption, and these bytes as a PNG image.
#[tool]
fn picture(bytes: Vec<u8>) -> Vec<Content> {
    vec!["A picture:".into(), Image::png(bytes).into()]
}

/// Report each step as progress.
#[tool]
fn report(steps: Vec<String>) -> &'static str {
    for (index, step) in steps.iter().enumerate() {
        progress(step, index as f32 * 10.0);
    }
    "reported"
}

/// Write the text to the log, to standard output and to standard error.
#[tool]
fn print(text: String) -> &'static str {
    log::warn(format!("logged {text}"));
    println!("{text}");
    eprintln!("complained {text}");
    "printed"
}

/// Count the calls that this instance has had.
#[tool]
fn count_calls() -> String {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    (CALLS.fetch_add(1, Ordering::Relaxed) + 1).to_string()
}

/// Return the environment variables, the program's arguments and standard input.
#[tool]
fn surroundings() -> Result<Json<Vec<String>>> {
    let variables = std::env::vars().map(|(name, value)| format!("{name}={value}"));
    let input = std::io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    Ok(Json(variables.chain(std::env::args()).chain(input).collect()))
}

/// Read `instead` if it is given, and otherwise the file.
#[tool]
fn read(file: Option<ReadFile>, instead: Option<String>) -> Result<String> {
    Ok(match (instead, file) {
        (Some(path), _) => fs::read_to_string(path)?,
        (None, Some(file)) => fs::read_to_string(file)?,
        (None, None) => "no file".into(),
    })
}

/// Read a file beneath the folder.
#[tool]
fn read_beneath(folder: ReadFolder, path: String) -> Result<String> {
    Ok(fs::read_to_string(folder.join(path))?)
}

/// Write the text to `instead` if it is given, and otherwise to the file.
#[tool]
fn write(file: WriteFile, text: String, instead: Option<String>) -> Result<()> {
    Ok(fs::write(instead.map_or(file.to_path_buf(), Into::into), text)?)
}

/// Write to a file that was given only for reading.
#[tool]
fn overwrite(file: ReadFile) -> Result<()> {
    Ok(fs::write(file, "overwritten")?)
}

export!(
    echo,
    fail,
    picture,
    report,
    print,
    count_calls,
    surroundings,
    read,
    read_beneath,
    write,
    overwrite
);
