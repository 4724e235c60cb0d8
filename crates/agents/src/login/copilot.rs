//! Copilot CLI's logins: a GitHub token, which it never renews, or another provider's key.

use std::io;

use super::loan::Loan;
use super::{Login, User};
use crate::furnishing::read_settings;

const STORE: &str = "config.json";
pub(crate) const TOKEN_VARIABLE: &str = "COPILOT_GITHUB_TOKEN";

pub(crate) struct Copilot;

impl Login for Copilot {
    fn hint(&self) -> &'static str {
        "run `copilot login`, or set COPILOT_GITHUB_TOKEN to a token of its own with only the Copilot Requests \
         permission; GH_TOKEN, GITHUB_TOKEN and a Linux keyring don't reach agents"
    }

    fn keys(&self) -> &'static [&'static str] {
        &[TOKEN_VARIABLE, "COPILOT_PROVIDER_BASE_URL"]
    }

    fn providers(&self, user: &User) -> Vec<String> {
        Vec::from_iter((!user.is_on("COPILOT_OFFLINE")).then(|| "github-copilot".into()))
    }

    fn stores(&self) -> &'static [&'static str] {
        &[STORE]
    }

    fn store_has_settings(&self) -> bool {
        true
    }

    /// The file is there from its first start.
    fn is_set_up(&self, user: &User) -> bool {
        read_settings(&user.folder.join(STORE))["loggedInUsers"][0].is_object()
    }

    fn loan(&self, _user: &User) -> io::Result<Loan> {
        Ok(Loan::default())
    }
}
