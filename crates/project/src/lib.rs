//! What gatecrew knows about build tools, test runners and test files.
//!
//! Everything here is pure: it reads paths and text, and starts no process. Paths are relative to the
//! repository's root, with `/` between their parts.

mod ahead;
mod concerns;
mod dependencies;
mod detect;
mod failures;
mod guides;
mod imports;
mod outline;
mod paths;
mod published;
mod sources;
mod stack;
mod traps;

pub use ahead::{build_ahead, installs_into, keeping_packages};
pub use concerns::{
    Claim, Concern, ConcernKind, Inspection, NOT_READ, concerns, is_about_edited_tests, named_by, new_tests,
    tests_on_base,
};
pub use dependencies::dependencies;
pub use detect::{
    Detected, OtherTests, Tree, detect, is_lockfile, is_manifest, lockfiles_of, missing_programs,
    other_tests, stops_at_a_failure,
};
pub use failures::{FailureCollector, Failures, failures};
pub use guides::{guides, has_tests, test_scripts};
pub use imports::{Imported, imports, within_project};
pub use outline::{Syntax, syntax};
pub use paths::{is_generated, is_instructions, is_own_code, is_test_path, path_to_judge};
pub use published::{Registry, published_as};
pub use sources::{Question, REGISTRY_QUESTIONS, download_urls};
pub use stack::{Stack, stack};
pub use traps::Unusable;

fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the patterns are fixed and tested")
}
