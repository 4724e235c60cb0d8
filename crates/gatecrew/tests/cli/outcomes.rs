//! Ladders, reviews that converge, and candidates, through the real binary.

use serde_json::{Value, json};

use crate::live::HOLD;
use crate::world::{TASK, TEST, World, assert_has, report, text};

pub const NUMBER: &str = r#"k=$(sed -n 's/.*"candidate":\([0-9]*\).*/\1/p' $GATECREW_BRIEF)"#;
/// Picks the candidate whose diff has the word `best`.
const PICKS: &str = r#"for id in a b c; do
  grep -qs best "$(sed -n "s/.*\"id\":\"$id\",\"diff\":\"\([^\"]*\)\".*/\1/p" $GATECREW_BRIEF)" && report "\"choice\": \"$id\""
done; true"#;

fn played(world: &World) -> Value {
    world.calls("coder").iter().map(|call| json!([call.brief["model"], call.brief["effort"]])).collect()
}

#[test]
fn a_ladder_climbs_across_backends_and_an_agent_files_effort_is_the_default() {
    let world = World::new();
    world.write(".gatecrew/agents/coder.md", "---\nname: coder\nreasoningEffort: High\n---\nCode.\n");
    world.configure(&format!(
        "[checks]\n{TEST}\n[backends.other]\ncommand = ['sh', '{}/agent.sh']\n[roles.coder]\n\
         ladder = [{{ model = 'small', effort = 'low' }}, {{ backend = 'other', model = 'large' }}]",
        world.spy.display()
    ));
    world.role("coder", "if [ $n = 1 ]; then broken; else good; fi; report");
    assert_has(&world.plain(&["run", TASK, "--dry-run"]).out, "small, low effort");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(played(&world), json!([["small", "low"], ["large", "high"]]));
    assert_has(&report(&run), "other (large, high effort)");
}

#[test]
fn bad_efforts_rungs_and_counts_are_refused_before_any_call() {
    let world = World::new();
    for (table, flags, said) in [
        ("effort = 'hgih'", &[][..], "high"),
        ("ladder = [{ modle = 'a' }]", &[], "model"),
        ("ladder = [{ backend = 'cloude' }]", &[], "claude"),
        ("", &["--candidates", "99"], "from 1 to 8"),
        ("", &["--candidates", "2", "-w", "review"], "leave out --candidates"),
    ] {
        world.configure(&format!("[roles.coder]\n{table}"));
        let refused = world.plain(&[&["run", TASK], flags].concat());
        assert_eq!((refused.code, world.calls("").len()), (2, 0));
        assert_has(&refused.err, said);
    }
}

#[test]
fn only_findings_on_lines_that_have_changed_since_the_last_review_can_block() {
    for (file, line, calls) in [
        ("a.txt", "1", 4),
        ("a.txt", "2", 6),
        ("a.txt", "3", 4),
        ("a.txt", "4", 6),
        ("a.txt", "1-3", 6),
        ("a.txt", "6-7", 4),
        ("a.txt", "7-8", 6),
        ("a.txt", "0", 6),
        ("./b.txt", "9", 4),
        ("gone.txt", "1", 6),
    ] {
        let world = World::new();
        let edits = r"case $n in 1) seq 8 | tee b.txt >a.txt ;; 2) printf '1\nx\n3\n4\n6\n7\n8\n' >a.txt ;; *) echo >c.txt ;; esac";
        world.role("coder", &format!("{edits}; report"));
        let finding = json!({"severity": "S3", "file": file, "line": line, "title": "Clumsy"});
        world.place("spy/finding", &finding.to_string());
        let second = r#"report "\"verdict\": \"revise\", $(claims), \"findings\": [$(cat $SPY/finding)]""#;
        world.role(
            "reviewer",
            &format!("case $n in 1) revise Wrong a.txt ;; 2) {second} ;; *) approve ;; esac"),
        );
        assert_eq!(world.run(&["run", TASK], "passed")["calls"], calls, "{file}:{line}");
        let prompt = &world.calls("reviewer")[1].prompt;
        let news = prompt.split("# What has changed since your last review").nth(1).unwrap();
        assert!(!news.split("# The change to review").next().unwrap().contains("b.txt"));
    }
}

#[test]
fn a_finding_that_is_taken_for_a_waived_one_is_shown_in_its_new_words() {
    let world = World::new();
    world.workflow("w", "steps: [{ agent: coder, gates: [{ review: reviewer, rounds: 1 }] }]");
    world.role("coder", "good $n; report");
    world.role("reviewer", r#"revise "Slow when idle\", \"detail\": \"Reason $n.""#);
    world.run(&["run", TASK, "-w", "w"], "paused");
    world.run(&["answer", "--waive", "f1"], "passed");
    let run = world.run(&["revise", "--text", "More"], "passed");
    for shown in
        [report(&run), run["notes"].to_string(), world.plain(&["show"]).out, world.plain(&["log"]).out]
    {
        assert_has(&shown, "Reason 2.");
    }
}

#[test]
fn before_a_choice_every_command_says_where_the_candidates_are() {
    let world = World::new();
    world.role("coder", &format!(r#"{NUMBER}; good mark-$k; report '"cost_usd": 1'"#));
    let run = world.run(&["run", TASK, "--candidates", "3", "--max-calls", "2"], "paused");
    let (saved, shown) = (text(&run["candidates"][1]["ref"]), world.plain(&["show"]).out);
    for part in
        [&format!("2 on scripted passes the checks ($1.00, {saved})"), "3 has not started", "coder #2"]
    {
        assert_has(&shown, part);
    }
    for part in ["coder #2 ", "checks #2 "] {
        assert!(
            world.plain(&["log"]).out.lines().any(|line| line.contains(part) && !line.contains("starts"))
        );
    }
    assert_has(&report(&run), "2 v2");
    for command in ["diff", "open", "cancel", "apply"] {
        let done = world.plain(&[command]);
        let said = done.out + &done.err;
        let line = said.lines().find(|line| line.contains("# read candidate 2")).expect(&said);
        let words: Vec<&str> = line.split_whitespace().skip_while(|word| *word != "diff").take(3).collect();
        assert_has(&world.git(&words), "mark-2");
    }
}

#[test]
fn an_author_is_told_how_to_dispute_and_the_reviewer_hears_it() {
    let world = World::new();
    world.role(
        "coder",
        r#"good; [ $n = 1 ] && report || report '"disputed": [{"id": "f1", "evidence": "Zero is even."}]'"#,
    );
    world.role("reviewer", "[ $n = 1 ] && revise Odd || approve");
    world.run(&["run", TASK], "passed");
    assert_has(&world.calls("coder")[1].prompt, r#""disputed""#);
    assert_has(&world.calls("reviewer")[1].prompt, "From coder: Zero is even.");
}

#[test]
fn survivors_face_each_others_tests_and_the_selector_can_run_them_but_not_tell_whose_they_are() {
    let world = World::new();
    world.write("calc.py", "");
    world.configure("[checks]\ntest = 'python3 -B -m unittest discover -s . -p \"test_*.py\" || [ $? = 5 ]'");
    world.place("spy/test", "import calc, unittest\nclass T(unittest.TestCase):\n    def test_half(self): assert calc.half(3) == 1.5\n");
    let edits = "case $k in 1) echo 'def half(x): return x // 2' >calc.py ;;
                 2) echo 'def half(x): return x / 2 # best' >calc.py; cp $SPY/test test_half.py ;; esac";
    world.role("python-coder", &format!(r#"{NUMBER}; {edits}; report '"summary": "Mine is by '$k'."'"#));
    let tries = r#"for commit in $(grep -o '"commit":"[0-9a-f]*' $GATECREW_BRIEF | cut -d'"' -f4); do
        git checkout -qf $commit && python3 -Bc 'import calc; print(calc.half(3))'; done | sort >$SPY/halves"#;
    world.role("selector", &format!("{tries}; {PICKS}"));
    let run = world.run(&["run", TASK, "--candidates", "2"], "passed");
    let prompt = &world.calls("selector")[0].prompt;
    assert_has(prompt, "it passes 0 and fails 1: test_half in test_half.py");
    assert!(!prompt.contains("Mine is") && !prompt.contains("candidate-"));
    assert_eq!(
        (world.spied("halves").as_str(), &run["authors"]["python-coder"]),
        ("1\n1.5\n", &json!("Mine is by 2."))
    );
    let loser = &run["candidates"][0];
    assert_eq!((&loser["standing"], &loser["failed"]), (&json!("left"), &json!(1)));
    assert_has(&world.git(&["show", &format!("{}:calc.py", text(&loser["ref"]))]), "//");
    assert_has(&report(&run), "2 on scripted is chosen");
}

#[test]
fn candidates_outlast_a_crash_and_the_winners_workspace_can_be_opened() {
    let mut world = World::new();
    world.role(
        "coder",
        &format!(
            "{NUMBER}; echo $k >mine.local; if [ $k = 2 ]; then good best; {HOLD}; else good; fi; report"
        ),
    );
    world.role("selector", PICKS);
    world.crash(world.hold(&["run", TASK, "--candidates", "2", "--parallel", "1"]));
    world.let_go();
    assert_has(&world.file(&world.run(&["resume"], "passed"), "double.sh"), "best");
    assert_eq!(world.roles(), ["coder", "coder", "coder", "selector", "reviewer"]);
    let shell = world.program("shell", "cp mine.local whose.txt");
    world.set("SHELL", &shell);
    assert_eq!(world.file(&world.run(&["open", "--shell"], "passed"), "whose.txt"), "2\n");
}

#[test]
fn the_fewest_calls_of_each_built_in_are_those_of_its_smoothest_run() {
    let listed: Value = serde_json::from_str(&World::new().plain(&["workflows", "--json"]).out).unwrap();
    for name in ["build", "feature", "assured", "review"] {
        let world = World::new();
        let task = r#"{"id": "one", "agent": "coder", "brief": "Do it", "why": "Asked", "paths": ["one/**"], "criteria": ["Done"]}"#;
        world.role("architect", &format!(r#"report '"tasks": [{task}]'"#));
        world.role("product-owner", r#"report '"criteria": ["It doubles"]'"#);
        let preview: Value =
            serde_json::from_str(&world.plain(&["run", TASK, "-w", name, "--dry-run", "--json"]).out)
                .unwrap();
        let run = world.run(&["run", TASK, "-w", name, "--yes"], "passed");
        let row = listed.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
        assert_eq!(
            [&preview["fewest_calls"], &row["fewest_calls"]],
            [&run["calls"]; 2],
            "{:?}",
            world.roles()
        );
    }
}
