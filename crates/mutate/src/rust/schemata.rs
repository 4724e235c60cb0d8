//! Source files in which each mutated expression is a fork, with the original and each replacement as a branch.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::{Peekable, successors};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::cargo::Complaint;
use crate::operators::{const_word, is};
use crate::{Mutant, Operator, Source, pattern};

/// Values of the switch that choose no mutant. The first notes the forks that are reached.
pub(super) const TRACE: usize = 1;
pub(super) const OFF: usize = 2;

/// A replacement that drops the original may leave something unused, which a fork would hide. With this beside
/// it, its branch doesn't build where that is an error.
const UNUSED: &str = "fn gatecrew_function() {} use {}; let gatecrew_variable = ();";

/// A mutant as a branch of a fork.
#[derive(Clone)]
pub(super) struct Branch<'a> {
    /// Its number in the trial.
    pub number: usize,
    pub mutant: &'a Mutant,
    pub fork: usize,
    /// The compiler might work out its value, and refuse the plain mutant for a panic that is certain.
    pub is_constant: bool,
    arm: usize,
    code: String,
}

impl Branch<'_> {
    /// The value of the switch that chooses it.
    pub fn switch(&self) -> usize {
        self.fork << 8 | self.arm
    }

    /// A copy of the function's body with the plain mutant, which never runs, and the byte that it goes before.
    /// It shows whether a variable's type was inferred from the expression that is dropped.
    fn witness(&self) -> Option<(usize, String)> {
        let Mutant { source, expression, replacement, function, .. } = self.mutant;
        let body = &function.as_ref().filter(|_| drops_original(self.mutant))?.body;
        let (before, after) =
            (&source.text[body.start..expression.start], &source.text[expression.end..body.end]);
        let code = format!(" if false {{ return {before}{replacement}{after}; }}");
        before.contains("let ").then_some((body.start + 1, code))
    }
}

struct Fork<'a> {
    number: usize,
    /// The original that it holds. That is nothing for the start of a body, and for the guard that an arm gets.
    expression: Range<usize>,
    /// The name of the `const fn` that it is in, and the word `const`. That has to go, for the switch to be read.
    constant: Option<(&'a str, Range<usize>)>,
    /// How many inline modules are around it.
    depth: usize,
    /// It starts a longer expression, which a bare `match` would end.
    leads: bool,
    /// The outermost function around it.
    function: Range<usize>,
    branches: Vec<Branch<'a>>,
}

struct File<'a> {
    source: &'a Source,
    /// Each before those inside it.
    forks: Vec<Fork<'a>>,
}

/// A file's text with its forks, and where they are in it.
#[derive(Default)]
struct Rendered {
    /// The file's text, with spaces for each `const` that has to go.
    original: String,
    text: String,
    /// By the mutant's number.
    branches: Vec<(Range<usize>, usize)>,
    witnesses: Vec<(Range<usize>, usize)>,
    /// By the fork's number, each after those inside it.
    forks: Vec<(Range<usize>, usize)>,
    /// Where each stretch of the original starts, here and there.
    stretches: Vec<(usize, usize)>,
}

pub(super) struct Schemata<'a> {
    files: Vec<File<'a>>,
    /// The numbers of the mutants that wouldn't build alone either.
    pub unviable: Vec<usize>,
}

impl<'a> Schemata<'a> {
    pub fn new(mutants: impl Iterator<Item = (usize, &'a Mutant)>) -> Self {
        let mut by_file: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        mutants.for_each(|one| by_file.entry(&one.1.source.path).or_default().push(one));
        let (mut files, mut numbers) = (Vec::new(), 1..);
        for mut mutants in by_file.into_values() {
            let source = &*mutants[0].1.source;
            let Some(syntax) = gatecrew_project::syntax(&source.path, &source.text) else { continue };
            mutants.sort_by_key(|(_, mutant)| {
                let held = held(mutant);
                (held.start, !held.is_empty(), Reverse(held.end))
            });
            let forks = mutants.chunk_by(|a, b| held(a.1) == held(b.1)).filter_map(|mutants| {
                let Range { start, end } = mutants[0].1.expression;
                let node = syntax.tree.root_node().named_descendant_for_byte_range(start, end)?;
                Fork::new(numbers.next()?, node, mutants)
            });
            files.push(File { source, forks: forks.collect() });
        }
        Self { files, unviable: Vec::new() }
    }

    pub fn branches(&self) -> impl Iterator<Item = &Branch<'a>> {
        self.files.iter().flat_map(|file| &file.forks).flat_map(|fork| &fork.branches)
    }

    /// Each file's path and text. The switch and the hits are files in `folder`.
    pub fn texts(&self, folder: &Path) -> impl Iterator<Item = (&'a str, String)> {
        self.files.iter().map(|file| (file.source.path.as_str(), file.render().text + &file.switch(folder)))
    }

    /// Takes out the forks of each `const fn` whose name is picked. False if there are none.
    pub fn keep_const(&mut self, picks: impl Fn(&str) -> bool) -> bool {
        let before = self.branches().count();
        for file in &mut self.files {
            file.forks.retain(|fork| !fork.constant.as_ref().is_some_and(|(name, _)| picks(name)));
        }
        self.branches().count() < before
    }

    /// Takes out the branches that the complaints are about. False if there are none.
    pub fn take_out(&mut self, complaints: &[Complaint]) -> bool {
        // The places of the other complaints are lost with that, but the next build has them again.
        if self.keep_const(|name| complaints.iter().any(|complaint| complaint.needs_const(name))) {
            return true;
        }
        let before = self.branches().count();
        for file in &mut self.files {
            let rendered = file.render();
            let path = Path::new(&file.source.path);
            let here = complaints.iter().filter_map(|complaint| Some((complaint, complaint.span_in(path)?)));
            let (mut blamed, mut doubted) = (Vec::new(), Vec::new());
            for (complaint, span) in here {
                let around =
                    |all: &[(Range<usize>, usize)]| all.iter().find(|one| holds(&one.0, &span)).cloned();
                if let Some((_, number)) = around(&rendered.witnesses) {
                    blamed.push(number);
                    self.unviable.extend(complaint.is_about_inference().then_some(number));
                } else if let Some((range, number)) = around(&rendered.branches) {
                    let mut branches = file.forks.iter().flat_map(|fork| &fork.branches);
                    // A `return` is checked against the function's type alone, as it would be without the fork.
                    let is_certain = branches.find(|one| one.number == number).is_some_and(|one| {
                        one.mutant.operator == Operator::Body || complaint.is_certain(span == range)
                    });
                    blamed.push(number);
                    self.unviable.extend(is_certain.then_some(number));
                } else {
                    doubted.extend(file.forks_near(&rendered, &span));
                }
            }
            for fork in &mut file.forks {
                fork.branches.retain(|branch| !blamed.contains(&branch.number));
            }
            file.forks.retain(|fork| !fork.branches.is_empty() && !doubted.contains(&fork.number));
        }
        self.branches().count() < before || self.keep_const(|_| true)
    }
}

fn held(mutant: &Mutant) -> Range<usize> {
    match mutant.operator {
        Operator::Body | Operator::Arm => mutant.place.clone(),
        _ => mutant.expression.clone(),
    }
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl<'a> Fork<'a> {
    fn new(number: usize, node: Node, mutants: &[(usize, &'a Mutant)]) -> Option<Self> {
        let text = &mutants[0].1.source.text;
        let around: Vec<Node> = successors(node.parent(), Node::parent).collect();
        let mut functions = around.iter().filter(|node| node.kind() == "function_item");
        let constant = functions.clone().next().and_then(|function| {
            Some((&text[function.child_by_field_name("name")?.byte_range()], const_word(*function, text)?))
        });
        let parent = *around.first()?;
        let is_operand = parent.kind().ends_with("_expression") || parent.kind().ends_with("_expr");
        let branches = mutants.iter().zip(1..).map(|(&(mutant_number, mutant), arm)| Branch {
            number: mutant_number,
            mutant,
            fork: number,
            is_constant: matches!(
                mutant.operator,
                Operator::Literal | Operator::Arithmetic | Operator::Bitwise
            ) && is_constant(node, text),
            arm,
            code: code(mutant),
        });
        Some(Self {
            number,
            expression: held(mutants[0].1),
            constant,
            depth: around.iter().filter(|node| node.kind() == "mod_item").count(),
            leads: is_operand && parent.start_byte() == node.start_byte(),
            function: functions.next_back().unwrap_or(&node).byte_range(),
            branches: branches.collect(),
        })
    }
}

fn drops_original(mutant: &Mutant) -> bool {
    let is_empty = ["None", "String::new()", "Vec::new()", "\"\""].contains(&mutant.replacement.trim());
    mutant.operator == Operator::Result && is_empty && !mutant.original().starts_with('"')
}

fn code(mutant: &Mutant) -> String {
    match mutant.operator {
        Operator::Body => mutant.inserted().to_owned(),
        _ if drops_original(mutant) => format!("{{ {UNUSED} {} }}", mutant.replacement),
        _ => mutant.replacement.trim().to_owned(),
    }
}

/// Whether this, or the sum that it is an operand of, names no variable.
fn is_constant(node: Node, text: &str) -> bool {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[a-z_]\w*\b($|[^:])"));
    let is_literal = node.kind() == "integer_literal";
    let sum = node.parent().filter(|parent| is_literal && parent.kind() == "binary_expression");
    let counts = node.parent().is_some_and(|parent| {
        let passes_on = "arguments index_expression range_expression field_initializer tuple_expression";
        is(parent, "compound_assignment_expr assignment_expression")
            || is(parent, passes_on)
            || text[parent.byte_range()].starts_with("let mut ")
    });
    !counts && !VARIABLE.is_match(&text[sum.unwrap_or(node).byte_range()])
}

impl Rendered {
    fn add(&mut self, range: Range<usize>) {
        self.stretches.push((self.text.len(), range.start));
        self.text += &self.original[range];
    }
}

impl File<'_> {
    fn render(&self) -> Rendered {
        let mut rendered = Rendered { original: self.source.text.clone(), ..Rendered::default() };
        for (_, word) in self.forks.iter().filter_map(|fork| fork.constant.clone()) {
            rendered.original.replace_range(word, "     ");
        }
        self.render_within(0..self.source.text.len(), &mut self.forks.iter().peekable(), &mut rendered);
        rendered
    }

    fn render_within(
        &self,
        range: Range<usize>,
        forks: &mut Peekable<std::slice::Iter<Fork>>,
        out: &mut Rendered,
    ) {
        let mut at = range.start;
        while let Some(fork) = forks.next_if(|fork| fork.expression.start < range.end) {
            self.copy(at..fork.expression.start, out);
            let start = out.text.len();
            let choice = format!("{}gatecrew_switch::at({})", "super::".repeat(fork.depth), fork.number);
            match fork.branches[0].mutant.operator {
                Operator::Arm => out.text += &format!(" if {choice} == 0"),
                Operator::Removal => {
                    out.text += &format!("if {choice} == 0 {{ ");
                    self.render_within(fork.expression.clone(), forks, out);
                    out.text += " }";
                }
                ref operator => {
                    let is_body = *operator == Operator::Body;
                    let (open, close) = if fork.leads && !is_body { ("(", ")") } else { (" ", "") };
                    // The original comes first, so that it settles the types.
                    out.text += &format!("{open}match {choice} {{ 0 => {}", if is_body { "{}" } else { "" });
                    self.render_within(fork.expression.clone(), forks, out);
                    for (index, branch) in fork.branches.iter().enumerate() {
                        let is_last = index + 1 == fork.branches.len();
                        let arm = if is_last { "_".to_owned() } else { branch.arm.to_string() };
                        // Parentheses that the plain mutant needs are needless around a whole branch.
                        let allow =
                            if branch.code.starts_with('(') { "#[allow(unused_parens)] " } else { "" };
                        out.text += &format!(", {allow}{arm} => ");
                        out.branches
                            .push((out.text.len()..out.text.len() + branch.code.len(), branch.number));
                        out.text += &branch.code;
                    }
                    out.text += &format!(" }}{close}");
                }
            }
            out.forks.push((start..out.text.len(), fork.number));
            at = fork.expression.end;
        }
        self.copy(at..range.end, out);
    }

    /// Adds a stretch of the original, with the witnesses of the functions that start in it.
    fn copy(&self, range: Range<usize>, out: &mut Rendered) {
        let starts_here = |branch: &&Branch| {
            branch.mutant.function.as_ref().is_some_and(|function| range.contains(&function.body.start))
        };
        let branches = self.forks.iter().flat_map(|fork| &fork.branches).filter(starts_here);
        let mut witnesses: Vec<_> = branches.filter_map(|one| Some((one.witness()?, one.number))).collect();
        witnesses.sort();
        let mut from = range.start;
        for ((at, code), number) in witnesses {
            out.add(from..at);
            out.witnesses.push((out.text.len()..out.text.len() + code.len(), number));
            out.text += &code;
            from = at;
        }
        out.add(from..range.end);
    }

    fn switch(&self, folder: &Path) -> String {
        let (Some(first), Some(last)) = (self.forks.first(), self.forks.last()) else { return String::new() };
        let path = |name| format!("{:?}", folder.join(name).to_string_lossy());
        include_str!("switch.rs.in")
            .replace("@FIRST@", &first.number.to_string())
            .replace("@COUNT@", &(last.number + 1 - first.number).to_string())
            .replace("@SWITCH@", &path("switch"))
            .replace("@HITS@", &path("hits"))
    }

    /// The forks to doubt for a complaint that is about no branch: the one around it, or else those inside it,
    /// or else those of its function, or else all.
    fn forks_near(&self, rendered: &Rendered, span: &Range<usize>) -> Vec<usize> {
        let stretch = rendered.stretches.iter().rfind(|(here, _)| *here <= span.start);
        let original = stretch.map_or(0, |(here, there)| there + span.start - here);
        let around = rendered.forks.iter().find(|(range, _)| holds(range, span));
        let inside = rendered.forks.iter().filter(|(range, _)| holds(span, range));
        let beside = self.forks.iter().filter(|fork| fork.function.contains(&original));
        let choices: [Vec<usize>; 4] = [
            around.iter().map(|(_, number)| *number).collect(),
            inside.map(|(_, number)| *number).collect(),
            beside.map(|fork| fork.number).collect(),
            self.forks.iter().map(|fork| fork.number).collect(),
        ];
        choices.into_iter().find(|forks| !forks.is_empty()).unwrap_or_default()
    }
}
