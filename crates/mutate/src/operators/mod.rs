//! The one set of operators. This file walks a syntax tree, `noise` says what is left alone, and the other
//! modules what is done to the rest.

mod bodies;
mod calls;
mod conditions;
mod noise;
mod signs;
mod statements;
mod values;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

use gatecrew_project::Syntax;
use regex::Regex;
use tree_sitter::Node;

pub(crate) use self::bodies::const_word;
use self::noise::Quiet;
use crate::language::Table;
use crate::{Function, Language, Mutant, Operator, Source, locked, pattern};

/// A longer expression isn't replaced as a whole: nobody could read the diff.
const LONGEST: usize = 2000;

/// A node, and what is around it.
#[derive(Clone, Copy)]
struct Spot<'t> {
    node: Node<'t>,
    parent: Node<'t>,
    statement: Node<'t>,
    function: Option<Node<'t>>,
    quiet: Quiet,
}

struct Finder<'t> {
    source: &'t Arc<Source>,
    table: &'static Table,
    patterns: Arc<Patterns>,
    /// Comparisons that choose the lesser or greater of their operands, and so have no boundary.
    ties: HashSet<usize>,
    /// Conditions and their operands, and the exits of guards. They are broken along with what holds them.
    settled: HashSet<usize>,
    found: Vec<Mutant>,
}

/// Those of a table.
struct Patterns {
    results: Vec<(Regex, &'static str)>,
    bodies: Vec<(Regex, &'static [&'static str])>,
    refiners: Option<Regex>,
}

impl Patterns {
    /// Compiling them takes longer than reading most files.
    fn of(language: Language) -> Arc<Self> {
        static ALL: LazyLock<Mutex<HashMap<Language, Arc<Patterns>>>> = LazyLock::new(Mutex::default);
        let table = language.table();
        let compile = || Self {
            results: table.results.iter().map(|(declared, code)| (pattern(declared), *code)).collect(),
            bodies: table.bodies.iter().map(|(declared, all)| (pattern(declared), *all)).collect(),
            refiners: table.refiners.map(pattern),
        };
        locked(&ALL).entry(language).or_insert_with(|| Arc::new(compile())).clone()
    }
}

pub(crate) fn mutants(source: &Arc<Source>, language: Language, syntax: &Syntax) -> Vec<Mutant> {
    let (table, patterns) = (language.table(), Patterns::of(language));
    let mut finder =
        Finder { source, table, patterns, ties: HashSet::new(), settled: HashSet::new(), found: Vec::new() };
    let root = syntax.tree.root_node();
    // A file can nest deeper than a stack.
    let mut spots =
        vec![Spot { node: root, parent: root, statement: root, function: None, quiet: Quiet::No }];
    while let Some(spot @ Spot { node, .. }) = spots.pop() {
        let is_test = |test: &Range<usize>| test.start <= node.start_byte() && node.end_byte() <= test.end;
        if syntax.tests.iter().any(is_test) {
            continue;
        }
        let spot = Spot { quiet: spot.quiet.max(finder.quiet(spot)), ..spot };
        finder.remove_statement(spot);
        if finder.is_untouched(node) {
            continue;
        }
        let function = if is(node, table.functions) { Some(node) } else { spot.function };
        if function.is_some() || table.runs_top_level {
            finder.break_condition(spot);
            finder.swap_signs(spot);
            finder.change_values(Spot { function, ..spot });
        }
        if function.is_some() {
            finder.replace_body(Spot { function, ..spot });
            finder.break_call(spot);
            finder.drop_sign(spot);
            finder.remove_arms(spot);
        }
        spots.extend(finder.evaluated(node).into_iter().map(|child| Spot {
            node: child,
            parent: node,
            statement: if is(node, table.blocks) { child } else { spot.statement },
            function,
            ..spot
        }));
    }
    let mut found = finder.found;
    // A value that is broken in a finer way needn't be replaced too.
    let is_coarse = |mutant: &Mutant| matches!(mutant.operator, Operator::Result | Operator::Argument);
    let finer = found.iter().filter(|mutant| !is_coarse(mutant) && mutant.operator != Operator::Call);
    let finer: HashSet<_> = finer.map(|mutant| mutant.place.clone()).collect();
    let mut seen = HashSet::new();
    found.retain(|mutant| {
        !(is_coarse(mutant) && finer.contains(&mutant.place))
            && seen.insert((mutant.expression.clone(), mutant.replacement.clone()))
    });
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

/// The expression that a statement consists of, or else the node itself.
fn unwrapped(node: Node) -> Node {
    children(node).pop().filter(|_| is(node, "expression_statement")).unwrap_or(node)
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

    /// The children that are code, as opposed to patterns, types and the insides of strings.
    fn evaluated<'n>(&self, node: Node<'n>) -> Vec<Node<'n>> {
        if is(node, self.table.strings) && !is(node, "template_string") {
            return Vec::new();
        }
        if is(node, "match_pattern") {
            return Vec::from_iter(node.child_by_field_name("condition"));
        }
        // The length of an array is part of its type, and the `0` of `pair.0` is a name.
        let others = ["length", "field", "pattern"].map(|name| node.child_by_field_name(name));
        let mut all = children(node);
        all.retain(|child| is(*child, "match_pattern") || !others.contains(&Some(*child)));
        all
    }

    /// What is called, as it is written.
    fn callee(&self, node: Node) -> Option<&'t str> {
        let is_call = is(node, self.table.calls) || is(node, "new_expression object_creation_expression");
        let arguments = node.child_by_field_name("arguments").filter(|_| is_call)?;
        Some(&self.source.text[node.start_byte()..arguments.start_byte()]).filter(|text| text.len() < LONGEST)
    }

    /// The statements of a block, or else the node itself.
    fn statements<'n>(&self, node: Node<'n>) -> Vec<Node<'n>> {
        let mut all = vec![node];
        while let [only] = all[..]
            && is(only, self.table.blocks)
        {
            all = children(only);
        }
        all
    }

    fn add(
        &mut self,
        spot: Spot,
        operator: Operator,
        node: Node,
        replacement: String,
    ) -> Option<&mut Mutant> {
        self.add_at(spot, operator, node.byte_range(), replacement)
    }

    fn add_at(
        &mut self,
        spot: Spot,
        operator: Operator,
        range: Range<usize>,
        replacement: String,
    ) -> Option<&mut Mutant> {
        if range.len() > LONGEST || replacement == self.source.text[range.clone()] {
            return None;
        }
        // In `return"a"` or `if(a):`, new code must not join the word before it.
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let space = |joins: bool| if joins { " " } else { "" };
        let (before, after) = (&self.source.text[..range.start], &self.source.text[range.end..]);
        let lead = space(before.ends_with(is_word) && replacement.starts_with(is_word));
        let trail = space(after.starts_with(is_word) && replacement.ends_with(is_word));
        let place = match operator {
            Operator::Body | Operator::Removal => range.start..range.start,
            Operator::Arm => range.end..range.end,
            _ => range.clone(),
        };
        let function = spot.function.map(|function| Function {
            name: function.child_by_field_name("name").map_or("", |name| self.text(name)).to_owned(),
            range: function.byte_range(),
            body: function.child_by_field_name("body").unwrap_or(function).byte_range(),
        });
        self.found.push(Mutant {
            source: self.source.clone(),
            operator,
            replacement: format!("{lead}{replacement}{trail}"),
            line: self.source.line_of(range.start),
            expression: range,
            place,
            binary: None,
            statement: spot.statement.byte_range(),
            function,
        });
        self.found.last_mut()
    }
}
