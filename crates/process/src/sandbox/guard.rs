//! Refuses what the kernel's own confinement leaves open: changes to modes, owners and times under Landlock,
//! as well as to others' entries in `/tmp`, and on older kernels connecting to sockets, truncating and signalling.
//! It also keeps a job to the hosts that it may reach.
//!
//! A seccomp filter holds each such call while the engine looks at its target. The kernel reads the arguments
//! again afterwards, so this stops tools and mistakes, not a program that is written to race it. The exception is
//! what the guard relays.

mod filter;
mod network;
mod relay;
mod spares;
mod temp;

use std::ffi::{OsStr, c_long};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::{seccomp_notif, seccomp_notif_resp};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::io::{Errno, Result};
use rustix::process::{self, Pid};

use self::filter::{Filter, Rule, Test, Verdict};
pub(super) use self::network::Watch;
use self::relay::Relay;
pub(super) use self::spares::Spares;
use super::landlock::{ABI_SCOPES, ABI_SOCKETS, ABI_TRUNCATE};
use super::linux::name_services;
use crate::keeper::{Note, checked};
use crate::rules::{Access, Rules};
use crate::{Layers, tree};

/// Calls that are newer than the C library's list. They have one number on all architectures.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

const SYNC_WAKE_UP: libc::c_ulong = 1;

/// How a call's first arguments name its target.
#[derive(Clone, Copy)]
enum Target {
    Path,
    /// A path whose last symlink is not followed.
    Link,
    Descriptor,
    /// A folder's descriptor and a path, with the index of the flags if there are any.
    At(Option<usize>),
    Socket,
    Process,
}

const CALLS: &[(c_long, Target)] = &[
    (libc::SYS_connect, Target::Socket),
    (libc::SYS_kill, Target::Process),
    (libc::SYS_truncate, Target::Path),
    (libc::SYS_fchmod, Target::Descriptor),
    (libc::SYS_fchmodat, Target::At(None)),
    (FCHMODAT2, Target::At(Some(3))),
    (libc::SYS_fchown, Target::Descriptor),
    (libc::SYS_fchownat, Target::At(Some(4))),
    (libc::SYS_utimensat, Target::At(Some(3))),
    (libc::SYS_setxattr, Target::Path),
    (libc::SYS_lsetxattr, Target::Link),
    (libc::SYS_fsetxattr, Target::Descriptor),
    (SETXATTRAT, Target::At(Some(2))),
    (libc::SYS_removexattr, Target::Path),
    (libc::SYS_lremovexattr, Target::Link),
    (libc::SYS_fremovexattr, Target::Descriptor),
    (REMOVEXATTRAT, Target::At(Some(2))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Target::Link),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Target::At(None)),
];

pub(super) struct Guard {
    filter: Filter,
    /// Where the network is watched.
    last_filter: Option<Filter>,
}

/// What the guard goes by.
pub(super) struct Orders<'a> {
    pub rules: &'a Rules,
    pub layers: Option<&'a Layers>,
    pub spares: Option<&'a Spares>,
    pub watch: Option<&'a Watch>,
    pub keeper: Pid,
}

impl Guard {
    /// `None` where the kernel leaves nothing to guard.
    pub fn new(abi: u32, mounted: bool, shares_temp: bool, watches_network: bool) -> Option<Self> {
        let needed = |call| match call {
            libc::SYS_connect => abi < ABI_SOCKETS,
            libc::SYS_kill => !mounted && abi < ABI_SCOPES,
            libc::SYS_truncate => shares_temp || !mounted && abi < ABI_TRUNCATE,
            _ => !mounted,
        };
        let mut rules = if watches_network { network::rules(mounted) } else { Vec::new() };
        let calls = CALLS.iter().filter(|&&(call, _)| needed(call));
        rules.extend(calls.map(|&(call, _)| Rule::new(call, &[], Verdict::Hold)));
        for &(call, changes) in temp::CALLS.iter().filter(|_| shares_temp) {
            let is_writing = temp::flags_of(changes).map(|index| Test::HasAny(index, temp::WRITING));
            rules.push(Rule::new(call, is_writing.as_slice(), Verdict::Hold));
        }
        let last_filter = Filter::new(watches_network.then(network::last_rule).as_slice());
        Some(Self { filter: Filter::new(&rules)?, last_filter })
    }

    /// Runs in the job before its `exec`, and sends the listener to the engine. Says whether it is in force.
    pub fn install(&self) -> Result<bool> {
        let install = |more| self.filter.install(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | more);
        // The flag, from Linux 5.19, keeps signals from interrupting a call that the engine is looking at.
        let descriptor = match install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0)) {
            // A process can have one listener. Inside another sandbox that has it, that one's rules apply.
            Err(Errno::BUSY) => return Ok(false),
            installed => installed?,
        };
        // SAFETY: the call returned a new descriptor.
        let listener = unsafe { OwnedFd::from_raw_fd(descriptor as i32) };
        // SAFETY: this request takes a number. From Linux 6.6 it makes each hand-over much quicker.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Note::Listener.send(0, Some(listener.as_fd()))?;
        self.last_filter.as_ref().map_or(Ok(0), |filter| filter.install(0)).map(|_| true)
    }

    pub fn serve(listener: BorrowedFd<'_>, orders: &Orders<'_>) {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed.
        let mut held: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills a `seccomp_notif`. It fails if the caller has died meanwhile.
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut held) } != 0 {
            return;
        }
        let (call, id) = (Call(&held), held.id);
        let served = orders.watch.and_then(|watch| watch.serve(&call));
        let served = served.or_else(|| orders.spares?.serve(&call));
        let answer = served.unwrap_or_else(|| call.refusal(orders).map_or(Ok(Answer::GoOn), Err));
        let answered = answer.and_then(|answer| match answer {
            Answer::GoOn => reply(listener, id, None),
            Answer::Done => reply(listener, id, Some(Ok(0))),
            Answer::File { file, closes_on_exec } => send(listener, id, &file, closes_on_exec),
            Answer::Relayed(relay) => {
                let listener = rustix::io::fcntl_dupfd_cloexec(listener, 0)?;
                let relaying = move || reply(listener.as_fd(), id, Some(relay.make()));
                std::thread::Builder::new().spawn(relaying).map(drop).map_err(|_| Errno::NOBUFS)
            }
        });
        let _ = answered.or_else(|errno| reply(listener, id, Some(Err(errno))));
    }
}

enum Answer {
    /// The kernel makes the call.
    GoOn,
    /// The guard has done what it asks for.
    Done,
    File {
        file: OwnedFd,
        closes_on_exec: bool,
    },
    Relayed(Relay),
}

/// Answers the call `id` with a `result`, or else lets it go on.
fn reply(listener: BorrowedFd<'_>, id: u64, result: Option<Result<i64>>) -> Result<()> {
    let (val, error, flags) = match result {
        Some(Ok(value)) => (value, 0, 0),
        Some(Err(errno)) => (0, -errno.raw_os_error(), 0),
        None => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
    };
    let answer = seccomp_notif_resp { id, val, error, flags };
    // SAFETY: this request reads a `seccomp_notif_resp`.
    let sent = unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    checked(sent.into()).map(drop)
}

/// Answers the call `id` with a descriptor for `file`.
fn send(listener: BorrowedFd<'_>, id: u64, file: &OwnedFd, closes_on_exec: bool) -> Result<()> {
    let request = libc::seccomp_notif_addfd {
        id,
        flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
        srcfd: file.as_raw_fd() as u32,
        newfd: 0,
        newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
    };
    // SAFETY: this request reads a `seccomp_notif_addfd`.
    let sent = unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) };
    checked(sent.into()).map(drop)
}

struct Call<'a>(&'a seccomp_notif);

impl Call<'_> {
    /// A target that can't be found is left to the kernel, which has the right error for it.
    fn refusal(&self, &Orders { rules, layers, spares, keeper, .. }: &Orders<'_>) -> Option<Errno> {
        let (number, args) = (c_long::from(self.0.data.nr), self.0.data.args);
        if let Some((_, changes)) = temp::CALLS.iter().find(|(call, _)| *call == number) {
            let layers = layers.filter(|_| rules.shared_temp.is_some())?;
            let intrudes = |change: &temp::Change| self.intrudes(*change, rules, layers) == Some(true);
            return changes.iter().any(intrudes).then_some(Errno::ACCESS);
        }
        let (_, target) = *CALLS.iter().find(|(call, _)| *call == number)?;
        let (folder, name, follow) = match target {
            Target::Process => return is_outside(args[0] as i32, keeper).then_some(Errno::PERM),
            Target::Socket => (libc::AT_FDCWD, self.socket_path(args[1], args[2])?, true),
            Target::Path => (libc::AT_FDCWD, self.text(args[0])?, true),
            Target::Link => (libc::AT_FDCWD, self.text(args[0])?, false),
            Target::Descriptor => (args[0] as i32, PathBuf::new(), true),
            Target::At(_) if args[1] == 0 => (args[0] as i32, PathBuf::new(), true),
            Target::At(flags) => {
                let follow = flags.is_none_or(|index| args[index] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0);
                (args[0] as i32, self.text(args[1])?, follow)
            }
        };
        let file = self.open(folder, &name, follow)?;
        let path = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
        let allowed = match rules.access(&path) {
            Access::Write => true,
            Access::Read if spares.is_some_and(|spares| spares.holds(&path)) => true,
            Access::Scratch if layers.is_some_and(|layers| temp::is_foreign(&path, false, rules, layers)) => {
                rustix::fs::fstat(&file).ok()?.st_nlink == 0
            }
            // Where the overlay was refused, this is the real folder with other programs' sockets.
            Access::Scratch => !rustix::fs::fstatvfs(&file).ok()?.f_flag.contains(StatVfsMountFlags::RDONLY),
            _ if matches!(target, Target::Socket) => name_services(rules).any(|open| path.starts_with(open)),
            // Pipes and files without a name belong to no folder.
            _ => path.is_relative() || rustix::fs::fstat(&file).ok()?.st_nlink == 0,
        };
        (!allowed).then_some(Errno::ACCESS)
    }

    /// Opens what the caller means by `name` in `folder`.
    fn open(&self, folder: i32, name: &Path, follow: bool) -> Option<OwnedFd> {
        let caller = PathBuf::from(format!("/proc/{}", self.0.pid));
        let start = if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") };
        let own = |prefix, there| Some(caller.join(there).join(name.strip_prefix(prefix).ok()?));
        let (path, follow) = if name.as_os_str().is_empty() {
            (caller.join(start), true)
        } else {
            let absolute =
                own("/proc/self", "").or_else(|| own("/dev/fd", "fd")).or_else(|| own("/", "root"));
            (absolute.unwrap_or_else(|| caller.join(start).join(name)), follow)
        };
        let last = if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | last, Mode::empty()).ok()
    }

    fn memory(&self, address: u64, size: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; size];
        let read = File::open(format!("/proc/{}/mem", self.0.pid)).ok()?.read_at(&mut bytes, address).ok()?;
        bytes.truncate(read);
        Some(bytes)
    }

    fn writable_memory(&self) -> Option<File> {
        File::options().write(true).open(format!("/proc/{}/mem", self.0.pid)).ok()
    }

    fn overwrite(&self, address: u64, bytes: &[u8]) -> Option<()> {
        self.writable_memory()?.write_all_at(bytes, address).ok()
    }

    /// The value of a line of the caller's status.
    fn status(&self, key: &str) -> Option<String> {
        let status = std::fs::read(format!("/proc/{}/status", self.0.pid)).ok()?;
        let status = String::from_utf8_lossy(&status);
        status.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().to_owned()))
    }

    fn number(&self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.memory(address, 8)?.try_into().ok()?))
    }

    fn text(&self, address: u64) -> Option<PathBuf> {
        self.memory(address, libc::PATH_MAX as usize).map(|bytes| until_nul(&bytes))
    }

    /// `None` for the network and for abstract sockets.
    fn socket_path(&self, address: u64, size: u64) -> Option<PathBuf> {
        let bytes = self.memory(address, (size as usize).min(size_of::<libc::sockaddr_un>()))?;
        let path = until_nul(bytes.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?);
        (!path.as_os_str().is_empty()).then_some(path)
    }
}

fn until_nul(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// Whether `kill` with this first argument would reach a process that is not the job's.
fn is_outside(target: i32, keeper: Pid) -> bool {
    let Some(id) = target.checked_abs().and_then(Pid::from_raw) else { return false };
    let family = tree::family(keeper.as_raw_pid());
    let mut job = family.iter().filter_map(|process| Pid::from_raw(process.id)).filter(|&id| id != keeper);
    match target {
        -1 => true,
        ..0 => {
            !job.any(|member| process::getpgid(Some(member)) == Ok(id))
                && process::test_kill_process_group(id).is_ok()
        }
        _ => !job.any(|member| member == id) && process::test_kill_process(id).is_ok(),
    }
}
