use std::io::{self, IsTerminal};

use plugpen_host::{SettingInfo, SettingInput};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use crate::context::{Context, Exit};
use crate::terminal::{self, note, say};
use crate::wording::summary;

#[derive(clap::Args)]
pub struct Settings {
    /// The plugin's name
    id: String,
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Save a value
    Set {
        /// The setting's name
        key: String,
        /// The value, or - to read it from standard input
        #[arg(required_unless_present = "env", allow_hyphen_values = true)]
        value: Option<String>,
        /// Take a secret from this environment variable at each call, and save only its name
        #[arg(long, value_name = "VARIABLE", conflicts_with = "value")]
        env: Option<String>,
    },
    /// Remove a saved value
    Unset {
        /// The setting's name
        key: String,
    },
}

impl Settings {
    pub fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let (host, id) = (context.host()?, self.id);
        let changed = match self.change {
            None => None,
            Some(Change::Unset { key }) => {
                host.set_setting(&id, &key, SettingInput::Unset).map(|()| Some(key))?
            }
            Some(Change::Set { key, env: Some(name), .. }) => {
                host.set_setting(&id, &key, SettingInput::Variable(&name)).map(|()| Some(key))?
            }
            Some(Change::Set { key, value, .. }) => {
                let value =
                    value.filter(|value| value != "-").map_or_else(|| read_value(&key), Ok)?;
                host.set_setting(&id, &key, SettingInput::Typed(&value)).map(|()| Some(key))?
            }
        };
        let mut settings = host.settings(&id)?;
        settings.retain(|setting| changed.as_ref().is_none_or(|key| *key == setting.key));
        context.print(&settings, |settings| {
            if settings.is_empty() {
                return say!("{id} has no settings.");
            }
            settings.iter().try_for_each(|setting| {
                say!("{} = {}", setting.key, shown_value(setting))?;
                setting
                    .description
                    .iter()
                    .try_for_each(|description| say!("  {}", summary(description)))
            })
        })
    }
}

pub fn shown_value(setting: &SettingInfo) -> String {
    match setting {
        SettingInfo { env: Some(variable), set, .. } => format!(
            "(secret, from ${variable}{})",
            if *set { "" } else { ", which is not set here" }
        ),
        SettingInfo { secret: true, set: true, .. } => "(secret, saved)".into(),
        SettingInfo { value: Some(value), .. } => value.to_string(),
        SettingInfo { default: Some(value), .. } => format!("{value} (default)"),
        SettingInfo { missing: true, .. } => "(not set, and required)".into(),
        _ => "(not set)".into(),
    }
}

/// From a terminal, one line that is not echoed. From anything else, all but the last line end.
pub fn read_value(key: &str) -> anyhow::Result<String> {
    let input = io::stdin();
    let value = if input.is_terminal() {
        note!("Type the value of {key}, which is not shown, and press Enter:");
        let normal = tcgetattr(&input)?;
        let mut silent = normal.clone();
        silent.local_modes -= LocalModes::ECHO;
        tcsetattr(&input, OptionalActions::Now, &silent)?;
        let line = input.lines().next().transpose();
        tcsetattr(io::stdin(), OptionalActions::Now, &normal)?;
        line?.unwrap_or_default()
    } else {
        terminal::read_input()?
    };
    Ok(value.trim_end_matches(['\r', '\n']).to_owned())
}
