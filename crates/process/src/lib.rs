//! One supervised, sandboxed child process.
//!
//! [`run`] starts a [`Job`] under a keeper process, feeds its output to a [`Watcher`], and returns once the
//! job and all its descendants are gone. It needs no hook in `main`. What the output means is left to callers.

mod capture;
mod confinement;
mod denial;
mod detect;
mod job;
mod keeper;
mod launch;
mod layers;
mod lines;
pub mod mirror;
mod obstacle;
pub mod policy;
mod rules;
mod sandbox;
mod secrets;
mod service;
mod stop;
mod supervise;
mod terminal;
mod tree;

pub use capture::{Capture, LOG_LIMIT};
pub use confinement::{Confinement, Linking, Mechanism, Packages};
pub use denial::{Denial, Need, denied};
pub use detect::{Unavailable, detect};
pub use job::{Deadlines, Error, Exit, Flow, Job, Stream, Watcher};
pub use launch::{PROGRAM_PATH, find_program};
pub use layers::Layers;
pub use lines::{Line, Lines};
pub use obstacle::{Obstacle, Scene};
pub use secrets::{Redactor, Secret, Secrets, redact};
pub use service::{NotReady, Ready, Service};
pub use stop::Stop;
pub use supervise::run;
pub use terminal::run_interactive;
