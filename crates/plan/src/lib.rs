//! Roles, workflows and config, parsed and validated into a [`Plan`].

mod model;

pub use model::*;
