//! The one contract for adapters.

mod backend;
mod component;
