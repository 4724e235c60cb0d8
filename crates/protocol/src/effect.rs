//! What the engine asks for, and what comes back.

use serde::{Deserialize, Serialize};

use crate::call::{Call, Called};
use crate::checks::{
    CheckResult, Checked, Probe, Probed, Prove, Proved, Ran, RunChecks, Shell, Spoil, Spoiled,
};
use crate::git::{Branch, Branched, Commit, Committed, Merge, Merged, Publish, Published, Write, Written};
use crate::inspection::{Inspect, Inspected, Parts, Split, Survey, Surveyed};
use crate::mutation::{Mutate, Mutated};
use crate::test_results::{Compare, Compared, Recall, Recalled};
use crate::tracker::{AwaitCi, CiAwaited, Fetch, Fetched, Propose, Proposed, Track, Tracked};
use crate::tree::Tree;

/// Ties an effect to the type of its outcome.
pub trait Request: Clone + Into<Effect> {
    type Outcome: Into<Outcome>;

    fn expect(outcome: Outcome) -> Option<Self::Outcome>;
}

macro_rules! effects {
    ($($effect:ident -> $outcome:ident,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Effect {
            $($effect(Box<$effect>),)*
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Outcome {
            $($outcome(Box<$outcome>),)*
            /// Stopped before it ended, and safe to do again.
            Interrupted,
            /// The machine could not do it: a full disk, a failing git. The person is told.
            Broken(String),
        }

        $(
            impl From<$effect> for Effect {
                fn from(effect: $effect) -> Self {
                    Self::$effect(Box::new(effect))
                }
            }

            impl From<$outcome> for Outcome {
                fn from(outcome: $outcome) -> Self {
                    Self::$outcome(Box::new(outcome))
                }
            }

            impl Request for $effect {
                type Outcome = $outcome;

                fn expect(outcome: Outcome) -> Option<$outcome> {
                    match outcome {
                        Outcome::$outcome(outcome) => Some(*outcome),
                        _ => None,
                    }
                }
            }
        )*
    };
}

effects! {
    Call -> Called,
    RunChecks -> Checked,
    Compare -> Compared,
    Recall -> Recalled,
    Probe -> Probed,
    Prove -> Proved,
    Spoil -> Spoiled,
    Split -> Parts,
    Mutate -> Mutated,
    Shell -> Ran,
    Inspect -> Inspected,
    Survey -> Surveyed,
    Write -> Written,
    Commit -> Committed,
    Merge -> Merged,
    Publish -> Published,
    Branch -> Branched,
    Track -> Tracked,
    Fetch -> Fetched,
    AwaitCi -> CiAwaited,
    Propose -> Proposed,
    Wait -> Waited,
}

impl Effect {
    /// The files that it is about, for its key. A call's key is its round and attempt, whatever the files.
    pub fn tree(&self) -> Option<&Tree> {
        Some(match self {
            Self::RunChecks(run) => &run.at.tree,
            Self::Compare(compare) => &compare.at.tree,
            Self::Probe(probe) => &probe.at.tree,
            Self::Prove(prove) => &prove.at.tree,
            Self::Spoil(spoil) => &spoil.at.tree,
            Self::Split(split) => &split.at.tree,
            Self::Mutate(mutate) => &mutate.at.tree,
            Self::Shell(shell) => &shell.at.tree,
            Self::Inspect(inspect) => &inspect.at.tree,
            Self::Survey(survey) => &survey.at.tree,
            Self::Write(write) => &write.at.tree,
            Self::Commit(commit) => &commit.tree,
            Self::Propose(propose) => &propose.at.tree,
            Self::Call(_)
            | Self::Recall(_)
            | Self::Merge(_)
            | Self::Publish(_)
            | Self::Branch(_)
            | Self::Track(_)
            | Self::Fetch(_)
            | Self::AwaitCi(_)
            | Self::Wait(_) => return None,
        })
    }

    /// Whether `outcome` says that it is about other files than those that this effect asked about.
    pub fn is_misanswered_by(&self, outcome: &Outcome) -> bool {
        let are_others =
            |results: &[CheckResult]| results.iter().any(|result| Some(&result.tree) != self.tree());
        match (self, outcome) {
            (Self::Call(call), Outcome::Called(called)) => called.tree != call.start.tree,
            (_, Outcome::Checked(checked)) => are_others(checked.results()),
            (_, Outcome::Ran(ran)) => are_others(ran.result.as_slice()),
            _ => false,
        }
    }

    /// Whether it takes long or costs money, and so doesn't start while the run is stopping.
    pub fn is_slow(&self) -> bool {
        matches!(
            self,
            Self::Call(_)
                | Self::RunChecks(_)
                | Self::Probe(_)
                | Self::Prove(_)
                | Self::Spoil(_)
                | Self::Mutate(_)
                | Self::Shell(_)
                | Self::Wait(_)
                | Self::Track(_)
                | Self::Fetch(_)
                | Self::AwaitCi(_)
                | Self::Propose(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// Unix seconds.
    pub until: i64,
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waited {}
