//! Lets a program log in from the sandbox without putting the user's login at stake.
//!
//! A refresh token works once, so whoever renews a login must take turns with the user's own sessions and must save
//! the result. Nothing in the sandbox can be trusted with either. So a call is only *lent* a login: a copy without
//! such tokens, which is never read back. The program renews the real one outside the sandbox, in the user's own
//! folder and with its own locks. The user's commands that print a key run outside too, and what they print is lent.
//!
//! Each program has one file here, which says what its login needs.

mod aws;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod google;
mod helper;
mod keychain;
mod lender;
mod loan;
mod opencode;
mod renewal;
mod user;

use std::io;
use std::path::Path;

pub(crate) use self::claude::Claude;
pub(crate) use self::codex::Codex;
pub(crate) use self::copilot::{Copilot, TOKEN_VARIABLE as COPILOT_TOKEN};
pub(crate) use self::gemini::Gemini;
pub(crate) use self::lender::{Lender, again_if_renewed};
use self::loan::Loan;
pub(crate) use self::opencode::OpenCode;
pub(crate) use self::user::User;
use crate::{Backend, Env};

pub(crate) trait Login: Sync {
    /// What to tell a person whose login was refused.
    fn hint(&self) -> &'static str;

    /// The variables that stand in for a stored login.
    fn keys(&self) -> &'static [&'static str];

    /// Further variables of its login, by the names that the user's settings give them.
    fn named_variables(&self, _user: &User) -> Vec<String> {
        Vec::new()
    }

    /// The files in the program's folder that hold its login.
    fn stores(&self) -> &'static [&'static str];

    /// Whether they hold its settings too, and so come with the stand-in folder and not with the loan.
    fn store_has_settings(&self) -> bool {
        false
    }

    /// Whether the user has a login other than the `keys`.
    fn is_set_up(&self, user: &User) -> bool {
        self.stores().iter().any(|name| user.folder.join(name).exists())
    }

    /// The model providers that it would use, by their ids.
    fn providers(&self, user: &User) -> Vec<String>;

    /// What to lend it, as the user's login now stands. It is asked often, so it leaves slow work to helpers.
    fn loan(&self, user: &User) -> io::Result<Loan>;
}

impl Backend {
    /// Whether a login seems to be there. `None` if gatecrew doesn't know where to look.
    pub(crate) fn has_login(&self, env: &Env) -> Option<bool> {
        let login = self.program?.login();
        if login.keys().iter().any(|name| crate::request::variable(env, name).is_some()) {
            return Some(true);
        }
        Some(login.is_set_up(&User::new(self, env, None)?))
    }
}

/// The content of a file of the user's, if it is there.
fn read(file: &Path) -> io::Result<Option<Vec<u8>>> {
    match std::fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(io::Error::other(format!("could not read {}: {error}", file.display()))),
        Ok(bytes) => Ok(Some(bytes)),
    }
}
