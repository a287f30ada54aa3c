//! A YAML spec's prompt: Jinja with `${ }` marks, bounded in time, memory and depth.

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use minijinja::{Environment, Error, ErrorKind, Value};

use super::prompt::{VARIABLES, Variables, within_limit};
use super::{Folder, subset};
use crate::text;

/// Room for the longest chain of operators. Only what is used takes memory.
const STACK_BYTES: usize = 64 << 20;
/// What reading a file costs at least, out of the limit on a prompt's size.
const FILE_BYTES: usize = 8 << 10;
/// How much of a faulty line a message repeats.
const QUOTED_BYTES: usize = 120;

/// The prompt of a spec that extends `default` and names no file.
const DEFAULT: &str = "${base_prompt}\n\n${ROLE_ADDITIONAL}";

#[derive(Clone, Debug)]
pub(super) struct Template {
    pub folder: Folder,
    /// `None` is [`DEFAULT`].
    pub file: Option<PathBuf>,
    /// They outweigh the built-in variables.
    pub arguments: Vec<(String, String)>,
}

impl Template {
    /// Adds each file that it reads to `read`.
    pub fn render(&self, variables: &Variables, read: &mut Vec<PathBuf>) -> Result<String, String> {
        let (sender, files) = mpsc::channel();
        let rendered = thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let thread = (builder.spawn_scoped(scope, || self.run(variables, sender)))
                .map_err(|error| format!("has a prompt that could not be rendered: {error}"))?;
            thread.join().map_err(|_| "has a prompt that the template engine fails on")?
        });
        read.extend(files.try_iter());
        rendered
    }

    fn run(&self, variables: &Variables, read: mpsc::Sender<PathBuf>) -> Result<String, String> {
        let built_in = VARIABLES.iter().filter_map(|(name, in_spec)| {
            Some(((*in_spec)?, variables.get(name).map_or("", String::as_str)))
        });
        let own = self.arguments.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let values = Value::from_pairs(built_in.chain(own));
        let mut environment = subset::environment();
        environment.set_loader(self.loader(read));
        let name =
            self.file.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy());
        let rendered = match name {
            Some(name) => environment.get_template(&name).and_then(|found| found.render(values)),
            None => environment.render_str(DEFAULT, values),
        };
        let text = rendered.map_err(|error| explain(&error, &environment))?;
        within_limit(text.len()).map(|()| text.trim().to_owned())
    }

    /// Finds templates from the prompt's own folder, and tells `read` of each.
    fn loader(
        &self,
        read: mpsc::Sender<PathBuf>,
    ) -> impl Fn(&str) -> Result<Option<String>, Error> + use<> {
        let (folder, prompt) = (self.folder.clone(), self.file.clone().unwrap_or_default());
        let total = AtomicUsize::new(0);
        move |name| {
            let error = |kind, problem| Error::new(kind, format!("{name} {problem}"));
            let refuse = |problem| error(ErrorKind::InvalidOperation, problem);
            let spend = |bytes| {
                within_limit(total.fetch_add(bytes, Ordering::Relaxed) + bytes)
                    .map_err(|_| refuse("is one include too many".to_owned()))
            };
            spend(FILE_BYTES)?;
            let file = (folder.locate(&prompt.with_file_name(name)))
                .map_err(|problem| error(ErrorKind::TemplateNotFound, problem))?;
            let text = folder.read(&file).map_err(refuse)?;
            read.send(file).ok();
            spend(text.len())?;
            subset::check(&text).map_err(refuse)?;
            Ok(Some(text))
        }
    }
}

/// An error inside an include comes wrapped in one for each file on the way to it.
fn explain(error: &Error, environment: &Environment) -> String {
    let chain: Vec<_> =
        std::iter::successors(Some(error), |&error| error.source()?.downcast_ref()).collect();
    let names: Vec<_> = chain.iter().filter_map(|error| error.name()).collect();
    let cause = chain[chain.len() - 1];
    let is_too_deep = cause.detail().is_some_and(|detail| detail.contains("recursion"));
    let repeat = (1..names.len()).find(|at| names[..*at].contains(&names[*at]));
    if let Some(end) = repeat.filter(|_| is_too_deep) {
        return format!("has a cycle of includes: {}; remove one", names[..=end].join(" -> "));
    }
    let source = cause.name().and_then(|name| environment.get_template(name).ok());
    let line = source.as_ref().zip(cause.line()).and_then(|(template, number)| {
        let line = template.source().lines().nth(number.checked_sub(1)?)?;
        Some(format!(" (`{}`)", text::head(line.trim(), QUOTED_BYTES)))
    });
    let fix = match cause.kind() {
        ErrorKind::UndefinedError => "; define the variable in system_prompt_args",
        ErrorKind::OutOfFuel => "; make it do less",
        _ => "",
    };
    format!("has a prompt that fails: {cause}{}{fix}", line.unwrap_or_default())
}
