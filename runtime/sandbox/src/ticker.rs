//! Makes running guests yield every few milliseconds, and costs nothing while none runs.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

/// The longest that a spinning guest holds a thread before its deadline is looked at.
const TICK: Duration = Duration::from_millis(3);
/// The thread outlives a pause this long, so that a run of calls does not start one each.
const IDLE_TICKS: u32 = 300;
/// The same for a long-lived instance, which may wake for a moment every few seconds.
const BRIEF_IDLE_TICKS: u32 = 5;

pub(crate) struct Ticker {
    engine: wasmtime::Engine,
    calls: AtomicUsize,
    idle_ticks_left: AtomicU32,
    running: Mutex<bool>,
}

/// Keeps the ticker going.
pub(crate) struct Ticking(Arc<Ticker>);

impl Ticker {
    pub fn new(engine: &wasmtime::Engine) -> Arc<Self> {
        let (calls, idle_ticks_left, running) = Default::default();
        Arc::new(Self { engine: engine.clone(), calls, idle_ticks_left, running })
    }

    pub fn start(self: &Arc<Self>) -> io::Result<Ticking> {
        self.start_for(IDLE_TICKS)
    }

    pub fn start_briefly(self: &Arc<Self>) -> io::Result<Ticking> {
        self.start_for(BRIEF_IDLE_TICKS)
    }

    fn start_for(self: &Arc<Self>, idle_ticks: u32) -> io::Result<Ticking> {
        self.calls.fetch_add(1, SeqCst);
        self.idle_ticks_left.fetch_max(idle_ticks, SeqCst);
        let ticking = Ticking(self.clone());
        let mut running = self.running.lock();
        if !*running {
            let ticker = Arc::downgrade(self);
            thread::Builder::new()
                .name("ticker".into())
                .stack_size(128 << 10)
                .spawn(move || tick(&ticker))?;
            *running = true;
        }
        Ok(ticking)
    }
}

fn tick(ticker: &Weak<Ticker>) {
    loop {
        thread::sleep(TICK);
        let Some(ticker) = ticker.upgrade() else { return };
        ticker.engine.increment_epoch();
        if ticker.idle_ticks_left.try_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
            // A call counts itself before it takes this lock, so it is seen here or starts a thread.
            let mut running = ticker.running.lock();
            if ticker.calls.load(SeqCst) == 0 {
                *running = false;
                return;
            }
        }
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, SeqCst);
    }
}
