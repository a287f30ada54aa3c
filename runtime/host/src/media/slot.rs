//! Lets one task at a time work on a job, and others wait for it or interrupt it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use plugpen_sandbox::{Progress, ProgressSink};
use tokio::sync::watch;

#[derive(Default)]
pub(super) struct Slots(Mutex<HashMap<String, Weak<Slot>>>);

#[derive(Default)]
pub(super) struct Slot {
    state: watch::Sender<State>,
    progress: watch::Sender<Progress>,
}

#[derive(Default)]
struct State {
    is_taken: bool,
    /// How many want it at once. Nobody else gets it meanwhile.
    interruptions: usize,
    /// Why the last task could not go on.
    problem: Option<String>,
}

/// The right to change a job.
pub(super) struct Turn(Arc<Slot>);

impl Slots {
    pub fn of(&self, job: &str) -> Arc<Slot> {
        let mut slots = self.0.lock();
        slots.get(job).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::default();
            slots.insert(job.into(), Arc::downgrade(&slot));
            slot
        })
    }

    /// Those that somebody works on or waits for.
    pub fn in_use(&self) -> Vec<Arc<Slot>> {
        let mut slots = self.0.lock();
        slots.retain(|_, slot| slot.strong_count() > 0);
        slots.values().filter_map(Weak::upgrade).collect()
    }
}

impl Slot {
    /// `None` if another task has it or wants it.
    pub fn try_take(self: &Arc<Self>) -> Option<Turn> {
        self.take_if(|state| state.interruptions == 0)
    }

    fn take_if(self: &Arc<Self>, may: impl FnOnce(&mut State) -> bool) -> Option<Turn> {
        let is_ours = self.state.send_if_modified(|state| {
            let is_free = !state.is_taken && may(state);
            if is_free {
                (state.is_taken, state.problem) = (true, None);
            }
            is_free
        });
        is_ours.then(|| Turn(self.clone()))
    }

    /// Has the task that holds it give way. The future must not be dropped.
    pub async fn seize(self: &Arc<Self>) -> Turn {
        self.state.send_modify(|state| state.interruptions += 1);
        loop {
            if let Some(turn) = self.take_if(|_| true) {
                self.state.send_modify(|state| state.interruptions -= 1);
                return turn;
            }
            self.until(|state| !state.is_taken).await;
        }
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        // The sender is our own, so it cannot have gone.
        self.state.subscribe().wait_for(holds).await.ok();
    }

    /// Waits until nobody works on the job, and passes on its progress meanwhile.
    pub async fn rested(&self, progress: Option<&ProgressSink>) -> Result<(), String> {
        let mut reports = self.progress.subscribe();
        let reporting = async {
            while reports.changed().await.is_ok() {
                progress.inspect(|sink| sink(reports.borrow().clone()));
            }
        };
        tokio::select! {
            () = self.until(|state| !state.is_taken && state.interruptions == 0) => {}
            () = reporting => {}
        }
        self.state.borrow().problem.clone().map_or(Ok(()), Err)
    }
}

impl Turn {
    pub async fn interrupted(&self) {
        self.0.until(|state| state.interruptions > 0).await;
    }

    pub fn progress(&self) -> ProgressSink {
        let reports = self.0.progress.clone();
        Box::new(move |report| drop(reports.send_replace(report)))
    }

    pub fn give_up(&self, problem: String) {
        self.0.state.send_modify(|state| state.problem = Some(problem));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.state.send_modify(|state| state.is_taken = false);
    }
}
