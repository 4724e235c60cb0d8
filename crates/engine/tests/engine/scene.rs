//! Plays an example: effects finish in a fixed order, and calls take their turns from a script.

use std::sync::Arc;

use gatecrew_journal::CallRecord;
use gatecrew_plan::{Plan, Settings};
use gatecrew_protocol::*;

use crate::rig::{Rig, plan, settings};
use crate::turn::{Turn, approves, writes};
use crate::world::World;

pub const BUILD: &str = "{agent: coder, gates: [{check: all}, {review: reviewer}]}";

pub fn scene(steps: &str, base: &[&str]) -> Rig {
    scene_with(steps, base, |_| {})
}

pub fn scene_with(steps: &str, base: &[&str], configure: impl FnOnce(&mut Settings)) -> Rig {
    let mut settings = settings();
    configure(&mut settings);
    Rig::new(steps, settings, World::new(base), false)
}

pub fn scene_of(steps: &str, base: &[&str], change: impl FnOnce(&mut Plan)) -> Rig {
    let mut plan = Arc::unwrap_or_clone(plan(steps, settings()));
    change(&mut plan);
    Rig::of_plan(plan.into(), World::new(base), false)
}

/// The requests of one kind that a run has made, as in `requests!(run, Shell)`.
macro_rules! requests {
    ($run:expr, $kind:ident) => {
        Vec::from_iter($run.effects().filter_map(|effect| match effect {
            gatecrew_protocol::Effect::$kind(request) => Some(&**request),
            _ => None,
        }))
    };
}
pub(crate) use requests;

pub fn resume() -> Action {
    Action::Resume(Resume::default())
}

pub fn rounds(rounds: u32) -> Action {
    Action::Resume(Resume { rounds: Some(rounds), ..Resume::default() })
}

pub fn decide(decision: Decision) -> Action {
    Action::Answer(Answer { decision: Some(decision), ..Answer::default() })
}

pub fn comment(text: &str) -> Action {
    Action::Answer(Answer { text: Some(text.into()), ..Answer::default() })
}

pub fn waive(id: &str) -> Action {
    Action::Answer(Answer { waive: vec![id.into()], text: Some("known".into()), ..Answer::default() })
}

pub fn revise(text: &str) -> Action {
    Action::Revise(vec![text.into()])
}

impl Rig {
    /// Goes on until the run stops, or until only effects that `held` picks are left. It has to take exactly
    /// these turns.
    #[track_caller]
    pub fn play_until(&mut self, turns: impl IntoIterator<Item = Turn>, held: impl Fn(&Effect) -> bool) {
        let mut turns = turns.into_iter();
        let mut next =
            |call: &Call| turns.next().unwrap_or_else(|| panic!("{} is a call too many", call.participant));
        self.perform_all(&mut next, held);
        assert_eq!(turns.count(), 0, "turns are left at {:?}", self.engine.stopped());
    }

    fn perform_all(&mut self, turn: &mut dyn FnMut(&Call) -> Turn, held: impl Fn(&Effect) -> bool) {
        while let Some((key, effect)) = self.outstanding().into_iter().find(|(_, e)| !held(e)) {
            let outcome = match &effect {
                Effect::Call(call) => turn(call).play(call, &mut self.world).into(),
                effect => self.world.perform(effect),
            };
            self.feed(Input::Finished { key, outcome });
        }
    }

    /// Goes on until the run stops. `turn` is given a call's role, task and round.
    #[track_caller]
    pub fn play_by(&mut self, mut turn: impl FnMut(&str, &str, u32) -> Turn) -> Status {
        let mut next =
            |call: &Call| turn(&call.role, call.task.as_ref().map_or("", |task| &task.id), call.round);
        self.perform_all(&mut next, |_| false);
        self.play([])
    }

    #[track_caller]
    pub fn play(&mut self, turns: impl IntoIterator<Item = Turn>) -> Status {
        self.play_until(turns, |_| false);
        self.replay();
        self.engine.stopped().expect("the run has stopped").status
    }

    #[track_caller]
    pub fn then(&mut self, action: Action, turns: impl IntoIterator<Item = Turn>) -> Status {
        self.go_on(action);
        self.play(turns)
    }

    /// Plays on with a coder that makes these edits in every turn, and reviewers that approve.
    #[track_caller]
    pub fn play_writing(&mut self, edits: &[&str]) -> Status {
        self.play_by(|role, _, _| if role == "coder" { writes(edits) } else { approves() })
    }

    /// From now on, `change` is at each outcome before the engine gets it.
    pub fn amend(&mut self, mut change: impl FnMut(&mut Outcome) + 'static) {
        self.world.amendments.push(Box::new(move |_, outcome| change(outcome)));
    }

    /// The same for each result of one check, or of a setup that fails. It comes with its request.
    pub fn amend_check(
        &mut self,
        name: &'static str,
        mut change: impl FnMut(&RunChecks, &mut CheckResult) + 'static,
    ) {
        self.world.amendments.push(Box::new(move |effect, outcome| {
            let (Effect::RunChecks(request), Outcome::Checked(checked)) = (effect, outcome) else { return };
            let results = match &mut **checked {
                Checked::Ran(results) => results.as_mut_slice(),
                Checked::SetupFailed(setup) => std::slice::from_mut(&mut **setup),
            };
            results.iter_mut().filter(|it| it.name == name).for_each(|result| change(request, result));
        }));
    }

    /// Kills the engine, and continues with a new one. A call that was running leaves `edits` behind.
    pub fn crash(&mut self, action: Action, edits: &[&str]) {
        self.replay();
        self.go_on_after_a_crash(action, edits);
    }

    /// The same, with the engine of another release.
    pub fn crash_and_upgrade(&mut self, action: Action, edits: &[&str]) {
        self.upgrade();
        self.go_on_after_a_crash(action, edits);
    }

    fn go_on_after_a_crash(&mut self, action: Action, edits: &[&str]) {
        let lost = self.outstanding();
        self.go_on(action);
        for (key, effect) in lost {
            let outcome = self.cut_short(&effect, edits);
            self.feed(Input::Finished { key, outcome });
        }
    }

    #[track_caller]
    pub fn assert_reason(&self, part: &str) {
        let reason = self.summary.reason.as_deref().unwrap_or_default();
        assert!(reason.contains(part), "{reason:?} lacks {part:?}");
    }

    pub fn call(&self, index: usize) -> &Call {
        let mut calls =
            self.effects().filter_map(|e| if let Effect::Call(call) = e { Some(call) } else { None });
        calls.nth(index).unwrap()
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.journal
            .iter()
            .filter_map(|entry| if let Entry::Event(event) = entry { Some(event) } else { None })
    }

    pub fn last_call(&self) -> &Call {
        self.call(self.summary.calls.len() - 1)
    }

    /// The titles of the findings that a call was given.
    pub fn titles(&self, index: usize) -> Vec<&str> {
        self.call(index).findings.iter().map(|finding| finding.remark.title.as_str()).collect()
    }

    pub fn has_claim(&self, call: usize, part: &str) -> bool {
        self.claims(call).iter().any(|claim| claim.contains(part))
    }

    /// How often a check has run, given as `name@tree`.
    pub fn tries(&self, trial: &str) -> usize {
        self.checked().iter().filter(|it| *it == trial).count()
    }

    /// Each call, as `role` or `role@task`.
    pub fn callers(&self) -> Vec<String> {
        let name = |call: &CallRecord| match &call.task {
            Some(task) => format!("{}@{task}", call.role),
            None => call.role.clone(),
        };
        self.summary.calls.iter().map(name).collect()
    }

    /// The ids of the findings that a call was given.
    pub fn told(&self, index: usize) -> Vec<&str> {
        self.call(index).findings.iter().map(|finding| &*finding.id.to_string().leak()).collect()
    }

    pub fn claims(&self, index: usize) -> Vec<&str> {
        self.call(index).claims.iter().map(|claim| claim.text.as_str()).collect()
    }

    /// What the first open question offers to waive.
    pub fn waivable(&self) -> Vec<String> {
        self.summary.questions[0].options.waive.iter().map(Id::to_string).collect()
    }

    /// The last ruling of the gate that is shown at this place.
    #[track_caller]
    pub fn ruling(&self, gate: &str) -> &Ruling {
        &self
            .summary
            .gates
            .iter()
            .find(|record| record.gate.to_string() == gate)
            .expect("it has ruled")
            .ruling
    }

    pub fn waived(&self) -> Vec<String> {
        self.summary.waived().into_iter().map(|waiver| waiver.id.to_string()).collect()
    }

    /// Each check that was run, as `name@tree`.
    pub fn checked(&self) -> Vec<String> {
        let runs =
            self.effects().filter_map(|e| if let Effect::RunChecks(run) = e { Some(run) } else { None });
        runs.flat_map(|run| run.checks.iter().map(|check| format!("{}@{}", check.name, run.at.tree)))
            .collect()
    }

    pub fn shells(&self) -> usize {
        self.effects().filter(|effect| matches!(effect, Effect::Shell(_))).count()
    }

    /// The names of the files on the branch.
    pub fn branch(&self) -> Vec<&str> {
        self.world.files(&self.world.branch.tree).keys().map(String::as_str).collect()
    }
}
