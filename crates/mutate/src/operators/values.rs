//! Replaces results, and changes the literals and strings that a function computes with.

use tree_sitter::Node;

use super::{Finder, LONGEST, Quiet, Spot, bare, children, is};
use crate::{Operator, pattern};

/// Results that are empty already.
pub(super) const NOTHING: [&str; 8] =
    ["None", "NotImplemented", "null", "nil", "undefined", "vec![]", "Vec::new()", "String::default()"];

impl Finder<'_> {
    pub(super) fn change_values(&mut self, spot: Spot) {
        let (node, Some(function)) = (spot.node, spot.function) else { return self.move_limit(spot) };
        if is(node, self.table.returns) {
            self.replace_returned(spot, function);
        } else if node == function && self.table.has_tails {
            self.replace_tails(spot, function);
        } else if node == function && self.table.nothing.is_some() {
            let body = function.child_by_field_name("body").filter(|body| !is(*body, self.table.blocks));
            let declared = self.declared(function.child_by_field_name(self.table.result_field));
            let body = body.map(bare).filter(|body| !self.is_message(*body));
            body.into_iter().for_each(|body| self.replace_result(spot, body, &declared));
        }
        let is_name =
            ["key", "name"].iter().any(|field| spot.parent.child_by_field_name(field) == Some(node));
        if is(node, self.table.literals) && !is_name {
            self.change_literal(spot);
        } else if is(node, self.table.strings) && !is_name {
            self.change_string(spot);
        }
    }

    fn change_literal(&mut self, spot: Spot) {
        // A boundary that is moved says all that there is to say of the number in an ordering.
        let is_done = self.operation(spot.parent, &Operator::Boundary).is_some()
            || (is(spot.parent, self.table.binaries) && self.is_sequence(spot.parent))
            || self.text(spot.parent).starts_with("void ")
            || (self.settled.contains(&spot.node.id()) && !is(spot.parent, self.table.binaries));
        if let Some(other) = self.other_literal(spot.node).filter(|_| !is_done && spot.quiet < Quiet::Values)
        {
            self.add(spot, Operator::Literal, spot.node, other);
        }
    }

    fn change_string(&mut self, spot: Spot) {
        let text = self.text(spot.node);
        let (prefix, quoted) = text.split_at(text.find(['"', '\'', '`']).unwrap_or(0));
        let prefix = if prefix.contains(['b', 'B', 'c']) { "b" } else { "" };
        // A string that is a statement is documentation, and the length of Rust's bytes is part of their type.
        let is_fixed = is(spot.parent, "expression_statement") || (self.table.has_tails && prefix == "b");
        if spot.quiet == Quiet::No && !is_fixed {
            let content = if quoted.trim_end_matches('#').len() == 2 { "?" } else { "" };
            self.add(spot, Operator::Text, spot.node, format!("{prefix}\"{content}\""));
        }
    }

    /// A number outside any function is a boundary if its file orders something against it. The others are settings.
    fn move_limit(&mut self, spot: Spot) {
        let field = |names: [&str; 2]| names.into_iter().find_map(|name| spot.node.child_by_field_name(name));
        if is(spot.node, self.table.bindings)
            && let (Some(name), Some(value)) = (field(["name", "left"]), field(["value", "right"]))
            && is(name, "identifier")
            && name.byte_range().len() <= LONGEST
            && let Some(other) = self.other_literal(value)
        {
            let name = regex::escape(self.text(name));
            if pattern(&format!(r"[^=-][<>]=? *{name}(?-u:\b)|(?-u:\b){name} *[<>]"))
                .is_match(&self.source.text)
            {
                self.add(spot, Operator::Literal, value, other);
            }
        }
    }

    /// Another value for a truth value or a plain whole number.
    pub(super) fn other_literal(&self, node: Node) -> Option<String> {
        Some(match self.text(node) {
            "true" => "false".into(),
            "false" => "true".into(),
            "True" => "False".into(),
            "False" => "True".into(),
            text if !text.starts_with(|c: char| c.is_ascii_digit()) => return None,
            "0" => "1".into(),
            octal if octal.starts_with('0') => return None,
            // One more might not fit the type.
            text => match text.parse::<u64>().ok()? {
                most @ (127 | 255 | 32_767 | 65_535 | 0x7fff_ffff..) => (most - 1).to_string(),
                number => (number + 1).to_string(),
            },
        })
    }

    pub(super) fn declared(&self, node: Option<Node>) -> String {
        node.map_or("", |node| self.text(node)).trim_start_matches(':').split_whitespace().collect()
    }

    fn replace_returned(&mut self, spot: Spot, function: Node) {
        let Some(value) = children(spot.node).pop() else { return };
        match function.child_by_field_name(self.table.result_field) {
            // Go's several results. Beside an error, the others mean nothing.
            Some(list) if is(list, "parameter_list") => {
                let (types, values) = (children(list), children(value));
                let types: Vec<_> =
                    types.iter().map(|one| self.declared(one.child_by_field_name("type"))).collect();
                let fails = types.last().is_some_and(|last| last == "error")
                    && values.last().is_some_and(|last| self.text(*last) != "nil");
                if types.len() == values.len() {
                    for (declared, value) in
                        types.iter().zip(values).filter(|(one, _)| !fails || *one == "error")
                    {
                        self.replace_result(spot, value, declared);
                    }
                }
            }
            declared => self.replace_result(spot, bare(value), &self.declared(declared)),
        }
    }

    /// Replaces each expression that a function's body can end in.
    fn replace_tails(&mut self, spot: Spot, function: Node) {
        let declared = self.declared(function.child_by_field_name(self.table.result_field));
        let mut tails: Vec<_> =
            function.child_by_field_name("body").into_iter().map(|body| (body, body)).collect();
        while let Some((tail, statement)) = tails.pop() {
            let inner = match tail.kind() {
                _ if self.text(tail).ends_with(';') || self.panics(tail) => continue,
                "return_expression" | "loop_expression" | "while_expression" | "for_expression" => continue,
                "block" => {
                    tails.extend(children(tail).pop().map(|last| (last, last)));
                    continue;
                }
                "match_block" => children(tail),
                "if_expression" => children(tail).split_off(1),
                "expression_statement"
                | "else_clause"
                | "unsafe_block"
                | "match_expression"
                | "match_arm" => children(tail).pop().into_iter().collect(),
                _ if declared.is_empty() => continue,
                _ => {
                    self.replace_result(Spot { statement, ..spot }, bare(tail), &declared);
                    continue;
                }
            };
            tails.extend(inner.into_iter().map(|inner| (inner, statement)));
        }
    }

    fn replace_result(&mut self, spot: Spot, value: Node, declared: &str) {
        let is_wording = spot.quiet > Quiet::No && is(value, self.table.strings);
        if let Some(other) = self.other_result(value, declared).filter(|_| !is_wording) {
            self.add(spot, Operator::Result, value, other);
        }
    }

    /// Whether this can be an operand without parentheses.
    pub(super) fn is_atom(&self, node: Node) -> bool {
        node.child_count() == 0 || is(node, self.table.calls)
    }

    pub(super) fn other_result(&self, value: Node, declared: &str) -> Option<String> {
        let text = self.text(value);
        if text.len() > LONGEST || NOTHING.contains(&text) {
            return None;
        }
        let is_empty = is(value, self.table.strings) && text.len() == 2;
        let by_type = || {
            let (_, code) = self.patterns.results.iter().find(|(pattern, _)| pattern.is_match(declared))?;
            let code = if self.is_atom(value) { code.replace("(@)", "@") } else { (*code).to_owned() };
            (!code.is_empty()).then(|| code.replace('@', text))
        };
        self.other_literal(value).or_else(|| is_empty.then(|| r#""?""#.to_owned())).or_else(by_type)
    }
}
