//! With the real programs, whose only way out is `server.py`.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use gatecrew_agents::{Backend, Reply, Request, call};
use gatecrew_model_server::{ModelServer, OUTPUT_TOKENS, Program, Turn};
use gatecrew_process::policy;
use serde_json::json;

use super::{FAR_OFF, claude_login, wait_until};
use crate::Scratch;
use crate::confined::{confine, mechanisms};
use crate::real::done;

/// The programs whose subscriptions have a refresh token that works once.
const ROTATING: [Program; 3] = [Program::Claude, Program::Codex, Program::OpenCode];
const CODEX_CONFIG: &str = "model = 'gpt-5.5'\nanalytics.enabled = false\n\
    features = {plugins = false, apps = false, enable_request_compression = false}\n";

struct Rig {
    backend: Backend,
    scratch: Scratch,
    model: ModelServer,
    server: Child,
    env: Vec<(String, String)>,
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

impl Rig {
    /// `None` if the programs aren't installed.
    fn new(program: Program, turns: &[Turn]) -> Option<Self> {
        let (programs, scratch, model) =
            (Program::folder()?, Scratch::new(), ModelServer::start(turns.to_vec()));
        let mut server = Command::new("python3");
        server.args(["-c", include_str!("server.py")]).arg(scratch.path("")).arg(model.url());
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (url, trusted) =
            (format!("http://127.0.0.1:{port}"), scratch.path("ca.pem").display().to_string());
        let path = format!("{}:{}:/usr/bin:/bin", scratch.path("bin").display(), programs.display());
        let env = [
            ("PATH", &*path),
            ("HTTPS_PROXY", &url),
            ("HTTP_PROXY", &url),
            ("NO_PROXY", "127.0.0.1"),
            ("NODE_EXTRA_CA_CERTS", &trusted),
            ("SSL_CERT_FILE", &trusted),
            ("npm_config_registry", &url),
            // The clouds' libraries are never to ask the machine that the tests run on for a login.
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("METADATA_SERVER_DETECTION", "none"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ];
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        scratch.write("home/.codex/config.toml", CODEX_CONFIG);
        scratch.write("home/.config/opencode/opencode.json", r#"{"$schema": "", "model": "openai/gpt-5.5"}"#);
        Some(Self { backend: Backend::named(program.name(), &[]), scratch, model, server, env })
    }

    fn set(&mut self, variables: &[(&str, &str)]) {
        self.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
    }

    /// Gives the user a subscription whose first tokens end at this time, and returns its file.
    fn subscribe(&self, expires: i64) -> &'static str {
        let claims = json!({"exp": expires, "https://api.openai.com/auth": {"chatgpt_account_id": "me"}});
        let jwt = format!("e30.{}.access-0", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        let (file, login) = match self.backend.name() {
            "claude" => ("home/.claude/.credentials.json", claude_login(0, expires)),
            "codex" => {
                let tokens = json!({"id_token": jwt, "access_token": jwt, "refresh_token": "refresh-0", "account_id": "me"});
                ("home/.codex/auth.json", json!({"tokens": tokens, "last_refresh": "2026-01-01T00:00:00Z"}))
            }
            _ => {
                let login = json!({"type": "oauth", "access": jwt, "refresh": "refresh-0", "expires": expires * 1000});
                ("home/.local/share/opencode/auth.json", json!({"openai": login}))
            }
        };
        self.scratch.write(file, &login.to_string());
        file
    }

    /// Confined as in a run, with the user's credential stores hidden.
    fn request(&self, number: usize) -> Request {
        let mut request = self.scratch.request("Mind the zebras.");
        request.env.extend(self.env.iter().map(|(name, value)| (name.into(), value.into())));
        request.state = self.scratch.path(&format!("state{number}"));
        request.log = Some(self.scratch.path(&format!("log{number}")));
        let all: Vec<_> = mechanisms().collect();
        let mut request = confine(request, all[number % all.len()]);
        request.confinement.as_mut().unwrap().hidden =
            policy::credential_stores(&self.scratch.path("home"), &request.env);
        request
    }

    fn call(&self, request: Request) -> Reply {
        let log = request.log.clone().unwrap();
        let reply = call(&self.backend, request, &mut |_| {});
        // Shown when the test fails.
        println!("{:?}: {reply:?}\n{}", self.backend, fs::read_to_string(log).unwrap_or_default());
        reply
    }

    fn assert_works(&self, number: usize) {
        assert_eq!(self.call(self.request(number)).ending, done());
    }

    fn assert_logged_in(&self, file: &str) {
        let renewals = self.scratch.read("renewals");
        assert!(renewals.contains("ok") && !renewals.contains("spent"), "{file}: {renewals}");
        assert!(self.has_newest(file), "{file}");
    }

    fn has_newest(&self, file: &str) -> bool {
        self.scratch.read(file).contains(&format!("refresh-{}", self.scratch.read("issued")))
    }

    fn install(&self, name: &str, script: &str) {
        self.scratch.write(&format!("bin/{name}"), &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.scratch.path(&format!("bin/{name}")), PermissionsExt::from_mode(0o755))
            .unwrap();
    }

    fn sign_in_to_google(&self) {
        let login = json!({"type": "authorized_user", "client_id": "me", "client_secret": "made-up", "refresh_token": "refresh-0"});
        self.scratch.write("home/.config/gcloud/application_default_credentials.json", &login.to_string());
        self.scratch.write("good", "access-");
    }
}

fn rigs(programs: &[Program], turns: &[Turn]) -> impl Iterator<Item = Rig> {
    programs.iter().filter_map(|program| Rig::new(*program, turns))
}

#[test]
fn parallel_calls_keep_an_expired_subscription() {
    for rig in rigs(&ROTATING, &[Turn::say("Done.")]) {
        let file = rig.subscribe(1);
        thread::scope(|scope| {
            for request in [0, 1].map(|number| rig.request(number)) {
                scope.spawn(|| assert_eq!(rig.call(request).ending, done()));
            }
        });
        rig.assert_logged_in(file);
        assert_eq!(rig.model.requests().len(), 2);
    }
}

#[test]
fn renewal_takes_turns_with_the_users_own_session() {
    for (program, args) in [(Program::Claude, ["-p", "Hi"]), (Program::Codex, ["debug", "models"])] {
        let Some(rig) = Rig::new(program, &[Turn::say("Done.")]) else { return };
        let file = rig.subscribe(1);
        rig.scratch.write("hold", "");
        let mut session = Command::new(Program::folder().unwrap().join(program.name()));
        session.args(args).env_clear().envs(rig.request(0).env).current_dir(rig.scratch.path("work"));
        let mut session =
            session.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the user's session renews", || rig.scratch.read("renewals") == "ok\n");
        thread::scope(|scope| {
            let running = scope.spawn(|| rig.call(rig.request(0)).ending);
            // Time for a renewal that doesn't wait its turn to spend the old token.
            thread::sleep(std::time::Duration::from_secs(3));
            fs::remove_file(rig.scratch.path("hold")).unwrap();
            assert_eq!(running.join().unwrap(), done());
        });
        session.wait().unwrap();
        // Codex has no lock to take. Of two that renew at once, the second is refused and saves nothing.
        let is_lockless = program == Program::Codex;
        assert!(rig.has_newest(file) && (is_lockless || !rig.scratch.read("renewals").contains("spent")));
    }
}

#[test]
fn a_call_whose_token_is_refused_halfway_goes_on_in_its_conversation() {
    let turns = [Turn::shell("echo okapi > ran; until [ -e go ]; do sleep 0.1; done"), Turn::say("Done.")];
    for rig in rigs(&ROTATING, &turns) {
        let file = rig.subscribe(FAR_OFF);
        let reply = thread::scope(|scope| {
            let running = scope.spawn(|| rig.call(rig.request(0)));
            wait_until("the agent works", || rig.scratch.path("work/ran").exists() || running.is_finished());
            rig.scratch.write("revoked", "");
            if rig.backend.name() == "opencode" {
                // It renews only a token that has expired.
                rig.scratch.write(file, &rig.scratch.read(file).replace(&(FAR_OFF * 1000).to_string(), "1"));
            }
            rig.scratch.write("work/go", "");
            running.join().unwrap()
        });
        assert_eq!(reply.ending, done());
        let requests = rig.model.requests();
        let last = requests.last().unwrap().to_string();
        assert!(
            requests.len() == 2 && last.contains("Mind the zebras.") && last.contains("echo okapi"),
            "{last}"
        );
        assert_eq!(reply.usage.output, Some(2 * OUTPUT_TOKENS), "{file}");
        rig.assert_logged_in(file);
    }
}

/// The test runs itself, so that there is a process to kill.
#[test]
fn a_renewal_is_saved_though_gatecrew_is_killed() {
    const CALL: &str = "GATECREW_TEST_KILLED_CALL";
    if let Ok(name) = std::env::var(CALL) {
        let folder = std::env::current_dir().unwrap();
        let mut request = Request::new("Hi", folder.join("work"), folder.join("temp"), folder.join("state"));
        request.env = std::env::vars_os().collect();
        let reply = call(&Backend::named(&name, &[]), request, &mut |_| {});
        panic!("it was not killed: {reply:?}");
    }
    for rig in rigs(&ROTATING, &[Turn::say("Done.")]) {
        let file = rig.subscribe(1);
        rig.scratch.write("hold", "");
        let mut engine = Command::new(std::env::current_exe().unwrap());
        engine.args(["--exact", thread::current().name().unwrap()]).current_dir(rig.scratch.path(""));
        engine.env_clear().envs(rig.request(0).env).env(CALL, rig.backend.name());
        let mut engine = engine.stdout(Stdio::null()).spawn().unwrap();
        wait_until("the old token is spent", || rig.scratch.read("renewals") == "ok\n");
        engine.kill().and_then(|()| engine.wait()).unwrap();
        fs::remove_file(rig.scratch.path("hold")).unwrap();
        wait_until("the new token is saved", || rig.has_newest(file));
        rig.assert_logged_in(file);
    }
}

#[test]
fn gemini_renews_its_copy_of_a_google_account() {
    let Some(rig) = Rig::new(Program::Gemini, &[Turn::say("Done.")]) else { return };
    let login = json!({"access_token": "old", "refresh_token": "refresh-0", "expiry_date": 1}).to_string();
    rig.scratch.write("home/.gemini/oauth_creds.json", &login);
    rig.scratch.write("home/.gemini/settings.json", &gemini_settings("oauth-personal"));
    rig.assert_works(0);
    assert_eq!(rig.scratch.read("home/.gemini/oauth_creds.json"), login);
}

fn gemini_settings(way: &str) -> String {
    let (security, model) = (json!({"auth": {"selectedType": way}}), json!({"name": "gemini-2.5-pro"}));
    json!({"security": security, "model": model, "privacy": {"usageStatisticsEnabled": false}}).to_string()
}

#[test]
fn a_helper_reads_what_the_sandbox_hides_and_is_asked_again_after_a_refusal() {
    let helper = "head -1 ~/.password-store/keys; sed -i.old 1d ~/.password-store/keys";
    let codex = format!(
        "model_provider = 'mine'\n{CODEX_CONFIG}[model_providers.mine]\nname = 'mine'\n\
         base_url = 'https://gate.openai.com/v1'\nauth = {{command = 'sh', args = ['-c', '{helper}']}}\n"
    );
    for rig in rigs(&[Program::Claude, Program::Codex], &[Turn::say("Done.")]) {
        rig.scratch.write("home/.password-store/keys", "first-key\nsecond-key\n");
        rig.scratch.write("home/.claude/settings.json", &json!({"apiKeyHelper": helper}).to_string());
        rig.scratch.write("home/.codex/config.toml", &codex);
        for (number, key) in ["first-key", "first-key", "second-key"].into_iter().enumerate() {
            rig.scratch.write("good", key);
            rig.assert_works(number);
        }
    }
}

#[test]
fn bedrock_takes_every_kind_of_profile() {
    let keys = r#"{"Version": 1, "AccessKeyId": "GOODKEY", "SecretAccessKey": "made-up", "SessionToken": "made-up"}"#;
    let config = "[default]\naws_access_key_id = GOODKEY\naws_secret_access_key = made-up\n\
        [profile vault]\ncredential_process = cat ~/.aws/keys\n[profile sso]\nsso_session = work\n\
        [profile old]\naws_access_key_id = OLD\naws_secret_access_key = made-up\n";
    let export = json!({"awsCredentialExport": r#"echo "{\"Credentials\": $(cat ~/.aws/keys)}""#});
    let refresh = json!({"awsAuthRefresh": "sed -i.old s/OLD/GOODKEY/ ~/.aws/config"});
    let cases =
        [("default", json!({})), ("vault", json!({})), ("sso", json!({})), ("old", export), ("old", refresh)];
    for (number, (profile, mut settings)) in cases.into_iter().enumerate() {
        let Some(rig) = Rig::new(Program::Claude, &[Turn::say("Done.")]) else { return };
        let file = rig.scratch.path("home/.aws/config");
        settings["env"] = json!({
            "CLAUDE_CODE_USE_BEDROCK": 1, "AWS_REGION": "us-east-1", "AWS_PROFILE": profile, "AWS_CONFIG_FILE": file,
        });
        rig.scratch.write("home/.claude/settings.json", &settings.to_string());
        rig.scratch.write("home/.aws/config", config);
        rig.scratch.write("home/.aws/keys", keys);
        rig.install(
            "aws",
            r#"[ "$*" = "configure export-credentials --format=process --profile=sso" ] && cat ~/.aws/keys"#,
        );
        rig.scratch.write("good", "GOODKEY");
        rig.assert_works(number);
    }
}

#[test]
fn vertex_takes_the_default_credentials() {
    for (number, mut rig) in rigs(&[Program::Claude, Program::Gemini], &[Turn::say("Done.")]).enumerate() {
        rig.sign_in_to_google();
        rig.scratch.write("home/.gemini/settings.json", &gemini_settings("vertex-ai"));
        rig.set(&[("CLAUDE_CODE_USE_VERTEX", "1"), ("ANTHROPIC_VERTEX_PROJECT_ID", "made-up")]);
        rig.set(&[("GOOGLE_CLOUD_PROJECT", "made-up"), ("GOOGLE_CLOUD_LOCATION", "us-east5")]);
        rig.set(&[("CLOUD_ML_REGION", "us-east5")]);
        rig.assert_works(number);
    }
}
