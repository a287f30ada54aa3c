//! Wires a coding agent to plugpen.
