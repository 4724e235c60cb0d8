//! Every built-in workflow, on the real Claude Code and Codex. The model has the scripted agent do the work.

use std::collections::BTreeSet;
use std::fs;

use gatecrew_model_server::{ModelServer, Program, Turn};
use serde_json::Value;

use crate::assured::planned;
use crate::tracker;
use crate::world::{TASK, World, text};

/// Has `program` play every role, in place of the scripted backend.
fn play(world: &mut World, program: Program) -> ModelServer {
    let (spy, mut waiting) = (world.spy.clone(), BTreeSet::new());
    let server = ModelServer::playing(move |serial, request| {
        let sent = request.to_string();
        if let Some(&ran) = waiting.iter().find(|ran| sent.contains(&format!("reply-{ran}."))) {
            waiting.remove(&ran);
            return Turn::say(fs::read_to_string(spy.join(format!("reply-{ran}.md"))).unwrap());
        }
        waiting.insert(serial);
        Turn::shell(format!("sh $SPY/agent.sh </dev/null >$SPY/reply-{serial}.md"))
    });
    serve(world, program, server)
}

/// Puts `program` on the world's `PATH`, with `server` for its model.
pub(super) fn serve(world: &mut World, program: Program, server: ModelServer) -> ModelServer {
    let folder = Program::folder().unwrap();
    let mut env = program.set_up(&folder, &world.root.join("home"), &server);
    env.retain(|(name, _)| name != "PATH");
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    world.env.extend(env.into_iter().chain([("PATH".into(), path)]));
    server
}

/// Sets a project up for the workflow, and returns the command that starts it.
fn prepare(world: &World, workflow: &str) -> Vec<String> {
    let change = |file, text| {
        world.git(&["switch", "-q", "-c", "work"]);
        world.commit(file, text);
    };
    let args: &[&str] = match workflow {
        "agent" => &["agent", "backend-engineer", TASK, "--link", "qa-engineer"],
        "assured" => {
            planned(world, &[("one", "one", "coder")]);
            &["run", TASK, "-w", "assured"]
        }
        "bug-hunt" | "guide" => {
            world.role("bug-hunter", "report '\"findings\": []'");
            world.role("guide", "mkdir -p docs/src/guides; echo Adding >docs/src/guides/add.md; report");
            &["run", "-w", workflow]
        }
        "dev" => &["dev", "#0"],
        "feature" => {
            world.role("test", "report");
            &["run", TASK, "-w", "feature"]
        }
        "heal" => {
            world.commit("add.sh", "echo 0\n");
            &["run", "-w", "heal"]
        }
        "mutate" => {
            world.commit("age.py", "def is_adult(age):\n    return age >= 18\n");
            world.role("mutation-tester", r#"report '"dismissed": [{"id": "f1", "reason": "Same."}]'"#);
            &["run", "-w", "mutate", "--set", "judge=mutation-tester"]
        }
        "reactive" => {
            world.role("product-owner", "echo Doubling >SPEC.md; report");
            &["run", TASK, "-w", "reactive"]
        }
        "refine" => {
            let task = r#"{"id": "Api", "agent": "backend-engineer", "brief": "Api", "why": "Needed.", "criteria": ["It works"]}"#;
            world.role("refiner", &format!("report '\"tasks\": [{task}]'"));
            &["refine", "#0"]
        }
        "review" | "heal-spec" => &["run", "-w", workflow],
        "sprint" => {
            world.commit(".claude/sprint/1/specs.md", "## Goal\nDouble things\n");
            let first = "echo Doubling >.claude/sprint/1/api-contract.md; printf '## SPAWN REQUEST\\n- backend-engineer\\n'";
            world.role("project-architect", &format!("if [ $n = 1 ]; then {first}; else echo FINALIZE; fi"));
            &["sprint"]
        }
        "verify" => {
            change("double.sh", "echo $(($1 * 2))\n");
            &["verify", "--base", "main"]
        }
        _ => &["run", TASK, "-w", workflow],
    };
    args.iter().map(|&arg| arg.to_owned()).collect()
}

fn run_every_workflow(program: Program) {
    if Program::folder().is_none() {
        return;
    }
    let listed: Value = serde_json::from_str(&World::new().plain(&["workflows", "--json"]).out).unwrap();
    for workflow in listed.as_array().unwrap().iter().rev().map(|workflow| text(&workflow["name"])) {
        println!("{workflow}");
        let (mut world, _tracker) = tracker::project("github", &["[Kokoro] Count"], "");
        let server = play(&mut world, program);
        let args = prepare(&world, workflow);
        let args =
            Vec::from_iter(args.iter().map(String::as_str).chain(["--yes", "--backend", program.name()]));
        let run = world.run(&args, "passed");
        assert!(run["calls"].as_u64() > Some(0), "{run:#}");
        assert_eq!(
            (server.requests().len(), &run["calls"]),
            (2 * world.calls("").len(), &world.calls("").len().into())
        );
    }
}

#[test]
fn every_workflow_passes_on_claude() {
    run_every_workflow(Program::Claude);
}

#[test]
fn every_workflow_passes_on_codex() {
    run_every_workflow(Program::Codex);
}
