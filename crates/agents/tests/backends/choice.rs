use std::fs;
use std::os::unix::fs::PermissionsExt;

use gatecrew_agents::{Access, Backend, Ending, Examined, call};

use crate::{Scratch, scripted};

#[test]
fn a_backend_serves_its_vendors_models() {
    for (model, serving) in [
        ("inherit", &["claude", "codex", "gemini", "opencode", "copilot"][..]),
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
        assert!(Backend::named("mine", &[]).serves(model), "a command is told of any model");
        let found =
            Backend::known().filter(|backend| backend.serves(model)).map(|backend| backend.name().to_owned());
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

#[test]
fn examining_finds_the_version_and_a_login_and_starts_no_other_command() {
    let scratch = Scratch::new();
    let mut env = scratch.request("").env;
    let gemini = scripted("gemini", "echo Gemini 0.9.1-preview.2.");
    assert_eq!(
        gemini.examine(&env),
        Examined { version: Some("0.9.1-preview.2".into()), login: Some(false) }
    );
    env.push(("GEMINI_API_KEY".into(), "dummy".into()));
    assert_eq!(
        scripted("gemini", "echo 1.2; exit 1").examine(&env),
        Examined { version: None, login: Some(true) }
    );
    assert_eq!(scripted("mine", "echo 1.2").examine(&env), Examined::default());
}

#[test]
fn a_readers_limits_reach_each_program() {
    for (name, parts) in [
        (
            "gemini",
            &[r#""write_file","replace","web_fetch"]"#, "commandPrefix = \"git push\"\ndecision = \"deny\""]
                [..],
        ),
        ("opencode", &[r#""edit":"deny""#, r#""webfetch":"deny""#, r#""git push*":"deny""#]),
        (
            "copilot",
            &["--available-tools=bash,", "list_bash,web_search,skill", "--deny-tool=shell(git push:*)"],
        ),
    ] {
        let scratch = Scratch::new();
        let mut request = scratch.request("Hello");
        request.access = Access::Read;
        request.denied_tools = vec!["WebFetch".into(), "Bash(git push *)".into()];
        call(
            &scripted(name, r#"{ echo "$* $OPENCODE_PERMISSION"; cat "$TMPDIR"/*.toml; } >told"#),
            request,
            &mut |_| {},
        );
        let told = scratch.read("work/told");
        assert!(parts.iter().all(|part| told.contains(part)), "{name}: {told}");
    }
}
