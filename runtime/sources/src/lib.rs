//! Fetches plugins from archives, GitHub, OCI registries and marketplaces.
//!
//! What the user typed is trusted. What a server, a remote catalogue or an archive says is not.
//! This crate only brings files into a scratch folder; reviewing and installing them is the host's.

mod archive;
mod checksum;
mod error;
mod fetch;
mod github;
mod http;
mod marketplace;
mod oci;
mod source;
#[cfg(test)]
mod tests;

pub use archive::{MAX_PACKAGE_BYTES, MAX_PACKAGE_ENTRIES};
pub use error::Error;
pub use fetch::{Download, Fetched, Fetcher};
pub use github::GitHub;
pub use http::Reach;
pub use marketplace::{DEFAULT_MARKETPLACE, Entry, Marketplace, Relevance, Signals, Tier};
pub use oci::Oci;
pub use source::Source;
