//! What must become of the person's messages and edits.

use std::collections::HashMap;

use gatecrew_plan::Access;
use gatecrew_protocol::{Action, Effect, Ending, Entry, Input, Key, Outcome, Part, TaskState};

use super::oracle::Oracle;
use crate::rig::Rig;

/// Right after a message, no author who should hear it is left at a call, and nothing that acts outside is cut short.
pub fn is_prompt(rig: &Rig, before: &[(Key, Effect)]) {
    let outdated = rig.engine.outdated();
    // An engine that has yet to restart is only collecting files.
    let is_collecting = outdated.is_empty() && rig.journal.contains(&Entry::Input(Input::Restarted));
    for (key, effect) in before {
        let is_at_work = rig.summary.task_at(&key.place).is_none_or(|task| task.state == TaskState::Running);
        match effect {
            Effect::Call(call) if call.is_an_authors() && is_at_work => {
                assert!(outdated.contains(key) || is_collecting, "{key} works on without the message");
            }
            Effect::Call(_) | Effect::Mutate(_) | Effect::Wait(_) => {}
            Effect::Shell(shell) if shell.access == Access::Read => {}
            _ => assert!(!outdated.contains(key), "{key} is cut short"),
        }
    }
}

/// A call that was cut short has used no attempt.
pub fn cost_no_attempt(rig: &Rig) {
    let (mut calls, mut cut_short) = (HashMap::new(), HashMap::new());
    for entry in &rig.journal {
        match entry {
            Entry::Requested { key, effect: Effect::Call(call) } => {
                let before = cut_short.remove(&call.participant).unwrap_or(u32::MAX);
                assert!(call.attempt <= before, "{key} has lost an attempt");
                calls.insert(key, call);
            }
            Entry::Input(Input::Finished { key, outcome: Outcome::Called(called) })
                if called.ending == Ending::Interrupted =>
            {
                cut_short.insert(&calls[key].participant, calls[key].attempt);
            }
            _ => {}
        }
    }
}

/// A run passes only once every message has been heard, and confirmed or waived, and with every edit.
pub fn passed(rig: &Rig, oracle: &Oracle) {
    let files = rig.world.files(&rig.world.branch.tree);
    for entry in &rig.journal {
        match entry {
            Entry::Input(Input::Steered(Action::Revise(messages))) => {
                for message in messages {
                    oracle.claim(&format!("The user's feedback is addressed: {message}"));
                    assert!(has_reached_an_author(rig, message), "no author heard {message:?}");
                }
            }
            Entry::Input(Input::Continued { action: Action::Edit(edit), .. }) => {
                let is_dropped =
                    rig.summary.task_at(&edit.author).is_some_and(|it| it.state == TaskState::Dropped);
                let own = rig.world.files(&edit.work.snapshot.tree).keys();
                let mut own = own.filter(|name| !rig.world.files(&edit.from.tree).contains_key(*name));
                let is_kept = own.all(|name| !name.contains("person-") || files.contains_key(name));
                assert!(is_kept || is_dropped, "the person's edit for {} was lost", edit.author);
            }
            _ => {}
        }
    }
}

/// It is true of a run with no author, too.
fn has_reached_an_author(rig: &Rig, message: &str) -> bool {
    let calls =
        rig.effects().filter_map(|effect| if let Effect::Call(call) = effect { Some(call) } else { None });
    let mut authors = calls.filter(|call| call.is_an_authors()).peekable();
    let words = [Part::Value(message.to_owned())];
    authors.peek().is_none()
        || authors.any(|call| {
            call.answers.iter().any(|exchange| exchange.answer.0 == words)
                || call.findings.iter().any(|finding| finding.remark.title == message)
        })
}
