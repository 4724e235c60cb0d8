//! Hosts on one bridge. Each is a network namespace with no way out, which goes when its last process does.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// The address of the host that has the bridge.
pub const HUB: &str = "192.0.2.1";

/// Killed when it is dropped, or when the test is.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    #[track_caller]
    pub fn code(&mut self) -> i32 {
        until("a process to end", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code().unwrap()
    }

    pub fn kill(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Host(Process);

impl Host {
    pub fn hub() -> Self {
        let hub = Self::alone();
        hub.sh(&format!("ip link add hub type bridge; ip addr add {HUB}/24 dev hub; ip link set hub up"));
        hub
    }

    /// Another host on this hub's bridge. `number` is from 1.
    pub fn join(&self, number: usize) -> Self {
        let (host, port) = (Self::alone(), format!("port{number}"));
        let peer = format!("peer name wire netns {}", host.0.0.id());
        self.sh(&format!("ip link add {port} type veth {peer}; ip link set {port} master hub up"));
        host.sh(&format!("ip addr add 192.0.2.{}/24 dev wire; ip link set wire up", number + 1));
        host
    }

    fn alone() -> Self {
        let holder = Command::new("unshare").args(["--net", "cat"]).stdin(Stdio::piped()).spawn().unwrap();
        let (name, host) = (format!("/proc/{}/comm", holder.id()), Self(Process(holder)));
        // Until then it is still on this machine's own network.
        until("a network namespace, which takes root", || fs::read_to_string(&name).unwrap() == "cat\n");
        host.sh("ip link set lo up");
        host
    }

    /// Drops every packet to and from the other hosts, and tells nobody.
    pub fn cut_off(&self) {
        self.sh("nft 'add table inet cut
            add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in iifname wire drop
            add chain inet cut out { type filter hook output priority 0; }; add rule inet cut out oifname wire drop'");
    }

    pub fn reconnect(&self) {
        self.sh("nft delete table inet cut");
    }

    /// The same command, on this host.
    pub fn enter(&self, command: &Command) -> Command {
        let mut entered = Command::new("nsenter");
        entered.args(["--net", "--target", &self.0.0.id().to_string(), "setpriv", "--pdeathsig", "KILL"]);
        entered.arg(command.get_program()).args(command.get_args()).stdin(Stdio::null());
        entered.current_dir(command.get_current_dir().unwrap_or(Path::new("/"))).env_clear();
        entered.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        entered
    }

    /// Appends all that it prints to `log`.
    pub fn start(&self, command: &Command, log: &Path) -> Process {
        let file = || File::options().create(true).append(true).open(log).unwrap();
        Process(self.enter(command).stdout(file()).stderr(file()).spawn().unwrap())
    }

    fn sh(&self, script: &str) {
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
        assert!(self.enter(&sh).status().unwrap().success(), "{script}");
    }
}

#[track_caller]
pub fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
