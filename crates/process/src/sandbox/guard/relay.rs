//! Connects and sends for a job, on a copy of its socket and to the very address that was judged.
//!
//! Landlock refuses the job these calls, so it gains nothing by changing an address once the guard has read it.

use std::ffi::{c_int, c_long};
use std::fs::File;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use libc::{iovec, mmsghdr, msghdr};
use rustix::io::{Errno, Result};
use rustix::net::{AddressFamily, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

use super::network::MOST_PARTS;
use super::{Answer, Call};
use crate::keeper::checked;
use crate::sandbox::linux::drop_capabilities;

/// No datagram is this long, and a stream may take less than it is given.
const MOST_BYTES: usize = 128 << 10;

/// A call to make. It may block, so it needs a thread of its own.
pub(super) struct Relay {
    socket: OwnedFd,
    address: Vec<u8>,
    /// `None` to connect.
    message: Option<Message>,
}

struct Message {
    data: Vec<u8>,
    control: Vec<u8>,
    flags: c_int,
    /// For the first of several messages: the caller's memory, and where in it the count of bytes goes.
    count_at: Option<(File, u64)>,
}

/// Containers often forbid copying another process's descriptors.
pub(super) fn is_possible() -> bool {
    static IS_POSSIBLE: LazyLock<bool> = LazyLock::new(|| copy(getpid(), 0).is_ok());
    *IS_POSSIBLE
}

pub(super) fn prepare(call: &Call<'_>, address: Vec<u8>) -> Result<Answer> {
    let process = call.status("Tgid").and_then(|id| Pid::from_raw(id.parse().ok()?)).ok_or(Errno::ACCESS)?;
    let socket = copy(process, call.0.data.args[0] as i32)?;
    // On any other socket, a message could pass the engine's descriptors.
    if ![AddressFamily::INET, AddressFamily::INET6].contains(&sockopt::socket_domain(&socket)?) {
        return Ok(Answer::GoOn);
    }
    let is_connect = c_long::from(call.0.data.nr) == libc::SYS_connect;
    let message = (!is_connect).then(|| call.message().ok_or(Errno::FAULT)).transpose()?;
    Ok(Answer::Relayed(Relay { socket, address, message }))
}

fn copy(process: Pid, descriptor: i32) -> Result<OwnedFd> {
    pidfd_getfd(pidfd_open(process, PidfdFlags::empty())?, descriptor, PidfdGetfdFlags::empty())
}

impl Call<'_> {
    /// Of several messages, the first. The caller sends the rest again, as after any short count.
    fn message(&self) -> Option<Message> {
        let (number, args) = (c_long::from(self.0.data.nr), self.0.data.args);
        let bytes = |at: u64, size: u64, room: usize| match (size as usize).min(room) {
            0 => Some(Vec::new()),
            size => self.memory(at, size).filter(|bytes| bytes.len() == size),
        };
        let field = |start: u64, offset: usize| self.number(start.wrapping_add(offset as u64));
        let flags = args[if number == libc::SYS_sendmsg { 2 } else { 3 }] as c_int;
        let mut message = Message { data: Vec::new(), control: Vec::new(), flags, count_at: None };
        if number == libc::SYS_sendto {
            return Some(Message { data: bytes(args[1], args[2], MOST_BYTES)?, ..message });
        }
        let header = |offset| field(args[1], offset);
        let pieces = header(offset_of!(msghdr, msg_iov))?;
        for index in 0..header(offset_of!(msghdr, msg_iovlen))?.min(MOST_PARTS) {
            let piece = |offset| field(pieces, index as usize * size_of::<iovec>() + offset);
            let (at, size) = (piece(offset_of!(iovec, iov_base))?, piece(offset_of!(iovec, iov_len))?);
            message.data.extend(bytes(at, size, MOST_BYTES - message.data.len())?);
        }
        let control = header(offset_of!(msghdr, msg_control))?;
        message.control = bytes(control, header(offset_of!(msghdr, msg_controllen))?, MOST_BYTES)?;
        if number == libc::SYS_sendmmsg {
            let at = args[1].wrapping_add(offset_of!(mmsghdr, msg_len) as u64);
            message.count_at = Some((self.writable_memory()?, at));
        }
        Some(message)
    }
}

impl Relay {
    /// What the job's call returns. This thread loses its capabilities.
    pub fn make(mut self) -> Result<i64> {
        drop_capabilities()?;
        let (socket, size) = (self.socket.as_raw_fd(), self.address.len() as libc::socklen_t);
        let Some(Message { data, control, flags, count_at }) = &mut self.message else {
            // SAFETY: the address is `size` bytes long.
            return checked(unsafe { libc::connect(socket, self.address.as_ptr().cast(), size) }.into());
        };
        let mut piece = iovec { iov_base: data.as_mut_ptr().cast(), iov_len: data.len() };
        // SAFETY: all zeroes is an empty message.
        let mut header: msghdr = unsafe { std::mem::zeroed() };
        (header.msg_iov, header.msg_iovlen) = (&raw mut piece, 1);
        if size > 0 {
            (header.msg_name, header.msg_namelen) = (self.address.as_mut_ptr().cast(), size);
        }
        (header.msg_control, header.msg_controllen) = (control.as_mut_ptr().cast(), control.len() as _);
        let flags = *flags & !libc::MSG_ZEROCOPY | libc::MSG_NOSIGNAL;
        // SAFETY: the header describes live buffers, which the kernel has copied when the call returns.
        let sent = checked(unsafe { libc::sendmsg(socket, &header, flags) } as c_long)?;
        let Some((memory, at)) = count_at else { return Ok(sent) };
        memory.write_all_at(&(sent as u32).to_ne_bytes(), *at).map_or(Err(Errno::FAULT), |()| Ok(1))
    }
}
