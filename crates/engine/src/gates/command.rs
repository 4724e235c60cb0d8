//! A workflow's own command as a gate. What it changes is thrown away, and its waiver holds for the files that it failed on.

use gatecrew_plan::{Access, Template};
use gatecrew_protocol::{CheckResult, Id, Place, Shell, Text};

use crate::gates::checks::failure;
use crate::gates::judgment::{Judgment, Objections};
use crate::lane::Lane;
use crate::lane::failures::KnownFailures;
use crate::run::Flow;

pub(super) struct Command {
    script: Template,
    results: Vec<(Text, CheckResult)>,
    /// The failure that is open.
    shown: Option<CheckResult>,
    waived: KnownFailures,
}

impl Command {
    pub fn new(script: &Template) -> Self {
        Self { script: script.clone(), results: Vec::new(), shown: None, waived: KnownFailures::default() }
    }

    pub async fn judge(&mut self, lane: &Lane, place: &Place) -> Flow<Judgment> {
        let setup = lane.run.checks().other_setup();
        let shell =
            Shell { script: lane.fill(&self.script), at: lane.head().clone(), access: Access::Read, setup };
        let is_same =
            |(script, result): &&(Text, CheckResult)| *script == shell.script && result.tree == shell.at.tree;
        let result = loop {
            if let Some((_, result)) = self.results.iter().find(is_same) {
                break result.clone();
            }
            let ran = lane.run.perform_on_course(place, shell.clone()).await?;
            self.results.extend(ran.result.map(|result| (shell.script.clone(), result)));
        };
        let (id, mut objections) = (Id::Gate(place.clone()), Objections::default());
        self.shown = Some(result).filter(|result| !result.passed);
        if self.shown.take_if(|red| self.waived.has_seen(red)).is_some() {
            objections.excuse(id.clone());
        }
        let findings = self.shown.iter().map(|red| failure(id.clone(), "The command", red, None));
        objections.add(place, lane.run.ledger().raise(place, findings.collect()));
        Ok(objections.or(Judgment::Passed))
    }

    pub fn waive(&mut self) {
        self.waived.add(self.shown.take());
    }
}
