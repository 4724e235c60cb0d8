//! What can be learned about a backend without calling a model.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use gatecrew_process::{Capture, Exit, Flow, Stop, Stream};
use regex::Regex;

use crate::child::Child;
use crate::{Backend, Env};

/// Some programs unpack themselves when they first start.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Examined {
    /// Such as `2.1.358`. `None` if the program didn't say.
    pub version: Option<String>,
    /// Whether a login is there, or a way to get one. It may still be refused, and one in a keyring or in a custom
    /// provider's settings isn't seen. `None` if gatecrew doesn't know where to look.
    pub login: Option<bool>,
}

impl Backend {
    /// Runs a known program with `--version`. Any other command isn't started, since it might set to work.
    pub fn examine(&self, env: &Env) -> Examined {
        if self.program.is_none() {
            return Examined::default();
        }
        Examined { version: self.version(env, Stop::new()), login: self.has_login(env) }
    }

    pub(crate) fn version(&self, env: &Env, stop: Stop) -> Option<String> {
        static VERSION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\d+(\.\d+)+(-[\w.]*\w)?").expect("a valid pattern"));
        let mut job = self.command(Path::new("/"), env);
        job.args.push("--version".into());
        // Copilot would otherwise look for a newer release.
        job.env.push(("COPILOT_AUTO_UPDATE".into(), "false".into()));
        job.stop = stop;
        job.deadlines.total = PATIENCE;
        let mut stdout = Capture::new(4000, 0);
        let child = Child::run(job, None, |stream, bytes| {
            if stream == Stream::Stdout {
                stdout.push(bytes);
            }
            Flow::Continue
        });
        child.ok().filter(|child| child.exit == Exit::Code(0))?;
        Some(VERSION.find(&stdout.text())?.as_str().to_owned())
    }
}
