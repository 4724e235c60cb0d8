//! The values that cross the engine's boundary. The journal stores them as JSON, so a new field needs a
//! serde default and a name, once released, stays.

mod effect;
mod entry;
mod finding;
mod mutation;
mod question;
mod text;
mod tracker;

pub use effect::*;
pub use entry::*;
pub use finding::*;
pub use mutation::*;
pub use question::*;
pub use text::*;
pub use tracker::*;
