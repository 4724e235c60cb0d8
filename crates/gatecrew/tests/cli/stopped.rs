//! A run that has stopped shows nothing as under way, and offers every way on.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::live::{HOLD, Live, until};
use crate::mcp::Client;
use crate::serve::Served;
use crate::watch::Screen;
use crate::world::{TASK, World, assert_has, text};

const FAN_OUT: &str = "
steps:
  - { id: plan, agent: architect, access: read, prompt: '{{ task }}', expects: [tasks] }
  - each: plan.tasks
    steps:
      - { agent: coder, prompt: '{{ item.brief }}', gates: [check: all] }
";

/// Task `busy` is in its call, and task `asks` has a question.
fn under_way() -> (World, Live) {
    let world = World::new();
    world.workflow("fan", FAN_OUT);
    let tasks =
        ["busy", "asks"].map(|id| json!({"id": id, "agent": "coder", "brief": "Do it.", "why": "So."}));
    world.role("architect", &format!("report '\"tasks\": {}'", json!(tasks)));
    let ask = r#"report '"status": "question", "summary": "Which zebra?"'"#;
    world.role("coder", &format!("good; case $task$n in busy1) {HOLD};; asks1) {ask};; *) report;; esac"));
    let live = world.hold(&["run", TASK, "-w", "fan"]);
    until("the question", || states(&shown(&world)) == ["running", "stuck"]);
    (world, live)
}

fn shown(world: &World) -> Value {
    serde_json::from_str(&world.plain(&["show", "--json"]).out).unwrap()
}

fn states(run: &Value) -> Vec<&str> {
    run["tasks"].as_array().unwrap().iter().map(|task| text(&task["state"])).collect()
}

#[test]
fn an_interrupted_run_with_a_question_offers_resume_in_every_view() {
    for signal in [Signal::KILL, Signal::INT] {
        let (world, live) = under_way();
        live.signal(signal);
        live.finish();
        world.nothing_is_left();
        let run = world.run(&["show"], "paused");
        let (id, resume) = (text(&run["run"]), format!("gatecrew resume {}", text(&run["run"])));
        assert_eq!(
            (states(&run), text(&run["next"][0]["command"])),
            (vec!["stopped", "stuck"], resume.as_str())
        );
        assert_has(text(&run["reason"]), "Which zebra?");
        for args in [&["show"][..], &["show", "--report"]] {
            let said = world.plain(args).out;
            assert!(
                said.contains("gatecrew resume 1 ") && said.contains("stopped") && !said.contains("running"),
                "{said}"
            );
        }
        let page = Served::start(&world).get(&format!("/run?id={id}"));
        assert_eq!((states(&page), &page["offered"]["resume"]), (vec!["stopped", "stuck"], &json!(true)));
        let mut client = Client::connect(&world);
        assert_has(text(&client.json("show_run", json!({}))["advice"]), "resume_run");
        client.close();
        let mut screen = Screen::open(&world, &[]);
        screen.at("busy  stopped", "");
        screen.at("g go on", "q");
        assert_eq!(screen.code(), 0);

        // Now only the question holds it up.
        let run = world.run(&["resume"], "paused");
        assert_eq!((states(&run), &run["interrupted"]), (vec!["merged", "stuck"], &json!(false)));
        assert!(!run["next"].to_string().contains("resume"));
        world.run(&["answer", "--text", "The striped one."], "passed");
    }
}

#[test]
fn a_run_that_is_over_has_no_task_that_is_running_or_needs_anyone() {
    for end in [&["cancel"][..], &["answer", "--reject"]] {
        let (world, live) = under_way();
        world.crash(live);
        world.plain(end);
        let run = shown(&world);
        assert!(["cancelled", "failed"].contains(&text(&run["status"])), "{run}");
        assert!(states(&run).iter().all(|state| ["stopped", "merged"].contains(state)), "{run}");
    }
}
