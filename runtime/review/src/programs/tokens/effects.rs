//! What a call does with the values in its brackets.

use plugpen_manifest::shell::is_shell;

use super::functions::{Effect, effect};
use super::{Bracket, CUT, PARAMETER, Scan, Value};
use crate::programs::flow::{Flow, Secret, host_of};
use crate::programs::language::Syntax;
use crate::programs::paths::{FRESH, UNKNOWN, quoted};
use crate::programs::walk::Place;

impl Scan<'_, '_, '_> {
    pub fn close(&mut self) {
        self.end_item();
        let Some(outer) = self.outer.pop() else { return };
        let Bracket { sign, callee, offset, receiver, items, .. } =
            std::mem::replace(&mut self.bracket, outer);
        let effect = match self.functions.get(callee) {
            Some(is_runner) => is_runner.then_some(Effect::Spawns),
            None => effect(callee, self.syntax),
        };
        let mut value = self.variable(callee, false);
        items.iter().for_each(|item| value.flow.add(&item.flow));
        let texts = items.iter().map(|item| item.text.as_str()).filter(|it| !it.is_empty());
        match effect {
            Some(Effect::Joins) => value.text = texts.collect::<Vec<_>>().join("/"),
            Some(Effect::MakesFolder) => value.text = FRESH.into(),
            Some(Effect::Decodes) => value.flow.is_decoded = true,
            Some(Effect::Input) => value.flow.add(self.input),
            Some(Effect::Environment) => value.flow.secret = Some(Secret::Environment),
            Some(Effect::Connects) => value.flow.is_socket = true,
            Some(Effect::Opens) => {
                let is_mode =
                    |item: &Value| item.text.len() <= 3 && item.text.starts_with(['w', 'a']);
                if !callee.ends_with("open") || items.iter().any(is_mode) {
                    let path = if receiver.is_empty() { &items[0].text } else { &receiver };
                    let place = self.place_of(offset);
                    self.walk.writes(path, &place);
                    self.opened = path.clone();
                }
            }
            Some(effect) => {
                self.apply(effect, &items, offset);
                let host = items.iter().find_map(|item| host_of(&item.text));
                let download =
                    (effect == Effect::Requests).then_some(host.or(value.flow.download.flatten()));
                value.flow = Flow { download, ..Flow::default() };
                if let [_, path, ..] = &items[..]
                    && callee.ends_with("urlretrieve")
                {
                    self.save(&path.text, &value.flow);
                }
            }
            None if sign == '[' => {
                value.text = texts.map(|it| format!(" {}", quoted(it))).collect()
            }
            None if callee.is_empty() && sign == '(' => value.text = texts.collect(),
            None => {}
        }

        if [".write", ".write_text", ".write_bytes", ".copyfileobj"]
            .iter()
            .any(|it| callee.ends_with(it))
        {
            self.save(&self.opened.clone(), &value.flow);
        }
        self.add(value);
    }

    fn save(&mut self, path: &str, content: &Flow) {
        if let Some(host) = &content.download
            && !path.is_empty()
            && !path.ends_with('}')
        {
            let url = host.as_ref().map(|host| format!("https://{host}")).unwrap_or_default();
            self.saving = format!("curl -o {} {url}\n", quoted(path));
        }
    }

    fn place_of(&mut self, offset: usize) -> Place {
        self.place.within(self.code, offset, self.lines.at(offset))
    }

    pub fn apply(&mut self, effect: Effect, arguments: &[Value], offset: usize) {
        let (place, first) = (&self.place_of(offset), &arguments[0]);
        let mut all = Flow::default();
        arguments.iter().for_each(|argument| all.add(&argument.flow));
        match effect {
            Effect::Evaluates => {
                let mut code = first.flow.clone();
                if self.syntax == Syntax::JavaScript {
                    code.add(&self.seen);
                }
                code.download = code.download.map(|host| host.or(self.host.clone()));
                self.walk.runs(&code, place);
            }
            // A daemon also replaces its descriptors, but with files.
            Effect::Attaches if all.is_socket => self.walk.reverse_shell(place),
            Effect::Requests => {
                self.has_request = true;
                let host = arguments.iter().find_map(|argument| host_of(&argument.text));
                let is_built = first.flow.download.is_some();
                if !is_built || arguments.len() > 1 {
                    self.walk.sends(&all, host.as_deref(), place);
                }
            }
            Effect::Spawns => self.spawn(arguments, &all, place),
            _ => {}
        }
    }

    fn spawn(&mut self, arguments: &[Value], all: &Flow, place: &Place) {
        let mut line = arguments[0].text.clone();
        line.extend(arguments.get(1).map(|list| &*list.text).filter(|it| it.starts_with(" \"")));
        if line.contains(CUT) {
            self.walk.unreadable(place, "a command is too long to check");
        }
        if line == PARAMETER {
            self.functions.insert(self.function, true);
        }
        let words: Vec<_> =
            line.split_whitespace().map(|word| word.trim_matches('"')).take(4).collect();
        match words[..] {
            [UNKNOWN] => self.walk.runs(&arguments[0].flow, place),
            [program] | [program, "-i"] if is_shell(program) && self.seen.is_socket => {
                self.walk.reverse_shell(place)
            }
            [program] | [program, "-" | "-s"] | [program, "-c" | "-e", UNKNOWN]
                if Syntax::of_interpreter(program).is_some() =>
            {
                self.walk.runs(all, place)
            }
            _ => {}
        }
        if words.first() == Some(&"curl") {
            self.walk.sends(&Flow { secret: None, ..all.clone() }, self.host.as_deref(), place);
        }
        self.walk.inline(&format!("{}{line}", self.saving), Syntax::Shell, &Flow::default(), place);
    }
}
