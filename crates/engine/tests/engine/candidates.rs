//! The best of several.

use std::collections::HashSet;

use gatecrew_engine::CallBounds;
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::ladders::{rung, with_ladder};
use crate::restarts::work::cut_anywhere;
use crate::rig::{Rig, settings};
use crate::scene::*;
use crate::simulation::dice::Dice;
use crate::tasks::fan;
use crate::turn::*;

fn contest(count: u32, base: &[&str]) -> Rig {
    scene_with(BUILD, base, |settings| settings.candidates = Some(count))
}

pub fn chooses(id: &str) -> Turn {
    let mut turn = Turn::default();
    turn.report.choice = Some(id.into());
    turn
}

/// Each candidate makes its `edits` in every turn, and the selector takes the one at `wanted` or else none.
fn played(run: &mut Rig, edits: &[&[&str]], wanted: &str) -> Status {
    while let Some((key, effect)) = run.outstanding().into_iter().next() {
        let outcome = match &effect {
            Effect::Call(call) => {
                let is_wanted = |it: &&Offered| run.world.files(&it.at.tree).contains_key(wanted);
                let turn = match call.candidate {
                    Some(number) => writes(edits[number as usize - 1]),
                    None if call.candidates.is_empty() => approves(),
                    None => chooses(call.candidates.iter().find(is_wanted).map_or("none", |it| &it.id)),
                };
                turn.play(call, &mut run.world).into()
            }
            effect => run.world.perform(effect),
        };
        run.feed(Input::Finished { key, outcome });
    }
    run.play([])
}

fn why_out(run: &Rig, number: usize) -> &str {
    let Standing::Out(why) = &run.summary.candidates[number - 1].standing else { panic!("it is not out") };
    why
}

fn selection(run: &Rig) -> &Call {
    run.call(run.callers().iter().position(|role| role == "selector").unwrap())
}

#[test]
fn red_ones_and_duplicates_drop_out_and_the_chosen_one_is_reviewed() {
    let mut run = contest(5, &[]);
    assert_eq!(
        played(&mut run, &[&["bad-test"], &["a", "tests/a"], &["a", "tests/a"], &["b"], &[]], "b"),
        Passed
    );
    assert_eq!((run.branch(), run.callers().last().unwrap().as_str()), (vec!["b"], "reviewer"));
    assert!(why_out(&run, 1).starts_with("Check test stayed red"));
    assert_eq!(
        [why_out(&run, 3), why_out(&run, 5)],
        ["It is the same as candidate 2.", "It changes nothing."]
    );
    let trials: Vec<_> = selection(&run).candidates.iter().map(|it| (&*it.id, it.trials.concat())).collect();
    assert_eq!(
        trials,
        [
            ("a", String::new()),
            ("b", "Of the new tests of a, it passes 0 and fails 1: new in tests/new".into())
        ]
    );
}

#[test]
fn a_single_survivor_needs_no_selector_and_its_author_goes_on_in_its_conversation() {
    let mut run = contest(2, &[]);
    let turns = [
        writes(&["bad-test"]),
        writes(&["a"]),
        Turn::default(),
        objects("Wrong"),
        writes(&["b"]),
        approves(),
    ];
    let mut by_candidate = turns.to_vec();
    by_candidate.swap(1, 2);
    assert_eq!(run.play(by_candidate), Passed);
    assert_eq!((run.branch(), run.callers().contains(&"selector".into())), (vec!["a", "b"], false));
    let fix = run.call(4);
    assert_eq!(
        (fix.speaker(), fix.round, fix.conversation.is_some()),
        (run.call(1).participant.clone(), 2, true)
    );
}

#[test]
fn one_that_mends_a_red_base_beats_those_that_leave_it() {
    let mut run = contest(2, &["bad-test"]);
    assert_eq!(played(&mut run, &[&["a"], &["-bad-test"]], ""), Passed);
    assert_eq!(why_out(&run, 1), "It leaves a check red that another has mended.");
}

#[test]
fn with_none_chosen_the_person_picks_one_or_sends_them_all_back() {
    let refused = || {
        let mut run = contest(2, &[]);
        assert_eq!((played(&mut run, &[&["a"], &["b"]], ""), run.branch()), (Paused, vec![]));
        run
    };
    let mut run = refused();
    run.assert_reason("selector chose none");
    assert_eq!((run.then(comment("2"), [approves()]), run.branch()), (Passed, vec!["b"]));
    let mut run = refused();
    run.go_on(comment("Cover the edge"));
    assert_eq!((played(&mut run, &[&["edge"], &["c"]], "edge"), run.branch()), (Passed, vec!["a", "edge"]));
}

#[test]
fn a_red_one_that_the_person_picks_still_has_to_pass() {
    let mut run = contest(2, &[]);
    assert_eq!(played(&mut run, &[&["bad-test=1"], &["bad-test=2"]], ""), Paused);
    run.assert_reason("No candidate has passed the checks");
    assert_eq!(run.then(comment("1"), [writes(&["-bad-test", "a"]), approves()]), Passed);
}

#[test]
fn more_rounds_go_to_those_that_stayed_red() {
    let mut run = contest(2, &[]);
    assert_eq!(played(&mut run, &[&["bad-test"], &[]], ""), Paused);
    run.go_on(rounds(1));
    assert_eq!((played(&mut run, &[&["-bad-test", "a"], &[]], ""), run.summary.calls.len()), (Passed, 5));
}

#[test]
fn a_question_that_all_raise_goes_the_usual_way_and_a_bad_choice_is_an_attempt() {
    let (mut run, asks) = (contest(2, &[]), says(gatecrew_report::Status::Question, "Which port?"));
    assert_eq!(run.play([asks.clone(), asks]), Paused);
    run.assert_reason("Which port?");
    assert_eq!(run.then(comment("80"), [writes(&["a"]), approves()]), Passed);

    let mut run = contest(2, &[]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), chooses("1"), chooses("a"), approves()]), Passed);
    assert_eq!(run.call(3).attempt, 2);
}

fn crashes() -> [Turn; 3] {
    [(); 3].map(|()| ends(Ending::Failed("It crashed.".into())))
}

#[test]
fn one_whose_attempts_are_used_up_is_out_and_the_others_go_on() {
    for ending in [Ending::Failed("It crashed.".into()), Ending::ConversationLost] {
        let mut run = contest(2, &[]);
        // To lose a conversation that it has uses no attempt.
        for is_kept in [false, false, ending == Ending::ConversationLost, false] {
            let is_first =
                |effect: &Effect| matches!(effect, Effect::Call(call) if call.candidate == Some(1));
            run.play_until([], |effect| matches!(effect, Effect::Call(_)));
            let Some((key, Effect::Call(call))) = run.outstanding().into_iter().find(|it| is_first(&it.1))
            else {
                break;
            };
            let called = ends(ending.clone()).play(&call, &mut run.world);
            let conversation = called.conversation.clone().filter(|_| is_kept);
            run.feed(Input::Finished { key, outcome: Called { conversation, ..called }.into() });
        }
        assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
        assert_eq!(run.summary.calls.len(), if ending == Ending::ConversationLost { 6 } else { 5 });
        assert!(why_out(&run, 1).starts_with("It gave no usable report in 3 attempts. The last: "));
        assert_eq!((run.branch(), run.waived()), (vec!["a"], vec![]));
    }
}

#[test]
fn when_none_is_left_a_resume_is_for_those_that_gave_no_report() {
    let dead = || {
        let mut run = contest(2, &[]);
        assert_eq!(run.play([crashes(), crashes()].concat()), Paused);
        run.assert_reason("No candidate has given a usable report");
        run
    };
    let mut run = dead();
    assert_eq!(run.then(resume(), [writes(&["a"]), writes(&["a"]), approves()]), Passed);
    assert_eq!((run.call(6).last_error.as_deref(), &run.call(6).conversation), (Some("It crashed."), &None));
    assert_eq!(dead().upgrade_then(comment("2"), [writes(&["a"]), approves()]), Passed);
    assert_eq!(dead().then(comment("Try harder"), [crashes(), crashes()].concat()), Paused);

    let mut run = contest(2, &[]);
    assert_eq!(run.play([&crashes()[..], &[writes(&["bad-test"]), Turn::default()]].concat()), Paused);
    assert_eq!((run.then(resume(), [writes(&["a"]), approves()]), run.branch()), (Passed, vec!["a"]));
}

#[test]
fn an_optional_role_whose_candidates_all_fail_is_skipped() {
    let steps = "{agent: coder}, {agent: tester, optional: true}";
    let mut run = scene_with(steps, &[], |settings| settings.candidates = Some(2));
    let status =
        run.play_by(|role, _, _| if role == "coder" { writes(&["a"]) } else { crashes()[0].clone() });
    assert_eq!((status, run.waived().len()), (Passed, 1));
}

#[test]
fn when_the_selector_gives_no_report_the_person_chooses_or_has_it_try_again() {
    let undecided = |last: &[Turn]| {
        let mut run = contest(3, &[]);
        assert_eq!(run.play([&crashes()[..], &[writes(&["a"]), writes(&["b"])], last].concat()), Paused);
        run
    };
    let mut run = undecided(&crashes());
    run.assert_reason("selector gave no usable report in 3 attempts");
    assert_eq!((run.then(comment("3"), [approves()]), run.branch()), (Passed, vec!["b"]));
    assert_eq!(undecided(&crashes()).then(resume(), [chooses("a"), approves()]), Passed);
    assert!(!undecided(&[chooses("none")]).summary.questions[0].options.retry);
}

#[test]
fn a_choice_is_read_in_the_forms_that_the_run_shows_and_one_that_names_nobody_costs_nothing() {
    let refused = || {
        let mut run = contest(2, &[]);
        assert_eq!(played(&mut run, &[&["z"], &["y"]], ""), Paused);
        run
    };
    for words in ["#2", "Candidate 2.", "candidate-2", "coder #2", "go on with 2"] {
        let mut run = refused();
        assert_eq!((run.then(comment(words), [approves()]), run.branch()), (Passed, vec!["y"]), "{words}");
    }
    for index in 0..2 {
        let mut run = refused();
        let offered = selection(&run).candidates[index].clone();
        assert_eq!(run.then(comment(&offered.id.to_uppercase()), [approves()]), Passed);
        assert_eq!(run.world.branch.tree, offered.at.tree);
    }
    let mut run = refused();
    for words in ["3", "0", "-1", "c", "1, 2", "candidate 99999999999"] {
        assert_eq!(run.then(comment(words), []), Paused);
        run.assert_reason("names none of the candidates 1 to 2");
    }
    assert_eq!((run.summary.open_findings().count(), run.then(comment("1"), [approves()])), (0, Passed));
    let mut run = refused();
    assert_eq!(run.then(comment("3"), []), Paused);
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play_by(|_, _, _| chooses("none")), Paused);
    assert!(!run.summary.reason.unwrap().contains("names none"), "the words were used up");
    let turns = [writes(&["a"]), writes(&["b"]), chooses("a"), approves()];
    assert_eq!(refused().then(comment("no 2"), turns), Passed);
}

#[test]
fn they_are_spread_over_the_rungs() {
    let settings = gatecrew_plan::Settings { candidates: Some(3), ..settings() };
    let mut run =
        with_ladder(BUILD, settings, vec![rung(None, "small", None), rung(Some("second"), "large", None)]);
    assert_eq!(played(&mut run, &[&["a"], &["b"], &["c"]], "c"), Passed);
    assert_eq!([0, 1, 2].map(|index| &*run.call(index).backend), ["first", "second", "first"]);
    assert_eq!(CallBounds::of(&run.summary.start.plan).fewest as usize, run.summary.calls.len());
}

#[test]
fn the_persons_commit_meanwhile_stays() {
    let mut run =
        scene_with(BUILD, &[], |settings| (settings.candidates, settings.limits.calls) = (Some(2), 2));
    assert_eq!(played(&mut run, &[&["a"], &["b"]], "b"), Paused);
    run.world.commit_on_branch(&["mine"]);
    run.go_on(Action::Resume(Resume { calls: Some(9), ..Resume::default() }));
    assert_eq!((played(&mut run, &[], "b"), run.branch()), (Passed, vec!["b", "mine"]));
}

fn assert_no_turn_is_paid_twice(run: &Rig) {
    let is_done = |called: &Called| matches!(&called.ending, Ending::Reported { report, .. } if report.status == gatecrew_report::Status::Done);
    let (mut turns, calls) = (HashSet::new(), run.summary.calls.iter());
    for call in calls.filter(|call| call.role == "coder" && call.called.as_ref().is_some_and(is_done)) {
        let author = call.key.place.parent().and_then(|round| round.parent());
        assert!(turns.insert((author, call.round)), "{} is paid for twice", call.key);
    }
}

#[test]
fn a_restart_at_any_moment_keeps_every_turn() {
    let turn = |call: &Call| match (call.candidate, call.round) {
        (Some(1), 1) => writes(&["bad-test"]),
        (Some(1), _) => writes(&["-bad-test", "a"]),
        (Some(_), _) => writes(&["b"]),
        _ if call.role == "planner" => plans(&["one"]),
        _ if call.candidates.is_empty() => approves(),
        _ => chooses("a"),
    };
    for steps in [BUILD.to_owned(), fan("", "")] {
        for run in cut_anywhere(|| scene_with(&steps, &[], |settings| settings.candidates = Some(2)), turn) {
            assert!(matches!(run.branch()[..], ["a" | "b"]), "{:?}", run.branch());
            assert_no_turn_is_paid_twice(&run);
        }
    }
}

#[test]
fn random_contests_keep_their_limits_and_hand_over_one_green_reviewed_candidate() {
    let mut passes = 0;
    for seed in 0..300 {
        let dice = &mut Dice(seed);
        let mut settings = settings();
        (settings.candidates, settings.limits.usd, settings.limits.parallel) =
            (Some(2 + dice.below(3)), Some(2.0), 1 + dice.below(3));
        let mut run =
            with_ladder(BUILD, settings, vec![rung(None, "small", None), rung(None, "large", None)]);
        let (mut spent, mut approved, mut feedback) = (0.0, None, 0);
        while !run.outstanding().is_empty() {
            match dice.below(60) {
                0 => run.crash(resume(), &[]),
                1 => run.crash_and_upgrade(resume(), &[]),
                2 if feedback < 2 && !run.engine.is_halting() => {
                    feedback += 1;
                    run.steer(revise("Mind the edge"));
                }
                _ => {
                    let (key, effect) = dice.pick(&run.outstanding());
                    let outcome = match &effect {
                        Effect::Call(call) => {
                            assert!(call.budget_usd.unwrap() > 0.0, "seed {seed}");
                            spent += 0.125;
                            approved = call.subject.as_ref().map(|_| call.start.tree.clone()).or(approved);
                            random_turn(dice, call).costing(0.125).play(call, &mut run.world).into()
                        }
                        effect => run.world.perform(effect),
                    };
                    run.feed(Input::Finished { key, outcome });
                }
            }
        }
        assert!(spent <= 2.0 + 0.125 * 3.0, "seed {seed}");
        assert_no_turn_is_paid_twice(&run);
        if run.play([]) == Passed {
            passes += 1;
            let chosen =
                run.summary.candidates.iter().filter(|it| matches!(it.standing, Standing::Chosen { .. }));
            assert_eq!(
                run.branch(),
                Vec::from_iter(chosen.map(|it| format!("by-{}", it.number))),
                "seed {seed}"
            );
            assert_eq!(approved.as_ref(), Some(&run.world.branch.tree), "seed {seed}");
        }
    }
    assert!(passes > 150, "{passes}");
}

fn random_turn(dice: &mut Dice, call: &Call) -> Turn {
    match (call.candidate, dice.below(12)) {
        (_, 0) => ends(Ending::Failed("It crashed.".into())),
        (Some(_), 1) => says(gatecrew_report::Status::GaveUp, "Too hard"),
        (Some(number), luck) => {
            writes(&[&format!("by-{number}={luck}"), if luck < 5 { "bad-test" } else { "-bad-test" }])
        }
        (None, _) if call.candidates.is_empty() => approves(),
        (None, _) => chooses(&dice.pick(&call.candidates).id),
    }
}

#[test]
fn a_restart_after_the_choice_goes_on_with_the_chosen_one() {
    let mut run = contest(2, &[]);
    run.play_until([writes(&["a"]), writes(&["b"]), chooses("a")], crate::restarts::is_call_of("reviewer"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([objects("Racy"), writes(&["c"]), approves()]), Passed);
    assert!(run.call(5).candidate.is_some() && run.call(5).conversation.is_some());
}

#[test]
fn a_restart_does_not_try_one_again_that_was_out() {
    let mut run = contest(3, &[]);
    let is_selector = |it: &Effect| matches!(it, Effect::Call(call) if !call.candidates.is_empty());
    run.play_until([writes(&["a"]), writes(&["b"]), writes(&["bad-test"]), writes(&[])], is_selector);
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([chooses("a"), approves()]), Passed);
}
