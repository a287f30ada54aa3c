//! Hooks' matchers.
