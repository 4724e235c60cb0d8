//! Where in a run something happens. A place is written out for people, and never read back from that text.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::tree::Tree;

/// A path from the run as a whole, which is the default, to one part of it. It is shown as
/// `work/api/coder/review-2/reviewer`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Segment {
    /// Of a `repeat` that the next step is in.
    Iteration(u32),
    /// The next step runs because work is being rewound for this time.
    Rewind(u32),
    /// A step's id. The steps of a group don't lie within the group's place.
    Step(String),
    /// A task's id, after the step that runs it. Its steps lie within it.
    Task(String),
    /// A gate that the workflow declares, and its number among the step's gates, from 1.
    Gate(GateKind, u32),
    Rule(Rule),
    /// A reviewer of the gate before it, or a role that is being consulted.
    Role(String),
    /// One of a step's fixers, from 1.
    Fixer(u32),
    /// One of the authors that try a step's work apart, from 1.
    Candidate(u32),
    Round(u32),
    Attempt(u32),
    /// Holds the finding of the check with this name.
    Check(String),
    Job(Job),
    /// One of the pieces in which the runtime performs an effect.
    Piece(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateKind {
    Check,
    Review,
    Ask,
    Mutate,
    Run,
}

/// A gate that no workflow declares and none can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// No junk, no conflict markers, and nothing out of scope.
    Tidy,
    /// Work that changes nothing is not a pass.
    Changed,
    /// The tasks that a role has reported can be run.
    Tasks,
    /// Findings need a test that fails.
    Proof,
    Check,
    /// Checks that stayed red go to the person.
    StillRed,
    /// So do claims that no reviewer answered.
    Leftovers,
}

/// What the engine does of its own accord.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    /// Holds the rules that all work passes last.
    HandOver,
    /// Holds the rules that a task passes before the merge queue, and the queue's own checks.
    Merge,
    /// Holds the rules that work passes before a `run` step.
    Before,
    /// What lies within it is about the base, and says nothing of the work.
    Base,
    Checks,
    Compare,
    Recall,
    Setup,
    Probe,
    Spoil,
    Inspect,
    Survey,
    Commit,
    Publish,
    Branch,
    Adopt,
    Update,
    Stack,
    Stacked,
    CatchUp,
    Confirm,
    Start,
    FollowUps,
    /// Holds the findings that no gate will look at again: comments and conflicts.
    Feedback,
    /// Holds the findings that block nothing.
    Advice,
    /// The mutants or checks that a role has proposed.
    Proposed,
    PullRequest,
    Fetch,
    Propose,
    Wait,
    Ask,
}

impl Place {
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub fn last(&self) -> Option<&Segment> {
        self.0.last()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    #[must_use]
    pub fn join(&self, segment: impl Into<Segment>) -> Self {
        self.0.iter().cloned().chain([segment.into()]).collect()
    }

    /// The places that hold this one, from itself outwards to the run.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        (0..=self.0.len()).rev().map(|length| Self(self.0[..length].to_vec()))
    }

    pub fn parent(&self) -> Option<Self> {
        self.ancestors().nth(1)
    }

    /// Whether it is `other`, or lies within it.
    pub fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// The place of the task that it lies in, or else that of the run.
    pub fn lane(&self) -> Self {
        self.up_to(|segment| matches!(segment, Segment::Task(_))).unwrap_or_default()
    }

    /// The place of the innermost step that it lies in.
    pub fn step(&self) -> Option<Self> {
        self.up_to(|segment| matches!(segment, Segment::Step(_)))
    }

    /// The place of the gate or rule that it lies in.
    pub fn gate(&self) -> Option<Self> {
        self.up_to(|segment| matches!(segment, Segment::Gate(..) | Segment::Rule(_)))
    }

    pub fn task_id(&self) -> Option<&str> {
        self.0
            .iter()
            .rev()
            .find_map(|segment| if let Segment::Task(id) = segment { Some(&**id) } else { None })
    }

    /// The id of the innermost step that it lies in.
    pub fn step_id(&self) -> Option<&str> {
        self.0
            .iter()
            .rev()
            .find_map(|segment| if let Segment::Step(id) = segment { Some(&**id) } else { None })
    }

    /// The number of the candidate that it lies in.
    pub fn candidate(&self) -> Option<u32> {
        self.0
            .iter()
            .find_map(|segment| if let Segment::Candidate(number) = segment { Some(*number) } else { None })
    }

    /// Whether it is about the base, whose checks run beside the workflow.
    pub fn is_on_base(&self) -> bool {
        self.0.contains(&Segment::Job(Job::Base))
    }

    fn up_to(&self, is_last: impl Fn(&Segment) -> bool) -> Option<Self> {
        self.0.iter().rposition(is_last).map(|last| Self(self.0[..=last].to_vec()))
    }
}

impl FromIterator<Segment> for Place {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl From<Job> for Place {
    fn from(job: Job) -> Self {
        Self(vec![job.into()])
    }
}

impl From<Job> for Segment {
    fn from(job: Job) -> Self {
        Self::Job(job)
    }
}

impl From<Rule> for Segment {
    fn from(rule: Rule) -> Self {
        Self::Rule(rule)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        self.0.iter().try_for_each(|segment| write!(f, "{}{segment}", std::mem::replace(&mut separator, "/")))
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Iteration(number) => write!(f, "i{number}"),
            Self::Rewind(number) => write!(f, "w{number}"),
            Self::Step(name) | Self::Task(name) | Self::Role(name) | Self::Piece(name) => f.write_str(name),
            Self::Gate(kind, number) => kind.serialize(&mut *f).and_then(|()| write!(f, "-{number}")),
            Self::Rule(rule) => rule.serialize(f),
            Self::Fixer(number) => write!(f, "fixer-{number}"),
            Self::Candidate(number) => write!(f, "candidate-{number}"),
            Self::Round(number) => write!(f, "r{number}"),
            Self::Attempt(number) => write!(f, "a{number}"),
            Self::Check(name) => write!(f, "check/{name}"),
            Self::Job(job) => job.serialize(f),
        }
    }
}

/// Names one effect or question of a run by where it is asked for and what it is about, and not by its turn in
/// a sequence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub place: Place,
    /// The files that it is about, where one place can ask about several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<Tree>,
    /// How often this place has asked about these files before, as when it was interrupted.
    #[serde(default)]
    pub retry: u32,
}

impl Key {
    /// The key of one of the pieces in which this effect is performed.
    #[must_use]
    pub fn piece(&self, name: impl Into<String>) -> Self {
        Self { place: self.place.join(Segment::Piece(name.into())), ..self.clone() }
    }
}

impl From<Place> for Key {
    fn from(place: Place) -> Self {
        Self { place, ..Self::default() }
    }
}

/// The refs and files of an effect are named after this, so it stays the same in every release.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.place)?;
        self.tree.iter().try_for_each(|tree| write!(f, "-{:.12}", &**tree))?;
        if self.retry > 0 { write!(f, "+{}", self.retry + 1) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reviewer() -> Place {
        let segments = [
            Segment::Iteration(2),
            Segment::Step("work".into()),
            Segment::Task("base".into()),
            Segment::Step("close/coder".into()),
            Segment::Gate(GateKind::Review, 2),
            Segment::Role("critic".into()),
        ];
        segments.into_iter().collect()
    }

    #[test]
    fn a_place_knows_what_it_lies_in() {
        let place = reviewer();
        assert_eq!(place.to_string(), "i2/work/base/close/coder/review-2/critic");
        assert_eq!(place.lane().to_string(), "i2/work/base");
        assert_eq!(place.step().unwrap().to_string(), "i2/work/base/close/coder");
        assert_eq!(place.gate(), place.parent());
        assert_eq!((place.task_id(), place.step_id()), (Some("base"), Some("close/coder")));
        assert!(place.is_within(&place.lane()) && !place.lane().is_within(&place));
        assert_eq!(place.ancestors().last(), Some(Place::default()));
    }

    #[test]
    fn a_name_that_looks_like_a_job_is_not_one() {
        assert!(!reviewer().is_on_base());
        assert!(reviewer().lane().join(Job::Base).join(Job::Checks).is_on_base());
    }

    #[test]
    fn a_key_shows_its_tree_and_its_retry() {
        let key = Key::from(Place::from(Job::HandOver).join(Rule::StillRed));
        assert_eq!(key.to_string(), "hand-over/still-red");
        let key = Key { tree: Some("0123456789abcdef".into()), retry: 1, ..key };
        assert_eq!(key.to_string(), "hand-over/still-red-0123456789ab+2");
    }
}
