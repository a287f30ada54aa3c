//! Everything that a guest can import: stock WASI, with our own parts in place of the unsafe ones.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, HasData, HasSelf, Linker};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::p2::bindings::{cli, filesystem, random};
use wasmtime_wasi::random::WasiRandom;

use crate::files::WasiFiles;
use crate::network;
use crate::state::State;

#[allow(missing_docs, reason = "generated")]
pub(crate) mod bindings {
    wasmtime::component::bindgen!({
        world: "tool-plugin",
        imports: { "plugpen:plugin/bulk.[method]reading.next": async | trappable, default: trappable },
        with: { "plugpen:plugin/bulk.reading": crate::files::Reading },
        exports: { default: async },
    });
}

#[allow(missing_docs, reason = "generated")]
pub(crate) mod extras {
    wasmtime::component::bindgen!({
        world: "extras",
        imports: { "plugpen:plugin/websocket.[drop]socket": trappable, default: async | trappable },
        with: { "plugpen:plugin/websocket.socket": crate::network::Socket },
    });
}

struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = WasiFiles<'a>;
}

/// The large interfaces are defined only if `component` imports them, to keep start-up short.
pub(crate) fn build(component: &Component) -> wasmtime::Result<Linker<State>> {
    let (engine, ty) = (component.engine(), component.component_type());
    let imports = |package| ty.imports(engine).any(|(name, _)| name.starts_with(package));
    let mut owned = Linker::new(engine);
    let linker = owned.allow_shadowing(true);
    if imports("wasi:sockets/") {
        // This also defines the stock filesystem, which is replaced below if it is imported.
        wasmtime_wasi::p2::add_to_linker_async(linker)?;
        network::refuse_sockets(linker)?;
    }
    wasmtime_wasi::p2::add_to_linker_proxy_interfaces_async(linker)?;
    random::insecure::add_to_linker::<_, WasiRandom>(linker, |state| state.ctx().ctx.random())?;
    random::insecure_seed::add_to_linker::<_, WasiRandom>(linker, |state| {
        state.ctx().ctx.random()
    })?;
    cli::environment::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    cli::exit::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_input::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_output::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_stdin::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_stdout::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_stderr::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    bindings::plugpen::plugin::context::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    bindings::plugpen::plugin::bulk::add_to_linker::<_, HasFiles>(linker, State::wasi_files)?;
    if imports("wasi:filesystem/") {
        filesystem::types::add_to_linker::<_, HasFiles>(linker, State::wasi_files)?;
        filesystem::preopens::add_to_linker::<_, HasFiles>(linker, State::wasi_files)?;
    }
    if imports("wasi:http/") {
        network::add_http(linker)?;
    }
    if imports("plugpen:plugin/websocket") {
        extras::plugpen::plugin::websocket::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    }
    if imports("plugpen:plugin/messages") {
        extras::plugpen::plugin::messages::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    }
    if imports("plugpen:plugin/media-jobs") {
        extras::plugpen::plugin::media_jobs::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    }
    if imports("plugpen:plugin/chats") {
        crate::im::add_chats(linker)?;
    }
    Ok(owned)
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
