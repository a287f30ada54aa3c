//! Agent files and specs.
