//! Times plugpen beside the same tools written for Node. Run it with `make bench`, on Linux.
//!
//! Times move by a fifth from run to run, so only the ratios within one run mean anything.

mod client;
mod loopback;
mod machine;
mod options;
mod programs;
mod report;
mod rounds;
mod sections;

use anyhow::Result;

use crate::options::Options;
use crate::programs::Programs;

fn main() -> Result<()> {
    // Cargo starts a benchmark in its package, but the user's paths start at the checkout.
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
    let options = Options::parse(std::env::args().skip(1))?;

    // Building comes first, while every core may still be used.
    let programs = Programs::new(&options)?;
    for section in &options.sections {
        for folder in section.plugins {
            programs.build(folder)?;
        }
    }

    let all_cores = machine::allowed_cores()?;
    let one_core = all_cores.rsplit([',', '-']).next().unwrap_or(&all_cores);
    println!("\n{}; {}", machine::processor()?, programs.versions()?);
    println!("Figures are medians of {} rounds taken in turns.", rounds::ROUNDS);
    for section in &options.sections {
        let programs = Programs::new(&options)?;
        for folder in section.plugins {
            programs.install(folder)?;
        }
        let cores = if section.on_one_core { one_core } else { &all_cores };
        machine::pin_to(cores)?;
        let rows = (section.run)(&programs, &options)?;
        println!(
            "\n## {}, on cores {cores}\n\n{}",
            section.name,
            report::table(section.peer, &rows)
        );
    }
    Ok(())
}
