//! Runs the enabled plugins' hooks on an agent's event.
