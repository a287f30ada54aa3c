//! Questions that were put in a chat, and that only its bound sender can answer.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

pub(super) const VERDICTS: [&str; 2] = ["allow", "deny"];
pub(super) const CODE_BYTES: usize = 5;

#[derive(Clone, Default)]
pub(super) struct Questions(Arc<Mutex<Vec<Open>>>);

struct Open {
    channel: String,
    answers: Vec<String>,
    chosen: oneshot::Sender<usize>,
}

impl Questions {
    /// Gives the place of the first of `answers` that the sender writes, or that is the id of a
    /// button that they press. Dropping the receiver withdraws the question.
    pub fn open(&self, channel: String, answers: Vec<String>) -> oneshot::Receiver<usize> {
        let ((chosen, receiver), mut all) = (oneshot::channel(), self.0.lock());
        all.retain(|open| !open.chosen.is_closed());
        all.push(Open { channel, answers, chosen });
        receiver
    }

    /// The caller has checked that `words` are the bound sender's.
    pub fn answer(&self, channel: &str, words: &str) {
        let mut all = self.0.lock();
        let found =
            all.iter().enumerate().find_map(|(at, it)| Some((at, it.choice(channel, words)?)));
        if let Some((at, choice)) = found {
            // The question may have been withdrawn this very moment.
            all.remove(at).chosen.send(choice).ok();
        }
    }
}

/// Whether `words` are an answer to a request for permission, even to one that has closed. A model
/// must not get that as its user's word.
pub(super) fn is_verdict(words: &str) -> bool {
    let is_code =
        |code: &str| code.len() == 2 * CODE_BYTES && code.bytes().all(|it| it.is_ascii_hexdigit());
    let said: Vec<_> = said(words).take(3).collect();
    matches!(said[..], [verb, code] if VERDICTS.iter().any(|it| verb.eq_ignore_ascii_case(it)) && is_code(code))
}

/// Without any mention before it.
fn said(words: &str) -> impl Iterator<Item = &str> {
    words.split_whitespace().skip_while(|word| word.starts_with('@'))
}

impl Open {
    /// Only the answer itself counts, after any mention, so "do not allow 1234" is none.
    fn choice(&self, channel: &str, words: &str) -> Option<usize> {
        let is_said = |answer: &String| {
            said(words).map(str::to_lowercase).eq(answer.split(' ').map(str::to_lowercase))
        };
        self.answers
            .iter()
            .position(is_said)
            .filter(|_| self.channel == channel && !self.chosen.is_closed())
    }
}
