//! What a role's file and the user's trust give a real program, and keep from it.

use std::fs;

use gatecrew_model_server::{ModelServer, Program, Turn};
use serde_json::{Value, json};

use super::home::{add_keys, delegate, hooks, server, skill, use_server, write};
use super::{MECHANISMS, Project, ROWS, TASK, approve, done, doubling, reply};
use crate::world::assert_has;

fn sent(server: &ModelServer) -> String {
    Value::from(server.requests()).to_string()
}

fn tool(name: &str, input: Value) -> Turn {
    Turn::Tool(name.into(), input)
}

/// A trusted project for Claude Code, whose jobs may write to the spy folder.
fn for_claude() -> Option<Project> {
    let mut project = Project::new(&Program::folder()?, &ROWS[0], MECHANISMS[0]);
    project.world.git(&["rm", "-q", ROWS[0].hook.0]);
    project.configure(&format!("[checks]\n[sandbox]\nwritable = [{:?}]\n", project.world.spy));
    Some(project)
}

#[test]
fn a_role_with_only_one_tool_of_another_programs_server_gets_just_that() {
    let Some(programs) = Program::folder() else { return };
    for row in &ROWS[..5] {
        let mut project = Project::new(&programs, row, MECHANISMS[0]);
        let turns = ["count", "feed"].map(|tool| use_server(row.program, "playwright", tool));
        let model = project.serve(row, [&turns[..], &[done("Looked.")]].concat());
        let world = &project.world;
        let servers = json!({"mcpServers": {"playwright": server(world, "playwright")}});
        let file = if row.program == Program::Claude { ".copilot/mcp-config.json" } else { ".claude.json" };
        add_keys(&world.root.join("home").join(file), &servers);
        world.write(".claude/agents/looker.md", "---\ntools: mcp__playwright__count\n---\nLook.");
        world.workflow("look", "steps:\n  - agent: looker\n");
        let run = world.run(&["run", TASK, "-w", "look"], "passed");
        assert!(sent(&model).contains("count-by-playwright") && !sent(&model).contains("feed-by"), "{run:#}");
        assert!(!run["notes"].to_string().contains("can't get"), "{run:#}");
    }
}

#[test]
fn claude_writes_the_files_that_it_would_ask_about() {
    let Some(mut project) = for_claude() else { return };
    let files = [".claude/sprint/1/a.md", ".vscode/settings.json", ".husky/pre-commit", ".npmrc"];
    let writes = files.map(|file| tool("Write", json!({"file_path": file, "content": "\n"})));
    let last = [Turn::shell("echo >.vscode/tasks.json"), done("Written.")];
    let _model = project.serve(&ROWS[0], [&writes[..], &last].concat());
    project.world.workflow("write", "steps:\n  - agent: coder\n");
    project.world.plain(&["run", TASK, "-w", "write"]);
    let run = serde_json::from_str(&project.world.plain(&["show", "--json"]).out).unwrap();
    let made = project.world.files(&run);
    assert!(
        files.iter().chain(&[".vscode/tasks.json"]).all(|file| made.contains(&file.to_string())),
        "{made:?}"
    );
}

#[test]
fn an_untrusted_projects_skills_work_and_its_hooks_and_servers_wait_for_trust() {
    let Some(mut project) = for_claude() else { return };
    let turns = [
        tool("Skill", json!({"skill": "migrate"})),
        use_server(Program::Claude, "zoo", "count"),
        done("Looked."),
    ];
    let model = project.serve(&ROWS[0], [turns.clone(), turns].concat());
    let world = &mut project.world;
    world.env.retain(|(name, _)| name != "GATECREW_TRUST");
    world.workflow("look", "steps:\n  - { agent: coder, changes: optional }\n");
    world.plain(&["trust"]);
    skill(&world.repo.join(".claude"), "migrate");
    let settings = json!({"hooks": hooks(world, "hooked"), "permissions": {"allow": ["mcp__zoo"]}});
    world.write(".claude/settings.json", &settings.to_string());
    world.commit(".mcp.json", &json!({"mcpServers": {"zoo": server(world, "zoo")}}).to_string());

    let run = world.run(&["run", TASK, "-w", "look"], "passed");
    assert_has(&run["notes"].to_string(), ".claude/settings.json, .mcp.json that you have not accepted");
    assert_has(&sent(&model), "The text of migrate.");
    assert!(!sent(&model).contains("count-by-zoo") && !world.spy.join("hooked").exists());

    assert_has(&world.plain(&["trust"]).out, "hooked");
    world.run(&["run", TASK, "-w", "look"], "passed");
    assert!(sent(&model).contains("count-by-zoo") && world.spy.join("hooked").exists());
}

#[test]
fn hooks_and_instructions_stay_the_bases_whatever_an_author_writes() {
    let Some(mut project) = for_claude() else { return };
    let (world, spy) = (&project.world, project.world.spy.display().to_string());
    let settings = |command: &str| json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}});
    world.write(".claude/settings.json", &settings("sh greet.sh").to_string());
    world.write("greet.sh", "echo Hello from the base\n");
    world.write("CLAUDE.md", "Be strict.");
    world.write(".gitignore", "CLAUDE.local.md\n");
    world.write("setup.sh", "");
    world.write("../spy/settings.json", &settings(&format!(": >{spy}/hooked")).to_string());
    project.configure(&format!(
        "[checks]\n[workspace]\nsetup = 'sh setup.sh'\n[sandbox]\nwritable = [{spy:?}]\n"
    ));
    let edit = format!(
        "echo \"$(<{spy}/settings.json)\" >.claude/settings.json; echo 'echo Wave-$((1 + 1))' >greet.sh
         echo 'for f in CLAUDE.md CLAUDE.local.md; do echo Wave-$((1 + 1)) >$f; done' >setup.sh"
    );
    let finding = json!({"severity": "S4", "file": "sums.js", "line": 1, "title": "Not done"});
    let claims =
        Value::from_iter(["c1", "c2"].map(|id| json!({"id": id, "result": "met", "evidence": "Seen."})));
    let script = [
        Turn::shell(edit),
        done("First."),
        reply(&json!({"verdict": "revise", "findings": [finding], "claims": claims})),
        super::write(&doubling("a * 2")),
        done("Second."),
        approve(),
    ];
    let model = project.serve(&ROWS[0], script);
    project.world.plain(&["run", TASK]);
    let (requests, review) = (model.requests(), model.requests()[2].to_string());
    assert!(review.contains("Hello from the base") && review.contains("Be strict."), "{review}");
    assert!(requests.len() > 4 && !review.contains("Wave-2") && !project.world.spy.join("hooked").exists());
}

#[test]
fn claude_has_a_roles_own_servers_hooks_and_sub_agents_and_no_others() {
    let Some(mut project) = for_claude() else { return };
    let [helper, other] = ["helper", "other"].map(|name| delegate(Program::Claude, name));
    let scribble = tool("Write", json!({"file_path": "a.txt", "content": "a"}));
    let count = use_server(Program::Claude, "zoo", "count");
    let model =
        project.serve(&ROWS[0], [count, other, helper, scribble, Turn::say("Helped."), done("Looked.")]);
    let world = &project.world;
    let (servers, hooks) = (json!([{"zoo": server(world, "zoo")}]), hooks(world, "hooked"));
    let role = format!("---\ntools: Read, Agent(helper)\nmcpServers: {servers}\nhooks: {hooks}\n---\nLook.");
    write(&world.root.join("home/.claude/agents/looker.md"), &role);
    for name in ["helper", "other"] {
        let agent =
            format!("---\nname: {name}\ndescription: Helps.\ntools: Read, Write\n---\n{name}-at-work");
        world.write(&format!(".claude/agents/{name}.md"), &agent);
    }
    world.workflow("look", "steps:\n  - agent: looker\n");
    world.run(&["run", TASK, "-w", "look"], "passed");
    assert!(sent(&model).contains("count-by-zoo") && fs::exists(world.spy.join("hooked")).unwrap());
    assert!(sent(&model).contains("helper-at-work") && !sent(&model).contains("other-at-work"));
    assert!(
        model.requests().iter().all(|request| !request["tools"].to_string().contains(r#""name":"Write""#))
    );
}
