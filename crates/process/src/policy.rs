//! The default policy: what to hide, which caches to open and which variables to drop.
//!
//! The state folders of agent programs are left to their backends.

mod caches;
mod credentials;
mod environment;
mod readable;
mod remembered;
mod secrets;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use caches::{Caches, caches};
pub use credentials::credential_stores;
pub use environment::Variables;
pub use readable::{readable_secrets, secrets_of_settings, secrets_of_store};
pub use remembered::{Remembered, remember};
pub use secrets::{has_issued_token, secret_values, secrets_in};

pub use crate::denial::{Denial, Need, denied};

/// Where one user's tools keep things.
struct Places<'a> {
    home: &'a Path,
    env: &'a [(OsString, OsString)],
}

impl Places<'_> {
    /// The absolute path in a variable.
    fn named(&self, variable: &str) -> Option<PathBuf> {
        crate::launch::variable(self.env, variable).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    fn named_or(&self, variable: &str, in_home: &str) -> PathBuf {
        self.named(variable).unwrap_or_else(|| self.home.join(in_home))
    }

    fn cargo(&self) -> PathBuf {
        self.named_or("CARGO_HOME", ".cargo")
    }

    fn data(&self) -> PathBuf {
        self.named_or("XDG_DATA_HOME", ".local/share")
    }
}
