//! The manifest's `x-kiki` object: a Node entry, and Kiki's other contributions.

mod definitions;
mod rules;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::diagnostic::Report;
use crate::fields::{self, Object};
use crate::files::{Expect, Files};
use crate::{InnerPath, Settings, VersionRange};

pub use definitions::*;
pub(crate) use rules::Definition;

/// The version of Kiki's plugin engine that plugpen stands in for.
pub const ENGINE_VERSION: &str = "0.4.3";

/// Keys that mean nothing without an entry.
const ENTRY_KEYS: [&str; 5] =
    ["tools", "sessionSources", "mediaProviders", "imAdapters", "activation"];

/// Keys of Kiki's that need its own model, its own screens or a later engine.
const UNUSED_KEYS: [&str; 13] = [
    "providerPresets",
    "mediaSurface",
    "requestProjection",
    "slots",
    "tier",
    "asrProviders",
    "harnessAccountSources",
    "harnessQuotaSources",
    "llmProviders",
    "providerQuotaSources",
    "guiSlots",
    "routes",
    "promptContext",
];

/// The manifest's `x-kiki` object, less any part that could not be understood.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the fields are the manifest's keys")]
pub struct Kiki {
    /// `None` beside a component, which runs in its place. So are all the parts that it provides.
    pub entry: Option<Entry>,
    pub permissions: StatedPermissions,
    pub settings: Settings,
    pub panels: Vec<Panel>,
    pub commands: Vec<InlineCommand>,
    pub themes: Vec<Theme>,
    pub tools: Vec<NodeTool>,
    pub im_adapters: Vec<ImAdapter>,
    pub session_sources: Vec<SessionSource>,
    pub media_providers: Vec<MediaProvider>,
    pub media_sources: Vec<MediaSource>,
    pub media_script_provider: Option<Slug>,
    pub prerequisites: Vec<Prerequisite>,
}

/// A Node module that runs with the user's rights.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its file in the package.
    pub path: InnerPath,
    /// Whether it keeps running in the background, and not only while it is called.
    pub app: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Activation {
    App,
}

impl Kiki {
    /// The manifest's key for this object.
    pub const KEY: &str = "x-kiki";

    pub(crate) fn read(
        value: Value,
        has_component: bool,
        files: Files,
        report: &mut Report,
    ) -> Option<Self> {
        let Value::Object(object) = value else {
            report.error(Self::KEY, "must be an object");
            return None;
        };
        let mut reader = Reader { object, files, report };
        if let Err(problem) = reader.check_engine() {
            // The component does not depend on Kiki's engine, so it still works.
            if has_component {
                report.left_out(Self::KEY, problem);
            } else {
                report.error(Self::KEY, problem);
            }
            return None;
        }
        let mut kiki = Self {
            permissions: reader.part("permissions").unwrap_or_default(),
            settings: reader.part("settings").unwrap_or_default(),
            ..Self::default()
        };
        let has_permission = kiki.permissions.secrets || has_component;
        for (name, _) in
            kiki.settings.properties.extract_if(.., |_, setting| setting.secret && !has_permission)
        {
            reader.report.left_out(
                &key(&format!("settings.{name}")),
                "is secret, which needs \"secrets\": true under \"permissions\"",
            );
        }
        kiki.panels = reader.list("panels", &kiki);
        kiki.commands = reader.list("commands", &kiki);
        kiki.themes = reader.list("themes", &kiki);
        if has_component {
            reader.skip_entry();
        } else {
            reader.read_entry(&mut kiki);
        }
        for name in reader.object.keys() {
            let unused = UNUSED_KEYS.contains(&name.as_str());
            let problem = if unused { "has no effect in plugpen" } else { fields::UNKNOWN_KEY };
            reader.report.warn(&key(name), problem);
        }
        Some(kiki)
    }
}

fn key(name: &str) -> String {
    format!("{}.{name}", Kiki::KEY)
}

/// Takes each key out as it is read, so that those left over can be reported.
struct Reader<'a, 'file> {
    object: Object,
    files: Files<'a>,
    report: &'a mut Report<'file>,
}

impl Reader<'_, '_> {
    fn check_engine(&mut self) -> Result<(), String> {
        let Some(engines) = self.object.shift_remove("engines") else {
            let problem =
                format!("is missing, and Kiki needs it; add {{\"kiki\": \"^{ENGINE_VERSION}\"}}");
            self.report.warn(&key("engines"), problem);
            return Ok(());
        };
        let range = VersionRange::deserialize(&engines["kiki"])
            .map_err(|problem| format!("\"engines.kiki\": {problem}"))?;
        if !range.matches(ENGINE_VERSION) {
            return Err(format!(
                "needs Kiki's engine {range}, and plugpen provides {ENGINE_VERSION}"
            ));
        }
        Ok(())
    }

    fn read_entry(&mut self, kiki: &mut Kiki) {
        match self.entry_path() {
            Ok(path) => {
                let app = self.part::<Activation>("activation").is_some();
                kiki.entry = path.map(|path| Entry { path, app });
            }
            Err(problem) => {
                self.object.shift_remove("activation");
                self.report.error(&key("entry"), problem);
            }
        }
        kiki.tools = self.list("tools", kiki);
        kiki.im_adapters = self.list("imAdapters", kiki);
        kiki.session_sources = self.list("sessionSources", kiki);
        kiki.media_providers = self.list("mediaProviders", kiki);
        kiki.media_sources = self.list("mediaSources", kiki);
        kiki.media_script_provider = self.part::<Slug>("mediaScriptProvider").and_then(|id| {
            self.report.keep(&key("mediaScriptProvider"), kiki.check_provider(&id).map(|()| id))
        });
        if let Some(all) = self.object.shift_remove("prerequisites") {
            kiki.prerequisites = self.items(&all["items"], &key("prerequisites.items"), kiki);
        }
    }

    fn entry_path(&mut self) -> Result<Option<InnerPath>, String> {
        let Some(written) = self.object.shift_remove("entry") else {
            return match ENTRY_KEYS.iter().find(|name| self.object.contains_key(**name)) {
                Some(name) => Err(format!("is missing, and {name:?} needs it")),
                None => Ok(None),
            };
        };
        let path = InnerPath::deserialize(written).map_err(|problem| problem.to_string())?;
        // Node reads it, not plugpen, so its size is the package's concern.
        self.files.check(&path, Expect::File(u64::MAX))?;
        Ok(Some(path))
    }

    fn skip_entry(&mut self) {
        if self.object.shift_remove("entry").is_some() {
            self.report.info(&key("entry"), "is never started: the component runs in its place");
        }
        for name in
            ENTRY_KEYS.iter().chain(&["mediaSources", "mediaScriptProvider", "prerequisites"])
        {
            self.object.shift_remove(*name);
        }
    }

    fn part<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        fields::read(&self.object.shift_remove(name)?, &key(name), self.report)
    }

    fn list<T: Definition>(&mut self, name: &str, kiki: &Kiki) -> Vec<T> {
        let list = self.object.shift_remove(name);
        list.map(|list| self.items(&list, &key(name), kiki)).unwrap_or_default()
    }

    fn items<T: Definition>(&mut self, list: &Value, key: &str, kiki: &Kiki) -> Vec<T> {
        let mut kept = Vec::<T>::new();
        for (key, item) in fields::items(list, key, T::LIMIT, self.report) {
            let Some(item) = fields::read::<T>(item, &key, self.report) else { continue };
            if kept.iter().any(|known| known.id() == item.id()) {
                self.report.left_out(&key, format_args!("{:?} is used twice", item.id()));
            } else {
                kept.extend(self.report.keep(&key, item.check(kiki, self.files).map(|()| item)));
            }
        }
        kept
    }
}
