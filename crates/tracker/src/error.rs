//! What can go wrong with a tracker, classified where the reply is read.

use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} can't be a tracker's address: it must be https, or http on this machine")]
    Address(String),
    #[error("{0:?} is not an issue")]
    Reference(String),
    #[error("{service} refused the token: {why}")]
    Login { service: &'static str, variable: &'static str, why: String },
    #[error("{service}'s certificate is not trusted: {why}")]
    Certificate { service: &'static str, why: String },
    #[error("{service} has no {what}, or the token may not see it")]
    NotFound { service: &'static str, what: String },
    /// Something with the id that we chose exists already.
    #[error("it exists already")]
    Exists,
    #[error("{service} refused the request: {why}")]
    Refused { service: &'static str, why: String },
    /// Worth another try. Callers of this crate see [`Self::Outage`] instead.
    #[error("{0}")]
    Passing(String),
    /// A rate limit, and how long it lasts if the reply says. Callers see [`Self::Outage`] instead.
    #[error("the rate limit is reached")]
    Limited(Option<Duration>),
    #[error("{service} can't be used now: {why}")]
    Outage { service: &'static str, why: String },
    #[error("stopped while waiting for the tracker")]
    Stopped,
}

impl Error {
    /// What to try.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Reference(_) => Some("give its key or number, or its URL".into()),
            Self::Login { variable, .. } => Some(format!("set {variable} to a valid one")),
            Self::Certificate { .. } => Some(
                "add its authority to this system's certificates, or name a file with it in SSL_CERT_FILE"
                    .into(),
            ),
            Self::Outage { .. } => Some("nothing is lost; try again later".into()),
            _ => None,
        }
    }
}
