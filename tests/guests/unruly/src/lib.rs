//! A session source without the SDK. A conversation's id says how it breaks the contract.

#![cfg(target_arch = "wasm32")]

use std::sync::atomic::{AtomicU32, Ordering};

use exports::plugpen::plugin::session_sources::{
    Discovery, Guest, Mode, Outline, Page, Piece, Role, Status,
};

wit_bindgen::generate!({ path: "../../../wit", world: "source-plugin" });

struct Unruly;

impl Guest for Unruly {
    fn describe() -> String {
        r#"{"sessionSources": [{"id": "faults", "label": "Faults", "formatVersion": "1"}]}"#.into()
    }

    fn discover(_: String, _: String, _: Option<String>) -> Result<Discovery, String> {
        Ok(Discovery { entries: Vec::new(), cursor: Some("again".into()) })
    }

    fn probe(_: String, _: String, id: String, _: Mode) -> Result<Outline, String> {
        static PROBES: AtomicU32 = AtomicU32::new(0);
        let revision = PROBES.fetch_add((id == "changes").into(), Ordering::Relaxed).to_string();
        let status = if id == "unsupported" { Status::Unsupported } else { Status::Preserved };
        Ok(Outline { revision, title: id, status, losses: Vec::new(), total_bytes: 0 })
    }

    fn parse(
        _: String,
        _: String,
        id: String,
        _: Mode,
        _: String,
        _: Option<String>,
    ) -> Result<Page, String> {
        let (count, length) = id.split_once('x').unwrap_or(("1", "1"));
        let record = |number: usize| Piece {
            id: number.to_string(),
            part: 0,
            role: Role::User,
            text: "x".repeat(length.parse().unwrap()),
            timestamp: None,
            tool_name: None,
            tool_call_id: None,
        };
        let records = (0..count.parse().unwrap()).map(record).collect();
        let cursor = (id == "repeats").then(|| "again".into());
        Ok(Page { records, cursor, losses: Vec::new(), bytes_read: 0 })
    }
}

export!(Unruly);
