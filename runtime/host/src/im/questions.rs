//! Questions that were put in a chat, and that only its bound sender can answer.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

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

    /// Whether [`answer`](Self::answer) would take these words.
    pub fn expects(&self, channel: &str, words: &str) -> bool {
        self.0.lock().iter().any(|open| open.choice(channel, words).is_some())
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

impl Open {
    /// Only the answer itself counts, after any mention, so "do not allow 1234" is none.
    fn choice(&self, channel: &str, words: &str) -> Option<usize> {
        let said = || words.split_whitespace().skip_while(|word| word.starts_with('@'));
        let is_said = |answer: &String| {
            said().map(str::to_lowercase).eq(answer.split(' ').map(str::to_lowercase))
        };
        self.answers
            .iter()
            .position(is_said)
            .filter(|_| self.channel == channel && !self.chosen.is_closed())
    }
}
