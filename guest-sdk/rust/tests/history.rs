//! Paging, as the host sees it.

use std::path::Path;

use plugpen_sdk::__private::{Definition, Sources};
use plugpen_sdk::Result;
use plugpen_sdk::history::{Item, Items, Listed, Loss, Message, Mode, Outline, Role, Source};

const SOURCES: Sources = Sources(&[Definition::of::<Chats>()]);
const SKIPPED: Loss = Loss { code: "skipped", detail: "Every other row" };

struct Chats;

fn texts() -> Vec<String> {
    let long = ["x".to_owned() + &"😀".repeat(60_000), "\u{1}".repeat(200_000), String::new()];
    (0..200).map(|number| number.to_string()).chain(long).collect()
}

impl Source for Chats {
    const ID: &str = "chats";
    const LABEL: &str = "Chats";
    const FORMAT_VERSION: &str = "v1";

    fn open(_: &Path) -> Result<Self> {
        Ok(Self)
    }

    fn list(&mut self) -> Result<Vec<Listed>> {
        let listed = |id: u32| Listed { external_id: id.to_string(), title: "é".repeat(600) };
        Ok((0..200).map(listed).collect())
    }

    fn probe(&mut self, id: &str) -> Result<Outline> {
        plugpen_sdk::bail!("there is no {id}")
    }

    fn read(&mut self, _: &str, _: Mode) -> Result<Items> {
        let pair = |text| [Message::new(Role::User, text).into(), Item::Lost(SKIPPED, 1)];
        Ok(texts().into_iter().flat_map(pair).collect())
    }
}

#[test]
fn a_listing_comes_in_pages_with_its_titles_cut() {
    let first = SOURCES.discover("chats", "/", None).unwrap();
    let second = SOURCES.discover("chats", "/", first.cursor.as_deref()).unwrap();
    assert_eq!((first.entries.len(), second.entries.len(), second.cursor), (100, 100, None));
    assert_eq!(second.entries[0], Listed { external_id: "100".into(), title: "é".repeat(500) });
}

#[test]
fn pages_keep_to_the_limits_and_any_cursor_can_be_asked_again() {
    let parse = |cursor: Option<&str>| {
        SOURCES.parse("chats", "/", ("a".into(), Mode::Archive, "r".into()), cursor).unwrap()
    };
    let (mut joined, mut lost, mut cursor) = (Vec::<String>::new(), 0, None::<String>);
    loop {
        let page = parse(cursor.as_deref());
        assert_eq!(parse(cursor.as_deref()), page);
        let json = page.records.iter().map(|it| serde_json::to_string(&it.text).unwrap().len());
        assert!(page.records.len() <= 64 && json.sum::<usize>() < 500 << 10);
        for record in page.records {
            assert!(record.text.encode_utf16().count() <= 49_152);
            joined.extend((record.part == 0).then(String::new));
            joined.last_mut().unwrap().push_str(&record.text);
        }
        lost += page.losses.iter().map(|loss| loss.count).sum::<u64>();
        cursor = page.cursor;
        if cursor.is_none() {
            break;
        }
    }
    assert!(joined == texts());
    assert_eq!(lost, 203);
}

#[test]
fn an_unknown_source_cursor_or_conversation_is_an_error() {
    assert!(SOURCES.probe("other", "/", "a").unwrap_err().contains("no source `other`"));
    assert_eq!(SOURCES.probe("chats", "/", "a").unwrap_err(), "there is no a");
    for (cursor, problem) in [("x", "not one that this source gave"), ("9999", "shorter")] {
        let page =
            SOURCES.parse("chats", "/", ("a".into(), Mode::Session, "r".into()), Some(cursor));
        assert!(page.unwrap_err().contains(problem));
    }
}
