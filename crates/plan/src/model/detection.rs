//! What is known about a project's tests, and about checks that no config gives.

use serde::{Deserialize, Serialize};

use super::{Check, Role};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detection {
    /// The base has test files, so a run that has run no test has not passed.
    pub has_tests: bool,
    /// Those of them that are shell scripts.
    pub test_scripts: Vec<String>,
    /// The names of the checks that are further test commands of its CI. Each counts only if it is green on the base.
    pub tentative: Vec<String>,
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

    pub fn is_tentative(&self, check: &str) -> bool {
        self.tentative.iter().any(|name| name == check)
    }
}

impl Check {
    pub fn new(name: String, run: String) -> Self {
        Self { name, run, is_final: false, junit: None }
    }

    /// Whether its name says that it builds nothing for later checks.
    pub fn only_reads(&self) -> bool {
        ["lint", "types", "format"].iter().any(|name| self.name.starts_with(name))
    }

    /// Whether its name says that it only reads or compiles the code.
    pub fn is_static(&self) -> bool {
        (self.only_reads() || self.name.starts_with("build")) && !self.name.contains("test")
    }

    /// Whether its name or command says that it builds something, which later checks may need.
    pub fn builds(&self) -> bool {
        let is_named_so = ["build", "compile", "make"].iter().any(|word| self.name.contains(word));
        !self.only_reads() && (is_named_so || self.run.contains("build"))
    }

    /// Whether it runs tests, as far as its name or command tells.
    pub fn runs_tests(&self) -> bool {
        self.name.contains("test") || (self.run.contains("test") && !self.is_static())
    }
}
