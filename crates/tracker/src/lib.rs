//! Linear and GitHub issues behind one [`Tracker`], and pull requests through [`GitHub`].
//!
//! Every write may be asked for again, after a lost reply or a crash, and still happens once.

mod ci;
mod error;
mod github;
mod http;
mod linear;
mod once;
mod pulls;
pub mod text;

pub use ci::{Job, JobState};
pub use error::{Error, Result};
pub use github::GitHub;
pub use http::{Patience, host_of};
pub use linear::Linear;
pub use once::Once;
pub use pulls::{Pull, ReviewComment};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Issue {
    /// Outlasts a move to another team. [`Tracker::issue`] takes it.
    pub id: String,
    /// What people call it: `SKY-45` or `#45`.
    pub key: String,
    pub url: String,
    pub title: String,
    pub description: String,
    pub state: String,
    pub standing: Standing,
    /// The team or repository that it belongs to.
    pub team: String,
    /// GitHub's labels.
    pub labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Open,
    Done,
    Cancelled,
}

pub trait Tracker {
    /// Finds an issue by its id, key or URL.
    fn issue(&self, reference: &str) -> Result<Issue>;

    /// Its direct sub-issues, in the tracker's order.
    fn children(&self, parent: &Issue) -> Result<Vec<Issue>>;

    /// The issues that block it, finished ones included.
    fn blockers(&self, issue: &Issue) -> Result<Vec<Issue>>;

    /// The states that its team has. `None` if any name will do.
    fn states(&self, issue: &Issue) -> Result<Option<Vec<String>>>;

    /// Moves it, unless it has left the state that `issue` shows. Says whether it is in `state` now.
    fn set_state(&self, issue: &Issue, state: &str) -> Result<bool>;

    fn comment(&self, issue: &Issue, once: &Once, body: &str) -> Result<()>;

    /// Adds to its description.
    fn append(&self, issue: &Issue, once: &Once, text: &str) -> Result<()>;

    /// Creates a sub-issue.
    fn create(&self, parent: &Issue, once: &Once, title: &str, description: &str) -> Result<Issue>;

    fn block(&self, blocker: &Issue, blocked: &Issue) -> Result<()>;

    /// Shows a pull request on the issue.
    fn link(&self, issue: &Issue, url: &str, title: &str) -> Result<()>;

    /// Succeeds if the tracker takes the token.
    fn ping(&self) -> Result<()>;
}
