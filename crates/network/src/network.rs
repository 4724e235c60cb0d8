//! Which hosts some jobs may reach, and which they have asked for.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Host;

/// A job that makes up names must not fill the memory.
const MOST_NOTED: usize = 500;

type Allows = Box<dyn Fn(&Host) -> bool + Send + Sync>;

/// Clones share their notes. This machine's own addresses are always allowed, and never noted.
#[derive(Clone)]
pub struct Network(Arc<Shared>);

struct Shared {
    allows: Option<Allows>,
    listener: Box<dyn Fn(&Host) + Send + Sync>,
    noted: Mutex<BTreeSet<Host>>,
}

impl Network {
    /// Reaches only the hosts that `allows` accepts, and tells `listener` of each other one, once.
    pub fn limited(
        allows: impl Fn(&Host) -> bool + Send + Sync + 'static,
        listener: impl Fn(&Host) + Send + Sync + 'static,
    ) -> Self {
        let (allows, listener) = (Some(Box::new(allows) as Allows), Box::new(listener));
        Self(Arc::new(Shared { allows, listener, noted: Mutex::default() }))
    }

    /// Reaches any host, and tells `listener` of each, once.
    pub fn watched(listener: impl Fn(&Host) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { allows: None, listener: Box::new(listener), noted: Mutex::default() }))
    }

    pub fn is_limited(&self) -> bool {
        self.0.allows.is_some()
    }

    /// The hosts that it has refused so far.
    pub fn refused(&self) -> Vec<Host> {
        let noted = self.0.noted.lock().unwrap_or_else(PoisonError::into_inner);
        noted.iter().filter(|_| self.is_limited()).cloned().collect()
    }

    /// Whether a host is allowed under any of its `names`.
    pub(crate) fn allows(&self, names: &[Host]) -> bool {
        self.0.allows.as_ref().is_none_or(|allows| names.iter().any(allows))
    }

    /// The same, and the first name is noted if need be.
    pub(crate) fn admits(&self, names: &[Host]) -> bool {
        let is_allowed = self.allows(names);
        if let Some(name) = names.first().filter(|_| !is_allowed || !self.is_limited()) {
            let mut noted = self.0.noted.lock().unwrap_or_else(PoisonError::into_inner);
            if noted.len() < MOST_NOTED && noted.insert(name.clone()) {
                (self.0.listener)(name);
            }
        }
        is_allowed
    }
}

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Network {}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_limited() { "limited" } else { "watched" })
    }
}
