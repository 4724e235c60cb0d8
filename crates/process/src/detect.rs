//! Finds the strongest mechanism that works here, by running an empty job under each.

use std::sync::OnceLock;

use crate::sandbox::Sandbox;
use crate::{Capture, Confinement, Exit, Job, Mechanism, run};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("GATECREW_SANDBOX is {value:?}; unset it or use {}", names())]
    UnknownMechanism { value: String },
    #[error("GATECREW_SANDBOX asks for {mechanism}, which doesn't work here ({reason}); unset it")]
    Forced { mechanism: Mechanism, reason: String },
    #[error("no sandbox works here ({}); to get one, {}", .reasons.join("; "), Sandbox::ADVICE)]
    NoMechanism { reasons: Vec<String> },
}

/// The mechanism to use. `GATECREW_SANDBOX` names one instead; no value switches the sandbox off.
/// The first call takes a few milliseconds, and later ones repeat its answer.
pub fn detect() -> Result<Mechanism, Unavailable> {
    static FOUND: OnceLock<Result<Mechanism, Unavailable>> = OnceLock::new();
    let wanted = std::env::var_os("GATECREW_SANDBOX").unwrap_or_default();
    FOUND.get_or_init(|| choose(wanted.to_string_lossy().trim(), probe)).clone()
}

fn choose(wanted: &str, probe: impl Fn(Mechanism) -> Result<(), String>) -> Result<Mechanism, Unavailable> {
    let mut reasons = Vec::new();
    for &mechanism in Sandbox::MECHANISMS {
        if wanted.eq_ignore_ascii_case(&mechanism.to_string()) {
            return probe(mechanism)
                .map(|()| mechanism)
                .map_err(|reason| Unavailable::Forced { mechanism, reason });
        }
        if wanted.is_empty() {
            match probe(mechanism) {
                Ok(()) => return Ok(mechanism),
                Err(reason) => reasons.push(reason),
            }
        }
    }
    Err(match wanted {
        "" => Unavailable::NoMechanism { reasons },
        value => Unavailable::UnknownMechanism { value: value.into() },
    })
}

fn probe(mechanism: Mechanism) -> Result<(), String> {
    let confinement = Some(Confinement::new(mechanism));
    let job = Job { args: vec!["-c".into(), ":".into()], confinement, ..Job::new("/bin/sh", "/") };
    let mut output = Capture::new(1000, 0);
    match run(job, &mut output).map_err(|error| error.to_string())? {
        Exit::Code(0) => Ok(()),
        _ => Err(format!("a shell failed under {mechanism}: {}", output.text().trim())),
    }
}

fn names() -> String {
    Sandbox::MECHANISMS.iter().map(Mechanism::to_string).collect::<Vec<_>>().join(" or ")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_working_mechanism_is_chosen_unless_one_is_named() {
        let only_landlock =
            |mechanism| if mechanism == Mechanism::Landlock { Ok(()) } else { Err("no".into()) };
        assert_eq!(choose("", |_| Ok(())), Ok(Mechanism::Namespaces));
        assert_eq!(choose("", only_landlock), Ok(Mechanism::Landlock));
        assert_eq!(choose("Landlock", |_| Ok(())), Ok(Mechanism::Landlock));
        assert!(matches!(choose("namespaces", only_landlock), Err(Unavailable::Forced { .. })));
    }

    #[test]
    fn errors_say_what_to_do() {
        let message = |wanted| choose(wanted, |_| Err("refused".into())).unwrap_err().to_string();
        assert_eq!(message("none"), "GATECREW_SANDBOX is \"none\"; unset it or use namespaces or landlock");
        assert!(
            message("").starts_with("no sandbox works here (refused; refused); to get one, use Linux 5.19")
        );
    }
}
