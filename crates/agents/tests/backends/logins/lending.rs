//! With shell scripts in the programs' places.

use std::thread;

use gatecrew_agents::{Backend, Ending, Request, call};
use gatecrew_process::Mechanism;
use serde_json::json;

use super::{FAR_OFF, claude_login, wait_until};
use crate::confined::{confine, mechanisms};
use crate::{Scratch, scripted};

const CLAUDE: &str = "home/.claude/.credentials.json";
const DONE: &str = r#"echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'"#;
const REFUSED: &str =
    r#"echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":401}'"#;

/// Has a script's output get past the log's redaction.
fn spelt(script: &str) -> String {
    format!("{script} | sed 's/./&~/g'")
}

/// Claude Code, with one script for a renewal and one for a call.
fn claude(renews: &str, works: &str) -> Backend {
    scripted("claude", &format!("case \"$*\" in *renews-login*) {renews} ;; *) {works} ;; esac"))
}

fn play(backend: &Backend, request: Request) -> Ending {
    call(backend, confine(request, mechanisms().next().unwrap()), &mut |_| {}).ending
}

fn with(mut request: Request, variables: &[(&str, &str)]) -> Request {
    request.env.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
    request
}

#[test]
fn nothing_that_an_agent_writes_reaches_the_users_login_or_the_next_call() {
    let (users, forged) = (claude_login(0, FAR_OFF).to_string(), claude_login(7, FAR_OFF + 1).to_string());
    let scripts = [
        "cp $HOME/forged .credentials.json",
        "cp $HOME/forged next && mv next .credentials.json",
        "echo '{}' > $HOME/.claude/.credentials.json",
        "ln -sf $HOME/forged .credentials.json",
        "rm .credentials.json; mkdir -p .credentials.json/inner",
    ];
    for (mechanism, script) in mechanisms().flat_map(|mechanism| scripts.map(|script| (mechanism, script))) {
        let scratch = Scratch::new();
        scratch.write(CLAUDE, &users);
        scratch.write("home/forged", &forged);
        let play = |mechanism: Mechanism, script: &str| {
            let backend = claude("false", &format!("cd \"$CLAUDE_CONFIG_DIR\" && {script}"));
            call(&backend, confine(scratch.request("Hello"), mechanism), &mut |_| {})
        };
        play(mechanism, script);
        play(mechanism, &spelt("cat .credentials.json $HOME/.claude/.credentials.json"));
        assert_eq!([scratch.read(CLAUDE), scratch.read("home/forged")], [&*users, &*forged], "{script}");
        let seen = scratch.read("log").replace('~', "");
        assert!(seen.contains("access-0") && !seen.contains("refresh-"), "{mechanism}: {script}: {seen}");
        assert!(!scratch.path("state/claude/.credentials.json").exists());
    }
}

#[test]
fn no_program_is_lent_a_token_that_works_once() {
    let oauth = |token: &str| json!({"type": "oauth", "access": "access", "refresh": token, "expires": FAR_OFF * 1000});
    for (name, file, copy, login) in [
        (
            "claude",
            ".claude/.credentials.json",
            "$CLAUDE_CONFIG_DIR/.credentials.json",
            json!({"mcpOAuth": {"zoo|1": {"accessToken": "kept", "refreshToken": "once"}}}),
        ),
        (
            "codex",
            ".codex/auth.json",
            "$CODEX_HOME/auth.json",
            json!({"tokens": {"access_token": "kept", "refresh_token": "once"}}),
        ),
        (
            "opencode",
            ".local/share/opencode/auth.json",
            "$XDG_DATA_HOME/opencode/auth.json",
            json!({"openai": oauth("once"), "github-copilot": oauth("kept")}),
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write(&format!("home/{file}"), &login.to_string());
        play(&scripted(name, &spelt(&format!("cat {copy}"))), scratch.request("Hello"));
        let seen = scratch.read("log").replace('~', "");
        assert!(seen.contains("kept") && !seen.contains("once"), "{name}: {seen}");
    }
}

#[test]
fn parallel_calls_have_an_expired_login_renewed_once() {
    let scratch = Scratch::new();
    scratch.write(CLAUDE, &claude_login(0, 1).to_string());
    scratch.write("home/new", &claude_login(1, FAR_OFF).to_string());
    let renews = "cd; echo renewed >> renewals; sleep 0.2; mv new .claude/.credentials.json";
    let backend = claude(renews, &format!("grep -q access-1 $CLAUDE_CONFIG_DIR/.credentials.json && {DONE}"));
    thread::scope(|scope| {
        for number in 0..4 {
            let request = Request { state: scratch.path(&format!("state{number}")), ..scratch.request("Hi") };
            scope.spawn(|| assert_eq!(play(&backend, request), Ending::Message("Done.".into())));
        }
    });
    assert_eq!(scratch.read("home/renewals"), "renewed\n");
}

#[test]
fn a_login_that_a_key_stands_in_for_is_left_alone() {
    let scratch = Scratch::new();
    scratch.write(CLAUDE, &claude_login(0, 1).to_string());
    let request = with(scratch.request("Hi"), &[("ANTHROPIC_API_KEY", "made-up")]);
    assert!(matches!(play(&claude("echo renewed > ~/renewals", REFUSED), request), Ending::Login(_)));
    assert_eq!(scratch.read("home/renewals"), "");
}

#[test]
fn a_refusal_that_no_renewal_mends_ends_the_call() {
    for (renews, starts) in [("false", 1), ("sed -i.old s/access-/access-x/ ~/.claude/.credentials.json", 3)]
    {
        let scratch = Scratch::new();
        scratch.write(CLAUDE, &claude_login(0, FAR_OFF).to_string());
        let ending = play(&claude(renews, &format!("echo >> starts; {REFUSED}")), scratch.request("Hi"));
        assert!(matches!(ending, Ending::Login(_)), "{ending:?}");
        assert_eq!(scratch.read("work/starts").len(), starts);
    }
}

#[test]
fn a_running_call_gets_a_renewal_that_comes_due() {
    let scratch = Scratch::new();
    scratch.write(CLAUDE, &claude_login(0, FAR_OFF).to_string());
    scratch.write("home/new", &claude_login(1, FAR_OFF).to_string());
    let works = format!(
        "echo > started; until grep -q access-1 $CLAUDE_CONFIG_DIR/.credentials.json; do sleep 0.2; done; {DONE}"
    );
    let backend = claude("mv ~/new ~/.claude/.credentials.json", &works);
    thread::scope(|scope| {
        let running = scope.spawn(|| play(&backend, scratch.request("Hi")));
        wait_until("the call starts", || scratch.path("work/started").exists());
        scratch.write(CLAUDE, &claude_login(0, 1).to_string());
        assert_eq!(running.join().unwrap(), Ending::Message("Done.".into()));
    });
}

#[test]
fn a_helper_that_fails_is_a_refused_login_in_its_own_words() {
    let scratch = Scratch::new();
    scratch
        .write("home/.claude/settings.json", r#"{"apiKeyHelper": "echo The vault is locked >&2; exit 1"}"#);
    let ending = play(&claude("false", DONE), scratch.request("Hi"));
    assert_eq!(ending, Ending::Login("your apiKeyHelper failed: The vault is locked".into()));
}

#[test]
fn only_the_aws_profile_in_use_is_lent() {
    let config = "\u{feff}[profile role]\r\nrole_arn = arn:role\r\nsource_profile = base\r\nregion = eu-west-3\r\n\
        [profile vault] # a comment\ncredential_process = echo made\ns3 =\n  style = path\n\
        [default]\nregion = us-west-2\n[profile other]\nregion = elsewhere\n";
    let credentials = "[base]\naws_access_key_id = BASE\n[default]\naws_access_key_id = USUAL\n";
    let role = "[profile role]\nrole_arn = arn:role\nsource_profile = base\nregion = eu-west-3\n\
        [profile base]\naws_access_key_id = BASE\n";
    let vault = "[profile vault]\ns3 =\n  style = path\ncredential_process = cat STATE/aws-profile-0\nmade\n";
    for (variable, expected) in [
        (("AWS_PROFILE", "role"), role),
        (("AWS_PROFILE", "vault"), vault),
        (("AWS_PROFILE", ""), "[default]\nregion = us-west-2\naws_access_key_id = USUAL\n"),
        (("AWS_ACCESS_KEY_ID", "OWN"), "[default]\nregion = us-west-2\n"),
        (("AWS_PROFILE", "missing"), ""),
    ] {
        let scratch = Scratch::new();
        scratch.write("home/.aws/config", config);
        scratch.write("home/.aws/credentials", credentials);
        let request = with(scratch.request("Hi"), &[("CLAUDE_CODE_USE_BEDROCK", "1"), variable]);
        let works = "cat $AWS_CONFIG_FILE $AWS_SHARED_CREDENTIALS_FILE $CLAUDE_CONFIG_DIR/aws-profile-* 2>&-";
        play(&claude("false", &spelt(works)), request);
        let state = scratch.path("state/claude");
        assert_eq!(scratch.read("log").replace('~', "").replace(state.to_str().unwrap(), "STATE"), expected);
    }
}

#[test]
fn no_cloud_login_is_lent_to_a_program_that_uses_no_cloud() {
    for backend in Backend::known() {
        let scratch = Scratch::new();
        scratch.write("home/.aws/credentials", "[work]\naws_access_key_id = zebra\n");
        scratch.write("home/.config/gcloud/application_default_credentials.json", "zebra");
        let request = with(scratch.request("Hi"), &[("AWS_PROFILE", "work"), ("OPENAI_API_KEY", "made-up")]);
        let script = format!("grep -r zebra {}; echo looked", request.state.display());
        play(&scripted(backend.name(), &script), request);
        assert_eq!(scratch.read("log"), "looked\n", "{backend:?}");
    }
}
