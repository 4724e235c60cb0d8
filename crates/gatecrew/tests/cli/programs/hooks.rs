//! Hooks, servers and rules that were written for the user's checkout.

use gatecrew_model_server::{Program, Turn};
use serde_json::{Value, json};

use super::home::add_keys;
use super::{TASK, approve, done, for_each_quick_program};
use crate::world::assert_has;

#[test]
fn a_reviewers_hook_runs_nothing_that_the_author_wrote() {
    for_each_quick_program(|row, mut project| {
        let script = [Turn::shell("sed -i s/okapi/zebra/ tools/words"), done("Changed."), approve()];
        let server = project.serve(row, script);
        let world = &project.world;
        world.git(&["rm", "-q", row.hook.0]);
        let hooks =
            json!({"SessionStart": [{"hooks": [{"type": "command", "command": "cd tools && sh start"}]}]});
        let file = if row.program == Program::Claude { ".claude/settings.json" } else { ".codex/hooks.json" };
        add_keys(&world.repo.join(file), &json!({"hooks": hooks}));
        world.write("tools/start", "sed s/^/hook-says-/ words\n");
        world.commit("tools/words", "okapi\n");
        project.configure("[checks]\n");
        project.world.run(&["run", TASK], "passed");
        let review = server.requests().last().unwrap().to_string();
        assert_has(&review, "hook-says-okapi");
        assert!(!review.contains("hook-says-zebra"));
    });
}

#[test]
fn a_server_that_cannot_start_is_named_with_the_cure() {
    for_each_quick_program(|row, mut project| {
        let _server = project.serve(row, [done("Looked.")]);
        let world = &project.world;
        let broken = json!({"command": "sh", "args": ["-c", "echo >$HOME/zoo.log"]});
        add_keys(&world.repo.join(".mcp.json"), &json!({"mcpServers": {"zoo": broken}}));
        world.write(".gatecrew/agents/keeper.md", "---\nname: keeper\ntools: mcp__zoo__*\n---\nCount.\n");
        world.workflow("look", "steps: [{ agent: keeper }]\n");
        project.configure("[checks]\n");
        let notes = project.world.run(&["run", TASK, "-w", "look"], "passed")["notes"].to_string();
        assert_has(&notes, "The MCP server zoo doesn't start in a run");
        assert_has(&notes, "[sandbox] writable");
    });
}

#[test]
fn what_the_user_forbids_in_the_checkout_is_forbidden_in_a_run() {
    for_each_quick_program(|row, mut project| {
        let server = project.serve(row, [Turn::shell("cat sums.js"), done("Looked.")]);
        let world = &project.world;
        if row.program == Program::Claude {
            let deny = format!("Read(/{}/sums.js)", world.repo.display());
            add_keys(
                &world.root.join("home/.claude/settings.json"),
                &json!({"permissions": {"deny": [deny]}}),
            );
        } else {
            world.write(
                ".codex/rules/a.rules",
                "prefix_rule(pattern = [\"cat\"], decision = \"forbidden\")\n",
            );
        }
        world.workflow("look", "steps: [{ agent: coder, changes: optional }]\n");
        project.configure("[checks]\n");
        project.world.run(&["run", TASK, "-w", "look"], "passed");
        assert!(!Value::from(server.requests()).to_string().contains("exports.add"));
    });
}
