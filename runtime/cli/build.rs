//! Lays a release binary out as `rare-code.ld` says, where the linker is known to understand it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=rare-code.ld");
    let variable = |name| env::var(name).unwrap_or_default();
    // LLD and GNU ld, one of which is the default, take the script. mold and gold do not.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_default_linker =
        ["fuse-ld", "ld-path", "linker"].iter().all(|flag| !flags.contains(flag))
            && ["RUSTC_LINKER", "MOLD_PATH"].iter().all(|name| variable(name).is_empty());
    if has_default_linker
        && variable("TARGET").ends_with("linux-gnu")
        && variable("PROFILE") == "release"
    {
        println!("cargo::rustc-link-arg-bins=-T{}/rare-code.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
