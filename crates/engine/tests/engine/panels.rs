//! The options of a review, reviewers that write, and families of roles.

use gatecrew_protocol::Status::{Failed, Passed, Paused};
use gatecrew_protocol::{Ending, Ruling};
use gatecrew_report::ClaimResult::CannotTell;
use gatecrew_report::Severity::{S2, S3, S4, S5};
use gatecrew_report::Verdict::Revise;

use crate::restarts::document;
use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

pub fn gated(gates: &str) -> Rig {
    scene(&format!("{{agent: coder, gates: [{gates}]}}"), &[])
}

pub fn crashes() -> [Turn; 3] {
    [(); 3].map(|()| ends(Ending::Failed("It crashed.".into())))
}

#[test]
fn an_optional_reviewer_is_skipped_after_three_attempts_and_listed() {
    let mut run = gated("{review: critic, optional: true}");
    assert_eq!(run.play([writes(&["a"])].into_iter().chain(crashes())), Passed);
    assert_eq!(run.waived(), ["coder/review-1/critic"]);
    assert_eq!(run.summary.unreviewed, ["a"]);
}

#[test]
fn advice_blocks_nothing_and_is_merged_with_the_worst_first() {
    let mut run = gated("{review: [auditor, critic], advisory: true}");
    let one = rules(Revise).finding(S2, "Terse names").finding(S3, "The token is logged");
    assert_eq!(run.play([writes(&["a"]), one, rules(Revise).finding(S5, "Token logged")]), Passed);
    let open: Vec<_> =
        run.summary.open_findings().map(|f| (&*f.source.to_string().leak(), f.remark.severity)).collect();
    assert_eq!(open, [("critic, auditor", S5), ("auditor", S2)]);
}

#[test]
fn minor_findings_pass_as_waived_but_a_claim_in_doubt_does_not() {
    let gate = "{review: critic, minor: pass, claims: [It is small]}";
    let mut run = gated(gate);
    assert_eq!(run.play([writes(&["a"]), rules(Revise).finding(S2, "Terse")]), Passed);
    assert_eq!(run.waived(), ["coder/review-1"]);
    assert!(run.summary.waived()[0].reason.contains("minor"));
    let mut run = gated(gate);
    assert_eq!((run.play_writing(&["a"]), run.ruling("coder/review-1")), (Passed, &Ruling::Passed));
    assert_eq!(
        gated(gate).play([writes(&["a"]), rules(Revise).finding(S2, "Terse").claims(CannotTell)]),
        Paused
    );
}

#[test]
fn a_grave_finding_goes_to_the_person_and_what_they_leave_to_the_author() {
    let mut run = gated("{review: reviewer, ask_at: S4}");
    assert_eq!(run.play([writes(&["a"]), rules(Revise).finding(S4, "Racy").finding(S3, "Tangled")]), Paused);
    run.assert_reason("S4 or worse");
    assert_eq!(run.then(waive("f1"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(run.told(2), ["f2"]);
}

#[test]
fn a_gate_can_fail_the_run_when_it_is_exhausted() {
    let mut run = gated("{review: reviewer, rounds: 2, exhausted: fail}");
    assert_eq!(run.play([writes(&["a"]), objects("Racy"), writes(&["b"]), objects("Slow")]), Failed);
}

#[test]
fn a_writing_reviewers_tests_are_kept_and_pass_the_earlier_gates() {
    let mut run = gated("{check: all}, {agent: tester, paths: '@tests'}");
    let adds = |edits: &[&str]| Turn { edits: writes(edits).edits, ..approves() };
    let turns =
        [writes(&["a"]), adds(&["tests/bad-test"]), writes(&["-tests/bad-test"]), adds(&["tests/new"])];
    let mut turns = Vec::from(turns);
    turns[2].edits.push("b".into());
    assert_eq!(run.play(turns), Passed);
    assert_eq!((run.told(2), run.branch()), (vec!["test"], vec!["a", "b", "tests/new"]));
}

#[test]
fn a_writing_reviewer_that_mends_the_work_has_failed_an_attempt() {
    let mut run = gated("{agent: tester, paths: '@tests'}");
    let edits = |edit: &str| Turn { edits: vec![edit.into()], ..approves() };
    assert_eq!(run.play([writes(&["a=1"]), edits("a=2"), edits("a=1")]), Passed);
    assert!(run.call(2).last_error.as_ref().unwrap().starts_with("You changed a, and may change only tests"));
}

#[test]
fn a_pattern_picks_one_author_and_every_fitting_reviewer() {
    let steps = "{agent: '*coder', gates: [{review: '*reviewer'}]}";
    let mut run = scene(steps, &["a.py", "needs-torch"]);
    assert_eq!(run.play([writes(&["b.py"]), approves(), approves()]), Passed);
    assert_eq!(run.callers(), ["py-coder", "py-reviewer", "torch-reviewer"]);
    let mut run = scene(steps, &["a.go"]);
    assert_eq!(run.play([writes(&["b.go", "c.py"]), approves(), approves()]), Passed);
    assert_eq!(run.callers(), ["coder", "py-reviewer", "reviewer"]);
}

#[test]
fn only_the_more_specific_reviewer_may_dismiss_a_finding() {
    let dismissing = |id: &str, mut turn: Turn| {
        turn.report.dismissed = [(id.to_owned(), "It is the idiom.".to_owned())].into_iter().collect();
        turn
    };
    let mut run =
        scene("{agent: coder, gates: [{review: '*reviewer', rounds: 2}]}", &["a.py", "needs-torch"]);
    let first = [writes(&["b.py"]), objects("Mutates"), objects("Leaks"), writes(&["c.py"])];
    let second = [dismissing("f2", objects("Mutates")), dismissing("f1", objects("Leaks"))];
    assert_eq!(run.play(first.into_iter().chain(second)), Paused);
    assert_eq!(run.waived(), ["f1"]);
}

#[test]
fn two_writing_reviewers_do_not_keep_each_other_going() {
    let mut run = gated("{agent: tester, paths: '@tests'}, {agent: tester, paths: '@tests'}");
    let adds = (0..4).map(|n| Turn { edits: vec![format!("tests/{n}")], ..approves() });
    assert_eq!(run.play([writes(&["a"])].into_iter().chain(adds).chain([approves()])), Passed);
    assert_eq!(run.call(5).access, gatecrew_plan::Access::Read);
}

#[test]
fn only_minor_findings_pass_and_only_where_the_workflow_says_so() {
    for (gate, severity) in [("{review: critic}", S2), ("{review: critic, minor: pass}", S3)] {
        let turns = [writes(&["a"]), rules(Revise).finding(severity, "Terse"), writes(&["b"]), approves()];
        assert_eq!(gated(gate).play(turns), Passed);
    }
}

#[test]
fn a_review_that_no_role_fits_is_listed_as_waived() {
    let mut run = gated("{review: 'py-*'}");
    assert_eq!((run.play([writes(&["a.go"])]), run.waived()), (Passed, vec!["coder/review-1".into()]));
    assert!(run.summary.waived()[0].reason.starts_with("No role"));
}

#[test]
fn a_reviewer_whose_files_are_gone_no_longer_sits() {
    let mut run = gated("{review: '*reviewer'}");
    assert_eq!(
        run.play([writes(&["a.py"]), objects("Use Go"), writes(&["-a.py", "a.go"]), approves()]),
        Passed
    );
    assert_eq!(run.callers(), ["coder", "py-reviewer", "coder", "reviewer"]);
}

#[test]
fn the_remarks_of_a_reviewer_that_has_approved_are_not_sent_to_the_author() {
    let mut run = gated("{review: critic}, {review: reviewer}");
    let first = [writes(&["a"]), objects("Racy"), writes(&["b"]), approves().finding(S2, "Terse")];
    let second = [objects("Slow"), writes(&["c"]), approves(), approves()];
    assert_eq!((run.play(first.into_iter().chain(second)), run.told(5)), (Passed, vec!["f3"]));
}

#[test]
fn a_skipped_reviewer_excuses_its_gate_and_lone_advice_that_never_came_fails_the_run() {
    for gate in ["{review: critic, optional: true}", "{review: critic, optional: true, advisory: true}"] {
        let mut run = gated(gate);
        assert_eq!(run.play([writes(&["a"])].into_iter().chain(crashes())), Passed);
        assert!(matches!(run.ruling("coder/review-1"), Ruling::Excused(_)), "{gate}");
    }
    let mut run = scene("{review: critic, optional: true, advisory: true}", &[]);
    assert_eq!(run.play(crashes()), Failed);
    run.assert_reason("no usable report came from critic");
    assert_eq!(scene("{review: critic, advisory: true}", &[]).play([approves()]), Passed);
}

#[test]
fn a_documents_author_can_spare_an_optional_review_with_a_reason_until_that_has_objected() {
    let spares = |text: &str, role: &str, why: &str| {
        let mut turn = document(text);
        turn.report.dismissed = vec![(role.into(), why.into())];
        turn
    };
    let planned = |optional| {
        scene(&format!("{{agent: planner, gates: [{{review: critic, optional: {optional}}}]}}"), &[])
    };
    let mut run = planned(true);
    assert_eq!(run.play([spares("plan", "critic", "It has no API")]), Passed);
    assert!(matches!(run.ruling("planner/review-1"), Ruling::Waived(why) if why.ends_with("It has no API")));
    for (optional, role, why) in
        [(false, "critic", "No API"), (true, "auditor", "No API"), (true, "critic", "")]
    {
        assert_eq!(planned(optional).play([spares("plan", role, why), approves()]), Passed);
    }
    let turns = [document("one"), objects("Vague"), spares("two", "critic", "No API"), approves()];
    assert_eq!(planned(true).play(turns), Passed);
}

#[test]
fn a_dismissal_needs_a_reason_and_clears_only_what_it_names() {
    for (why, waived) in [("It is the idiom.", &["f2"][..]), ("", &[])] {
        let mut run =
            scene("{agent: coder, gates: [{review: '*reviewer', rounds: 2}]}", &["a.py", "needs-torch"]);
        let (both, mut judge) = (|| objects("Mutates").finding(S4, "Leaks"), approves());
        judge.report.dismissed = vec![("f2".into(), why.into())];
        assert_eq!(
            run.play([writes(&["b.py"]), both(), approves(), writes(&["c.py"]), both(), judge]),
            Paused
        );
        assert_eq!(run.waived(), waived);
    }
}

#[test]
fn the_findings_of_a_reviewer_without_a_scope_cannot_be_dismissed() {
    let mut run = gated("{review: [critic, py-reviewer]}");
    let turns = [writes(&["a.py"]), objects("Racy"), approves(), writes(&["b.py"]), approves(), approves()];
    assert_eq!((run.play(turns), run.call(5).dismissable.len()), (Passed, 0));
}

#[test]
fn a_family_is_chosen_by_the_changed_files_or_else_by_the_project() {
    let mut run = scene("{review: '*reviewer'}", &["a.py"]);
    assert_eq!((run.play([approves()]), run.callers()), (Passed, vec!["py-reviewer".into()]));
    let mut run = scene("{agent: coder, gates: [{review: '*reviewer'}]}", &["a.py"]);
    assert_eq!((run.play([writes(&["b.go"]), approves()]), &*run.call(1).role), (Passed, "reviewer"));
    let mut run = gated("{review: reviewer}");
    assert_eq!((run.play_writing(&["a"]), requests!(run, Survey).len()), (Passed, 0));
}

#[test]
fn a_writing_reviewer_answers_for_none_of_its_own_edits_and_may_write_again_after_each_turn() {
    let mut run =
        scene("{agent: coder, gates: [{agent: tester, paths: '@tests', rounds: 9}]}", &["tests/old"]);
    let adds = |n| Turn { edits: vec![format!("tests/old={n}")], ..objects("Racy") };
    let turns = (0..3).flat_map(|n| [writes(&[&format!("a={n}")]), adds(n)]);
    assert_eq!(run.play(turns.chain([writes(&["b"]), approves()])), Paused);
    assert!(run.call(7).access == gatecrew_plan::Access::Write && !run.has_claim(7, "tests/old"));
    run.assert_reason("No reviewer has confirmed this");
}

#[test]
fn a_judge_that_stops_at_a_flaw_asks_the_person_unless_the_gate_routes_it() {
    let flaw = || says(gatecrew_report::Status::DesignFlaw, "Cycle");
    let mut run = gated("{review: reviewer}");
    assert_eq!((run.play([writes(&["a"]), flaw()]), run.summary.open_findings().count()), (Paused, 0));
    let mut run = gated("{review: reviewer, route: {design_flaw: planner}}");
    assert_eq!(run.play([writes(&["a"]), flaw(), Turn::default(), writes(&["b"]), approves()]), Passed);
    assert_eq!(run.titles(3), ["Cycle"]);
}

#[test]
fn a_skipped_reviewer_is_not_called_again_and_excuses_no_claim() {
    let mut run = gated("{review: critic, optional: true, claims: [It counts]}, {review: reviewer}");
    let turns =
        [writes(&["a"])].into_iter().chain(crashes()).chain([objects("Racy"), writes(&["b"]), approves()]);
    assert_eq!(run.play(turns), Passed);
    assert!(matches!(run.ruling("coder/review-1"), Ruling::Excused(ids) if ids.len() == 1));
}

#[test]
fn a_writing_reviewer_is_not_skipped_unless_it_is_optional() {
    let mut run = gated("{agent: tester, paths: '@tests'}");
    assert_eq!(run.play([writes(&["a"])].into_iter().chain(crashes())), Paused);
}
