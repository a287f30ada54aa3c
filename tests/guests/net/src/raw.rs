//! Requests that the SDK would not make, straight through `wasi:http`.

use std::io::Write;

use plugpen_sdk::{Error, Result, anyhow, tool};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

/// Send one plain HTTP request with a streamed body, follow nothing, and return the status.
#[tool]
pub fn send_raw(
    authority: String,
    path: Option<String>,
    method: Option<String>,
    #[serde(default)] headers: Vec<Vec<String>>,
    #[serde(default)] body_mib: u32,
) -> Result<String> {
    let fields = Fields::new();
    for header in headers {
        fields.append(&header[0], header[1].as_bytes())?;
    }
    let request = OutgoingRequest::new(fields);
    let method = method.map_or(Method::Get, Method::Other);
    request.set_method(&method).map_err(rejected("method"))?;
    request.set_scheme(Some(&Scheme::Http)).map_err(rejected("scheme"))?;
    request.set_authority(Some(&authority)).map_err(rejected("authority"))?;
    request.set_path_with_query(Some(path.as_deref().unwrap_or("/"))).map_err(rejected("path"))?;
    let body = (body_mib > 0).then(|| request.body()).transpose().map_err(rejected("body"))?;
    let pending = outgoing_handler::handle(request, None)?;
    if let Some(body) = body {
        let mut stream = body.write().map_err(rejected("body"))?;
        let mebibyte = vec![b'x'; 1 << 20];
        (0..body_mib).try_for_each(|_| stream.write_all(&mebibyte))?;
        drop(stream);
        OutgoingBody::finish(body, None)?;
    }
    pending.subscribe().block();
    let response = pending.get().expect("it is ready").expect("it is taken once")?;
    Ok(response.status().to_string())
}

/// Add headers to one set until the host objects.
#[tool]
pub fn add_headers_forever() -> Result<()> {
    let fields = Fields::new();
    (0_u64..).try_for_each(|index| Ok(fields.append(&format!("x-{index}"), &[b'x'; 100])?))
}

fn rejected(part: &'static str) -> impl Fn(()) -> Error {
    move |()| anyhow!("the {part} was rejected")
}
