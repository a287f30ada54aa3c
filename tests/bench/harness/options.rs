//! The benchmark's command line. The Makefile's header explains each option.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::sections::{SECTIONS, Section};

pub struct Options {
    pub plugpen: PathBuf,
    pub sections: Vec<&'static Section>,
    /// Goes before `plugpen serve`. Empty for no wrapper.
    pub wrapper: Vec<String>,
    /// Starts a third echo server. Empty for none.
    pub other: Vec<String>,
    pub other_tool: String,
    pub other_argument: String,
    /// How many the `im` section records for its last figure of memory.
    pub messages: u64,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            plugpen: "target/release/plugpen".into(),
            sections: Vec::new(),
            wrapper: Vec::new(),
            other: Vec::new(),
            other_tool: "echo".into(),
            other_argument: "text".into(),
            messages: 100_000,
        };
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().context(format!("{argument} needs a value"));
            match argument.as_str() {
                // Cargo adds this one.
                "--bench" => {}
                "--plugpen" => options.plugpen = value()?.into(),
                "--wrap" => options.wrapper = words(&value()?)?,
                "--other" => options.other = words(&value()?)?,
                "--other-tool" => options.other_tool = value()?,
                "--other-argument" => options.other_argument = value()?,
                "--messages" => options.messages = value()?.parse()?,
                name => options.sections.push(section(name)?),
            }
        }
        if options.sections.is_empty() {
            options.sections.extend(SECTIONS);
        }
        Ok(options)
    }
}

fn words(command_line: &str) -> Result<Vec<String>> {
    shlex::split(command_line).with_context(|| format!("unbalanced quotes in `{command_line}`"))
}

fn section(name: &str) -> Result<&'static Section> {
    let Some(section) = SECTIONS.iter().find(|section| section.name == name) else {
        let names: Vec<_> = SECTIONS.iter().map(|section| section.name).collect();
        bail!("`{name}` is no option, nor one of: {}", names.join(", "));
    };
    Ok(section)
}
