//! Frontmatter.
