//! The shape of a workflow file, and which keys go with which kind of step.

use std::collections::BTreeMap;

use gatecrew_report::{Kind as FindingKind, Severity, Status};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de};
use serde_saphyr::{Location, Spanned};

use crate::schema::Scalar;
use crate::source::Source;
use crate::yaml::{self, OneOrList};
use crate::{Access, Exhausted, Expect, Problem, Progress, WasRed};

pub(super) type Text = Spanned<String>;
pub(super) type Texts = Spanned<OneOrList<String>>;
pub(super) type Nodes = Spanned<Vec<Spanned<Node>>>;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WorkflowFile {
    /// What the workflow does, in a line.
    pub description: Option<String>,
    /// A file without steps, whose head this one shares.
    #[serde(rename = "use")]
    #[schemars(with = "Option<String>")]
    pub uses: Option<Text>,
    /// Each input's default, or nothing if it is required. `--set` gives a value.
    #[schemars(with = "Option<BTreeMap<String, Scalar>>")]
    pub inputs: Option<IndexMap<String, Spanned<Option<String>>>>,
    /// Inputs whose default is a file of the project.
    #[schemars(with = "Option<BTreeMap<String, Scalar>>")]
    pub files: Option<IndexMap<String, Text>>,
    /// Inputs whose default depends on other inputs: the value after the first condition that holds.
    #[schemars(with = "Option<BTreeMap<String, BTreeMap<String, Scalar>>>")]
    pub choices: Option<IndexMap<String, IndexMap<String, Text>>>,
    /// The task, where the user gives none.
    pub task: Option<String>,
    /// Every call is told this.
    #[schemars(with = "Option<String>")]
    pub context: Option<Text>,
    /// Folders and files that are part of the work even where git ignores them.
    #[schemars(with = "Option<OneOrList<String>>")]
    pub include: Option<Texts>,
    /// The role that answers each status. Any other goes to the person.
    #[schemars(with = "Option<BTreeMap<Status, String>>")]
    pub escalate: Option<BTreeMap<Status, Text>>,
    /// Red checks are listed as waived, and block nothing.
    pub advisory: Option<bool>,
    /// The workflow that `gatecrew handoff` starts once this one has passed.
    pub handoff: Option<HandoffNode>,
    /// The steps, in order.
    #[schemars(with = "Option<Vec<Node>>")]
    pub steps: Option<Vec<Spanned<Node>>>,
}

impl WorkflowFile {
    pub fn parse(source: &Source) -> Result<Self, Problem> {
        Ok(yaml::parse::<Option<Self>>(source)?.unwrap_or_default())
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HandoffNode {
    #[schemars(with = "String")]
    pub workflow: Text,
    /// Its inputs.
    #[schemars(with = "Option<BTreeMap<String, Scalar>>")]
    pub with: Option<IndexMap<String, Text>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Changes {
    Required,
    Optional,
}

#[derive(Clone, Copy, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Minor {
    Reject,
    Pass,
}

/// Declares the keys once: for serde, for the schema, and for telling which a node has. A type that keeps
/// locations inside it names its plain form after `as`. The description for editors follows `=>`.
macro_rules! node {
    (@plain $type:ty $(, $written:ty)?) => { $type };
    ($($field:ident $key:literal: $type:ty $(as $plain:ty)? $(=> $about:literal)?,)*) => {
        impl schemars::JsonSchema for Node {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                "Step".into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let mut keys = serde_json::Map::new();
                $(
                    keys.insert($key.into(), generator.subschema_for::<node!(@plain $($plain,)? $type)>().into());
                    $(keys[$key]["description"] = $about.into();)?
                )*
                schemars::json_schema!({"type": "object", "properties": keys, "additionalProperties": false})
            }
        }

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
    agent "agent": String => "Calls this role. A pattern such as `*coder` picks the most specific one.",
    run "run": String => "Runs a shell command. As a gate, it must exit 0.",
    check "check": OneOrList<String> => "These checks must pass, or `all`.",
    review "review": OneOrList<String> => "These roles must approve. A pattern picks all that match.",
    ask "ask": String => "The person must approve.",
    mutate "mutate": OneOrList<String> => "Mutation testing: a gate on the `changed` lines, or advice on these paths.",
    write "write": String => "Writes `text` to this file of the work.",
    tracker "tracker": String => "Acts on the tracker: read, move, comment, append, create or wait.",
    each "each": String => "Runs `steps` for each of `ID.tasks` or `project.subsystems`.",
    repeat "repeat": u32 => "Runs `steps` this many times, or at most so many with `until`.",
    uses "use": String => "Runs another workflow here.",
    steps "steps": Vec<Spanned<Node>> as Vec<Node> => "The steps inside this one.",
    gates "gates": Vec<Spanned<Node>> as Vec<Node> => "What the work must pass, in order.",
    id "id": String => "A name by which later steps refer to this one.",
    when "when": String => "A condition without which it is skipped.",
    fixer "fixer": OneOrList<String> => "Who gets the findings that belong to no author.",
    fixes "fixes": u32,
    save "save": String => "Writes the step's document to the trail under this name.",
    access "access": Access => "The most that the role may do here.",
    prompt "prompt": String => "What the role is asked.",
    expects "expects": OneOrList<Expect> => "The report fields that the call owes.",
    max_criteria "max_criteria": u32 => "The most criteria that the report may have.",
    paths "paths": OneOrList<String> => "What the work may change.",
    optional "optional": bool => "Skips the role once its attempts are used up.",
    changes "changes": Changes => "Whether changing nothing is a fair result.",
    hides "hides": OneOrList<String> => "Earlier steps and paths that the role can't read.",
    proves "proves": bool => "Its findings count only with a new test that fails.",
    fail_fast "fail_fast": bool => "With `false`, gates with no author are all heard before the run fails.",
    otherwise "otherwise": String => "Lists a gate that `when` rules out as waived, with this reason.",
    logs "logs": OneOrList<String> => "Checks whose output the reviewers get, even if they passed.",
    text "text": String => "What `write` writes, or `tracker` posts.",
    issue "issue": String => "The key, number or URL of the issue to read.",
    untagged "untagged": String => "A condition under which agents take the sub-issues that have no tag.",
    to "to": Progress => "The state to move the issue to.",
    tasks "tasks": String => "The tasks to create sub-issues for, as in `plan.tasks`.",
    merged "merged": Vec<Spanned<Node>> as Vec<Node> => "Steps for each task after its merge.",
    last "last": OneOrList<String> => "Roles whose tasks run after all others. A pattern picks all that match.",
    more "more": u32 => "How many tasks may be added while `each` runs.",
    until "until": String => "The condition that ends `repeat`.",
    with "with": IndexMap<String, Text> as BTreeMap<String, Scalar> => "The inputs of the used workflow.",
    claims "claims": OneOrList<String> => "Statements that the reviewers must answer.",
    route "route": BTreeMap<FindingKind, Text> as BTreeMap<FindingKind, String> => "Who hears a finding of each kind: a role, or `person`.",
    advisory "advisory": bool => "Findings are reported, and block nothing.",
    only_unseen "only_unseen": bool => "Reviews only if no reviewer has seen a change or answered a claim.",
    minor "minor": Minor => "What becomes of a rejection with nothing worse than S2.",
    ask_at "ask_at": Severity => "A finding this severe goes to the person first.",
    manual "manual": bool => "Only the person can answer this `ask`, and `--yes` can't.",
    was_red "was_red": WasRed => "What becomes of a check that was red on the base too.",
    rewind "rewind": Vec<Spanned<Node>> as Vec<Node> => "Steps to run on a rejection, before the author starts afresh.",
    judge "judge": String => "The role that may dismiss a surviving mutant as equivalent.",
    rounds "rounds": u32 => "The number of rejections that exhausts the gate. Default: 4.",
    exhausted "exhausted": Exhausted => "What happens when the rounds are used up.",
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
    Mutate(&'a Texts),
    Write(&'a Text),
    Tracker(&'a Text),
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
                "agent", "run", "check", "review", "ask", "mutate", "write", "tracker", "each", "repeat",
                "use", "steps", "gates",
            ],
            Self::Gate => &["check", "review", "ask", "run", "mutate", "agent", "use"],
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
            Self::Mutate(value) => ("mutate", value.referenced),
            Self::Write(value) => ("write", value.referenced),
            Self::Tracker(value) => ("tracker", value.referenced),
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
            (Self::Agent(_), Level::Step) => {
                "access prompt expects max_criteria paths optional changes hides proves"
            }
            (Self::Agent(_), Level::Gate) => "paths prompt claims route optional rounds exhausted hides",
            (Self::Review(_), _) => {
                "prompt claims route optional advisory only_unseen minor ask_at rounds exhausted hides logs"
            }
            (Self::Check(_), _) => "was_red rounds exhausted",
            (Self::Run(_), Level::Gate) => "rounds exhausted",
            (Self::Ask(_), _) => "manual rounds exhausted",
            (Self::Mutate(_), _) => "judge rounds exhausted",
            (Self::Write(_), _) => "text",
            (Self::Tracker(_), _) => "issue untagged to text tasks",
            (Self::Each(_), _) => "steps merged last more",
            (Self::Repeat(_), _) => "steps until",
            (Self::Use(_), _) => "with",
            (Self::Gates(_), _) => "paths fail_fast",
            (Self::Run(_), Level::Step) | (Self::Group(_), _) => "",
        };
        let shared =
            if level == Level::Step { "id gates when fixer fixes save" } else { "when otherwise rewind" };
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
            self.mutate.as_ref().map(Kind::Mutate),
            self.write.as_ref().map(Kind::Write),
            self.tracker.as_ref().map(Kind::Tracker),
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
        let inner = [&self.steps, &self.merged, &self.gates, &self.rewind]
            .into_iter()
            .flatten()
            .flat_map(|nodes| &nodes.value);
        inner.flat_map(|node| [&node.value].into_iter().chain(node.value.descendants())).collect()
    }
}
