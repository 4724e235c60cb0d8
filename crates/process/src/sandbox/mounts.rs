//! The job's view of the file system in its own namespaces: read-only, with a mount wherever the access changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags};
use rustix::io::{Errno, Result};
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags};

use super::linux::c_path;
use super::overlay::Overlay;
use crate::Layers;
use crate::keeper::checked;
use crate::rules::{Access, Rules};

#[derive(Debug)]
enum Action {
    Write(String),
    /// Stops mounts from passing in or out.
    Isolate,
    /// Keeps the tree at the path, as it is now, in a slot.
    Save(usize),
    Restore(usize),
    SealTree,
    Seal,
    Mount {
        kind: &'static CStr,
        options: &'static CStr,
        flags: MountFlags,
    },
    /// Makes an overlay whose writes last, and keeps it in a slot.
    Layer(usize, Overlay),
    /// The same for one that the job can't do without.
    Stack(usize, Overlay),
    /// Mounts the overlay in the slot. Without one, it shows what the folder holds, and throws writes away.
    Overlay {
        slot: usize,
        upper: CString,
        work: CString,
        options: CString,
    },
    MakeFolder,
    MakeFile,
    MakeLink(CString),
}

pub(super) struct Mounts {
    steps: Vec<(CString, Action)>,
    slots: Vec<Option<OwnedFd>>,
}

impl Mounts {
    pub fn new(rules: &Rules, layers: Option<&Layers>) -> std::io::Result<Self> {
        let mut places: BTreeMap<&Path, Access> =
            rules.pinned().into_iter().map(|folder| (folder, Access::Write)).collect();
        places.extend(rules.changes.iter().map(|(path, &access)| (path.as_path(), access)));
        let covered = |path: &Path, access| access == Access::Hidden && path.is_dir();

        let mut plan = Self { steps: Vec::new(), slots: places.iter().map(|_| None).collect() };
        let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        plan.add("/proc/self/setgroups", Action::Write("deny".into()));
        plan.add("/proc/self/uid_map", Action::Write(format!("{user} {user} 1")));
        plan.add("/proc/self/gid_map", Action::Write(format!("{group} {group} 1")));
        plan.add("/", Action::Isolate);
        // Trees that are saved before the seal stay writable.
        for (slot, (path, _)) in places.iter().enumerate().filter(|(_, place)| *place.1 == Access::Write) {
            match rules.stacked.as_ref().filter(|(upper, _)| upper == path).zip(layers) {
                Some(((_, lower), layers)) => {
                    plan.add(path, Action::Stack(slot, Overlay::stacking(path, lower, layers)?))
                }
                None => plan.add(path, Action::Save(slot)),
            }
        }
        for (slot, (path, &access)) in places.iter().enumerate() {
            if let Some(layers) = layers.filter(|_| access == Access::Scratch && !path.starts_with("/dev")) {
                let upper = Overlay::upper(path, layers, rules)?;
                // An overlay takes a millisecond, and most tools' folders are empty.
                if [*path, &upper].iter().all(|it| it.read_dir().is_ok_and(|mut all| all.next().is_none())) {
                    plan.add(upper, Action::Save(slot));
                } else {
                    plan.add(path, Action::Layer(slot, Overlay::stacking(&upper, path, layers)?));
                }
            }
        }
        // A mount on top of the root would not be seen, so a writable root is left unsealed instead.
        let open_root = places.get(Path::new("/")) == Some(&Access::Write);
        if !open_root {
            plan.add("/", Action::SealTree);
        }
        for (slot, (&path, &access)) in places.iter().enumerate() {
            match access {
                Access::Read => plan.add(path, Action::Save(slot)),
                Access::Hidden if !covered(path, access) => plan.add("/dev/null", Action::Save(slot)),
                _ => {}
            }
        }
        plan.mount("/proc", c"proc", c"", MountFlags::RDONLY | MountFlags::NOEXEC | MountFlags::NODEV);
        if Path::new("/dev/pts").is_dir() {
            plan.mount("/dev/pts", c"devpts", c"ptmxmode=666,mode=620", MountFlags::NOEXEC);
        }

        let mut made = BTreeSet::new();
        for (slot, (&path, &access)) in
            places.iter().enumerate().filter(|(_, place)| place.0.parent().is_some())
        {
            if rules.around(path) == Access::Hidden {
                plan.make_way(rules, path, &mut made);
                plan.add(path, if path.is_dir() { Action::MakeFolder } else { Action::MakeFile });
            }
            match access {
                Access::Scratch if path.starts_with("/dev") => {
                    plan.mount(path, c"tmpfs", c"", MountFlags::NODEV)
                }
                Access::Scratch => plan.overlay(path, slot),
                _ if covered(path, access) => plan.mount(path, c"tmpfs", c"mode=755", MountFlags::NODEV),
                _ => plan.add(path, Action::Restore(slot)),
            }
            if open_root && access == Access::Read {
                plan.add(path, Action::SealTree);
            }
        }
        for (link, target) in &rules.links {
            plan.make_way(rules, link, &mut made);
            plan.add(link, Action::MakeLink(c_path(target)));
        }
        for (path, _) in places.iter().filter(|&(path, &access)| covered(path, access)) {
            plan.add(path, Action::Seal);
        }
        Ok(plan)
    }

    fn add(&mut self, path: impl AsRef<Path>, action: Action) {
        self.steps.push((c_path(path), action));
    }

    fn mount(
        &mut self,
        path: impl AsRef<Path>,
        kind: &'static CStr,
        options: &'static CStr,
        flags: MountFlags,
    ) {
        self.add(path, Action::Mount { kind, options, flags: flags | MountFlags::NOSUID });
    }

    fn overlay(&mut self, path: &Path, slot: usize) {
        let (upper, work) = (path.join("upper"), path.join("work"));
        let options = format!("lowerdir=.,upperdir={},workdir={},userxattr", upper.display(), work.display());
        self.add(
            path,
            Action::Overlay { slot, upper: c_path(upper), work: c_path(work), options: c_path(options) },
        );
    }

    /// Makes the folders between a hidden folder and `path`.
    fn make_way<'a>(&mut self, rules: &Rules, path: &'a Path, made: &mut BTreeSet<&'a Path>) {
        let way = path.ancestors().skip(1).take_while(|folder| !rules.changes.contains_key(*folder));
        for folder in way.collect::<Vec<_>>().into_iter().rev().filter(|folder| made.insert(folder)) {
            self.add(folder, Action::MakeFolder);
        }
    }

    pub fn describe(&self, step: usize) -> String {
        let Some((path, action)) = self.steps.get(step) else { return String::new() };
        let verb = match action {
            Action::Write(_) => "write",
            Action::Isolate => "isolate the mounts of",
            Action::Save(_) | Action::Restore(_) => "bind",
            Action::SealTree | Action::Seal => "protect",
            Action::Mount { .. } | Action::Layer(..) | Action::Stack(..) | Action::Overlay { .. } => "mount",
            Action::MakeFolder | Action::MakeFile | Action::MakeLink(_) => "make a place for",
        };
        format!("{verb} {path:?}")
    }

    /// Runs in the keeper. An error comes with the index of its step.
    pub fn apply(&mut self) -> std::result::Result<(), (usize, Errno)> {
        for (index, (path, action)) in self.steps.iter().enumerate() {
            perform(path, action, &mut self.slots).map_err(|errno| (index, errno))?;
        }
        Ok(())
    }
}

fn perform(path: &CStr, action: &Action, slots: &mut [Option<OwnedFd>]) -> Result<()> {
    match action {
        Action::Write(text) => {
            let file = rustix::fs::open(path, OFlags::WRONLY, Mode::empty())?;
            rustix::io::write(file, text.as_bytes()).map(drop)
        }
        Action::Isolate => {
            mount::mount_change(path, MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        }
        Action::Save(slot) => {
            let flags = OpenTreeFlags::OPEN_TREE_CLONE
                | OpenTreeFlags::OPEN_TREE_CLOEXEC
                | OpenTreeFlags::AT_RECURSIVE
                | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
            slots[*slot] = Some(mount::open_tree(CWD, path, flags)?);
            Ok(())
        }
        Action::Restore(slot) => {
            let tree = slots[*slot].take().ok_or(Errno::BADF)?;
            mount::move_mount(tree, c"", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
        }
        Action::SealTree => seal(path, libc::AT_RECURSIVE),
        Action::Seal => seal(path, 0),
        Action::Mount { kind, options, flags } => mount::mount(*kind, path, *kind, *flags, *options),
        Action::Layer(slot, overlay) => {
            // Some file systems can't hold an upper folder, and neither can the lower folder itself.
            slots[*slot] = overlay.make().ok();
            Ok(())
        }
        Action::Stack(slot, overlay) => overlay.make().map(|made| slots[*slot] = Some(made)),
        Action::Overlay { slot, .. } if slots[*slot].is_some() => {
            perform(path, &Action::Restore(*slot), slots)
        }
        Action::Overlay { upper, work, options, .. } => {
            // The working folder stays on the real one while the tmpfs for the upper layer covers its path.
            rustix::process::chdir(path)?;
            mount::mount(c"tmpfs", path, c"tmpfs", MountFlags::empty(), c"")?;
            rustix::fs::mkdir(&**upper, Mode::RWXU)?;
            rustix::fs::chmod(&**upper, Mode::from_raw_mode(0o1777))?;
            rustix::fs::mkdir(&**work, Mode::RWXU)?;
            // The kernel refuses an overlay on a folder that has mounts inside. It then stays read-only.
            mount::mount(c"overlay", path, c"overlay", MountFlags::NOSUID, &**options)
                .or_else(|_| mount::unmount(path, UnmountFlags::DETACH))
        }
        Action::MakeFolder => rustix::fs::mkdir(path, Mode::RWXU),
        Action::MakeFile => rustix::fs::open(path, OFlags::CREATE | OFlags::WRONLY, Mode::RUSR).map(drop),
        Action::MakeLink(target) => rustix::fs::symlink(&**target, path),
    }
}

fn seal(path: &CStr, flags: libc::c_int) -> Result<()> {
    let change =
        libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (flags, size) = (flags | libc::AT_SYMLINK_NOFOLLOW, size_of_val(&change));
    // SAFETY: the path is a C string, and `size` is that of `change`.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &change, size)
    })
    .map(drop)
}
