//! The manifest parser and its pure checks. Nothing here opens a connection.

mod addresses;
mod diagnostics;
mod generated;
mod origins;
mod packages;
mod text;

use plugpen_manifest::{Diagnostics, Manifest, ManifestFile};

fn parse(bytes: &[u8]) -> Result<Manifest, Diagnostics> {
    ManifestFile::parse("kimi.plugin.json".into(), bytes)?.try_into()
}

/// A manifest with every key under `x-plugpen`.
const COMPLETE: &str = include_str!("ui/complete.json");
