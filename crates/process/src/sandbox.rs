//! Enforces a confinement.

use std::ffi::{OsString, c_int};
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::keeper::Failure;
use crate::{Confinement, Error};

pub(crate) struct Sandbox;

impl Sandbox {
    pub fn new(confinement: &Confinement, _: &Path) -> Result<Self, Error> {
        let step = format!("use {}", confinement.mechanism);
        Err(Error::Sandbox { step, source: std::io::ErrorKind::Unsupported.into() })
    }
    pub fn wrapper(&self) -> Vec<OsString> {
        vec![]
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
    pub fn describe(&self, _: u32) -> String {
        String::new()
    }
    pub fn serve(&self, _: BorrowedFd<'_>, _: rustix::process::Pid) {}
}
