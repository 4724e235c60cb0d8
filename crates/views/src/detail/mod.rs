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
use gatecrew_plan::Access;
use gatecrew_protocol::{Snapshot, Status};
use jiff::Timestamp;
use serde::Serialize;

use self::claims::{Claims, ShownClaim};
use self::documents::{Document, Documents};
use self::evidence::Evidence;
use self::findings::ShownFinding;
use self::graph::{Node, Visits};
use self::needs::{Escalations, Needs};
use self::rounds::{Round, Rounds};
use self::text::lines::spelled;
use self::text::prose;
use self::timeline::{Chart, Timeline};
use super::overview::Overview;
use super::words::{self, one_line, tokens};
use crate::actions::{Offered, offered};
use crate::unjudged::LeftBranch;
use crate::{BranchTips, Project, short_commands, unjudged, unjudged_warning};

pub use self::change::{Context, Listings};
pub use self::part::Part;

pub struct Detail {
    record: Record,
    folds: Folds,
    /// The run as it would stand if its branch weren't checked out, and so kept from its latest commit.
    unheld: Option<Summary>,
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
    /// Says that its branch has commits that it has not judged.
    moved: Option<String>,
    offered: Offered,
    needs: Needs,
    said: Evidence<'a>,
    documents: &'a [Document],
    timeline: Chart<'a>,
    graph: Vec<Node>,
    rounds: &'a [Round],
    open: Vec<ShownFinding<'a>>,
    fixed: Vec<ShownFinding<'a>>,
    /// For each waiver, the reviewer's finding that it is of.
    excused: Vec<Option<ShownFinding<'a>>>,
    claims: Vec<ShownClaim>,
    costs: Vec<RoleCost<'a>>,
}

/// A run's line in a list.
#[derive(Clone, Serialize)]
pub struct ListEntry {
    run: String,
    number: i64,
    title: String,
    pub project: Project,
    workflow: String,
    branch: Option<String>,
    pub status: Status,
    #[serde(skip)]
    left: Option<LeftBranch>,
    /// Its branch has commits that it has not judged.
    has_moved: bool,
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

impl ListEntry {
    /// A branch moves without a row in the journal, so an entry that is kept has to look again.
    pub fn look_at_branch(&mut self, tips: &mut BranchTips) {
        self.has_moved = self.left.as_ref().is_some_and(|branch| branch.moved_to(tips).is_some());
    }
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
        Ok(Self { unheld: unheld(&record), record, folds })
    }

    pub fn catch_up(&mut self, journal: &Journal) -> Result<()> {
        let rows = self.folds.rows;
        self.record.catch_up(journal, |record, row| self.folds.take(record, row))?;
        if self.folds.rows != rows {
            self.unheld = unheld(&self.record);
        }
        Ok(())
    }

    /// Differs whenever the view does. An engine that dies changes the status without a row.
    pub fn version(&self) -> String {
        let tip = unjudged(&self.record).unwrap_or_default();
        format!("{}-{}-{tip}", self.folds.rows, self.record.summary.status)
    }

    /// The run at the commit whose change is shown.
    fn shown(&self) -> &Summary {
        self.unheld.as_ref().unwrap_or(&self.record.summary)
    }

    pub fn view(&self) -> DetailView<'_> {
        let (Record { summary, run, .. }, Folds { timeline, rounds, visits, .. }) =
            (&self.record, &self.folds);
        let (version, overview) = (self.version(), overview_for_page(&self.record));
        let (moved, offered) = (unjudged_warning(&self.record), offered(&self.record));
        let offered = if moved.is_some() { offered.until_judged(summary.status) } else { offered };
        let busy = timeline.unfinished().filter_map(|span| summary.call(&span.key));
        let writing = Vec::from_iter(busy.filter(|call| call.access == Access::Write));
        let excused =
            overview.waived.iter().map(|it| words::waived_finding(summary, it).map(ShownFinding::of));
        let findings = |state| summary.findings_that_are(state).map(ShownFinding::of).collect();
        DetailView {
            version,
            excused: excused.collect(),
            overview,
            moved,
            project: Project::at(&run.origin.root),
            from: run.origin.branch.as_deref(),
            needs: self.folds.escalations.needs(summary, &offered.questions),
            offered,
            said: Evidence::of(self.shown(), &writing),
            documents: &self.folds.documents.all,
            timeline: timeline.chart(summary),
            graph: visits.graph(summary, timeline),
            rounds: &rounds.all,
            open: findings(FindingState::Open),
            fixed: findings(FindingState::Fixed),
            claims: self.folds.claims.shown(self.shown()),
            costs: costs(summary, timeline),
        }
    }

    pub fn list_entry(&self) -> ListEntry {
        let Record { summary, run, .. } = &self.record;
        let busy = || self.folds.timeline.unfinished().map(|span| span.name()).collect::<Vec<_>>().join(", ");
        let asked = || summary.questions.first().map_or_else(busy, |question| question.text.clone());
        let note = if summary.status == Status::Running { Some(asked()) } else { summary.reason.clone() };
        // An obstacle comes with a command's output, which is no Markdown.
        let is_prose = summary.questions.first().is_some_and(|question| !question.options.retry);
        let note = note.map(|note| if is_prose { prose::plain(&note) } else { note });
        ListEntry {
            run: run.id.clone(),
            number: run.number,
            left: LeftBranch::of(&self.record),
            has_moved: false,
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

fn unheld(record: &Record) -> Option<Summary> {
    let summary = &record.summary;
    if summary.status != Status::Paused || summary.latest == summary.head.commit {
        return None;
    }
    let tree = record.repository().ok()?.tree_of(&summary.latest).ok()?.into();
    let mut unheld = summary.clone();
    unheld.head = Snapshot { commit: summary.latest.clone(), tree };
    Some(unheld)
}

/// Its files are spelled as the change's are, and its commands are for a person.
fn overview_for_page(record: &Record) -> Overview {
    let mut run = Overview { next: short_commands(record), ..Overview::of(record) };
    // The page has places of its own for those.
    let untested = words::untested(&record.summary);
    let is_ignored = |note: &str| run.ignored.iter().any(|file| note.starts_with(&format!("{} ", file.path)));
    run.notes.retain(|note| Some(note) != untested.as_ref() && !is_ignored(note));
    run.notes.iter_mut().for_each(|note| *note = words::printable(note).into_owned());
    let listed = run.untested.iter_mut().chain(&mut run.unreviewed).chain(&mut run.unmutated);
    listed
        .chain(run.ignored.iter_mut().map(|file| &mut file.path))
        .chain(run.new_tests.iter_mut().map(|test| &mut test.file))
        .chain(run.mutants.iter_mut().map(|mutant| &mut mutant.file))
        .for_each(|path| *path = spelled(&*path));
    run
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
