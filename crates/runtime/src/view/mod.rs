//! What is shown of a run, whichever door it is seen through. All of it is made from the journal.

mod detail;
mod markdown;
mod next;
mod overview;
mod preview;
mod progress;
mod report;
mod stats;
mod trail;
pub mod words;

pub use detail::{Detail, DetailView, Glance, Part};
pub(crate) use markdown::inert;
pub use next::{Next, next_commands};
pub use overview::Overview;
pub use preview::{Preview, RolePreview, StepPreview};
pub use progress::{Progress, TaskOverview, blockers, task_at};
pub(crate) use report::evidence;
pub use report::{findings, report};
pub use stats::{RoleStats, Spent, Stats};
pub(crate) use trail::Trail;
