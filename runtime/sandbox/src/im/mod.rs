//! An IM adapter: instances that take many steps, and wait for the network in between.

mod types;

pub use self::types::*;
