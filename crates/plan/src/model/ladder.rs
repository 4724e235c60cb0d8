//! How strong a role is played: its effort, and the rungs that it climbs when its work is rejected.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Role;

/// How hard the model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// What it leaves out is the role's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rung {
    pub backend: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

impl Role {
    /// The role as it is played on a rung, counted from 0. Without a ladder, that is the role itself.
    pub fn on_rung(&self, rung: u32) -> Cow<'_, Self> {
        let Some(Rung { backend, model, effort }) = self.ladder.get(rung as usize).cloned() else {
            return Cow::Borrowed(self);
        };
        let mut role = self.clone();
        if model.is_some() {
            (role.model, role.model_alternatives) = (model.filter(|name| !name.is_empty()), Vec::new());
        }
        (role.backend, role.effort) = (backend.or(role.backend), effort.or(role.effort));
        Cow::Owned(role)
    }

    /// At least 1.
    pub fn rungs(&self) -> u32 {
        u32::try_from(self.ladder.len()).unwrap_or(u32::MAX).max(1)
    }

    /// The backend of each rung. `None` is the run's.
    pub fn backends(&self) -> impl Iterator<Item = Option<&String>> + Clone {
        let of = |rung: u32| self.ladder.get(rung as usize).and_then(|rung| rung.backend.as_ref());
        (0..self.rungs()).map(move |rung| of(rung).or(self.backend.as_ref()))
    }
}

impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
