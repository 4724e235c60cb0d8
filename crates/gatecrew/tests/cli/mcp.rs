//! `mcp`, through its standard streams.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::live::HOLD;
use crate::world::{TASK, World, assert_has, finish, text};

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    pub fn connect(world: &World) -> Self {
        let mut server = world.gatecrew(&["mcp"]).stdin(Stdio::piped()).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let me = json!({"name": "test", "version": "1"});
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me}),
        );
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Anything but the reply on stdout fails the test.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = &self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"];
        let said = text(&result["content"][0]["text"]).to_owned();
        if result["isError"] == true { Err(said) } else { Ok(said) }
    }

    #[track_caller]
    pub fn json(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).unwrap()).unwrap()
    }

    fn stop(&mut self) -> Value {
        self.json("show_run", json!({"wait_seconds": 50}))
    }

    pub fn close(mut self) {
        drop(self.server.stdin.take());
        let done = finish(self.server);
        assert_eq!((done.code, done.err.as_str()), (0, ""));
    }
}

#[test]
fn a_run_starts_at_once_and_outlives_the_server() {
    let world = World::new();
    world.role("coder", &format!("{HOLD}; good; seq 20000 >long.txt; report"));
    let (mut client, task) = (Client::connect(&world), "--no-sandbox $(touch owned)");
    let run = client.json("start_run", json!({"task": task}));
    assert_eq!((text(&run["status"]), text(&run["title"])), ("running", task));
    assert_eq!(client.json("show_run", json!({"wait_seconds": 1}))["status"], "running");
    client.close();

    world.let_go();
    let mut client = Client::connect(&world);
    assert_eq!(client.stop()["status"], "passed");
    assert_eq!(client.json("list_runs", json!({}))[0]["run"], run["run"]);
    let mut read = |part, offset| client.call("read_run", json!({"part": part, "offset": offset})).unwrap();
    assert_has(&read("files", 0), "+20000 -0 long.txt");
    assert_has(&read("report", 0), text(&run["branch"]));
    let diff = read("diff", 0);
    assert!(diff.len() < 25_000 && diff.contains("double.sh") && diff.contains("call again with offset"));
    assert_has(&read("diff", usize::MAX), "Nothing here");
    client.close();
}

#[test]
fn a_decision_is_relayed_only_for_the_open_question_and_a_waiver_says_so() {
    let world = World::new();
    let gated = "{agent: coder, prompt: Go, gates: [{review: reviewer, rounds: 1}]}";
    world.workflow("gated", &format!("steps: [{{ask: Start?}}, {gated}]"));
    world.role("reviewer", "revise Wrong");
    let mut client = Client::connect(&world);
    let run = client.json("start_run", json!({"task": TASK, "workflow": "gated"}))["run"].clone();
    let first = client.stop()["questions"][0]["key"].clone();
    assert_has(&client.call("read_run", json!({"part": "question"})).unwrap(), "Start?");
    let approval = json!({"run": run, "question": first, "decision": "approve"});
    client.json("answer_run", approval.clone());

    let second = client.stop()["questions"][0]["key"].clone();
    assert_has(&client.call("answer_run", approval).unwrap_err(), "no longer open");
    let mut waiver = json!({"run": run, "question": second, "decision": "waive", "waive": ["f1"]});
    assert_has(&client.call("answer_run", waiver.clone()).unwrap_err(), "user_said");
    waiver["user_said"] = "It is harmless.".into();
    client.json("answer_run", waiver);
    let passed = client.stop();
    assert_eq!(passed["status"], "passed");
    assert_has(text(&passed["waived"][0]["reason"]), "It is harmless. (relayed by an agent)");
    client.close();
}

#[test]
fn a_run_is_resumed_with_a_higher_limit_and_cancelled() {
    let world = World::new();
    world.role("reviewer", HOLD);
    let mut client = Client::connect(&world);
    let run = client.json("start_run", json!({"task": TASK, "max_calls": 1}))["run"].clone();
    assert_eq!(client.stop()["status"], "paused");
    assert_eq!(client.json("resume_run", json!({"run": run, "max_calls": 5}))["status"], "running");
    assert_eq!(client.json("cancel_run", json!({"run": run}))["status"], "cancelled");
    client.close();
}

#[test]
fn no_tool_opens_the_sandbox_accepts_a_config_or_works_inside_a_run() {
    let mut world = World::new();
    world.set("GATECREW_TRUST", "");
    let mut client = Client::connect(&world);
    let listed = client.ask("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let readers = tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(
        readers.map(|tool| text(&tool["name"])).collect::<Vec<_>>(),
        ["list_runs", "show_run", "read_run"]
    );
    for flag in ["no_sandbox", "yes", "trust", "skip_check", "backend"] {
        assert_has(
            &client.call("start_run", json!({"task": TASK, flag: true})).unwrap_err(),
            "unknown field",
        );
    }
    assert_has(&client.call("start_run", json!({"task": TASK})).unwrap_err(), "gatecrew trust");
    assert_has(&client.call("show_run", json!({"run": "--all"})).unwrap_err(), "no run's id starts with");
    assert_eq!(client.ask("tools/call", json!({"name": "trust"}))["error"]["code"], -32602);
    client.close();

    world.set("GATECREW_RUN", "another");
    let mut client = Client::connect(&world);
    assert_has(&client.call("start_run", json!({"task": TASK})).unwrap_err(), "inside a run");
    client.close();
    assert!(world.calls("").is_empty());
}

#[test]
fn a_run_can_be_started_with_candidates() {
    let world = World::new();
    let mut client = Client::connect(&world);
    client.json("start_run", json!({"task": TASK, "candidates": 2}));
    assert_eq!(client.stop()["status"], "passed");
    client.close();
    assert_eq!(world.calls("coder").len(), 2);
}
