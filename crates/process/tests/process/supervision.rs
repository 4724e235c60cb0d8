use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use gatecrew_process::{Capture, Deadlines, Error, Exit, Flow, Job, Stop, Stream, run};

use crate::world::{self, World, finish};

const SHORT: Duration = Duration::from_millis(200);

/// Leaves a process in a session of its own, two forks away, that ignores TERM and holds the pipes and a lock.
const DETACH: &str = r#"mkfifo up; perl -MPOSIX -e 'fork and exit; setsid; fork and exit; $SIG{TERM} = "IGNORE";
    open L, ">lock"; flock L, 2; open U, ">up"; close U; sleep 600'; cat up; echo detached"#;

fn lock(world: &World) -> File {
    File::open(world.work().join("lock")).unwrap()
}

/// Answers the first output with `flow`.
fn answer(job: Job, flow: Flow) -> (Exit, String) {
    let (mut flow, mut output) = (Some(flow), Capture::new(1000, 0));
    let mut watcher = |_: Stream, bytes: &[u8]| {
        output.push(bytes);
        flow.take().unwrap_or(Flow::Continue)
    };
    (run(job, &mut watcher).unwrap(), output.text())
}

#[test]
fn streams_and_exits_are_reported() {
    for world in world::all() {
        let mut seen = Vec::new();
        let job = Job { stdin: b"in".to_vec(), ..world.job("cat; printf err >/dev/stderr; exit 7") };
        let exit = run(job, &mut |stream: Stream, bytes: &[u8]| {
            seen.push((stream, bytes.to_vec()));
            Flow::Continue
        });
        assert_eq!(exit.unwrap(), Exit::Code(7));
        seen.sort_by_key(|(stream, _)| *stream == Stream::Stderr);
        assert_eq!(seen, [(Stream::Stdout, b"in".to_vec()), (Stream::Stderr, b"err".to_vec())]);
        assert_eq!(finish(world.job("kill -PIPE $$")).0, Exit::Signal(libc::SIGPIPE));
    }
}

#[test]
fn nothing_is_inherited() {
    for world in world::all() {
        let env = [("A", "old"), ("A", "a b")].map(|(name, value)| (name.into(), value.into())).to_vec();
        assert_eq!(finish(Job { program: "env".into(), args: vec![], env, ..world.job("") }).1, "A=a b\n");
        assert_eq!(world.prints("ls /dev/fd/").lines().take(5).collect::<String>(), "0123");
        world.refuses("cat /dev/tty");
    }
}

#[test]
fn failures_to_start_are_typed() {
    for world in world::all() {
        let error = |job| run(job, &mut Capture::new(0, 0)).unwrap_err();
        let program = |name: &str| Job { program: name.into(), ..world.job("") };
        world.write("state/pool/work/text", "");
        assert!(matches!(error(program("no-such-program")), Error::NotFound { .. }));
        assert!(matches!(error(program("./absent")), Error::NotFound { .. }));
        assert!(matches!(error(program("./text")), Error::Start { .. }));
        assert!(matches!(error(world.job("a\0b")), Error::Start { .. }));
        assert!(matches!(
            error(Job { cwd: world.root.join("absent"), ..world.job("") }),
            Error::Folder { .. }
        ));
    }
}

#[test]
fn large_input_never_blocks() {
    for world in world::all() {
        let fed = |script| finish(Job { stdin: vec![b'x'; 4 << 20], ..world.job(script) });
        assert_eq!(fed("echo unread"), (Exit::Code(0), "unread\n".into()));
        assert_eq!(fed("exec <&-; echo closed"), (Exit::Code(0), "closed\n".into()));
        assert!(fed("cat").1.ends_with("x\n[3145728 bytes left out]\n"));
    }
}

#[test]
fn a_protocol_talks_on_stdin_until_it_is_finished() {
    let world = World::new(None);
    let mut job = world.job("echo ready; read word; echo $word; cat; exit 4");
    job.keep_stdin_open = true;
    job.deadlines.grace = Duration::MAX;
    let mut watcher = |_: Stream, bytes: &[u8]| match bytes {
        b"ready\n" => Flow::Send(b"done\n".to_vec()),
        b"done\n" => Flow::Finished,
        _ => Flow::Abort,
    };
    assert_eq!(run(job, &mut watcher).unwrap(), Exit::Code(4));
}

#[test]
fn each_deadline_has_its_exit() {
    for world in world::all() {
        let job = |deadlines| Job { deadlines, ..world.job("echo result; sleep 600") };
        let none = Deadlines::default();
        assert_eq!(finish(job(Deadlines { total: SHORT, ..none })).0, Exit::TimedOut);
        assert_eq!(finish(job(Deadlines { idle: Some(SHORT), ..none })).0, Exit::Idle);
        let lingering = job(Deadlines { grace: Duration::ZERO, ..none });
        assert_eq!(answer(lingering, Flow::Finished), (Exit::Lingered, "result\n".into()));
        assert_eq!(answer(job(none), Flow::Abort).0, Exit::Aborted);
        assert_eq!(answer(world.job("echo over"), Flow::Abort).0, Exit::Aborted);
    }
}

#[test]
fn a_silent_job_with_a_busy_descendant_is_not_idle() {
    for world in world::all() {
        let deadlines = Deadlines { total: SHORT * 7, idle: Some(SHORT * 5), grace: SHORT };
        assert_eq!(
            finish(Job { deadlines, ..world.job("sh -c 'while :; do :; done' & wait") }).0,
            Exit::TimedOut
        );
    }
}

#[test]
fn children_may_clean_up_before_the_kill() {
    for world in world::all() {
        let job = world.job(r#"perl -e '$| = 1; $SIG{TERM} = sub { print "clean\n"; exit }; print "up\n"; sleep 1 while 1' & wait"#);
        assert_eq!(answer(job, Flow::Abort), (Exit::Aborted, "up\nclean\n".into()));
    }
}

#[test]
fn a_stop_reaches_its_children_and_not_its_parent() {
    let (world, parent) = (World::new(None), Stop::new());
    parent.child().fire();
    assert!(parent.sleep(Duration::ZERO));
    let sleeper = parent.child();
    let sleeping = std::thread::spawn(move || sleeper.sleep(Duration::MAX));
    let job = Job { stop: parent.child().child(), ..world.job("echo up; sleep 600") };
    let exit = run(job, &mut |_: Stream, _: &[u8]| {
        parent.fire();
        Flow::Continue
    });
    assert_eq!(exit.unwrap(), Exit::Stopped);
    assert!(!sleeping.join().unwrap());
    assert_eq!(
        finish(Job { stop: parent.child(), ..world.job("echo late") }),
        (Exit::Stopped, String::new())
    );
}

#[test]
fn many_threads_run_jobs_at_once() {
    for world in &world::all() {
        std::thread::scope(|scope| {
            for thread in 0..8 {
                scope.spawn(move || {
                    for round in 0..10 {
                        let text = format!("{thread} {round}");
                        let job = Job { stdin: text.clone().into(), ..world.job("cat") };
                        assert_eq!(finish(job), (Exit::Code(0), text));
                    }
                });
            }
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_detached_descendant_ends_with_the_job_and_no_other_process_does() {
    let mut bystander = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    for world in world::all() {
        assert_eq!(world.prints(DETACH), "detached\n");
        lock(&world).try_lock().unwrap();
    }
    assert!(bystander.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_that_ignores_term_is_killed() {
    std::thread::scope(|scope| {
        for world in world::all() {
            scope.spawn(move || {
                let job = world.job(&format!("trap '' TERM; {DETACH}; sleep 600"));
                assert_eq!(answer(job, Flow::Abort).0, Exit::Aborted);
                lock(&world).try_lock().unwrap();
            });
        }
    });
}

/// The test starts itself again, to have an engine to kill.
#[cfg(target_os = "linux")]
#[test]
fn nothing_outlives_a_killed_engine() {
    if let Some(work) = std::env::var_os("ENGINE_WORK") {
        let mut world = world::all().remove(std::env::var("ENGINE_WORLD").unwrap().parse().unwrap());
        world.confinement.iter_mut().for_each(|rules| rules.writable = vec![work.clone().into()]);
        let job = Job { cwd: work.into(), ..world.job(&format!("{DETACH}; sleep 600")) };
        drop(world);
        let mut relay = |_: Stream, bytes: &[u8]| {
            print!("{}", String::from_utf8_lossy(bytes));
            Flow::Continue
        };
        panic!("{:?}", run(job, &mut relay));
    }
    for (index, world) in world::all().iter().enumerate() {
        let mut engine = world::these_tests("nothing_outlives_a_killed_engine");
        engine.env("ENGINE_WORK", world.work()).env("ENGINE_WORLD", index.to_string()).stdout(Stdio::piped());
        let mut engine = engine.spawn().unwrap();
        let mut lines = BufReader::new(engine.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("detached")));
        assert!(lock(world).try_lock().is_err());
        engine.kill().unwrap();
        engine.wait().unwrap();
        lock(world).lock().unwrap();
    }
}

#[test]
fn a_running_job_does_not_hold_the_engines_locks() {
    let world = World::new(None);
    let path = world.write("engine.lock", "");
    let mut held = Some(File::open(&path).unwrap());
    held.as_ref().unwrap().lock().unwrap();
    let exit = run(world.job("echo up; sleep 600"), &mut |_: Stream, _: &[u8]| {
        held = None;
        fs::File::open(&path).unwrap().lock().unwrap();
        Flow::Abort
    });
    assert_eq!(exit.unwrap(), Exit::Aborted);
}
