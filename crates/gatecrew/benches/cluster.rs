//! Times sleeping agents on one worker and on eight, and what a cluster adds to each effect. It needs what the
//! cluster's tests need.

#![allow(dead_code, reason = "the tests use the rest")]

#[path = "../tests/cluster/network.rs"]
mod network;
#[path = "../tests/cluster/rig.rs"]
mod rig;
#[path = "../tests/cli/world.rs"]
mod world;

use std::time::Instant;

use serde_json::json;

use crate::rig::Cluster;
use crate::world::{Done, TASK, World};

const TASKS: usize = 64;
const SLEEP: u32 = 10;
const STEPS: usize = 20;

fn main() {
    let one = fan_out(1);
    println!("{TASKS} tasks of {SLEEP} s on 1 worker: {one:.1} s");
    let eight = fan_out(8);
    println!(
        "{TASKS} tasks of {SLEEP} s on 8 workers: {eight:.1} s, which is {:.2} times as fast",
        one / eight
    );
    let [local, remote] = per_effect();
    println!("A call that takes no time: {local:.0} ms on one machine, {remote:.0} ms on a cluster");
}

fn fan_out(workers: usize) -> f64 {
    let cluster = Cluster::new("60s", "");
    let (_workers, world) = (cluster.workers(workers), &cluster.world);
    let task = |n| json!({"id": format!("t{n}"), "agent": "coder", "brief": "Sleep", "why": "To be timed."});
    let plan = "{id: plan, agent: architect, access: read, expects: tasks}";
    world.workflow("fan", &format!("steps: [{plan}, {{each: plan.tasks, steps: [{{agent: coder}}]}}]"));
    world.role("architect", &format!("echo '{}'", json!({"tasks": Vec::from_iter((0..TASKS).map(task))})));
    world.role("coder", &format!("sleep {SLEEP}; good; echo Done"));
    seconds(|| cluster.plain(&["run", TASK, "-w", "fan", "--parallel", "16"]))
}

/// Milliseconds for each of a row of writing calls, here and there: the medians of five runs that take turns.
fn per_effect() -> [f64; 2] {
    let (alone, cluster) = (World::new(), Cluster::new("60s", ""));
    let _workers = cluster.workers(1);
    alone.configure("[checks]");
    let steps = Vec::from_iter((0..STEPS).map(|n| json!({"id": format!("s{n}"), "agent": "coder"})));
    for world in [&alone, &cluster.world] {
        world.workflow("row", &json!({"steps": steps}).to_string());
        world.role("coder", "echo $call >>calls.txt; echo Done");
    }
    let (args, mut times) = (["run", TASK, "-w", "row"], [Vec::new(), Vec::new()]);
    for _ in 0..5 {
        times[0].push(seconds(|| alone.plain(&args)));
        times[1].push(seconds(|| cluster.plain(&args)));
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[2] * 1000.0 / STEPS as f64
    })
}

fn seconds(run: impl FnOnce() -> Done) -> f64 {
    let (began, done) = (Instant::now(), run());
    assert_eq!(done.code, 0, "{}", done.err);
    began.elapsed().as_secs_f64()
}
