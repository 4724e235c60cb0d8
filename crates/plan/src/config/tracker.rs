//! The `[tracker]` tables of two files, and the default tags.

use super::set;
use crate::{Problem, Tracker};

pub(super) fn overlay(
    tracker: &mut Tracker,
    Tracker { kind, url, states, tags }: Tracker,
) -> Result<(), Problem> {
    // A URL belongs to its kind: under another, it would be sent the other tracker's token.
    if kind.is_some() && tracker.kind.is_some() && kind != tracker.kind {
        tracker.url = None;
    }
    set(&mut tracker.kind, kind);
    set(&mut tracker.url, url);
    set(&mut tracker.tags, tags);
    tracker.states.extend(states);
    if tracker.states.values().any(|name| name.trim().is_empty()) {
        return Err(Problem::new("a name in tracker.states is blank"));
    }
    let mut awaited = tracker.tags.iter().flatten().flat_map(|(_, tag)| &tag.after);
    if let Some(unknown) = awaited.find(|name| *name != "*" && tracker.tag(name).is_none()) {
        return Err(Problem::unknown("tag", unknown, tracker.tag_names()));
    }
    let stuck: Vec<&str> = tracker.stuck_tags().into_iter().map(String::as_str).collect();
    if stuck.is_empty() {
        return Ok(());
    }
    Err(Problem::new(format!("tracker.tags has a cycle among {}", stuck.join(", ")))
        .hint("shorten an `after` list"))
}

pub(super) fn with_defaults(tracker: Option<&Tracker>) -> Tracker {
    let mut tracker = tracker.cloned().unwrap_or_default();
    tracker
        .tags
        .get_or_insert_with(|| toml::from_str(include_str!("../../tags.toml")).expect("valid default tags"));
    tracker
}
