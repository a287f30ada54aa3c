//! Flow skills: a diagram in Mermaid or D2, and the walk through it.
