//! End-to-end tests: the real `plugpen` binary, running guests that are built from source.

mod agents;
mod authoring;
mod capabilities;
mod connect;
mod core;
mod extract;
mod history;
mod hooks;
mod im;
mod life;
mod manager;
mod media;
mod node;
mod proxy;
mod python;
mod rest;
mod review;
mod sandboxed_hooks;
mod sources;
mod streamable;
mod support;
mod texts;
