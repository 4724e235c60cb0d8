//! Gives effects and questions their keys, and each outcome to whoever asked for it.

use std::collections::{BTreeMap, HashMap};

use futures::channel::oneshot;
use gatecrew_protocol::{Effect, Entry, Key, Outcome, Place, Tree};

use crate::past::Past;
use crate::run::outbox::Outbox;

pub(crate) struct Requests {
    outbox: Outbox,
    open: BTreeMap<Key, Open>,
    /// How often each place has asked about each tree.
    asked: HashMap<(Place, Option<Tree>), u32>,
}

struct Open {
    effect: Effect,
    is_background: bool,
    /// The lane whose redirection makes it a waste.
    yields_to: Option<Place>,
    sender: oneshot::Sender<Outcome>,
}

impl Requests {
    pub fn new(outbox: &Outbox, past: &Past) -> Self {
        let asked = past.keys().iter().map(|key| ((key.place.clone(), key.tree.clone()), key.retry + 1));
        Self { outbox: outbox.clone(), open: BTreeMap::new(), asked: asked.collect() }
    }

    pub fn key(&mut self, place: &Place, tree: Option<&Tree>) -> Key {
        let asked = self.asked.entry((place.clone(), tree.cloned())).or_default();
        *asked += 1;
        Key { place: place.clone(), tree: tree.cloned(), retry: *asked - 1 }
    }

    pub fn open(
        &mut self,
        place: &Place,
        effect: Effect,
        is_background: bool,
        yields_to: Option<Place>,
    ) -> oneshot::Receiver<Outcome> {
        let (key, (sender, receiver)) = (self.key(place, effect.tree()), oneshot::channel());
        self.outbox.push(Entry::Requested { key: key.clone(), effect: effect.clone() });
        self.open.insert(key, Open { effect, is_background, yields_to, sender });
        receiver
    }

    /// An outcome that is about other files than its request counts for nothing.
    pub fn finish(&mut self, key: &Key, mut outcome: Outcome) {
        let Some(Open { effect, sender, .. }) = self.open.remove(key) else { return };
        if effect.is_misanswered_by(&outcome) {
            outcome =
                Outcome::Broken(format!("The result of {key} is about other files than were asked for."));
        }
        // A task that was dropped no longer listens.
        let _ = sender.send(outcome);
    }

    pub fn outstanding(&self) -> Vec<(Key, Effect)> {
        self.open.iter().map(|(key, open)| (key.clone(), open.effect.clone())).collect()
    }

    pub fn yielding_to(&self, is_redirected: impl Fn(&Place) -> bool) -> Vec<Key> {
        let yields = |open: &Open| open.yields_to.as_ref().is_some_and(&is_redirected);
        self.open.iter().filter(|(_, open)| yields(open)).map(|(key, _)| key.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn are_all_background(&self) -> bool {
        self.open.values().all(|open| open.is_background)
    }
}
