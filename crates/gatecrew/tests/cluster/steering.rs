//! What a person can do to a run on a cluster, and what they are told.

use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::Value;

use crate::network::until;
use crate::rig::Cluster;
use crate::world::{TASK, TEST, World, assert_has, text};

const HOLDS: &str = "echo $n >>half.txt; echo $WHO >>$SPY/began; until [ -e $SPY/go-on ]; do sleep 0.1; done; good; echo Done";

#[test]
fn a_run_with_no_worker_pauses_and_goes_on_when_there_is_one() {
    let mut cluster = Cluster::new("5s", TEST);
    let token = "lin_api_for_the_coordinator_alone";
    cluster.world.env.push(("LINEAR_API_KEY".into(), token.into()));
    let doctor = cluster.plain(&["doctor"]);
    assert_eq!(doctor.code, 1);
    assert_has(&doctor.out, "no worker at");
    assert_eq!(cluster.start(&["run", &format!("{TASK} {token}")]).code(), 3);
    assert_has(text(&cluster.shown()["reason"]), "Start `gatecrew worker`");

    let _workers = cluster.workers(1);
    let closed = cluster.world.root.join("home/opened");
    cluster.world.role("coder", &format!("touch {}; good; echo Done", closed.display()));
    assert_eq!(cluster.start(&["resume"]).code(), 0);
    assert_eq!(cluster.world.roles(), ["coder", "reviewer"]);
    assert!(!closed.exists(), "the coordinator's opening reached the worker");
    assert!(!cluster.spied("call-1/env").concat().contains(token));
    assert!(!cluster.world.calls("coder")[0].prompt.contains(token));
    let doctor = cluster.plain(&["doctor"]);
    assert_eq!(doctor.code, 0, "{}", doctor.out);
    assert_has(&doctor.out, "1 worker at");
}

#[test]
fn interrupts_and_cancel_reach_the_workers_and_keep_the_files() {
    let cluster = Cluster::new("20s", TEST);
    let mut workers = cluster.workers(2);
    cluster.world.role("coder", HOLDS);
    let begun = |count| until("the coder to begin", || cluster.spied("began").len() == count);

    let mut coordinator = cluster.start(&["run", TASK]);
    begun(1);
    until("live activity", || cluster.plain(&["log"]).out.contains("on worker"));
    coordinator.signal(Signal::INT);
    assert_eq!(coordinator.code(), 130);

    let mut coordinator = cluster.start(&["resume"]);
    begun(2);
    let first = workers.iter_mut().find(|worker| worker.name == cluster.spied("began")[0]).unwrap();
    first.process.signal(Signal::TERM);
    assert_eq!(first.process.code(), 0);

    begun(3);
    coordinator.kill();
    assert_eq!(cluster.start(&["cancel"]).code(), 0);
    let (run, began) = (cluster.shown(), cluster.spied("began"));
    assert_eq!(text(&run["status"]), "cancelled");
    assert!(began[0] == began[1] && began[1] != began[2], "{began:?}");
    assert_eq!(cluster.world.file(&run, "half.txt"), "1\n2\n3\n");
}

#[test]
fn batches_of_mutants_add_up_to_what_one_machine_finds() {
    let check = "test = 'python3 -B test_sums.py'";
    let (alone, cluster) = (World::new(), Cluster::new("20s", check));
    let workers = cluster.workers(2);
    alone.configure(&format!("[checks]\n{check}"));
    for world in [&alone, &cluster.world] {
        world.commit("test_sums.py", "from sums import *\nassert add(2, 3) == 5\nis_big(1)\n");
        world.commit("sums.py", "def add(a, b):\n    return a + b\n\ndef is_big(a):\n    return a > 9\n");
    }
    let args = ["mutate", "--base", "HEAD~", "--json"];
    let [here, there] = [alone.plain(&args), cluster.plain(&args)].map(|done| {
        let found: Value = serde_json::from_str(&done.out).expect(&done.err);
        (done.code, BTreeSet::from_iter(found["mutants"].as_array().unwrap().iter().map(Value::to_string)))
    });
    assert_eq!(here, there);
    assert!(here.0 == 1 && here.1.len() > 2, "{here:?}");
    assert_eq!(workers.iter().map(|worker| worker.log().matches(".batch").count()).sum::<usize>(), 4);
}

#[test]
fn bad_settings_are_refused_before_a_run_starts() {
    let mut world = World::new();
    let refusal =
        |world: &World, args: &[&str]| Some(world.plain(args)).filter(|done| done.code == 2).unwrap().err;
    assert_has(&refusal(&world, &["worker"]), "names no cluster");
    world.configure("[cluster]\ntemporal = 'ftp://127.0.0.1'\ngit = '../exchange.git'");
    assert_has(&refusal(&world, &["run", TASK]), "which is no address");
    world.configure("[cluster]\ntemporal = 'http://127.0.0.1:7233'\ngit = '../exchange.git'");
    world.env.push(("TEMPORAL_API_KEY".into(), "not-in-the-clear".into()));
    assert_has(&refusal(&world, &["run", TASK]), "has no TLS");
    world.env.retain(|(name, _)| name != "GATECREW_TRUST");
    assert_has(&refusal(&world, &["worker"]), "gatecrew trust");
}
