//! The parts of the benchmark, which can be chosen by name.

mod command;
mod dev;
mod echo;
mod extract;
mod files;
mod history;
mod history_wasm;
mod hook;
mod http;
mod im;
mod install;
mod languages;
mod library;
mod managers;
mod media;
mod proxy;
mod review;
mod serve_http;
mod terminal;

use anyhow::Result;

use crate::options::Options;
use crate::programs::Programs;
use crate::report::Row;

const NODE: &str = "Node";
const ECHO_PLUGIN: &str = "tests/bench/plugins/echo";
const FILES_PLUGIN: &str = "tests/bench/plugins/files";
const HTTP_PLUGIN: &str = "tests/bench/plugins/http";

pub struct Section {
    pub name: &'static str,
    /// What plugpen is compared with, as the table names it.
    pub peer: &'static str,
    /// The folders of the plugins that `run` finds installed, in a home of its own.
    pub plugins: &'static [&'static str],
    /// For a small call, waking another core costs more than the work.
    pub on_one_core: bool,
    pub run: fn(&Programs, &Options) -> Result<Vec<Row>>,
}

pub const SECTIONS: &[Section] = &[
    Section {
        name: "echo",
        peer: NODE,
        plugins: &[ECHO_PLUGIN],
        on_one_core: true,
        run: echo::run,
    },
    Section {
        name: "files",
        peer: NODE,
        plugins: &[FILES_PLUGIN],
        on_one_core: true,
        run: files::run,
    },
    Section {
        name: "files-all-cores",
        peer: NODE,
        plugins: &[FILES_PLUGIN],
        on_one_core: false,
        run: files::run,
    },
    Section {
        name: "http",
        peer: NODE,
        plugins: &[HTTP_PLUGIN],
        on_one_core: true,
        run: http::run,
    },
    Section {
        name: "serve-http",
        peer: NODE,
        plugins: &[ECHO_PLUGIN],
        on_one_core: false,
        run: serve_http::run,
    },
    Section {
        name: "command",
        peer: NODE,
        plugins: &[ECHO_PLUGIN, command::TABLE_AUDIT],
        on_one_core: true,
        run: command::run,
    },
    Section {
        name: "hook",
        peer: NODE,
        plugins: &[hook::GUARD],
        on_one_core: true,
        run: hook::run,
    },
    Section {
        name: "proxy",
        peer: proxy::PEER,
        plugins: &[ECHO_PLUGIN],
        on_one_core: true,
        run: proxy::run,
    },
    Section {
        name: "library",
        peer: library::PEER,
        plugins: &[ECHO_PLUGIN],
        on_one_core: true,
        run: library::run,
    },
    Section {
        name: "install",
        peer: install::PEER,
        plugins: &[],
        on_one_core: false,
        run: install::run,
    },
    Section {
        name: "review",
        peer: review::PEER,
        plugins: &[command::TABLE_AUDIT],
        on_one_core: false,
        run: review::run,
    },
    Section {
        name: "history",
        peer: history::PEER,
        plugins: &[],
        on_one_core: false,
        run: history::run,
    },
    Section {
        name: "history-wasm",
        peer: NODE,
        plugins: &[history_wasm::EXAMPLE],
        on_one_core: false,
        run: history_wasm::run,
    },
    Section { name: "im", peer: NODE, plugins: &[im::EXAMPLE], on_one_core: false, run: im::run },
    Section {
        name: "languages",
        peer: languages::PEER,
        plugins: &languages::PLUGINS,
        on_one_core: true,
        run: languages::run,
    },
    Section { name: "dev", peer: "", plugins: &[], on_one_core: false, run: dev::run },
    Section {
        name: "extract",
        peer: extract::PEER,
        plugins: &[extract::EXAMPLE],
        on_one_core: true,
        run: extract::run,
    },
    Section {
        name: "media",
        peer: media::PEER,
        plugins: &[media::EXAMPLE],
        on_one_core: false,
        run: media::run,
    },
    Section {
        name: "managers",
        peer: "",
        plugins: &[ECHO_PLUGIN],
        on_one_core: false,
        run: managers::run,
    },
    Section {
        name: "terminal",
        peer: "",
        plugins: &[ECHO_PLUGIN],
        on_one_core: false,
        run: terminal::run,
    },
];
