//! Skills and commands.
