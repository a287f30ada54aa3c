//! Makes a project's component with its language's toolchain.

mod componentizer;
mod program;
mod rust;

use anyhow::{Result, bail};
use plugpen_host::Host;
use plugpen_host::authoring::Built;
use plugpen_manifest::Extension;

use crate::{Language, Project};

/// What a component is built for. Only Rust tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Speed and size.
    Release,
    /// A short wait, and traps that can be traced to their lines.
    Development,
}

impl Project {
    /// Builds the component, and writes its definitions into the manifest. A folder with no project
    /// file may hold a component that some other toolchain made. `None` if the plugin has no code.
    pub async fn build(&self, host: &Host, profile: Profile) -> Result<Option<Built>> {
        let artifact = match (self.language()?, self.component()?) {
            (Some(Language::Rust), _) => rust::build(&self.folder, profile).await?,
            (Some(language), _) => componentizer::build(self, language).await?,
            (None, Some(component)) if component.is_file() => component,
            (None, Some(component)) => bail!(
                "{} is missing, and the folder has no Cargo.toml, package.json or pyproject.toml to build it from",
                component.display()
            ),
            (None, None) => return Ok(None),
        };
        Ok(Some(host.define(&self.folder, &artifact).await?))
    }

    /// Like [`build`](Self::build), but gives no component to a plugin whose manifest has none.
    pub async fn refresh(&self, host: &Host, profile: Profile) -> Result<Option<Built>> {
        let manifest = self.manifest()?;
        let has_component = match manifest.is_null() {
            true => self.language()? == Some(Language::Rust),
            false => manifest.get(Extension::KEY).is_some(),
        };
        if has_component { self.build(host, profile).await } else { Ok(None) }
    }
}
