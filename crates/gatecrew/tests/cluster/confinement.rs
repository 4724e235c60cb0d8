//! A worker's jobs get the project's services, and the same limit on the network as on one machine.

use crate::network::HUB;
use crate::rig::Cluster;
use crate::world::{TASK, assert_has, report, text};

const ASKS_THE_APP: &str =
    r#"python3 -c 'import os, socket; socket.create_connection(("127.0.0.1", os.environ["APP_PORT"]))'"#;

#[test]
fn services_run_on_the_workers_and_only_the_projects_hosts_are_reached() {
    // Nobody has this address on the tests' own bridge, so only the sandbox can be the one to name it.
    let stranger = "192.0.2.99";
    let tables = format!(
        "test = '''{ASKS_THE_APP} && git ls-remote git://{HUB}/exchange.git >/dev/null'''
        [services.app]
        run = 'exec python3 -m http.server -b 127.0.0.1 $PORT'"
    );
    let cluster = Cluster::new("20s", &tables);
    let _workers = cluster.workers(2);
    let coder = format!(
        "{ASKS_THE_APP} && echo $WHO >>$SPY/served
        git ls-remote git://{stranger}/none.git 2>>$SPY/refused
        good; echo Done"
    );
    cluster.world.role("coder", &coder);
    let done = cluster.plain(&["run", TASK]);
    let run = cluster.shown();
    assert_eq!((done.code, text(&run["status"])), (0, "passed"), "{}\n{}", done.err, done.out);
    assert_eq!(cluster.spied("served").len(), 1);
    assert!(!cluster.spied("refused").is_empty());
    assert_has(&report(&run), &format!("refused the host {stranger}"));
}
