//! Roles, workflows and config, parsed and validated into a [`Plan`].

mod config;
mod describe;
mod lint;
mod model;
mod places;
mod problem;
mod roles;
mod schema;
mod source;
mod workflow;
mod yaml;

pub use config::{Config, Detected, Overrides, config_schema};
pub use describe::{Member, Pick};
pub use lint::{Findings, lint};
pub use model::*;
pub use places::{Places, UserHome};
pub use problem::{Position, Problem};
pub use roles::{Catalog, Document, Listing, Origin, Plugin};
pub use workflow::{
    Context, Request, WorkflowText, compile, compile_text, has_input, shared_inputs, workflow_names,
    workflow_schema,
};
