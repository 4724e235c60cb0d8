//! Changes the values that are passed on, and removes calls that refine a value.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::values::NOTHING;
use super::{Finder, Quiet, Spot, bare, children, is};
use crate::{Operator, pattern};

impl Finder<'_> {
    pub(super) fn break_call(&mut self, spot: Spot) {
        // Without their arguments these only crash, which any test notices.
        static STRICT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                "^(isinstance|issubclass|len|range|enumerate|zip|[gs]etattr|hasattr|int|float|ord|chr|abs|round",
                r"|sorted|reversed|list|tuple|set|iter|next|min|max|sum|any|all|Object\.(keys|values|entries))$",
            ))
        });
        let node = spot.node;
        if spot.quiet == Quiet::Values {
            return;
        }
        if is(node, self.table.bindings)
            && let (Some(target), Some(value)) =
                (node.child_by_field_name("left"), node.child_by_field_name("right"))
            && is(target, "attribute member_expression")
        {
            self.change_argument(spot, value);
        }
        let (Some(callee), Some(list)) = (self.callee(node), node.child_by_field_name("arguments")) else {
            return;
        };
        let arguments = if is(list, "arguments argument_list") { children(list) } else { Vec::new() };
        for &argument in arguments.iter().filter(|_| !STRICT.is_match(callee)) {
            if is(argument, "list_splat dictionary_splat spread_element") {
                let empty = if is(argument, "dictionary_splat") { "{}" } else { "[]" };
                if let Some(spread) = children(argument).pop().filter(|_| spot.quiet == Quiet::No) {
                    self.add(spot, Operator::Argument, spread, empty.into());
                }
            } else if !is(argument, "keyword_argument") {
                self.change_argument(spot, argument);
            } else if self.quiet(Spot { node: argument, ..spot }) == Quiet::No {
                argument
                    .child_by_field_name("value")
                    .into_iter()
                    .for_each(|value| self.change_argument(spot, value));
            }
        }

        let refiner = self.patterns.refiners.as_ref().and_then(|refiners| refiners.find(callee));
        // A statement is removed as a whole, and the rest of a chain with `?.` may never run.
        if let Some(refiner) =
            refiner.filter(|_| !is(spot.parent, "expression_statement") && !callee.contains("?."))
            && spot.quiet == Quiet::No
        {
            let plain = match arguments.first() {
                _ if refiner.start() > 0 => {
                    callee[..refiner.start()].trim_end_matches([' ', '\t', '\r', '\n', '\\']).to_owned()
                }
                Some(first) if !self.is_passed(*first) => return,
                Some(first) if self.is_atom(*first) => self.text(*first).to_owned(),
                Some(first) => format!("({})", self.text(*first)),
                None => return,
            };
            self.add(spot, Operator::Call, node, plain);
        }
    }

    /// Whether this argument is a single value.
    fn is_passed(&self, argument: Node) -> bool {
        !is(
            argument,
            "list_splat dictionary_splat spread_element variadic_argument keyword_argument assignment",
        )
    }

    fn change_argument(&mut self, spot: Spot, value: Node) {
        let (text, inner) = (self.text(value), bare(value));
        // Literals have operators of their own, and functions have mutants inside.
        let is_done = [self.table.strings, self.table.literals, self.table.functions]
            .iter()
            .any(|kinds| is(inner, kinds));
        if is_done
            || spot.quiet > Quiet::No
            || !self.is_passed(value)
            || NOTHING.contains(&text)
            || text.contains(":=")
            || text.contains("yield")
        {
            return;
        }
        let by_type = || {
            let parameters = children(spot.function?.child_by_field_name("parameters")?);
            let names = |one: &Node| {
                ["name", "pattern"]
                    .iter()
                    .filter_map(|field| one.child_by_field_name(field))
                    .any(|name| self.text(name) == text)
            };
            let declared = self.declared(parameters.into_iter().find(names)?.child_by_field_name("type"));
            let is_hidden = self.text(spot.function?).contains(&format!("let {text}"));
            // A parameter that is no longer used may be an error.
            self.other_result(value, &declared)
                .filter(|other| other.contains(text) && other.contains(['!', '^', '+']) && !is_hidden)
        };
        if let Some(other) = self.table.nothing.map(str::to_owned).or_else(by_type) {
            self.add(spot, Operator::Argument, value, other);
        }
    }
}
