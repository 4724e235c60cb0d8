//! The shape of one config file. Values are checked as they are read, so that errors carry their line.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path};
use std::time::Duration;

use indexmap::IndexMap;
use jiff::{Span, SpanRelativeTo};
use schemars::json_schema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use toml::Spanned;

use crate::source::Source;
use crate::{Problem, Tracker};

const MAX_DURATION: Duration = Duration::from_hours(365 * 24);

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ConfigFile {
    /// Plays every role that has no backend of its own. Default: the first agent program on PATH.
    #[schemars(with = "Option<String>")]
    pub backend: Option<Spanned<String>>,
    /// Backends that take over, in order, when a quota is spent.
    #[schemars(with = "Option<Vec<String>>")]
    pub fallback: Option<Vec<Spanned<String>>>,
    /// A shell command that gets the summary on stdin at a pause or the end.
    pub notify: Option<String>,
    /// Any program can be a backend. Under a known program's name, a table adjusts it.
    #[schemars(with = "BTreeMap<String, BackendTable>")]
    pub backends: BTreeMap<Spanned<String>, BackendTable>,
    /// The backend, model and effort of single roles.
    #[schemars(with = "BTreeMap<String, RoleTable>")]
    pub roles: BTreeMap<Spanned<String>, RoleTable>,
    /// Shell commands that judge the work, in this order. Without the table, they are detected.
    #[schemars(with = "Option<BTreeMap<String, CheckEntry>>")]
    pub checks: Option<IndexMap<Spanned<String>, CheckEntry>>,
    /// Servers, such as a database, that are started for each workspace in use, in this order.
    #[schemars(with = "Option<BTreeMap<String, ServiceTable>>")]
    pub services: Option<IndexMap<Spanned<String>, ServiceTable>>,
    pub workspace: WorkspaceTable,
    pub sandbox: SandboxTable,
    pub limits: LimitsTable,
    pub tracker: Option<Tracker>,
    pub cluster: Option<ClusterTable>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct ClusterTable {
    /// A Temporal server, as "host:port", or "https://host:port" for TLS.
    pub temporal: Option<String>,
    /// Its namespace. Default: "default".
    pub namespace: Option<String>,
    /// A git remote that this machine and the workers can push to.
    pub git: Option<String>,
    /// How long a worker may be silent before its work goes to another. Default: "60s".
    pub lost_after: Option<Timeout>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct BackendTable {
    /// The program and its arguments.
    #[schemars(with = "Option<Vec<String>>")]
    pub command: Option<Vec<Spanned<String>>>,
    pub protocol: Option<crate::Protocol>,
    /// More folders that its calls may write.
    #[schemars(with = "Option<Vec<String>>")]
    pub writable: Option<Vec<Spanned<String>>>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct RoleTable {
    /// The program that plays this role.
    #[schemars(with = "Option<String>")]
    pub backend: Option<Spanned<String>>,
    /// An empty name means the backend's default.
    pub model: Option<String>,
    pub effort: Option<crate::Effort>,
    /// An author starts on the first rung, and each rejection moves it one up.
    pub ladder: Option<Vec<RungTable>>,
}

/// What a rung leaves out is the role's own.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { model = \"haiku\", effort = \"low\" }")]
pub(super) struct RungTable {
    #[schemars(with = "Option<String>")]
    pub backend: Option<Spanned<String>>,
    /// An empty name means the backend's default.
    pub model: Option<String>,
    pub effort: Option<crate::Effort>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckTable {
    /// A shell command.
    pub run: String,
    /// Runs only before the hand-over.
    #[serde(default, rename = "final")]
    pub is_final: bool,
    /// The JUnit reports that the command writes, such as "reports/*.xml". They then give each test's result.
    pub junit: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `run`")]
pub(super) struct ServiceTable {
    /// A shell command that serves on $PORT and stays in the foreground.
    pub run: String,
    /// A shell command that succeeds once the service can be used. Default: something listens on $PORT.
    pub ready: Option<String>,
    /// How long it may take to be ready. Default: "2m".
    pub timeout: Option<Timeout>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct WorkspaceTable {
    /// A shell command that installs dependencies. Detected when absent; empty means none.
    pub setup: Option<String>,
    /// A shell command that cleans up after a workspace.
    pub teardown: Option<String>,
    /// Ignored files that checks need. They are never committed.
    #[schemars(with = "Option<Vec<String>>")]
    pub copy: Option<Vec<ProjectPath>>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct SandboxTable {
    /// More paths that calls and checks may write, sockets included.
    #[schemars(with = "Option<Vec<String>>")]
    pub writable: Option<Vec<Spanned<String>>>,
    /// Credential stores that calls and checks may read.
    #[schemars(with = "Option<Vec<String>>")]
    pub readable: Option<Vec<Spanned<String>>>,
    /// More hosts that calls and checks may reach, as "host", "host:port" or "*.domain". "*" opens the whole network.
    pub network: Option<Vec<String>>,
    /// Secret variables that calls and checks get, by name or as "PREFIX_*". Their values are still redacted.
    pub env: Option<Vec<String>>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct LimitsTable {
    /// Calls at once. Default: 4.
    pub parallel: Option<Count>,
    /// Calls in a run. Default: 200.
    pub calls: Option<Count>,
    /// A run's cost in US dollars. Default: no limit.
    pub usd: Option<Amount>,
    /// One call or check. Default: "60m".
    pub call_timeout: Option<Timeout>,
    /// A call with no output and no busy child. Default: "15m".
    pub idle_timeout: Option<Timeout>,
    /// Waiting for a quota. Default: "6h".
    pub max_wait: Option<Wait>,
    /// Mutation testing. Default: "10m".
    pub mutation: Option<Timeout>,
    /// The gigabytes that idle workspaces and caches may take up, for all repositories together. Default: 20.
    pub disk_gb: Option<Amount>,
}

impl ConfigFile {
    pub fn parse(source: &Source) -> Result<Self, Problem> {
        toml::from_str(&source.text).map_err(|error| explain(source, &error))
    }
}

pub(super) fn explain(source: &Source, error: &toml::de::Error) -> Problem {
    let problem = unknown_name(error.message()).unwrap_or_else(|| Problem::new(error.message()));
    match error.span() {
        Some(span) => source.blame_at(span.start, problem),
        None => source.blame(problem),
    }
}

/// The toml crate keeps the valid names only as serde's sentence about them.
fn unknown_name(message: &str) -> Option<Problem> {
    let (what, rest) = match message.strip_prefix("unknown field `") {
        Some(rest) => ("key", rest),
        None => ("value", message.strip_prefix("unknown variant `")?),
    };
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    Some(Problem::unknown(what, name, expected.split('`').skip(1).step_by(2)))
}

/// A command, or a table. An untagged enum would hide the errors within the table.
pub(super) struct CheckEntry(pub CheckTable);

impl<'de> Deserialize<'de> for CheckEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = CheckTable;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a command, or a table with `run`")
            }

            fn visit_str<E: de::Error>(self, run: &str) -> Result<CheckTable, E> {
                Ok(CheckTable { run: run.to_owned(), is_final: false, junit: None })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<CheckTable, A::Error> {
                CheckTable::deserialize(MapAccessDeserializer::new(table))
            }
        }

        deserializer.deserialize_any(Either).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Count(pub u32);

impl TryFrom<i64> for Count {
    type Error = String;

    fn try_from(count: i64) -> Result<Self, String> {
        match u32::try_from(count) {
            Ok(count @ 1..) => Ok(Self(count)),
            _ => Err(format!("the limit must be from 1 to {}", u32::MAX)),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Amount(pub f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        if amount.is_finite() && amount > 0.0 {
            Ok(Self(amount))
        } else {
            Err("the limit must be a number above 0")
        }
    }
}

/// A duration that may be zero.
pub(super) struct Wait(pub Duration);

impl<'de> Deserialize<'de> for Wait {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let span = match &value {
            toml::Value::Integer(0) => Some(Span::new()),
            toml::Value::String(text) if text == "0" => Some(Span::new()),
            toml::Value::String(text) => text.parse::<Span>().ok(),
            _ => None,
        };
        let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        match signed.map(Duration::try_from) {
            Some(Ok(duration)) if duration <= MAX_DURATION => Ok(Self(duration)),
            Some(Ok(_)) => Err(de::Error::custom("the limit can't be longer than 365 days")),
            Some(Err(_)) => Err(de::Error::custom("the limit can't be negative")),
            None => Err(de::Error::custom(r#"expected a duration such as "90s", "60m" or "1h30m""#)),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Wait")]
pub(super) struct Timeout(pub Duration);

impl TryFrom<Wait> for Timeout {
    type Error = &'static str;

    fn try_from(Wait(duration): Wait) -> Result<Self, Self::Error> {
        if duration.is_zero() { Err("the limit must be longer than 0") } else { Ok(Self(duration)) }
    }
}

/// A path below the project's root.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ProjectPath(pub String);

impl TryFrom<String> for ProjectPath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let mut parts = Path::new(&path).components().filter(|part| *part != Component::CurDir).peekable();
        let below = parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)));
        if below && !path.starts_with("~/") {
            Ok(Self(path))
        } else {
            Err(format!("{path:?} is not a path inside the project"))
        }
    }
}

/// Gives schemas to the types that check themselves as they are read.
macro_rules! schemas {
    ($($type:ident: $schema:expr,)*) => {$(
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema = $schema;
                schema(generator)
            }
        }
    )*};
}

schemas! {
    CheckEntry: |generator| json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<CheckTable>()]}),
    Count: |_| json_schema!({"type": "integer", "minimum": 1}),
    Amount: |_| json_schema!({"type": "number", "exclusiveMinimum": 0}),
    Timeout: |_| json_schema!({"type": "string", "examples": ["90s", "60m", "1h30m"]}),
    Wait: |generator| json_schema!({"anyOf": [generator.subschema_for::<Timeout>(), {"const": 0}]}),
}
