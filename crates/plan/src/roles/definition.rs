//! Where one role is written down, and the reading of as much of it as is needed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::header::{self, Header};
use super::keys::{self, Fields, Key};
use super::values::text;
use super::{markdown, meaning, settings};
use crate::source::Source;
use crate::{Places, Problem, Role};

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub path: PathBuf,
    pub form: Form,
    /// The role's name if it states none.
    pub default_name: String,
    /// What the program's config says of the role. The file's own keys win.
    pub declared: Fields,
    /// The folder of the plugin that it comes with.
    pub plugin: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Markdown,
    Toml,
    /// All of it is in the config at `path`.
    Declared,
    BuiltIn(&'static [u8]),
}

/// How much of a definition to read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// What it is called, and whether it is offered.
    Name,
    Listing,
    Whole,
}

impl Depth {
    fn includes(self, key: Key) -> bool {
        match key {
            Key::Name | Key::Aliases | Key::Disable | Key::Kind => true,
            Key::Description | Key::Scope | Key::UserInvocable | Key::DisableModelInvocation | Key::Infer => {
                self != Self::Name
            }
            _ => self == Self::Whole,
        }
    }
}

impl Definition {
    pub fn new(path: PathBuf, form: Form) -> Self {
        Self { default_name: stem(&path).to_owned(), path, form, declared: Fields::new(), plugin: None }
    }

    /// What messages call it.
    pub fn file(&self, places: &Places) -> String {
        match self.form {
            Form::BuiltIn(_) => format!("built-in {}", self.path.display()),
            _ => places.name(&self.path),
        }
    }

    /// What its file or its key in a config would have it called.
    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        let stem = (self.form != Form::Declared).then(|| stem(&self.path));
        stem.into_iter().chain([self.default_name.as_str()])
    }

    pub fn fields(&self, depth: Depth, places: &Places) -> Result<Fields, Problem> {
        let mut fields = self.declared.clone();
        fields.retain(|key, _| depth.includes(*key));
        if self.form == Form::Declared {
            if let Some(prompt) = fields.get_mut(&Key::Instructions) {
                *prompt = settings::with_files(&text(prompt).unwrap_or_default(), &self.path, places)?.into();
            }
            return Ok(fields);
        }
        let own = match self.fields_at_start(depth, places) {
            Some(own) => own,
            None => self.fields_in(&self.source(places)?, depth)?,
        };
        for (key, value) in own {
            match (fields.get_mut(&key), value) {
                (Some(Value::Object(declared)), Value::Object(own)) => declared.extend(own),
                (_, value) => drop(fields.insert(key, value)),
            }
        }
        Ok(fields)
    }

    pub fn role(&self, depth: Depth, base: Role, places: &Places) -> Result<Role, Problem> {
        meaning::role(&self.fields(depth, places)?, base)
            .map_err(|problem| self.blame(Key::Access, problem, places))
    }

    pub fn blame(&self, key: Key, problem: Problem, places: &Places) -> Problem {
        match self.source(places) {
            Ok(source) => markdown::blame(&source, key, problem),
            Err(_) => Problem { file: Some(self.file(places)), ..problem },
        }
    }

    pub fn slips(&self, places: &Places) -> Vec<Problem> {
        let source = self.source(places).ok();
        source.and_then(|source| Some(markdown::slips(&Header::of(&source).ok()?))).unwrap_or_default()
    }

    /// The name that a file gives itself, even if the rest of it can't be read.
    pub fn stated_name(&self, places: &Places) -> Option<String> {
        let source =
            self.source(places).ok().filter(|source| self.form == Form::Toml || header::is_opened(source))?;
        let value =
            |line: &'_ str| line.strip_prefix("name")?.trim_start().strip_prefix([':', '=']).map(Value::from);
        Some(text(&source.text.lines().find_map(value)?)?.trim_matches(['"', '\'']).to_owned())
    }

    /// Whether it is documentation by its name, such as `README.md` or `_notes.md`, and has no front matter.
    pub fn is_note(&self, places: &Places) -> bool {
        let stem = stem(&self.path);
        let first_word = stem.split('.').next().unwrap_or(stem);
        (stem.starts_with('_')
            || first_word.eq_ignore_ascii_case("readme")
            || !first_word.contains(char::is_lowercase))
            && self.form == Form::Markdown
            && self.source(places).is_ok_and(|source| !header::is_opened(&source))
    }

    fn source(&self, places: &Places) -> Result<Source, Problem> {
        match self.form {
            Form::BuiltIn(bytes) => Source::new(self.file(places), bytes),
            _ => {
                places.read(&self.path)?.ok_or_else(|| Problem::unreadable(self.file(places), "no such file"))
            }
        }
    }

    /// `None` if the start of the file is not enough.
    fn fields_at_start(&self, depth: Depth, places: &Places) -> Option<Fields> {
        match (self.form, depth) {
            (Form::Markdown, Depth::Name | Depth::Listing) => {
                self.fields_in(&Source::first_lines(&self.path, self.file(places))?, depth).ok()
            }
            (Form::Toml, Depth::Name) => {
                let mut source = Source::first_lines(&self.path, self.file(places))?;
                let instructions = source.text.find("\ndeveloper_instructions")?;
                source.text.truncate(instructions);
                self.fields_in(&source, depth).ok().filter(|fields| fields.contains_key(&Key::Name))
            }
            _ => None,
        }
    }

    fn fields_in(&self, source: &Source, depth: Depth) -> Result<Fields, Problem> {
        if self.form == Form::Toml {
            let mut fields = keys::fields_of(&settings::toml(source)?);
            // Codex has tables of these names, which hold settings and not limits.
            fields.retain(|key, value| {
                depth.includes(*key) && (matches!(key, Key::Scope | Key::Servers) || !value.is_object())
            });
            return Ok(fields);
        }
        let header = Header::of(source)?;
        let mut fields = markdown::fields(&header, |key| depth.includes(key))?;
        if depth == Depth::Whole && !header.body.trim().is_empty() {
            fields.insert(Key::Instructions, header.body.into());
        }
        Ok(fields)
    }
}

/// The file's name without its extension, or Copilot's `.agent.md`.
pub(super) fn stem(path: &Path) -> &str {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    stem.rsplit_once('.')
        .filter(|(_, last)| last.eq_ignore_ascii_case("agent"))
        .map_or(stem, |(stem, _)| stem)
}
