//! The macOS sandbox. `sandbox-exec` does all the work, so the keeper and the job have nothing to set up.

use std::ffi::{OsString, c_int};
use std::os::fd::BorrowedFd;
use std::path::Path;

use gatecrew_network::{Gateway, Sight};
use rustix::process::Pid;

use super::{no_layers, open_gateway, seatbelt, unsupported};
use crate::keeper::Failure;
use crate::layers::stand_in;
use crate::layers::unguarded::{Visit, system_folders};
use crate::rules::{Access, Rules};
use crate::{Confinement, Error, Mechanism};

pub(crate) struct Sandbox {
    rules: Rules,
    gateway: Option<Gateway>,
    _visit: Option<Visit>,
}

impl Sandbox {
    pub const MECHANISMS: &[Mechanism] = &[Mechanism::Seatbelt];
    pub const ADVICE: &str = "start gatecrew outside any other sandbox, since macOS doesn't nest them";

    pub fn new(
        mut confinement: Confinement,
        env: &mut Vec<(OsString, OsString)>,
        cwd: &Path,
    ) -> Result<Self, Error> {
        if confinement.mechanism != Mechanism::Seatbelt {
            return Err(unsupported(confinement.mechanism, "it exists only on Linux"));
        }
        stand_in::prepare(&mut confinement, env, cwd).map_err(no_layers)?;
        if let Some((variable, folders)) = confinement.layers.as_ref().map(system_folders) {
            env.push(variable);
            confinement.writable.extend(folders);
        }
        let mut rules = Rules::new(&confinement, cwd);
        let temp = rules.shared_temp.clone().filter(|temp| rules.access(temp) == Access::Scratch);
        let visit = temp.as_deref().map(Visit::begin);
        if let (Some(temp), Some(visit)) = (temp, &visit) {
            match visit.foreign() {
                Some(foreign) => foreign.into_iter().for_each(|entry| {
                    rules.changes.entry(entry).or_insert(Access::Read);
                }),
                None => drop(rules.changes.insert(temp, Access::Read)),
            }
        }
        Ok(Self { rules, gateway: open_gateway(&confinement, Sight::LoopbackOnly, env)?, _visit: visit })
    }

    pub fn wrapper(&self) -> Vec<OsString> {
        seatbelt::command(&self.rules, self.gateway.as_ref().and_then(Gateway::closed_ports))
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
