//! Replaces a function's body, by returning before its first statement, and flips its default truth values.

use tree_sitter::Node;

use super::{Finder, Spot, bare, children, is, unwrapped};
use crate::Operator;

/// Functions whose right result is often the default one.
const DEFAULTS: [&str; 2] = ["new", "default"];

impl Finder<'_> {
    pub(super) fn replace_body(&mut self, spot: Spot) {
        let function = spot.node;
        let body = function.child_by_field_name("body").filter(|body| is(*body, self.table.blocks));
        let Some(body) = body.filter(|_| spot.function == Some(function)) else { return };
        let name = function.child_by_field_name("name").map(|name| self.text(name));
        // The type of a closure's result is inferred, and a `const fn` may drop nothing.
        if (name.is_none() && self.table.nothing.is_none())
            || const_word(function, &self.source.text).is_some()
        {
            return;
        }
        let mut statements = if self.table.has_tails { children(body) } else { self.statements(body) };
        statements.drain(..statements.iter().take_while(|one| self.is_preamble(**one)).count());
        let Some(&first) = statements.first() else { return };
        if statements.iter().all(|one| self.is_idle(*one)) {
            return;
        }

        self.flip_defaults(spot, first);
        let declared = self.declared(function.child_by_field_name(self.table.result_field));
        let mut results = self.results_for(&declared);
        if declared.is_empty() && !self.text(body).contains("return ") {
            results.iter_mut().for_each(String::clear);
        }
        results.retain(|result| {
            result != "Default::default()" || !name.is_some_and(|name| DEFAULTS.contains(&name))
        });
        if let [only] = statements[..] {
            // These would repeat what is done to that statement.
            let value = match unwrapped(only) {
                node if is(node, self.table.returns) => children(node).pop().map(bare),
                node => Some(node).filter(|_| self.table.has_tails && !declared.is_empty()),
            };
            let same =
                value.map(|value| [Some(self.text(value).to_owned()), self.other_result(value, &declared)]);
            let is_done =
                value.is_some() || self.is_removable(Spot { node: only, parent: body, ..spot }, function);
            results.retain(|result| !same.iter().flatten().flatten().any(|same| same == result));
            results.retain(|result| !(is_done && ["", "undefined as any"].contains(&result.as_str())));
        }
        let (start, line) = (first.start_byte(), self.text(first).lines().next().unwrap_or_default());
        for result in results {
            let leave = if result.is_empty() {
                self.table.leave.replace(" @", "")
            } else {
                self.table.leave.replace('@', &result)
            };
            let replacement = self.source.before_statement(start, &leave) + line;
            self.add_at(
                Spot { statement: first, ..spot },
                Operator::Body,
                start..start + line.len(),
                replacement,
            );
        }
    }

    fn flip_defaults(&mut self, spot: Spot, first: Node) {
        for parameter in spot.node.child_by_field_name("parameters").map(children).unwrap_or_default() {
            let only_logs = ["verbose", "debug", "quiet", "silent"]
                .iter()
                .any(|word| self.text(parameter).starts_with(word));
            let value =
                parameter.child_by_field_name("value").filter(|value| is(*value, "true false") && !only_logs);
            let Some((value, other)) = value.and_then(|value| Some((value, self.other_literal(value)?)))
            else {
                continue;
            };
            // Python works out a default as it defines the function, but only a call can show it.
            if let Some(mutant) = self.add(spot, Operator::Literal, value, other)
                && is(parameter, "default_parameter typed_default_parameter")
            {
                (mutant.place, mutant.statement) =
                    (first.start_byte()..first.start_byte(), first.byte_range());
            }
        }
    }

    /// Whether this has to stay at the top of a body, as a docstring does.
    pub(super) fn is_preamble(&self, statement: Node) -> bool {
        let is_remark = !self.table.has_tails && is(unwrapped(statement), self.table.strings);
        is_remark || is(statement, "inner_attribute_item explicit_constructor_invocation")
    }

    /// Whether this does nothing, only logs, or only says that the function isn't written.
    fn is_idle(&self, statement: Node) -> bool {
        let node = unwrapped(statement);
        is(node, "pass_statement ellipsis assert_statement raise_statement throw_statement empty_statement")
            || self.panics(node)
            || self.logs(node)
            || self.is_beside_the_point(node)
    }

    fn results_for(&self, declared: &str) -> Vec<String> {
        let found = self.patterns.bodies.iter().find(|(pattern, _)| pattern.is_match(declared));
        let mut results = Vec::new();
        for code in found.into_iter().flat_map(|(_, all)| *all) {
            if code.contains('@') {
                let inner = self.results_for(first_argument(declared));
                results.extend(
                    inner.iter().map(|one| code.replace('@', if one.is_empty() { "()" } else { one })),
                );
            } else {
                results.push((*code).to_owned());
            }
        }
        results
    }
}

/// `A<B>` of `Result<A<B>,E>`.
fn first_argument(declared: &str) -> &str {
    let (inside, mut depth) = (declared.split_once('<').map_or("", |(_, inside)| inside), 0);
    let end = inside.find(|c: char| {
        depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
        depth < 0 || (depth == 0 && c == ',')
    });
    &inside[..end.unwrap_or(0)]
}

/// The `const` of a Rust `const fn`.
pub(crate) fn const_word(function: Node, text: &str) -> Option<std::ops::Range<usize>> {
    let modifiers = children(function).into_iter().find(|child| is(*child, "function_modifiers"))?;
    let start = modifiers.start_byte() + text[modifiers.byte_range()].find("const")?;
    Some(start..start + "const".len())
}
