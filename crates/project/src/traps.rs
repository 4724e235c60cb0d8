//! Makes a source file fail when it runs, and not before: it still builds, so only what executes it can notice.

use tree_sitter::Node;

use crate::outline::{syntax, walk};
use crate::paths::stem_and_extension;

const WHY: &str = "\"gatecrew has made this file unusable on purpose\"";

/// A file that has been made unusable.
#[derive(Debug, PartialEq, Eq)]
pub enum Unusable {
    /// It builds, and fails once it is loaded or, in a compiled language, once one of its functions is called.
    Trapped(String),
    /// It only declares things, so all that can be asked is that something compiles it.
    Declarations,
    /// There is no grammar for it, or it doesn't parse.
    Unknown,
}

impl Unusable {
    /// No language reads this, not even those that take most text for a template.
    const UNREADABLE: &str =
        "<?php ))) ]]] gatecrew has made this file unusable on purpose <script>))) ]]]</script> \"\n";

    pub fn of(path: &str, text: &str) -> Self {
        let Some(syntax) = syntax(path, text) else { return Self::Unknown };
        let (root, mut bodies) = (syntax.tree.root_node(), Vec::new());
        walk(root, |node, _| {
            let is_entered = !syntax.tests.iter().any(|test| test.contains(&node.start_byte()));
            bodies.extend(body(node, text).filter(|_| is_entered).map(|body| body.start_byte() + 1));
            is_entered
        });
        let (places, trap) = match stem_and_extension(path).1 {
            "py" => {
                (vec![start_of_code(root, text)], format!("\n# flake8: noqa\nraise RuntimeError({WHY})\n"))
            }
            _ if bodies.is_empty() && !matches!(stem_and_extension(path).1, "js" | "mjs" | "cjs" | "jsx") => {
                return Self::Declarations;
            }
            "rs" => (bodies, format!(" if true {{ panic!({WHY}) }}")),
            "go" => (bodies, format!(" if true {{ panic({WHY}) }};")),
            "java" => (bodies, format!(" if (true) throw new Error({WHY});")),
            _ => (
                vec![start_of_code(root, text)],
                format!("\n/* eslint-disable */\nif (Date.now()) throw new Error({WHY});\n"),
            ),
        };
        let mut trapped = text.to_owned();
        places.iter().rev().for_each(|at| trapped.insert_str(*at, &trap));
        Self::Trapped(trapped)
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Trapped(text) => text,
            Self::Declarations | Self::Unknown => Self::UNREADABLE,
        }
    }
}

/// The body of a function that runs with the program. Rust's compiler runs a `const fn` itself.
fn body<'n>(node: Node<'n>, text: &str) -> Option<Node<'n>> {
    let is_a_function = ["function", "method"].iter().any(|word| node.kind().contains(word));
    let is_constant = || {
        let modifiers = node.children(&mut node.walk()).find(|child| child.kind() == "function_modifiers");
        modifiers.is_some_and(|modifiers| text[modifiers.byte_range()].contains("const"))
    };
    node.child_by_field_name("body").filter(|_| is_a_function && !is_constant())
}

/// Where the first statement starts, after all that a language wants at the very top.
fn start_of_code(root: Node, text: &str) -> usize {
    let comes_first = |node: &Node| {
        matches!(node.kind(), "comment" | "hash_bang_line" | "future_import_statement")
            || node.kind() == "expression_statement" && node.child(0).is_some_and(|it| it.kind() == "string")
    };
    let first = root.named_children(&mut root.walk()).find(|node| !comes_first(node));
    first.map_or(text.len(), |node| node.start_byte())
}
