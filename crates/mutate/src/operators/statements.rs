//! Removes statements that are there for their effect, and the arms of a `match`.

use tree_sitter::Node;

use super::{Finder, Quiet, Spot, bare, children, is, unwrapped};
use crate::{Language, Operator};

impl Finder<'_> {
    pub(super) fn remove_statement(&mut self, spot: Spot) {
        let Spot { node, parent, function: Some(function), .. } = spot else { return };
        // The cases of a `switch` hold statements too.
        let is_listed = is(parent, self.table.blocks)
            || is(parent, "switch_case switch_default switch_block_statement_group");
        if is_listed && spot.quiet < Quiet::Values && self.is_removable(spot, function) {
            let replacement = self.table.removed.replace('@', self.text(node));
            self.add(Spot { statement: node, ..spot }, Operator::Removal, node, replacement);
        }
    }

    pub(super) fn is_removable(&self, spot: Spot, function: Node) -> bool {
        let (statement, text) = (spot.node, self.text(spot.node));
        if is(statement, "raise_statement throw_statement") {
            let is_all = function.child_by_field_name("body") == Some(spot.parent)
                && children(spot.parent).iter().all(|one| *one == statement || self.is_preamble(*one));
            return !is_all && !self.settled.contains(&statement.id());
        }
        if !is(
            statement,
            "expression_statement assignment_statement inc_statement dec_statement delete_statement",
        ) || (self.table.has_tails && !text.ends_with(';'))
        {
            return false;
        }
        let mut node = unwrapped(statement);
        while is(node, "await await_expression try_expression")
            && let Some(inner) = children(node).pop()
        {
            node = inner;
        }
        match node.child_by_field_name("left") {
            _ if self.quiet(Spot { node, ..spot }) == Quiet::Values => false,
            _ if is(node, self.table.calls) => !self.is_message(node),
            _ if is(node, "macro_invocation") => text.starts_with("write"),
            // Swapping the sign of `+=` says the same.
            Some(target)
                if is(node, self.table.bindings) && self.operation(node, &Operator::Assignment).is_none() =>
            {
                node.child_by_field_name("right").is_some() && self.has_value(bare(target), function)
            }
            _ => {
                is(node, "update_expression inc_statement dec_statement delete_statement")
                    || text.starts_with("delete ")
            }
        }
    }

    /// Whether what is assigned to would be there without the assignment.
    fn has_value(&self, target: Node, function: Node) -> bool {
        if !is(target, "identifier") {
            return !is(target, "pattern_list tuple_pattern list_pattern expression_list tuple_expression _");
        }
        let (name, before) =
            (self.text(target), &self.source.text[function.start_byte()..target.start_byte()]);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        name != "_"
            && before.match_indices(name).any(|(at, _)| {
                let (left, right) = (&before[..at], &before[at + name.len()..]);
                let is_set = left.ends_with("mut ") && !right.starts_with(';');
                !left.ends_with(is_word)
                    && !left.ends_with('.')
                    && !right.starts_with(is_word)
                    && (is_set || self.source.language != Some(Language::Rust))
            })
    }

    /// An arm can go only if the last one takes whatever is left.
    pub(super) fn remove_arms(&mut self, spot: Spot) {
        if !is(spot.node, "match_block") {
            return;
        }
        let parts = |arm: Node<'_>| {
            Some((
                arm.child_by_field_name("pattern")?.byte_range(),
                arm.child_by_field_name("value")?.byte_range(),
            ))
        };
        let (source, mut arms): (_, Vec<_>) =
            (self.source, children(spot.node).into_iter().filter_map(parts).collect());
        let Some((last, otherwise)) = arms.pop() else { return };
        let is_name = |text: &str| text.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        if !is_name(&source.text[last.clone()]) || ["true", "false"].contains(&&source.text[last]) {
            return;
        }
        for (pattern, value) in arms {
            let text = &source.text[pattern.clone()];
            let has_guard = text.split_whitespace().any(|word| word == "if");
            if !has_guard && source.text[value] != source.text[otherwise.clone()] {
                self.add_at(spot, Operator::Arm, pattern, format!("{text} if false"));
            }
        }
    }
}
