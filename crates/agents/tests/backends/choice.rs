use std::fs;
use std::os::unix::fs::PermissionsExt;

use gatecrew_agents::{Backend, Ending, call};

use crate::Scratch;

#[test]
fn a_backend_serves_its_vendors_models() {
    for (model, serving) in [
        ("inherit", &["claude", "codex", "gemini", "opencode", "copilot", "mine"][..]),
        ("Sonnet", &["claude"]),
        ("anthropic/claude-opus-4-1", &["claude", "opencode"]),
        ("gpt-5.5", &["codex", "copilot"]),
        ("o3", &["codex", "copilot"]),
        ("Claude Sonnet 4.5", &["claude", "copilot"]),
        ("GPT-5 (copilot)", &["codex", "copilot"]),
        ("gemini-2.5-pro", &["gemini", "copilot"]),
        ("flash", &["gemini"]),
        ("--help/me", &[]),
    ] {
        let backends = Backend::known().chain([Backend::named("mine", &[])]);
        let found = backends.filter(|backend| backend.serves(model)).map(|backend| backend.name().to_owned());
        assert_eq!(found.collect::<Vec<_>>(), serving, "{model}");
    }
}

#[test]
fn programs_are_found_on_the_given_path() {
    let scratch = Scratch::new();
    let mut request = scratch.request("Hello");
    request.env.push(("PATH".into(), scratch.path("bin").into()));
    assert!(Backend::first_on_path(&request.env).is_none());
    scratch.write("bin/codex", "#!/bin/sh\n");
    fs::set_permissions(scratch.path("bin/codex"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(Backend::first_on_path(&request.env).unwrap().name(), "codex");
    assert!(matches!(
        call(&Backend::named("claude", &[]), request, &mut |_| {}).ending,
        Ending::NotInstalled(_)
    ));
}

#[test]
fn the_state_follows_the_programs_own_variable() {
    let mut env = vec![("HOME".into(), "/h".into())];
    let login = |env: &[_]| Backend::named("codex", &[]).state(env).unwrap().login[0].display().to_string();
    assert_eq!(login(&env), "/h/.codex/auth.json");
    env.push(("CODEX_HOME".into(), "/c".into()));
    assert_eq!(login(&env), "/c/auth.json");
}
