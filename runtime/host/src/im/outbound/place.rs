//! Where in its chat a message goes.

use plugpen_sandbox::im::Identity;

use crate::error::Result;
use crate::im::store::{Seen, Store};
use crate::im::{Binding, Hub};

impl Hub {
    /// Where the message `reply_to` is, or else where somebody who is admitted last wrote.
    pub(in crate::im) async fn place(
        &self,
        binding: &Binding,
        account: &Seen,
        reply_to: Option<String>,
    ) -> Result<Identity> {
        let (binding, account) = (binding.clone(), account.clone());
        self.store
            .with(move |store| {
                let recorded = store.place(&binding.channel(), reply_to.as_deref())?;
                let recorded =
                    recorded.filter(|place| binding.shows(place, place.sender_id == account.id));
                recorded.map_or_else(|| unwritten(store, &binding, &account), Ok)
            })
            .await
    }
}

/// An adapter may need the chat's kind, which anybody's message tells.
fn unwritten(store: &Store, binding: &Binding, account: &Seen) -> Result<Identity> {
    let mut known: Vec<_> = store.targets(account)?.into_iter().map(|(place, _)| place).collect();
    known.retain(|place| place.chat_id == binding.chat);
    let sender = binding.sender.as_ref();
    let chat = known.first();
    let default = Identity {
        chat_id: binding.chat.clone(),
        sender_id: sender.unwrap_or(&binding.chat).clone(),
        topic_id: binding.topic.clone().unwrap_or_else(|| "0".into()),
        chat_kind: chat.and_then(|chat| chat.chat_kind),
        chat_title: chat.and_then(|chat| chat.chat_title.clone()),
        sender_name: None,
        topic_title: None,
    };
    let is_admitted = |place: &Identity| {
        binding.shows(place, false) && sender.is_none_or(|it| *it == place.sender_id)
    };
    Ok(known.into_iter().find(is_admitted).unwrap_or(default))
}
