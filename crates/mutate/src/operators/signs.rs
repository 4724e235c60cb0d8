//! Swaps the sign between two operands, and drops the sign before one.

use tree_sitter::Node;

use super::{Finder, LONGEST, Quiet, Spot, bare, children, is};
use crate::Binary;
use crate::Operator::{self, Arithmetic, Assignment, Bitwise, Boundary, Comparison, Logical, Negation};

/// No swap but a logical or bitwise one changes how tightly the sign binds.
const SWAPS: &[(&str, &str, Operator)] = &[
    ("<", ">=", Comparison),
    ("<", "<=", Boundary),
    ("<=", ">", Comparison),
    ("<=", "<", Boundary),
    (">", "<=", Comparison),
    (">", ">=", Boundary),
    (">=", "<", Comparison),
    (">=", ">", Boundary),
    ("==", "!=", Comparison),
    ("!=", "==", Comparison),
    ("===", "!==", Comparison),
    ("!==", "===", Comparison),
    ("is", "is not", Comparison),
    ("is not", "is", Comparison),
    ("in", "not in", Comparison),
    ("not in", "in", Comparison),
    ("+", "-", Arithmetic),
    ("-", "+", Arithmetic),
    ("*", "/", Arithmetic),
    ("/", "*", Arithmetic),
    ("//", "*", Arithmetic),
    ("%", "*", Arithmetic),
    ("&", "|", Bitwise),
    ("|", "&", Bitwise),
    ("^", "|", Bitwise),
    ("<<", ">>", Bitwise),
    (">>", "<<", Bitwise),
    ("&=", "|=", Assignment),
    ("|=", "&=", Assignment),
    ("^=", "|=", Assignment),
    ("<<=", ">>=", Assignment),
    (">>=", "<<=", Assignment),
    ("+=", "-=", Assignment),
    ("-=", "+=", Assignment),
    ("*=", "/=", Assignment),
    ("/=", "*=", Assignment),
    ("&&", "||", Logical),
    ("||", "&&", Logical),
    ("??", "&&", Logical),
    ("and", "or", Logical),
    ("or", "and", Logical),
];

#[derive(Clone, Copy)]
pub(super) struct Operation<'t> {
    pub left: Node<'t>,
    pub sign: Node<'t>,
    pub right: Node<'t>,
}

impl Finder<'_> {
    /// Each sign of `node`, with its neighbours.
    pub(super) fn operations<'n>(&self, node: Node<'n>) -> Vec<Operation<'n>> {
        if !is(node, self.table.binaries) {
            return Vec::new();
        }
        let parts: Vec<_> = node.children(&mut node.walk()).filter(|part| !part.is_extra()).collect();
        let all = parts.windows(3).map(|parts| Operation { left: parts[0], sign: parts[1], right: parts[2] });
        // Only Python has a `not in`.
        let has_opposite = |sign: Node| sign.kind() != "in" || is(node, "comparison_operator");
        all.filter(|Operation { sign, .. }| !sign.is_named() && has_opposite(*sign)).collect()
    }

    pub(super) fn operation<'n>(&self, node: Node<'n>, operator: &Operator) -> Option<Operation<'n>> {
        let fits = |sign: Node| SWAPS.iter().any(|swap| swap.0 == sign.kind() && swap.2 == *operator);
        self.operations(node).into_iter().find(|operation| fits(operation.sign))
    }

    /// The operands, if this is a comparison.
    pub(super) fn comparison<'n>(&self, node: Node<'n>) -> Option<(Node<'n>, Node<'n>)> {
        self.operation(node, &Comparison).map(|operation| (operation.left, operation.right))
    }

    /// Whether this is evidently a string or a list, which can't be subtracted or divided.
    pub(super) fn is_sequence(&self, node: Node) -> bool {
        let mut nodes = vec![node];
        while let Some(node) = nodes.pop().map(bare) {
            if is(node, self.table.strings) || is(node, "list tuple list_comprehension") {
                return true;
            }
            nodes.extend(self.operation(node, &Arithmetic).into_iter().flat_map(|sum| [sum.left, sum.right]));
        }
        false
    }

    pub(super) fn swap_signs(&mut self, spot: Spot) {
        if spot.node.byte_range().len() > LONGEST {
            return;
        }
        for operation @ Operation { left, sign, right } in self.operations(spot.node) {
            for (_, to, operator) in SWAPS.iter().filter(|swap| swap.0 == sign.kind()) {
                if self.is_pointless(spot, operation, to, operator) {
                    continue;
                }
                let (line, replacement) =
                    (self.source.line_of(sign.start_byte()), self.swapped(spot, operation, to));
                if let Some(mutant) = self.add(spot, operator.clone(), spot.node, replacement) {
                    mutant.line = line;
                    mutant.binary = Some(Binary {
                        left: left.byte_range(),
                        right: right.byte_range(),
                        sign: sign.byte_range(),
                        to,
                    });
                    if *operator == Assignment {
                        mutant.place = right.byte_range();
                    }
                }
            }
        }
    }

    /// Whether the swap evidently changes nothing, or can't build.
    fn is_pointless(
        &self,
        spot: Spot,
        Operation { left, sign, right }: Operation,
        to: &str,
        operator: &Operator,
    ) -> bool {
        match operator {
            // After a Rust cast, `<` would open the type's arguments.
            _ if matches!(to, "<" | "<<") && self.text(left).rsplit(' ').nth(1) == Some("as") => true,
            Arithmetic | Assignment | Bitwise => {
                let neutral = if sign.kind().starts_with(['*', '/', '%']) { "1" } else { "0" };
                // Outside a function it is a constant, which every test that loads the file would "reach".
                spot.function.is_none()
                    || self.text(right).trim_end_matches(".0") == neutral
                    || self.is_sequence(left)
                    || self.is_sequence(right)
            }
            Boundary => self.ties.contains(&spot.node.id()),
            _ => false,
        }
    }

    fn swapped(&self, spot: Spot, Operation { left, sign, right }: Operation, to: &str) -> String {
        let (text, whole) = (&self.source.text, spot.node.byte_range());
        let regroups = |node: Node| match to {
            "&" | "|" => is(node, self.table.binaries) && self.operation(node, &Assignment).is_none(),
            _ => self.operation(node, &Logical).is_some(),
        };
        let wrapped = |text: &str, wrap: bool| if wrap { format!("({text})") } else { text.to_owned() };
        let operand =
            |node: Node| wrapped(self.text(node), matches!(to, "&&" | "and" | "&") && regroups(node));
        // `a+-b` must not become `a--b`.
        let gap = if text[sign.end_byte()..].starts_with(['+', '-', '*', '/']) { " " } else { "" };
        let parts = [
            &text[whole.start..left.start_byte()],
            &operand(left),
            &text[left.end_byte()..sign.start_byte()],
            to,
            gap,
            &text[sign.end_byte()..right.start_byte()],
            &operand(right),
            &text[right.end_byte()..whole.end],
        ];
        wrapped(&parts.concat(), (matches!(to, "||" | "or" | "|") || is(sign, "??")) && regroups(spot.parent))
    }

    pub(super) fn drop_sign(&mut self, spot: Spot) {
        let (node, signs) = (spot.node, "unary_expression unary_operator not_operator");
        // What is inside parentheses has mutants of its own.
        if let (Some(sign), [operand]) = (node.child(0), &children(node)[..])
            && is(node, signs)
            && is(sign, "! not -")
            && !is(*operand, signs)
            && !is(*operand, "parenthesized_expression")
            && !self.text(*operand).starts_with(['0', '+', '-'])
            && !self.settled.contains(&node.id())
            && spot.quiet < Quiet::Values
        {
            self.add(spot, Negation, node, self.text(*operand).to_owned());
        }
    }
}
