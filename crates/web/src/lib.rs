//! The web page: a [`Server`] for all runs, or a [`single_file`] for one.
//!
//! What the page shows is worked out in `gatecrew-views`, and so is what it can do. The scripts
//! in `page/` only draw.

mod document;
mod guard;
mod reply;
mod routes;
mod runs;
mod secret;
mod server;
mod upload;

pub use document::single_file;
pub use server::Server;
