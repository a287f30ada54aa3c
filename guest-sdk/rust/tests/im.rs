//! Adapters and their inbox, as the host sees them.

use std::time::Duration;

use plugpen_sdk::__private::{Adapters, Registration};
use plugpen_sdk::im::{
    Account, Adapter, Batch, Coverage, Definition, Delivery, Download, Event, Happening,
    HistoryEnd, HistoryPage, HistoryRequest, Identity, Inbox, Media, MediaCapability, Message,
    OutgoingMedia, Part, PartKind, Receipt, Report, Trouble,
};
use plugpen_sdk::{Result, bail};
use serde_json::{Value, json};

const ADAPTERS: Adapters = Adapters(&[Registration::of::<Wordy>()]);

struct Wordy;

fn identity() -> Identity {
    Identity { chat_title: Some("😀".repeat(3000)), ..Identity::group("chat", "ann") }
}

fn image() -> Part {
    Part::remote(PartKind::Image, "a.png", "image/png")
}

impl Adapter for Wordy {
    const ID: &str = "wordy";

    fn definition() -> Definition {
        let images = MediaCapability::new("image").mime_types(&["image/png"]).max_bytes(9);
        let pause = Duration::from_secs(1);
        Definition::new("Wordy")
            .inbound("w")
            .supports_reply()
            .min_send_interval(pause)
            .sends(images)
    }

    fn open() -> Result<Self> {
        Ok(Self)
    }

    fn start(&mut self) -> Result<Account> {
        Ok(Account { targets: vec![identity(); 1001], ..Account::new("me") })
    }

    fn read_history(&mut self, _: HistoryRequest) -> Result<Option<HistoryPage>> {
        let parts = [vec![Part::text("x".repeat(10_000)); 3], vec![image(); 5]].concat();
        Ok(Some(HistoryPage {
            messages: vec![Message::new("1", identity(), parts)],
            newest_first: true,
            next_cursor: None,
            coverage: Coverage::Complete,
            end: HistoryEnd::Reached,
        }))
    }
}

#[test]
fn a_definition_has_the_manifests_shape() {
    let described: Value = serde_json::from_str(&ADAPTERS.describe(None)).unwrap();
    let expected = json!({
        "id": "wordy",
        "label": "Wordy",
        "inbound": true,
        "outbound": false,
        "listenerRealm": "w",
        "maxInboundBytes": 8 << 20,
        "supportsReply": true,
        "minSendIntervalMs": 1000,
        "mediaCapabilities": [{"kind": "image", "mimeTypes": ["image/png"], "maxBytes": 9}],
    });
    assert_eq!(described, json!({"imAdapters": [expected]}));
}

#[test]
fn what_a_platform_makes_too_long_is_cut() {
    let targets = ADAPTERS.start("wordy").unwrap().targets;
    assert_eq!((targets.len(), &targets[0].chat_title), (1000, &Some("😀".repeat(2048))));

    let request =
        HistoryRequest { chat_id: "chat".into(), topic_id: "0".into(), cursor: None, limit: 1 };
    let page = ADAPTERS.read_history("wordy", request).unwrap().unwrap();
    let lengths = page.messages[0].parts.iter().map(|part| part.text.as_ref().map(String::len));
    assert!(lengths.eq([Some(10_000), Some(6384), None, None, None, None]));
}

#[test]
fn what_an_adapter_lacks_is_not_taken_for_a_doubtful_send() {
    let media = Media::new("", "", vec![1]);
    assert_eq!((&*media.name, &*media.media_type), ("file", "application/octet-stream"));
    let voice = OutgoingMedia { identity: identity(), kind: "voice".into(), media };
    let receipt = ADAPTERS.send_media("other", voice.clone()).unwrap();
    assert_eq!(receipt.status, Delivery::Failed);
    assert!(receipt.detail.unwrap().contains("no adapter `other`"));
    assert_eq!(ADAPTERS.send_media("wordy", voice), Ok(Receipt::unsupported("voice")));
    assert!(ADAPTERS.receive("wordy", None).unwrap_err().contains("has no `receive`"));
}

#[test]
fn only_a_pause_that_the_host_would_keep_asks_for_a_retry() {
    let pause = |seconds| Receipt::rate_limited("", Duration::from_secs(seconds)).retry_after_ms;
    assert_eq!((pause(60), pause(61)), (Some(60_000), None));
    assert_eq!(Receipt::delivered(None).without("buttons").status, Delivery::Partial);
    assert_eq!(Receipt::failed("").without("buttons").status, Delivery::Failed);
}

/// Each message has so many images, and its number as its id and its cursor.
fn inbox(images: impl IntoIterator<Item = usize>) -> Inbox {
    let mut inbox = Inbox::default();
    for (number, images) in images.into_iter().enumerate() {
        let parts = [vec![Part::text("see")], vec![image(); images]].concat();
        let message = Message::new(number.to_string(), Identity::new("chat", "ann"), parts);
        let locations = (0..images).map(|image| image.to_string()).collect();
        inbox.push(Event::new(number.to_string(), message), locations);
        inbox.push_cursor(number.to_string());
    }
    inbox
}

fn first_parts(batch: &Batch) -> &[Part] {
    match &batch.events[0].happening {
        Happening::Message(message) => &message.parts,
        Happening::Callback(_) => panic!("a callback"),
    }
}

#[test]
fn batches_keep_to_the_limits_and_no_cursor_runs_ahead() {
    for (images, bytes, expected) in [(0, 0, 4096), (1, 1, 16), (1, 3 << 20, 2)] {
        let mut inbox = inbox(vec![images; expected + 1]);
        for (count, last) in [(expected, expected - 1), (1, expected)] {
            let batch = inbox.next_batch(|_| Ok(Download::Done(vec![0; bytes]))).unwrap();
            assert_eq!((batch.events.len(), batch.cursor), (count, Some(last.to_string())));
        }
        assert!(inbox.is_empty());
    }
}

#[test]
fn a_failed_download_holds_its_message_back_until_it_recovers() {
    let mut inbox = inbox([0, 2, 0]);
    let fail_second = |location: &str| match location {
        "0" => Ok(Download::Done(vec![1])),
        _ => Ok(Download::Failed("busy".into())),
    };
    let batch = inbox.next_batch(fail_second).unwrap();
    assert_eq!((batch.events.len(), batch.cursor.as_deref()), (1, Some("0")));
    assert_eq!(batch.reports, [Report::failed("1", Trouble::DownloadFailed)]);

    let batch = inbox.next_batch(|_| Ok(Download::Done(vec![2]))).unwrap();
    let media = first_parts(&batch).iter().flat_map(|part| &part.media);
    assert!(media.map(|media| &media.bytes).eq([&[1], &[2]]));
    assert_eq!((batch.events.len(), batch.cursor.as_deref()), (2, Some("2")));
    assert_eq!(batch.reports, [Report::recovered("1", Trouble::DownloadFailed)]);
}

#[test]
fn a_download_that_never_works_does_not_block_the_stream() {
    let mut inbox = inbox([2, 0]);
    let mut next = || inbox.next_batch(|_| Ok(Download::Failed("busy".into()))).unwrap();
    assert!([next(), next()].iter().all(|batch| batch.events.is_empty() && batch.cursor.is_none()));
    let batch = next();
    let missing = Part::unavailable(PartKind::Image, "a.png is unavailable: busy");
    assert_eq!(first_parts(&batch), [Part::text("see"), missing.clone(), missing]);
    assert_eq!((batch.events.len(), batch.reports.len()), (2, 0));
}

#[test]
fn a_file_or_a_total_that_is_too_large_leaves_nothing_of_its_message() {
    for (answer, expected) in [(Download::TooLarge, 1), (Download::Done(vec![0; 8 << 20]), 5)] {
        let mut downloads = 0;
        let batch = inbox([9]).next_batch(|_| {
            downloads += 1;
            Ok(answer.clone())
        });
        assert_eq!(first_parts(&batch.unwrap()), [Part::too_large(PartKind::Image)]);
        assert_eq!(downloads, expected);
    }
    assert!(inbox([1]).next_batch(|_| bail!("no network")).is_err());
}

#[cfg(feature = "http")]
#[test]
fn a_responses_status_and_size_decide_a_download() {
    use plugpen_sdk::http::{HeaderMap, Response, StatusCode};

    let download = |status, body: &'static [u8]| {
        let (url, status) = ("https://a.test/".parse().unwrap(), StatusCode::from_u16(status));
        Download::of(Response::new(url, status.unwrap(), HeaderMap::new(), body), 3)
    };
    assert_eq!(download(200, b"abc"), Download::Done(b"abc".into()));
    assert_eq!(download(200, b"abcd"), Download::TooLarge);
    assert!(matches!(download(404, b""), Download::Unavailable(_)));
    assert!([429, 502].iter().all(|&status| matches!(download(status, b""), Download::Failed(_))));
}
