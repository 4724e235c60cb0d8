//! Mutation testing: breaks code one place at a time, and sees whether the project's tests notice.
//!
//! [`Source::mutants`] finds the breaks and [`judge`] tries them, first on any [`FastPath`] that takes them and
//! then on the general path. Git and the sandbox are left to whoever implements [`Workspaces`].

mod fast;
mod general;
mod hook;
mod javascript;
mod language;
mod litter;
mod mutant;
mod operators;
mod order;
mod python;
mod rust;
mod source;
mod suite;
mod trial;
mod workspace;

pub use fast::{FastPath, fast_paths};
pub use language::Language;
pub use mutant::{Binary, Function, Mutant, Operator};
pub use order::spread;
pub use source::{Source, is_source};
pub use suite::Suite;
pub use trial::{Error, Options, Outcome, Trial, judge};
pub use workspace::{Command, Workspace, Workspaces};

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the patterns are fixed and tested")
}

fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
