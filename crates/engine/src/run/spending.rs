//! Whether a call may start, and on which backend: the limits on calls, money, parallelism and waiting.

use std::collections::{HashMap, HashSet};

use gatecrew_plan::{Limits, Settings};
use gatecrew_protocol::{Called, Ending, Place, Resume};

use crate::past::Past;

/// The longest pause between tries of a backend that named no reset, in seconds.
const LONGEST_BACKOFF: i64 = 15 * 60;

pub(crate) struct Spending {
    limits: Limits,
    backend: String,
    fallback: Vec<String>,
    calls: u32,
    calling: u32,
    /// The participants whose calls are waiting to start.
    wanting: HashSet<Place>,
    /// Backends that only the person can put right, each with the reason. No other call tries them.
    refused: HashMap<String, String>,
    usd: f64,
    /// A backend that finished a call without saying what it cost.
    unpriced: Option<String>,
    quotas: HashMap<String, Quota>,
    /// In seconds.
    longest_call: i64,
}

struct Quota {
    /// Until then a fallback is preferred.
    avoid_until: i64,
    /// When to try again if there is no fallback.
    retry_at: i64,
    backoff: i64,
    message: String,
}

/// Leave to make one call.
pub(crate) struct Permit {
    pub backend: String,
    pub budget_usd: Option<f64>,
    given_at: i64,
}

/// Why a call can't start.
pub(crate) enum Hindrance {
    NoCalls(u32),
    NoMoney,
    Unpriced(String),
    Refused(String),
    Wait { until: i64, why: String },
}

impl Spending {
    pub fn new(settings: &Settings, past: &Past) -> Self {
        let (calls, usd) = past.calls.spent();
        let mut spending = Self {
            limits: settings.limits.clone(),
            backend: settings.backend.clone(),
            fallback: settings.fallback.clone(),
            calls,
            calling: 0,
            wanting: HashSet::new(),
            refused: HashMap::new(),
            usd,
            unpriced: None,
            quotas: HashMap::new(),
            longest_call: 0,
        };
        past.person.resumes().iter().for_each(|resume| spending.resume(resume));
        spending
    }

    pub fn resume(&mut self, resume: &Resume) {
        self.limits.calls = resume.calls.unwrap_or(self.limits.calls);
        self.limits.parallel = resume.parallel.unwrap_or(self.limits.parallel);
        self.limits.usd = resume.usd.or(self.limits.usd);
        // The person may have bought more, or logged in as someone else.
        self.quotas.clear();
        self.refused.clear();
        if let Some(backend) = &resume.backend {
            self.backend.clone_from(backend);
            self.unpriced = None;
        }
    }

    /// Lets the backends that have refused be tried again.
    pub fn take_refusals(&mut self) -> HashMap<String, String> {
        std::mem::take(&mut self.refused)
    }

    pub fn restore_refusals(&mut self, refusals: HashMap<String, String>) {
        self.refused.extend(refusals);
    }

    pub fn lift_limit_on_money(&mut self) {
        self.limits.usd = None;
    }

    /// What has been spent, and the limit.
    pub fn money(&self) -> (f64, f64) {
        (self.usd, self.limits.usd.unwrap_or_default())
    }

    pub fn longest_call_millis(&self) -> u64 {
        self.longest_call.unsigned_abs().saturating_mul(1000)
    }

    pub fn parallel(&self) -> usize {
        self.limits.parallel.max(1) as usize
    }

    /// Whether one more call would start at once.
    pub fn has_room(&self) -> bool {
        self.calling as usize + self.wanting.len() < self.parallel()
    }

    pub fn want(&mut self, participant: &Place) {
        self.wanting.insert(participant.clone());
    }

    pub fn stop_wanting(&mut self, participant: &Place) {
        self.wanting.remove(participant);
    }

    /// A task that can't run keeps no room for the calls that it was waiting to make. True if it had any.
    pub fn forget(&mut self, task: &Place) -> bool {
        self.wanting.extract_if(|participant| participant.is_within(task)).count() > 0
    }

    /// `own` is the role's own backend. `None` while as many calls are running as may.
    pub fn permit(&mut self, own: Option<&String>, now: i64) -> Option<Result<Permit, Hindrance>> {
        let permit = self.choose(own, now);
        if permit.is_ok() {
            if self.calling as usize >= self.parallel() {
                return None;
            }
            (self.calls, self.calling) = (self.calls + 1, self.calling + 1);
        }
        Some(permit)
    }

    fn choose(&self, own: Option<&String>, now: i64) -> Result<Permit, Hindrance> {
        let budget_usd = self.limits.usd.map(|limit| limit - self.usd);
        if self.calls >= self.limits.calls {
            return Err(Hindrance::NoCalls(self.limits.calls));
        }
        if let (Some(_), Some(backend)) = (budget_usd, &self.unpriced) {
            return Err(Hindrance::Unpriced(backend.clone()));
        }
        // Sums of decimal prices are inexact; a remainder below any price is no money.
        if budget_usd.is_some_and(|left| left < 1e-9) {
            return Err(Hindrance::NoMoney);
        }
        let first = own.unwrap_or(&self.backend);
        let backends = || [first].into_iter().chain(&self.fallback);
        let spent = |name: &String| self.quotas.get(name).filter(|quota| quota.avoid_until > now);
        let backend = backends().min_by_key(|name| spent(name).map(|quota| quota.retry_at)).unwrap_or(first);
        if let Some(quota) = spent(backend).filter(|quota| quota.retry_at > now) {
            let why = format!("{backend} has reached its quota or rate limit ({})", quota.message);
            return Err(Hindrance::Wait { until: quota.retry_at, why });
        }
        match self.refused.get(backend) {
            Some(why) => Err(Hindrance::Refused(why.clone())),
            None => Ok(Permit { backend: backend.clone(), budget_usd, given_at: now }),
        }
    }

    /// Ends the call that `permit` was for.
    pub fn spend(&mut self, permit: Permit, called: Option<&Called>, now: i64) {
        self.calling -= 1;
        let Some(called) = called else { return };
        self.longest_call = self.longest_call.max(now - permit.given_at);
        self.usd += called.usage.cost_usd.unwrap_or_default();
        match &called.ending {
            Ending::Quota { resets_at, message } => {
                let backoff = self.quotas.get(&permit.backend).map_or(2, |last| last.backoff * 2);
                let backoff = backoff.min(LONGEST_BACKOFF);
                let retry_at =
                    resets_at.filter(|reset| *reset > now).unwrap_or(now + backoff).max(now + backoff / 2);
                let avoid_until = resets_at.map_or(now + LONGEST_BACKOFF, |_| retry_at);
                self.quotas.insert(
                    permit.backend,
                    Quota { avoid_until, retry_at, backoff, message: message.clone() },
                );
            }
            Ending::Reported { .. } => {
                self.quotas.remove(&permit.backend);
                if called.usage.cost_usd.is_none() {
                    self.unpriced = Some(permit.backend);
                }
            }
            Ending::Refused(why) => drop(self.refused.insert(permit.backend, why.clone())),
            _ => {}
        }
    }
}
