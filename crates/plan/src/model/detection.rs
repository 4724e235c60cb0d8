//! What is known about a project whose checks no config gives.

use serde::{Deserialize, Serialize};

use super::{Check, Role};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detection {
    /// The base has test files, so a run that has run no test has not passed.
    pub has_tests: bool,
    /// No config gives the setup command either.
    pub detected_setup: bool,
    /// The files that say how the project is set up and checked.
    pub guides: Vec<String>,
    /// The role that proposes checks where those that were detected won't do.
    pub finder: Option<Role>,
}

impl Detection {
    /// The name of the role that is the finder.
    pub const FINDER: &str = "check-finder";
}

impl Check {
    pub fn new(name: String, run: String) -> Self {
        Self { name, run, is_final: false, junit: None }
    }

    /// Whether its name says that it builds nothing for later checks.
    pub fn only_reads(&self) -> bool {
        ["lint", "types", "format"].iter().any(|name| self.name.starts_with(name))
    }

    /// Whether it runs tests, as far as its name or command tells.
    pub fn runs_tests(&self) -> bool {
        let is_other = self.only_reads() || self.name.starts_with("build");
        self.name.contains("test") || (self.run.contains("test") && !is_other)
    }
}
