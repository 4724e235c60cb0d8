//! `init --commands`, and the real agent programs as the user's own agent: with those commands, and with `mcp`.

use std::fs;

use gatecrew_model_server::{ModelServer, Program, Turn};
use serde_json::json;

use crate::world::{TASK, World, assert_has, finish};

#[test]
fn commands_are_installed_for_the_programs_found_and_overwrite_nothing() {
    let mut world = World::new();
    let git = world.command("sh", &["-c", "command -v git"]).output().unwrap().stdout;
    world.program("bin/git", &format!("exec '{}' \"$@\"", String::from_utf8_lossy(&git).trim()));
    world.set("PATH", &world.root.join("bin").display().to_string());
    assert_has(&world.plain(&["init", "--commands"]).out, "No agent program was found");

    world.program("bin/claude", "true");
    world.program("bin/gemini", "true");
    world.write(".claude/commands/dev.md", "Mine.");
    world.commit(".claude/skills/heal/SKILL.md", "Mine too.");
    assert_has(&world.plain(&["init", "--commands"]).out, "claude  kept   .claude/commands/dev.md");
    let gemini =
        ["agent", "dev", "feature", "heal", "sprint"].map(|name| format!(".gemini/commands/{name}.toml"));
    let claude = ["agent", "feature", "sprint"].map(|name| format!(".claude/commands/{name}.md"));
    let written: Vec<String> = claude.into_iter().chain(gemini).collect();
    let status: String = written.iter().map(|path| format!("?? {path}\n")).collect();
    assert_eq!(world.git(&["status", "--porcelain", "-uall"]), status);
    for text in written.iter().map(|path| fs::read_to_string(world.repo.join(path)).unwrap()) {
        assert!(!text.contains("!`") && !text.contains("!{"), "its program would run a shell:\n{text}");
        assert_eq!(text.lines().filter(|line| ["$ARGUMENTS", "{{args}}"].contains(line)).count(), 1);
    }
    assert!(!world.plain(&["init", "--commands"]).out.contains("wrote"));
}

#[test]
fn a_role_takes_its_task_from_a_file() {
    let world = World::new();
    world.run(&["agent", "coder", "--file", &world.place("task", "Mind $(the) 'zebras'")], "passed");
    assert_has(&world.calls("coder")[0].prompt, "Mind $(the) 'zebras'");
}

#[test]
fn each_program_sends_its_model_the_command_with_the_users_words() {
    let Some(programs) = Program::folder() else { return };
    let words = "count $(okapis) twice";
    let (slash, dollar) = (format!("/feature {words}"), format!("$feature {words}"));
    for (program, args) in [
        (Program::Claude, &["-p", &slash][..]),
        (Program::Codex, &["exec", &dollar]),
        (Program::Gemini, &["--skip-trust", "-p", &slash]),
        (Program::OpenCode, &["run", "--title", "t", "--command", "feature", words]),
        (Program::Copilot, &["--no-auto-update", "-p", &slash]),
    ] {
        let (mut world, server) = (World::new(), ModelServer::start([Turn::say("Fine.")]));
        world.env.extend(program.set_up(&programs, &world.root.join("home"), &server));
        assert_eq!(world.plain(&["init", "--commands"]).code, 0);
        let done =
            finish(world.command(programs.join(program.name()).to_str().unwrap(), args).spawn().unwrap());
        let request = server.requests().first().map(ToString::to_string).unwrap_or_default();
        // Copilot lists its skills, and leaves loading one to the model.
        let own = if program == Program::Copilot { "asks for /feature" } else { "--workflow feature --file" };
        assert!(request.contains(own) && request.contains(words), "{program:?}: {done:?}");
    }
}

#[test]
fn claude_starts_and_follows_a_run_through_mcp_and_cannot_answer_unattended() {
    let Some(programs) = Program::folder() else { return };
    let mut world = World::new();
    world.workflow("gated", "steps: [{agent: coder, prompt: '{{ task }}'}, {ask: Ship it?}]");
    let tool = |name: &str, input| Turn::Tool(format!("mcp__gatecrew__{name}"), input);
    let config =
        json!({"mcpServers": {"gatecrew": {"command": env!("CARGO_BIN_EXE_gatecrew"), "args": ["mcp"]}}});
    let session = |world: &mut World, turns: Vec<Turn>| {
        let server = ModelServer::start(turns.into_iter().chain([Turn::say("Done.")]));
        world.env.extend(Program::Claude.set_up(&programs, &world.root.join("home"), &server));
        let args = ["-p", "Go.", "--allowedTools", "mcp__gatecrew", "--mcp-config", &config.to_string()];
        let done = finish(world.command(programs.join("claude").to_str().unwrap(), &args).spawn().unwrap());
        assert_eq!(done.code, 0, "{done:?}");
        server.requests().last().unwrap()["messages"].to_string()
    };
    let start = tool("start_run", json!({"task": TASK, "workflow": "gated"}));
    let heard = session(&mut world, vec![start, tool("show_run", json!({"wait_seconds": 50}))]);
    assert_has(&heard, "Ship it?");
    let run = world.run(&["show"], "paused");
    assert_has(&world.file(&run, "double.sh"), "* 2");

    let approval = json!({"run": run["run"], "question": run["questions"][0]["key"], "decision": "approve"});
    session(&mut world, vec![tool("answer_run", approval)]);
    world.run(&["watch"], "paused");
}
