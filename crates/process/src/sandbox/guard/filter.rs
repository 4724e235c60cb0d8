//! Seccomp filters, written as lists of rules. The first rule that fits a call decides.

use std::ffi::{c_long, c_ulong};
use std::mem::offset_of;

use libc::{seccomp_data, sock_filter};
use rustix::io::{Errno, Result};

use crate::keeper::checked;

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;

/// The mark of x86's calls with short pointers, which few kernels have.
const X32: u32 = 0x4000_0000;

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Allow,
    /// It waits for the guard.
    Hold,
    Fail(Errno),
    /// It succeeds, and does nothing.
    Ignore,
}

/// A condition on an argument, by its index. All but the last look at its lower half.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Is(usize, u32),
    IsNot(usize, u32),
    /// The bits of the mask, which comes first, differ from the value.
    BitsAreNot(usize, u32, u32),
    HasAny(usize, u32),
    IsLarge(usize),
}

pub(super) struct Rule {
    call: c_long,
    /// Whether `call` has the number that 32-bit programs use.
    is_foreign: bool,
    tests: Vec<Test>,
    verdict: Verdict,
}

impl Rule {
    pub fn new(call: c_long, tests: &[Test], verdict: Verdict) -> Self {
        Self { call, is_foreign: false, tests: tests.to_vec(), verdict }
    }

    pub fn for_32_bits(call: c_long, verdict: Verdict) -> Self {
        Self { is_foreign: true, ..Self::new(call, &[], verdict) }
    }

    /// Code that returns the verdict, or else runs on past its end.
    fn code(&self) -> Vec<sock_filter> {
        // Both architectures keep an argument's lower half first.
        let argument = |index: usize| offset_of!(seccomp_data, args) + index * 8;
        let mut code = vec![give(self.verdict)];
        let mut require = |offset, mask: Option<u32>, (test, value), holds: bool| {
            let (to_end, jump) = (code.len() as u8, libc::BPF_JMP | test | libc::BPF_K);
            let jump = if holds { op(jump, value, 0, to_end) } else { op(jump, value, to_end, 0) };
            let masking = mask.map(|mask| op(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, mask, 0, 0));
            code.splice(0..0, [Some(load(offset)), masking, Some(jump)].into_iter().flatten());
        };
        for &test in self.tests.iter().rev() {
            match test {
                Test::Is(index, value) => require(argument(index), None, (libc::BPF_JEQ, value), true),
                Test::IsNot(index, value) => require(argument(index), None, (libc::BPF_JEQ, value), false),
                Test::BitsAreNot(index, mask, value) => {
                    require(argument(index), Some(mask), (libc::BPF_JEQ, value), false);
                }
                Test::HasAny(index, bits) => require(argument(index), None, (libc::BPF_JSET, bits), true),
                Test::IsLarge(index) => require(argument(index) + 4, None, (libc::BPF_JEQ, 0), false),
            }
        }
        require(offset_of!(seccomp_data, arch), None, (libc::BPF_JEQ, AUDIT_ARCH), !self.is_foreign);
        require(offset_of!(seccomp_data, nr), None, (libc::BPF_JEQ, self.call as u32), true);
        code
    }
}

pub(super) struct Filter(Vec<sock_filter>);

impl Filter {
    /// `None` if there are no rules.
    pub fn new(rules: &[Rule]) -> Option<Self> {
        let mut code = vec![
            load(offset_of!(seccomp_data, nr)),
            op(libc::BPF_JMP | libc::BPF_JSET | libc::BPF_K, X32, 0, 1),
            give(Verdict::Fail(Errno::NOSYS)),
        ];
        code.extend(rules.iter().flat_map(Rule::code).chain([give(Verdict::Allow)]));
        (!rules.is_empty()).then_some(Self(code))
    }

    /// Puts it in force for this process and its descendants. With the flag for one, it returns a listener.
    pub fn install(&self, flags: c_ulong) -> Result<c_long> {
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: `program` describes the live filter, which the kernel only reads.
        checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
    }
}

fn op(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: code as u16, jt, jf, k }
}

fn load(offset: usize) -> sock_filter {
    op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0)
}

fn give(verdict: Verdict) -> sock_filter {
    let value = match verdict {
        Verdict::Allow => libc::SECCOMP_RET_ALLOW,
        Verdict::Hold => libc::SECCOMP_RET_USER_NOTIF,
        Verdict::Fail(errno) => libc::SECCOMP_RET_ERRNO | errno.raw_os_error() as u32,
        Verdict::Ignore => libc::SECCOMP_RET_ERRNO,
    };
    op(libc::BPF_RET, value, 0, 0)
}
