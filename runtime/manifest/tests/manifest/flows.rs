//! Flow diagrams.
