//! The crate through its public functions.

mod concerns;
mod detect;
mod failures;
mod layouts;
mod properties;
mod settings;
mod stack;
