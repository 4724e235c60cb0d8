//! The kind of each error of the crates below. One that is not named here is the machine's, never the user's.

use gatecrew_plan::Problem;

use crate::{Error, Kind};

impl From<Problem> for Error {
    fn from(mut problem: Problem) -> Self {
        let hint = problem.hint.take();
        Self { hint, ..Self::usage(problem) }
    }
}

impl From<gatecrew_workspace::Error> for Error {
    fn from(error: gatecrew_workspace::Error) -> Self {
        use gatecrew_workspace::Error as Cause;
        let kind = match error {
            Cause::NoGit(_)
            | Cause::OldGit(_)
            | Cause::NoRepository { .. }
            | Cause::Bare(_)
            | Cause::NoCommits
            | Cause::Unresolved(_)
            | Cause::UnknownRef(_)
            | Cause::BadName { .. }
            | Cause::Copy { .. }
            | Cause::Exchange(_)
            | Cause::NoAnswer(_) => Kind::Usage,
            Cause::NotBegun => return Self::bug(error),
            Cause::Stopped(_) => Kind::Stopped,
            _ => Kind::Machine,
        };
        Self { hint: error.hint().map(Into::into), ..Self::new(kind, error) }
    }
}

impl From<gatecrew_process::Error> for Error {
    fn from(error: gatecrew_process::Error) -> Self {
        let is_missing = matches!(error, gatecrew_process::Error::NotFound { .. });
        let kind = if is_missing { Kind::Usage } else { Kind::Machine };
        Self { hint: error.hint().map(Into::into), ..Self::new(kind, error) }
    }
}

impl From<gatecrew_tracker::Error> for Error {
    fn from(error: gatecrew_tracker::Error) -> Self {
        let is_stopped = matches!(error, gatecrew_tracker::Error::Stopped);
        Self { hint: error.hint(), ..Self::new(if is_stopped { Kind::Stopped } else { Kind::Usage }, error) }
    }
}

/// JSON that a user wrote is read where its file is known. What gets here is gatecrew's own.
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::bug(format!("gatecrew can't read or write its own data: {error}"))
    }
}
