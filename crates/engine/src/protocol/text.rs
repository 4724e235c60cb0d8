//! Names for things that are too large to pass around.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Names an effect or a question by its place in the workflow, so that it means the same in every release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(pub String);

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Stored text, named by a hash of its content.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Blob(pub String);

/// A commit and its tree. Verdicts belong to the tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: String,
    pub tree: String,
}

/// A filled-in template. The parts stay apart so that a shell can be given only the first kind as code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The workflow file's own words.
    Written(String),
    Value(String),
    Blob(Blob),
    /// The run's request.
    Task,
}

/// The first line of `text`, cut between words to at most `limit` characters.
pub fn headline(text: &str, limit: usize) -> String {
    let line =
        text.lines().map(|line| line.trim_start_matches(['#', '\u{feff}']).trim()).find(|l| !l.is_empty());
    let line = line.unwrap_or_default();
    if line.chars().nth(limit).is_none() {
        return line.to_owned();
    }
    let cut: String = line.chars().take(limit.saturating_sub(1)).collect();
    let words = cut.rsplit_once(' ').map(|(words, _)| words).filter(|words| words.len() * 2 > cut.len());
    format!("{}…", words.unwrap_or(&cut).trim_end())
}

#[cfg(test)]
mod tests {
    use super::headline;

    #[test]
    fn a_headline_is_cut_between_words_or_characters() {
        assert_eq!(headline("\n# Add a flag\n\nMore.", 72), "Add a flag");
        assert_eq!(headline("add a quiet flag to the parser", 20), "add a quiet flag…");
        assert_eq!(headline("日本語のとても長い題名です", 5), "日本語の…");
    }
}
