//! `[services]`: started for each workspace in use, awaited, logged and ended.

use std::fs;
use std::io::read_to_string;
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::live::HOLD;
use crate::place::under_each_mechanism;
use crate::world::{TASK, World, assert_has, finish, report, text};

/// Answers each connection with its workspace's path. The spy folder in its command line lets a test find it.
const SERVER: &str = r#"use IO::Socket::INET; $| = 1; mkdir "data"; open LOCK, ">data/lock";
$server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ENV{PORT}", Listen => 5, ReuseAddr => 1) or die;
print "serving\n"; while ($client = $server->accept) { print $client $ENV{PWD}; close $client }"#;
const CLIENT: &str = r#"use IO::Socket::INET; $server = IO::Socket::INET->new("127.0.0.1:$ENV{MY_WEB_PORT}") or die;
<$server> eq $ENV{PWD} or die"#;

fn serve(world: &World, more: &str) {
    let (server, client) = (world.place("spy/server", SERVER), world.place("spy/client", CLIENT));
    world.configure(&format!(
        "[checks]\nask = 'perl {client}'\n[services.my-web]\nrun = 'perl {server}'\n{more}"
    ));
}

#[test]
fn each_workspace_has_its_own_service() {
    for world in under_each_mechanism() {
        serve(&world, "");
        world.role("coder", "perl $SPY/client && good; echo Done.");
        world.role("reviewer", "perl $SPY/client && approve");
        let run = world.run(&["run", TASK], "passed");
        assert_eq!(world.files(&run), [".gatecrew/config.toml", ".gitignore", "add.sh", "double.sh"]);
        assert_has(&world.calls("coder")[0].prompt, "$MY_WEB_PORT holds that port");
        let log = Path::new(text(&run["trail"])).join("details/coder.r1.a1.service-my-web.log");
        assert_eq!(fs::read_to_string(log).unwrap(), "serving\n");
        world.nothing_is_left();
    }
}

#[test]
fn a_service_does_not_outlive_a_killed_engine() {
    for world in under_each_mechanism() {
        serve(&world, "ready = 'perl $SPY/client'");
        world.role("coder", &format!("good; {HOLD}; echo Done."));
        world.crash(world.hold(&["run", TASK]));
        world.let_go();
        assert!(!world.files(&world.run(&["resume"], "passed")).contains(&"data/lock".to_owned()));
    }
}

#[test]
fn a_service_that_cannot_start_is_a_failed_setup() {
    for (service, cause) in [
        (
            "run = 'echo no licence; exit 3'",
            "no licence\nThe service db exited with status 3 before it was ready.",
        ),
        ("run = 'sleep 600 &'", "must stay in the foreground"),
        ("run = 'sleep 600'\nready = 'false'\ntimeout = '50ms'", "`false` kept failing"),
        ("run = 'mkdir ~/db'", "to open it, create it and set [sandbox] writable"),
    ] {
        let world = World::new();
        world.configure(&format!("[checks]\nany = 'true'\n[services.db]\n{service}"));
        assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), cause);
        assert!(world.calls("").is_empty());
    }
}

#[test]
fn a_red_check_tells_of_a_service_that_has_ended() {
    let world = World::new();
    let service =
        "run = 'until [ -e $TMPDIR/quit ]; do sleep 0.01; done; echo out of memory; exit 9'\nready = 'true'";
    world.configure(&format!("[checks]\nend = 'sh $SPY/end'\n[services.db]\n{service}"));
    // The check ends the service, and waits for the engine to have reaped it.
    world.place("spy/end", "[ -e double.sh ] || exit 0; touch $TMPDIR/quit; sleep 0.5; false");
    world.role("coder", "good $n; echo Done.");
    world.run(&["run", TASK], "paused");
    let prompts: String = world.calls("coder").into_iter().map(|call| call.prompt).collect();
    assert_has(&prompts, "The service db exited with status 9 meanwhile:\nout of memory");
}

#[test]
#[ignore = "needs PostgreSQL: PATH=$(.ci/install-toolchains):$PATH"]
fn with_real_postgresql() {
    for world in under_each_mechanism() {
        // It fails in a database that anybody else has used.
        world
            .place("spy/sql", "psql -h 127.0.0.1 -p $DB_PORT -d postgres -c 'create table herd (name text)'");
        world.configure(
            "[checks]\nsql = 'sh $SPY/sql'\n[workspace]\nsetup = 'initdb --no-sync -D .pgdata'\n[services.db]\n\
             run = 'postgres -D .pgdata -p $PORT -k $TMPDIR'\nready = 'pg_isready -h 127.0.0.1 -p $PORT'",
        );
        world.role("coder", "sh $SPY/sql >&2 && good; echo Done.");
        world.role("reviewer", "sh $SPY/sql >&2 && [ -z \"$(git ls-files .pgdata)\" ] && approve");
        let binary = world.root.join("gatecrew");
        assert!(
            Command::new("cp").arg(env!("CARGO_BIN_EXE_gatecrew")).arg(&binary).status().unwrap().success()
        );
        let mut run = world.command(binary.to_str().unwrap(), &["run", TASK, "--json"]);
        // PostgreSQL refuses to run as root.
        if rustix::process::geteuid().is_root() {
            assert!(
                Command::new("chown")
                    .args(["-R", "65534:65534"])
                    .arg(&world.root)
                    .status()
                    .unwrap()
                    .success()
            );
            run.uid(65534).gid(65534);
        }
        let done = finish(run.spawn().unwrap());
        assert_eq!((done.code, world.roles()), (0, vec!["coder".into(), "reviewer".into()]), "{done:#?}");
        world.nothing_is_left();
    }
}

#[test]
fn a_manual_test_finds_the_app_running_until_it_is_answered() {
    for world in under_each_mechanism() {
        serve(&world, "");
        world.workflow("tried", "steps:\n  - agent: coder\n  - ask: Does it work?\n    manual: true\n");
        let paused = world.plain(&["run", TASK, "-w", "tried", "--yes"]);
        let line = paused.err.lines().find(|line| line.starts_with("my-web: ")).expect(&paused.err);
        let address = line.trim_start_matches("my-web: http://");
        assert!(read_to_string(TcpStream::connect(address).unwrap()).unwrap().starts_with('/'));
        assert_eq!(world.plain(&["try"]).out.trim(), line);
        world.run(&["answer", "--approve"], "passed");
        world.nothing_is_left();
    }
    let world = World::new();
    world.run(&["run", TASK], "passed");
    assert_has(&world.plain(&["try"]).err, "no services");
}

#[test]
fn what_an_agent_keeps_as_evidence_is_in_the_trail_without_links_or_secrets() {
    for mut world in under_each_mechanism() {
        world.set("OPENAI_API_KEY", "hush-hush-okapi");
        let private = world.place("home/.ssh/id_rsa", "private");
        let keeps = format!(
            "echo $OPENAI_API_KEY broke >console.log; mkdir 'a b'; printf x >'a b/c.png'; ln -s {private} key; mkfifo pipe"
        );
        world.role("coder", &format!("good; cd $GATECREW_EVIDENCE; {keeps}; echo Done."));
        world.role(
            "reviewer",
            &format!("rmdir $GATECREW_EVIDENCE && ln -s $(dirname {private}) $GATECREW_EVIDENCE && approve"),
        );
        let run = world.run(&["run", TASK], "passed");
        let kept: Vec<_> = run["evidence"]
            .as_array()
            .unwrap()
            .iter()
            .map(|path| fs::read_to_string(text(path)).unwrap())
            .collect();
        assert!(
            kept.len() == 2 && kept[0] == "x" && kept[1].ends_with(" broke\n") && !kept[1].contains("okapi"),
            "{kept:?}"
        );
        assert_has(&report(&run), "evidence/coder-v1/console.log");
        assert!(!world.files(&run).contains(&"console.log".into()));
    }
}

#[test]
fn a_reviewers_services_start_while_the_work_is_checked() {
    let world = World::new();
    let (server, client) = (world.place("spy/server", SERVER), world.place("spy/client", CLIENT));
    // The check ends only once a second service, which is not the author's, has seen the work.
    let check = "[ ! -e double.sh ] || until [ $(wc -l <$SPY/starts) -ge 2 ]; do sleep 0.05; done";
    let run =
        format!("! grep -qs true-work double.sh || echo $GATECREW_SLOT >>$SPY/starts; exec perl {server}");
    world.configure(&format!("[checks]\nwait = '{check}'\n[services.my-web]\nrun = '{run}'"));
    world.place("spy/starts", "");
    world.role("coder", "good true-work; echo Done.");
    world.role(
        "reviewer",
        &format!("perl {client} && [ $(grep -cx $GATECREW_SLOT $SPY/starts) = 1 ] && approve"),
    );
    world.run(&["run", TASK], "passed");
    world.nothing_is_left();
}
