//! The findings, claims and waivers that a run has had, so that their ids go on meaning the same.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatecrew_protocol::{Call, Claim, ClaimId, Event, Finding, Id, Place, Waiver};

#[derive(Clone, Default)]
pub(crate) struct Findings {
    /// The latest form of each, and whether it is open.
    all: Vec<(Place, Finding, bool)>,
    index: HashMap<(Place, Id), usize>,
    claims: BTreeMap<ClaimId, String>,
    waivers: Vec<Waiver>,
    waived: HashSet<Id>,
}

impl Findings {
    /// Each finding with its scope, and whether it is open.
    pub fn all(&self) -> &[(Place, Finding, bool)] {
        &self.all
    }

    pub fn claims(&self) -> &BTreeMap<ClaimId, String> {
        &self.claims
    }

    pub fn waivers(&self) -> &[Waiver] {
        &self.waivers
    }

    /// The findings whose waivers still hold. One that has been raised since had outgrown its waiver.
    pub fn waived(&self) -> &HashSet<Id> {
        &self.waived
    }

    pub(super) fn requested(&mut self, call: &Call) {
        self.know(&call.claims);
    }

    pub(super) fn event(&mut self, event: &Event) {
        match event {
            Event::Raised { scope, finding } => {
                self.waived.remove(&finding.id);
                let index = *self.index.entry((scope.clone(), finding.id.clone())).or_insert(self.all.len());
                let entry = (scope.clone(), finding.clone(), true);
                match self.all.get_mut(index) {
                    Some(known) => *known = entry,
                    None => self.all.push(entry),
                }
            }
            Event::Fixed { scope, id } => {
                self.index.get(&(scope.clone(), id.clone())).inspect(|&&index| self.all[index].2 = false);
            }
            Event::Waived(waiver) => {
                self.all
                    .iter_mut()
                    .for_each(|(scope, finding, open)| *open &= !waiver.closes(scope, &finding.id));
                self.waivers.push(waiver.clone());
                self.waived.extend(matches!(waiver.id, Id::Finding(_)).then(|| waiver.id.clone()));
            }
            Event::Asked(question) => self.know(&question.claims),
            _ => {}
        }
    }

    fn know(&mut self, claims: &[Claim]) {
        self.claims.extend(claims.iter().map(|claim| (claim.id.clone(), claim.text.clone())));
    }
}
