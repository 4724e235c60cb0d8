//! What must be true of a run that says it passed. A new kind of gate is one more arm of `gate`.

use gatecrew_plan::{Access, Action, Agent, Exhausted, Gate, Judge, Step};
use gatecrew_protocol::{CheckResult, Claim, Segment, Subject, Tree};
use gatecrew_report::{ClaimResult, Verdict};

use super::oracle::{Done, Oracle};
use crate::rig::Rig;
use crate::world::Runner;

fn writes(step: &Step) -> bool {
    let must = |agent: &Agent| agent.access == Access::Write && !agent.optional;
    step.when.is_none() && matches!(&step.action, Action::Agent(agent) if must(agent))
}

/// Whether anything in it could change a file.
fn changes(step: &Step) -> bool {
    step.with_inner().iter().any(|step| {
        matches!(step.action, Action::Run(_) | Action::Write { .. })
            || step.agents().any(|agent| agent.access == Access::Write)
            || step.gates.iter().any(|gate| matches!(&gate.judge, Judge::Review(r) if !r.writes.is_empty()))
    })
}

impl Oracle {
    pub fn passed(&self, rig: &Rig) {
        let (world, plan) = (&rig.world, &rig.summary.start.plan);
        let (tree, steps) = (&world.branch.tree, &plan.workflow.steps);
        assert_eq!(rig.summary.head, world.branch);
        assert!(rig.summary.questions.is_empty());
        let listed = rig.waived();
        // One that was given to an engine that had yet to judge afresh may turn out not to be needed.
        assert!(
            self.has_restarted || self.waived.keys().all(|id| listed.contains(id)),
            "a waiver is not listed"
        );
        let mut upstream =
            world.files(&world.upstream.tree).keys().filter(|name| name.starts_with("person-"));
        assert!(upstream.all(|name| world.files(tree).contains_key(name)), "an update was lost");

        let mut committed = world
            .trees
            .iter()
            .flat_map(|files| files.keys())
            .filter(|name| name.starts_with("person-branch"));
        assert!(committed.all(|name| world.files(tree).contains_key(name)), "the person's commit was lost");

        let change = world.inspect(&world.upstream.tree, tree);
        if !change.changed.is_empty() || steps.iter().any(writes) {
            let detected =
                change.checks.iter().filter(|_| plan.settings.checks_detected && !change.changed.is_empty());
            for check in plan.settings.checks.iter().chain(detected) {
                let trial = (tree.clone(), check.name.clone());
                let is_waived = |name: &str| {
                    let result = world.result(name, tree);
                    (!result.passed || self.red.contains(&trial)) && self.has_waived_like(&result)
                };
                let excused =
                    is_waived(&check.name) || is_waived("setup") || self.waived_blindly.contains(&trial);
                if check.name == "test" && world.runner != Runner::None && !excused {
                    self.tests_are_accounted_for(rig);
                }
                assert!(self.green.contains(&trial) || excused, "{trial:?} was never green");
                if self.red.contains(&trial) && !excused {
                    self.claim(&format!("Check {} is flaky", check.name));
                }
            }
        }
        assert!(
            !change.changed.is_empty() || !steps.iter().any(writes) || listed.contains(&"no-change".into())
        );
        for path in &change.marked {
            assert!(self.is_waived(&format!("{path} has conflict markers")), "{path} has markers");
        }
        change.concerns.iter().for_each(|concern| self.claim(&concern.claim));
        for file in &rig.summary.ignored {
            self.claim(&format!("The work is whole without the new file {}", file.path));
        }
        self.unseen_is_named(rig, &change.changed);
        // A role that can't write doesn't do a job that is checked.
        let is_checked = |step: &Step| step.gates.iter().any(|gate| matches!(gate.judge, Judge::Check(..)));
        let is_miscast = |step: &Step| {
            step.when.is_none()
                && is_checked(step)
                && matches!(step.action, Action::Agent(_))
                && !changes(step)
        };
        assert!(
            !change.changed.is_empty()
                || !steps.iter().any(is_miscast)
                || listed.contains(&"no-change".into())
        );

        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.when.is_none()) {
            // The last writer's gates answer for the tree that is handed over.
            let last = writes(step) && !steps[index + 1..].iter().any(changes);
            for (number, gate) in (1..).zip(&step.gates) {
                self.gate(rig, step, number, gate, last.then_some(tree));
            }
        }
    }

    /// The runner has reached its summary, and somebody has agreed to each test that no longer passes.
    fn tests_are_accounted_for(&self, rig: &Rig) {
        let (world, plan) = (&rig.world, &rig.summary.start.plan);
        let (base, tree) = (&world.upstream.tree, &world.branch.tree);
        if world.files(tree).contains_key("exits") {
            assert!(self.is_waived(CheckResult::CUT_SHORT), "the tests ended early");
        } else if !world.lost_tests(base, tree).is_empty() && !plan.settings.checks_detected {
            self.claim("Tests that ran on the base were not seen to run");
        }
    }

    /// Each changed file is named in the report, unless a review that could have said no saw it as it now is.
    fn unseen_is_named(&self, rig: &Rig, changed: &[String]) {
        let (world, steps) = (&rig.world, rig.summary.start.plan.workflow.all_steps());
        let is_advice = |done: &&Done| {
            let step = steps.iter().find(|step| done.call.participant.step_id() == Some(&step.id));
            let Some(Segment::Gate(_, number)) =
                done.call.participant.gate().and_then(|it| it.last().cloned())
            else {
                return false;
            };
            matches!(&step.unwrap().gates[number as usize - 1].judge, Judge::Review(review) if review.advisory)
        };
        let reviews = self.done.iter().filter(|done| done.call.subject.is_some() && !is_advice(done));
        for file in changed.iter().filter(|file| !rig.summary.unreviewed.contains(file)) {
            let saw = |done: &Done| {
                done.call.access == Access::Write
                    || done.call.task.is_some()
                    || world.files(&done.call.start.tree).get(file)
                        == world.files(&world.branch.tree).get(file)
            };
            assert!(reviews.clone().any(saw), "no reviewer saw {file}");
        }
    }

    fn gate(&self, rig: &Rig, step: &Step, number: u32, gate: &Gate, tree: Option<&Tree>) {
        let path = |word: &str| format!("{}/{word}-{number}", step.id);
        let on = |judged: &Tree| tree.is_none_or(|tree| tree == judged);
        let (path, passed) = match &gate.judge {
            // Every check answers for the final tree, which is more.
            Judge::Check(..) => return,
            Judge::Mutate(_) => return,
            Judge::Run(_) => {
                let path = path("run");
                let green = self.green.iter().any(|(tree, name)| *name == path && on(tree));
                let last = tree.map(|tree| rig.world.result("command", tree)).unwrap_or_default();
                let waived =
                    self.has_waived_like(&gatecrew_protocol::CheckResult { name: path.clone(), ..last });
                (path, green || waived || (self.has_restarted && tree.is_none()))
            }
            Judge::Ask(_) => {
                let asked = self
                    .approved
                    .iter()
                    .any(|place| place.gate().is_some_and(|gate| gate.to_string() == path("ask")));
                (path("ask"), asked || rig.summary.start.yes)
            }
            Judge::Review(review) if review.advisory => return,
            Judge::Review(review) if review.only_unseen => {
                return review.claims.iter().for_each(|claim| self.claim(&claim.constant().unwrap()));
            }
            // It may add tests to what it is shown, so it answers for the tree that it leaves.
            Judge::Review(review) if !review.writes.is_empty() && tree.is_some() => {
                return self.gate(rig, step, number, gate, None);
            }
            Judge::Review(review) => {
                let authored = self.done.iter().rfind(|done| done.call.participant.to_string() == step.id);
                let document =
                    authored.filter(|_| !changes(step)).map(|done| Subject::Document(done.document.clone()));
                let approves = |named: &gatecrew_plan::RoleRef| {
                    let gatecrew_plan::RoleRef::Role(role) = named else { unreachable!() };
                    let place = format!("{}/{role}", path("review"));
                    let reviews =
                        self.done[if tree.is_some() { self.before_restart } else { 0 }..].iter().filter(
                            |done| done.call.participant.to_string() == place && on(&done.call.start.tree),
                        );
                    reviews
                        .filter(|done| document.is_none() || done.call.subject == document)
                        .any(|d| self.approves(d))
                        || (review.optional && rig.waived().contains(&place))
                };
                (path("review"), review.roles.iter().all(approves))
            }
        };
        let minor = matches!(&gate.judge, Judge::Review(review) if review.minor_passes);
        let went_on = (gate.exhausted == Exhausted::Continue || minor) && rig.waived().contains(&path);
        assert!(passed || went_on, "{path} never passed");
    }

    pub fn is_waived(&self, text: &str) -> bool {
        self.waived.values().any(|line| line.contains(text))
    }

    pub fn approves(&self, Done { call, report, .. }: &Done) -> bool {
        let settled = |claim: &Claim| {
            let finding = claim.text.strip_prefix("Finding ").and_then(|rest| rest.split(' ').next());
            is_met(report, claim)
                || [Some(claim.id.0.as_str()), finding]
                    .iter()
                    .flatten()
                    .any(|id| self.waived.contains_key(*id))
        };
        let overruled = !report.findings.is_empty()
            || self.is_waived(&report.summary)
            || call.claims.iter().any(|claim| !is_met(report, claim));
        (report.verdict == Some(Verdict::Approve) || overruled)
            && report.findings.iter().all(|remark| !remark.severity.blocks() || self.is_waived(&remark.title))
            && call.claims.iter().all(settled)
    }

    pub fn claim(&self, text: &str) {
        let confirms = |done: &Done| {
            done.call.claims.iter().any(|claim| claim.text.starts_with(text) && is_met(&done.report, claim))
        };
        assert!(self.is_waived(text) || self.done.iter().any(confirms), "nobody confirmed {text:?}");
    }
}

fn is_met(report: &gatecrew_report::Report, claim: &Claim) -> bool {
    report.claims.iter().any(|answer| answer.id == claim.id.0 && answer.result == ClaimResult::Met)
}
