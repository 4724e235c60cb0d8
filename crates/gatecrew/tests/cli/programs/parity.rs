//! Each program is started by hand in a checkout that has everything, and then by gatecrew. All that reached the
//! model the first time must reach it the second. The table in docs/reference/backends.md is the result.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use gatecrew_model_server::{CACHED_TOKENS, INPUT_TOKENS, ModelServer, OUTPUT_TOKENS, Program, Turn};
use serde_json::{Value, json};

use super::home::{COMMAND, delegate, furnish, read, use_server};
use super::{MECHANISMS, Project, ROWS, Row, done};
use crate::generated::assert_current;
use crate::world::{assert_has, finish};

/// Each row of the table, with its mark.
const THINGS: [(&str, &str); 23] = [
    ("`AGENTS.md`", "mark-agents"),
    ("`CLAUDE.md`", "mark-claude"),
    ("`GEMINI.md`", "mark-gemini"),
    ("`.github/copilot-instructions.md`", "mark-copilot"),
    ("a file that `CLAUDE.md` imports with `@`", "mark-import"),
    ("`CLAUDE.local.md`, which git ignores", "mark-local"),
    ("`.claude/rules`", "mark-rule"),
    ("`.github/instructions`", "mark-github"),
    ("a subfolder's instructions", "mark-nested"),
    ("a subfolder's `AGENTS.override.md`", "mark-override"),
    ("your own instructions", "mark-notes"),
    ("a file that yours import with `@`", "mark-more"),
    ("the project's skills", "mark-project-skill"),
    ("your skills", "mark-user-skill"),
    ("your plugins' skills", "mark-plugin-skill"),
    ("a slash command as the task", "mark-command-12"),
    ("the project's sub-agents", "mark-project-helper-at-work"),
    ("your sub-agents", "mark-user-helper-at-work"),
    ("the project's MCP servers that you allow", "count-by-ours"),
    ("your MCP servers that you allow", "count-by-mine"),
    ("your MCP servers that you don't allow", "count-by-asks"),
    ("the project's hooks", "mark-project-hook"),
    ("your hooks", "mark-user-hook"),
];

/// A model that opens a file in a subfolder, tries each server and each sub-agent, and ends.
fn curious(program: Program) -> ModelServer {
    let mut turns = vec![read(program, "lib/a.txt")];
    turns.extend(["ours", "mine", "asks"].map(|server| use_server(program, server, "count")));
    turns.extend(["project-helper", "user-helper"].map(|agent| delegate(program, agent)));
    let (mut turns, mut helpers, mut waits) = (turns.into_iter(), 0, 0);
    ModelServer::playing(move |_, request| {
        if request.to_string().contains("-helper-at-work") {
            helpers += 1;
            return match program {
                Program::Gemini => Turn::Tool("complete_task".into(), json!({"result": "Helped."})),
                _ => Turn::say("Helped."),
            };
        }
        turns.next().unwrap_or_else(|| {
            // Codex's sub-agents work beside it, and end with it.
            waits += if helpers < 2 { 1 } else { 30 };
            if program == Program::Codex && waits < 60 { Turn::shell("sleep 1") } else { done("Looked.") }
        })
    })
}

/// What a person would type to have it work without questions about the folder.
fn by_hand(program: Program) -> &'static [&'static str] {
    match program {
        Program::Claude => &[
            "-p",
            "--permission-mode=default",
            "--settings={\"env\": {\"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS\": \"1\"}}",
        ],
        Program::Codex => &[
            "exec",
            "--dangerously-bypass-hook-trust",
            "--sandbox=danger-full-access",
            "-c",
            "approval_policy='on-request'",
            "-",
        ],
        Program::Gemini => &["--allowed-tools=invoke_agent"],
        Program::OpenCode => &["run", "--title=t"],
        Program::Copilot => &["--trust-folder", "--no-auto-update"],
    }
}

impl Project {
    /// Has `start` run the program in a newly furnished checkout, and returns the marks that showed.
    fn marks(mut self, row: &Row, start: impl FnOnce(&Self, &ModelServer)) -> BTreeSet<&'static str> {
        let server = self.attach(row, curious(row.program));
        // With plugins on, Codex looks for new ones. This server turns that down.
        let proxy = curious(row.program);
        self.world.env.extend([("HTTPS_PROXY".into(), proxy.url()), ("NO_PROXY".into(), "127.0.0.1".into())]);
        self.world.git(&["rm", "-q", row.hook.0]);
        furnish(&self.world, row.program);
        start(&self, &server);
        let sent = Value::from(server.requests()).to_string();
        let has_shown = |mark: &&str| sent.contains(mark) || self.world.spy.join(mark).exists();
        THINGS.iter().map(|(_, mark)| *mark).filter(has_shown).collect()
    }
}

fn at_home(project: &Project, program: Program) {
    let mut command = project.world.command(program.name(), by_hand(program));
    command.env("PWD", &project.world.repo).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(COMMAND.as_bytes()).unwrap();
    let ran = finish(child);
    assert_eq!(ran.code, 0, "{ran:#?}");
}

fn in_a_run(project: &Project, server: &ModelServer) {
    let world = &project.world;
    world.workflow("look", "steps:\n  - { agent: coder, changes: optional }\n");
    world.commit(".gatecrew/config.toml", &format!("[checks]\n[sandbox]\nwritable = [{:?}]\n", world.spy));
    assert_has(&world.plain(&["trust"]).out, "ours");
    let run = world.run(&["run", COMMAND, "-w", "look"], "passed");
    assert_has(&run["notes"].to_string(), "nobody can answer in a run: asks.");
    // Sub-agents are paid for too.
    let requests = server.requests().len() as u64;
    assert_eq!(run["tokens"], requests * (INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS));
}

/// Checks the program's column of the table.
fn compare(program: Program) {
    let Some(programs) = Program::folder() else { return };
    let column = Program::ALL.iter().position(|known| *known == program).unwrap();
    let row = &ROWS[column];
    let project = || Project::new(&programs, row, MECHANISMS[column % MECHANISMS.len()]);
    let at_home = project().marks(row, |project, _| at_home(project, program));
    let in_a_run = project().marks(row, in_a_run);
    assert_eq!(Vec::from_iter(at_home.difference(&in_a_run)), [&""; 0], "{program:?} has lost these");
    assert!(!in_a_run.contains("count-by-asks"));

    static PAGE: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (_turn, page) =
        (PAGE.lock(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/backends.md"));
    let mut text = fs::read_to_string(&page).unwrap();
    for (thing, mark) in THINGS {
        let line = text.lines().find(|line| line.starts_with(&format!("| {thing} |"))).expect(thing);
        let mut cells: Vec<_> = line.split('|').collect();
        cells[column + 2] = match (at_home.contains(mark), in_a_run.contains(mark)) {
            (true, _) => " kept ",
            (false, true) => " added ",
            (false, false) => " no ",
        };
        text = text.replace(line, &cells.join("|"));
    }
    assert_current(&page, &text);
}

#[test]
fn claude_keeps_what_it_has_at_home() {
    compare(Program::Claude);
}

#[test]
fn codex_keeps_what_it_has_at_home() {
    compare(Program::Codex);
}

#[test]
fn gemini_keeps_what_it_has_at_home() {
    compare(Program::Gemini);
}

#[test]
fn opencode_keeps_what_it_has_at_home() {
    compare(Program::OpenCode);
}

#[test]
fn copilot_keeps_what_it_has_at_home() {
    compare(Program::Copilot);
}
