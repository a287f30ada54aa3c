//! A session source beside a tool and a hook. Each line of a `.txt` file is an order, whose result
//! is a message. The tool obeys the same orders.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use plugpen_sdk::history::{Items, Listed, Message, Mode, Outline, Role, Source};
use plugpen_sdk::hooks::{Stop, Verdict};
use plugpen_sdk::{Result, RevealedSecret, bail, export, hook, http, schemars, serde, tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(crate = "plugpen_sdk::serde")]
struct Settings {
    name: Option<String>,
    token: Option<RevealedSecret>,
}

/// Obey an order.
#[tool]
fn obey(order: String) -> Result<String> {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    let (verb, text) = order.split_once(' ').unwrap_or((&order, ""));
    Ok(match verb {
        "say" => text.into(),
        "long" => "é😀\n".repeat(text.parse()?),
        "count" => COUNT.fetch_add(1, Ordering::Relaxed).to_string(),
        "read" => fs::read_to_string(text)?,
        "write" => fs::write(text, "written").map(|()| "written".into())?,
        "get" => http::get(text)?.text()?,
        "settings" => {
            let Settings { name, token } = plugpen_sdk::settings()?;
            format!("{name:?} {}", token.is_some())
        }
        "print" => {
            println!("{text}");
            "printed".into()
        }
        "allocate" => {
            std::hint::black_box(vec![1_u8; text.parse::<usize>()? << 20]).len().to_string()
        }
        "panic" => panic!("{text}"),
        "spin" => loop {
            std::hint::black_box(());
        },
        _ => bail!("{order}"),
    })
}

#[hook(Stop)]
fn stop(_: Stop) -> Verdict {
    Verdict::Proceed
}

struct Orders(PathBuf);

impl Source for Orders {
    const ID: &str = "orders";
    const LABEL: &str = "Files of orders";
    const FORMAT_VERSION: &str = "orders-v1";

    fn open(folder: &Path) -> Result<Self> {
        Ok(Self(folder.into()))
    }

    fn list(&mut self) -> Result<Vec<Listed>> {
        let names = fs::read_dir(&self.0)?.flatten().flat_map(|it| it.file_name().into_string());
        let mut names: Vec<_> = names.filter(|name| name.ends_with(".txt")).collect();
        names.sort();
        Ok(names
            .into_iter()
            .map(|name| Listed { title: name.clone(), external_id: name })
            .collect())
    }

    fn probe(&mut self, id: &str) -> Result<Outline> {
        let bytes = fs::metadata(self.0.join(id))?.len();
        Ok(Outline { title: id.into(), revision: bytes.to_string(), bytes })
    }

    fn read(&mut self, id: &str, _: Mode) -> Result<Items> {
        let orders: Vec<_> =
            fs::read_to_string(self.0.join(id))?.lines().map(String::from).collect();
        let item = |order| Ok(Message::new(Role::User, obey(order)?).into());
        Ok(Items::stream(orders.into_iter().map(item)))
    }
}

export!(obey; hooks = stop; sources = Orders; settings = Settings);
