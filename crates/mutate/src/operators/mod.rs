//! The one set of operators. This file walks a syntax tree and decides what is left alone; its modules say
//! what is done to the rest.

mod conditions;
mod signs;
mod values;

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use gatecrew_project::Syntax;
use regex::Regex;
use tree_sitter::Node;

use crate::language::Table;
use crate::{Function, Mutant, Operator, Source, pattern};

/// A longer expression isn't replaced as a whole: nobody could read the diff.
const LONGEST: usize = 2000;

/// A node, and what is around it.
#[derive(Clone, Copy)]
struct Spot<'t> {
    node: Node<'t>,
    parent: Node<'t>,
    statement: Node<'t>,
    function: Option<Node<'t>>,
}

struct Finder<'t> {
    source: &'t Arc<Source>,
    table: &'static Table,
    results: Vec<(Regex, &'static str)>,
    /// Comparisons that choose the lesser or greater of their operands, and so have no boundary.
    ties: HashSet<usize>,
    found: Vec<Mutant>,
}

pub(crate) fn mutants(source: &Arc<Source>, table: &'static Table, syntax: &Syntax) -> Vec<Mutant> {
    let results = table.results.iter().map(|(declared, code)| (pattern(declared), *code)).collect();
    let mut finder = Finder { source, table, results, ties: HashSet::new(), found: Vec::new() };
    let root = syntax.tree.root_node();
    // A file can nest deeper than a stack.
    let mut spots = vec![Spot { node: root, parent: root, statement: root, function: None }];
    while let Some(spot @ Spot { node, .. }) = spots.pop() {
        let is_test =
            |test: &std::ops::Range<usize>| test.start <= node.start_byte() && node.end_byte() <= test.end;
        if syntax.tests.iter().any(is_test) || finder.is_untouched(node) {
            continue;
        }
        let function = if is(node, table.functions) { Some(node) } else { spot.function };
        if function.is_some() || table.runs_top_level {
            finder.break_condition(spot);
            finder.swap_signs(spot);
            finder.change_values(Spot { function, ..spot });
        }
        // The length of an array is part of its type.
        let length = node.child_by_field_name("length");
        spots.extend(children(node).into_iter().filter(|child| Some(*child) != length).map(|child| Spot {
            node: child,
            parent: node,
            statement: if is(node, table.blocks) { child } else { spot.statement },
            function,
        }));
    }
    let mut found = finder.found;
    // A result that is broken in a finer way needn't be replaced too.
    let finer = found.iter().filter(|mutant| mutant.operator != Operator::Result);
    let finer: HashSet<_> = finer.map(|mutant| mutant.place.clone()).collect();
    found.retain(|mutant| mutant.operator != Operator::Result || !finer.contains(&mutant.place));
    found.sort_by_key(|mutant| (mutant.place.start, mutant.place.end));
    found
}

pub(crate) fn is(node: Node, kinds: &str) -> bool {
    kinds.split(' ').any(|kind| kind == node.kind())
}

/// The named children, without comments.
fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The node inside any parentheses, or inside a list of one.
fn bare(mut node: Node) -> Node {
    while is(node, "parenthesized_expression expression_list")
        && let [only] = children(node)[..]
    {
        node = only;
    }
    node
}

impl<'t> Finder<'t> {
    fn text(&self, node: Node) -> &'t str {
        &self.source.text[node.byte_range()]
    }

    fn is_untouched(&self, node: Node) -> bool {
        is(node, self.table.untouched) || self.is_message(node) || self.is_beside_the_point(node)
    }

    /// Whether this is a call that logs, or words an error.
    fn is_message(&self, node: Node) -> bool {
        static CALLEE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i)(^|\.)_*(s?log|logger|logging|console|warnings|getLogger\([^()]*\))\.",
                r"(log|trace|debug|info|warn|error|exception|critical|fatal|fine|severe|print)\w*$",
                r"|^(print|println|panic|System\.(out|err)\.print\w*|fmt\.(Print\w*|Errorf)|errors\.New)$",
            ))
        });
        let arguments = node.child_by_field_name("arguments").filter(|_| is(node, self.table.calls));
        let callee = arguments.map(|arguments| &self.source.text[node.start_byte()..arguments.start_byte()]);
        callee.is_some_and(|callee| callee.len() < LONGEST && CALLEE.is_match(callee))
    }

    fn add(
        &mut self,
        spot: Spot,
        operator: Operator,
        node: Node,
        replacement: String,
    ) -> Option<&mut Mutant> {
        if node.byte_range().len() > LONGEST || replacement == self.text(node) {
            return None;
        }
        // In `return"a"` or `if(a):`, new code must not join the word before it.
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let space = |joins: bool| if joins { " " } else { "" };
        let (before, after) = (&self.source.text[..node.start_byte()], &self.source.text[node.end_byte()..]);
        let lead = space(before.ends_with(is_word) && replacement.starts_with(is_word));
        let trail = space(after.starts_with(is_word) && replacement.ends_with(is_word));
        let function = spot.function.map(|function| Function {
            name: function.child_by_field_name("name").map_or("", |name| self.text(name)).to_owned(),
            range: function.byte_range(),
            body: function.child_by_field_name("body").unwrap_or(function).byte_range(),
        });
        self.found.push(Mutant {
            source: self.source.clone(),
            operator,
            expression: node.byte_range(),
            replacement: format!("{lead}{replacement}{trail}"),
            line: self.source.line_of(node.start_byte()),
            place: node.byte_range(),
            binary: None,
            statement: spot.statement.byte_range(),
            function,
        });
        self.found.last_mut()
    }
}
