//! One sprint, in which each of four tasks meets a fault while its agent is at work.

use serde_json::json;

use crate::network::until;
use crate::rig::{Cluster, Worker, temporal};
use crate::world::{assert_has, report, text};

/// The first four go one after another.
const TASKS: [&str; 7] = ["kill", "cut", "restart", "crash", "fix", "a", "b"];

const CODER: &str = r#"
mkdir -p $task; echo "$WHO $(cat own.local)" >>$task/by.txt; echo $WHO >>$SPY/began-$task
hold() { until [ -e $SPY/go-$1 ]; do sleep 0.1; done; }
case $task-$n in
  kill-1 | cut-1) echo lost >$task/loser.txt; hold never ;;
  cut-* | restart-* | crash-*) hold $task ;;
  fix-1) echo warm >cache.local; touch fix/red ;;
  fix-2) rm fix/red; cp cache.local fix/found.txt ;;
esac
echo Done."#;

#[test]
fn a_sprint_survives_a_killed_worker_a_partition_a_server_restart_and_a_killed_coordinator() {
    let mut cluster = Cluster::new("10s", "test = '[ -e own.local ] && [ ! -e fix/red ]'");
    let mut workers = cluster.workers(3);
    let task = |(place, id): (usize, &&str)| {
        let after = if (1..=4).contains(&place) { vec![TASKS[place - 1]] } else { vec![] };
        let paths = [format!("{id}/**")];
        json!({"id": id, "agent": "coder", "brief": format!("Do {id}"), "why": "Needed.", "paths": paths, "after": after})
    };
    let plan = json!({"tasks": Vec::from_iter(TASKS.iter().enumerate().map(task))});
    let architect = format!(
        "if grep -q 'Plan iteration 1' $spy/call-$call/prompt; then echo '{plan}'; else echo FINALIZE; fi"
    );
    cluster.world.role("project-architect", &architect);
    cluster.world.role("coder", CODER);
    cluster.world.write(".claude/sprint/1/specs.md", "## Goal\nSurvive\n");
    let before = cluster.world.checkout();
    let mut coordinator = cluster.start(&["sprint"]);

    let victim = on(&cluster, &mut workers, "kill");
    victim.process.kill();
    until("another worker to take over", || cluster.spied("began-kill").len() == 2);
    victim.restart();

    let loser = on(&cluster, &mut workers, "cut");
    loser.host.cut_off();
    until("another worker to take over", || cluster.spied("began-cut").len() == 2);
    loser.host.reconnect();
    until("the loser to be stopped", || has_said(loser, "stopped", "cut"));
    cluster.let_go("cut");

    on(&cluster, &mut workers, "restart");
    cluster.restart_server();
    cluster.let_go("restart");

    let finisher = on(&cluster, &mut workers, "crash");
    coordinator.kill();
    cluster.let_go("crash");
    until("the call to end with no coordinator", || has_said(finisher, "finished", "crash"));
    assert_eq!(cluster.start(&["resume"]).code(), 0);

    let (world, run) = (&cluster.world, cluster.shown());
    assert_eq!((text(&run["status"]), &run["unmerged"]), ("passed", &json!([])));
    let subjects = world.git(&["log", "--format=%s", text(&run["branch"])]);
    for id in TASKS {
        let (began, rounds) = (cluster.spied(&format!("began-{id}")), if id == "fix" { 2 } else { 1 });
        let winner = began.last().unwrap();
        assert_eq!(world.file(&run, &format!("{id}/by.txt")), format!("{winner} {winner}\n").repeat(rounds));
        assert_eq!(subjects.lines().filter(|line| *line == format!("Do {id}")).count(), 1, "{subjects}");
    }
    let calls =
        ["kill", "cut", "crash", "fix", "a", "b"].map(|id| cluster.spied(&format!("began-{id}")).len());
    assert_eq!(calls, [2, 2, 1, 2, 1, 1]);
    assert_eq!(world.file(&run, "fix/found.txt"), "warm\n");
    assert!(!world.git(&["log", "--all", "--name-only"]).contains("loser.txt"));
    assert_eq!(world.checkout(), before);
    assert_has(&report(&run), "was done again");

    let left = world.git(&["-C", "../exchange.git", "for-each-ref", "--format=%(refname)"]);
    assert_eq!(left, format!("refs/gatecrew/bases/{}", world.git(&["rev-parse", "HEAD"])));
    let listed = cluster.on_hub(&temporal(world, &["workflow", "list", "--output", "json"])).out;
    let listed: Vec<serde_json::Value> = serde_json::from_str(&listed).unwrap();
    let sizes =
        listed.iter().filter_map(|workflow| workflow["historySizeBytes"].as_str()?.parse::<u32>().ok());
    assert!(sizes.max().unwrap() < 8 << 10);
}

/// The worker on which a task's agent first begins.
fn on<'a>(cluster: &Cluster, workers: &'a mut [Worker], task: &str) -> &'a mut Worker {
    let began = || cluster.spied(&format!("began-{task}"));
    until(&format!("task {task} to begin"), || !began().is_empty());
    workers.iter_mut().find(|worker| worker.name == began()[0]).unwrap()
}

fn has_said(worker: &Worker, verb: &str, task: &str) -> bool {
    worker.log().lines().any(|line| line.starts_with(verb) && line.contains(&format!(".{task}.build.")))
}
