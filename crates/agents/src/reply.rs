//! What a call gives back, while it runs and when it is over.

use gatecrew_report::Usage;

use crate::Conversation;

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub ending: Ending,
    /// Of this call only. A command backend's cost is in its report.
    pub usage: Usage,
    pub conversation: Option<Conversation>,
}

impl From<Ending> for Reply {
    fn from(ending: Ending) -> Self {
        Self { ending, usage: Usage::default(), conversation: None }
    }
}

/// Every text in here is the program's own, and may hold terminal control codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The final message.
    Message(String),
    /// It crashed, hung or ran out of time.
    Failed(String),
    /// A rate limit or a spent quota.
    Quota {
        /// In Unix seconds, if the program said when.
        resets_at: Option<i64>,
        message: String,
    },
    /// The login is missing or was refused.
    Login(String),
    /// The program doesn't know the conversation. Call again without it.
    ConversationLost,
    OverBudget,
    /// The request's `stop` fired.
    Interrupted,
    /// The program is missing, or can't be used on this repository.
    NotInstalled(String),
}

/// What the agent is doing, for live narration.
#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    /// Keep this to continue the call if it is interrupted.
    Opened(Conversation),
    Said(String),
    Tool {
        name: String,
        /// One short line, such as the command or the file.
        detail: String,
    },
    /// The program is trying a request to its provider again, for this reason.
    Retrying(String),
    /// An ACP agent doesn't offer this model, and goes on with its default.
    ModelRefused(String),
    /// A sentence about something that the call was to have, and goes on without.
    Withheld(String),
    /// What a hook printed when it failed or said no. The sandbox may be the cause.
    Complained(String),
}

impl Activity {
    pub(crate) fn tool(name: &str, detail: &str) -> Self {
        let detail = gatecrew_report::shorten(detail.trim().lines().next().unwrap_or_default(), 200);
        Self::Tool { name: name.to_owned(), detail }
    }
}
