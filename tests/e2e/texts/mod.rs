//! Skills, flows, commands and start-up text.
