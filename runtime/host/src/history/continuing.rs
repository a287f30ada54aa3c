//! Hands a session to an agent.
