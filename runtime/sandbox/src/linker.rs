//! Everything that a guest can import: stock WASI, with our own parts in place of the unsafe ones.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, HasData, HasSelf, Linker};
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

/// Whether `component` imports any way to open or change a file.
pub(crate) fn opens_files(component: &Component) -> bool {
    let engine = component.engine();
    component.component_type().imports(engine).any(|(name, import)| match import.ty {
        ComponentItem::ComponentInstance(interface)
            if name.starts_with("wasi:filesystem/types") =>
        {
            let only_looks = |name: &str| name.ends_with(".stat-at") || name.ends_with("hash-at");
            interface.exports(engine).any(|(name, _)| name.ends_with("-at") && !only_looks(name))
        }
        _ => name.starts_with("plugpen:plugin/bulk"),
    })
}
