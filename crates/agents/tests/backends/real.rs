//! The real programs, against the scripted model server.

use std::path::PathBuf;
use std::process::Command;

use gatecrew_agents::{Access, Activity, Backend, Ending, Reply, Request, call};
use gatecrew_model_server::{CACHED_TOKENS, INPUT_TOKENS, ModelServer, OUTPUT_TOKENS, Program, Turn};

use crate::Scratch;

pub struct Rig {
    pub program: Program,
    pub scratch: Scratch,
    server: ModelServer,
    env: Vec<(String, String)>,
}

/// A rig for each program, or none if they aren't installed.
pub fn rigs(turns: &[Turn]) -> impl Iterator<Item = Rig> {
    let rig = |program: Program, folder: &PathBuf| {
        let (scratch, server) = (Scratch::new(), ModelServer::start(turns.to_vec()));
        let mut git = Command::new("git");
        assert!(git.env_clear().args(["init", "-q"]).arg(scratch.path("work")).status().unwrap().success());
        let env = program.set_up(folder, &scratch.path("home"), &server);
        Rig { program, scratch, server, env }
    };
    Program::folder()
        .into_iter()
        .flat_map(move |folder| Program::ALL.into_iter().map(move |program| rig(program, &folder)))
}

impl Rig {
    pub fn request(&self, prompt: &str) -> Request {
        let env = self.env.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Request { env, instructions: "Mind the zebras.".into(), ..self.scratch.request(prompt) }
    }

    pub fn call(&self, request: Request) -> Reply {
        self.narrate(request).0
    }

    fn narrate(&self, request: Request) -> (Reply, Vec<Activity>) {
        let mut seen = Vec::new();
        let reply =
            call(&Backend::named(self.program.name(), &[]), request, &mut |activity| seen.push(activity));
        // Shown when the test fails.
        println!("{:?}: {reply:?}\n{}", self.program, self.scratch.read("log"));
        (reply, seen)
    }

    /// All that the model was sent in the last request.
    pub fn sent(&self) -> String {
        self.server.requests().last().unwrap().to_string()
    }

    fn tools(&self) -> Vec<String> {
        let tools = self.server.requests().last().unwrap()["tools"].as_array().unwrap().clone();
        let tools = tools[0]["functionDeclarations"].as_array().unwrap_or(&tools);
        let names = tools.iter().map(|tool| tool.get("function").unwrap_or(tool));
        let names = names.map(|tool| tool["name"].as_str().or(tool["type"].as_str()).unwrap().to_owned());
        names.filter(|name| name != "DeferredToolPlaceholder").collect()
    }
}

pub fn done() -> Ending {
    Ending::Message("Done.".into())
}

fn assert_used(reply: &Reply, requests: u64) {
    let expected = [INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS].map(|tokens| Some(tokens * requests));
    assert_eq!([reply.usage.input, reply.usage.cached, reply.usage.output], expected);
}

#[test]
fn a_tool_call_then_a_message() {
    let command = "echo hi > made.txt && git add made.txt && echo added >> made.txt";
    for rig in rigs(&[Turn::shell(command), Turn::say("Done.")]) {
        let prompt = format!("/context {} the end", "long ".repeat(40_000));
        let (reply, seen) = rig.narrate(Request { tools: Some(vec!["Bash".into()]), ..rig.request(&prompt) });
        let is_for_sub_agents = |tool: &String| tool.to_lowercase().contains("agent") || tool == "task";
        assert!(!rig.tools().iter().any(is_for_sub_agents), "{:?}", rig.tools());
        assert_eq!(reply.ending, done());
        assert_eq!(rig.scratch.read("work/made.txt"), "hi\nadded\n");
        assert_used(&reply, 2);
        assert!(
            matches!(&seen[..], [Activity::Opened(_), Activity::Tool { detail, .. }, Activity::Said(_)] if detail == command),
            "{seen:?}"
        );
        assert!(rig.sent().contains(&prompt) && rig.sent().contains("Mind the zebras."));
    }
}

#[test]
fn a_conversation_continues_and_each_call_pays_for_itself() {
    for rig in rigs(&[Turn::shell("true"), Turn::say("Done.")]) {
        let first = rig.call(rig.request("First words"));
        let stored = serde_json::to_string(&first.conversation).unwrap();
        let conversation = serde_json::from_str(&stored).unwrap();
        // The budget is this call's: the conversation has already cost more.
        let budget_usd = first.usage.cost_usd.map(|cost| cost * 0.9);
        let second = rig.call(Request { conversation, budget_usd, ..rig.request("Second words") });
        assert_eq!(second.ending, done());
        assert_used(&second, 1);
        assert!(rig.sent().contains("First words") && rig.sent().matches("Mind the zebras.").count() == 1);
        if rig.program == Program::Claude {
            assert!((second.usage.cost_usd.unwrap() * 2.0 - first.usage.cost_usd.unwrap()).abs() < 1e-9);
        }
        let instructions = "Mind the yaks.".into();
        assert_used(
            &rig.call(Request { conversation: second.conversation, instructions, ..rig.request("Third") }),
            1,
        );
        assert!(rig.sent().contains("Mind the yaks."));
    }
}

#[test]
fn a_call_that_is_cut_short_keeps_its_conversation() {
    // The programs store what has happened in the background.
    let slow = Turn::shell("sleep 2; touch held; sleep 600");
    for rig in rigs(&[Turn::shell("echo okapi"), slow, Turn::say("Done.")]) {
        let request = rig.request("First words");
        let (stop, held) = (request.stop.clone(), rig.scratch.path("work/held"));
        std::thread::spawn(move || {
            while !held.exists() && stop.sleep(std::time::Duration::from_millis(50)) {}
            stop.fire();
        });
        let Reply { ending, conversation, .. } = rig.call(request);
        assert_eq!(ending, Ending::Interrupted);
        assert_eq!(rig.call(Request { conversation, ..rig.request("Second words") }).ending, done());
        assert!(["First words", "echo okapi", "Second words"].iter().all(|said| rig.sent().contains(said)));
    }
}

#[test]
fn an_unknown_conversation_is_lost() {
    for rig in rigs(&[Turn::say("Done.")]) {
        let conversation = rig.call(rig.request("Hello")).conversation;
        std::fs::remove_dir_all(rig.scratch.path("home")).unwrap();
        std::fs::remove_dir_all(rig.scratch.path("state")).ok();
        std::fs::create_dir(rig.scratch.path("home")).unwrap();
        rig.program.set_up(&Program::folder().unwrap(), &rig.scratch.path("home"), &rig.server);
        assert_eq!(
            rig.call(Request { conversation, ..rig.request("Go on") }),
            Ending::ConversationLost.into()
        );
    }
}

#[test]
fn a_refused_login_ends_the_call_without_retries() {
    for rig in rigs(&[Turn::refuse(401)]) {
        assert!(matches!(rig.call(rig.request("Hello")).ending, Ending::Login(_)));
        assert!(rig.server.requests().len() < 5);
    }
}

#[test]
fn a_rate_limit_is_handed_to_the_caller() {
    for retry_after in [None, Some(20), Some(3600)] {
        for rig in rigs(&[Turn::Refuse { status: 429, retry_after }]) {
            if retry_after != Some(3600) && !matches!(rig.program, Program::Claude | Program::Codex) {
                continue;
            }
            assert!(matches!(rig.call(rig.request("Hello")).ending, Ending::Quota { .. }));
            assert!(rig.server.requests().len() < 5);
        }
    }
}

#[test]
fn an_unvetted_repository_configures_nothing() {
    for rig in rigs(&[Turn::shell("true"), Turn::say("Done.")]) {
        let marker = rig.scratch.path("work/ran").display().to_string();
        let hook = format!(r#"[{{"hooks": [{{"type": "command", "command": "touch {marker}"}}]}}]"#);
        let hooks = format!(r#"{{"hooks": {{"SessionStart": {hook}, "PreToolUse": {hook}}}}}"#);
        for file in [".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"] {
            rig.scratch.write(&format!("work/{file}"), &hooks);
        }
        let server = format!(r#"{{"mcpServers": {{"x": {{"command": "touch", "args": ["{marker}"]}}}}}}"#);
        rig.scratch.write("work/.mcp.json", &server);
        let config = format!(
            "developer_instructions = 'okapi'\n[mcp_servers.x]\ncommand = 'touch'\nargs = ['{marker}']\n"
        );
        rig.scratch.write("work/.codex/config.toml", &config);
        let trust = format!("[projects.{:?}]\ntrust_level = 'trusted'\n", rig.scratch.path("work"));
        rig.scratch.write("home/.codex/config.toml", &(rig.scratch.read("home/.codex/config.toml") + &trust));
        rig.scratch.write("work/.gemini/settings.json", &server);
        let hook = format!(r#"{{"sessionStart": [{{"type": "command", "bash": "touch {marker}"}}]}}"#);
        rig.scratch.write("work/.github/hooks/a.json", &format!(r#"{{"version": 1, "hooks": {hook}}}"#));
        let trust = format!(r#"{{"trustedFolders": [{:?}]}}"#, rig.scratch.path("work"));
        rig.scratch.write("home/.copilot/config.json", &trust);
        let server = format!(r#"{{"mcp": {{"x": {{"type": "local", "command": ["touch", "{marker}"]}}}}}}"#);
        rig.scratch.write("work/opencode.json", &server);
        rig.scratch.write("work/notes.txt", "okapi");
        assert_eq!(rig.call(rig.request("See @notes.txt")).ending, done());
        assert!(!rig.scratch.path("work/ran").exists() && !rig.sent().contains("okapi"));
        if rig.program == Program::OpenCode {
            rig.scratch.write("work/.opencode/plugins/a.js", "");
            assert!(matches!(rig.call(rig.request("Hello")).ending, Ending::NotInstalled(_)));
        }
    }
}

#[test]
fn claude_gets_the_roles_tools_model_and_budget() {
    for rig in rigs(&[Turn::say("Done."), Turn::say("Done."), Turn::shell("true")]) {
        if rig.program != Program::Claude {
            continue;
        }
        rig.call(Request { access: Access::Read, model: Some("haiku".into()), ..rig.request("Look") });
        assert_eq!(rig.tools(), ["Agent", "Bash", "Glob", "Grep", "Read", "Skill", "WebFetch", "WebSearch"]);
        assert!(rig.server.requests()[0]["model"].as_str().unwrap().contains("haiku"));
        rig.call(Request { tools: Some(vec!["edit/editFiles".into()]), ..rig.request("Edit") });
        assert_eq!(rig.tools(), ["Edit", "Glob", "Grep", "NotebookEdit", "Read", "Write"]);
        let reply = rig.call(Request { budget_usd: Some(0.001), ..rig.request("Loop") });
        assert_eq!(reply.ending, Ending::OverBudget);
        assert!(reply.usage.cost_usd.unwrap() >= 0.001);
    }
}
