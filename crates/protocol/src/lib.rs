//! The values that cross the engine's boundary. They name commits and blobs, never local paths, so another
//! machine can act on them.
//!
//! The journal stores them as JSON. So a new field needs a serde default, and any other change a migration.

mod call;
mod candidate;
mod checks;
mod effect;
mod entry;
mod event;
mod finding;
mod git;
mod id;
mod inspection;
mod mutation;
mod place;
mod question;
mod steering;
mod test_results;
mod text;
mod tracker;
mod tree;

pub use call::*;
pub use candidate::*;
pub use checks::*;
pub use effect::*;
pub use entry::*;
pub use event::*;
pub use finding::*;
pub use git::*;
pub use id::*;
pub use inspection::*;
pub use mutation::*;
pub use place::*;
pub use question::*;
pub use steering::*;
pub use test_results::*;
pub use text::*;
pub use tracker::*;
pub use tree::*;
