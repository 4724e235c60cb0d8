//! Gives a step's work to a role, which makes that role an author.

use gatecrew_plan::{Access, Agent, CodeProfile, RoleRef};
use gatecrew_protocol::Place;

use crate::lane::Lane;
use crate::lane::authors::{Author, AuthorId, Change};
use crate::past::calls::Participant;

/// Makes an author for `agent`. If it has worked before a restart, it goes on from there.
pub(crate) async fn enlist(lane: &mut Lane, place: Place, agent: &Agent, is_checked: bool) -> AuthorId {
    let run = lane.run.clone();
    let past = run.past().calls.of(&place).cloned().unwrap_or_default();
    let role = if past.role.is_empty() { choose_role(lane, agent).await } else { past.role.clone() };
    let can_write = run.plan().roles.get(&role).is_some_and(|role| role.access == Access::Write);
    let agent = Agent { access: if can_write { agent.access } else { Access::Read }, ..agent.clone() };
    let author = Author { is_miscast: is_checked && !can_write, ..author(lane, place, (role, agent), &past) };
    let id = lane.authors.add(author);
    if let Some((report, _)) = &past.done {
        let head = &lane.work.head().tree;
        lane.authors.finish_turn(id, (head, head), &report.summary, &past.discarded);
        lane.authors.recall_changes(id, &past.changes);
    }
    for (before, after) in past.changes.into_iter().skip(past.checked_changes) {
        lane.authors.credit(Change { author: id, before, after });
    }
    id
}

/// The author at `place`, as it was before a restart.
pub(crate) fn author(
    lane: &Lane,
    place: Place,
    (role, agent): (String, Agent),
    past: &Participant,
) -> Author {
    Author {
        place,
        role,
        task: lane.task().cloned(),
        prompt: lane.fill(&agent.prompt),
        agent,
        round: past.round.max(1),
        rewinds: past.rewinds,
        rung: past.rung,
        called_in: past.called_in,
        candidate: past.candidate,
        given_up: None,
        conversation: past.conversation.clone(),
        is_miscast: false,
        is_raising_again: past.raised.is_some(),
        raised: past.raised.clone(),
        was_interrupted: past.was_interrupted,
        document: past.done.as_ref().map(|(_, document)| document.clone()),
        failure: past.failure.clone(),
    }
}

async fn choose_role(lane: &Lane, agent: &Agent) -> String {
    match &agent.role {
        RoleRef::Role(role) => role.clone(),
        RoleRef::Item => lane.task().map(|task| task.agent.clone()).unwrap_or_default(),
        RoleRef::Family(family) => {
            let paths = lane.task().map(|task| &task.paths).filter(|paths| !paths.is_empty());
            let profile = match family.scoped.is_empty() {
                true => CodeProfile::default(),
                false => lane.profile(paths.unwrap_or(&agent.paths)).await,
            };
            // With no unscoped member, the work is better done by a specialist than by nobody.
            family
                .best(&lane.run.plan().roles, &profile)
                .or(family.members().next())
                .cloned()
                .unwrap_or_default()
        }
    }
}
