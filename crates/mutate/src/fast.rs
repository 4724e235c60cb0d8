//! The seam for faster ways to judge mutants than one build and one run of the whole suite for each.

use crate::{Error, Trial, Workspace};

pub trait FastPath: Sync {
    /// Judges those of [`Trial::open`] that it can, while [`Trial::has_time`], and gives each outcome to
    /// [`Trial::record`]. An outcome must be the one that the general path would give.
    ///
    /// It is tried before any baseline has run, so it must see the tests pass without a mutant itself. Whatever
    /// it leaves open goes to the next path, also if it fails. Tracked files are restored after it.
    fn try_judge(&self, trial: &Trial, workspaces: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error>;
}

const ALL: &[&dyn FastPath] =
    &[&crate::python::Forking, &crate::rust::Switching, &crate::javascript::Repeating];

/// The fast paths, in the order to try them. `GATECREW_MUTATE=general` switches them off.
pub fn fast_paths() -> &'static [&'static dyn FastPath] {
    if std::env::var_os("GATECREW_MUTATE").is_some_and(|value| value == "general") { &[] } else { ALL }
}
