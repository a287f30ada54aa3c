//! What only a tool's call may have the host do, and only so often.

use crate::{Failure, Journal, Reason, Refusal, Target};

/// The way from one call to a service of the host's, or why it has none.
pub(crate) struct Errands<Way> {
    way: Result<Way, Reason>,
    count: u32,
}

impl<Way> Errands<Way> {
    pub fn new(way: Result<Way, Reason>) -> Self {
        Self { way, count: 0 }
    }

    /// Records one more, of `most`. A refusal is for the guest to handle, and the limit ends the call.
    pub fn begin(
        &mut self,
        journal: &Journal,
        target: Target,
        most: u32,
        of_what: &str,
    ) -> Result<Result<&Way, String>, Failure> {
        self.count = self.count.saturating_add(1);
        match &self.way {
            Err(reason) => {
                journal.refuse(target.clone(), *reason);
                Ok(Err(Refusal { target, reason: *reason }.to_string()))
            }
            Ok(_) if self.count > most => Err(Failure::FixedLimit(format!("{most} {of_what}"))),
            Ok(way) => {
                journal.used(target);
                Ok(Ok(way))
            }
        }
    }
}
