//! The agent programs that gatecrew drives.
//!
//! [`call`] starts a [`Backend`] once and says how it ended. Reading the final message, waiting for a quota and trying
//! again are left to the caller.

mod backend;
mod call;
mod child;
mod command;
mod conversation;
mod equipment;
mod examine;
mod furnishing;
mod hosts;
mod image;
mod login;
mod programs;
mod providers;
mod refusal;
mod relocation;
mod reply;
mod request;
mod reset;
mod servers;
mod state;
mod stream;
mod tools;
mod trial;
mod warm;

pub use backend::Backend;
pub use call::call;
pub use conversation::Conversation;
pub use equipment::{Equipment, Loads};
pub use examine::Examined;
pub use hosts::Hosts;
pub use reply::{Activity, Ending, Reply};
pub use request::{Access, Env, Request};
pub use servers::{Asked, Choice, Server, Source};
pub use state::{State, read_plain_file};
pub use warm::warm_up;
