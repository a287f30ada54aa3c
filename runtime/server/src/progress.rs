//! Passes a call's progress reports on to the client, at a rate that a guest cannot raise.

use std::future::Future;
use std::pin::pin;
use std::time::Duration;

use plugpen_host::{Progress, ProgressSink};
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::broadcast;

/// At most this many of the latest reports are sent after each pause.
const BURST: usize = 8;
const PAUSE: Duration = Duration::from_millis(50);

pub(crate) type Reports = broadcast::Receiver<Progress>;

pub(crate) fn channel() -> (ProgressSink, Reports) {
    let (sender, reports) = broadcast::channel(BURST);
    (Box::new(move |progress| drop(sender.send(progress))), reports)
}

/// Waits until there is a report, and leaves it there.
pub(crate) async fn first(reports: Option<&Reports>) {
    let Some(reports) = reports else { return std::future::pending().await };
    let mut later = reports.resubscribe();
    // The call may drop its sink before it ends.
    if reports.is_empty() && later.recv().await == Err(broadcast::error::RecvError::Closed) {
        std::future::pending().await
    }
}

/// Runs `calling`, and sends the reports that it makes before its result.
pub(crate) async fn report<F: Future>(
    peer: Peer<RoleServer>,
    token: ProgressToken,
    reports: Reports,
    calling: F,
) -> F::Output {
    let mut reporter = Reporter { peer, token, reports, last: None };
    // The call must go on being polled while a slow client holds up a notification.
    let (done, finished) = tokio::sync::oneshot::channel::<()>();
    let working = async {
        let _done = done;
        calling.await
    };
    let reporting = async {
        let mut finished = pin!(finished);
        while tokio::time::timeout(PAUSE, &mut finished).await.is_err() {
            reporter.send_waiting().await;
        }
        reporter.send_waiting().await;
    };
    tokio::join!(biased; working, reporting).0
}

struct Reporter {
    peer: Peer<RoleServer>,
    token: ProgressToken,
    reports: Reports,
    last: Option<f64>,
}

impl Reporter {
    async fn send_waiting(&mut self) {
        // One more, since falling behind is itself an item.
        for _ in 0..=BURST {
            let Ok(Progress { message, percent }) = self.reports.try_recv() else { continue };
            // MCP requires that the number grows with every notification.
            let least = self.last.map_or(0.0, |last| last + 0.001);
            let progress = percent.map_or(least, |percent| f64::from(percent).max(least));
            self.last = Some(progress);
            let mut notification =
                ProgressNotificationParam::new(self.token.clone(), progress).with_message(message);
            notification.total = percent.map(|_| progress.max(100.0));
            // A client that has gone away cancels the call by other means.
            self.peer.notify_progress(notification).await.ok();
        }
    }
}
