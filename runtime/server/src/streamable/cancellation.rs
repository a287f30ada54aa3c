//! Calls that a later request of the same client may cancel.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rmcp::model::RequestId;
use tokio::sync::Notify;

use crate::calls::{Answer, cancelled};

type Calling = Pin<Box<dyn Future<Output = Answer> + Send>>;

#[derive(Default)]
pub(super) struct Cancellations(Mutex<HashMap<(String, RequestId), Weak<Notify>>>);

impl Cancellations {
    pub fn watch(&self, client: &str, request: &RequestId, calling: Calling) -> Calling {
        let (mut calls, signal) = (self.0.lock(), Arc::new(Notify::new()));
        if calls.len() == calls.capacity() {
            calls.retain(|_, signal| signal.strong_count() > 0);
        }
        calls.insert((client.into(), request.clone()), Arc::downgrade(&signal));
        Box::pin(async move {
            tokio::select! {
                biased;
                answer = calling => answer,
                () = signal.notified() => Err(cancelled()),
            }
        })
    }

    pub fn cancel(&self, client: &str, request: &RequestId) {
        let call = self.0.lock().remove(&(client.into(), request.clone()));
        if let Some(signal) = call.as_ref().and_then(Weak::upgrade) {
            signal.notify_one();
        }
    }
}
