//! The authors of a step, and which of them is sent each finding.

use std::ops::Range;

use gatecrew_plan::{Agent, Piece, Reference, RoleRef, Template};
use gatecrew_protocol::{Finding, Place, Segment};

use crate::calls::enlisting::enlist;
use crate::lane::Lane;
use crate::lane::authors::AuthorId;

#[derive(Default)]
pub(super) struct Team {
    /// Those who have worked in the step, and so can be sent its findings.
    authors: Vec<AuthorId>,
    /// The author whose step it is, and whose words are its document.
    lead: Option<AuthorId>,
    /// Each fixer, and the author that it became when it was first needed.
    fixers: Vec<(Agent, Option<AuthorId>)>,
    /// The authors are those of tasks.
    is_of_tasks: bool,
}

impl Team {
    pub fn new(lead: Option<AuthorId>, fixers: &[Agent]) -> Self {
        let fixers = fixers.iter().map(|fixer| (fixer.clone(), None)).collect();
        Self { authors: lead.into_iter().collect(), lead, fixers, is_of_tasks: false }
    }

    pub fn of(authors: Vec<AuthorId>) -> Self {
        Self { authors, ..Self::default() }
    }

    pub fn add(&mut self, authors: Range<AuthorId>, are_of_tasks: bool) {
        self.is_of_tasks |= are_of_tasks;
        self.authors.extend(authors);
    }

    pub fn authors(&self) -> &[AuthorId] {
        &self.authors
    }

    pub fn lead(&self) -> Option<AuthorId> {
        self.lead
    }

    pub fn is_empty(&self) -> bool {
        self.authors.is_empty() && self.fixers.is_empty()
    }

    pub fn is_of_tasks(&self) -> bool {
        self.is_of_tasks
    }

    pub fn writes(&self, lane: &Lane) -> bool {
        !self.fixers.is_empty() || self.authors.iter().any(|id| lane.authors[*id].writes())
    }

    /// Takes on the fixers that had been called before a restart, so that their changes are held to their scope.
    pub async fn recall_fixers(&mut self, lane: &mut Lane, step: &Place) {
        for index in 0..self.fixers.len() {
            if lane.run.past().calls.of(&fixer_place(step, index)).is_some() {
                self.fixer(lane, step, index).await;
            }
        }
    }

    /// Each author's share of the open findings. The first turn of the lead has none.
    pub async fn shares(&mut self, lane: &mut Lane, step: &Place) -> Vec<(AuthorId, Vec<Finding>)> {
        let mut shares: Vec<(AuthorId, Vec<Finding>)> = Vec::new();
        for finding in lane.demanded() {
            let author = self.route(lane, step, Some(&finding)).await;
            match shares.iter_mut().find(|(other, _)| Some(*other) == author) {
                Some((_, findings)) => findings.push(finding),
                None => shares.extend(author.map(|author| (author, vec![finding]))),
            }
        }
        if shares.is_empty() {
            shares.extend(self.route(lane, step, None).await.map(|author| (author, Vec::new())));
        }
        shares
    }

    /// Whoever had begun on the finding before a restart; else whoever last changed a file that it names; else a
    /// fixer; else the step's main author.
    async fn route(&mut self, lane: &mut Lane, step: &Place, finding: Option<&Finding>) -> Option<AuthorId> {
        let writers = self.writers(lane);
        let main = writers.first().or(self.authors.last()).copied();
        let is_unbegun = self.lead.is_some_and(|lead| lane.authors[lead].round == 1);
        if is_unbegun || (writers.len() <= 1 && self.fixers.is_empty() && !self.is_of_tasks) {
            return main;
        }
        let had_begun = |id: &&AuthorId| {
            finding.is_some_and(|it| lane.run.past().calls.was_fixing(&lane.authors[**id].place, &it.id))
        };
        if let Some(id) = writers.iter().find(had_begun).filter(|_| lane.demands.is_turn_owed()) {
            return Some(*id);
        }
        let files: Vec<&String> =
            finding.iter().flat_map(|it| it.remark.file.iter().chain(&it.also)).collect();
        if !files.is_empty() {
            lane.read_changes().await;
        }
        let mut owners = files.iter().filter_map(|file| lane.authors.owner(file));
        if let Some(owner) = owners.find(|owner| writers.contains(owner)) {
            return Some(owner);
        }
        if self.fixers.is_empty() {
            if !self.is_of_tasks || writers.is_empty() {
                return main;
            }
            // A task's author is bound to its task's paths, so the same role is called for the whole work.
            let main = &lane.authors[main?];
            let agent = Agent {
                role: RoleRef::Role(main.role.clone()),
                prompt: Template(vec![Piece::Value(Reference::Task)]),
                paths: main.agent.paths.clone(),
                may_change_nothing: main.agent.may_change_nothing,
                ..Agent::default()
            };
            self.fixers.push((agent, None));
        }
        let roles = &lane.run.plan().roles;
        let fits =
            |fixer: &Agent, file| matches!(&fixer.role, RoleRef::Role(role) if roles[role].looks_after(file));
        let index = files.iter().find_map(|file| self.fixers.iter().position(|(fixer, _)| fits(fixer, file)));
        Some(self.fixer(lane, step, index.unwrap_or(0)).await)
    }

    fn writers(&self, lane: &Lane) -> Vec<AuthorId> {
        self.authors.iter().copied().filter(|id| lane.authors[*id].writes()).collect()
    }

    /// An author that the step has already serves as the fixer of the same role.
    async fn fixer(&mut self, lane: &mut Lane, step: &Place, index: usize) -> AuthorId {
        let (fixer, known) = self.fixers[index].clone();
        let is_same = |id: &AuthorId| {
            let author = &lane.authors[*id];
            author.task.as_ref() == lane.task() && fixer.role == RoleRef::Role(author.role.clone())
        };
        let id = match known.or_else(|| self.writers(lane).into_iter().find(is_same)) {
            Some(id) => id,
            None => {
                let id = enlist(lane, fixer_place(step, index), &fixer, false).await;
                self.authors.push(id);
                id
            }
        };
        *self.fixers[index].1.insert(id)
    }
}

fn fixer_place(step: &Place, index: usize) -> Place {
    step.join(Segment::Fixer(u32::try_from(index + 1).unwrap_or(u32::MAX)))
}
