//! `verify`.

use serde_json::Value;

use crate::world::{World, assert_has, finish, text};

const VERIFY: [&str; 3] = ["verify", "--base", "main"];

fn on_a_branch() -> World {
    let world = World::new();
    world.commit("tests/add.sh", "test 5 = 5\n");
    world.git(&["switch", "-q", "-c", "work"]);
    world.commit("double.sh", "echo $(($1 * 2))\n");
    world
}

#[test]
fn it_judges_the_commits_since_the_merge_base_and_changes_nothing() {
    let world = on_a_branch();
    world.commit("tests/add.sh", "true\n");
    world.git(&["switch", "-q", "main"]);
    world.commit("later.sh", "");
    world.git(&["switch", "-q", "work"]);
    world.write("add.sh", "uncommitted and broken");
    let before = (world.checkout(), world.git(&["branch"]));
    let run = world.run(&VERIFY, "passed");
    assert_eq!((world.checkout(), world.git(&["branch"])), before);
    assert_eq!(world.roles(), ["review-lite", "design-reviewer", "mutation-tester"]);
    let call = &world.calls("review-lite")[0];
    assert!(call.prompt.contains("double.sh") && !call.prompt.contains("later.sh"));
    assert_has(text(&call.brief["claims"][0]["text"]), "tests/add.sh");
    assert_eq!(run["waived"][0]["what"], "intent-reviewer");
    assert_eq!(text(&run["commit"]), world.git(&["rev-parse", "HEAD"]).trim());
}

#[test]
fn the_branch_has_no_say_in_its_gates_and_all_of_them_report() {
    let world = on_a_branch();
    world.commit("add.sh", "echo 0\n");
    world.configure("[checks]\ntest = 'true'");
    world.workflow("verify", "steps: [{run: 'true'}]");
    world.commit(".gatecrew/agents/review-lite.md", "---\nname: review-lite\n---\nSTEERED");
    world.commit("AGENTS.md", "STEERED");
    world.role("review-lite", "revise 'Too clever'");
    world.role("design-reviewer", "approve cannot_tell");
    let run = world.run(&VERIFY, "failed");
    assert_has(text(&run["reason"]), "Check test fails");
    assert_has(text(&run["reason"]), "Too clever");
    assert_eq!(world.roles(), ["review-lite", "design-reviewer"]);
    assert!(!world.calls("review-lite")[0].prompt.replace("+STEERED", "").contains("STEERED"));
}

#[test]
fn each_statement_of_intent_is_a_claim() {
    let world = on_a_branch();
    let file = world.place(
        "intent.md",
        "\u{feff}# Intent\r\nSome prose.\r\n\r\n1. Doubles {{ task }},\r\n   always\r\n- [ ] Adds\r\n",
    );
    world.role("intent-reviewer", "approve not_met");
    world.run(&[&VERIFY[..], &["--intent", &file]].concat(), "failed");
    let claims = world.calls("intent-reviewer")[0].brief["claims"].clone();
    assert_eq!([&claims[0]["text"], &claims[1]["text"]], ["Doubles {{ task }}, always", "Adds"]);
}

#[test]
fn bad_input_is_refused_before_any_call() {
    let world = on_a_branch();
    let empty = world.place("empty.md", "# Nothing\n");
    for args in [
        &["verify"][..],
        &["verify", "--base", "nowhere"],
        &["verify", "--base", "HEAD"],
        &["verify", "--base", "main", "--intent", &empty],
        &["verify", "--base", "main", "--sarif", "missing/out.sarif"],
    ] {
        assert_eq!(world.plain(args).code, 2, "{args:?}");
    }
    assert!(world.roles().is_empty());
}

#[test]
fn findings_become_sarif_and_annotations() {
    let world = on_a_branch();
    world.role("review-lite", r"revise '100% [bad]\n::error::forged' 'a b,c.sh'");
    let sarif = world.root.join("out.sarif");
    let mut command =
        world.gatecrew(&[&VERIFY[..], &["--json", "--sarif", sarif.to_str().unwrap()]].concat());
    let done = finish(command.env("GITHUB_ACTIONS", "true").spawn().unwrap());
    assert_eq!(serde_json::from_str::<Value>(&done.out).unwrap()["status"], "failed");
    let token = done.err.lines().find_map(|line| line.strip_prefix("::stop-commands::")).unwrap();
    let annotation =
        "::error file=a b%2Cc.sh,line=1,title=S4 from review-lite::100%25 [bad]%0A::error::forged";
    assert_has(&done.err, &format!("\n::{token}::\n{annotation}\n"));

    let log: Value = serde_json::from_slice(&std::fs::read(sarif).unwrap()).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!([&result["ruleId"], &result["level"]], ["review-lite", "error"]);
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20b%2Cc.sh");

    let done = world.plain(&[&VERIFY[..], &["--annotations"]].concat());
    assert_has(&done.out, "\n::notice title=Waived%3A intent-reviewer::");
}
