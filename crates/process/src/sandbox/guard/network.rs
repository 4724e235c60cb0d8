//! Asks the job's gateway about each address that it connects or sends to.

use std::ffi::{c_int, c_long};
use std::mem::offset_of;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use gatecrew_network::{Gateway, Route};
use libc::{SYS_connect, SYS_sendmmsg, SYS_sendmsg, SYS_sendto, SYS_socket, mmsghdr, msghdr};
use rustix::io::{Errno, Result};

use super::filter::Rule;
use super::filter::Test::{BitsAreNot, HasAny, Is, IsLarge, IsNot};
use super::filter::Verdict::{Allow, Fail, Hold, Ignore};
use super::{Answer, Call, relay};
use crate::keeper::WITH_DESCRIPTOR;
use crate::sandbox::landlock::{ABI_TCP, ABI_UDP, CONNECT_TCP, SEND_UDP};

/// `socketcall`, `socket`, `connect`, `sendto`, `sendmsg`, `sendmmsg` and `io_uring_setup` in 32-bit programs.
#[cfg(target_arch = "x86_64")]
const FOREIGN: [c_long; 7] = [102, 359, 362, 369, 370, 345, 425];
#[cfg(target_arch = "aarch64")]
const FOREIGN: [c_long; 7] = [102, 281, 283, 290, 296, 374, 425];

/// The kernel's limit on the messages of one call, and on the pieces of one message.
pub(super) const MOST_PARTS: u64 = 1024;

pub(in crate::sandbox) struct Watch {
    gateway: Gateway,
    /// The Landlock rights that the job lacks, because the guard makes those calls for it.
    pub relayed: u64,
}

/// An address in the caller's memory.
struct Named {
    at: u64,
    bytes: Vec<u8>,
}

/// They hold each call that can name an address, and refuse the ways out that name none.
pub(super) fn rules(mounted: bool) -> Vec<Rule> {
    let number = |value: c_int| value as u32;
    let families = [libc::AF_INET, libc::AF_INET6, libc::AF_UNIX, libc::AF_NETLINK, libc::AF_ALG].map(number);
    let mut rules = vec![Rule::new(SYS_socket, &families.map(|it| IsNot(0, it)), Fail(Errno::AFNOSUPPORT))];
    for &family in &families[..2] {
        let [stream, datagram] =
            [libc::SOCK_STREAM, libc::SOCK_DGRAM].map(|it| BitsAreNot(1, 0xf, number(it)));
        let [any, tcp, udp] = [0, libc::IPPROTO_TCP, libc::IPPROTO_UDP].map(|it| IsNot(2, number(it)));
        for other in [&[Is(0, family), stream, datagram][..], &[Is(0, family), any, tcp, udp]] {
            rules.push(Rule::new(SYS_socket, other, Fail(Errno::PROTONOSUPPORT)));
        }
    }
    // These have a packet visit other hosts on its way.
    for option in [libc::IPV6_RTHDR, libc::IPV6_2292PKTOPTIONS] {
        let tests = [Is(1, number(libc::IPPROTO_IPV6)), Is(2, number(option))];
        rules.push(Rule::new(libc::SYS_setsockopt, &tests, Fail(Errno::PERM)));
    }
    // With this flag a send connects.
    for (call, flags) in [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)] {
        rules.push(Rule::new(call, &[HasAny(flags, number(libc::MSG_FASTOPEN))], Fail(Errno::OPNOTSUPP)));
    }
    rules.push(Rule::new(libc::SYS_io_uring_setup, &[], Fail(Errno::NOSYS)));
    rules.extend(FOREIGN.map(|call| Rule::for_32_bits(call, Fail(Errno::NOSYS))));
    if !mounted {
        // The guard couldn't read such a process's addresses, and would have to refuse them all.
        rules.push(Rule::new(libc::SYS_prctl, &[Is(0, number(libc::PR_SET_DUMPABLE)), Is(1, 0)], Ignore));
    }
    // Nobody could answer the call that brings the listener to the engine.
    rules.push(Rule::new(SYS_sendmsg, &[Is(2, WITH_DESCRIPTOR.bits())], Allow));
    rules.extend([IsNot(4, 0), IsLarge(4)].map(|has_address| Rule::new(SYS_sendto, &[has_address], Hold)));
    rules.extend([SYS_connect, SYS_sendmsg, SYS_sendmmsg].map(|call| Rule::new(call, &[], Hold)));
    rules
}

/// For a second filter, once the listener has been sent.
pub(super) fn last_rule() -> Rule {
    Rule::new(SYS_sendmsg, &[Is(2, WITH_DESCRIPTOR.bits())], Fail(Errno::OPNOTSUPP))
}

impl Watch {
    pub fn new(gateway: Gateway, abi: u32) -> Self {
        let since = |version, right| if abi >= version && relay::is_possible() { right } else { 0 };
        Self { gateway, relayed: since(ABI_TCP, CONNECT_TCP) | since(ABI_UDP, SEND_UDP) }
    }

    /// `None` for a call that names no address of the network.
    pub(super) fn serve(&self, call: &Call<'_>) -> Option<Result<Answer>> {
        self.judge(call).transpose()
    }

    fn judge(&self, call: &Call<'_>) -> Result<Option<Answer>> {
        let is_connect = c_long::from(call.0.data.nr) == SYS_connect;
        let (mut names, mut is_judged) = (call.addresses().ok_or(Errno::ACCESS)?, false);
        for Named { at, bytes } in &mut names {
            let Some(to) = parse(bytes, is_connect) else { continue };
            is_judged = true;
            match self.gateway.route(to) {
                Route::AsAsked => {}
                Route::Refused => return Err(Errno::NETUNREACH),
                Route::Instead(other) => {
                    // Some resolvers compare an answer's sender with the address that they passed.
                    write(bytes, to, other);
                    call.overwrite(*at, bytes).ok_or(Errno::ACCESS)?;
                }
            }
        }
        if !is_judged {
            return Ok(None);
        }
        if self.relayed & if is_connect { CONNECT_TCP } else { SEND_UDP } == 0 {
            return Ok(Some(Answer::GoOn));
        }
        relay::prepare(call, names.swap_remove(0).bytes).map(Some)
    }
}

impl Call<'_> {
    /// The address of each message, which is empty if it has none. `None` if they can't be read.
    fn addresses(&self) -> Option<Vec<Named>> {
        let args = self.0.data.args;
        let named = |at: u64, size: u64| {
            let size =
                if at == 0 { 0 } else { (size as u32 as usize).min(size_of::<libc::sockaddr_storage>()) };
            let bytes = if size == 0 { Vec::new() } else { self.memory(at, size)? };
            (bytes.len() == size).then_some(Named { at, bytes })
        };
        let of_message = |index: u64| {
            let header = args[1].wrapping_add(index * size_of::<mmsghdr>() as u64);
            let field = |offset: usize| self.number(header.wrapping_add(offset as u64));
            named(field(offset_of!(msghdr, msg_name))?, field(offset_of!(msghdr, msg_namelen))?)
        };
        match c_long::from(self.0.data.nr) {
            libc::SYS_connect => Some(vec![named(args[1], args[2])?]),
            libc::SYS_sendto => Some(vec![named(args[4], args[5])?]),
            libc::SYS_sendmsg => Some(vec![of_message(0)?]),
            libc::SYS_sendmmsg => (0..u64::from(args[2] as u32).min(MOST_PARTS)).map(of_message).collect(),
            _ => Some(Vec::new()),
        }
    }
}

fn parse(bytes: &[u8], is_connect: bool) -> Option<SocketAddr> {
    let (family, port) = (u16::from_ne_bytes(*bytes.first_chunk()?), *bytes.get(2..)?.first_chunk()?);
    let address: IpAddr = match c_int::from(family) {
        // With no family, `connect` disconnects, and a datagram goes by IPv4.
        libc::AF_UNSPEC if is_connect => return None,
        libc::AF_INET | libc::AF_UNSPEC => Ipv4Addr::from(*bytes.get(4..)?.first_chunk::<4>()?).into(),
        libc::AF_INET6 => Ipv6Addr::from(*bytes.get(8..)?.first_chunk::<16>()?).into(),
        _ => return None,
    };
    Some(SocketAddr::new(address, u16::from_be_bytes(port)))
}

/// Puts `new` in the place of the address `old`, in its form.
fn write(bytes: &mut [u8], old: SocketAddr, new: SocketAddr) {
    let octets = match new.ip() {
        IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
        IpAddr::V6(address) => address.octets(),
    };
    bytes[2..4].copy_from_slice(&new.port().to_be_bytes());
    if old.is_ipv4() {
        bytes[4..8].copy_from_slice(&octets[12..])
    } else {
        bytes[8..24].copy_from_slice(&octets)
    }
}
