//! The hosts that a run's jobs may reach, and those that they were refused.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use gatecrew_error::{Error, Result};
use gatecrew_journal::Home;
use gatecrew_network::{Host, Network};
use gatecrew_process::{Mechanism, Obstacle};
use gatecrew_workspace::Repository;

use super::registries::registries;
use super::with_tree;

/// The most refused hosts that one engine names. A program can make up any number.
const MOST_NAMED: usize = 20;

/// Each source is read when a host is first asked for that those before it don't allow.
pub(super) struct Hosts {
    /// By the config.
    listed: Vec<Host>,
    /// What the user's own setup and checks have contacted, in this run or an earlier one. It has a host on each line.
    learned_file: PathBuf,
    learned: Mutex<BTreeSet<Host>>,
    repository: Repository,
    base: Option<String>,
    in_lockfiles: OnceLock<BTreeSet<Host>>,
    mechanism: Mechanism,
    env: Vec<(OsString, OsString)>,
    answers: PathBuf,
    registries: OnceLock<BTreeSet<Host>>,
    refusals: Mutex<Refusals>,
    /// For each command of the user's, whether it has been watched. It is locked while that goes on.
    watches: Mutex<HashMap<String, Arc<Mutex<bool>>>>,
}

#[derive(Default)]
struct Refusals {
    names: BTreeSet<String>,
    untold: Vec<Host>,
}

impl Hosts {
    pub fn new(
        (home, repository, base): (&Home, &Repository, Option<&str>),
        listed: Vec<Host>,
        mechanism: Mechanism,
        env: Vec<(OsString, OsString)>,
    ) -> Arc<Self> {
        let learned_file = home.learned_hosts(repository.id());
        Arc::new(Self {
            listed,
            watches: Mutex::default(),
            learned: read_hosts(&learned_file).into(),
            learned_file,
            repository: repository.clone(),
            base: base.map(Into::into),
            in_lockfiles: OnceLock::new(),
            mechanism,
            env,
            answers: home.caches().join("registries"),
            registries: OnceLock::new(),
            refusals: Mutex::default(),
        })
    }

    /// For a command of the user's own. Whatever it contacts is allowed from then on.
    pub fn watched(self: &Arc<Self>) -> Network {
        let hosts = self.clone();
        Network::watched(move |host| hosts.learn(host))
    }

    /// For any other job, which may also reach what its `own` rules allow.
    pub fn limited(self: &Arc<Self>, own: impl Fn(&Host) -> bool + Send + Sync + 'static) -> Network {
        let (hosts, listener) = (self.clone(), self.clone());
        Network::limited(move |host| own(host) || hosts.allows(host), move |host| listener.refuse(host))
    }

    /// The same for a call. In a sealed repository, only its `own` rules can open a host that the seal bars.
    pub fn for_call(self: &Arc<Self>, own: impl Fn(&Host) -> bool + Send + Sync + 'static) -> Network {
        let Some(seal) = self.repository.seal() else { return self.limited(own) };
        let (barred, hosts, listener) = (Vec::from_iter(listed(&seal.barred)), self.clone(), self.clone());
        let allows = move |host: &Host| own(host) || !any_allows(&barred, host) && hosts.allows(host);
        Network::limited(allows, move |host| listener.refuse(host))
    }

    /// Does `run`, in which `command` is watched.
    pub fn watching<T>(&self, command: &str, run: impl FnOnce() -> T) -> T {
        let watch = self.watch(command);
        let mut is_over = locked(&watch);
        *is_over = true;
        run()
    }

    /// Waits for the answer if `command` is being watched now.
    pub fn has_watched(&self, command: &str) -> bool {
        *locked(&self.watch(command))
    }

    fn watch(&self, command: &str) -> Arc<Mutex<bool>> {
        locked(&self.watches).entry(command.to_owned()).or_default().clone()
    }

    pub fn has_learned(&self, host: &Host) -> bool {
        any_allows(&*locked(&self.learned), host)
    }

    /// The hosts that have been refused since this was last asked, and still would be.
    pub fn take_refusals(&self) -> Vec<Host> {
        let mut untold = std::mem::take(&mut locked(&self.refusals).untold);
        untold.retain(|host| !self.has_learned(host));
        untold
    }

    /// For the person.
    pub fn note(host: &Host) -> String {
        let obstacle = Obstacle::refused(host);
        format!("A program wanted the network, and {obstacle}.")
    }

    fn allows(&self, host: &Host) -> bool {
        let in_lockfiles = || {
            let base = self.base.as_deref();
            let urls =
                base.and_then(|base| with_tree(&self.repository, base, gatecrew_project::download_urls).ok());
            urls.iter().flatten().flat_map(|url| Host::in_urls(url)).collect()
        };
        any_allows(&self.listed, host)
            || self.has_learned(host)
            || any_allows(self.in_lockfiles.get_or_init(in_lockfiles), host)
            || any_allows(
                self.registries.get_or_init(|| registries(self.mechanism, &self.env, &self.answers)),
                host,
            )
    }

    fn learn(&self, host: &Host) {
        if self.has_learned(host) {
            return;
        }
        locked(&self.learned).insert(host.clone());
        // If it can't be kept, a later run learns it again.
        let _ = self.learned_file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
            let mut file = fs::File::options().create(true).append(true).open(&self.learned_file)?;
            file.write_all(format!("{host}\n").as_bytes())
        });
    }

    fn refuse(&self, host: &Host) {
        let mut refusals = locked(&self.refusals);
        if refusals.names.len() < MOST_NAMED && refusals.names.insert(host.name().to_owned()) {
            refusals.untold.push(host.clone());
        }
    }
}

/// Those of the config, which are known to be well formed.
pub(super) fn listed(entries: &[String]) -> impl Iterator<Item = Host> {
    entries.iter().filter_map(|entry| entry.parse().ok())
}

pub(crate) fn require_hosts(entries: &[String]) -> Result<()> {
    let parsed = entries.iter().try_for_each(|entry| entry.parse::<Host>().map(drop));
    parsed.map_err(|error| Error::usage(format!("sandbox.network: {error}")))
}

/// The hosts on the lines of `file`, if there is one.
pub(super) fn read_hosts(file: &Path) -> BTreeSet<Host> {
    fs::read_to_string(file).unwrap_or_default().lines().filter_map(|line| line.parse().ok()).collect()
}

fn any_allows<'a>(rules: impl IntoIterator<Item = &'a Host>, host: &Host) -> bool {
    rules.into_iter().any(|rule| rule.allows(host))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic under this lock")
}
