//! An author starts cheap, and climbs.

use std::sync::Arc;

use gatecrew_plan::{Effort, Rung, Settings};
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_report::Status::GaveUp;

use crate::restarts::work::cut_anywhere;
use crate::rig::{Rig, plan, settings};
use crate::scene::*;
use crate::turn::*;
use crate::world::World;

pub fn rung(backend: Option<&str>, model: &str, effort: Option<Effort>) -> Rung {
    Rung { backend: backend.map(Into::into), model: Some(model.into()), effort }
}

pub fn with_ladder(steps: &str, settings: Settings, ladder: Vec<Rung>) -> Rig {
    let mut plan = plan(steps, settings);
    Arc::make_mut(&mut plan).roles.get_mut("coder").unwrap().ladder = ladder;
    Rig::of_plan(plan, World::new(&[]), false)
}

fn three_rungs(steps: &str) -> Rig {
    let ladder = [(None, "small", Some(Effort::Low)), (None, "small", None), (Some("second"), "large", None)];
    with_ladder(steps, settings(), ladder.map(|(backend, model, effort)| rung(backend, model, effort)).into())
}

fn rungs(run: &Rig) -> Vec<u32> {
    let finished = run.summary.calls.iter().filter(|call| call.role == "coder");
    finished.map(|call| call.rung).collect()
}

#[test]
fn each_rejection_climbs_one_rung_and_only_the_same_model_keeps_its_conversation() {
    let mut run = three_rungs(BUILD);
    let turns =
        [writes(&["bad-test"]), writes(&["-bad-test", "a"]), objects("One"), writes(&["b"]), objects("Two")];
    assert_eq!(run.play(turns.into_iter().chain([writes(&["c"]), approves()])), Passed);
    assert_eq!(rungs(&run), [0, 1, 2, 2]);
    let calls = [0, 1, 3, 5].map(|index| (&*run.call(index).backend, run.call(index).conversation.is_some()));
    assert_eq!(calls, [("first", false), ("first", true), ("second", false), ("second", true)]);
    assert_eq!((run.told(3), run.world.files(&run.call(3).start.tree).len()), (vec!["f1"], 1));
}

#[test]
fn giving_up_climbs_too_and_only_the_top_asks_the_person() {
    let mut run = three_rungs(BUILD);
    assert_eq!(run.play([says(GaveUp, "Too hard"), says(GaveUp, "Harder"), says(GaveUp, "No")]), Paused);
    assert_eq!((rungs(&run), run.call(2).last_error.as_deref()), (vec![0, 1, 2], Some("It gave up: Harder")));
}

#[test]
fn the_persons_feedback_and_a_crash_are_no_rejection() {
    let mut run = three_rungs(BUILD);
    let crashes = ends(gatecrew_protocol::Ending::Failed("It crashed.".into()));
    let minor = approves().finding(gatecrew_report::Severity::S1, "Spacing");
    assert_eq!(run.play([crashes, writes(&["a"]), minor]), Passed);
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(rungs(&run), [0, 0, 0]);
}

#[test]
fn a_restart_neither_skips_a_rung_nor_goes_back() {
    let turn = |call: &gatecrew_protocol::Call| match call.round {
        _ if !call.is_an_authors() => approves(),
        round => {
            assert_eq!(call.rung, round - 1);
            writes(if round == 1 { &["bad-test"] } else { &["-bad-test", "a"] })
        }
    };
    assert!(cut_anywhere(|| three_rungs(BUILD), turn).len() > 5);
}
