//! Calls to scripted commands, to stand-ins that print a program's stream, and to the real programs.

mod acp;
mod choice;
mod command;
mod confined;
mod images;
mod logins;
mod real;
mod streams;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gatecrew_agents::{Backend, Request};
use tempfile::TempDir;

/// The folders of a call.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        // Not under /tmp, which some sandboxes leave writable.
        let scratch = Self(TempDir::new_in("/var/tmp").unwrap());
        for name in ["home", "work", "temp"] {
            fs::create_dir(scratch.path(name)).unwrap();
        }
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn request(&self, prompt: &str) -> Request {
        let mut request = Request::new(prompt, self.path("work"), self.path("temp"), self.path("state"));
        request.env =
            vec![("PATH".into(), "/usr/bin:/bin".into()), ("HOME".into(), self.path("home").into())];
        request.deadlines.total = Duration::from_secs(90);
        request.log = Some(self.path("log"));
        request
    }
}

/// The backend `name`, played by a shell script.
fn scripted(name: &str, script: &str) -> Backend {
    Backend::named(name, &["sh", "-c", script, "sh"].map(String::from))
}
