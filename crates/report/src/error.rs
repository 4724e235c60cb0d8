//! Why a final message holds no usable report. The text is shown to the agent on its next attempt.

/// A final message whose meaning can't be told for certain.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error(
        "the report is not valid JSON ({0}); end your message with one fenced json block that holds one object"
    )]
    Syntax(String),
    #[error(
        "the report is not in a json block of its own; close every earlier code block, and open it with ```json"
    )]
    Fence,
    #[error(
        "the approval may be only an example, since more follows it; end your message with your own report"
    )]
    NotLast,
    #[error(
        "part of the message looks like a report with {0}, but is not the report that counts; end your message with \
         one fenced json block that says all that you mean, and put anything that you were only quoting into words"
    )]
    Dissent(String),
    #[error("`{field}` in the report is {found}; it must be {expected}")]
    Field { field: String, found: String, expected: String },
    #[error("the report gives `{0}` twice, with different values; give it once")]
    Duplicate(String),
    #[error("the report answers the claim `{0}` twice, with different results; answer it once")]
    Claim(String),
    #[error("the line `{0}` contradicts the JSON report; remove the line or correct the report")]
    Contradiction(String),
    #[error(
        "the message approves, yet reports `{0}`; if that still holds, ask for a revision, and if not, leave it out"
    )]
    Objection(String),
    #[error("the message has both a SPAWN REQUEST and FINALIZE; give only the one that you mean")]
    SpawnAndFinalize,
    #[error("the SPAWN REQUEST names no agent; list them under it, or say FINALIZE if no work remains")]
    EmptySpawn,
    #[error("the message only repeats the prompt; do the work, and end with a report of your own")]
    Echo,
}
