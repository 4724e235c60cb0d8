//! The Linux sandbox: mounts where there are namespaces, Landlock, and a guard for what those leave open.
//!
//! `build` and `enter` run after the fork, under the keeper's rules.

use std::ffi::{CString, OsString, c_int};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gatecrew_network::Sight;
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::guard::{Guard, Orders, Spares, Watch};
use super::landlock::{self, Ruleset};
use super::mounts::Mounts;
use super::{no_layers, open_gateway, unsupported};
use crate::keeper::{Failure, Note};
use crate::layers::{TEMP, stand_in};
use crate::rules::{Access, Rules};
use crate::{Confinement, Error, Layers, Mechanism};

/// Looking up a user goes through these on many systems,
const USER_SERVICES: [&str; 2] = ["/run/systemd/userdb", "/var/lib/sss/pipes/nss"];
/// and a host through these. Without them the C library asks a name server, where the guard can step in.
const HOST_SERVICES: [&str; 2] = ["/run/nscd/socket", "/run/systemd/resolve"];

/// Steps are numbered for error reports: these, then the mounts.
const STEPS: [&str; 4] = [
    "drop privileges",
    "apply its Landlock rules",
    "install its system call filter",
    "watch the network, as something around gatecrew already holds its system calls; to go without that, set \
     [sandbox] network = [\"*\"]",
];
const PRIVILEGES: Note = Note::NoSandbox(0);
const LANDLOCK: Note = Note::NoSandbox(1);
const FILTER: Note = Note::NoSandbox(2);
const NETWORK: Note = Note::NoSandbox(3);

pub(crate) struct Sandbox {
    rules: Rules,
    mounts: Option<Mounts>,
    ruleset: Option<Ruleset>,
    guard: Option<Guard>,
    layers: Option<Layers>,
    spares: Option<Spares>,
    watch: Option<Watch>,
}

impl Sandbox {
    pub const MECHANISMS: &[Mechanism] = &[Mechanism::Namespaces, Mechanism::Landlock];
    pub const ADVICE: &str = "use Linux 5.19 or later with Landlock enabled (add `landlock` to the kernel's \
        `lsm=` list; in a container, allow the landlock system calls), or allow unprivileged user namespaces";

    pub fn new(
        mut confinement: Confinement,
        env: &mut Vec<(OsString, OsString)>,
        cwd: &Path,
    ) -> Result<Self, Error> {
        let (mechanism, abi) = (confinement.mechanism, landlock::abi());
        let usable = abi >= landlock::ABI_RENAME;
        let mounted = match mechanism {
            Mechanism::Namespaces => true,
            Mechanism::Landlock if usable => false,
            Mechanism::Landlock => return Err(unsupported(mechanism, "it is off, or older than Linux 5.19")),
            Mechanism::Seatbelt => return Err(unsupported(mechanism, "it exists only on macOS")),
        };
        if !mounted {
            stand_in::prepare(&mut confinement, env, cwd).map_err(no_layers)?;
        }
        let watch = open_gateway(&confinement, Sight::EachConnection, env)?.map(|it| Watch::new(it, abi));
        let (rules, layers) = (Rules::new(&confinement, cwd), confinement.layers);
        let closed_temp =
            Path::new(TEMP).canonicalize().ok().filter(|temp| !mounted && rules.access(temp) == Access::Read);
        // A job that needs a full or read-only `/tmp` hears of that itself, and the others must still run.
        let spares =
            closed_temp.zip(layers.clone()).and_then(|(temp, layers)| Spares::new(temp, layers).ok());
        let mut ruleset = usable.then(|| Ruleset::new(&rules, abi, mounted));
        if let Some(ruleset) = &mut ruleset {
            ruleset.grant_own(spares.iter().flat_map(Spares::to_grant));
            ruleset.closed_network = watch.as_ref().map_or(0, |watch| watch.relayed);
        }
        Ok(Self {
            mounts: mounted.then(|| Mounts::new(&rules, layers.as_ref())).transpose().map_err(no_layers)?,
            ruleset,
            guard: Guard::new(abi, mounted, rules.shared_temp.is_some() || spares.is_some(), watch.is_some()),
            rules,
            layers,
            spares,
            watch,
        })
    }

    /// The words that go before the job's command.
    pub fn wrapper(&self) -> Vec<OsString> {
        Vec::new()
    }

    /// The flags with which to fork the keeper.
    pub fn namespaces(&self) -> c_int {
        if self.mounts.is_some() { libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID } else { 0 }
    }

    pub fn build(&mut self) -> Result<(), Failure> {
        let Some(mounts) = &mut self.mounts else { return Ok(()) };
        mounts.apply().map_err(|(step, errno)| (Note::NoSandbox((STEPS.len() + step) as u32), errno))
    }

    pub fn enter(&self) -> Result<(), Failure> {
        // With no new privileges, `exec` doesn't give root its capabilities back.
        set_no_new_privs(true).map_err(|errno| (PRIVILEGES, errno))?;
        let guarded =
            self.guard.as_ref().map_or(Ok(false), Guard::install).map_err(|errno| (FILTER, errno))?;
        if self.watch.is_some() && !guarded {
            return Err((NETWORK, Errno::BUSY));
        }
        if let Some(ruleset) = &self.ruleset {
            ruleset.enforce(guarded).map_err(|errno| (LANDLOCK, errno))?;
        }
        drop_capabilities().map_err(|errno| (PRIVILEGES, errno))
    }

    pub fn describe(&self, step: u32) -> String {
        let step = step as usize;
        let mount = || self.mounts.as_ref().map(|mounts| mounts.describe(step - STEPS.len()));
        STEPS.get(step).map(ToString::to_string).or_else(mount).unwrap_or_default()
    }

    /// Answers one system call that waits at the listener.
    pub fn serve(&self, listener: BorrowedFd<'_>, keeper: Pid) {
        let (layers, spares, watch) = (self.layers.as_ref(), self.spares.as_ref(), self.watch.as_ref());
        Guard::serve(listener, &Orders { rules: &self.rules, layers, spares, watch, keeper });
    }
}

/// The sockets of the system that every job may use.
pub(super) fn name_services(rules: &Rules) -> impl Iterator<Item = &'static str> {
    USER_SERVICES.into_iter().chain(HOST_SERVICES.into_iter().filter(|_| !rules.watches_network))
}

/// For the calling thread.
pub(super) fn drop_capabilities() -> Result<(), Errno> {
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
}

/// A path that the kernel has resolved holds no NUL.
pub(super) fn c_path(path: impl AsRef<Path>) -> CString {
    CString::new(path.as_ref().as_os_str().as_bytes()).unwrap_or_default()
}
