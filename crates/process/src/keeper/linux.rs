//! The keeper's Linux calls. As a subreaper it inherits every orphan of the job, whatever its session.

use std::ffi::{c_int, c_long, c_void};
use std::mem::MaybeUninit;
use std::os::fd::RawFd;

use rustix::fs::{Mode, OFlags, RawDir};
use rustix::io::Result;
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitId, WaitIdOptions};

pub const ADOPTS_ORPHANS: bool = true;

/// The bare system call, because the C library's `fork` can't make namespaces, and takes locks that another
/// thread may have held at the first fork.
pub fn fork(namespaces: c_int) -> c_long {
    // SAFETY: with no new stack and no shared memory this is a fork, after which the keeper's rules hold.
    unsafe {
        libc::syscall(
            libc::SYS_clone,
            c_long::from(namespaces | libc::SIGCHLD),
            0usize,
            0usize,
            0usize,
            0usize,
        )
    }
}

/// Runs `job`, which must `exec` or exit, in a child. As in `posix_spawn`, the child borrows the keeper's memory
/// while the keeper waits, which saves copying the engine's page tables a second time. Signals must be blocked.
pub fn spawn(job: &dyn Fn()) -> c_long {
    extern "C" fn start(job: *mut c_void) -> c_int {
        // SAFETY: this is the pointer to `job` from below, and `spawn` hasn't returned.
        unsafe { (*job.cast::<&dyn Fn()>())() };
        1
    }
    let mut stack = MaybeUninit::<[u128; 4096]>::uninit();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the stack is aligned, grows down from its end, and outlives the child's use of it.
    unsafe { libc::clone(start, stack.as_mut_ptr().add(1).cast(), flags, (&raw const job).cast_mut().cast()) }
        .into()
}

pub fn close_from(first: RawFd) -> bool {
    // SAFETY: the keeper never returns to the code that owns these descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) == 0 }
}

pub fn become_keeper() -> Result<()> {
    // Under the engine's name, `killall -9 gatecrew` would kill the keeper before it could end the job.
    rustix::thread::set_name(c"job-keeper")?;
    // Its memory and environment are the engine's, tokens included.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    process::set_child_subreaper(Some(process::getpid()))
}

/// The keeper has one thread, so here the parent-death signal means what it says.
pub fn follow_keeper() -> Result<()> {
    process::set_parent_process_death_signal(Some(Signal::KILL))
}

pub fn each_child(mut visit: impl FnMut(Pid)) {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let Ok(folder) = rustix::fs::open(c"/proc", flags, Mode::empty()) else { return };
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(folder, &mut buffer);
    // Waiting succeeds only for a child, and with these options changes nothing.
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    while let Some(Ok(entry)) = entries.next() {
        let id = entry.file_name().to_str().ok().and_then(|name| name.parse().ok()).and_then(Pid::from_raw);
        if let Some(id) = id
            && process::waitid(WaitId::Pid(id), peek).is_ok()
        {
            visit(id);
        }
    }
}
