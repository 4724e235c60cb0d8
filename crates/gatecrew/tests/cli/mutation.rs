//! The mutation gate and `mutate`. The "tests" are `grep`, so that no toolchain is needed.

use serde_json::Value;

use crate::world::{TASK, World, assert_has, report, text};

const ADULT: &str = "def is_adult(age):\n    return age >= 18\n";
/// Notices `<` and an abort, and with the file `sharp` also `>`.
const WEAK: &str =
    "[checks]\ntest = '! grep -E \"age <|exit\" *.py && ! { [ -f sharp ] && grep \"age > \" *.py; }'";
const GATE: [&str; 3] = ["mutate", "--base", "main"];
const DISMISS: &str = r#"report '"dismissed": [{"id": "f1", "reason": "Ages are odd."}]'"#;

fn branch(tables: &str) -> World {
    let world = World::new();
    world.configure(tables);
    world.commit("old.py", "def f(age):\n    return age == 1\n");
    world.git(&["switch", "-q", "-c", "work"]);
    world.write("age.py", ADULT);
    world
}

pub fn outcomes(run: &Value) -> Vec<String> {
    let mutants = run["mutants"].as_array().unwrap().iter();
    mutants.map(|mutant| format!("{}: {}", text(&mutant["replacement"]), text(&mutant["outcome"]))).collect()
}

#[test]
fn a_survivor_in_uncommitted_work_blocks_and_the_repository_is_left_alone() {
    let world = branch(&format!("{WEAK}\nlint = 'false'"));
    let before = (world.checkout(), world.git(&["branch"]));
    let run = world.run(&GATE, "failed");
    assert_eq!(outcomes(&run), ["age < 18: killed", "age > 18: survived"]);
    assert_has(text(&run["findings"][0]["detail"]), "-    return age >= 18\n+    return age > 18");
    assert_has(&report(&run), "| `age.py:2` | `age >= 18` | `age > 18` | survived |");
    assert_eq!(world.plain(&["revise", "--text", "Mend it"]).code, 2);
    assert_eq!((world.checkout(), world.git(&["branch"])), before);

    world.write("sharp", "");
    let done = world.plain(&GATE);
    assert_eq!(done.code, 0, "{done:?}");
    assert_has(&done.err, "1 of 2 tried");
    assert_has(&done.out, "2 killed");
    assert!(world.roles().is_empty());
}

#[test]
fn only_changed_lines_count_whatever_the_file_is_called_or_was() {
    let world = branch("[checks]\ntest = 'true'");
    world.git(&["clean", "-fq"]);
    world.git(&["mv", "old.py", "\"größe\" 1.py"]);
    world.write("\"größe\" 1.py", "def f(age):\n    return age == 1\ng(a == b)\n");
    let run = world.run(&GATE, "passed");
    assert_eq!(outcomes(&run), ["a != b: uncovered"]);
    assert_eq!(
        (text(&run["mutants"][0]["file"]), text(&run["findings"][0]["severity"])),
        ("\"größe\" 1.py", "S2")
    );
}

#[test]
fn on_paths_it_is_advice_and_needs_no_agent_program() {
    let world = branch(WEAK);
    world.write(
        ".gatecrew/config.toml",
        &format!("backend = 'gone'\n[backends.gone]\ncommand = ['/gone']\n{WEAK}"),
    );
    assert_eq!(
        outcomes(&world.run(&["mutate", "age.py"], "passed")),
        ["age < 18: killed", "age > 18: survived"]
    );
    assert_eq!(outcomes(&world.run(&["mutate"], "passed")).len(), 6);
    for wrong in [
        &["mutate", "nowhere"][..],
        &["mutate", ".."],
        &["mutate", "--base", "nowhere"],
        &["mutate", "--judge"],
    ] {
        assert_eq!(world.plain(wrong).code, 2, "{wrong:?}");
    }
}

#[test]
fn skips_are_waived_with_their_reasons() {
    let reason = |world: &World| text(&world.run(&GATE, "passed")["waived"][0]["reason"]).to_owned();
    assert_has(&reason(&branch("[checks]\ntest = 'false'")), "The baseline is red");
    assert_has(&reason(&branch(&format!("{WEAK}\n[workspace]\nsetup = 'false'"))), "the setup `false` fails");
    assert_has(&reason(&branch("[checks]\nlint = 'true'")), "no check that runs tests");
    assert_has(
        &reason(&branch("[checks]\ntest = 'sleep 1'\n[limits]\nmutation = '1s'")),
        "1 of 2 mutants were not reached",
    );
    let world = branch(WEAK);
    world.write("age.py", "# Nothing yet.\n");
    assert_has(&reason(&world), "nothing to mutate");
}

#[test]
fn only_a_dismissal_with_a_reason_clears_a_survivor() {
    let (world, judged) = (branch(WEAK), [&GATE[..], &["--judge"]].concat());
    for script in ["approve met", r#"report '"dismissed": [{"id": "f1", "reason": ""}]'"#, "exit 1"] {
        world.role("mutation-tester", script);
        world.run(&judged, "failed");
    }
    world.role("mutation-tester", DISMISS);
    let run = world.run(&judged, "passed");
    assert_eq!(outcomes(&run), ["age < 18: killed", "age > 18: equivalent"]);
    assert_has(&report(&run), "equivalent: Ages are odd.");
    assert_has(&world.calls("")[0].prompt, "+    return age > 18");
}

#[test]
fn the_judge_proposes_breaks_where_there_is_no_grammar() {
    let world = World::new();
    world.git(&["switch", "-q", "-c", "work"]);
    world.write("add.sh", "[ $1 -ge 0 ] || exit 1\necho $(( $1 + $2 ))\n");
    world.write("tests/t.sh", "true\n");
    assert_eq!(world.run(&GATE, "passed")["unmutated"][0], "add.sh");

    let proposed = [
        ("add.sh", 1, "[ $1 -ge", "[ $1 -gt"),
        ("add.sh", 1, "exit 1", ":"),
        ("add.sh", 2, "echo", "echo -"),
    ];
    let refused = [("add.sh", 2, "-ge", "-gt"), ("tests/t.sh", 1, "true", "false")];
    let breaks = proposed.iter().chain(&refused).map(|(file, line, original, replacement)| {
        let abort = if original.starts_with('[') { "exit 9; [ $1 -ge" } else { "exit 9" };
        serde_json::json!({"file": file, "line": line, "original": original, "replacement": replacement, "abort": abort})
    });
    world.role("mutation-tester", &format!("report '\"breaks\": {}'", Value::from_iter(breaks)));
    let run = world.run(&[&GATE[..], &["--judge"]].concat(), "failed");
    assert_eq!(outcomes(&run), ["[ $1 -gt: survived", ":: uncovered", "echo -: killed"]);
    assert_eq!(run["notes"].as_array().unwrap().len(), 2);
}

#[test]
fn survivors_go_to_the_author_and_keep_their_ids() {
    let world = World::new();
    world.configure(WEAK);
    world.workflow("w", "steps:\n  - agent: coder\n    gates:\n      - mutate: changed\n");
    world.role(
        "coder",
        &format!(
            "{{ seq $n | sed 's/^/# /'; printf '{ADULT}'; }} > age.py; [ $n = 3 ] && touch sharp; echo Done."
        ),
    );
    let run = world.run(&["run", TASK, "-w", "w"], "passed");
    assert_eq!(outcomes(&run), ["age < 18: killed", "age > 18: killed"]);
    let told = |call: usize| world.calls("coder")[call].brief["findings"][0].clone();
    assert_eq!((text(&told(1)["id"]), &told(1)["line"]), ("f1", &3.into()));
    assert_eq!((text(&told(2)["id"]), &told(2)["line"]), ("f1", &4.into()));
    assert_has(&world.calls("coder")[1].prompt, "+    return age > 18");
}

#[test]
fn a_round_counts_every_unnoticed_mutant_and_not_the_findings_for_the_first() {
    let world = World::new();
    world.configure(WEAK);
    world.workflow("mutated", "steps: [{ agent: coder, gates: [{ mutate: changed, rounds: 1 }] }]");
    world.role(
        "coder",
        r"for n in $(seq 22); do printf 'def is_%s(age):\n    return age >= 18\n' $n; done >age.py; report",
    );
    world.run(&["run", TASK, "-w", "mutated"], "paused");
    let round = &crate::serve::Served::start(&world).get("/run?id=1")["rounds"][0];
    assert_eq!([&round["mutants"], &round["findings"]], [22, 0]);
}
