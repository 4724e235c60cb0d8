//! Decides where a job may connect, and carries its look-ups and proxied requests.
//!
//! A [`Network`] says which hosts are allowed, and notes what was asked for. A [`Gateway`] applies it to one job.
//! Keeping the job from going round its gateway is left to the sandbox.

mod gateway;
mod host;
mod judge;
mod machine;
mod network;
mod proxy;
mod resolver;
mod upstream;

pub use gateway::{Gateway, Route, Sight};
pub use host::{BadHost, Host};
pub use network::Network;
