//! Reads a call's final message, with what only the call and its workspace can tell of it.

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_plan::{Expect, TESTS};
use gatecrew_process::redact;
use gatecrew_protocol::{Call, Called, Ending};
use gatecrew_report::{Expected, Reading, Report, Status, shorten};
use gatecrew_views::words::fenced;
use gatecrew_workspace::Workspace;

use super::Performer;
use super::evidence::read_within;

/// The most characters of a summary or an error that the journal keeps. The trail has the whole message.
pub(super) const SAID: usize = 4000;
/// The most files that a review is read from besides its message, and the most characters of each.
const NAMED: (usize, usize) = (3, 20_000);

impl Performer {
    /// `told` is all that the call was given.
    pub(super) fn read(
        &self,
        call: &Call,
        workspace: &Workspace,
        (told, message): (&str, &str),
        called: &mut Called,
    ) -> Result<Ending> {
        called.message = Some(self.blobs.put(message)?);
        let [verdict, tasks, tests] =
            [Expect::Verdict, Expect::Tasks, Expect::Tests].map(|field| call.expects.contains(&field));
        let owed = Expected { verdict, tasks, tests, advice: call.advises };
        let Reading { mut document, mut report } = match gatecrew_report::read_reply(told, message, owed) {
            Ok(reading) => reading,
            Err(error) => return Ok(Ending::Failed(shorten(&error.to_string(), SAID))),
        };
        if verdict && (report.in_words || report.status == Status::Question) {
            let files = self.files_named_in(message, workspace)?;
            document += &files;
            let finding = report.findings.first_mut().filter(|_| report.in_words);
            *finding.map_or(&mut report.summary, |finding| &mut finding.detail) += &files;
            called.message = Some(self.blobs.put(&format!("{message}{files}"))?);
        }
        for answer in &mut report.claims {
            let quoted = call
                .claims
                .iter()
                .find(|claim| claim.text.trim_end_matches('.') == answer.id.trim_end_matches('.'));
            quoted.into_iter().for_each(|claim| answer.id.clone_from(&claim.id.0));
        }
        self.raise_bugs(call, &mut report);
        let said = if report.summary.is_empty() { &document } else { &report.summary };
        report.summary = shorten(said.trim(), SAID);
        called.usage.cost_usd = called.usage.cost_usd.or(report.cost_usd);
        // What a role says in its report alone is still its answer.
        let document =
            self.blobs.put(if document.trim().is_empty() { &report.summary } else { &document })?;
        Ok(Ending::Reported { report: Box::new(report), document })
    }

    /// Some reviewers put their findings in a new Markdown file, and only name it. It would be thrown away.
    fn files_named_in(&self, message: &str, workspace: &Workspace) -> Result<String> {
        let words = message.split(|c: char| c.is_whitespace() || "`'\"()<>,*".contains(c));
        let mut names: Vec<&str> =
            words.map(|it| it.trim_end_matches('.')).filter(|it| it.ends_with(".md")).collect();
        names.dedup();
        let mut files = Vec::new();
        for name in names {
            let path = Path::new(name).strip_prefix(workspace.path()).unwrap_or(Path::new(name));
            if let Some(bytes) = read_within(workspace, path).filter(|_| files.len() < NAMED.0)
                && self.repository.files_under(workspace.commit(), &[path])?.is_empty()
            {
                let text = shorten(&redact(&String::from_utf8_lossy(&bytes)), NAMED.1);
                files.push(format!(
                    "\n\n{} is not kept. It said:\n\n{}",
                    path.display(),
                    fenced("markdown", &text)
                ));
            }
        }
        Ok(files.concat())
    }

    /// An author that may change only tests can't mend a bug that it reports, so that is other work which is broken.
    fn raise_bugs(&self, call: &Call, report: &mut Report) {
        if !call.is_an_authors() || call.proves || call.paths != [TESTS] || report.status != Status::Done {
            return;
        }
        let is_its_own = |title: &String| !call.findings.iter().any(|given| given.remark.title == *title);
        for bug in report.findings.iter().filter(|it| it.severity.blocks() && is_its_own(&it.title)) {
            let place = bug.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
            report.summary += &format!("\nA bug{place}: {}. {}", bug.title, bug.detail);
            if self.plan.workflow.escalate.contains_key(&Status::Blocked) {
                report.status = Status::Blocked;
            }
        }
    }
}
