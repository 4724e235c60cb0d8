//! Lets a job make entries in a `/tmp` that Landlock must not grant, because something protected lies in it.
//!
//! A Landlock rule stays with its file wherever that is moved. So the job is granted empty files and folders before it
//! starts, and the guard moves one to each new name that it asks for. All else in `/tmp` is left to the kernel, which
//! refuses it.

use std::ffi::c_long;
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::{Errno, Result};
use tempfile::TempDir;

use super::temp::Name::{self, At};
use super::{Answer, Call};
use crate::Layers;

/// How many files, and how many folders, one job can make directly in `/tmp`.
const MOST: usize = 250;

const FILES: &str = "file";
const FOLDERS: &str = "folder";

pub(in crate::sandbox) struct Spares {
    temp: PathBuf,
    store: TempDir,
    layers: Layers,
    files_used: AtomicUsize,
    folders_used: AtomicUsize,
}

impl Spares {
    pub fn new(temp: PathBuf, layers: Layers) -> io::Result<Self> {
        let store = tempfile::Builder::new().prefix(".gatecrew-spares").tempdir_in(&temp)?;
        for number in 0..MOST {
            fs::File::create(store.path().join(format!("{FILES}{number}")))?;
            fs::create_dir(store.path().join(format!("{FOLDERS}{number}")))?;
        }
        Ok(Self { temp, store, layers, files_used: 0.into(), folders_used: 0.into() })
    }

    /// The spares, and what earlier jobs of the same use have made.
    pub fn to_grant(&self) -> impl Iterator<Item = PathBuf> {
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        entries(self.store.path()).chain(entries(&self.temp).filter(|entry| self.holds(entry)))
    }

    /// Whether `path` is, or lies in, an entry that the jobs have made.
    pub(super) fn holds(&self, path: &Path) -> bool {
        let top = path.strip_prefix(&self.temp).ok().and_then(|inside| inside.iter().next());
        top.is_some_and(|top| self.layers.claim(top, false))
    }

    /// Does what `call` asks for, if that is a change to the jobs' entries of `/tmp` itself.
    pub(super) fn serve(&self, call: &Call<'_>) -> Option<Result<Answer>> {
        #[cfg(target_arch = "x86_64")]
        use Name::Plain;
        let args = call.0.data.args;
        match c_long::from(call.0.data.nr) {
            libc::SYS_openat => self.open(call, At(1), args[2], args[3]),
            libc::SYS_openat2 => {
                let field = |index: u64| call.number(args[2].wrapping_add(index * 8));
                self.open(call, At(1), field(0)?, field(1)?)
            }
            libc::SYS_mkdirat => self.make_folder(call, At(1), args[2]),
            libc::SYS_symlinkat => self.make_link(call, At(2)),
            libc::SYS_unlinkat => self.remove(call, At(1), AtFlags::from_bits_retain(args[2] as u32)),
            libc::SYS_renameat => self.rename(call, At(1), At(3), 0),
            libc::SYS_renameat2 => self.rename(call, At(1), At(3), args[4]),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => self.open(call, Plain(0), args[1], args[2]),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_creat => self.open(call, Plain(0), (libc::O_CREAT | libc::O_WRONLY) as u64, args[1]),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_mkdir => self.make_folder(call, Plain(0), args[1]),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_symlink => self.make_link(call, Plain(1)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_unlink => self.remove(call, Plain(0), AtFlags::empty()),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rmdir => self.remove(call, Plain(0), AtFlags::REMOVEDIR),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => self.rename(call, Plain(0), Plain(1), 0),
            _ => None,
        }
    }

    fn open(&self, call: &Call<'_>, name: Name, flags: u64, mode: u64) -> Option<Result<Answer>> {
        let flags = OFlags::from_bits_retain(flags as u32);
        let kept = flags & (OFlags::ACCMODE | OFlags::APPEND | OFlags::NONBLOCK | OFlags::SYNC);
        let file = if flags.contains(OFlags::TMPFILE) {
            let (folder, text, _) = call.named(name)?;
            call.real(folder, &text, true).filter(|real| *real == self.temp)?;
            let flags = kept | OFlags::TMPFILE | OFlags::EXCL | OFlags::CLOEXEC;
            rustix::fs::open(&self.temp, flags, Mode::RUSR | Mode::WUSR)
        } else if flags & (OFlags::CREATE | OFlags::DIRECTORY | OFlags::PATH) == OFlags::CREATE {
            self.place(FILES, &self.files_used, &self.new_entry(call, name)?, kept, call.masked(mode)?)
        } else {
            return None;
        };
        Some(file.map(|file| Answer::File { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) }))
    }

    fn make_folder(&self, call: &Call<'_>, name: Name, mode: u64) -> Option<Result<Answer>> {
        let (entry, mode) = (self.new_entry(call, name)?, call.masked(mode)?);
        Some(self.place(FOLDERS, &self.folders_used, &entry, OFlags::DIRECTORY, mode).map(|_| Answer::Done))
    }

    fn make_link(&self, call: &Call<'_>, name: Name) -> Option<Result<Answer>> {
        let (target, entry) = (call.text(call.0.data.args[0])?, self.new_entry(call, name)?);
        Some(rustix::fs::symlink(target, entry).map(|()| Answer::Done))
    }

    fn remove(&self, call: &Call<'_>, name: Name, flags: AtFlags) -> Option<Result<Answer>> {
        let entry = self.entry(call, name, false)?;
        Some(rustix::fs::unlinkat(CWD, entry, flags).map(|()| Answer::Done))
    }

    fn rename(&self, call: &Call<'_>, from: Name, to: Name, flags: u64) -> Option<Result<Answer>> {
        let flags = RenameFlags::from_bits_retain(flags as u32) & !RenameFlags::WHITEOUT;
        match (self.entry(call, from, false), self.entry(call, to, true)) {
            (Some(from), Some(to)) => {
                Some(rustix::fs::renameat_with(CWD, from, CWD, to, flags).map(|()| Answer::Done))
            }
            (None, None) => None,
            // What comes from elsewhere has no rule of its own. Tools copy when they hear of another disk.
            _ => Some(Err(Errno::XDEV)),
        }
    }

    /// The entry of `/tmp` that the call names, if it is the jobs' or becomes so by their `making` it.
    fn entry(&self, call: &Call<'_>, name: Name, making: bool) -> Option<PathBuf> {
        let (folder, text, _) = call.named(name)?;
        let name = text.file_name()?;
        let is_direct = call.real(folder, text.parent()?, true)? == self.temp;
        (is_direct && self.layers.claim(name, making)).then(|| self.temp.join(name))
    }

    fn new_entry(&self, call: &Call<'_>, name: Name) -> Option<PathBuf> {
        self.entry(call, name, true).filter(|entry| entry.symlink_metadata().is_err())
    }

    /// Moves the next spare of a `kind` to `entry`, as if it had just been made there.
    fn place(
        &self,
        kind: &str,
        used: &AtomicUsize,
        entry: &Path,
        flags: OFlags,
        mode: Mode,
    ) -> Result<OwnedFd> {
        let number = used.fetch_add(1, Ordering::Relaxed);
        if number >= MOST {
            return Err(Errno::ACCESS);
        }
        let spare = self.store.path().join(format!("{kind}{number}"));
        let file = rustix::fs::open(&spare, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
        rustix::fs::renameat_with(CWD, &spare, CWD, entry, RenameFlags::NOREPLACE)?;
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        rustix::fs::futimens(&file, &Timestamps { last_access: now, last_modification: now })?;
        rustix::fs::fchmod(&file, mode).map(|()| file)
    }
}

impl Call<'_> {
    /// What the caller's umask leaves of `mode`.
    fn masked(&self, mode: u64) -> Option<Mode> {
        let mask = u32::from_str_radix(&self.status("Umask")?, 8).ok()?;
        Some(Mode::from_raw_mode(mode as u32 & 0o777 & !mask))
    }
}
