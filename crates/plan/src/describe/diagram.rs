//! Draws a workflow as a Mermaid flowchart. Solid arrows go forward; dotted ones go back or aside.

use std::collections::BTreeMap;

use gatecrew_report::is_control;

use super::joined;
use crate::{Action, Handler, Judge, Step, Workflow};

/// The arrows that are waiting for the next node: where each starts, and its label.
type Ends = Vec<(String, &'static str)>;

#[derive(Default)]
struct Chart {
    nodes: Vec<String>,
    /// Kept apart, because Mermaid moves a node into any subgraph that mentions it.
    arrows: Vec<String>,
    depth: usize,
    count: usize,
    /// For each role or person that is consulted, who turns to it and about what.
    consulted: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

impl Workflow {
    pub fn diagram(&self) -> String {
        let mut chart = Chart::default();
        let start = chart.node(["([", "])"], &self.name, &[]);
        let ends = chart.steps(&self.steps, vec![(start, "")]);
        let end = chart.node(["([", "])"], "hand-over", &ends);
        if let Some(sequel) = &self.handoff {
            let next = chart.node(["([", "])"], &sequel.workflow, &[]);
            chart.arrow(&end, "-.->", "handoff", &next);
        }
        if !self.escalate.is_empty() {
            let anyone = chart.node(["(", ")"], "any role", &[]);
            self.escalate.iter().for_each(|(status, role)| chart.consult(&anyone, status.as_str(), role));
        }
        for (role, askers) in std::mem::take(&mut chart.consulted) {
            let node = chart.node(["(", ")"], &role, &[]);
            askers.iter().for_each(|(asker, about)| chart.arrow(asker, "-.->", &joined(about), &node));
        }
        for step in &self.ruled_out {
            chart.node([">", "]"], &format!("skipped: {step}"), &[]);
        }
        format!("flowchart TD\n{}\n{}", chart.nodes.join("\n"), chart.arrows.join("\n"))
    }
}

impl Chart {
    fn steps(&mut self, steps: &[Step], ends: Ends) -> Ends {
        steps.iter().fold(ends, |ends, step| self.step(step, ends))
    }

    fn step(&mut self, step: &Step, mut ends: Ends) -> Ends {
        let when = step.when.as_ref().map(|when| self.node(["{", "}"], &format!("{}?", when.text), &ends));
        if let Some(when) = &when {
            ends = vec![(when.clone(), "yes")];
        }
        let (work, mut ends) = self.work(step, ends);
        let fixers = joined(step.fixers.iter().map(|fixer| &fixer.role));
        let fixers = (!fixers.is_empty()).then(|| self.node(["[", "]"], &format!("fix: {fixers}"), &[]));
        let author = fixers.clone().or(work).filter(|_| step.has_author());
        for (number, gate) in step.gates.iter().enumerate() {
            let shape = if matches!(gate.judge, Judge::Ask(_)) { ["[/", "/]"] } else { ["{{", "}}"] };
            let node = self.node(shape, &gate.label(), &ends);
            if let Some(fixers) = fixers.as_ref().filter(|_| number == 0) {
                self.arrow(fixers, "-.->", "", &node);
            }
            let back = gate.rounds_label().or(matches!(gate.judge, Judge::Ask(_)).then(|| "comment".into()));
            if let Some((author, back)) = author.as_ref().zip(back) {
                self.arrow(&node, "-.->", &back, author);
            }
            if let Judge::Review(review) = &gate.judge {
                for (kind, handler) in &review.route {
                    let handler = if let Handler::Role(role) = handler { role } else { "you" };
                    self.consult(&node, kind.as_str(), handler);
                }
            }
            ends = vec![(node, "")];
        }
        ends.extend(when.map(|when| (when, "no")));
        ends
    }

    /// The node or subgraph that stands for the step's work, if it has any.
    fn work(&mut self, step: &Step, ends: Ends) -> (Option<String>, Ends) {
        match &step.action {
            Action::Judge => (None, ends),
            Action::Group(steps) => self.subgraph(step, |chart| chart.steps(steps, ends)),
            Action::Each(each) => self.subgraph(step, |chart| {
                let ends = chart.steps(&each.steps, ends);
                let merge = chart.node(["[[", "]]"], "merge queue", &ends);
                chart.steps(&each.merged, vec![(merge, "")])
            }),
            Action::Repeat(repeat) => self.subgraph(step, |chart| {
                let top = chart.node(["((", "))"], "loop", &ends);
                let ends = chart.steps(&repeat.steps, vec![(top.clone(), "")]);
                let question = repeat.until.as_ref().map_or("last time", |until| &until.text);
                let test = chart.node(["{", "}"], &format!("{question}?"), &ends);
                chart.arrow(&test, "-.->", "no", &top);
                vec![(test, "yes")]
            }),
            _ => {
                let node = self.node(["[", "]"], &step.label(), &ends);
                (Some(node.clone()), vec![(node, "")])
            }
        }
    }

    fn subgraph(&mut self, step: &Step, inside: impl FnOnce(&mut Self) -> Ends) -> (Option<String>, Ends) {
        let id = self.id();
        self.line(format!("subgraph {id} [{}]", quoted(&step.label())));
        self.depth += 1;
        let ends = inside(self);
        self.depth -= 1;
        self.line("end".into());
        (Some(id), ends)
    }

    fn node(&mut self, [open, close]: [&str; 2], label: &str, ends: &[(String, &str)]) -> String {
        let id = self.id();
        self.line(format!("{id}{open}{}{close}", quoted(label)));
        ends.iter().for_each(|(from, label)| self.arrow(from, "-->", label, &id));
        id
    }

    fn arrow(&mut self, from: &str, style: &str, label: &str, to: &str) {
        let label = if label.is_empty() { String::new() } else { format!("|{}|", quoted(label)) };
        self.arrows.push(format!("  {from} {style}{label} {to}"));
    }

    fn consult(&mut self, asker: &str, about: &str, handler: &str) {
        self.consulted.entry(handler.into()).or_default().entry(asker.into()).or_default().push(about.into());
    }

    fn id(&mut self) -> String {
        self.count += 1;
        format!("n{}", self.count)
    }

    fn line(&mut self, line: String) {
        self.nodes.push(format!("{}{line}", "  ".repeat(self.depth + 1)));
    }
}

/// A label in which Mermaid finds no markup.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '#' | '&' | '<' | '>' | '`' | '*' | '%' | '$' | '\\' | '|' => format!("#{};", u32::from(c)),
        c if is_control(c) => " ".into(),
        c => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
