//! Replaces results, and changes the literals that a function computes with.

use tree_sitter::Node;

use super::{Finder, LONGEST, Spot, bare, children, is};
use crate::{Operator, pattern};

/// Results that are empty already.
const NOTHING: [&str; 8] =
    ["None", "NotImplemented", "null", "nil", "undefined", "vec![]", "Vec::new()", "String::default()"];

impl Finder<'_> {
    pub(super) fn change_values(&mut self, spot: Spot) {
        let (node, Some(function)) = (spot.node, spot.function) else { return self.move_limit(spot) };
        if is(node, self.table.returns) {
            self.replace_returned(spot, function);
        } else if node == function && self.table.has_tails {
            self.replace_tails(spot, function);
        }
        let mut literals = Vec::new();
        for operation in self.operations(node) {
            // A boundary that is moved says all that there is to say of the number in an ordering.
            if is(operation.sign, "+ - * / // % += -= *= /= == != === !==") && !self.is_sequence(node) {
                literals.extend([operation.left, operation.right]);
            }
        }
        if is(node, self.table.bindings) && literals.is_empty() {
            literals.extend(node.child_by_field_name("value").or(node.child_by_field_name("right")));
        }
        for literal in literals.into_iter().map(bare) {
            if let Some(other) = self.other_literal(literal) {
                self.add(spot, Operator::Literal, literal, other);
            }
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

    fn declared(&self, node: Option<Node>) -> String {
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
        let text = self.text(value);
        if text.len() > LONGEST || NOTHING.contains(&text) {
            return;
        }
        let is_empty = is(value, self.table.strings) && text.len() == 2;
        let by_type = || {
            let (_, code) = self.results.iter().find(|(pattern, _)| pattern.is_match(declared))?;
            let needs_no_parentheses = value.child_count() == 0 || is(value, self.table.calls);
            let code = if needs_no_parentheses { code.replace("(@)", "@") } else { (*code).to_owned() };
            (!code.is_empty()).then(|| code.replace('@', text))
        };
        let other =
            self.other_literal(value).or_else(|| is_empty.then(|| r#""?""#.to_owned())).or_else(by_type);
        if let Some(other) = other {
            self.add(spot, Operator::Result, value, other);
        }
    }
}
