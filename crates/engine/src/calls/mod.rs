//! Calls of agents: getting a report from one, an author's turn, and what one role puts to another.

pub(crate) mod attempts;
pub(crate) mod author;
pub(crate) mod blocked;
pub(crate) mod enlisting;
pub(crate) mod escalation;
pub(crate) mod finder;
mod permit;
pub(crate) mod request;
