//! Fetches plugins.
