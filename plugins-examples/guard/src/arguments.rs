//! A program's arguments as most programs read them: options anywhere, until `--`.

pub struct Arguments<'a> {
    options: Vec<&'a str>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn new(words: &'a [String]) -> Self {
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        let (options, mut operands): (Vec<_>, Vec<_>) =
            words[..end].iter().map(String::as_str).partition(|word| is_option(word));
        operands.extend(words.iter().skip(end + 1).map(String::as_str));
        Self { options, operands }
    }

    /// Whether any of `letters` is given, alone or among others, or `long`, whole or shortened.
    pub fn has(&self, letters: &str, long: &str) -> bool {
        self.options.iter().any(|option| match option.strip_prefix("--") {
            Some(name) => long.starts_with(name),
            None => option.chars().any(|letter| letters.contains(letter)),
        })
    }
}

pub fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Splits `words` after the options that lead them. Those in `valued` take the next word too.
pub fn split_options<'a>(words: &'a [String], valued: &str) -> (&'a [String], &'a [String]) {
    let mut at = 0;
    while let Some(option) = words.get(at).filter(|word| word.starts_with('-')) {
        at += 1 + usize::from(takes_next(option, valued));
    }
    words.split_at(at.min(words.len()))
}

/// In `-Eu root` the last letter takes the next word. In `-uroot` the value is there already.
fn takes_next(option: &str, valued: &str) -> bool {
    let is_valued = |name: &str| valued.split_whitespace().any(|known| known == name);
    if let Some(name) = option.strip_prefix("--") {
        return is_valued(name);
    }
    let first = option.char_indices().find(|(_, c)| is_valued(c.encode_utf8(&mut [0; 4])));
    first.is_some_and(|(at, _)| at + 1 == option.len())
}

/// The name and the value in `NAME=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let name = name.strip_suffix('+').unwrap_or(name);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, value))
}

/// A program without its folder.
pub fn name_of(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// The word after the first of `names` in `words`.
pub fn value_of<'a>(words: &'a [String], names: &[&str]) -> Option<&'a String> {
    words.iter().skip_while(|word| !names.contains(&word.as_str())).nth(1)
}
