//! Code that a fast path has the project's test runner load, and the conversation with it.

use std::fs;
use std::path::Path;

use gatecrew_process::{Exit, Flow, Lines, Stream};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Command, Error, Workspace};

/// Call it before anything of the project's has run in the scratch folder, since it would follow a link.
pub(crate) fn install(folder: &Path, files: &[(&str, &str)]) -> Result<(), Error> {
    let written = fs::create_dir(folder)
        .and_then(|()| files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    written.map_err(|source| Error::Write { path: folder.display().to_string(), source })
}

/// Gives `hear` each reply, which is a line of JSON after the word `gatecrew`, and `None` for output on stderr.
pub(crate) fn converse<Reply: DeserializeOwned>(
    workspace: &mut dyn Workspace,
    command: &Command,
    mut hear: impl FnMut(Option<Reply>) -> Flow,
) -> Result<Exit, Error> {
    let mut lines = Lines::new(4 << 20);
    workspace.run(command, &mut |stream: Stream, bytes: &[u8]| {
        if stream != Stream::Stdout {
            return hear(None);
        }
        let mut replies = Vec::new();
        lines.push(bytes, |line| {
            replies.extend(
                line.bytes.strip_prefix(b"gatecrew ").and_then(|json| serde_json::from_slice(json).ok()),
            );
        });
        // Each reply waits for its request, so two at once come from two processes.
        match (replies.pop(), replies.is_empty()) {
            (None, _) => Flow::Continue,
            (reply, true) => hear(reply),
            (_, false) => Flow::Abort,
        }
    })
}

pub(crate) fn send(request: &impl Serialize) -> Flow {
    serde_json::to_string(request).map_or(Flow::Abort, |json| Flow::Send(format!("{json}\n").into_bytes()))
}

/// A word for the shell.
pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
