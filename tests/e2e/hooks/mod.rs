//! Command hooks, and the translation between agents' contracts.
