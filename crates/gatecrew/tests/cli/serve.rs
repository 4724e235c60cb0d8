//! `serve` as an HTTP client sees it, and `show --html`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::world::{TASK, World, assert_has, finish, text};

const GATED: &str = "steps:\n  - ask: Start?\n  - agent: coder\n    prompt: '{{ task }}'\n  - ask: Ship?\n";

pub struct Served {
    pub url: String,
    host: String,
    token: String,
    process: Child,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Served {
    pub fn start(world: &World) -> Self {
        Self::of(world.gatecrew(&["serve"]).spawn().unwrap())
    }

    fn of(mut process: Child) -> Self {
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { host: host.into(), token: token.into(), url, process }
    }

    fn send(&self, line: &str, headers: &str, body: &str) -> Reply {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let rest = format!("Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(format!("{line} HTTP/1.1\r\n{headers}{rest}").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// `line` ends in `?` or a query.
    fn ask(&self, line: &str, body: &str) -> (u16, Value) {
        let reply =
            self.send(&format!("{line}&token={}", self.token), &format!("Host: {}\r\n", self.host), body);
        (reply.status, serde_json::from_str(&reply.body).unwrap())
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let (status, value) = self.ask(&format!("GET {path}"), "");
        assert_eq!(status, 200, "{value}");
        value
    }

    pub fn act(&self, action: &Value) -> (u16, Value) {
        self.ask("POST /action?", &action.to_string())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn column<'a>(list: &'a Value, name: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| text(&item[name])).collect()
}

#[test]
fn every_request_needs_the_token_and_our_own_host_and_origin() {
    let world = World::new();
    world.workflow("gated", GATED);
    let id = world.run(&["run", TASK, "-w", "gated"], "paused")["run"].clone();
    let served = Served::start(&world);
    let (token, host) = (&served.token, format!("Host: {}\r\n", served.host));
    assert!(
        served.host.starts_with("127.0.0.1:") && token.len() == 32 && *token != Served::start(&world).token
    );

    let page = served.send(&format!("GET /?token={token}"), &host, "");
    assert_eq!(page.status, 200);
    for header in ["default-src 'none'", "frame-ancestors 'none'", "Referrer-Policy: no-referrer", "no-store"]
    {
        assert_has(&page.head, header);
    }
    assert!(
        !page.head.contains("Set-Cookie") && !page.body.contains(token) && !page.head.contains("unsafe-")
    );
    assert_eq!(
        served.send(&format!("GET /?token={token}"), &host.replace("127.0.0.1", "localhost"), "").status,
        200
    );

    let cancel = json!({"action": "cancel", "run": id}).to_string();
    for line in [
        "GET /?",
        "GET /runs?",
        "GET /run?id=1",
        "GET /part?id=1&name=diff",
        "GET /projects?",
        "GET /workflows?",
        "POST /action?",
        "POST /start?",
        "GET /x?",
    ] {
        for wrong in
            ["", "&token=", &format!("&token={}", &token[1..]), &format!("&token={}", "0".repeat(32))]
        {
            assert_eq!(served.send(&format!("{line}{wrong}"), &host, &cancel).status, 403, "{line}{wrong}");
        }
        let from = |origin| format!("{host}Origin: {origin}\r\n");
        let named = host.replace("127.0.0.1", "other.example");
        for headers in [named, "Host: 127.0.0.1:1\r\n".into(), from("http://127.0.0.1:1"), from("null")] {
            assert_eq!(
                served.send(&format!("{line}&token={token}"), &headers, &cancel).status,
                403,
                "{headers}"
            );
        }
    }
    world.run(&["show"], "paused");
}

#[test]
fn an_answer_goes_to_the_question_that_was_shown_and_the_token_goes_nowhere() {
    let world = World::new();
    world.workflow("gated", GATED);
    let id = world.run(&["run", TASK, "-w", "gated"], "paused")["run"].clone();
    world.run(&["run", "Later"], "passed");
    let served = Served::start(&world);
    assert_eq!(column(&served.get("/runs?")["runs"], "status"), ["paused", "passed"]);
    let path = format!("/run?id={}", text(&id));
    let before = served.get(&path);
    let since = format!("{path}&seen={}", text(&before["version"]));
    assert_eq!(served.get(&since), Value::Null);

    let answer = json!({"question": before["offered"]["questions"][0]["key"], "decision": "approve"});
    let approve = json!({"action": "answer", "run": id, "answer": answer});
    assert_eq!(served.act(&approve).0, 200);
    world.plain(&["log", text(&id), "-f"]);
    let after = served.get(&since);
    assert_eq!(column(&after["offered"]["questions"], "text"), ["Ship?"]);
    assert_eq!(column(&after["graph"], "state"), ["passed", "passed", "stopped", "waiting"]);
    assert_has(text(&served.act(&approve).1["error"]), "no longer open");

    let reject =
        json!({"action": "answer", "run": id, "answer": {"decision": "reject", "text": "--approve $(x)"}});
    assert_eq!(served.act(&reject).0, 200);
    world.plain(&["log", text(&id), "-f"]);
    assert_has(text(&world.run(&["show", text(&id)], "failed")["reason"]), "--approve $(x)");
    let root = world.root.display().to_string();
    assert_eq!(finish(world.command("grep", &["-rl", &served.token, &root]).spawn().unwrap()).out, "");
}

#[test]
fn bad_requests_are_refused_with_the_reason() {
    let world = World::new();
    world.workflow("gated", GATED);
    let id = world.run(&["run", TASK, "-w", "gated"], "paused")["run"].clone();
    let served = Served::start(&world);
    let comment = |text: String| json!({"action": "answer", "run": id, "answer": {"text": text}});
    for (action, why) in [
        (json!({"action": "start", "task": "x"}), "at /start"),
        (json!({"action": "apply", "run": id, "commit": "0"}), "since you looked"),
        (json!({"action": "propose", "run": id, "commit": "0", "follow": false}), "since you looked"),
        (json!({"action": "handoff", "run": id, "number": 1}), "has not passed"),
        (json!({"action": "cancel", "run": "--help"}), "no run's id"),
        (json!({"action": "resume", "run": id, "with": {"backend": "--no-sandbox"}}), "backend"),
        (json!([]), "not an action"),
        (comment(" ".into()), "empty"),
        (comment("x".repeat(200_000)), "over 100 kB"),
        (comment("x".repeat(2 << 20)), "over 1 MiB"),
    ] {
        assert_has(text(&served.act(&action).1["error"]), why);
    }
    for name in
        ["log/../../journal.sqlite", "kept/lock", "document/lock", "diff/9", "fix/--all", "task/x", ""]
    {
        assert_eq!(served.ask(&format!("GET /part?id=1&name={name}"), "").0, 404, "{name}");
    }
    let upload = |start: Value, name: &str, base64: &str| json!({"start": start, "files": [{"name": name, "base64": base64}]});
    let (here, task) = (world.repo.display().to_string(), json!({"task": "x"}));
    for (project, upload, why) in [
        ("/", upload(task.clone(), "a", ""), "no such repository"),
        (&here, upload(task.clone(), "../a", ""), "not a file's name"),
        (&here, upload(task, "a", "?"), "not Base64"),
        (&here, upload(json!({"task": "x", "attach": ["add.sh"]}), "a", ""), "by their content"),
        (&here, upload(json!({"task": "x", "workflow": "none"}), "a", ""), "none"),
    ] {
        assert_has(
            text(&served.ask(&format!("POST /start?project={project}"), &upload.to_string()).1["error"]),
            why,
        );
    }
    let taken = world.plain(&["serve", "--port", served.host.rsplit(':').next().unwrap()]);
    assert!(taken.code == 2 && taken.err.contains("can't be used"), "{taken:?}");
    let inside = Served::of(world.gatecrew(&["serve"]).env("GATECREW_RUN", "1").spawn().unwrap());
    assert_has(text(&inside.act(&json!({"action": "cancel", "run": id})).1["error"]), "inside a run");
    world.run(&["show"], "paused");
}

#[test]
fn each_round_has_its_own_diff_and_findings() {
    let world = World::new();
    world.role("coder", r#"good $n; if [ $n = 1 ]; then broken; fi; report '"cost_usd": 0.25'"#);
    world.role("reviewer", "if [ $n = 1 ]; then revise Wrong; else approve; fi");
    world.run(&["run", TASK], "passed");
    let served = Served::start(&world);
    let run = served.get("/run?id=1");
    let counts: Vec<_> = (0..3).map(|round| &run["rounds"][round]["findings"]).collect();
    assert_eq!(counts, [1, 1, 0]);
    let file = &served.get("/part?id=1&name=diff/1")["files"][0];
    assert_eq!((text(&file["path"]), text(&file["findings"][0]["title"])), ("double.sh", "Wrong"));
    let key = served.get("/part?id=1&name=fix/2")["files"][0]["key"].clone();
    // A new server has listed nothing yet.
    let lines = &Served::start(&world).get(&format!("/part?id=1&name=fix/2%23{}", text(&key)))["lines"];
    let pieces = json!([["# ", "comment"], ["3", "comment changed"]]);
    assert_eq!(lines[2], json!({"old": null, "new": 2, "pieces": pieces}));
    assert_eq!(column(&run["graph"][0]["gates"], "state"), ["passed", "passed"]);
    assert_eq!((&run["costs"][0]["cost_usd"], &run["costs"][1]["cost_usd"]), (&json!(0.75), &Value::Null));
}

#[test]
fn the_critical_path_goes_through_what_was_waited_for() {
    let world = World::new();
    let each = "{ each: plan.tasks, steps: [{ agent: coder, prompt: '{{ item.brief }}' }] }";
    let plan = "{ id: plan, agent: architect, access: read, prompt: '{{ task }}', expects: [tasks] }";
    world.workflow("fan", &format!("steps: [{plan}, {each}]"));
    let task = |id, after: &[&str]| json!({"id": id, "agent": "coder", "brief": "Do.", "why": "So.", "after": after});
    let tasks = json!([task("quick", &[]), task("slow", &[]), task("last", &["quick", "slow"])]);
    world.role("architect", &format!("report '\"tasks\": {tasks}'"));
    world.role("coder", "while [ $task = slow ] && [ ! -e $SPY/go ]; do sleep 0.05; done; good; report");
    let (served, engine) =
        (Served::start(&world), world.gatecrew(&["run", TASK, "-w", "fan"]).spawn().unwrap());
    while served.ask("GET /run?id=1", "").1["tasks"][0]["state"] != "merged" {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    fs::write(world.spy.join("go"), "").unwrap();
    assert_eq!(finish(engine).code, 0);

    let run = served.get("/run?id=1");
    assert_eq!(run, Served::start(&world).get("/run?id=1"), "reading on gives what reading afresh does");
    let path = run["timeline"]["critical"].as_array().unwrap().iter();
    let path = path.map(|index| &run["timeline"]["spans"][index.as_u64().unwrap() as usize]);
    let path: Vec<_> = path
        .filter(|span| span["kind"] != "check")
        .map(|span| json!([span["task"], span["label"]]))
        .collect();
    let expected = json!([
        [null, "architect"],
        ["slow", "coder"],
        ["slow", "merge"],
        ["last", "coder"],
        ["last", "merge"]
    ]);
    assert_eq!(json!(path), expected);
    assert_eq!(run["graph"][1]["inner"][0]["done"], 3);
}

#[test]
fn a_single_file_holds_the_run_as_data_even_without_its_checkout() {
    let world = World::new();
    let id = world.run(&["run", "</script><!-- <script>"], "passed")["run"].clone();
    let html = world.plain(&["show", "--html", text(&id)]).out;
    assert_eq!((html.matches("<script").count(), html.matches("</script").count()), (2, 2));
    assert_has(&html, "connect-src 'none'");
    assert_has(&html, r##"["# ","comment"]"##);
    assert_eq!(world.plain(&["show", "--html", "missing/run.html"]).code, 2);

    fs::remove_dir_all(world.repo.join(".git")).unwrap();
    assert_eq!(world.plain(&["show", text(&id), "--html", "run.html"]).code, 0);
    assert_has(&fs::read_to_string(world.repo.join("run.html")).unwrap(), "Notes from reviewer");
}

#[test]
fn a_paused_run_is_listed_however_many_are_newer() {
    let world = World::new();
    world.workflow("gated", GATED);
    world.run(&["run", "Over"], "passed");
    world.run(&["run", "Waiting", "-w", "gated"], "paused");
    world.run(&["run", "Newer"], "passed");
    let served = Served::start(&world);
    let list = served.get("/runs?latest=1");
    assert_eq!(
        (column(&list["runs"], "title"), &list["has_older"]),
        (vec!["Waiting", "Newer"], &json!(true))
    );
    world.run(&["answer", text(&list["runs"][0]["run"]), "--reject"], "failed");
    assert_eq!(column(&served.get("/runs?latest=1")["runs"], "title"), ["Newer"]);
}

#[test]
fn a_claim_on_an_edit_follows_the_file() {
    let world = World::new();
    world.commit("test_add.py", "def test_add():\n    assert add(2, 3) == 5\n");
    world.role("coder", "good; printf 'def test_add():\\n    assert %s\\n' $n >test_add.py; report");
    world.role("reviewer", "if [ $n = 1 ]; then revise Gutted; else approve; fi");
    let served = Served::start(&world);
    let states = || json!(column(&served.get("/run?id=1")["claims"], "state"));
    world.run(&["run", TASK, "--max-calls", "1"], "paused");
    assert_eq!(states(), json!(["open"]));
    world.run(&["resume", "--max-calls", "9"], "passed");
    let change = served.get("/part?id=1&name=diff");
    let claim = &change["claims"][change["files"][0]["claims"][0].as_u64().unwrap() as usize];
    assert_eq!((&claim["edited"], &claim["state"]), (&json!(["test_add.py"]), &json!("met")));
    assert_eq!(states().as_array().unwrap().last().unwrap(), "outdated");
}

#[test]
fn a_reason_that_goes_beyond_the_question_is_kept_apart() {
    let world = World::new();
    world.workflow(
        "asks",
        "steps: [ask: Start?, { agent: coder, prompt: '{{ task }}', gates: [ask: Ship?] }]",
    );
    world.run(&["run", TASK, "-w", "asks"], "paused");
    let served = Served::start(&world);
    assert_eq!(served.get("/run?id=1")["needs"]["why"], "");
    world.git(&["checkout", "-q", "gatecrew/add-double-sh"]);
    world.run(&["answer", "--approve"], "paused");
    let needs = &served.get("/run?id=1")["needs"];
    assert_eq!(column(&needs["questions"], "text"), ["Ship?"]);
    assert!(text(&needs["why"]).contains("checked out") && !text(&needs["why"]).contains("Ship?"), "{needs}");
}

#[test]
fn an_edited_plan_and_a_hint_are_taken_only_where_they_fit() {
    let world = World::new();
    world.workflow("gated", GATED);
    let id = world.run(&["run", TASK, "-w", "gated"], "paused")["run"].clone();
    let served = Served::start(&world);
    for (answer, why) in [
        (json!({"decision": "approve", "document": " "}), "document is empty"),
        (json!({"decision": "approve", "document": "A plan."}), "from here you can run"),
        (json!({"text": "Hint.", "document": "A plan."}), "--approve"),
        (json!({"text": "Hint.", "rounds": 2}), "from here you can run"),
        (json!({"text": "Hint.", "rounds": 0}), "--rounds"),
    ] {
        assert_has(
            text(&served.act(&json!({"action": "answer", "run": id, "answer": answer})).1["error"]),
            why,
        );
    }
    assert_eq!(world.run(&["show"], "paused")["reason"], "Start?");
}

#[test]
fn a_branch_that_is_checked_out_leaves_the_evidence_standing() {
    let world = World::new();
    world.role("coder", "good $n; report");
    world.run(&["run", TASK], "passed");
    world.git(&["checkout", "-q", "gatecrew/add-double-sh"]);
    world.run(&["revise", "--text", "Again."], "paused");
    let run = Served::start(&world).get("/run?id=1");
    let said = &run["said"];
    assert_eq!(column(&said["checks"], "name"), ["test"]);
    assert_eq!(
        json!([said["are_checks_stale"], said["reviews"][0]["is_stale"], run["moved"]]),
        json!([false, false, null])
    );
    assert_eq!((text(&run["graph"][0]["label"]), &run["fixed"][0]["is_yours"]), ("coder", &json!(true)));
}

#[test]
fn a_files_key_has_its_mode_and_its_name_is_spelled_alike_everywhere() {
    let world = World::new();
    let name = "test_\u{202e}.py";
    world.commit(name, "def test_a():\n    assert 1\n");
    world.role("coder", &format!("good; echo '' >{name}; [ $n = 1 ] || chmod +x double.sh; report"));
    world.run(&["run", TASK], "passed");
    let served = Served::start(&world);
    let files = || served.get("/part?id=1&name=diff")["files"].clone();
    let before = files();
    let (spelled, claims) = (json!("test_\\u{202e}.py"), &served.get("/run?id=1")["claims"]);
    assert_eq!([&before[0]["path"], &claims[0]["edited"][0]], [&spelled; 2]);
    assert_eq!(before[0]["claims"], json!([0]));
    world.run(&["revise", "--text", "Let it run."], "passed");
    let after = files();
    assert_eq!((&before[0]["key"], &before[1]["new"]), (&after[0]["key"], &after[1]["new"]));
    assert_ne!(before[1]["key"], after[1]["key"]);
}

#[test]
fn work_is_not_taken_from_a_run_that_has_gone_on() {
    let world = World::new();
    world.role("coder", "good; [ $n = 1 ] || sleep 600; report");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(world.plain(&["revise", "--text", "More.", "--detach"]).code, 0);
    let (_, said) =
        Served::start(&world).act(&json!({"action": "apply", "run": "1", "commit": run["commit"]}));
    world.plain(&["cancel"]);
    assert_has(text(&said["error"]), "since you looked");
}
