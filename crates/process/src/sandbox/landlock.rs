//! Landlock rules. They are added after the fork, once the mounts exist, where nothing may allocate; hence the
//! bare system calls.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::{Errno, Result};

use super::linux::{c_path, name_services};
use crate::keeper::checked;
use crate::rules::{Access, Rules};

/// Before this version no file can be moved to another folder, which few build tools survive.
pub const ABI_RENAME: u32 = 2;
pub const ABI_TRUNCATE: u32 = 3;
pub const ABI_TCP: u32 = 4;
/// Signals and abstract sockets.
pub const ABI_SCOPES: u32 = 6;
pub const ABI_SOCKETS: u32 = 9;
pub const ABI_UDP: u32 = 10;

pub const CONNECT_TCP: u64 = 1 << 1;
pub const SEND_UDP: u64 = 1 << 3;

const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
/// Bits 4 to 13: removing, making and moving entries of every kind.
const CHANGE_FOLDER: u64 = 0x3ff0;
const TRUNCATE: u64 = 1 << 14;
const CONNECT: u64 = 1 << 16;
const WRITE: u64 = WRITE_FILE | TRUNCATE | CHANGE_FOLDER;
const SCOPE_SOCKETS_AND_SIGNALS: u64 = 0b11;

const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

/// The kernel's Landlock version, or 0. `GATECREW_LANDLOCK_ABI` lowers it, to try out older kernels' behaviour.
pub fn abi() -> u32 {
    // SAFETY: with the version flag the call reads no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1) };
    let cap = std::env::var("GATECREW_LANDLOCK_ABI").ok().and_then(|cap| cap.parse().ok());
    u32::try_from(version).unwrap_or(0).min(cap.unwrap_or(u32::MAX))
}

pub struct Ruleset {
    handled: u64,
    /// The rights on the network that the job lacks, for every port.
    pub closed_network: u64,
    scopes: u64,
    grants: Vec<(CString, u64)>,
    /// Granted only to a job whose guard keeps it from others' entries there.
    shared_temp: Option<(CString, u64)>,
}

#[repr(C, packed)]
struct PathBeneath {
    rights: u64,
    descriptor: i32,
}

impl Ruleset {
    /// Where the rules are `mounted`, hiding and carve-outs are already done.
    ///
    /// Listing folders is never restricted: a grant on the working folder's ancestors, which many tools open,
    /// would cover the hidden folders below them anyway.
    pub fn new(rules: &Rules, abi: u32, mounted: bool) -> Self {
        let since = |version, bits| if abi >= version { bits } else { 0 };
        let mut set = Self {
            handled: WRITE_FILE | CHANGE_FOLDER | since(ABI_TRUNCATE, TRUNCATE) | since(ABI_SOCKETS, CONNECT),
            closed_network: 0,
            scopes: since(ABI_SCOPES, SCOPE_SOCKETS_AND_SIGNALS),
            grants: Vec::new(),
            shared_temp: None,
        };
        set.grants.extend(DEVICES.map(|device| (c_path(device), WRITE_FILE | TRUNCATE)));
        set.grants.extend(name_services(rules).map(|socket| (c_path(socket), CONNECT)));
        for (path, access) in &rules.changes {
            let rights = match access {
                Access::Write => WRITE | CONNECT,
                Access::Scratch if rules.shared_temp.as_ref() == Some(path) => {
                    set.shared_temp = Some((c_path(path), WRITE));
                    continue;
                }
                Access::Scratch => WRITE,
                Access::Read | Access::Hidden => continue,
            };
            set.grant(rules, path, rights, &|access| {
                !mounted && matches!(access, Access::Read | Access::Hidden)
            });
        }
        if !mounted {
            set.handled |= READ_FILE;
            let reopened = rules.changes.keys().filter(|path| rules.around(path) == Access::Hidden);
            for path in reopened.map(PathBuf::as_path).chain([Path::new("/")]) {
                set.grant(rules, path, READ_FILE, &|access| access == Access::Hidden);
            }
        }
        set
    }

    /// Opens these files and folders, wherever they are moved to.
    pub fn grant_own(&mut self, paths: impl Iterator<Item = PathBuf>) {
        self.grants.extend(paths.map(|path| (c_path(path), WRITE | READ_FILE | CONNECT)));
    }

    /// Grants all of `path` but the `closed` parts. Landlock has no denials, so around such a part each
    /// sibling gets a grant of its own.
    fn grant(&mut self, rules: &Rules, path: &Path, rights: u64, closed: &dyn Fn(Access) -> bool) {
        let below = || {
            rules.changes.iter().filter_map(|(rule, &access)| Some((rule.strip_prefix(path).ok()?, access)))
        };
        let closed_parts: Vec<_> =
            below().filter(|&(_, access)| closed(access)).map(|(part, _)| part).collect();
        if closed_parts.is_empty() {
            return self.grants.push((c_path(path), rights));
        }
        if closed_parts.contains(&Path::new("")) {
            return;
        }
        // The rules name the way through a folder that can be entered but not listed.
        let ways: BTreeSet<_> =
            below().filter_map(|(rule, _)| Some(path.join(rule.iter().next()?))).collect();
        let others = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        self.grants.extend(others.filter(|entry| !ways.contains(entry)).map(|entry| (c_path(entry), rights)));
        for way in ways {
            self.grant(rules, &way, rights, closed);
        }
    }

    pub fn enforce(&self, guarded: bool) -> Result<()> {
        let attributes = [self.handled, self.closed_network, self.scopes];
        // SAFETY: the size is that of the attributes; older kernels accept trailing zeroes. The new descriptor
        // closes on `exec`.
        let ruleset = checked(unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, &attributes, size_of_val(&attributes), 0)
        })?;
        for (path, rights) in self.grants.iter().chain(self.shared_temp.iter().filter(|_| guarded)) {
            // Following a sibling that is a symlink could grant a hidden folder.
            let file = match rustix::fs::open(&**path, OFlags::PATH | OFlags::NOFOLLOW, Mode::empty()) {
                Err(errno @ (Errno::MFILE | Errno::NFILE | Errno::NOMEM)) => return Err(errno),
                Err(_) => continue,
                Ok(file) => file,
            };
            let possible = match rustix::fs::fstat(&file).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
                Ok(FileType::Directory) => self.handled,
                Ok(FileType::Symlink) | Err(_) => 0,
                Ok(_) => self.handled & !CHANGE_FOLDER,
            };
            let rule = PathBeneath { rights: rights & possible, descriptor: file.as_raw_fd() };
            if rule.rights != 0 {
                // SAFETY: rule type 1 takes a `PathBeneath`.
                match checked(unsafe { libc::syscall(libc::SYS_landlock_add_rule, ruleset, 1, &rule, 0) }) {
                    // Files of the kernel's internal file systems take no rules and need none.
                    Ok(_) | Err(Errno::BADFD) => {}
                    Err(errno) => return Err(errno),
                }
            }
        }
        // SAFETY: the call takes no pointers.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) }).map(drop)
    }
}
