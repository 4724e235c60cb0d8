//! The plans, specs and other documents of a run, each with its versions.

use std::collections::HashMap;

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_plan::Access;
use gatecrew_protocol::{Blob, Effect, Ending, Entry, Event, Input, Outcome, Place, Subject};
use serde::Serialize;

#[derive(Default)]
pub(super) struct Documents {
    pub all: Vec<Document>,
    by_step: HashMap<Place, usize>,
    /// What each author has said. A writer's words are a document only once they are judged as one.
    said: HashMap<Blob, (Place, String)>,
    /// The step whose document was last put to the person.
    asked: Option<Place>,
}

#[derive(Serialize)]
pub(super) struct Document {
    name: String,
    task: Option<String>,
    versions: Vec<Version>,
}

#[derive(Serialize)]
struct Version {
    blob: Blob,
    /// `None` is the person.
    by: Option<String>,
    is_approved: bool,
}

impl Documents {
    pub fn take(&mut self, summary: &Summary, row: &Row) {
        let Content::Entry(entry) = &row.content else { return };
        match entry {
            Entry::Input(Input::Finished { key, outcome: Outcome::Called(called) }) => {
                if let Some(call) = summary.call(key).filter(|call| call.is_an_authors)
                    && let Ending::Reported { document, report } = &called.ending
                    && report.status == gatecrew_report::Status::Done
                {
                    let step = key.place.step().unwrap_or_default();
                    self.said.insert(document.clone(), (step, call.role.clone()));
                    if call.access == Access::Read && !is_empty(document) {
                        self.note(document);
                    }
                }
            }
            Entry::Requested { effect: Effect::Call(call), .. } => {
                if let Some(Subject::Document(document)) = &call.subject {
                    self.note(document);
                }
            }
            Entry::Event(Event::Asked(question)) if question.document.is_some() => {
                self.asked = question.document.as_ref().and_then(|document| self.note(document));
            }
            Entry::Event(Event::Approved { document, .. }) => {
                if let Some(step) = self.note(document).or(self.asked.clone()) {
                    self.add(&step, document, None).is_approved = true;
                }
            }
            _ => {}
        }
    }

    /// Returns the step that it is of, if an author wrote it.
    fn note(&mut self, blob: &Blob) -> Option<Place> {
        let (step, role) = self.said.get(blob)?.clone();
        self.add(&step, blob, Some(role));
        Some(step)
    }

    fn add(&mut self, step: &Place, blob: &Blob, by: Option<String>) -> &mut Version {
        let index = *self.by_step.entry(step.clone()).or_insert(self.all.len());
        if index == self.all.len() {
            let name = step.step_id().and_then(|id| id.rsplit('/').next()).unwrap_or_default().to_owned();
            self.all.push(Document { name, task: step.task_id().map(str::to_owned), versions: Vec::new() });
        }
        let versions = &mut self.all[index].versions;
        if versions.last().is_none_or(|last| last.blob != *blob) {
            versions.push(Version { blob: blob.clone(), by, is_approved: false });
        }
        versions.last_mut().expect("it has one")
    }

    /// Each version, with the one before it.
    pub fn versions(&self) -> impl Iterator<Item = (&Blob, Option<&Blob>)> {
        self.all.iter().flat_map(|document| {
            let blobs = || document.versions.iter().map(|version| &version.blob);
            blobs().zip([None].into_iter().chain(blobs().map(Some)))
        })
    }
}

fn is_empty(blob: &Blob) -> bool {
    *blob == gatecrew_journal::Blobs::name(b"")
}
