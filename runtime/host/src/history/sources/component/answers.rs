//! A guest's answers in the contract's types. They are checked later, like any source's.

use plugpen_history::{Discovery, Listed, Loss, Mode, Page, Probe, Record, Role, Status};
use plugpen_sandbox::source as guest;

pub(super) fn mode(mode: Mode) -> guest::Mode {
    match mode {
        Mode::Session => guest::Mode::Session,
        Mode::Archive => guest::Mode::Archive,
    }
}

pub(super) fn discovery(guest::Discovery { entries, cursor }: guest::Discovery) -> Discovery {
    let listed = |guest::Listed { external_id, title }| Listed { external_id, title };
    Discovery { entries: entries.into_iter().map(listed).collect(), cursor }
}

/// The guest has no say in the folder, so it cannot pass its imports off as another folder's.
pub(super) fn probe(outline: guest::Outline, folder: &str, format_version: &str) -> Probe {
    Probe {
        revision: outline.revision,
        title: outline.title,
        format_version: format_version.into(),
        status: match outline.status {
            guest::Status::Preserved => Status::Preserved,
            guest::Status::Partial => Status::Partial,
            guest::Status::Unsupported => Status::Unsupported,
        },
        losses: losses(outline.losses),
        total_bytes: outline.total_bytes,
        source_home: folder.into(),
    }
}

pub(super) fn page(page: guest::Page) -> Page {
    Page {
        records: page.records.into_iter().map(record).collect(),
        cursor: page.cursor,
        losses: losses(page.losses),
        bytes_read: page.bytes_read,
    }
}

fn record(piece: guest::Piece) -> Record {
    let guest::Piece { id, part, role, text, timestamp, tool_name, tool_call_id } = piece;
    let role = match role {
        guest::Role::User => Role::User,
        guest::Role::Assistant => Role::Assistant,
        guest::Role::System => Role::System,
        guest::Role::ToolCall => Role::ToolCall,
        guest::Role::Tool => Role::Tool,
        guest::Role::Metadata => Role::Metadata,
    };
    Record { id, part, role, text, timestamp, tool_name, tool_call_id }
}

fn losses(losses: Vec<guest::Loss>) -> Vec<Loss> {
    let loss = |guest::Loss { code, count, detail }| Loss { code, count, detail };
    losses.into_iter().map(loss).collect()
}
