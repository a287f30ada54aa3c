//! A server's announcements that its tools have changed, and how far listing has caught up.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::timeout;

/// Bounds the work that a server can cause by announcing changes.
const PAUSE_BETWEEN_LISTS: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Changes {
    announced: AtomicU64,
    /// How many of those came before the latest listing began.
    listed: watch::Sender<u64>,
    news: Notify,
    hurry: Notify,
}

impl Changes {
    pub fn announce(&self) {
        self.announced.fetch_add(1, Relaxed);
        self.news.notify_one();
    }

    /// Runs `list` after each announcement, for ever.
    pub async fn follow<F: Future<Output = ()>>(&self, list: impl Fn() -> F) -> ! {
        loop {
            self.news.notified().await;
            let announced = self.announced.load(Relaxed);
            list().await;
            self.listed.send_replace(announced);
            timeout(PAUSE_BETWEEN_LISTS, self.hurry.notified()).await.ok();
        }
    }

    /// If a change has been announced and not listed yet, what waits for that.
    pub fn unlisted(&self) -> Option<impl Future<Output = ()>> {
        let announced = self.announced.load(Relaxed);
        (*self.listed.borrow() < announced).then_some(async move {
            self.hurry.notify_one();
            self.listed.subscribe().wait_for(|&listed| listed >= announced).await.ok();
        })
    }
}
