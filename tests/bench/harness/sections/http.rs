//! Small HTTP requests over a connection that is kept alive.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::client::{Call, Client};
use crate::loopback::{BODY, Loopback};
use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MICROSECONDS, Row};
use crate::rounds::medians;

const REQUESTS_PER_ROUND: usize = 2_000;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let loopback = Loopback::start()?;
    output_of(&mut programs.plugpen(&["grant", "http", "--origin", &loopback.origin]))?;
    let url = format!("{}/status", loopback.origin);

    let mut contenders = [
        (Client::start(&mut programs.plugpen_server())?, "http_get"),
        (Client::start(&mut programs.node_server("io.js"))?, "get"),
    ];
    let mut row = |per_call: usize| {
        let times = medians(contenders.len(), |index| {
            let (client, tool) = &mut contenders[index];
            let arguments = json!({ "url": url, "count": per_call });
            let call = Call::new(tool, arguments, per_call * BODY.len());
            let time = client.time(&call, REQUESTS_PER_ROUND / per_call)?;
            let arrived = loopback.take_request_count();
            ensure!(
                arrived == REQUESTS_PER_ROUND,
                "{tool} sent {arrived} requests instead of {REQUESTS_PER_ROUND}"
            );
            Ok(time / per_call as f64)
        })?;
        let label = format!("A request, at {per_call} to a call, µs");
        Ok(Row::new(label, &times, MICROSECONDS).at_most(0.5))
    };
    [1, 50].into_iter().map(&mut row).collect()
}
