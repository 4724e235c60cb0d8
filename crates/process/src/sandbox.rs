//! Enforces a confinement. Each platform's `Sandbox` is planned in the engine, built in the keeper and entered
//! by the job just before its `exec`.

#[cfg(target_os = "linux")]
mod guard;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "it is only type-checked here"))]
mod macos;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod overlay;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;

#[cfg(target_os = "linux")]
pub(crate) use linux::Sandbox;
#[cfg(not(target_os = "linux"))]
pub(crate) use macos::Sandbox;

use gatecrew_network::{Gateway, Sight};

use crate::{Confinement, Error, Mechanism};

/// `None` if the job has the whole network, unwatched.
fn open_gateway(
    confinement: &Confinement,
    sight: Sight,
    env: &mut Vec<(std::ffi::OsString, std::ffi::OsString)>,
) -> Result<Option<Gateway>, Error> {
    let opened = confinement.network.clone().map(|network| Gateway::open(network, sight, env));
    opened.transpose().map_err(|source| Error::Sandbox { step: "start its proxy".into(), source })
}

fn no_layers(source: std::io::Error) -> Error {
    Error::Sandbox { step: "prepare the workspace's own cache folder".into(), source }
}

fn unsupported(mechanism: Mechanism, why: &str) -> Error {
    let source = std::io::Error::new(std::io::ErrorKind::Unsupported, why);
    Error::Sandbox { step: format!("use {mechanism}"), source }
}
