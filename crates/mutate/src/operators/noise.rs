//! What is left alone, because no test should have to pin it down: messages, tuning and what tools read.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::{Finder, Spot, children, is};
use crate::pattern;

/// How much is left alone inside a node. Its signs and conditions are still broken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quiet {
    No,
    /// Its strings are for people.
    Strings,
    /// Also its other literals, its arguments, and the statement that it makes.
    Values,
}

impl Finder<'_> {
    pub(super) fn is_untouched(&self, node: Node) -> bool {
        is(node, self.table.untouched) || self.is_message(node) || self.is_beside_the_point(node)
    }

    /// Whether this is a call that logs, or words an error.
    pub(super) fn is_message(&self, node: Node) -> bool {
        static CALLEE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i-u)(^|\.)_*(s?log|logger|logging|console|warnings|getLogger\((?u:[^()])*\))\.",
                r"(log|trace|debug|info|warn|error|exception|critical|fatal|fine|severe|print)\w*$",
                r"|^(print|println|panic|System\.(out|err)\.print\w*|fmt\.(Print\w*|Errorf)|errors\.New)$",
            ))
        });
        self.callee(node).is_some_and(|callee| CALLEE.is_match(callee))
    }

    fn is_beside_a_failure(&self, value: Node, list: Node) -> bool {
        let fails = |last: &str| last == "false" || last.to_ascii_lowercase().contains("err");
        children(list).pop().is_some_and(|last| last != value && fails(self.text(last)))
            && list.parent().is_some_and(|statement| is(statement, self.table.returns))
    }

    pub(super) fn quiet(&self, Spot { node, parent, .. }: Spot) -> Quiet {
        static SILENT_CALLEE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?-u)(Error|Exception|Warning)$|^(drop|make|require|import|super|Symbol|TypeVar|__import__)$",
                r"|^(import\.meta|console|importlib)\.",
                r"|\b(with_capacity|reserve|reserve_exact|shrink_to_fit|ensureCapacity|[sS]leep|captureStackTrace)$",
            ))
        });
        static WORDY_CALLEE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i-u)(^|[.:_])(err|expect|expect_err|ok_or|ok_or_else|map_err|context|with_context|fail|invariant",
                r"|assert\w*|\w*error|warn\w*|deprecat\w*|debug|log|cast|gettext|_|requireNonNull|Fprint\w*)$",
                r"|(errors|warnings|problems|stderr)\.\w+$",
            ))
        });
        static TUNING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i-u)(timeout|stacklevel|encoding|maxsize|capacity|buffer_?size)$"));
        static WORDY_NAME: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i-u)(msg|message|help|description|metavar|hint|reason|error|warning|^fmt|^__repr__)$")
        });
        if let Some(callee) = self.callee(node) {
            // A tag such as `css` or `sql` may be read by a compiler.
            let is_tagged =
                node.child_by_field_name("arguments").is_some_and(|one| is(one, "template_string"));
            return match () {
                () if is_tagged || SILENT_CALLEE.is_match(callee) => Quiet::Values,
                () if WORDY_CALLEE.is_match(callee) => Quiet::Strings,
                () => Quiet::No,
            };
        }
        // Rust keeps `&[1, 2]` for the whole program, which it couldn't do for a mutant that is chosen as it runs.
        let is_kept = is(parent, "reference_expression")
            && is(node, "array_expression tuple_expression struct_expression integer_literal string_literal");
        // What fills a buffer is overwritten, and beside an error Go's other results mean nothing.
        let is_filler = (is(node, "array_expression") && node.child_by_field_name("length").is_some())
            || (is(parent, "expression_list") && self.is_beside_a_failure(node, parent));
        let has_name = is(node, self.table.bindings)
            || is(node, self.table.functions)
            || is(node, "keyword_argument pair field_initializer");
        let fields = ["name", "left", "pattern", "key", "field"];
        let name = fields.into_iter().filter(|_| has_name).find_map(|field| node.child_by_field_name(field));
        let name = name.map_or("", |name| self.text(name).trim_matches(['"', '\'']));
        match () {
            () if is_kept || is_filler => Quiet::Values,
            () if TUNING.is_match(name) && !is(node, self.table.functions) => Quiet::Values,
            () if WORDY_NAME.is_match(name) || is(node, "jsx_attribute") => Quiet::Strings,
            () => Quiet::No,
        }
    }
}
