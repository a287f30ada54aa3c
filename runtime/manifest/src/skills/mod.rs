//! Skills and commands: finding them, reading them, and filling in their arguments.

mod disarm;
mod expand;
mod found;
mod positions;
mod reference;
mod skill;
pub mod uri;

pub use disarm::{POWERFUL_KEYS, commands_in, disarm, disarm_template, has_commands};
pub use expand::{Expansion, MAX_ARGUMENT_BYTES, join_arguments, split_arguments};
pub use found::Found;
pub use positions::Numbering;
pub use reference::reference_text;
pub use skill::{Form, Skill, shortened};

pub use crate::contribution::Survey;
pub use crate::scan::{is_skill_file, reference_files};
