//! The keeper's macOS calls. Orphans go to launchd there, so the job is only its process group.

use std::ffi::{c_int, c_long};
use std::os::fd::RawFd;

use rustix::io::Result;
use rustix::process::Pid;

pub const ADOPTS_ORPHANS: bool = false;

pub fn fork(_namespaces: c_int) -> c_long {
    // SAFETY: the keeper's rules hold after it.
    unsafe { libc::fork() }.into()
}

/// Runs `job`, which must `exec` or exit, in a child.
pub fn spawn(job: &dyn Fn()) -> c_long {
    let child = fork(0);
    if child == 0 {
        job();
    }
    child
}

/// There is no call that closes a range.
pub fn close_from(_first: RawFd) -> bool {
    false
}

pub fn become_keeper() -> Result<()> {
    Ok(())
}

pub fn follow_keeper() -> Result<()> {
    Ok(())
}

/// The only child is the group's leader.
pub fn each_child(_visit: impl FnMut(Pid)) {}
