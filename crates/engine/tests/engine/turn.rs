//! What an agent does with one call.

use gatecrew_plan::Access;
use gatecrew_protocol::{Blob, Call, Called, Conversation, Ending, IgnoredFile, Work};
use gatecrew_report::{
    ClaimAnswer, ClaimResult, Kind, Report, ReportedFinding, Severity, Status, Task, Usage, Verdict,
};

use crate::world::World;

#[derive(Clone, Default)]
pub struct Turn {
    pub edits: Vec<String>,
    pub junk: bool,
    /// New files that git ignores.
    pub ignored: Vec<String>,
    pub report: Report,
    pub document: String,
    /// Its answer to each claim that the report leaves out.
    pub claims: Option<ClaimResult>,
    /// How it ends, if not with the report.
    pub ending: Option<Ending>,
    pub cost_usd: Option<f64>,
}

pub fn writes(edits: &[&str]) -> Turn {
    Turn { edits: edits.iter().map(|&edit| edit.into()).collect(), ..Turn::default() }
}

pub fn says(status: Status, summary: &str) -> Turn {
    Turn { report: Report { status, summary: summary.into(), ..Report::default() }, ..Turn::default() }
}

pub fn ends(ending: Ending) -> Turn {
    Turn { ending: Some(ending), ..Turn::default() }
}

pub fn rules(verdict: Verdict) -> Turn {
    let report = Report { verdict: Some(verdict), ..Report::default() };
    Turn { report, claims: Some(ClaimResult::Met), ..Turn::default() }
}

pub fn approves() -> Turn {
    rules(Verdict::Approve)
}

pub fn objects(title: &str) -> Turn {
    rules(Verdict::Revise).finding(Severity::S4, title)
}

/// `ID`, then any of `in=PATH`, `after=ID`, `by=ROLE` and `reads=FILE`.
pub fn task(words: &str) -> Task {
    let all = |key: &str| -> Vec<String> {
        words.split(' ').filter_map(|word| word.strip_prefix(key)).map(Into::into).collect()
    };
    Task {
        id: words.split(' ').next().unwrap().into(),
        agent: all("by=").pop().unwrap_or_else(|| "coder".into()),
        brief: words.into(),
        why: "It is needed.".into(),
        paths: all("in="),
        after: all("after="),
        reads: all("reads="),
        ..Task::default()
    }
}

pub fn plans(tasks: &[&str]) -> Turn {
    Turn::default().adding(tasks)
}

impl Turn {
    pub fn adding(mut self, tasks: &[&str]) -> Self {
        self.report.tasks = Some(tasks.iter().map(|words| task(words)).collect());
        self
    }

    /// Says which file its findings are in.
    pub fn about(mut self, file: &str) -> Self {
        self.report.findings.iter_mut().for_each(|finding| finding.file = Some(file.into()));
        self
    }

    pub fn of_kind(mut self, kind: Kind) -> Self {
        self.report.findings.iter_mut().for_each(|finding| finding.kind = Some(kind));
        self
    }

    pub fn finding(mut self, severity: Severity, title: &str) -> Self {
        self.report.findings.push(ReportedFinding {
            severity,
            title: title.into(),
            ..ReportedFinding::default()
        });
        self
    }

    pub fn claims(self, result: ClaimResult) -> Self {
        Self { claims: Some(result), ..self }
    }

    pub fn costing(self, usd: f64) -> Self {
        Self { cost_usd: Some(usd), ..self }
    }

    pub fn play(self, call: &Call, world: &mut World) -> Called {
        let mut report = self.report;
        for claim in &call.claims {
            if let Some(result) = self.claims.filter(|_| report.claims.iter().all(|a| a.id != claim.id.0)) {
                report.claims.push(ClaimAnswer { id: claim.id.to_string(), result, evidence: "seen".into() });
            }
        }
        let left_out = self.junk.then(|| (".env".into(), "it may hold secrets".into())).into_iter().collect();
        let ignored =
            self.ignored.into_iter().map(|path| IgnoredFile { path, rule: "`lib/`".into() }).collect();
        let is_reading = call.access == Access::Read && call.is_an_authors();
        Called {
            tree: call.start.tree.clone(),
            discarded: if is_reading { self.edits.clone() } else { Vec::new() },
            ending: self
                .ending
                .unwrap_or(Ending::Reported { report: report.into(), document: Blob(self.document) }),
            obstacles: Vec::new(),
            evidence: Vec::new(),
            message: None,
            work: (call.access == Access::Write).then(|| Work {
                snapshot: world.edit(&call.start, &self.edits),
                left_out,
                ignored,
            }),
            usage: Usage { cost_usd: self.cost_usd, ..Usage::default() },
            model: None,
            conversation: Some(Conversation {
                backend: call.backend.clone(),
                handle: call.participant.to_string().into(),
            }),
        }
    }
}
