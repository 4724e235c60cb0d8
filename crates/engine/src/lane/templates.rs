//! Fills in a workflow's templates, and decides its conditions, from what a lane knows.

use gatecrew_plan::{Condition, Field, ItemField, Piece, Reference, Template, Values};
use gatecrew_protocol::{Blob, Finding, Part, Text};
use gatecrew_report::Task;

use crate::lane::Lane;
use crate::words::bullets;

impl Lane {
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

    pub fn holds(&self, condition: &Condition) -> bool {
        condition.holds(self).unwrap_or_default()
    }

    /// The claims that the workflow has put to this lane's reviewers, each with whether it was met.
    pub fn checklist(&self) -> Vec<(String, bool)> {
        let ledger = self.run.ledger();
        self.evidence.criteria().iter().map(|claim| (claim.text.clone(), ledger.is_met(claim))).collect()
    }

    /// The files that its task has changed.
    pub fn files(&self) -> &[String] {
        self.assignment.as_ref().map_or(&[], |assignment| &assignment.files)
    }

    fn look_up(&self, reference: &Reference) -> Vec<Part> {
        let yes_or_no = |is: bool| if is { "yes" } else { "no" }.to_owned();
        let value = match reference {
            Reference::Task => return vec![Part::Task],
            Reference::Branch => self.run.start().kind.name().unwrap_or_default().to_owned(),
            Reference::Changed => yes_or_no(self.work.has_changed()),
            Reference::Iteration => self.position.iteration().unwrap_or(1).to_string(),
            Reference::Given(text) => text.clone(),
            Reference::Item(field) => self.task().map(|task| self.item(task, *field)).unwrap_or_default(),
            Reference::Step { id, field } => match (field, self.outputs.get(id)) {
                (Field::Ran, _) => yes_or_no(self.outputs.has_run(id)),
                (Field::Fresh, _) => yes_or_no(self.outputs.is_fresh(id)),
                (Field::Failed, _) => yes_or_no(self.outputs.failure(id).is_some()),
                (Field::Roles, _) => bullets(self.outputs.roles(id)),
                (_, None) => return Vec::new(),
                (Field::Document, Some(output)) => return output.document.0.clone(),
                (Field::Summary, Some(output)) => output.report.summary.clone(),
                (Field::Criteria, Some(output)) => output.criteria(),
                (Field::Tasks, Some(output)) => output.tasks(),
                (Field::Findings, Some(output)) => bullets(output.findings.iter().map(Finding::to_string)),
            },
        };
        vec![Part::Value(value)]
    }

    fn item(&self, task: &Task, field: ItemField) -> String {
        match field {
            ItemField::Id => task.id.clone(),
            ItemField::Agent => task.agent.clone(),
            ItemField::Brief => task.brief.clone(),
            ItemField::Why => task.why.clone(),
            ItemField::Paths => bullets(task.paths.clone()),
            ItemField::Reads => bullets(task.reads.clone()),
            ItemField::Criteria => bullets(task.criteria.clone()),
            ItemField::Manual => task.manual.to_string(),
            ItemField::Type => {
                let plan = self.run.plan();
                let tag = plan.tag_for_role(&task.agent).and_then(|tag| plan.settings.tracker.tag(tag));
                tag.map(|(_, tag)| tag.kind.clone()).unwrap_or_default()
            }
            ItemField::Issue => task.issue.as_ref().map(|issue| issue.key.clone()).unwrap_or_default(),
            ItemField::Checklist => {
                let line =
                    |(text, met)| if met { format!("[x] {text}") } else { format!("[ ] {text} (waived)") };
                bullets(self.checklist().into_iter().map(line))
            }
            ItemField::Files => bullets(self.files().to_vec()),
        }
    }
}

impl Values for Lane {
    /// A document counts as set. The engine can't look inside one.
    fn text(&self, template: &Template) -> Option<String> {
        let (said, document) = self.say(template);
        Some(said + document.as_ref().map_or("", |Blob(name)| name))
    }

    fn list(&self, reference: &Reference) -> Option<Vec<String>> {
        match reference {
            Reference::Step { id, field: Field::Roles } => Some(self.outputs.roles(id)),
            Reference::Item(ItemField::Paths) => Some(self.task()?.paths.clone()),
            Reference::Item(ItemField::Reads) => Some(self.task()?.reads.clone()),
            Reference::Item(ItemField::Files) => Some(self.files().to_vec()),
            _ => None,
        }
    }
}
