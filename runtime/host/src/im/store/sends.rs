//! The receipts of sends that have a request id.

use rusqlite::OptionalExtension;

use super::{Store, from_json, to_json};
use crate::error::{Error, Result};
use crate::im::MessageReceipt;

const MAX_SENDS: u32 = 1_000_000;

#[derive(Clone)]
pub(in crate::im) struct RequestKey {
    pub owner: String,
    pub session: String,
    pub request: String,
    /// A digest of what is to be sent.
    pub payload: String,
}

impl Store {
    /// The receipts of an earlier send with this key. One of other content is an error.
    pub fn earlier_send(&self, key: &RequestKey) -> Result<Option<Vec<MessageReceipt>>> {
        let query =
            "SELECT payload, receipt FROM sends WHERE (owner, session, request) = (?, ?, ?)";
        let found = self.0.with(|connection| {
            let values = (&key.owner, &key.session, &key.request);
            let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, from_json(row, 1)?));
            connection.prepare_cached(query)?.query_row(values, read).optional()
        })?;
        match found {
            Some((payload, _)) if payload != key.payload => Err(Error::Invalid(format!(
                "the request id {:?} was used for something else, so nothing was sent; use a new one",
                key.request
            ))),
            found => Ok(found.map(|(_, receipts): (_, Vec<MessageReceipt>)| {
                receipts.into_iter().map(|it| MessageReceipt { deduplicated: true, ..it }).collect()
            })),
        }
    }

    pub fn save_send(&self, key: &RequestKey, receipts: &[MessageReceipt]) -> Result<()> {
        let upsert =
            "INSERT INTO sends (owner, session, request, payload, receipt) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET receipt = excluded.receipt";
        let prune = "DELETE FROM sends WHERE key <= (SELECT max(key) FROM sends) - ?";
        self.0.change(|connection| {
            let values =
                (&key.owner, &key.session, &key.request, &key.payload, to_json(&receipts)?);
            connection.prepare_cached(upsert)?.execute(values)?;
            connection.prepare_cached(prune)?.execute([MAX_SENDS]).map(drop)
        })
    }
}
