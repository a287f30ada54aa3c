//! Generates `manifest.schema.json` from the types that read a manifest, and checks that the file
//! is current. Only tests compile this.

#![expect(dead_code, reason = "these types only lend their shapes")]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use crate::declared::{KimiRule, SessionStart, WrittenServer};
use crate::extension::SchemaVersion;
use crate::kiki::{
    ImAdapter, InlineCommand, MediaProvider, MediaSource, Panel, Prerequisite, SessionSource,
    StatedPermissions, Theme,
};
use crate::{
    Extension, InnerPath, Interface, Limit, Limits, OriginSource, PluginId, SecretUse, Text, secret,
};

const KIKI_PARTS: [&str; 7] = [
    "InlineCommand",
    "MediaProvider",
    "MediaSource",
    "Panel",
    "Prerequisite",
    "StatedPermissions",
    "Theme",
];

/// A plugin for plugpen, Kiki or Kimi Code.
#[derive(JsonSchema)]
#[schemars(title = "kimi.plugin.json", rename_all = "camelCase")]
struct Document {
    /// Up to 64 lower-case letters, digits, `-` and `_`.
    name: PluginId,
    /// Such as "1.2.0". `plugpen pack` needs it.
    version: Option<String>,
    description: Option<String>,
    author: Option<Author>,
    homepage: Option<String>,
    license: Option<String>,
    keywords: Option<Vec<String>>,
    /// The folders of its skills.
    skills: Option<Paths>,
    /// The folders or Markdown files of its commands.
    commands: Option<Paths>,
    /// The folders or Markdown files of its agents.
    agents: Option<Paths>,
    /// Commands that run on an agent's events, with all of the user's rights.
    hooks: Option<CommandHooks>,
    mcp_servers: Option<BTreeMap<String, WrittenServer>>,
    /// The skill that the model gets when a session starts.
    session_start: Option<SessionStart>,
    /// Text that the model gets with each of its skills.
    skill_instructions: Option<String>,
    system_prompt: Option<String>,
    system_prompt_path: Option<InnerPath>,
    /// An SVG or PNG file.
    icon: Option<InnerPath>,
    interface: Option<Interface>,
    #[schemars(rename = "x-plugpen")]
    extension: Option<Extension>,
    #[schemars(rename = "x-kiki")]
    kiki: Option<Kiki>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Author {
    Name(String),
    Person { name: String },
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Paths {
    One(InnerPath),
    Many(Vec<InnerPath>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum CommandHooks {
    Rules(Vec<KimiRule>),
    /// Kiki's version 2 document.
    Versioned(Map<String, Value>),
}

/// A Node entry, which runs with all of the user's rights, and Kiki's other contributions.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
struct Kiki {
    /// Such as {"kiki": "^0.4.3"}.
    engines: Option<BTreeMap<String, String>>,
    entry: Option<InnerPath>,
    activation: Option<crate::kiki::Activation>,
    permissions: Option<StatedPermissions>,
    /// As under `x-plugpen`.
    settings: Option<Map<String, Value>>,
    tools: Option<Vec<crate::kiki::NodeTool>>,
    panels: Option<Vec<Panel>>,
    commands: Option<Vec<InlineCommand>>,
    themes: Option<Vec<Theme>>,
    im_adapters: Option<Vec<ImAdapter>>,
    session_sources: Option<Vec<SessionSource>>,
    media_providers: Option<Vec<MediaProvider>>,
    media_sources: Option<Vec<MediaSource>>,
    prerequisites: Option<Prerequisites>,
    dependencies: Option<Dependencies>,
}

#[derive(JsonSchema)]
struct Prerequisites {
    items: Vec<Prerequisite>,
}

/// The plugins that it needs, each with a range of versions such as "^1.2.0".
#[derive(JsonSchema)]
struct Dependencies(BTreeMap<String, String>);

/// For a type that is read by hand.
macro_rules! shape {
    ($name:ident $(<const $max:ident>)?, |$generator:pat_param| $schema:expr) => {
        impl $(<const $max: usize>)? JsonSchema for $name $(<$max>)? {
            fn schema_name() -> Cow<'static, str> {
                (stringify!($name).to_owned() $(+ &$max.to_string())?).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

shape!(Text<const MAX>, |_| json_schema!({"type": "string", "minLength": 1, "maxLength": MAX}));
shape!(SchemaVersion, |_| json_schema!({"const": 1}));
shape!(PluginId, |_| json_schema!({"type": "string", "pattern": "^[a-z0-9][a-z0-9_-]{0,63}$"}));
shape!(OriginSource, |_| json_schema!({"anyOf": [
    {"type": "string", "description": "A scheme, a host or *.host, and perhaps a port.", "examples": ["https://api.example.com"]},
    {
        "type": "object",
        "description": "The origin that the user saves in a setting.",
        "properties": {"setting": {"type": "string"}},
        "required": ["setting"],
        "additionalProperties": false,
    },
]}));
shape!(SecretUse, |generator| json_schema!({"anyOf": [
    {"const": "reveal", "description": "The plugin reads the secret itself."},
    generator.subschema_for::<secret::Written>(),
]}));
shape!(Limits, |_| {
    let limits = Limit::ALL.map(|limit| {
        let (default, most, unit) = (Limits::default().get(limit), limit.most(), limit.unit());
        let shape = json!({"type": "integer", "minimum": 1, "maximum": most, "default": default, "description": unit});
        (limit.key().to_owned(), shape)
    });
    json_schema!({"type": "object", "properties": Map::from_iter(limits), "additionalProperties": false})
});

/// An editor would offer `null` for each key that may be left out.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        // Its errors are then those of the one choice.
        if choices.len() == 1 {
            let only = schema.remove("anyOf");
            schema.insert("allOf".into(), only.into());
        }
    }
}

fn generate() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    let mut generator = settings.into_generator();
    let mut schema = generator.root_schema_for::<Document>().to_value();
    // In Kiki's parts an unknown key is only a warning, and its manifests have several.
    for name in KIKI_PARTS {
        schema["definitions"][name].as_object_mut().unwrap().shift_remove("additionalProperties");
    }
    // It is taken out before the rest is read.
    schema["definitions"]["Extension"]["properties"]["dependencies"] =
        generator.subschema_for::<Dependencies>().into();
    format!("{schema:#}\n")
}

#[test]
fn the_published_schema_follows_the_types() {
    if std::env::var_os("BLESS").is_some() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/manifest.schema.json");
        return fs::write(path, generate()).unwrap();
    }
    assert!(crate::JSON_SCHEMA == generate(), "run the tests with BLESS=1 to write it again");
}
