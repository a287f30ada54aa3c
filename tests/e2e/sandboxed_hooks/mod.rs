//! Hooks in components.
