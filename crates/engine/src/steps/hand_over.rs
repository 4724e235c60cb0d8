//! The end of a run: the gates that all work passes last, whatever the workflow says, and then the branch and the
//! pull request. Only work that has passed, on the target as it is now, is proposed.

use gatecrew_plan::{Access, Action};
use gatecrew_protocol::{
    AwaitCi, CiAwaited, Event, Fetch, Id, Job, Merge, Merged, Offer, Options, Place, Propose, PullRequests,
    Waiver,
};

use crate::gates::gate::Gate;
use crate::gates::test_claims::compare;
use crate::lane::checking::probe;
use crate::lane::{Lane, untested};
use crate::run::course::Redirect;
use crate::run::questions::{Ask, Reply};
use crate::run::{Flow, Redirected};
use crate::steps::stage::{Line, Stage};
use crate::steps::team::Team;

/// How often the target may move before the work is proposed as it is. A busy target would never stand still.
const UPDATES: u32 = 3;
/// How often work that fails the pull request's CI goes back to its author before the person is asked.
const REPAIRS: u32 = 3;

pub(super) struct HandOver(Stage);

impl HandOver {
    pub fn new(line: &Line) -> Self {
        let place = Place::from(Job::HandOver);
        let gates = Gate::for_hand_over(&place, line.is_fixable());
        Self(Stage::of_rules(&line.lane, place, Team::default(), gates))
    }

    pub async fn complete(&mut self, line: &mut Line) {
        let (mut updates, mut repairs) = (0, 0);
        loop {
            self.0.settle(line).await;
            let lane = &mut line.lane;
            if updates < UPDATES && has_target_moved(lane).await {
                updates += 1;
            } else if publish(lane).await.is_ok() && follow_ci(lane, &mut repairs).await.is_ok() {
                return;
            }
        }
    }
}

fn for_pull_request(job: Job) -> Place {
    Place::from(Job::PullRequest).join(job)
}

/// If it has, it is to be merged in, and the gates run again.
async fn has_target_moved(lane: &Lane) -> bool {
    if lane.run.forge().pull_requests.is_none() || !lane.work.has_changed() {
        return false;
    }
    let target = lane.run.perform(&for_pull_request(Job::Fetch), Fetch {}).await;
    let merge = Merge { base: None, ours: lane.head().commit.clone(), theirs: target.at.commit.clone() };
    let has_moved = lane.run.perform(&for_pull_request(Job::Merge), merge).await != Merged::Ours;
    if has_moved {
        lane.run.course().redirect(Redirect::Update { from: target.branch, at: target.at });
    }
    has_moved
}

/// Gathers what the report says about work that has passed its gates, and makes sure that the branch holds it.
async fn publish(lane: &mut Lane) -> Flow<()> {
    let run = lane.run.clone();
    let (mut unreviewed, mut new_tests) = (Vec::new(), Vec::new());
    if lane.work.has_changed() {
        let changed = lane.inspect().await;
        let unseen = lane.unreviewed().await;
        unreviewed = changed.changed.iter().filter(|file| unseen.contains(*file)).cloned().collect();
        if let Some(probe) = probe(lane).await {
            new_tests = run.join_on_course(run.executor().join(probe)).await?.tests;
        }
        for idle in compare(lane).await.never_ran {
            new_tests.retain(|test| (&test.file, &test.name) != (&idle.file, &idle.name));
            new_tests.push(idle);
        }
    }
    let (ignored, untested) = (lane.ignored().await, untested::files(lane).await?);
    run.publish(lane.head()).await;
    if run.branch().held_in().is_some() {
        run.obstacle(&Job::Publish.into(), "The work has passed, but it can't be handed over yet.".into())
            .await?;
    }
    run.running().await;
    run.on_course()?;
    if !run.branch().is_at(lane.head()) {
        return Err(Redirected);
    }
    run.emit(Event::HandedOver { unreviewed, new_tests, ignored, untested });
    let offers = offers(lane);
    if !offers.is_empty() {
        run.emit(Event::Offered(offers));
    }
    lane.work.close(None);
    propose(lane).await?;
    run.on_course()
}

async fn propose(lane: &Lane) -> Flow<()> {
    let Some(mode) = lane.run.forge().pull_requests.filter(|_| lane.work.has_changed()) else {
        return Ok(());
    };
    if mode != PullRequests::Followed && std::mem::take(&mut lane.run.forge().owes_ci) {
        let (id, what) = (Id::Gate(for_pull_request(Job::Checks)), "The pull request's CI has not passed");
        lane.run.waive(Waiver::new(id, what, "You ended the run without following it any further."));
    }
    let issue = lane.run.forge().issue.clone();
    let propose =
        Propose { at: lane.head().clone(), mode, issue, replies: lane.run.forge().unreplied.clone() };
    // After a pause the branch or the target may have moved, so the hand-over begins again.
    let proposed = lane.run.perform_once(&for_pull_request(Job::Propose), propose).await.ok_or(Redirected)?;
    lane.run.forge().unreplied.clear();
    lane.run.emit(Event::Proposed(proposed.pull_requests));
    Ok(())
}

/// Failed jobs go to the author as feedback, so a reviewer answers for each before the next push.
async fn follow_ci(lane: &mut Lane, repairs: &mut u32) -> Flow<()> {
    if lane.run.forge().pull_requests != Some(PullRequests::Followed) || !lane.work.has_changed() {
        return Ok(());
    }
    let (place, wanted) = (for_pull_request(Job::Checks), AwaitCi { commit: lane.head().commit.clone() });
    lane.run.forge().owes_ci = true;
    let CiAwaited { failed, shared } = lane.run.perform_once(&place, wanted).await.ok_or(Redirected)?;
    lane.run.on_course()?;
    if failed.is_empty() {
        lane.run.forge().owes_ci = false;
        if shared.is_empty() {
            return Ok(());
        }
        let what = format!("The pull request's CI fails: {}", shared.join(", "));
        lane.run.waive(Waiver::new(Id::Gate(place), what, "Its target fails the same."));
        // Its body has to tell of the waiver.
        return propose(lane).await;
    }
    if *repairs >= REPAIRS || lane.authors.writers().is_empty() {
        let names: Vec<_> = failed.iter().map(|job| job.name.as_str()).collect();
        let what = format!("The pull request's CI fails: {}", names.join(", "));
        let options = Options { text: true, rounds: true, retry: true, ..Options::default() };
        let ask = Ask::new(format!("{what}. The author has had {repairs} tries."), options);
        match lane.run.ask(&place, ask.waiving([(Id::Gate(place.clone()), what)])).await? {
            Reply::Waived(_) => {
                lane.run.forge().owes_ci = false;
                return propose(lane).await;
            }
            Reply::Resumed { rounds: Some(more), hint } => {
                hint.into_iter().for_each(|words| lane.run.course().redirect(Redirect::Feedback(words)));
                *repairs = REPAIRS.saturating_sub(more);
            }
            Reply::Words(words) => lane.run.course().redirect(Redirect::Feedback(words)),
            // The person may have had the jobs run again.
            Reply::Resumed { rounds: None, .. } | Reply::Approved { .. } => return Err(Redirected),
        }
    }
    *repairs += 1;
    failed.iter().for_each(|job| lane.run.course().redirect(Redirect::Feedback(job.feedback())));
    Err(Redirected)
}

/// The workflow's own sequel, then the `handoffs` of the roles that spoke, the last first. What a reader said before a
/// writer worked, such as a plan, has been acted on.
fn offers(lane: &Lane) -> Vec<Offer> {
    let plan = lane.run.plan();
    let sequel = plan.workflow.handoff.iter().map(|next| Offer::Workflow {
        name: next.workflow.clone(),
        inputs: next.inputs.iter().map(|(name, template)| (name.clone(), lane.fill(template))).collect(),
    });
    let mut offers: Vec<Offer> = sequel.collect();
    let steps = plan.workflow.all_steps();
    let leaves = steps.iter().rev().filter(|step| step.inner().is_empty());
    let mut is_acted_on = false;
    for (step, output) in leaves.filter_map(|step| Some((step, lane.outputs.get(&step.id)?))) {
        let writes = matches!(&step.action, Action::Agent(agent) if agent.access == Access::Write);
        is_acted_on |= writes;
        if is_acted_on && !writes {
            continue;
        }
        let handoffs =
            output.role.iter().filter_map(|role| plan.roles.get(role)).flat_map(|role| &role.handoffs);
        offers.extend(handoffs.map(|handoff| Offer::Role {
            label: handoff.label.clone(),
            role: handoff.agent.clone(),
            prompt: handoff.prompt.clone(),
            document: output.document.clone(),
        }));
    }
    offers
}
