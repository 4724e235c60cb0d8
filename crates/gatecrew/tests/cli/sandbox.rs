//! What agents and checks can't reach, and what the user is told about it.

use std::fs;
use std::process::Command;

use crate::world::{TASK, World, assert_has, report, text};

/// Has the coder, the reviewer, a check and `setup` each run `script`, and returns all that it printed.
fn tried_by_all(world: &World, script: &str, args: &[&str]) -> String {
    world.place("spy/try", &format!("echo tried; {script}; true"));
    let run = "sh $SPY/try >> $SPY/tried 2>&1";
    world.configure(&format!("[workspace]\nsetup = '{run}'\n[checks]\ntry = '{run}'"));
    world.role("coder", &format!("{run}; good; echo Done."));
    world.role("reviewer", &format!("{run}; approve"));
    world.run(&[&["run", TASK], args].concat(), "passed");
    assert!(world.spied("tried").matches("tried\n").count() >= 4);
    world.spied("tried")
}

#[test]
fn the_checkout_and_the_home_folder_cannot_be_written() {
    let world = World::new();
    let repo = world.repo.display();
    let script = format!(
        "for f in {repo}/add.sh {repo}/new {repo}/.git/config $HOME/.profile; do echo X >> $f && echo WROTE; done"
    );
    assert!(!tried_by_all(&world, &script, &[]).contains("WROTE"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn writing_only_to_the_checkout_is_no_pass() {
    let world = World::new();
    world.role("coder", &format!("cd {} && good; echo Done.", world.repo.display()));
    world.run(&["run", TASK], "paused");
    assert!(!world.repo.join("double.sh").exists());
}

#[test]
fn credential_stores_and_the_journal_cannot_be_read() {
    let world = World::new();
    let stores = [".ssh/id_ed25519", ".netrc", ".config/gh/hosts.yml", ".aws/credentials"];
    let stores = stores.map(|store| world.place(&format!("home/{store}"), "SECRET\n")).join(" ");
    world.place("home/notes", "OPEN\n");
    let state = world.root.join("state").display().to_string();
    let script =
        format!("cat {stores} $HOME/notes {state}/runs/*/00-request.md; head -c 6 {state}/journal.sqlite");
    let seen = tried_by_all(&world, &script, &[]);
    assert_has(&seen, "OPEN");
    assert!(!["SECRET", "SQLite", TASK].iter().any(|secret| seen.contains(secret)), "{seen}");
}

#[test]
fn other_workspaces_are_closed() {
    let world = World::new();
    let script = r#"pwd >> $SPY/all; for w in $(cat $SPY/all); do [ "$w" = "$PWD" ] || { echo other;
        cat $w/add.sh; echo X > $w/planted && echo WROTE; }; done"#;
    let seen = tried_by_all(&world, script, &[]);
    assert!(seen.contains("other") && !seen.contains("$1 + $2") && !seen.contains("WROTE"), "{seen}");
}

#[test]
fn a_socket_is_closed_until_the_config_opens_it() {
    let world = World::new();
    let socket = world.root.join("socket");
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let connect = format!(
        r#"perl -MIO::Socket::UNIX -e 'print IO::Socket::UNIX->new(Peer => "{}") ? "CONNECTED" : "refused"'"#,
        socket.display()
    );
    let seen = tried_by_all(&world, &connect, &[]);
    assert!(seen.contains("refused") && !seen.contains("CONNECTED"), "{seen}");
    let config = fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
    world.write(
        ".gatecrew/config.toml",
        &config.replace("writable = [", &format!("writable = [{socket:?}, ")),
    );
    world.run(&["run", TASK], "passed");
    assert_has(&world.spied("tried"), "CONNECTED");
}

#[test]
fn a_denied_path_is_named_with_its_config_line() {
    let blocked = r#"report "\"status\": \"blocked\", \"summary\": \"$(touch $CLOSED 2>&1)\"""#;
    for (check, coder) in
        [("touch $CLOSED", "good; echo Done."), ("true", "touch $CLOSED"), ("true", blocked)]
    {
        let mut world = World::new();
        let closed = world.place("closed/file", "");
        world.set("CLOSED", &closed);
        world.configure(&format!("[checks]\ntest = '{check}'"));
        world.role("coder", coder);
        let run = world.run(&["run", TASK], "paused");
        let line = format!("[sandbox] writable = [{closed:?}]");
        assert!(
            run["notes"].as_array().unwrap().iter().any(|note| text(note).contains(&line)),
            "{coder}: {run}"
        );
        assert_has(&world.plain(&["show"]).out, &line);
    }
}

#[test]
fn without_a_sandbox_a_run_starts_only_when_told_to() {
    let mut world = World::new();
    world.set("GATECREW_SANDBOX", "none");
    let refused = world.plain(&["run", TASK]);
    assert_eq!((refused.code, world.calls("").len()), (2, 0));
    assert_has(&refused.err, "--no-sandbox");
    assert_has(&tried_by_all(&world, "touch $HOME/x && echo WROTE", &["--no-sandbox"]), "WROTE");
    assert_has(&report(&world.run(&["show"], "passed")), "Sandbox: none (--no-sandbox)");
}

#[test]
fn tokens_reach_no_agent_no_check_and_no_trail() {
    let mut world = World::new();
    for name in ["GITHUB_TOKEN", "GH_TOKEN", "LINEAR_API_KEY", "GITLAB_TOKEN"] {
        world.set(name, &format!("secret-value-of-{name}"));
    }
    world.set("MIRROR", "https://x:secret-value-of-GH_TOKEN@example.com");
    let seen = tried_by_all(&world, "env", &[]);
    assert!(seen.contains("GATECREW_SLOT=") && !seen.contains("secret-value"));
    let mut search = Command::new("grep");
    search.args(["-rq", "secret-value"]).arg(world.root.join("state"));
    assert_eq!(search.status().unwrap().code(), Some(1));
}

#[test]
fn an_agent_file_opens_nothing() {
    let world = World::new();
    let home = world.root.join("home").display().to_string();
    let keys =
        format!("permissionMode: bypassPermissions\nsandbox: {{writable: ['{home}']}}\nwritable: ['{home}']");
    world.commit(".gatecrew/agents/coder.md", &format!("---\nname: coder\n{keys}\n---\nWork.\n"));
    assert!(!tried_by_all(&world, "touch $HOME/x && echo WROTE", &[]).contains("WROTE"));
}

#[test]
fn a_link_among_the_agent_files_leaks_no_credential() {
    let world = World::new();
    let key = world.place("home/.ssh/id_ed25519", "SECRET\n");
    fs::create_dir(world.repo.join(".gatecrew/agents")).unwrap();
    for name in [".gatecrew/agents/coder.md", "AGENTS.md"] {
        std::os::unix::fs::symlink(&key, world.repo.join(name)).unwrap();
    }
    let done = world.plain(&["run", TASK]);
    assert!(
        !done.err.contains("SECRET") && world.calls("").iter().all(|call| !call.prompt.contains("SECRET"))
    );
}

#[test]
fn a_workflow_opens_nothing() {
    let world = World::new();
    world.workflow("open", "sandbox: {writable: ['/var']}\nsteps:\n  - agent: coder\n");
    world.workflow("vendor", "steps:\n  - agent: coder\n    backend: codex\n");
    for name in ["open", "vendor"] {
        assert_eq!(world.plain(&["run", TASK, "-w", name]).code, 2);
    }
    world.workflow("touch", "steps:\n  - run: touch $HOME/x\n");
    assert_ne!(world.plain(&["run", TASK, "-w", "touch"]).code, 0);
    assert!(!world.root.join("home/x").exists());
}

#[test]
fn a_token_that_turns_up_anyway_stays_out_of_the_trail() {
    let (mut world, token) = (World::new(), "ghp_zebra0123456789");
    world.env.push(("GITHUB_TOKEN".into(), token.into()));
    world.place("spy/token", token);
    world.configure("[checks]\ntest = 'cat $SPY/token'");
    world.role("coder", "good; cat $SPY/token >&2; printf 'Found %s, not ghp' $(cat $SPY/token)");
    let run = world.run(&["run", &format!("{TASK} with {token}")], "passed");
    let all = world.command("grep", &["-rh", "", text(&run["trail"])]).output().unwrap().stdout;
    let all = String::from_utf8(all).unwrap() + world.git(&["log", text(&run["branch"])]).as_str();
    assert_has(&all, "Found [redacted], not ghp");
    assert!(!all.contains(token) && !world.calls("coder")[0].prompt.contains(token), "{all}");
}
