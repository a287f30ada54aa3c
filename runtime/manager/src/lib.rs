//! The manager for the terminal.
