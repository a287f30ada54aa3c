//! Wiring agents to plugpen.
