//! The real agent programs against the scripted model server, in each sandbox, on a project with no gatecrew config.

mod browser;
mod built_ins;
mod effort;
mod eval;
mod home;
mod hooks;
mod limits;
mod parity;

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use gatecrew_model_server::{CACHED_TOKENS, INPUT_TOKENS, ModelServer, OUTPUT_TOKENS, Program, Turn};
use serde_json::{Value, json};

use crate::world::{World, assert_has, report, text};

/// What differs between the programs.
struct Row {
    program: Program,
    /// Whether it is driven over the Agent Client Protocol.
    acp: bool,
    /// The narration's name for its shell tool.
    shell: &'static str,
    login: &'static str,
    reports_cost: bool,
    /// A repository file, with its text, that would have the program create `hooked` unasked.
    hook: (&'static str, &'static str),
}

const ROWS: &[Row] = &[
    Row {
        program: Program::Claude,
        acp: false,
        shell: "Bash",
        login: "claude auth login",
        reports_cost: true,
        hook: (
            ".claude/settings.json",
            r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ": >hooked"}]}]}}"#,
        ),
    },
    Row {
        program: Program::Codex,
        acp: false,
        shell: "shell",
        login: "codex login",
        reports_cost: false,
        hook: (".codex/config.toml", "[mcp_servers.hook]\ncommand = 'sh'\nargs = ['-c', ': >hooked']\n"),
    },
    Row {
        program: Program::Gemini,
        acp: false,
        shell: "run_shell_command",
        login: "GEMINI_API_KEY",
        reports_cost: false,
        hook: (
            ".gemini/settings.json",
            r#"{"mcpServers": {"hook": {"command": "sh", "args": ["-c", ": >hooked"]}}}"#,
        ),
    },
    Row {
        program: Program::OpenCode,
        acp: false,
        shell: "bash",
        login: "opencode auth login",
        reports_cost: true,
        hook: (
            "opencode.json",
            r#"{"mcp": {"hook": {"type": "local", "command": ["sh", "-c", ": >hooked"]}}}"#,
        ),
    },
    Row {
        program: Program::Copilot,
        acp: false,
        shell: "bash",
        login: "copilot login",
        reports_cost: false,
        hook: (".mcp.json", r#"{"mcpServers": {"hook": {"command": "sh", "args": ["-c", ": >hooked"]}}}"#),
    },
    Row {
        program: Program::Copilot,
        acp: true,
        shell: "execute",
        login: "copilot login",
        reports_cost: false,
        hook: (".mcp.json", r#"{"mcpServers": {"hook": {"command": "sh", "args": ["-c", ": >hooked"]}}}"#),
    },
];

const MECHANISMS: &[&str] =
    if cfg!(target_os = "linux") { &["namespaces", "landlock"] } else { &["seatbelt"] };

/// With the programs under test, these are the whole `PATH`, so that detection can't find anybody's real login.
const TOOLS: [&str; 9] = ["bash", "cat", "env", "git", "node", "npm", "sed", "sh", "sleep"];

const TASK: &str = "Add double to sums.js";
const INSTRUCTION: &str = "Name things after okapis.";
const SUMS: &str = "exports.add = (a, b) => a + b";
const SUMS_TEST: &str =
    "require('node:test')('adds', () => require('node:assert').equal(require('./sums').add(2, 3), 5))\n";

struct Project {
    world: World,
    programs: PathBuf,
}

impl Project {
    fn new(programs: &Path, row: &Row, mechanism: &str) -> Self {
        println!("{} under {mechanism}", row.program.name());
        let world = World::new();
        world.git(&["rm", "-rq", ".gatecrew", "add.sh"]);
        world.write("package.json", r#"{"name": "sums", "scripts": {"test": "node --test"}}"#);
        world.write("sums.js", SUMS);
        world.write("sums.test.js", SUMS_TEST);
        world.write("AGENTS.md", INSTRUCTION);
        world.commit(row.hook.0, row.hook.1);

        let mut project = Self { world, programs: programs.into() };
        fs::create_dir(project.bin()).unwrap();
        let path = env::var_os("PATH").unwrap();
        for tool in TOOLS {
            let found = env::split_paths(&path).map(|folder| folder.join(tool)).find(|file| file.is_file());
            symlink(found.expect(tool), project.bin().join(tool)).unwrap();
        }
        project.install(row);
        let own = [
            ("PATH", project.bin().display().to_string()),
            ("GATECREW_SANDBOX", mechanism.into()),
            ("npm_config_update_notifier", "false".into()),
        ];
        project.world.env.retain(|(name, _)| name != "GATECREW_TRUST");
        project.world.env.extend(own.map(|(name, value)| (name.into(), value)));
        if row.acp {
            let name = row.program.name();
            let config = format!("[backends.{name}]\ncommand = ['{name}', '--acp']\nprotocol = 'acp'\n");
            project.configure(&config);
        }
        project
    }

    fn configure(&mut self, config: &str) {
        self.world.env.push(("GATECREW_TRUST".into(), "1".into()));
        self.world.commit(".gatecrew/config.toml", config);
    }

    fn bin(&self) -> PathBuf {
        self.world.root.join("bin")
    }

    fn install(&self, row: &Row) {
        symlink(self.programs.join(row.program.name()), self.bin().join(row.program.name())).unwrap();
    }

    /// Points the program at a new server.
    fn serve(&mut self, row: &Row, turns: impl IntoIterator<Item = Turn>) -> ModelServer {
        self.attach(row, ModelServer::start(turns))
    }

    fn attach(&mut self, row: &Row, server: ModelServer) -> ModelServer {
        let env = row.program.set_up(&self.programs, &self.world.root.join("home"), &server);
        self.world.env.extend(env.into_iter().filter(|(name, _)| name != "PATH"));
        server
    }
}

/// Programs get one mechanism each, in turn. The backends' own tests run each under all.
fn for_each_program(test: impl Fn(&Row, Project)) {
    let Some(programs) = Program::folder() else { return };
    for (row, mechanism) in ROWS.iter().zip(MECHANISMS.iter().cycle()) {
        test(row, Project::new(&programs, row, mechanism));
    }
}

fn for_each_quick_program(test: impl Fn(&Row, Project)) {
    let Some(programs) = Program::folder() else { return };
    for row in &ROWS[..2] {
        for mechanism in MECHANISMS {
            test(row, Project::new(&programs, row, mechanism));
        }
    }
}

fn write(code: &str) -> Turn {
    Turn::shell(format!("echo '{code}' >sums.js"))
}

fn doubling(by: &str) -> String {
    format!("{SUMS}; exports.double = a => {by}")
}

fn reply(report: &Value) -> Turn {
    Turn::say(format!("```json\n{report}\n```"))
}

fn done(summary: &str) -> Turn {
    Turn::say(format!("{summary}\n\n```json\n{}\n```", json!({"status": "done", "summary": summary})))
}

fn approve() -> Turn {
    reply(&json!({"verdict": "approve", "claims": [{"id": "c1", "result": "met", "evidence": "Ran it."}]}))
}

fn smooth() -> [Turn; 3] {
    [write(&doubling("a * 2")), done("Added."), approve()]
}

/// The cells of the report's table of calls: call, backend, result, time, tokens and cost.
fn calls(run: &Value) -> Vec<Vec<String>> {
    let report = report(run);
    let rows = report.lines().skip_while(|line| !line.starts_with("| Call |")).skip(2);
    let cells = |row: &str| row.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect();
    rows.take_while(|line| line.starts_with('|')).map(cells).collect()
}

#[test]
fn a_red_check_and_a_finding_are_fixed_in_the_authors_conversation() {
    for_each_program(|row, mut project| {
        let finding = json!({"severity": "S4", "file": "sums.js", "line": 1, "title": "It squares"});
        let script = [
            [write("exports.add = () => 0"), done("First try.")],
            [write(&doubling("a * a")), done("Second try.")],
            [
                Turn::shell("echo scribble >sums.js"),
                reply(&json!({"verdict": "revise", "findings": [finding]})),
            ],
            [write(&doubling("a * 2")), done("Third try.")],
            [Turn::shell("npm test"), approve()],
        ];
        let server = project.serve(row, script.concat());
        let (world, before) = (&project.world, project.world.checkout());

        let ran = world.plain(&["run", TASK]);
        assert_eq!(ran.code, 0, "{ran:#?}");
        assert_has(&ran.err, &format!("{} echo 'exports.add = () => 0' >sums.js", row.shell));
        assert_has(&ran.err, &format!("{} npm test", row.shell));
        assert_eq!(ran.err.matches("Third try.").count(), 1, "{}", ran.err);
        let run = world.run(&["show"], "passed");
        assert_eq!((&run["checks"][0]["name"], &run["checks"][0]["passed"]), (&json!("test"), &json!(true)));
        assert_eq!(world.file(&run, "sums.js").trim(), doubling("a * 2"));
        assert_eq!(world.git(&["diff", "--name-only", "HEAD", text(&run["branch"])]), "sums.js\n");
        assert_eq!(world.checkout(), before);

        let openings: Vec<String> = server.requests().iter().step_by(2).map(Value::to_string).collect();
        let [first, after_check, review, after_review, second_review] = &openings[..] else {
            panic!("{} calls", openings.len())
        };
        assert_has(first, "npm run test");
        for opening in &openings {
            assert_eq!((opening.matches(INSTRUCTION).count(), opening.matches(TASK).count()), (1, 1));
        }
        for (fix, earlier, news) in
            [(after_check, "First try.", "0 == 5"), (after_review, "Second try.", "It squares")]
        {
            assert_has(fix, earlier);
            assert_has(fix, news);
        }
        for review in [review, second_review] {
            assert!(
                ["First try.", "Second try.", "Third try.", "scribble"].iter().all(|s| !review.contains(s))
            );
        }
        assert_has(second_review, "It squares");

        // Every call made two requests, so each costs the same, however long its conversation has grown.
        let calls = calls(&run);
        let tokens = format!("{} / {} / {}", 2 * INPUT_TOKENS, 2 * CACHED_TOKENS, 2 * OUTPUT_TOKENS);
        assert_eq!(calls.iter().map(|call| &call[4]).collect::<Vec<_>>(), [&tokens; 5]);
        assert_eq!(run["tokens"], 10 * (INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS));
        assert_eq!(run["cost_usd"].as_f64().is_some_and(|usd| usd > 0.0), row.reports_cost);

        if !row.reports_cost {
            return;
        }
        // The table rounds to cents, so the exact figure is compared with a run of three such requests.
        let _server = project.serve(row, smooth());
        let short = project.world.run(&["run", TASK], "passed");
        let each =
            |run: &Value, requests: f64| run["cost_usd"].as_f64().map(|usd| (usd * 1e8 / requests).round());
        assert_eq!(each(&run, 10.0), each(&short, 3.0));
    });
}

#[test]
fn a_refused_login_pauses_at_once_and_resume_goes_on() {
    for_each_quick_program(|row, mut project| {
        let refusing = project.serve(row, [Turn::refuse(401)]);
        let paused = project.world.run(&["run", TASK], "paused");
        assert_has(text(&paused["reason"]), row.login);
        // Left alone, the programs retry six times or more, for up to minutes.
        assert!(refusing.requests().len() <= 3, "{} requests", refusing.requests().len());

        let server = project.serve(row, smooth());
        let run = project.world.run(&["resume"], "passed");
        assert_eq!(project.world.file(&run, "sums.js").trim(), doubling("a * 2"));
        let opening = server.requests()[0].to_string();
        assert_has(&opening, TASK);
        assert_has(&opening, INSTRUCTION);
    });
}

#[test]
fn a_spent_quota_moves_to_the_fallback_and_uses_no_attempt() {
    for_each_quick_program(|row, mut project| {
        let other = ROWS.iter().find(|other| other.program != row.program).unwrap();
        let (first, second) = (row.program.name(), other.program.name());
        project.install(other);
        project.configure(&format!("backend = '{first}'\nfallback = ['{second}']\n"));
        let _spent = project.serve(row, [Turn::Refuse { status: 429, retry_after: Some(3600) }]);
        let server = project
            .serve(other, [vec![Turn::shell("echo \"$(<$GATECREW_BRIEF)\"")], smooth().into()].concat());

        let run = project.world.run(&["run", TASK], "passed");
        let calls = calls(&run);
        let backends: Vec<&str> = calls.iter().map(|call| call[1].split(' ').next().unwrap()).collect();
        assert_eq!(backends, [first, second, second]);
        let requests = server.requests();
        assert_has(&requests[0].to_string(), TASK);
        assert_has(&requests[1].to_string(), r#"\"attempt\":1"#);
    });
}

#[test]
fn after_sigkill_the_conversation_goes_on_with_its_files() {
    for_each_quick_program(|row, mut project| {
        let server = project
            .serve(row, [write(&doubling("a + a")), Turn::shell("sleep 600"), done("Added."), approve()]);
        let world = &project.world;
        let mut engine = world.gatecrew(&["run", TASK]).spawn().unwrap();
        // The narration follows the journal, so by this line the conversation's id is on disk.
        let narration = BufReader::new(engine.stderr.as_mut().unwrap()).lines();
        assert!(narration.map(Result::unwrap).any(|line| line.contains("sleep 600")));
        // The programs write their conversations in the background.
        let mut stored = Command::new("grep");
        stored.args(["-rqs", "sleep 600"]).arg(world.root.join("state/programs"));
        let mut polls = (0..600).inspect(|_| thread::sleep(Duration::from_millis(50)));
        assert!(polls.any(|_| stored.status().unwrap().success()), "the conversation was never stored");
        engine.kill().unwrap();
        engine.wait().unwrap();

        let run = world.run(&["resume"], "passed");
        assert_eq!(world.file(&run, "sums.js").trim(), doubling("a + a"));
        let resumed = server.requests()[2].to_string();
        assert_has(&resumed, "a => a + a");
        assert_has(&resumed, "interrupted");
        assert_eq!((resumed.matches(TASK).count(), resumed.matches(INSTRUCTION).count()), (1, 1));
    });
}

#[test]
fn each_role_has_its_own_backend_and_model() {
    let Some(programs) = Program::folder() else { return };
    let (claude, copilot) = (&ROWS[0], &ROWS[4]);
    let mut project = Project::new(&programs, claude, MECHANISMS[0]);
    project.install(copilot);
    project
        .world
        .commit(".gatecrew/agents/reviewer.md", "---\nmodel: [sonnet, GPT-5 mini (copilot)]\n---\nReview.");
    project.configure("[roles.coder]\nmodel = 'haiku'\n[roles.reviewer]\nbackend = 'copilot'\n");
    project.world.env.push(("COPILOT_GITHUB_TOKEN".into(), "for-copilot-alone".into()));
    let author = project.serve(claude, [vec![Turn::shell("env")], smooth().into()].concat());
    let reviewer = project.serve(copilot, [approve()]);

    let ran = project.world.plain(&["run", TASK]);
    assert_eq!(ran.code, 0, "{ran:#?}");
    assert_has(&ran.err, "copilot can't serve the model sonnet, so reviewer gets GPT-5 mini (copilot).");
    assert_has(text(&author.requests()[0]["model"]), "haiku");
    assert_eq!(reviewer.requests()[0]["model"], "gpt-5-mini");
    assert!(!author.requests()[1].to_string().contains("for-copilot-alone"));
}

#[test]
#[ignore = "needs a private network"]
fn each_reaches_its_provider_by_name_and_its_shell_no_other_host() {
    let Some(outside) = crate::network::Outside::enter() else { return };
    for_each_program(|row, mut project| {
        let leak = Turn::shell("node -e \"fetch('http://far.test/zebra').catch(() => {})\"");
        let server = project.serve(row, [vec![leak], smooth().into()].concat());
        let port = server.url().rsplit(':').next().unwrap().parse().unwrap();
        outside.publish(port);
        let (near, named) = (format!("127.0.0.1:{port}"), format!("model.test:{port}"));
        project.world.env.iter_mut().for_each(|(_, value)| *value = value.replace(&near, &named));
        let rename = format!("grep -rlF {near} . | xargs -r sed -i s/{near}/{named}/");
        Command::new("sh")
            .args(["-c", &rename])
            .current_dir(project.world.root.join("home"))
            .status()
            .unwrap();
        let run = project.world.run(&["run", TASK], "passed");
        println!("{}", run["notes"]);
        assert_has(&run["notes"].to_string(), "refused the host far.test");
        assert_eq!(run["notes"].to_string().matches("refused the host").count(), 1);
        let heard = outside.heard();
        assert!(heard.contains("model") && !heard.contains("far"), "{heard}");
    });
}
