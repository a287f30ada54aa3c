//! Runs plugins' hooks on an agent's events.

mod contract;
