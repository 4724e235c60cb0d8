//! Stands in for the runtime: joins an engine to a world, and keeps the journal.

use std::sync::Arc;

use gatecrew_engine::{Engine, Replay};
use gatecrew_journal::Summary;
use gatecrew_plan::{Access, Check, Plan, Request, Role, Settings, compile_text};
use gatecrew_protocol::*;

use crate::turn::ends;
use crate::world::{BRANCH, World};

pub struct Rig {
    pub engine: Engine,
    pub world: World,
    pub summary: Summary,
    pub journal: Vec<Entry>,
    /// The time of each entry.
    times: Vec<i64>,
}

pub fn check(name: &str) -> Check {
    Check { name: name.into(), run: format!("make {name}"), is_final: name == "e2e", junit: None }
}

/// One check, `test`.
pub fn settings() -> Settings {
    Settings { backend: "first".into(), checks: vec![check("test")], ..Settings::default() }
}

fn role(name: &str) -> Role {
    let writes = name.ends_with("coder") || name == "tester";
    let access = if writes { Access::Write } else { Access::Read };
    let mut role = Role { name: name.into(), access, ..Role::default() };
    role.owns.extend((name == "tester").then(|| "tests".into()));
    role.scope.extensions.extend(name.contains('-').then(|| ".py".into()));
    role.scope.require_dependencies.extend(name.starts_with("torch-").then(|| "torch".into()));
    role
}

/// Any lines before the last are the workflow's head.
pub fn plan(steps: &str, settings: Settings) -> Arc<Plan> {
    let (head, steps) = steps.rsplit_once('\n').unwrap_or(("", steps));
    let request = Request { workflow: "trial".into(), task: "add a flag".into(), ..Request::default() };
    let roles = "coder py-coder tester planner reviewer py-reviewer torch-reviewer critic auditor selector";
    let plan =
        compile_text(request, &format!("{head}\nsteps: [{steps}]"), roles.split(' ').map(role), settings);
    Arc::new(plan.unwrap_or_else(|problem| panic!("{problem:?} in {steps}")))
}

impl Rig {
    pub fn new(steps: &str, settings: Settings, world: World, yes: bool) -> Self {
        Self::of_plan(plan(steps, settings), world, yes)
    }

    pub fn of_plan(plan: Arc<Plan>, world: World, yes: bool) -> Self {
        let start = Start {
            head: None,
            plan,
            base: world.branch.clone(),
            kind: RunKind::Branch { name: BRANCH.into() },
            yes,
            pull_requests: None,
        };
        Self::of_start(start, world)
    }

    pub fn of_start(start: Start, world: World) -> Self {
        let (engine, entries) = Engine::start(start.clone(), world.now);
        let summary = Summary::new(start.clone(), 0);
        let mut rig = Self { engine, world, summary, journal: vec![], times: vec![] };
        rig.write(Input::Started(start), entries);
        rig
    }

    fn write(&mut self, input: Input, entries: Vec<Entry>) {
        for entry in [Entry::Input(input)].into_iter().chain(entries) {
            self.summary.apply(&entry, self.world.now * 1000);
            self.journal.push(entry);
            self.times.push(self.world.now);
        }
    }

    pub fn feed(&mut self, input: Input) {
        let entries = self.engine.feed(input.clone(), self.world.now);
        self.write(input, entries);
    }

    pub fn go_on(&mut self, action: Action) {
        assert_eq!(self.engine.accepts(&action), Ok(()), "{action:?}");
        self.restart_if_needed();
        self.feed(Input::Continued { action, tip: Some(self.world.branch.clone()) });
    }

    fn restart_if_needed(&mut self) {
        if self.engine.needs_restart() {
            self.feed(Input::Restarted);
        }
    }

    /// The effects that are to be performed, in the order of their keys as they are shown.
    pub fn outstanding(&self) -> Vec<(Key, Effect)> {
        let mut outstanding = self.engine.outstanding();
        outstanding.sort_by_cached_key(|(key, _)| key.to_string());
        outstanding
    }

    pub fn halt(&mut self, status: Status) {
        self.restart_if_needed();
        self.feed(Input::Halted(Stop { status, reason: Some("It was stopped.".into()) }));
    }

    /// What comes back from a slow effect that is cut short. A call leaves `edits` behind.
    pub fn cut_short(&mut self, effect: &Effect, edits: &[&str]) -> Outcome {
        match effect {
            Effect::Call(call) => {
                let mut turn = ends(Ending::Interrupted);
                turn.edits = edits.iter().map(|&edit| edit.into()).collect();
                turn.play(call, &mut self.world).into()
            }
            Effect::Shell(shell) if shell.access == Access::Write => {
                Ran { result: None, stdout: None, work: None }.into()
            }
            _ => Outcome::Interrupted,
        }
    }

    /// Replaces the engine with one made from the journal as JSON. That fails unless it asks for the same after
    /// every input, so a cut anywhere would do as well.
    pub fn replay(&mut self) {
        let before = self.engine.outstanding();
        self.engine = self.replayed(|_| {});
        assert!(!self.engine.needs_restart(), "the replay differs");
        assert_eq!(self.engine.outstanding(), before);
    }

    /// Replaces the engine with that of a release which would not have asked for one of its effects.
    pub fn upgrade(&mut self) {
        self.engine = self.replayed(|entries| {
            entries.push(Entry::Requested { key: Key::default(), effect: Fetch {}.into() });
        });
        assert!(self.engine.needs_restart());
    }

    /// The engine that comes of the journal, once `change` has been at it.
    pub fn replayed(&self, change: impl FnOnce(&mut Vec<Entry>)) -> Engine {
        let mut stored: Vec<Entry> =
            serde_json::from_str(&serde_json::to_string(&self.journal).unwrap()).unwrap();
        change(&mut stored);
        let mut replay = Replay::default();
        stored
            .iter()
            .zip(self.times.iter().chain([&self.world.now]))
            .for_each(|(entry, now)| replay.read(entry, *now));
        replay.finish().unwrap()
    }

    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.journal.iter().filter_map(|entry| match entry {
            Entry::Requested { effect, .. } => Some(effect),
            _ => None,
        })
    }
}
