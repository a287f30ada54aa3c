//! End-to-end tests: the real `plugpen` binary, running guests that are built from source.

mod capabilities;
mod core;
mod life;
mod sources;
mod support;
