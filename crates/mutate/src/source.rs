//! A file that may be mutated.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use tree_sitter::Node;

use crate::{Language, Mutant, operators, pattern};

/// The extensions of languages that have no grammar here.
const OTHERS: &str = "bash c cc clj cpp cr cs cxx dart elm erl ex f90 fs groovy h hpp hs jl kt lua m ml mm nim \
                      php pl pm ps1 r rb scala sh sol svelte swift vue zig zsh";
/// How many lines at the top of a file may say that it was generated.
const HEADER: usize = 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// From the repository's root.
    pub path: String,
    pub text: String,
    /// `None` for a language without a grammar.
    pub language: Option<Language>,
    line_starts: Vec<usize>,
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether this is the project's own code in some programming language, going by its path.
pub fn is_source(path: &str) -> bool {
    let extension = extension(path);
    (Language::of(extension).is_some()
        || OTHERS.split(' ').any(|other| other.eq_ignore_ascii_case(extension)))
        && gatecrew_project::is_own_code(path)
}

impl Source {
    /// `None` for a file that isn't to be mutated: a test, no code, or vendored or generated code.
    pub fn new(path: &str, text: String) -> Option<Arc<Self>> {
        static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)^\W*(@generated\b|(this (file|code) (is|was) )?(auto-?|automatically )generated\b|.*\bgenerated\b.*\bdo not (edit|modify))",
            )
        });
        if !is_source(path) || text.lines().take(HEADER).any(|line| GENERATED.is_match(line)) {
            return None;
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Some(Arc::new(Self {
            path: path.to_owned(),
            text,
            language: Language::of(extension(path)),
            line_starts,
        }))
    }

    /// In the order of the text. `None` if the language has no grammar, or the file doesn't parse.
    pub fn mutants(self: &Arc<Self>) -> Option<Vec<Mutant>> {
        let syntax = gatecrew_project::syntax(&self.path, &self.text)?;
        Some(operators::mutants(self, self.language?, &syntax))
    }

    /// The first line and the name of the function that a line is in. A closure is part of the function around it.
    pub fn function_at(&self, line: u32) -> Option<(u32, String)> {
        let syntax = gatecrew_project::syntax(&self.path, &self.text)?;
        let (table, row) = (self.language?.table(), line.checked_sub(1)? as usize);
        let holds = |node: &Node| (node.start_position().row..=node.end_position().row).contains(&row);
        let (mut nodes, mut found) = (vec![syntax.tree.root_node()], None);
        while let Some(node) = nodes.pop() {
            if operators::is(node, table.functions) {
                let name = node.child_by_field_name("name");
                if name.is_some() || found.is_none() {
                    let name = name.or_else(|| node.parent()?.child_by_field_name("name"));
                    let name = name.map_or("", |name| &self.text[name.byte_range()]);
                    found = Some((self.line_of(node.start_byte()), name.to_owned()));
                }
            }
            nodes.extend(node.named_children(&mut node.walk()).filter(holds));
        }
        found
    }

    /// The line, from 1, that holds a byte.
    pub fn line_of(&self, byte: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|start| *start <= byte)).unwrap_or(u32::MAX)
    }

    /// The bytes of a line, with its ending.
    pub(crate) fn line(&self, line: u32) -> Option<std::ops::Range<usize>> {
        let start = *self.line_starts.get(line.checked_sub(1)? as usize)?;
        Some(start..self.line_starts.get(line as usize).copied().unwrap_or(self.text.len()))
    }

    /// A simple statement, with what parts it from the statement that starts at a byte.
    pub(crate) fn before_statement(&self, at: usize, code: &str) -> String {
        let (before, indent) = self.text[..at].rsplit_once('\n').unwrap_or(("", &self.text[..at]));
        match self.language {
            Some(Language::Python) if indent.trim().is_empty() => {
                format!("{code}{}\n{indent}", if before.ends_with('\r') { "\r" } else { "" })
            }
            Some(Language::Python) => format!("{code}; "),
            _ => format!("{code} "),
        }
    }

    /// The text with each mark put in at its byte. Those at one byte go by their second number.
    pub(crate) fn marked(&self, mut marks: Vec<(usize, usize, String)>) -> String {
        marks.sort();
        let (mut text, mut done) = (String::new(), 0);
        for (at, _, mark) in marks {
            text.extend([&self.text[done..at], &mark]);
            done = at;
        }
        text + &self.text[done..]
    }

    pub(crate) fn with(&self, range: &std::ops::Range<usize>, replacement: &str) -> String {
        [&self.text[..range.start], replacement, &self.text[range.end..]].concat()
    }
}
