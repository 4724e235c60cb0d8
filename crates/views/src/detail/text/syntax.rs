//! What each byte of a source file is part of, such as a keyword or a string.

use std::path::Path;
use std::sync::OnceLock;

use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};

/// A larger file stays plain, and so does one with a longer line, which is minified.
const LARGEST: usize = 1 << 20;
const LONGEST_LINE: usize = 2000;

/// The captures of the grammars' queries, each with its look.
const LOOKS: [(&str, &str); 15] = [
    ("embedded", ""),
    ("attribute", "literal"),
    ("boolean", "literal"),
    ("comment", "comment"),
    ("constant", "literal"),
    ("constructor", "type"),
    ("escape", "literal"),
    ("function", "function"),
    ("keyword", "keyword"),
    ("module", "type"),
    ("number", "literal"),
    ("string", "string"),
    ("tag", "type"),
    ("type", "type"),
    ("variable.builtin", "literal"),
];

/// Compiling a query takes a while, so each is compiled when it is first needed.
macro_rules! grammar {
    ($language:expr, $($query:expr),+) => {{
        static COMPILED: OnceLock<Option<HighlightConfiguration>> = OnceLock::new();
        COMPILED.get_or_init(|| {
            let query = [$($query),+].join("\n");
            let mut compiled = HighlightConfiguration::new($language.into(), "", &query, "", "").ok()?;
            compiled.configure(&LOOKS.map(|(capture, _)| capture));
            Some(compiled)
        })
    }};
}

fn grammar(path: &Path) -> Option<&'static HighlightConfiguration> {
    use tree_sitter_javascript::{HIGHLIGHT_QUERY as JS, JSX_HIGHLIGHT_QUERY as JSX};
    use tree_sitter_typescript::{HIGHLIGHTS_QUERY as TS, LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
    match path.extension()?.to_str()? {
        "c" | "h" | "cc" | "cpp" | "hpp" => grammar!(tree_sitter_c::LANGUAGE, tree_sitter_c::HIGHLIGHT_QUERY),
        "css" => grammar!(tree_sitter_css::LANGUAGE, tree_sitter_css::HIGHLIGHTS_QUERY),
        "ex" | "exs" => grammar!(tree_sitter_elixir::LANGUAGE, tree_sitter_elixir::HIGHLIGHTS_QUERY),
        "go" => grammar!(tree_sitter_go::LANGUAGE, tree_sitter_go::HIGHLIGHTS_QUERY),
        "java" => grammar!(tree_sitter_java::LANGUAGE, tree_sitter_java::HIGHLIGHTS_QUERY),
        "js" | "mjs" | "cjs" | "jsx" | "tsx" => grammar!(LANGUAGE_TSX, JS, JSX, TS),
        "json" => grammar!(tree_sitter_json::LANGUAGE, tree_sitter_json::HIGHLIGHTS_QUERY),
        "php" => grammar!(tree_sitter_php::LANGUAGE_PHP, tree_sitter_php::HIGHLIGHTS_QUERY),
        "py" | "pyi" => grammar!(tree_sitter_python::LANGUAGE, tree_sitter_python::HIGHLIGHTS_QUERY),
        "rb" => grammar!(tree_sitter_ruby::LANGUAGE, tree_sitter_ruby::HIGHLIGHTS_QUERY),
        "rs" => grammar!(tree_sitter_rust::LANGUAGE, tree_sitter_rust::HIGHLIGHTS_QUERY),
        "sh" | "bash" => grammar!(tree_sitter_bash::LANGUAGE, tree_sitter_bash::HIGHLIGHT_QUERY),
        "toml" => grammar!(tree_sitter_toml_ng::LANGUAGE, tree_sitter_toml_ng::HIGHLIGHTS_QUERY),
        "ts" | "mts" | "cts" => grammar!(LANGUAGE_TYPESCRIPT, JS, TS),
        "yaml" | "yml" => grammar!(tree_sitter_yaml::LANGUAGE, tree_sitter_yaml::HIGHLIGHTS_QUERY),
        _ => &None,
    }
    .as_ref()
}

/// For each byte, an index of [`LOOKS`]. It is empty for a file that stays plain.
#[derive(Default)]
pub(super) struct Syntax(Vec<u8>);

impl Syntax {
    pub fn of(path: &Path, source: &[u8]) -> Self {
        let fits = source.len() <= LARGEST
            && source.split(|byte| *byte == b'\n').all(|line| line.len() <= LONGEST_LINE);
        let Some(grammar) = fits.then(|| grammar(path)).flatten() else { return Self::default() };
        let (mut highlighter, mut looks, mut within) =
            (Highlighter::new(), vec![0; source.len()], Vec::new());
        let events = highlighter.highlight(grammar, source, None, None, |_| None);
        for event in events.into_iter().flatten().map_while(Result::ok) {
            match event {
                HighlightEvent::HighlightStart(look) => within.push(look.0 as u8),
                HighlightEvent::HighlightEnd => drop(within.pop()),
                HighlightEvent::Source { start, end } => {
                    looks.get_mut(start..end).unwrap_or_default().fill(within.last().copied().unwrap_or(0));
                }
            }
        }
        Self(looks)
    }

    pub fn at(&self, offset: usize) -> &'static str {
        self.0.get(offset).map_or("", |index| LOOKS[usize::from(*index)].1)
    }
}

#[cfg(test)]
mod tests {
    use super::Syntax;

    #[test]
    fn every_grammar_knows_a_string() {
        let extensions = "c css ex go java js json php py rb rs sh toml ts yaml".split(' ');
        for extension in extensions {
            let source = match extension {
                "c" => "char *a = \"text\";",
                "css" => "a { content: \"text\"; }",
                "go" => "package a\nvar a = \"text\"",
                "java" => "class A { String a = \"text\"; }",
                "json" => "[\"text\"]",
                "php" => "<?php $a = \"text\";",
                "rs" => "const A: &str = \"text\";",
                "sh" | "toml" => "a=\"text\"\n",
                "yaml" => "a: \"text\"",
                _ => "a = \"text\"",
            };
            let syntax = Syntax::of(format!("a.{extension}").as_ref(), source.as_bytes());
            assert_eq!(syntax.at(source.find("text").unwrap()), "string", "{extension}");
        }
    }
}
