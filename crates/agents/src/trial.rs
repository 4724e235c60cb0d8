//! Finds out why an MCP server doesn't start in a call's sandbox. Most programs go on without it, and say nothing.

use std::time::Duration;

use gatecrew_process::{Capture, Deadlines, Exit, Flow, Job, Stream};
use serde_json::json;

use crate::servers::Transport;
use crate::{Request, Server, Source};

/// One that takes longer is installing itself, and is given the benefit of the doubt.
const PATIENCE: Duration = Duration::from_secs(15);

impl Server {
    /// Starts it as the call's program would, and ends it at its first answer. Returns what it said if it ended first.
    pub fn complaint(&self, request: &Request) -> Option<String> {
        let Transport::Started { command, args, env } = self.transport(&request.env) else { return None };
        if self.source == Source::Program {
            return None;
        }
        let client = json!({"name": "gatecrew", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let greeting = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
        let own = env.iter().map(|(name, value)| (name.into(), value.as_str().unwrap_or_default().into()));
        let job = Job {
            args: args.into_iter().map(Into::into).collect(),
            env: request.env.iter().cloned().chain(own).collect(),
            stdin: format!("{greeting}\n").into_bytes(),
            keep_stdin_open: true,
            confinement: request.confinement.clone(),
            deadlines: Deadlines { total: PATIENCE, ..Deadlines::default() },
            stop: request.stop.clone(),
            ..Job::new(command, request.cwd.join(self.definition["cwd"].as_str().unwrap_or_default()))
        };
        let (mut said, mut has_answered) = (Capture::new(4 << 10, 4 << 10), false);
        let exit = gatecrew_process::run(job, &mut |stream: Stream, bytes: &[u8]| {
            said.push(bytes);
            has_answered |= stream == Stream::Stdout && bytes.contains(&b'{');
            if has_answered { Flow::Abort } else { Flow::Continue }
        });
        match exit {
            Ok(Exit::Code(_) | Exit::Signal(_)) if !has_answered => Some(said.text()),
            Ok(_) => None,
            Err(error) => Some(error.to_string()),
        }
    }
}
