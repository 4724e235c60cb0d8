//! A sprint's interface is tested by the real Claude Code, through Playwright's MCP server, in Chromium.

use std::fs;

use gatecrew_model_server::{ModelServer, Program, Turn};
use serde_json::{Value, json};

use super::built_ins::serve;
use super::home::add_keys;
use crate::page::chromium;
use crate::place::under_each_mechanism;
use crate::world::{TEST, assert_has, text};

const PAGE: &str = "<!doctype html><title>Sums</title><link rel=icon href=data:,>\
    <button onclick='document.title = twice(2)'>Double</button>";
const CONFIG: &str = "[roles.ui-test-agent]\nbackend = 'claude'\n\
    [services.web]\nrun = 'python3 -m http.server -b 127.0.0.1 $PORT'";
const REPORT: &str = "## UI TEST REPORT\n### SUMMARY\n- Total tests run: 1\n- Passed: 0\n- Failed: 1";

fn tester(serial: usize, request: &Value) -> Turn {
    let sent = request.to_string();
    let port = sent.split_once("web is at 127.0.0.1:").and_then(|(_, rest)| rest.split(',').next()).unwrap();
    let (tool, input) = [
        ("navigate", json!({"url": format!("http://127.0.0.1:{port}")})),
        ("evaluate", json!({"function": "() => document.querySelector('button').click()"})),
        ("take_screenshot", json!({})),
        ("console_messages", json!({})),
    ]
    .into_iter()
    .nth(serial)
    .unwrap_or_default();
    if tool.is_empty() {
        Turn::say(REPORT)
    } else {
        Turn::Tool(format!("mcp__playwright__browser_{tool}"), input)
    }
}

#[test]
#[ignore = "needs Chromium and GATECREW_TEST_PROGRAMS"]
fn with_real_chromium_a_testers_screenshot_and_console_errors_are_kept() {
    for mut world in under_each_mechanism() {
        let mut serials = 0..;
        let model = ModelServer::playing(move |_, request| tester(serials.next().unwrap(), request));
        let model = serve(&mut world, Program::Claude, model);
        let args = json!(["--headless", "--no-sandbox", "--executable-path", chromium().unwrap()]);
        let servers = json!({"mcpServers": {"playwright": {"command": "playwright-mcp", "args": args}}});
        add_keys(&world.root.join("home/.claude.json"), &servers);
        world.write("index.html", PAGE);
        world
            .write(".claude/sprint/1/specs.md", "## Goal\nDouble things\n## Testing\n- UI Testing: required");
        world.configure(&format!("[checks]\n{TEST}\n{CONFIG}"));
        world.role("project-architect", "echo FINALIZE");

        let run = world.run(&["sprint"], "paused");
        let last = model.requests().pop().unwrap()["messages"].to_string();
        assert_has(&last, "twice is not defined");
        assert_has(text(&run["reason"]), "ui-test-agent reported");
        let kept: Vec<_> =
            run["evidence"].as_array().unwrap().iter().map(|path| fs::read(text(path)).unwrap()).collect();
        assert!(kept.iter().any(|file| file.starts_with(b"\x89PNG")), "{run:#}");
        assert!(
            kept.iter().any(|file| String::from_utf8_lossy(file).contains("twice is not defined")),
            "{run:#}"
        );
        world.nothing_is_left();
    }
}
