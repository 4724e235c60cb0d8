//! The tracker's settings, and which role a tag goes to.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Access, Action, Plan, Progress, Role, Tracking, Workflow};

/// The built-in role for each type of tag. Any other type is itself a role's name.
const TYPES: [(&str, &str); 7] = [
    ("design", "ui-designer"),
    ("backend", "backend-engineer"),
    ("frontend", "frontend-engineer"),
    ("automation", "automation-engineer"),
    ("seo", "seo-engineer"),
    ("testing", "qa-engineer"),
    ("deploy", "devops-engineer"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Tracker {
    pub kind: Option<TrackerKind>,
    pub url: Option<String>,
    /// The names that differ from the usual ones.
    pub states: BTreeMap<Progress, String>,
    /// `None` only in a config that leaves the defaults.
    #[schemars(with = "Option<BTreeMap<String, Tag>>")]
    pub tags: Option<IndexMap<String, Tag>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrackerKind {
    Linear,
    Github,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Tag {
    #[serde(rename = "type")]
    pub kind: String,
    /// The tags that it waits for. `*` is all that don't say `*` too.
    #[serde(default)]
    pub after: Vec<String>,
}

impl Progress {
    pub const ALL: [Self; 4] = [Self::InProgress, Self::InReview, Self::Testing, Self::Done];
}

impl Tracker {
    pub fn state(&self, progress: Progress) -> &str {
        self.states.get(&progress).map(String::as_str).unwrap_or(match progress {
            Progress::InProgress => "In Progress",
            Progress::InReview => "In Review",
            Progress::Testing => "Testing",
            Progress::Done => "Done",
        })
    }

    pub fn tag_names(&self) -> impl Iterator<Item = &String> {
        self.tags.iter().flat_map(IndexMap::keys)
    }

    /// A tag in any case, with its name as the config spells it.
    pub fn tag(&self, name: &str) -> Option<(&String, &Tag)> {
        self.tags.iter().flatten().find(|(own, _)| own.to_lowercase() == name.to_lowercase())
    }

    /// Whether work with one tag comes after work with another, or with none.
    pub fn waits_for(&self, tag: &str, other: Option<&str>) -> bool {
        let after = |tag: &str| self.tag(tag).map_or(&[][..], |(_, tag)| &tag.after);
        after(tag).iter().any(|name| match other {
            _ if name == "*" => other.is_none_or(|other| !after(other).contains(name)),
            other => other.is_some_and(|other| other.to_lowercase() == name.to_lowercase()),
        })
    }

    /// The tags that can never start, because they are in a cycle or wait for one.
    pub(crate) fn stuck_tags(&self) -> Vec<&String> {
        let mut left: Vec<&String> = self.tag_names().collect();
        while let Some(free) =
            left.iter().position(|tag| !left.iter().any(|other| self.waits_for(tag, Some(other))))
        {
            left.remove(free);
        }
        left
    }
}

impl Plan {
    /// The user's role whose name starts with the tag, else the role for its type.
    pub fn role_for_tag(&self, tag: &str) -> Option<&String> {
        let (known, lower) = (self.settings.tracker.tag(tag), tag.to_lowercase());
        let own = self.roles.iter().filter_map(|(name, role): (&String, &Role)| {
            let whole_word = !name.to_lowercase().strip_prefix(&lower)?.starts_with(char::is_alphanumeric);
            let rank = (!whole_word, role.access == Access::Read, role.path.as_ref()?.starts_with('/'));
            (whole_word || known.is_some()).then_some((rank, name))
        });
        own.min().map(|(_, name)| name).or_else(|| self.role_of_type(&known?.1.kind))
    }

    fn role_of_type(&self, kind: &str) -> Option<&String> {
        let name =
            TYPES.iter().find(|(own, _)| own.eq_ignore_ascii_case(kind)).map_or(kind, |(_, role)| role);
        self.roles.get_key_value(name).map(|(name, _)| name)
    }

    /// The tag for work that is meant for this role.
    pub fn tag_for_role(&self, role: &str) -> Option<&String> {
        let plays = |(name, tag): &(&String, &Tag)| {
            [self.role_for_tag(name), self.role_of_type(&tag.kind)]
                .into_iter()
                .flatten()
                .any(|own| own == role)
        };
        self.settings.tracker.tags.iter().flatten().find(plays).map(|(name, _)| name)
    }
}

/// What a workflow does with the issue that it reads.
pub struct IssueUse<'a> {
    pub issue: &'a str,
    pub untagged: bool,
    /// Its sub-issues become tasks.
    pub worked_on: bool,
    pub moves: BTreeSet<Progress>,
}

impl Workflow {
    pub fn issue_use(&self) -> Option<IssueUse<'_>> {
        let steps = self.all_steps();
        let (id, issue, untagged) = steps.iter().find_map(|step| match &step.action {
            Action::Tracker(Tracking::Read { issue, untagged }) => Some((&step.id, issue, *untagged)),
            _ => None,
        })?;
        let worked_on =
            steps.iter().any(|step| matches!(&step.action, Action::Each(each) if each.source == *id));
        let moves = steps.iter().filter_map(|step| match step.action {
            Action::Tracker(Tracking::Move(to)) => Some(to),
            _ => None,
        });
        Some(IssueUse { issue, untagged, worked_on, moves: moves.collect() })
    }
}
