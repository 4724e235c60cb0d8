//! Any file of an agent program's as plain values: its settings, a skill, a command or a rule.

use serde_json::{Value, json};

use super::header::{self, Header};
use super::{markdown, settings, values};
use crate::Problem;
use crate::source::Source;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// All of a JSON or TOML file, or the front matter of any other.
    pub values: Value,
    /// The text after the front matter.
    pub body: String,
}

impl Document {
    /// The ending of `name` tells the format.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let source = Source::new(name.to_owned(), bytes)?;
        let (values, body) = match name.rsplit('.').next() {
            Some("json" | "jsonc") => (settings::parse_json(&source)?, ""),
            Some("toml") => (settings::toml(&source)?, ""),
            _ => match Header::of(&source).ok().filter(|_| header::is_opened(&source)) {
                Some(header) => (markdown::all(&header), header.body),
                None => (json!({}), source.text.as_str()),
            },
        };
        Ok(Self { values, body: body.trim().to_owned() })
    }

    /// The items of a list, or of text with commas between them.
    pub fn list(&self, key: &str) -> Vec<String> {
        values::list(&self.values[key])
    }
}
