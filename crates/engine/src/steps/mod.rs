//! The order of things: steps, each a loop of work, gates and fixes, and then the hand-over.
//!
//! Steps hold steps. So that imports still run one way, the kinds of step are [`stage::Worker`]s, and those with
//! inner steps run them through the [`stage::Line`] that they are given.

mod contest;
mod each;
mod file;
mod flow;
mod group;
mod hand_over;
mod repeat;
mod rounds;
mod script;
mod stage;
mod team;
mod tracker;
pub(crate) mod workflow;
