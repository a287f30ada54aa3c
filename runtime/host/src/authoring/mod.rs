//! What an author's tools need of the host: definitions from a component, and a home to test in.

mod define;
mod trial;

pub use self::define::Built;
pub use self::trial::Trial;
pub use plugpen_sandbox::{STAND_IN_URL, TRAP_FRAME, is_secret_path, offset_before_checkpoints};

/// Within a plugin's folder, where a build keeps the SDK and its tools. No guest can open it.
pub const BUILD_FOLDER: &str = ".plugpen-build";
