//! Everything that a page shows of one run. Each row of the journal is read once, however often it is asked for.

mod change;
mod claims;
mod condition;
mod documents;
mod evidence;
mod findings;
mod graph;
mod needs;
mod part;
mod rounds;
mod text;
mod timeline;

use std::collections::BTreeMap;

use gatecrew_error::Result;
use gatecrew_journal::{FindingState, Home, Journal, Record, Row, StoredRun, Summary};
use gatecrew_protocol::Status;
use jiff::Timestamp;
use serde::Serialize;

use self::claims::{Claims, ShownClaim};
use self::documents::{Document, Documents};
use self::evidence::Evidence;
use self::findings::ShownFinding;
use self::graph::{Node, Visits};
use self::needs::{Escalations, Needs};
use self::rounds::{Round, Rounds};
use self::timeline::{Chart, Timeline};
use super::overview::Overview;
use super::words::{self, one_line, tokens};
use crate::Project;
use crate::actions::{Offered, offered};

pub use self::change::{Context, Listings};
pub use self::part::Part;

pub struct Detail {
    record: Record,
    folds: Folds,
}

#[derive(Default)]
struct Folds {
    rows: u64,
    timeline: Timeline,
    rounds: Rounds,
    visits: Visits,
    claims: Claims,
    documents: Documents,
    escalations: Escalations,
}

#[derive(Serialize)]
pub struct DetailView<'a> {
    version: String,
    #[serde(flatten)]
    overview: Overview,
    project: Project,
    /// The branch that it started from.
    from: Option<&'a str>,
    offered: Offered,
    needs: Needs,
    said: Evidence<'a>,
    documents: &'a [Document],
    timeline: Chart<'a>,
    graph: Vec<Node>,
    rounds: &'a [Round],
    open: Vec<ShownFinding<'a>>,
    fixed: Vec<ShownFinding<'a>>,
    claims: Vec<ShownClaim>,
    costs: Vec<RoleCost<'a>>,
}

/// A run's line in a list.
#[derive(Clone, Serialize)]
pub struct ListEntry {
    run: String,
    title: String,
    pub project: Project,
    workflow: String,
    branch: Option<String>,
    pub status: Status,
    /// The keys of its open questions, which a live run may have too.
    pub asks: Vec<String>,
    waived: usize,
    /// What it needs, what it is doing, or why it failed.
    note: String,
    /// Unix milliseconds.
    updated: i64,
    millis: i64,
    calls: usize,
    cost_usd: Option<f64>,
}

#[derive(Serialize)]
struct RoleCost<'a> {
    role: &'a str,
    calls: usize,
    millis: i64,
    tokens: Option<u64>,
    cost_usd: Option<f64>,
}

impl Folds {
    fn take(&mut self, record: &Record, row: &Row) -> Result<()> {
        self.rows += 1;
        self.timeline.take(&record.summary, row);
        self.rounds.take(&record.summary, row);
        self.visits.take(row);
        self.claims.take(row);
        self.documents.take(&record.summary, row);
        self.escalations.take(row);
        Ok(())
    }
}

impl Detail {
    pub fn load(home: &Home, journal: &Journal, run: StoredRun) -> Result<Self> {
        let mut folds = Folds::default();
        let record = Record::replay(home, journal, run, |record, row| folds.take(record, row))?;
        Ok(Self { record, folds })
    }

    pub fn catch_up(&mut self, journal: &Journal) -> Result<()> {
        self.record.catch_up(journal, |record, row| self.folds.take(record, row))
    }

    /// Differs whenever the view does. An engine that dies changes the status without a row.
    pub fn version(&self) -> String {
        format!("{}-{}", self.folds.rows, self.record.summary.status)
    }

    pub fn view(&self) -> DetailView<'_> {
        let (Record { summary, run, .. }, Folds { timeline, rounds, visits, .. }) =
            (&self.record, &self.folds);
        let (mut overview, offered) = (Overview::of(&self.record), offered(&self.record));
        // The page has a place of its own for that.
        let untested = words::untested(summary);
        overview.notes.retain(|note| Some(note) != untested.as_ref());
        let findings = |state| summary.findings_that_are(state).map(ShownFinding::of).collect();
        DetailView {
            version: self.version(),
            overview,
            project: Project::at(&run.origin.root),
            from: run.origin.branch.as_deref(),
            needs: self.folds.escalations.needs(summary, &offered.questions),
            offered,
            said: Evidence::of(summary),
            documents: &self.folds.documents.all,
            timeline: timeline.chart(summary),
            graph: visits.graph(summary, timeline),
            rounds: &rounds.all,
            open: findings(FindingState::Open),
            fixed: findings(FindingState::Fixed),
            claims: self.folds.claims.shown(summary),
            costs: costs(summary, timeline),
        }
    }

    pub fn list_entry(&self) -> ListEntry {
        let Record { summary, run, .. } = &self.record;
        let busy = || self.folds.timeline.unfinished().map(|span| span.name()).collect::<Vec<_>>().join(", ");
        let asked = || summary.questions.first().map_or_else(busy, |question| question.text.clone());
        let note = if summary.status == Status::Running { Some(asked()) } else { summary.reason.clone() };
        ListEntry {
            run: run.id.clone(),
            title: summary.title(),
            project: Project::at(&run.origin.root),
            branch: summary.start.kind.branch().map(str::to_owned),
            asks: summary.questions.iter().map(|question| question.key.to_string()).collect(),
            waived: summary.waived().len(),
            workflow: summary.start.plan.workflow.name.clone(),
            status: summary.status,
            note: one_line(&note.unwrap_or_default(), 200),
            updated: summary.updated_at,
            millis: summary.active_until(Timestamp::now().as_millisecond()),
            calls: summary.calls.len(),
            cost_usd: summary.usage().cost_usd,
        }
    }
}

/// The dearest role first.
fn costs<'a>(summary: &'a Summary, timeline: &Timeline) -> Vec<RoleCost<'a>> {
    let mut by_role = BTreeMap::<&str, Vec<_>>::new();
    summary.calls.iter().for_each(|call| by_role.entry(&call.role).or_default().push(call));
    let costs = by_role.into_iter().map(|(role, calls)| {
        let usage = Summary::usage_of(calls.iter().copied());
        let millis = calls.iter().filter_map(|call| timeline.millis(&call.key)).sum();
        RoleCost { role, calls: calls.len(), millis, tokens: tokens(&usage), cost_usd: usage.cost_usd }
    });
    let mut costs: Vec<RoleCost> = costs.collect();
    let usd = |cost: &RoleCost| cost.cost_usd.unwrap_or_default();
    costs.sort_by(|a, b| usd(b).total_cmp(&usd(a)).then(b.millis.cmp(&a.millis)));
    costs
}
