//! A line of work: the commits that it builds, and what its steps have said and been told.

use std::collections::BTreeMap;

use gatecrew_plan::{Field, Piece, Reference, Template};
use gatecrew_report::Report;

use crate::gate::RedChecks;
use crate::protocol::{Blob, Claim, Commit, Exchange, Part, Snapshot, Text, Work, headline};
use crate::run::Run;
use crate::stage::Stage;

/// The width of a commit's subject.
const SUBJECT: usize = 72;

pub(crate) struct Lane {
    pub run: Run,
    /// Starts the key of everything that happens in this lane.
    pub path: String,
    /// What the work is a change to.
    pub base: Snapshot,
    pub head: Snapshot,
    pub open: OpenCommit,
    /// How many times an author has worked.
    pub turns: u32,
    /// The last word of an agent with write access, if there has been one.
    pub explanation: Option<String>,
    pub left_out: Vec<(String, String)>,
    pub outputs: BTreeMap<String, Output>,
    pub answers: Vec<Exchange>,
    /// Claims that every review of the change answers, besides those that come from the diff.
    pub claims: Vec<Claim>,
    /// The scopes whose open findings the next author is to address, latest first.
    pub demands: Vec<String>,
    pub red: RedChecks,
    /// A gate ran out of rounds, and the workflow went on.
    pub went_on_unpassed: bool,
    /// The latest work that a reviewer has seen.
    pub reviewed: Option<Snapshot>,
    /// The step that later feedback goes back to.
    pub last_authored: Option<Box<Stage>>,
}

/// The commit that is being written. Each round replaces it, so the branch shows the work and not the rounds.
#[derive(Clone)]
pub(crate) struct OpenCommit {
    pub parent: Snapshot,
    /// The second parent of a merge.
    pub merging: Option<String>,
    pub message: String,
    /// The seat whose message this is. No other may reword it.
    pub worded_by: Option<String>,
}

impl OpenCommit {
    /// A commit on `parent` that is described by `request` until an author words it better.
    pub fn on(parent: &Snapshot, request: &str) -> Self {
        let subject = headline(request, SUBJECT);
        let mut letters = subject.chars();
        let starts_with_a_word =
            subject.split(' ').next().is_some_and(|word| word.chars().all(char::is_lowercase));
        let message = match letters.next() {
            Some(first) if starts_with_a_word => first.to_uppercase().chain(letters).collect(),
            _ => subject.clone(),
        };
        Self { parent: parent.clone(), merging: None, message, worded_by: None }
    }
}

/// What a step left for later ones to refer to.
#[derive(Clone, Default)]
pub(crate) struct Output {
    pub document: Text,
    pub report: Report,
}

impl Output {
    pub fn blob(&self) -> Option<&Blob> {
        match self.document.0.as_slice() {
            [Part::Blob(blob)] => Some(blob),
            _ => None,
        }
    }
}

impl Lane {
    pub fn new(run: Run, path: String, base: Snapshot, request: &str) -> Self {
        Self {
            run,
            path,
            head: base.clone(),
            open: OpenCommit::on(&base, request),
            base,
            turns: 0,
            explanation: None,
            left_out: Vec::new(),
            outputs: BTreeMap::new(),
            answers: Vec::new(),
            claims: Vec::new(),
            demands: Vec::new(),
            red: RedChecks::default(),
            went_on_unpassed: false,
            reviewed: None,
            last_authored: None,
        }
    }

    pub fn place(&self, name: &str) -> String {
        format!("{}{name}", self.path)
    }

    pub fn has_changed(&self) -> bool {
        self.head.tree != self.base.tree
    }

    /// Makes a writer's files the lane's work. `wording` is its seat and the commit message that it proposes.
    pub async fn record(&mut self, work: Work, wording: Option<(&str, &str)>) {
        self.left_out = work.left_out;
        let mut reworded = false;
        if let Some((seat, message)) = wording.filter(|(_, message)| !message.trim().is_empty())
            && self.open.worded_by.as_deref().is_none_or(|first| first == seat)
            && self.open.merging.is_none()
        {
            reworded = self.open.message != message;
            self.open.message = message.to_owned();
            self.open.worded_by = Some(seat.to_owned());
        }
        if reworded || work.snapshot.tree != self.head.tree {
            self.commit(work.snapshot.tree).await;
        }
    }

    /// Replaces the open commit with one of `tree`.
    pub async fn commit(&mut self, tree: String) {
        let OpenCommit { parent, merging, message, .. } = self.open.clone();
        self.head = if tree == parent.tree && merging.is_none() {
            parent
        } else {
            let parents = [parent.commit].into_iter().chain(merging).collect();
            let commit = Commit { tree: tree.clone(), parents, message };
            Snapshot { commit: self.run.perform(&self.place("commit"), commit).await.commit, tree }
        };
        self.run.publish(&self.head).await;
    }

    /// Has the next author address the open findings of `scope`.
    pub fn demand(&mut self, scope: &str) {
        self.demands.retain(|other| other != scope);
        self.demands.insert(0, scope.to_owned());
    }

    pub fn fill(&self, template: &Template) -> Text {
        let parts = template.0.iter().flat_map(|piece| match piece {
            Piece::Text(text) => vec![Part::Written(text.clone())],
            Piece::Value(reference) => self.look_up(reference),
        });
        Text(parts.collect())
    }

    /// A template as one string, for a question or a claim. A document is shown beside it, not in it.
    pub fn say(&self, template: &Template) -> (String, Option<Blob>) {
        let (mut said, mut document) = (String::new(), None);
        for part in self.fill(template).0 {
            match part {
                Part::Written(text) | Part::Value(text) => said.push_str(&text),
                Part::Task => said.push_str(&self.run.plan().task),
                Part::Blob(blob) => document = Some(blob),
            }
        }
        (said.trim().to_owned(), document)
    }

    fn look_up(&self, reference: &Reference) -> Vec<Part> {
        let value = match reference {
            Reference::Task => return vec![Part::Task],
            Reference::Branch => self.run.start.branch.clone(),
            Reference::Input(name) => self.run.plan().inputs.get(name).cloned().unwrap_or_default(),
            Reference::Step { id, field } => {
                let Some(Output { document, report }) = self.outputs.get(id) else { return Vec::new() };
                match field {
                    Field::Document => return document.0.clone(),
                    Field::Summary => report.summary.clone(),
                    Field::Criteria => bullets(report.criteria.iter().flatten().cloned()),
                    Field::Tasks => bullets(
                        report.tasks.iter().flatten().map(|task| format!("{}: {}", task.id, task.brief)),
                    ),
                }
            }
        };
        vec![Part::Value(value)]
    }
}

pub(crate) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}
