use std::time::Duration;

use gatecrew_plan::{Check, Config, Detected, Limits, Overrides, Tracker, TrackerKind};

use crate::project::{CONFIG, Project, USER_CONFIG, assert_problems, brief, check};

pub const FULL: &str = r#"
backend = "mine"
fallback = ["codex"]
notify = "say done"

[backends.mine]
command = ["python3", "~/agent.py"]
writable = ["~/state"]

[roles.reviewer]
backend = "codex"
model = "large"

[checks]
types = "mypy"
e2e = { run = "make e2e", final = true, junit = "out/*.xml" }
build = "make"

[services.my-db]
run = "serve"
ready = "ask"
timeout = "5s"

[services.app]
run = "start"

[workspace]
setup = "npm ci"
teardown = "dropdb app"
copy = [".env"]

[sandbox]
writable = ["/srv/cache"]
readable = ["~/.aws"]

[limits]
parallel = 2
calls = 30
usd = 25
disk_gb = 0.5
call_timeout = "1h30m"
idle_timeout = "500ms"
max_wait = "0s"
mutation = "1d"

[tracker]
kind = "github"
url = "https://forge.example/api"

[cluster]
temporal = "queue.example:7233"
git = "ssh://host/exchange.git"
"#;

#[test]
fn every_key_is_read() {
    let project = Project::new().with(CONFIG, FULL);
    let settings = project.settings().unwrap();
    assert_eq!((settings.backend.as_str(), settings.notify.as_deref()), ("mine", Some("say done")));
    assert_eq!(settings.fallback, ["codex"]);
    assert_eq!(settings.backends["mine"].command, ["python3", "/home/me/agent.py"]);
    assert_eq!(settings.backends["mine"].writable, ["/home/me/state"]);
    let e2e = Check { is_final: true, junit: Some("out/*.xml".into()), ..check("e2e", "make e2e") };
    assert_eq!(settings.checks, [check("types", "mypy"), e2e, check("build", "make")]);
    assert!(!settings.checks_detected);
    let [db, app] = &settings.services[..] else { panic!("{:?}", settings.services) };
    assert_eq!((&*db.variable(), db.ready.as_deref(), db.timeout.as_secs()), ("MY_DB_PORT", Some("ask"), 5));
    assert_eq!((&*app.run, app.ready.as_deref(), app.timeout.as_secs()), ("start", None, 120));
    assert_eq!(settings.workspace.setup.unwrap(), "npm ci");
    assert_eq!(settings.workspace.teardown.unwrap(), "dropdb app");
    assert_eq!(settings.workspace.copy, [".env"]);
    assert_eq!([settings.sandbox.writable, settings.sandbox.readable], [["/srv/cache"], ["/home/me/.aws"]]);
    let limits = Limits {
        parallel: 2,
        calls: 30,
        usd: Some(25.0),
        call_timeout: Duration::from_mins(90),
        idle_timeout: Duration::from_millis(500),
        max_wait: Duration::ZERO,
        mutation: Duration::from_hours(24),
        disk_gb: 0.5,
    };
    assert_eq!(settings.limits, limits);
    let config = project.config().unwrap();
    assert_eq!(config.tracker().unwrap().kind, Some(TrackerKind::Github));
    assert_eq!(settings.cluster.unwrap().temporal, "queue.example:7233");
    let reviewer = &project.plan("build").unwrap().roles["reviewer"];
    assert_eq!((reviewer.backend.as_deref(), reviewer.model.as_deref()), (Some("codex"), Some("large")));
}

#[test]
fn detection_counts_only_where_the_config_is_silent() {
    let silent = Project::new().settings().unwrap();
    assert_eq!((silent.backend.as_str(), silent.checks.len(), silent.checks_detected), ("claude", 2, true));
    assert_eq!((silent.workspace.setup.as_deref(), silent.limits), (Some("uv sync"), Limits::default()));

    let none = Project::new().with(CONFIG, "[checks]\n[workspace]\nsetup = ''").settings().unwrap();
    assert_eq!((none.checks, none.checks_detected, none.workspace.setup), (vec![], false, None));

    let problem =
        Config::default().settings(Detected::default(), &Overrides::default(), &["claude"]).unwrap_err();
    assert_eq!(problem.message, "no agent program was found");
}

#[test]
fn the_project_overlays_the_user_key_by_key_but_replaces_the_checks() {
    let over = "[limits]\nusd = 0.5\n[checks]\ntest = 'go test'\n[roles.reviewer]\nmodel = 'small'\n\
                [backends.mine]\nwritable = ['/b']\n[sandbox]\nwritable = ['/a', '/srv/cache']\n[tracker]\nkind = 'linear'";
    let project = Project::new().with(USER_CONFIG, FULL).with(CONFIG, over);
    let plan = project.plan("build").unwrap();
    assert_eq!((plan.settings.limits.usd, plan.settings.limits.calls), (Some(0.5), 30));
    assert_eq!(plan.settings.checks, [check("test", "go test")]);
    let mine = &plan.settings.backends["mine"];
    assert_eq!((mine.command.len(), mine.writable.len()), (2, 2));
    assert_eq!(plan.settings.sandbox.writable, ["/srv/cache", "/a"]);
    let reviewer = &plan.roles["reviewer"];
    assert_eq!((reviewer.backend.as_deref(), reviewer.model.as_deref()), (Some("codex"), Some("small")));
    let tracker = Tracker { kind: Some(TrackerKind::Linear), ..Tracker::default() };
    assert_eq!(project.config().unwrap().tracker(), Some(&tracker));
}

#[test]
fn flags_win_and_are_checked() {
    let with = |overrides| Project { overrides, ..Project::new().with(CONFIG, FULL) }.settings();
    let none = Overrides::default;
    let settings = with(Overrides {
        backend: Some("claude".into()),
        parallel: Some(9),
        max_calls: Some(7),
        max_usd: Some(1.5),
        skip_checks: vec!["e2e".into()],
        candidates: None,
    })
    .unwrap();
    assert_eq!((settings.backend.as_str(), settings.checks.len()), ("claude", 2));
    assert_eq!((settings.limits.parallel, settings.limits.calls, settings.limits.usd), (9, 7, Some(1.5)));
    assert_eq!(settings.skipped_checks, ["e2e"]);

    for (overrides, expected) in [
        (
            Overrides { backend: Some("cluade".into()), ..none() },
            r#"unknown backend "cluade"; did you mean "claude"?"#,
        ),
        (
            Overrides { skip_checks: vec!["x".into()], ..none() },
            r#"unknown check "x"; expected one of: types, e2e, build"#,
        ),
        (Overrides { parallel: Some(0), ..none() }, "--parallel: the limit must be from 1 to 4294967295"),
        (Overrides { max_usd: Some(f64::NAN), ..none() }, "--max-usd: the limit must be a number above 0"),
    ] {
        assert_eq!(brief(&with(overrides).unwrap_err()), expected);
    }
}

#[test]
fn mistakes_name_their_line() {
    let cases = [
        ("\nbackned = 'x'", r#"2: unknown key "backned"; did you mean "backend"?"#),
        ("[limit]", r#"1: unknown key "limit"; did you mean "limits"?"#),
        (
            "[sandbox]\nzebras = 1",
            r#"2: unknown key "zebras"; expected one of: writable, readable, network, env"#,
        ),
        ("[checks]\na = { run = 'x', finl = true }", r#"2: unknown key "finl"; did you mean "final"?"#),
        ("[checks]\na = 'x'\na = 'y'", "3: duplicate key"),
        ("[checks]\na = ' '", r#"2: check "a" has no command; give it one, or remove it"#),
        (
            "[checks]\nall = 'x'",
            r#"2: a check can't be named "all"; `check: all` in a workflow means every check"#,
        ),
        ("[services.db]\nrun = 'x'\nredy = 'y'", r#"3: unknown key "redy"; did you mean "ready"?"#),
        ("[services.db]\nrun = ''", r#"1: service "db" has no command; give it one, or remove it"#),
        (
            "[services]\na-b.run = 'x'\nA_b.run = 'y'",
            "3: two services would have the variable A_B_PORT; rename one",
        ),
        (
            "[services.'my db']\nrun = 'x'",
            r#"1: the service's name "my db" can't be part of a variable's; start it with a letter, and use only letters, digits, - and _"#,
        ),
        ("[tracker]\nkind = 'Linear'", r#"2: unknown value "Linear"; did you mean "linear"?"#),
        ("\nbackend = 'codx'", r#"2: unknown backend "codx"; did you mean "codex"?"#),
        ("fallback = [\n'codex',\n'zed']", r#"3: unknown backend "zed"; expected one of: claude, codex"#),
        ("[roles.coder]\nbackend = 'codx'", r#"2: unknown backend "codx"; did you mean "codex"?"#),
        ("\n[roles.reviwer]\nmodel = 'x'", r#"2: unknown role "reviwer"; did you mean "reviewer"?"#),
        (
            "\n[backends.mine]",
            r#"2: backend "mine" has no command; add command = ["program", "argument"], or name one of: claude, codex"#,
        ),
        ("[limits]\ncalls = -1", "2: the limit must be from 1 to 4294967295"),
        ("[limits]\nusd = nan", "2: the limit must be a number above 0"),
        ("[limits]\nusd = 0", "2: the limit must be a number above 0"),
        ("[limits]\ncall_timeout = '0s'", "2: the limit must be longer than 0"),
        ("[limits]\nmax_wait = '-3s'", "2: the limit can't be negative"),
        ("[limits]\nmax_wait = '9000h'", "2: the limit can't be longer than 365 days"),
        ("[limits]\nmutation = 60", r#"2: expected a duration such as "90s", "60m" or "1h30m""#),
        ("[workspace]\ncopy = ['../key']", r#"2: "../key" is not a path inside the project"#),
        ("[sandbox]\nwritable = ['out']", r#"2: "out" is not an absolute path; start it with / or ~/"#),
        (r#"notify = "a\u202eb""#, r"a value holds the control character '\u{202e}'"),
    ];
    assert_problems(&cases, |text| Project::new().with(CONFIG, text).plan("build"));
}

#[test]
fn the_users_config_may_name_the_roles_of_other_projects() {
    assert!(Project::new().with(USER_CONFIG, "[roles.elsewhere]\nmodel = 'x'").plan("build").is_ok());
}

#[test]
fn files_that_are_not_utf8_text_are_refused_with_the_cause() {
    for (bytes, expected) in [
        (b"\xff\xfea\0".to_vec(), "the file is UTF-16; save it as UTF-8"),
        (b"a\0=\0".to_vec(), "the file holds NUL bytes, so it is UTF-16 or not text; save it as UTF-8"),
        (b"\n# caf\xe9".to_vec(), "line 2 is not valid UTF-8; save it as UTF-8"),
        (vec![b'\n'; (1 << 20) + 1], "the file is larger than 1 MiB"),
    ] {
        let problem = Project::new().with(CONFIG, bytes).config().unwrap_err();
        assert_eq!(
            (problem.file.as_deref(), brief(&problem).as_str()),
            (Some(".gatecrew/config.toml"), expected)
        );
    }
    let folder = Project::new().with(&format!("{CONFIG}/x"), "").config().unwrap_err();
    assert_eq!(folder.to_string(), ".gatecrew/config.toml: can't be read: not a regular file");
    assert!(Project::new().with(CONFIG, format!("a = {}", "[".repeat(100_000))).config().is_err());
}

#[test]
fn guarded_text_depends_on_the_projects_guarded_values_alone() {
    let guarded = |text| {
        Project::new().with(USER_CONFIG, FULL).with(CONFIG, text).config().unwrap().guarded().to_owned()
    };
    let expected = r#"notify = "say done"

[backends.mine]
command = ["python3", "~/agent.py"]
writable = ["~/state"]

[cluster]
git = "ssh://host/exchange.git"
temporal = "queue.example:7233"

[sandbox]
readable = ["~/.aws"]
writable = ["/srv/cache"]

[tracker]
url = "https://forge.example/api"

[workspace]
copy = [".env"]
"#;
    assert_eq!(guarded(FULL), expected);
    assert_eq!(
        guarded("backend = 'codex'\n[sandbox]\n[tracker]\nkind = 'linear'\n[workspace]\nsetup = 'x'"),
        ""
    );
    assert_eq!(
        guarded("sandbox = { writable = ['/a'] } # why"),
        guarded("[sandbox]\nwritable = [\n\"/a\",\n]")
    );
    assert!(guarded("tracker = ['linear', 'https://other.example']").contains("other.example"));
}
