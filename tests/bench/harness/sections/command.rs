//! Whole processes, as a shell script or a hook starts them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::options::Options;
use crate::programs::{Programs, describe, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const TABLE_AUDIT: &str = "plugins-examples/table-audit";

const TABLES: [(&str, usize); 2] = [("10 kB", 10_000), ("200 MB", 200_000_000)];

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let mut echo = programs.plugpen(&["call", "echo", "echo", r#"{"text":"hello"}"#]);
    let mut node = programs.node();
    node.args(["-e", "0"]);
    let times = medians(2, |index| match index {
        0 => time(&mut echo, "hello"),
        _ => time(&mut node, ""),
    })?;
    let mut rows = vec![Row::new("`plugpen call` echo and `node -e 0`, ms", &times, MILLISECONDS)];

    for (size, bytes) in TABLES {
        let repeated_key = write_table(&programs.workspace().join("table.csv"), bytes)?;
        let arguments = json!({ "file": "table.csv", "key": ["id"] }).to_string();
        let mut audit = programs.plugpen(&["call", "table-audit", "audit", &arguments]);
        let times = medians(1, |_| time(&mut audit, &repeated_key))?;
        rows.push(Row::new(format!("table-audit on {size}, ms"), &times, MILLISECONDS));
    }
    Ok(rows)
}

pub fn time(command: &mut Command, expected: &str) -> Result<f64> {
    let start = Instant::now();
    let printed = output_of(command)?;
    let elapsed = start.elapsed();
    ensure!(
        printed.contains(expected),
        "expected {expected} from {}, but got: {printed:.600}",
        describe(command)
    );
    Ok(elapsed.as_secs_f64())
}

/// Returns the table's one repeated key. It is in the last row, so finding it takes a full read.
fn write_table(path: &Path, bytes: usize) -> Result<String> {
    let key = |number: usize| format!("order-{number:08}");
    let row = |number: usize| {
        let (key, customer, amount) = (key(number), number % 9_973, number % 1_000);
        format!(
            "{key},\"Customer {customer}, Ltd\",2024-05-17,{amount}.50,Leave at the front desk\n"
        )
    };
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(b"id,customer,date,amount,note\n")?;
    let (mut written, mut number) = (0, 0);
    while written < bytes {
        let row = row(number);
        file.write_all(row.as_bytes())?;
        written += row.len();
        number += 1;
    }
    file.write_all(row(number / 2).as_bytes())?;
    file.flush()?;
    Ok(key(number / 2))
}
