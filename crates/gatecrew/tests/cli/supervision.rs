//! Agent programs and checks that hang, linger, flood or leave children behind.

use std::fs;
use std::process::Stdio;

use crate::world::{TASK, World, assert_has, finish, text};

#[test]
fn a_silent_call_and_an_endless_one_each_use_an_attempt_and_keep_their_files() {
    for (limit, hang) in [
        ("idle_timeout = '2s'", "sleep 600"),
        ("call_timeout = '3s'", "while :; do echo on; sleep 0.1; done"),
    ] {
        let world = World::new();
        world.configure(&format!("[limits]\n{limit}"));
        world.role(
            "coder",
            &format!("if [ $n = 1 ]; then echo early > early.txt; {hang}; fi; good; echo Done."),
        );
        let run = world.run(&["run", TASK], "passed");
        assert_eq!((world.attempts("coder"), world.file(&run, "early.txt")), (vec![1, 2], "early\n".into()));
        world.nothing_is_left();
    }
}

#[test]
fn a_check_that_hangs_is_red() {
    let world = World::new();
    world.configure("[limits]\ncall_timeout = '3s'\n[checks]\ntest = 'test ! -e hang || sleep 600'");
    world.role("coder", "good; if [ $n = 1 ]; then touch hang; else rm hang; fi; echo Done.");
    world.run(&["run", TASK], "passed");
    assert_has(&world.calls("coder")[1].prompt, "call_timeout");
}

#[test]
fn a_program_that_lingers_after_its_report_is_ended_and_the_report_kept() {
    let world = World::new();
    world.role("reviewer", "approve; sleep 600");
    assert_eq!(world.run(&["run", TASK], "passed")["calls"], 2);
    world.nothing_is_left();
}

#[test]
fn children_end_with_their_call_and_no_other_process_does() {
    let detached = r#"sleep 600 & perl -MPOSIX -e "fork and exit; setsid; sleep 600""#;
    for flags in [&[][..], &["--no-sandbox"]] {
        let world = World::new();
        let mut bystander = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        world.configure(&format!("[checks]\ntest = '{detached}'"));
        world.role("coder", &format!("{detached}; good; echo Done."));
        let done = world.plain(&[&["run", TASK], flags].concat());
        let untouched = bystander.try_wait().unwrap().is_none();
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
        assert_eq!((done.code, untouched), (0, true), "{done:#?}");
        world.nothing_is_left();
    }
}

#[test]
fn a_large_prompt_may_go_unread_and_our_stdin_is_not_passed_on() {
    let world = World::new();
    world.place("spy/agent.sh", r#"echo x > made; echo '{"verdict": "approve"}'"#);
    world.configure("[checks]\ntest = 'test -z \"$(cat)\"'");
    let task = world.place("task.md", &"A long task.\n".repeat(100_000));
    let mut engine = world.gatecrew(&["run", "-f", &task]).stdin(Stdio::piped()).spawn().unwrap();
    let _open = engine.stdin.take();
    let done = finish(engine);
    assert_eq!(done.code, 0, "{done:#?}");
}

#[test]
fn a_huge_line_and_stray_bytes_do_not_hide_the_report() {
    let world = World::new();
    world.role("reviewer", r"head -c 30000000 /dev/zero | tr '\0' x; printf '\377\376\n'; approve");
    assert_eq!(world.run(&["run", TASK], "passed")["calls"], 2);
}

#[test]
fn of_a_flooding_check_the_author_gets_the_failure_and_a_readable_log() {
    let world = World::new();
    let noise = "yes fine | head -c 1500000";
    world.place(
        "spy/check",
        &format!("test ! -e red && exit; {noise}; echo 'FAILED: the needle'; {noise}; false"),
    );
    world.configure("[checks]\ntest = 'sh $SPY/check'");
    let read_log = r#"for f in $(grep -o '/[^ `]*/blobs/[^ `]*[0-9a-f]' $spy/call-$call/prompt); do wc -c < $f; done > $SPY/size"#;
    world.role(
        "coder",
        &format!("good; if [ $n = 1 ]; then touch red; else rm red; {read_log}; fi; echo Done."),
    );
    world.run(&["run", TASK], "passed");
    let prompt = &world.calls("coder")[1].prompt;
    assert!(prompt.contains("FAILED: the needle") && prompt.len() < 50_000);
    assert_has(&world.spied("size"), "3000019");
}

#[test]
fn a_call_that_exits_non_zero_has_failed_whatever_it_printed() {
    let world = World::new();
    world.role("reviewer", "approve; echo Out of cheese >&2; exit 1");
    assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), "Out of cheese");
    assert_eq!(world.attempts("reviewer"), [1, 2, 3]);
}

#[test]
fn a_run_goes_on_when_nobody_reads_its_output() {
    let world = World::new();
    for args in [&["run", TASK][..], &["show"], &["show", "--json"], &["log"], &["diff"], &["runs"], &["gc"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = world.gatecrew(args).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(0), "{args:?}");
    }
    assert!(fs::exists(text(&world.run(&["show"], "passed")["trail"])).unwrap());
}
