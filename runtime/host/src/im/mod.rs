//! Chats that are bound to sessions.

mod adapter;
