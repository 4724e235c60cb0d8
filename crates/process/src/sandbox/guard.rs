//! Refuses what the kernel's own confinement leaves open: changes to modes, owners and times under Landlock,
//! as well as to others' entries in `/tmp`, and on older kernels connecting to sockets, truncating and signalling.
//!
//! A seccomp filter holds each such call while the engine looks at its target. The kernel reads the arguments
//! again afterwards, so this stops tools and mistakes, not a program that is written to race it.

mod spares;
mod temp;

use std::ffi::{OsStr, c_long};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::{seccomp_notif, seccomp_notif_resp, sock_filter};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::io::{Errno, Result};
use rustix::process::{self, Pid};

pub(super) use self::spares::Spares;
use super::landlock::{ABI_SCOPES, ABI_SOCKETS, ABI_TRUNCATE};
use super::linux::NAME_SERVICES;
use crate::keeper::{Note, checked};
use crate::rules::{Access, Rules};
use crate::{Layers, tree};

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;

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
    filter: Vec<sock_filter>,
}

impl Guard {
    /// `None` where the kernel leaves nothing to guard.
    pub fn new(abi: u32, mounted: bool, shares_temp: bool) -> Option<Self> {
        let needed = |call| match call {
            libc::SYS_connect => abi < ABI_SOCKETS,
            libc::SYS_kill => !mounted && abi < ABI_SCOPES,
            libc::SYS_truncate => shares_temp || !mounted && abi < ABI_TRUNCATE,
            _ => !mounted,
        };
        let mut calls: Vec<_> =
            CALLS.iter().map(|&(call, _)| (call, None)).filter(|&(call, _)| needed(call)).collect();
        if shares_temp {
            calls.extend(temp::CALLS.iter().map(|&(call, changes)| (call, temp::flags_of(changes))));
        }
        let op = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
        let load = |offset: usize| op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0);
        let skip_unless = |test, value, count| op(libc::BPF_JMP | test | libc::BPF_K, value, 0, count);
        let [allow, hold] =
            [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|k| op(libc::BPF_RET, k, 0, 0));
        let mut filter = vec![
            load(std::mem::offset_of!(libc::seccomp_data, arch)),
            op(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, AUDIT_ARCH, 1, 0),
            allow,
            load(std::mem::offset_of!(libc::seccomp_data, nr)),
        ];
        for &(call, flags) in &calls {
            let verdict = flags.map_or(vec![hold], |index| {
                // Both architectures keep an argument's lower half first.
                let flags = load(std::mem::offset_of!(libc::seccomp_data, args) + index * 8);
                vec![flags, skip_unless(libc::BPF_JSET, temp::WRITING, 1), hold, allow]
            });
            filter.push(skip_unless(libc::BPF_JEQ, call as u32, verdict.len() as u8));
            filter.extend(verdict);
        }
        filter.push(allow);
        (!calls.is_empty()).then_some(Self { filter })
    }

    /// Runs in the job before its `exec`, and sends the listener to the engine. Says whether it is in force.
    pub fn install(&self) -> Result<bool> {
        let program =
            libc::sock_fprog { len: self.filter.len() as u16, filter: self.filter.as_ptr().cast_mut() };
        let install = |more: libc::c_ulong| {
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW | more;
            // SAFETY: `program` describes the live filter, which the kernel only reads.
            checked(unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            })
        };
        // The flag, from Linux 5.19, keeps signals from interrupting a call that the engine is looking at.
        match install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0)) {
            Ok(descriptor) => {
                // SAFETY: the call returned a new descriptor.
                let listener = unsafe { OwnedFd::from_raw_fd(descriptor as i32) };
                // SAFETY: this request takes a number. From Linux 6.6 it makes each hand-over much quicker.
                unsafe {
                    libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
                };
                Note::Listener.send(0, Some(listener.as_fd())).map(|()| true)
            }
            // A process can have one listener. Inside another sandbox that has it, that one's rules apply.
            Err(Errno::BUSY) => Ok(false),
            Err(errno) => Err(errno),
        }
    }

    pub fn serve(
        listener: BorrowedFd<'_>,
        rules: &Rules,
        layers: Option<&Layers>,
        spares: Option<&Spares>,
        keeper: Pid,
    ) {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills a `seccomp_notif`. It fails if the caller has died meanwhile.
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } != 0 {
            return;
        }
        let served = spares.and_then(|spares| spares.serve(&Call(&call)));
        let (error, flags) =
            match served.or_else(|| Call(&call).refusal(rules, layers, spares, keeper).map(Err)) {
                Some(Ok(Answer::Done)) => (0, 0),
                Some(Ok(Answer::File { file, closes_on_exec })) => {
                    match send(listener, call.id, &file, closes_on_exec) {
                        Ok(()) => return,
                        Err(errno) => (-errno.raw_os_error(), 0),
                    }
                }
                Some(Err(errno)) => (-errno.raw_os_error(), 0),
                None => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            };
        let answer = seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: this request reads a `seccomp_notif_resp`.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}

/// What a call returns that the guard has carried out itself.
enum Answer {
    Done,
    File { file: OwnedFd, closes_on_exec: bool },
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
    fn refusal(
        &self,
        rules: &Rules,
        layers: Option<&Layers>,
        spares: Option<&Spares>,
        keeper: Pid,
    ) -> Option<Errno> {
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
            _ if matches!(target, Target::Socket) => NAME_SERVICES.iter().any(|open| path.starts_with(open)),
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
