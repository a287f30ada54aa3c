//! Everything that a guest can import: stock WASI, with our own parts in place of the unsafe ones.

use wasmtime::component::{HasData, HasSelf, Linker};
use wasmtime_wasi::p2::bindings::{cli, filesystem};

use crate::files::WasiFiles;
use crate::network;
use crate::state::State;

#[allow(missing_docs, reason = "generated")]
pub(crate) mod bindings {
    wasmtime::component::bindgen!({
        world: "tool-plugin",
        imports: { "plugpen:plugin/bulk": async | trappable, default: trappable },
        exports: { default: async },
    });
}

struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = WasiFiles<'a>;
}

pub(crate) fn build(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    bindings::plugpen::plugin::context::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::plugpen::plugin::bulk::add_to_linker::<_, HasFiles>(&mut linker, State::wasi_files)?;

    linker.allow_shadowing(true);
    cli::environment::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    filesystem::types::add_to_linker::<_, HasFiles>(&mut linker, State::wasi_files)?;
    filesystem::preopens::add_to_linker::<_, HasFiles>(&mut linker, State::wasi_files)?;
    network::tighten(&mut linker)?;
    Ok(linker)
}
