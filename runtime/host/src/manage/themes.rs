//! Plugins' themes. Only values that can hold no rule or address are passed on.

use std::collections::BTreeMap;

use plugpen_manifest::kiki::{Theme, ThemeBase};
use plugpen_manifest::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Host;
use crate::catalogue::Entry;
use crate::error::Result;

const MAX_NAME_BYTES: usize = 32;
const MAX_FONT_BYTES: usize = 200;
/// Kiki's shapes, each with its least and most. Beyond those a layout breaks.
const SHAPES: [(&str, f64, f64); 3] =
    [("radius", 0.0, 28.0), ("stageGap", 0.0, 24.0), ("spacing", 0.19, 0.33)];

/// The themes of the plugins that are on.
#[derive(Default, Serialize, JsonSchema)]
pub struct Themes {
    /// In the order of their plugins.
    pub themes: Vec<ThemeInfo>,
    /// The themes and values that were left out.
    pub problems: Vec<String>,
}

/// Colours and fonts for a manager.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the rest are the manifest's keys")]
pub struct ThemeInfo {
    pub plugin_id: String,
    pub id: String,
    pub label: String,
    pub base: ThemeBase,
    /// `light`, `dark` or both. The one that `base` names is there.
    pub variants: BTreeMap<String, Variant>,
}

/// The light or dark side of a theme.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Variant {
    /// Each is `#` and hexadecimal digits.
    pub colors: Map<String, Value>,
    /// Each is a list of families.
    pub fonts: Map<String, Value>,
    /// Each is a number.
    pub shape: Map<String, Value>,
}

#[derive(Deserialize)]
struct Skin {
    kind: String,
    version: u32,
    variants: BTreeMap<String, Variant>,
}

fn is_colour(_: &str, value: &Value) -> bool {
    let digits = value.as_str().and_then(|text| text.strip_prefix('#')).unwrap_or_default();
    matches!(digits.len(), 3 | 6) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_font(_: &str, value: &Value) -> bool {
    let families = value.as_str().unwrap_or_default();
    let is_closed = |quote: char| families.matches(quote).count().is_multiple_of(2);
    (1..=MAX_FONT_BYTES).contains(&families.len())
        && families.chars().all(|c| c.is_alphanumeric() || " ,-_.'\"".contains(c))
        && ['"', '\''].into_iter().all(is_closed)
}

fn is_shape(name: &str, value: &Value) -> bool {
    let range = SHAPES.iter().find(|(known, ..)| *known == name).zip(value.as_f64());
    range.is_some_and(|((_, least, most), number)| (*least..=*most).contains(&number))
}

impl Variant {
    /// Returns the names of what it takes out.
    fn prune(&mut self) -> Vec<String> {
        let mut removed = Vec::new();
        let mut keep = |values: &mut Map<String, Value>, is_sound: fn(&str, &Value) -> bool| {
            values.retain(|name, value| {
                let is_kept = name.len() <= MAX_NAME_BYTES
                    && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
                    && is_sound(name, value);
                removed.extend((!is_kept).then(|| text::head(name, MAX_NAME_BYTES).to_owned()));
                is_kept
            });
        };
        keep(&mut self.colors, is_colour);
        keep(&mut self.fonts, is_font);
        keep(&mut self.shape, is_shape);
        removed
    }
}

fn read_variants(entry: &Entry, theme: &Theme) -> Result<BTreeMap<String, Variant>, String> {
    let bytes = entry.read_file(&theme.path).map_err(|error| error.to_string())?;
    let Skin { kind, version, mut variants } =
        serde_json::from_str(&text::decode_lossy(&bytes)).map_err(|error| error.to_string())?;
    if (&*kind, version) != ("kiki-skin", 1) {
        return Err(r#"it needs "kind": "kiki-skin" and "version": 1"#.into());
    }
    let base = if theme.base == ThemeBase::Light { "light" } else { "dark" };
    variants.retain(|name, _| name == "light" || name == "dark");
    let has_base = variants.contains_key(base);
    has_base.then_some(variants).ok_or_else(|| format!("it needs the variant {base:?}"))
}

impl Themes {
    fn add(&mut self, entry: &Entry, theme: &Theme) {
        let place = format!("{}: {}", entry.record.id, theme.path);
        let mut variants = match read_variants(entry, theme) {
            Ok(variants) => variants,
            Err(problem) => return self.problems.push(format!("{place} is left out: {problem}")),
        };
        let removed: Vec<_> = variants.values_mut().flat_map(Variant::prune).collect();
        if !removed.is_empty() {
            self.problems.push(format!(
                "{place}: {removed:?} are left out; write colours as #rrggbb, fonts as names, and shapes within their ranges"
            ));
        }
        let (id, label) = (theme.id.to_string(), theme.label.to_string());
        let plugin_id = entry.record.id.to_string();
        self.themes.push(ThemeInfo { plugin_id, id, label, base: theme.base, variants });
    }
}

impl Host {
    /// The themes of the plugins that are on.
    pub fn themes(&self) -> Result<Themes> {
        let (catalogue, mut all) = (self.0.catalogue()?, Themes::default());
        for entry in catalogue.usable() {
            let kiki = entry.plugin.package().into_iter().flat_map(|it| &it.manifest.kiki);
            kiki.flat_map(|kiki| &kiki.themes).for_each(|theme| all.add(entry, theme));
        }
        Ok(all)
    }
}
