//! Replaces the stock network imports that refuse in silence, or hold as much as a guest hands them.

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::ResolveAddressStream;
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddressFamily, Network};
use wasmtime_wasi::p2::{TcpSocket, UdpSocket};
use wasmtime_wasi_http::WasiHttpView;
use wasmtime_wasi_http::p2::bindings::http::types::{HostOutgoingRequest, Method, OutgoingRequest};

use crate::state::State;
use crate::{Reason, Target};

/// The version under which Wasmtime defines WASI. Under any other, these would replace nothing.
const WASI_VERSION: &str = "0.2.12";
/// The longest DNS name with a port, and longer than any method.
const MAX_WORD_BYTES: usize = 260;

type Context<'a> = StoreContextMut<'a, State>;
type Refused<T> = wasmtime::Result<(Result<Resource<T>, ErrorCode>,)>;

fn refuse<T>(context: &Context, what: String) -> Refused<T> {
    context.data().journal.refuse(Target::Socket(what), Reason::NotHttp);
    Ok((Err(ErrorCode::AccessDenied),))
}

fn name(interface: &str) -> String {
    format!("wasi:{interface}@{WASI_VERSION}")
}

pub(crate) fn refuse_sockets(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    linker.instance(&name("sockets/tcp-create-socket"))?.func_wrap(
        "create-tcp-socket",
        |context: Context, _: (IpAddressFamily,)| {
            refuse::<TcpSocket>(&context, "a TCP socket".into())
        },
    )?;
    linker.instance(&name("sockets/udp-create-socket"))?.func_wrap(
        "create-udp-socket",
        |context: Context, _: (IpAddressFamily,)| {
            refuse::<UdpSocket>(&context, "a UDP socket".into())
        },
    )?;
    linker.instance(&name("sockets/ip-name-lookup"))?.func_wrap(
        "resolve-addresses",
        |context: Context, (_, host): (Resource<Network>, String)| {
            refuse::<ResolveAddressStream>(&context, format!("a name look-up of {host}"))
        },
    )
}

pub(crate) fn add_http(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    let mut http = linker.instance(&name("http/types"))?;
    http.func_wrap(
        "[method]outgoing-request.set-method",
        |mut context: Context, (request, method): (Resource<OutgoingRequest>, Method)| match &method
        {
            Method::Other(word) if word.len() > MAX_WORD_BYTES => Ok((Err(()),)),
            _ => Ok((context.data_mut().http().set_method(request, method)?,)),
        },
    )?;
    http.func_wrap(
        "[method]outgoing-request.set-authority",
        |mut context: Context,
         (request, authority): (Resource<OutgoingRequest>, Option<String>)| match &authority
        {
            Some(word) if word.len() > MAX_WORD_BYTES => Ok((Err(()),)),
            _ => Ok((context.data_mut().http().set_authority(request, authority)?,)),
        },
    )
}
