//! The shape of a workflow file, and which keys go with which kind of step.

use std::collections::BTreeMap;

use gatecrew_report::{Kind as FindingKind, Severity, Status};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de};
use serde_saphyr::{Location, Spanned};

use crate::yaml::OneOrList;
use crate::{Access, Exhausted, Expect, WasRed};

pub(super) type Text = Spanned<String>;
pub(super) type Texts = Spanned<OneOrList<String>>;
pub(super) type Nodes = Spanned<Vec<Spanned<Node>>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WorkflowFile {
    pub description: Option<String>,
    pub inputs: Option<IndexMap<String, Spanned<Option<String>>>>,
    /// Inputs whose default is a file of the project.
    pub files: Option<IndexMap<String, Text>>,
    pub context: Option<Text>,
    pub include: Option<Texts>,
    pub escalate: Option<BTreeMap<Status, Text>>,
    pub handoff: Option<HandoffNode>,
    pub steps: Option<Vec<Spanned<Node>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HandoffNode {
    pub workflow: Text,
    pub with: Option<IndexMap<String, Text>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Changes {
    Required,
    Optional,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Minor {
    Reject,
    Pass,
}

/// Declares the keys once, for serde and for telling which a node has.
macro_rules! node {
    ($($field:ident $key:literal: $type:ty,)*) => {
        /// A step or a gate. One flat shape serves both, because serde's untagged enums lose locations.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct Node {
            $(#[serde(rename = $key, default, deserialize_with = "not_null")] pub $field: Option<Spanned<$type>>,)*
        }

        impl Node {
            pub fn keys(&self) -> impl Iterator<Item = (&'static str, Location)> {
                [$(self.$field.as_ref().map(|value| ($key, value.referenced)),)*].into_iter().flatten()
            }
        }
    };
}

node! {
    agent "agent": String,
    run "run": String,
    check "check": OneOrList<String>,
    review "review": OneOrList<String>,
    ask "ask": String,
    write "write": String,
    each "each": String,
    repeat "repeat": u32,
    uses "use": String,
    steps "steps": Vec<Spanned<Node>>,
    gates "gates": Vec<Spanned<Node>>,
    id "id": String,
    when "when": String,
    fixer "fixer": OneOrList<String>,
    save "save": String,
    access "access": Access,
    prompt "prompt": String,
    expects "expects": OneOrList<Expect>,
    max_criteria "max_criteria": u32,
    paths "paths": OneOrList<String>,
    optional "optional": bool,
    changes "changes": Changes,
    text "text": String,
    merged "merged": Vec<Spanned<Node>>,
    last "last": OneOrList<String>,
    more "more": u32,
    until "until": String,
    with "with": IndexMap<String, Text>,
    claims "claims": OneOrList<String>,
    route "route": BTreeMap<FindingKind, Text>,
    advisory "advisory": bool,
    minor "minor": Minor,
    ask_at "ask_at": Severity,
    was_red "was_red": WasRed,
    rounds "rounds": u32,
    exhausted "exhausted": Exhausted,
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
    Write(&'a Text),
    Each(&'a Text),
    Repeat(&'a Spanned<u32>),
    Use(&'a Text),
    /// Only `steps`.
    Group(&'a Nodes),
    /// Only `gates`.
    Gates(&'a Nodes),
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

    pub fn kinds(self) -> &'static [&'static str] {
        match self {
            Self::Step => &[
                "agent", "run", "check", "review", "ask", "write", "each", "repeat", "use", "steps", "gates",
            ],
            Self::Gate => &["check", "review", "ask", "run", "agent"],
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
            Self::Write(value) => ("write", value.referenced),
            Self::Each(value) => ("each", value.referenced),
            Self::Repeat(value) => ("repeat", value.referenced),
            Self::Use(value) => ("use", value.referenced),
            Self::Group(value) => ("steps", value.referenced),
            Self::Gates(value) => ("gates", value.referenced),
        }
    }

    /// The other keys that a node of this kind may have.
    pub fn options(self, level: Level) -> Vec<&'static str> {
        let own = match (self, level) {
            (Self::Agent(_), Level::Step) => "access prompt expects max_criteria paths optional changes",
            (Self::Agent(_), Level::Gate) => "paths prompt claims route optional rounds exhausted",
            (Self::Review(_), _) => "prompt claims route optional advisory minor ask_at rounds exhausted",
            (Self::Check(_), _) => "was_red rounds exhausted",
            (Self::Run(_), Level::Gate) | (Self::Ask(_), _) => "rounds exhausted",
            (Self::Write(_), _) => "text",
            (Self::Each(_), _) => "steps merged last more",
            (Self::Repeat(_), _) => "steps until",
            (Self::Use(_), _) => "with",
            (Self::Run(_), Level::Step) | (Self::Group(_) | Self::Gates(_), _) => "",
        };
        let shared = if level == Level::Step { "id gates when fixer save" } else { "when" };
        own.split_whitespace().chain(shared.split(' ')).collect()
    }
}

impl Node {
    pub fn kinds(&self) -> Vec<Kind<'_>> {
        let named = [
            self.agent.as_ref().map(Kind::Agent),
            self.run.as_ref().map(Kind::Run),
            self.check.as_ref().map(Kind::Check),
            self.review.as_ref().map(Kind::Review),
            self.ask.as_ref().map(Kind::Ask),
            self.write.as_ref().map(Kind::Write),
            self.each.as_ref().map(Kind::Each),
            self.repeat.as_ref().map(Kind::Repeat),
            self.uses.as_ref().map(Kind::Use),
        ];
        let mut kinds: Vec<_> = named.into_iter().flatten().collect();
        if kinds.is_empty() {
            kinds.extend(self.steps.as_ref().map(Kind::Group).or(self.gates.as_ref().map(Kind::Gates)));
        }
        kinds
    }

    /// The steps inside it, at any depth.
    pub fn descendants(&self) -> Vec<&Node> {
        let inner = [&self.steps, &self.merged].into_iter().flatten().flat_map(|nodes| &nodes.value);
        inner.flat_map(|node| [&node.value].into_iter().chain(node.value.descendants())).collect()
    }
}
