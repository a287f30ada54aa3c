//! Decides which thread runs a call, and ends it at its deadline.
//!
//! A call starts on its caller's event loop, because waking another thread costs more than a small
//! call does. As soon as it computes for long or is about to block, it moves to a thread of its
//! own, where it can hold up nobody.

use std::future::{Future, poll_fn};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::timeout_at;

/// One turn this long on the event loop shows that a call is computing, not waiting.
const LONG_TURN: Duration = Duration::from_millis(1);
/// Short turns may add up to this much.
const ALL_TURNS: Duration = Duration::from_millis(50);
/// How long a call that is stuck in the kernel is waited for past its deadline.
const GRACE: Duration = Duration::from_millis(500);

/// Lets a call ask for its own thread.
#[derive(Clone, Default)]
pub(crate) struct Lane {
    own_thread: Arc<AtomicBool>,
}

impl Lane {
    /// Once this returns, the call may block.
    pub async fn leave_event_loop(&self) {
        poll_fn(|context| {
            if self.own_thread.load(Relaxed) {
                return Poll::Ready(());
            }
            self.own_thread.store(true, Relaxed);
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    /// Gives an instance's next step a fresh start.
    pub fn return_to_event_loop(&self) {
        self.own_thread.store(false, Relaxed);
    }

    /// Runs `work`, or returns `None` at `deadline`. Dropping the future drops `work` within a tick.
    pub async fn run<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let mut work = Box::pin(timeout_at(deadline.into(), work));
        let mut spent = Duration::ZERO;
        let finished_here = poll_fn(|context| {
            let start = Instant::now();
            if let Poll::Ready(result) = work.as_mut().poll(context) {
                return Poll::Ready(Some(result.ok()));
            }
            let turn = start.elapsed();
            spent += turn;
            let must_leave = self.own_thread.load(Relaxed) || turn > LONG_TURN || spent > ALL_TURNS;
            if must_leave { Poll::Ready(None) } else { Poll::Pending }
        });
        if let Some(result) = finished_here.await {
            return result;
        }

        self.own_thread.store(true, Relaxed);
        let (mut sender, receiver) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            let result = Handle::current().block_on(async {
                tokio::select! {
                    biased;
                    () = sender.closed() => None,
                    result = &mut work => result.ok(),
                }
            });
            // Unfinished writes are undone before the caller hears of the end.
            drop(work);
            sender.send(result).ok();
        });
        timeout_at((deadline + GRACE).into(), receiver).await.ok()?.ok()?
    }
}
