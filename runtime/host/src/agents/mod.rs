//! The agents that plugins, the user and a trusted project define.
