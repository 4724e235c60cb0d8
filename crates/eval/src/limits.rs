//! The limits on a whole evaluation, and what they leave for one run.

use gatecrew_journal::Summary;
use gatecrew_protocol::{Called, Ending};
use gatecrew_views::words::money;
use serde::{Deserialize, Serialize};

/// Sums of decimal prices are inexact.
const NO_MONEY: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub calls: Option<u32>,
    pub usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spent {
    pub calls: u32,
    /// As far as it is known.
    pub usd: f64,
    /// Some call gave its report, and no cost.
    pub is_unpriced: bool,
    /// Those that crashed or were cut short, and gave no cost.
    #[serde(default)]
    pub calls_without_cost: u32,
}

impl Spent {
    pub fn of(summary: &Summary) -> Self {
        let called = || summary.calls.iter().filter_map(|call| call.called.as_ref());
        let is_cut_off =
            |it: &Called| matches!(it.ending, Ending::Failed(_) | Ending::Interrupted | Ending::OverBudget);
        Self {
            calls: summary.calls.len() as u32,
            usd: summary.known_cost(),
            is_unpriced: called()
                .any(|it| matches!(it.ending, Ending::Reported { .. }) && it.usage.cost_usd.is_none()),
            calls_without_cost: called().filter(|it| is_cut_off(it) && it.usage.cost_usd.is_none()).count()
                as u32,
        }
    }

    pub fn total(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::default(), |sum, more| Self {
            calls: sum.calls + more.calls,
            usd: sum.usd + more.usd,
            is_unpriced: sum.is_unpriced || more.is_unpriced,
            calls_without_cost: sum.calls_without_cost + more.calls_without_cost,
        })
    }
}

impl Limits {
    /// Why no more calls may be made, if that is so.
    pub(crate) fn reached(self, spent: Spent) -> Option<String> {
        if let Some(calls) = self.calls.filter(|calls| spent.calls >= *calls) {
            return Some(format!("It has reached its limit on calls ({calls}). Raise --max-calls to go on."));
        }
        if self.usd.is_some() && spent.is_unpriced {
            return Some(
                "A backend reports no cost, so --max-usd can't be kept. Use --max-calls in its place.".into(),
            );
        }
        let (limit, spent) =
            (money(Some(self.usd.filter(|usd| usd - spent.usd < NO_MONEY)?)), money(Some(spent.usd)));
        Some(format!(
            "It has reached its limit on money ({limit}), and has spent {spent}. Raise --max-usd to go on."
        ))
    }

    /// The lower of a run's `own` limits and what the `others` have left of these.
    pub(crate) fn for_run(self, own: Self, others: Spent) -> Self {
        let calls = self.calls.map(|calls| calls.saturating_sub(others.calls));
        let usd = self.usd.map(|usd| usd - others.usd);
        Self {
            calls: calls.into_iter().chain(own.calls).min(),
            usd: usd.into_iter().chain(own.usd).reduce(f64::min),
        }
    }
}
