//! Shares out the real `/tmp` under Landlock, whose rules can't tell a job's new entries from anybody else's.

use std::ffi::c_long;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::Call;
use crate::Layers;
use crate::rules::{Access, Rules};

/// An `open` with none of these changes nothing.
pub(super) const WRITING: u32 = (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) as u32;

/// The index of a path among a call's arguments. `At` has its folder's descriptor just before it.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Plain(usize),
    At(usize),
    Socket,
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    /// With the flags in the argument after the path.
    Open(Name),
    /// The same, but that argument points to the flags.
    OpenHow(Name),
    /// It fails by itself where something is.
    Make(Name),
    /// Makes it or overwrites it.
    Put(Name),
    Take(Name),
}

use Change::{Make, Open, OpenHow, Put, Take};
use Name::{At, Plain, Socket};

pub(super) const CALLS: &[(c_long, &[Change])] = &[
    (libc::SYS_openat, &[Open(At(1))]),
    (libc::SYS_openat2, &[OpenHow(At(1))]),
    (libc::SYS_mkdirat, &[Make(At(1))]),
    (libc::SYS_mknodat, &[Make(At(1))]),
    (libc::SYS_symlinkat, &[Make(At(2))]),
    (libc::SYS_linkat, &[Take(At(1)), Make(At(3))]),
    (libc::SYS_unlinkat, &[Take(At(1))]),
    (libc::SYS_renameat, &[Take(At(1)), Put(At(3))]),
    (libc::SYS_renameat2, &[Take(At(1)), Put(At(3))]),
    (libc::SYS_bind, &[Make(Socket)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, &[Open(Plain(0))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, &[Put(Plain(0))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, &[Make(Plain(0))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, &[Make(Plain(0))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, &[Make(Plain(1))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, &[Take(Plain(0)), Make(Plain(1))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, &[Take(Plain(0))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, &[Take(Plain(0))]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, &[Take(Plain(0)), Put(Plain(1))]),
];

/// The index of the flags, for a call that the filter can let through by them.
pub(super) fn flags_of(changes: &[Change]) -> Option<usize> {
    match changes {
        [Open(Plain(path) | At(path))] => Some(path + 1),
        _ => None,
    }
}

/// Whether `path` is in the part of `/tmp` that is shared out, and isn't the job's.
pub(super) fn is_foreign(path: &Path, making: bool, rules: &Rules, layers: &Layers) -> bool {
    let inside = rules.shared_temp.as_ref().and_then(|temp| path.strip_prefix(temp).ok());
    inside.is_some_and(|inside| {
        rules.access(path) == Access::Scratch
            && !inside.iter().next().is_some_and(|top| layers.claim(top, making))
    })
}

impl Call<'_> {
    /// Whether the change would touch an entry of somebody else's. `None` is left to the kernel.
    pub(super) fn intrudes(&self, change: Change, rules: &Rules, layers: &Layers) -> Option<bool> {
        let (Open(name) | OpenHow(name) | Make(name) | Put(name) | Take(name)) = change;
        let (folder, text, next) = self.named(name)?;
        let flags = match change {
            Open(_) => next as i32,
            OpenHow(_) => self.number(next)? as i32,
            Make(_) => libc::O_CREAT | libc::O_EXCL,
            Put(_) => libc::O_CREAT | libc::O_NOFOLLOW,
            Take(_) => libc::O_WRONLY | libc::O_NOFOLLOW,
        };
        // A file without a name disturbs nobody.
        if flags as u32 & WRITING == 0 || flags & libc::O_TMPFILE == libc::O_TMPFILE {
            return None;
        }
        let (makes, only_new) = (flags & libc::O_CREAT != 0, flags & libc::O_EXCL != 0);
        match self.real(folder, &text, !only_new && flags & libc::O_NOFOLLOW == 0) {
            Some(_) if makes && only_new => None,
            Some(path) => Some(is_foreign(&path, false, rules, layers)),
            None if makes => {
                let path = self.real(folder, text.parent()?, true)?.join(text.file_name()?);
                Some(is_foreign(&path, true, rules, layers))
            }
            None => None,
        }
    }

    /// The descriptor of the folder that a path starts from, the path, and the argument after it.
    pub(super) fn named(&self, name: Name) -> Option<(i32, PathBuf, u64)> {
        let args = self.0.data.args;
        Some(match name {
            Plain(index) => (libc::AT_FDCWD, self.text(args[index])?, args[index + 1]),
            At(index) => (args[index - 1] as i32, self.text(args[index])?, args[index + 1]),
            Socket => (libc::AT_FDCWD, self.socket_path(args[1], args[2])?, 0),
        })
    }

    pub(super) fn real(&self, folder: i32, name: &Path, follow: bool) -> Option<PathBuf> {
        let file = self.open(folder, name, follow)?;
        let path = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
        // A file that has lost its name is in no folder.
        Some(if rustix::fs::fstat(&file).ok()?.st_nlink == 0 { PathBuf::new() } else { path })
    }
}
