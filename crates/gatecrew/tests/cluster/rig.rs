//! A Temporal server, a git server and a coordinator on one host, and workers on hosts of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::network::{HUB, Host, Process, until};
use crate::world::{Done, World, finish};

pub struct Cluster {
    server: Process,
    _git: Process,
    hub: Host,
    tables: String,
    /// The coordinator's. Agents on every host write to its spy folder.
    pub world: World,
}

/// It has its own home, and a repository that shares nothing with the coordinator's.
pub struct Worker {
    pub process: Process,
    pub host: Host,
    /// `$WHO`, for its agents.
    pub name: String,
    pub world: World,
}

impl Cluster {
    /// `checks` is the project's table of them.
    pub fn new(lost_after: &str, checks: &str) -> Self {
        let (world, hub) = (World::new(), Host::hub());
        let remote = format!("git = 'git://{HUB}/exchange.git'");
        let tables = format!("[cluster]\ntemporal = '{HUB}:7233'\n{remote}\nlost_after = '{lost_after}'");
        // Neither the program nor the opening may count on a worker.
        let (backend, closed) = ("[backends.scripted]\ncommand = ['not-installed']", world.root.join("home"));
        let sandbox = format!("[sandbox]\nwritable = [{closed:?}]");
        let config = format!("backend = 'scripted'\n{backend}\n{sandbox}\n{tables}\n[checks]\n{checks}\n");
        world.commit(".gatecrew/config.toml", &config);

        world.git(&["init", "-q", "--bare", "../exchange.git"]);
        let daemon = format!("{}/git-daemon", world.git(&["--exec-path"]).trim_end());
        let base = format!("--base-path={}", world.root.display());
        let daemon = world.command(&daemon, &["--export-all", "--enable=receive-pack", &base]);
        let _git = hub.start(&daemon, &world.root.join("git.log"));
        Self { server: serve(&hub, &world), _git, hub, tables, world }
    }

    pub fn restart_server(&mut self) {
        self.server.kill();
        self.server = serve(&self.hub, &self.world);
    }

    /// Each takes one call at a time.
    pub fn workers(&self, count: usize) -> Vec<Worker> {
        let worker = |number| {
            let (mut world, host, name) = (World::new(), self.hub.join(number), format!("w{number}"));
            world.spy.clone_from(&self.world.spy);
            world.env.extend([("SPY".into(), world.spy.display().to_string()), ("WHO".into(), name.clone())]);
            world.configure(&format!("{}\n[workspace]\ncopy = ['own.local']", self.tables));
            world.write("own.local", &name);
            Worker { process: work(&host, &world), host, name, world }
        };
        let workers: Vec<Worker> = (1..=count).map(worker).collect();
        workers.iter().for_each(|worker| until("a worker to be ready", || worker.log().contains("is ready")));
        workers
    }

    /// Starts a command of the coordinator's.
    pub fn start(&self, args: &[&str]) -> Process {
        self.hub.start(&self.world.gatecrew(args), &self.world.root.join("coordinator.log"))
    }

    pub fn plain(&self, args: &[&str]) -> Done {
        self.on_hub(&self.world.gatecrew(args))
    }

    pub fn on_hub(&self, command: &Command) -> Done {
        let (mut command, piped) = (self.hub.enter(command), std::process::Stdio::piped);
        finish(command.stdout(piped()).stderr(piped()).spawn().unwrap())
    }

    /// The latest run.
    pub fn shown(&self) -> Value {
        serde_json::from_str(&self.plain(&["show", "--json"]).out).unwrap()
    }

    /// The lines of a file in the spy folder.
    pub fn spied(&self, name: &str) -> Vec<String> {
        read(self.world.spy.join(name)).lines().map(Into::into).collect()
    }

    pub fn let_go(&self, name: &str) {
        fs::write(self.world.spy.join(format!("go-{name}")), "").unwrap();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The coordinator said:\n{}", read(self.world.root.join("coordinator.log")));
        }
    }
}

impl Worker {
    pub fn restart(&mut self) {
        self.process = work(&self.host, &self.world);
    }

    pub fn log(&self) -> String {
        read(self.world.root.join("worker.log"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{} said:\n{}", self.name, self.log());
        }
    }
}

fn work(host: &Host, world: &World) -> Process {
    host.start(&world.gatecrew(&["worker", "--parallel", "1"]), &world.root.join("worker.log"))
}

pub fn temporal(world: &World, args: &[&str]) -> Command {
    let program = std::env::var("GATECREW_TEST_TEMPORAL").expect("set by .ci/install-cluster-programs");
    let mut command = world.command(&program, args);
    command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    command
}

fn serve(hub: &Host, world: &World) -> Process {
    let args = ["server", "start-dev", "--ip", "0.0.0.0", "--headless", "--db-filename", "../temporal.db"];
    let log = world.root.join("temporal.log");
    fs::write(&log, "").unwrap();
    let server = hub.start(&temporal(world, &args), &log);
    until("the Temporal server", || read(log.clone()).contains(":7233"));
    server
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap_or_default()
}
