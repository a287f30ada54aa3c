//! Puts the code that `plugpen new` hands out before the compiler, rustfmt and Clippy.

#![allow(dead_code, reason = "only a component exports them")]

#[path = "../templates/hook/src/lib.rs"]
mod hook;
#[path = "../templates/im/src/lib.rs"]
mod im;
#[path = "../templates/source/src/lib.rs"]
mod source;
#[path = "../templates/tool/src/lib.rs"]
mod tool;
