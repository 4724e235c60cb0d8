//! Drops guards, and forces and negates conditions.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::signs::Operation;
use super::{Finder, LONGEST, Quiet, Spot, bare, children, is, unwrapped};
use crate::language::Table;
use crate::{Operator, pattern};

struct Branch<'t> {
    condition: Node<'t>,
    /// The statements, or the expression, for when it holds.
    then: Vec<Node<'t>>,
    has_else: bool,
}

impl Finder<'_> {
    fn branch<'n>(&self, node: Node<'n>) -> Option<Branch<'n>> {
        if !is(node, self.table.branches) {
            return None;
        }
        let field = |name| node.child_by_field_name(name);
        let (condition, then, has_else) = match (field("condition"), field("consequence")) {
            (Some(condition), Some(then)) => (condition, then, field("alternative").is_some()),
            // Python's `a if condition else b`.
            _ => (*children(node).get(1)?, *children(node).first()?, true),
        };
        let then = self.statements(then).into_iter().map(unwrapped).collect();
        Some(Branch { condition: bare(condition), then, has_else })
    }

    /// Whether this is a branch that only logs, or that asks how the file is being run.
    pub(super) fn is_beside_the_point(&self, node: Node) -> bool {
        static ABOUT_LOADING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(__name__ *==|(typing\.)?TYPE_CHECKING$|require\.main *===?|import\.meta\.(main|vitest|url *===?)|cfg!)",
            )
        });
        self.branch(node).is_some_and(|Branch { condition, then, has_else }| {
            ABOUT_LOADING.is_match(self.text(condition))
                || (!has_else && then.iter().all(|one| self.logs(*one)))
        })
    }

    pub(super) fn logs(&self, node: Node) -> bool {
        static LOG_MACRO: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(\w+::)?(trace|debug|info|warn|error|e?println)!"));
        self.is_message(node) && !self.panics(node) || LOG_MACRO.is_match(self.text(node))
    }

    pub(super) fn panics(&self, node: Node) -> bool {
        static PANIC: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(panic\(|log\.Fatal|(\w+::)?(panic|bail|unreachable|todo|unimplemented)!)")
        });
        PANIC.is_match(self.text(node))
    }

    pub(super) fn break_condition(&mut self, spot: Spot) {
        let Table { always, never, .. } = *self.table;
        let node = spot.node;
        if let Some(Operation { left, sign, right }) = self.operation(node, &Operator::Logical) {
            let neutral = if is(sign, "&& and") { always } else { never };
            for operand in [left, right] {
                self.settled.insert(bare(operand).id());
                // A chain's own operands are forced, and `??` has no neutral one.
                if self.operation(operand, &Operator::Logical).is_none() && !is(sign, "??") {
                    self.force(
                        spot,
                        operand,
                        &if neutral == always && always.contains('@') {
                            format!("({always})")
                        } else {
                            neutral.into()
                        },
                    );
                }
            }
        } else if self.operations(node).iter().any(|one| {
            is(one.sign, "== != === !== in")
                || one.sign.kind().starts_with("is")
                || one.sign.kind() == "not in"
        }) && !self.settled.contains(&node.id())
            && !is(spot.parent, self.table.binaries)
        {
            // An ordering has its boundary instead.
            [always, never].into_iter().for_each(|code| self.force(spot, node, code));
        }
        if let Some(condition) = node.child_by_field_name("condition").map(bare) {
            self.settled.insert(condition.id());
            if is(node, "match_pattern") {
                [always, never].into_iter().for_each(|code| self.force(spot, condition, code));
            }
        }
        self.break_branch(spot);
    }

    fn can_force(&self, condition: Node) -> bool {
        // The code after it needs what these bind.
        let binds = is(condition, "let_condition let_chain") || self.text(condition).contains(":=");
        !binds && !is(condition, self.table.literals) && !is(condition, self.table.strings)
    }

    fn force(&mut self, spot: Spot, condition: Node, code: &str) {
        if spot.function.is_some() && spot.quiet < Quiet::Values && self.can_force(condition) {
            self.add(spot, Operator::Forced, condition, code.replace('@', self.text(bare(condition))));
        }
    }

    fn break_branch(&mut self, spot: Spot) {
        let Some(Branch { condition, then, has_else }) = self.branch(spot.node) else { return };
        let text = self.text(condition);
        self.settled.insert(condition.id());
        if !self.can_force(condition) {
            return;
        }
        let compared = self.comparison(condition);
        if let (Some((left, right)), [only]) = (compared, &then[..])
            && self.is_tie(self.text(left), self.text(right), *only)
        {
            self.ties.insert(condition.id());
        }
        let leaves =
            |last: &Node| is(*last, self.table.returns) || is(*last, self.table.exits) || self.panics(*last);
        if !has_else && then.last().is_some_and(leaves) {
            self.add(spot, Operator::Guard, condition, self.table.never.replace('@', text));
            self.settled.extend(then.last().map(Node::id));
        } else {
            if compared.is_none() {
                self.add(spot, Operator::Negation, condition, self.table.negated.replace('@', text));
            }
            self.force(spot, condition, self.table.never);
        }
        self.force(spot, condition, self.table.always);
    }

    /// Whether `then` picks an operand, as a minimum, a maximum or an absolute value does. When the two are
    /// equal it makes no difference which.
    fn is_tie(&self, left: &str, right: &str, then: Node) -> bool {
        if then.byte_range().len() > LONGEST {
            return false;
        }
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let then = squeezed(self.text(then).trim_start_matches("return").trim_end_matches(';'));
        let (left, right) = (squeezed(left), squeezed(right));
        let picks = [
            format!("{left}={right}"),
            format!("{right}={left}"),
            format!("-{left}"),
            format!("{left}=-{left}"),
        ];
        then == left || then == right || picks.contains(&then)
    }
}
