//! The shape of a workflow file, and which keys go with which kind of step.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de};
use serde_saphyr::{Location, Spanned};

use crate::yaml::OneOrList;
use crate::{Access, Exhausted, Expect};

pub(super) type Text = Spanned<String>;
pub(super) type Texts = Spanned<OneOrList<String>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WorkflowFile {
    pub description: Option<String>,
    pub inputs: Option<IndexMap<String, Spanned<Option<String>>>>,
    pub steps: Option<Vec<Spanned<Node>>>,
}

/// A step or a gate. One flat shape serves both, because serde's untagged enums lose locations.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Node {
    #[serde(default, deserialize_with = "not_null")]
    agent: Option<Text>,
    #[serde(default, deserialize_with = "not_null")]
    run: Option<Text>,
    #[serde(default, deserialize_with = "not_null")]
    check: Option<Texts>,
    #[serde(default, deserialize_with = "not_null")]
    review: Option<Texts>,
    #[serde(default, deserialize_with = "not_null")]
    ask: Option<Text>,
    pub id: Option<Text>,
    #[serde(default, deserialize_with = "not_null")]
    pub access: Option<Spanned<Access>>,
    pub prompt: Option<Text>,
    pub expects: Option<Spanned<OneOrList<Expect>>>,
    pub claims: Option<Texts>,
    pub rounds: Option<Spanned<u32>>,
    pub exhausted: Option<Spanned<Exhausted>>,
    pub gates: Option<Spanned<Vec<Spanned<Node>>>>,
}

/// A key left without a value must not read as an absent one, where that drops a gate or widens access.
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Option<T>, D::Error> {
    Option::deserialize(value)?.map(Some).ok_or_else(|| de::Error::custom("the key has no value"))
}

/// The key that says what a node does, with its value.
#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Agent(&'a Text),
    Run(&'a Text),
    Check(&'a Texts),
    Review(&'a Texts),
    Ask(&'a Text),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Step,
    Gate,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Gate => "gate",
        }
    }

    pub fn kinds(self) -> &'static str {
        match self {
            Self::Step => "agent, run, check, review, ask",
            Self::Gate => "check, review, ask, run",
        }
    }
}

impl Kind<'_> {
    pub fn key(self) -> (&'static str, Location) {
        match self {
            Self::Agent(value) => ("agent", value.referenced),
            Self::Run(value) => ("run", value.referenced),
            Self::Check(value) => ("check", value.referenced),
            Self::Review(value) => ("review", value.referenced),
            Self::Ask(value) => ("ask", value.referenced),
        }
    }

    /// The other keys that a node of this kind may have.
    pub fn options(self, level: Level) -> Vec<&'static str> {
        let own: &[_] = match (self, level) {
            (Self::Agent(_), _) => &["access", "prompt", "expects"],
            (Self::Run(_), Level::Step) => &[],
            (Self::Review(_), _) => &["prompt", "claims", "rounds", "exhausted"],
            (Self::Run(_) | Self::Check(_) | Self::Ask(_), _) => &["rounds", "exhausted"],
        };
        [own, if level == Level::Step { &["id", "gates"] } else { &[] }].concat()
    }
}

impl Node {
    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        let kinds = [
            self.agent.as_ref().map(Kind::Agent),
            self.run.as_ref().map(Kind::Run),
            self.check.as_ref().map(Kind::Check),
            self.review.as_ref().map(Kind::Review),
            self.ask.as_ref().map(Kind::Ask),
        ];
        kinds.into_iter().flatten()
    }

    /// The keys that it has besides its kind.
    pub fn options(&self) -> impl Iterator<Item = (&'static str, Location)> {
        fn given<T>(key: &'static str, value: &Option<Spanned<T>>) -> Option<(&'static str, Location)> {
            value.as_ref().map(|value| (key, value.referenced))
        }
        let options = [
            given("id", &self.id),
            given("access", &self.access),
            given("prompt", &self.prompt),
            given("expects", &self.expects),
            given("claims", &self.claims),
            given("rounds", &self.rounds),
            given("exhausted", &self.exhausted),
            given("gates", &self.gates),
        ];
        options.into_iter().flatten()
    }
}
