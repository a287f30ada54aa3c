//! Write a plugpen plugin as ordinary Rust functions.
//!
//! ```
//! use plugpen_sdk::{ReadFile, Result, export, tool};
//!
//! /// Count a file's lines.
//! #[tool]
//! fn count(/** The file to count. */ file: ReadFile) -> Result<String> {
//!     Ok(std::fs::read_to_string(file)?.lines().count().to_string())
//! }
//!
//! export!(count);
//! # fn main() {}
//! ```
//!
//! A plugin is a `cdylib`. `plugpen build` compiles it for `wasm32-wasip2` and writes its tools,
//! [`hooks`], [`history`] sources, [`im`] adapters and [`media`] providers into the manifest.
//! It also compiles natively, where a test calls them like any other function.

mod access;
mod context;
pub mod fs;
pub mod history;
pub mod hooks;
#[cfg(feature = "http")]
pub mod http;
pub mod im;
pub mod log;
pub mod media;
pub mod messages;
mod output;
#[allow(missing_docs, reason = "only the macros use these fields")]
mod plugin;
mod schema;
mod settings;
mod text;
pub mod websocket;

pub use access::{NewFolder, ReadFile, ReadFolder, ReadWriteFile, WriteFile, WriteFolder};
pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use context::progress;
pub use fs::{package_dir, storage_dir};
pub use output::{Content, Image, ImageFormat, Json, Output};
pub use plugpen_sdk_macros::{export, hook, tool};
pub use settings::{RevealedSecret, Secret, settings};
pub use {schemars, serde, serde_json};

/// Whether there is a host to call. In a native test there is none.
const IN_SANDBOX: bool = cfg!(target_arch = "wasm32");

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::history::definition::{Definition, Sources};
    pub use crate::hooks::definition::{Hook, Hooks, describe_settings, parse_payload};
    pub use crate::im::exported::{Adapters, Registration};
    pub use crate::media::exported::{Maker, Providers};
    pub use crate::plugin::{Plugin, Tool, parse_arguments};
    pub use crate::schema::schema_of;

    pub mod bindings {
        wit_bindgen::generate!({
            path: "wit",
            world: "tool-plugin",
            additional_derives: [PartialEq, Eq],
            pub_export_macro: true,
            export_macro_name: "export_component",
        });
    }

    pub mod hook_bindings {
        wit_bindgen::generate!({
            path: "wit",
            world: "hook-plugin",
            with: {
                "plugpen:plugin/context@0.1.0": super::bindings::plugpen::plugin::context,
                "plugpen:plugin/bulk@0.1.0": super::bindings::plugpen::plugin::bulk,
            },
            additional_derives: [PartialEq, Eq],
            pub_export_macro: true,
            export_macro_name: "export_hooks",
        });
    }

    pub mod source_bindings {
        wit_bindgen::generate!({
            path: "wit",
            world: "source-plugin",
            with: {
                "plugpen:plugin/context@0.1.0": super::bindings::plugpen::plugin::context,
                "plugpen:plugin/bulk@0.1.0": super::bindings::plugpen::plugin::bulk,
            },
            additional_derives: [PartialEq, Eq],
            pub_export_macro: true,
            export_macro_name: "export_sources",
        });
    }

    pub mod media_bindings {
        wit_bindgen::generate!({
            path: "wit",
            world: "media-plugin",
            with: {
                "plugpen:plugin/context@0.1.0": super::bindings::plugpen::plugin::context,
            },
            pub_export_macro: true,
            export_macro_name: "export_providers",
        });
    }

    pub mod extra_bindings {
        wit_bindgen::generate!({
            path: "wit",
            world: "extras",
            additional_derives: [PartialEq, Eq],
        });
    }

    pub mod im_bindings {
        wit_bindgen::generate!({
            path: "wit",
            world: "im-plugin",
            with: {
                "plugpen:plugin/context@0.1.0": super::bindings::plugpen::plugin::context,
                "plugpen:plugin/websocket@0.1.0": super::extra_bindings::plugpen::plugin::websocket,
            },
            additional_derives: [PartialEq, Eq],
            pub_export_macro: true,
            export_macro_name: "export_adapters",
        });
    }
}
