//! What authors have said against reviewers' findings. It is kept among the lane's answers, so every later call has it.

use gatecrew_protocol::{Exchange, Finding, Source, Text};
use gatecrew_report::Report;

use crate::lane::Lane;

/// What a dispute is said to be on.
pub(crate) fn topic(finding: &Finding) -> String {
    format!("A dispute of finding {}: {}", finding.id, finding.remark.title)
}

impl Lane {
    /// Only a reviewer's finding can be disputed, and only with evidence.
    pub fn hear_disputes(&mut self, role: &str, report: &Report, findings: &[Finding]) {
        for finding in findings.iter().filter(|finding| !finding.source.roles().is_empty()) {
            let mut disputed = report.disputed.iter();
            if let Some((_, evidence)) =
                disputed.find(|(name, why)| finding.id.is_named(name) && !why.is_empty())
            {
                let (question, by) = (Some(topic(finding)), Source::Role(role.to_owned()));
                self.answers.add(Exchange { question, answer: Text::value(evidence), by });
            }
        }
    }

    /// The disputes of a finding since the person last spoke of it, the latest first.
    pub fn disputes(&self, finding: &Finding) -> Vec<&Exchange> {
        let topic = Some(topic(finding));
        let about_it = self.answers.all().iter().rev().filter(|exchange| exchange.question == topic);
        about_it.take_while(|exchange| exchange.by != Source::Person).collect()
    }
}
