//! SIGKILLs the engine at seeded moments, resumes, and verifies that nothing was lost or paid for twice.
//!
//! `GATECREW_SOAK_KILLS` sets the number of kills and `GATECREW_SOAK_SEED` the seed.

use std::collections::{HashMap, HashSet};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::world::{TASK, TEST, World, text};

/// The calls of an undisturbed run: a red check, then a finding, then an approval.
const CALLS: usize = 5;
const LANES: u64 = 3;

#[derive(Debug, Default)]
struct Tally {
    runs: AtomicU64,
    kills: AtomicU64,
    /// Calls whose program had printed its report, and that were cut short before the journal had it.
    repeated_unrecorded: AtomicU64,
}

#[test]
fn killed_at_any_moment_a_run_loses_nothing() {
    let number = |name, default| std::env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let (kills, seed) = (number("GATECREW_SOAK_KILLS", 24), number("GATECREW_SOAK_SEED", 1));
    let tally = Tally::default();
    thread::scope(|scope| {
        for lane in 0..LANES {
            let tally = &tally;
            scope.spawn(move || {
                let mut dice = fastrand::Rng::with_seed(seed * LANES + lane);
                let wanted = || tally.kills.load(Relaxed) < kills;
                while wanted() {
                    // Timed again now and then, since the machine's load changes.
                    let (world, began) = (project(), Instant::now());
                    world.run(&["run", TASK], "passed");
                    let whole = began.elapsed();
                    (0..4).take_while(|_| wanted()).for_each(|_| soak(&project(), tally, whole, &mut dice));
                    println!("{tally:?}");
                }
            });
        }
    });
}

fn project() -> World {
    let world = World::new();
    world.place("spy/agent.sh", include_str!("soak-agent.sh"));
    world.configure(&format!("[workspace]\nsetup = 'touch made.local'\n[checks]\n{TEST}"));
    world.write("notes.txt", "uncommitted\n");
    world
}

/// One run, killed until it passes. `whole` is how long it takes undisturbed.
fn soak(world: &World, tally: &Tally, whole: Duration, dice: &mut fastrand::Rng) {
    let before = world.checkout();
    // For each finished call, how many starts it had when the journal was first seen to hold its report.
    let mut finished: HashMap<String, usize> = HashMap::new();
    let starts = |call: &str| world.spied("log").matches(&format!("start {call} ")).count();
    let mut args = vec!["run", TASK];
    for kill in 0.. {
        let mut engine = world.gatecrew(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Short lives hit start-up and replay. Later ones grow, so that a run ends on a busy machine too.
        let span = [0.1, 0.3, 0.6][dice.usize(..3)] * f64::from(1 + kill / 20);
        thread::sleep(whole.mul_f64(span * dice.f64()));
        engine.kill().unwrap();
        let status = engine.wait().unwrap();
        world.nothing_is_left();
        assert_eq!(world.checkout(), before);
        let log = world.plain(&["log", "--json"]);
        if log.code == 0 {
            args = vec!["resume"];
        } else {
            assert!(log.err.contains("no runs yet") && world.spied("log").is_empty(), "{log:#?}");
        }
        for call in reported(&log.out) {
            let now = starts(&call);
            assert_eq!(*finished.entry(call.clone()).or_insert(now), now, "{call} was paid for again");
        }
        if status.signal().is_none() {
            assert!(status.success(), "{status}: {}", world.plain(&["log"]).out);
            break;
        }
        tally.kills.fetch_add(1, Relaxed);
    }

    let (run, log) = (world.run(&["show"], "passed"), world.spied("log"));
    assert_eq!(finished.len(), CALLS, "{log}");
    let lines: Vec<Vec<&str>> = log.lines().map(|line| line.split(' ').collect()).collect();
    for line in &lines {
        assert_eq!(line[3], "1", "an attempt was used: {log}");
        if line[0] == "wrote" {
            assert_eq!(world.file(&run, line[4]).trim(), line[4]);
        }
    }
    assert!(!world.files(&run).iter().any(|file| file == "scratch" || file == "made.local"));
    assert_eq!(world.git(&["rev-parse", text(&run["branch"])]).trim(), run["commit"]);
    world.git(&["fsck", "--full", "--strict"]);
    let journal = rusqlite::Connection::open(world.root.join("state/journal.sqlite")).unwrap();
    assert_eq!(journal.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
    let ends = lines.iter().filter(|line| line[0] == "end").count();
    tally.repeated_unrecorded.fetch_add((ends - CALLS) as u64, Relaxed);
    tally.runs.fetch_add(1, Relaxed);
}

/// The role and round of each call whose report is in the journal, as a receipt or as an outcome.
fn reported(rows: &str) -> HashSet<String> {
    let (mut calls, mut reported) = (HashMap::new(), HashSet::new());
    for row in rows.lines().map(|row| serde_json::from_str::<Value>(row).unwrap()) {
        let (entry, receipt) = (&row["told"]["entry"], &row["told"]["receipt"]);
        let (requested, finished) = (&entry["requested"], &entry["input"]["finished"]);
        let call = &requested["effect"]["call"];
        if call.is_object() {
            calls.insert(requested["key"].to_string(), format!("{} {}", text(&call["role"]), call["round"]));
        }
        for (key, called) in
            [(&receipt["key"], &receipt["called"]), (&finished["key"], &finished["outcome"]["called"])]
        {
            if called["ending"]["reported"].is_object() {
                reported.insert(calls[&key.to_string()].clone());
            }
        }
    }
    reported
}
