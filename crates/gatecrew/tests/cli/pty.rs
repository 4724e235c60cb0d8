//! Starts a command with a pseudo-terminal of its own.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

/// Returns the person's end of it. It is the command's input, and `connect` makes it one of its outputs.
pub fn start(mut command: Command, connect: impl FnOnce(&mut Command, OwnedFd)) -> (Child, File) {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
    connect(command.stdin(slave.try_clone().unwrap()), slave.try_clone().unwrap());
    let own_it =
        move || Ok(rustix::process::setsid().and_then(|_| rustix::process::ioctl_tiocsctty(&slave))?);
    #[allow(unsafe_code)]
    // SAFETY: it makes two system calls and allocates nothing.
    let child = unsafe { command.pre_exec(own_it) }.spawn().unwrap();
    (child, master.into())
}
