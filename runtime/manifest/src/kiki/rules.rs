//! What each definition must satisfy beyond its shape. The numbers are Kiki's.

use serde::de::DeserializeOwned;

use super::Kiki;
use super::definitions::*;
use crate::SettingType;
use crate::fields::MAX_ITEMS;
use crate::files::Files;

const MAX_PANEL_BYTES: u64 = 256 << 10;
const MAX_ASSETS: usize = 30;
const MAX_ASSET_BYTES: u64 = 512 << 10;
const MAX_THEME_BYTES: u64 = 64 << 10;
const MAX_INBOUND_BYTES: u32 = 8 << 20;
const MAX_SEND_INTERVAL_MS: u16 = 60_000;
const MAX_MEDIA_CAPABILITIES: usize = 100;

/// An item of one of `x-kiki`'s lists.
pub(crate) trait Definition: DeserializeOwned {
    /// How many a plugin may have.
    const LIMIT: usize = MAX_ITEMS;

    /// What no other item of its list may share.
    fn id(&self) -> &str;

    /// `kiki` holds the parts that were read before this one.
    fn check(&self, _kiki: &Kiki, _files: Files) -> Result<(), String> {
        Ok(())
    }
}

fn require(holds: bool, problem: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

impl Definition for NodeTool {
    const LIMIT: usize = crate::extension::MAX_TOOLS;

    fn id(&self) -> &str {
        self.name.as_str()
    }

    fn check(&self, _: &Kiki, _: Files) -> Result<(), String> {
        require(!self.description.is_empty(), "has an empty \"description\"")
    }
}

impl Definition for Panel {
    fn id(&self) -> &str {
        &self.id
    }

    fn check(&self, kiki: &Kiki, files: Files) -> Result<(), String> {
        require(kiki.permissions.ui_panel, "needs \"uiPanel\": true under \"permissions\"")?;
        require(self.assets.len() <= MAX_ASSETS, format!("has over {MAX_ASSETS} assets"))?;
        files.check_file(&self.path, &["html"], MAX_PANEL_BYTES)?;
        self.assets.iter().try_for_each(|asset| {
            files.check_file(asset, &["js", "css", "svg", "png", "webp"], MAX_ASSET_BYTES)
        })
    }
}

impl Definition for InlineCommand {
    fn id(&self) -> &str {
        &self.name
    }
}

impl Definition for Theme {
    fn id(&self) -> &str {
        &self.id
    }

    fn check(&self, _: &Kiki, files: Files) -> Result<(), String> {
        files.check_file(&self.path, &["json"], MAX_THEME_BYTES)
    }
}

impl Definition for ImAdapter {
    const LIMIT: usize = 20;

    fn id(&self) -> &str {
        &self.id
    }

    fn check(&self, _: &Kiki, _: Files) -> Result<(), String> {
        self.check_alone()
    }
}

impl ImAdapter {
    /// The rules are the same under `x-plugpen`.
    pub(crate) fn check_alone(&self) -> Result<(), String> {
        require(self.inbound || self.outbound, "is neither inbound nor outbound")?;
        require(!self.inbound || self.listener_realm.is_some(), "needs a \"listenerRealm\"")?;
        require(
            self.max_inbound_bytes.get() <= MAX_INBOUND_BYTES,
            format!("has \"maxInboundBytes\" over {MAX_INBOUND_BYTES}"),
        )?;
        require(
            self.min_send_interval_ms <= Some(MAX_SEND_INTERVAL_MS),
            format!("has \"minSendIntervalMs\" over {MAX_SEND_INTERVAL_MS}"),
        )?;
        require(
            self.media_capabilities.len() <= MAX_MEDIA_CAPABILITIES,
            format!("has over {MAX_MEDIA_CAPABILITIES} \"mediaCapabilities\""),
        )
    }
}

impl Definition for SessionSource {
    const LIMIT: usize = 20;

    fn id(&self) -> &str {
        &self.id
    }
}

impl Definition for MediaProvider {
    const LIMIT: usize = 1000;

    fn id(&self) -> &str {
        &self.id
    }

    fn check(&self, kiki: &Kiki, _: Files) -> Result<(), String> {
        require(!self.kinds.is_empty(), "has no \"kinds\"")?;
        let Some(wanted) = &self.connection_setting else { return Ok(()) };
        let declared = kiki.settings.properties.iter().any(|(name, setting)| {
            let prefix = name.strip_suffix(wanted);
            setting.kind == SettingType::String
                && prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with("__"))
        });
        require(declared, format!("names {wanted:?}, which is not a string setting"))
    }
}

impl Definition for MediaSource {
    const LIMIT: usize = 1000;

    fn id(&self) -> &str {
        &self.id
    }

    fn check(&self, kiki: &Kiki, _: Files) -> Result<(), String> {
        let prefix = &*self.settings_prefix;
        require(prefix.ends_with("__"), "must have a \"settingsPrefix\" that ends in \"__\"")?;
        require(!self.provider_ids.is_empty(), "has no \"providerIds\"")?;
        self.provider_ids.iter().try_for_each(|id| kiki.check_provider(id))?;
        self.required.iter().map(|name| format!("{prefix}{name}")).try_for_each(|name| {
            require(
                kiki.settings.properties.contains_key(&name),
                format!("needs the setting {name:?}"),
            )
        })
    }
}

impl Definition for Prerequisite {
    const LIMIT: usize = 32;

    fn id(&self) -> &str {
        &self.id
    }
}

impl Kiki {
    pub(super) fn check_provider(&self, id: &str) -> Result<(), String> {
        let declared = self.media_providers.iter().any(|provider| provider.id() == id);
        require(declared, format!("{id:?} is not under \"mediaProviders\""))
    }
}
