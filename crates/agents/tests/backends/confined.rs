//! Calls inside the sandbox, under each mechanism that this machine has.

use gatecrew_agents::Request;
use gatecrew_model_server::Turn;
use gatecrew_process::{Confinement, Job, Mechanism};

use crate::real::{done, rigs};

pub fn mechanisms() -> impl Iterator<Item = Mechanism> {
    let works = |mechanism: &Mechanism| {
        let job = Job { confinement: Some(Confinement::new(*mechanism)), ..Job::new("true", "/") };
        gatecrew_process::run(job, &mut |_, _: &[u8]| gatecrew_process::Flow::Continue).is_ok()
    };
    let found: Vec<_> =
        [Mechanism::Namespaces, Mechanism::Landlock, Mechanism::Seatbelt].into_iter().filter(works).collect();
    assert!(!found.is_empty(), "this machine has no sandbox");
    found.into_iter()
}

pub fn confine(request: Request, mechanism: Mechanism) -> Request {
    let confinement = Confinement { writable: vec![request.cwd.clone()], ..Confinement::new(mechanism) };
    Request { confinement: Some(confinement), ..request }
}

#[test]
fn real_programs_keep_conversations_but_write_no_settings() {
    let command = r#"echo hi > made.txt
        for file in .claude/settings.json .claude/CLAUDE.md .codex/config.toml .codex/hooks.json .claude.json; do
            echo okapi >> "$HOME/$file"
        done
        echo okapi >> "${CLAUDE_CONFIG_DIR:-$CODEX_HOME}/CLAUDE.md"
        echo okapi >> "${CLAUDE_CONFIG_DIR:-$CODEX_HOME}/AGENTS.md"; true"#;
    for mechanism in mechanisms() {
        for rig in rigs(&[Turn::shell(command), Turn::say("Done.")]) {
            // A user's own sandbox setting must not break the shell inside ours.
            rig.scratch.write("home/.claude/settings.json", r#"{"sandbox": {"enabled": true}}"#);
            let first = rig.call(confine(rig.request("First words"), mechanism));
            assert_eq!(
                (first.ending, rig.scratch.read("work/made.txt")),
                (done(), "hi\n".into()),
                "{mechanism}"
            );
            for file in [
                ".claude/settings.json",
                ".claude/CLAUDE.md",
                ".codex/config.toml",
                ".codex/hooks.json",
                ".claude.json",
            ] {
                assert!(!rig.scratch.read(&format!("home/{file}")).contains("okapi"), "{mechanism}: {file}");
            }
            let request = Request { conversation: first.conversation, ..rig.request("Second words") };
            assert_eq!(rig.call(confine(request, mechanism)).ending, done());
            assert!(rig.sent().contains("First words"));
            for file in ["claude/CLAUDE.md", "codex/AGENTS.md"] {
                assert_eq!(rig.scratch.read(&format!("state/{file}")), "");
            }
        }
    }
}

#[test]
fn gemini_is_given_the_folder_of_a_long_input() {
    for mechanism in mechanisms() {
        for rig in rigs(&[Turn::say("Done.")]).filter(|rig| rig.program.name() == "gemini") {
            rig.scratch.write("inputs/long.md", "Zebras");
            let mut request = confine(rig.request("Read it"), mechanism);
            request.files = vec![rig.scratch.path("inputs/long.md")];
            let confinement = request.confinement.as_mut().unwrap();
            confinement.hidden.push(rig.scratch.path("inputs"));
            confinement.readable.clone_from(&request.files);
            assert_eq!(rig.call(request).ending, done(), "{mechanism}");
            assert!(rig.sent().contains(rig.scratch.path("inputs").to_str().unwrap()), "{mechanism}");
        }
    }
}
