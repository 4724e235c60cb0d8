//! The macOS sandbox. `sandbox-exec` does all the work, so the keeper and the job have nothing to set up.

use std::ffi::{OsString, c_int};
use std::os::fd::BorrowedFd;
use std::path::Path;

use rustix::process::Pid;

use super::{seatbelt, unsupported};
use crate::keeper::Failure;
use crate::rules::Rules;
use crate::{Confinement, Error, Mechanism};

pub(crate) struct Sandbox {
    rules: Rules,
}

impl Sandbox {
    pub const MECHANISMS: &[Mechanism] = &[Mechanism::Seatbelt];
    pub const ADVICE: &str = "start gatecrew outside any other sandbox, since macOS doesn't nest them";

    pub fn new(confinement: &Confinement, cwd: &Path) -> Result<Self, Error> {
        match confinement.mechanism {
            Mechanism::Seatbelt => Ok(Self { rules: Rules::new(confinement, cwd) }),
            other => Err(unsupported(other, "it exists only on Linux")),
        }
    }

    pub fn wrapper(&self) -> Vec<OsString> {
        seatbelt::command(&self.rules)
    }

    pub fn namespaces(&self) -> c_int {
        0
    }

    pub fn build(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    pub fn enter(&self) -> Result<(), Failure> {
        Ok(())
    }

    pub fn describe(&self, _step: u32) -> String {
        "start".into()
    }

    pub fn serve(&self, _listener: BorrowedFd<'_>, _keeper: Pid) {}
}
