use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value};

/// Something that a call uses up, and that a manifest may ask for more of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// All of the guest's memories together.
    Memory,
    /// The time from the start of a call to its end.
    Timeout,
    /// The result and, apart from that, all that the guest prints.
    Output,
    /// Bytes written to files, and the size that a file may be given.
    Write,
    /// Files and folders created.
    NewFiles,
    /// The size of the private folder, which outlasts the call.
    Storage,
    /// HTTP requests, with each redirect.
    Requests,
    /// HTTP bodies in both directions, after decompression.
    Transfer,
}

struct Rule {
    key: &'static str,
    unit: &'static str,
    default: u32,
    most: u32,
}

impl Limit {
    /// Every limit.
    pub const ALL: [Self; 8] = [
        Self::Memory,
        Self::Timeout,
        Self::Output,
        Self::Write,
        Self::NewFiles,
        Self::Storage,
        Self::Requests,
        Self::Transfer,
    ];

    const fn rule(self) -> Rule {
        let (key, unit, default, most) = match self {
            // Enough for a Python component with room to work. 32-bit Wasm ends at 4 GiB.
            Self::Memory => ("memoryMiB", "MiB of memory", 256, 4096),
            // Under the minute after which MCP clients commonly give up.
            Self::Timeout => ("timeoutSeconds", "s of time", 30, 3600),
            // Several screenshots, or far more text than a model can read.
            Self::Output => ("outputMiB", "MiB of output", 16, 256),
            // A large report, but not enough to fill a disk in one call.
            Self::Write => ("writeMiB", "MiB written to files", 256, 65_536),
            // A generated site or an unpacked project.
            Self::NewFiles => ("newFiles", "new files", 10_000, 1_000_000),
            // Caches and indexes, times many plugins, stay a small part of a home.
            Self::Storage => ("storageMiB", "MiB of storage", 64, 65_536),
            // Paging through a large API, but not flooding it.
            Self::Requests => ("requests", "HTTP requests", 1000, 100_000),
            // As much as a call may write.
            Self::Transfer => ("transferMiB", "MiB of HTTP bodies", 256, 65_536),
        };
        Rule { key, unit, default, most }
    }

    /// Its key under `x-plugpen.limits`.
    pub const fn key(self) -> &'static str {
        self.rule().key
    }

    /// The most that a manifest may ask for.
    pub const fn most(self) -> u32 {
        self.rule().most
    }

    /// What its number counts, to follow that number in a sentence.
    pub const fn unit(self) -> &'static str {
        self.rule().unit
    }
}

/// The value of every [`Limit`] for one plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Limits([u32; Limit::ALL.len()]);

impl Limits {
    /// The value, in the unit that the manifest uses.
    pub fn get(&self, limit: Limit) -> u32 {
        self.0[limit as usize]
    }

    /// The value of a limit that is stated in MiB, in bytes.
    pub fn bytes(&self, limit: Limit) -> u64 {
        u64::from(self.get(limit)) << 20
    }

    /// Says that a call reached `limit`, and how to raise it.
    pub fn reached(&self, limit: Limit) -> impl fmt::Display + use<> {
        let (value, Rule { key, unit, most, .. }) = (self.get(limit), limit.rule());
        fmt::from_fn(move |f| {
            write!(
                f,
                "reached its limit of {value} {unit}; the plugin's manifest can raise \
                 x-plugpen.limits.{key} up to {most}"
            )
        })
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self(Limit::ALL.map(|limit| limit.rule().default))
    }
}

impl TryFrom<Map<String, Value>> for Limits {
    type Error = String;

    fn try_from(written: Map<String, Value>) -> Result<Self, String> {
        let mut limits = Self::default();
        for (key, value) in written {
            let limit =
                Limit::ALL.into_iter().find(|limit| limit.key() == key).ok_or_else(|| {
                    format!(
                        "{key:?} is not a limit; use one of {}",
                        Limit::ALL.map(Limit::key).join(", ")
                    )
                })?;
            let most = limit.most();
            let number =
                value.as_f64().filter(|n| n.fract() == 0.0 && (1.0..=f64::from(most)).contains(n));
            let number = number.ok_or_else(|| {
                format!("{key} is {value}; write a whole number from 1 to {most}")
            })?;
            limits.0[limit as usize] = number as u32;
        }
        Ok(limits)
    }
}
