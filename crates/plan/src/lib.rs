//! Roles, workflows and config, parsed and validated into a [`Plan`].

mod config;
mod model;
mod places;
mod problem;
mod roles;
mod source;
mod workflow;
mod yaml;

pub use config::{Cluster, Config, Detected, Overrides, Tracker, TrackerKind};
pub use model::*;
pub use places::{Places, UserHome};
pub use problem::{Position, Problem};
pub use roles::{Catalog, Listing, Origin};
pub use workflow::{Context, Request, compile, compile_text, workflow_names};
