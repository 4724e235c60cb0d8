//! Whether a call may start, and on which backend: the limits on calls, money, parallelism and waiting.

use std::collections::{HashMap, HashSet};

use gatecrew_plan::{Limits, Settings};
use jiff::Timestamp;

use crate::protocol::{Called, Ending, Limit, Options, Resume, Wait};
use crate::run::{Flow, Reply, Run};

/// The longest pause between tries of a backend that named no reset, in seconds.
const LONGEST_BACKOFF: i64 = 15 * 60;

pub(crate) struct Spending {
    pub limits: Limits,
    backend: String,
    calls: u32,
    calling: u32,
    /// The seats whose calls are waiting to start.
    wanting: HashSet<String>,
    /// Backends that only the person can put right, each with the reason. No other call tries them.
    refused: HashMap<String, String>,
    usd: f64,
    /// A backend that finished a call without saying what it cost.
    unpriced: Option<String>,
    quotas: HashMap<String, Quota>,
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
}

enum Verdict {
    Go(Permit),
    Redirected,
    NoCalls(u32),
    NoMoney,
    Unpriced(String),
    Refused(String),
    Wait { until: i64, why: String },
}

impl Spending {
    pub fn new(settings: &Settings) -> Self {
        Self {
            limits: settings.limits.clone(),
            backend: settings.backend.clone(),
            calls: 0,
            calling: 0,
            wanting: HashSet::new(),
            refused: HashMap::new(),
            usd: 0.0,
            unpriced: None,
            quotas: HashMap::new(),
        }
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

    /// Whether one more call would start at once.
    pub fn has_room(&self) -> bool {
        self.calling as usize + self.wanting.len() < self.limits.parallel.max(1) as usize
    }

    /// A task that can't run keeps no room for the calls that it was waiting to make. True if it had any.
    pub fn forget(&mut self, task: &str) -> bool {
        let (prefix, before) = (format!("{task}/"), self.wanting.len());
        self.wanting.retain(|seat| !seat.starts_with(&prefix));
        self.wanting.len() < before
    }

    /// `None` while as many calls are running as may.
    fn judge(&mut self, own: Option<&String>, fallback: &[String], now: i64) -> Option<Verdict> {
        let budget_usd = self.limits.usd.map(|limit| limit - self.usd);
        if self.calls >= self.limits.calls {
            return Some(Verdict::NoCalls(self.limits.calls));
        }
        if let (Some(_), Some(backend)) = (budget_usd, &self.unpriced) {
            return Some(Verdict::Unpriced(backend.clone()));
        }
        // Sums of decimal prices are inexact; a remainder below any price is no money.
        if budget_usd.is_some_and(|left| left < 1e-9) {
            return Some(Verdict::NoMoney);
        }
        let backends = || [own.unwrap_or(&self.backend)].into_iter().chain(fallback);
        let fresh =
            backends().find(|name| self.quotas.get(*name).is_none_or(|quota| quota.avoid_until <= now));
        let backend = match fresh {
            Some(backend) => backend.clone(),
            None => {
                let (backend, quota) =
                    backends().map(|name| (name, &self.quotas[name])).min_by_key(|(_, q)| q.retry_at)?;
                if quota.retry_at > now {
                    let why = format!("{backend} has reached its quota or rate limit ({})", quota.message);
                    return Some(Verdict::Wait { until: quota.retry_at, why });
                }
                backend.clone()
            }
        };
        if let Some(why) = self.refused.get(&backend) {
            return Some(Verdict::Refused(why.clone()));
        }
        (self.calling < self.limits.parallel.max(1)).then(|| {
            self.calls += 1;
            self.calling += 1;
            Verdict::Go(Permit { backend, budget_usd })
        })
    }
}

impl Run {
    /// Waits, or asks the person, until `role` may be called. `waited` adds up the seconds spent on quotas.
    pub(super) async fn permit(&self, seat: &str, role: &str, waited: &mut i64) -> Flow<Permit> {
        let permit = self.seek_permit(seat, role, waited).await;
        self.state().spending.wanting.remove(seat);
        permit
    }

    async fn seek_permit(&self, seat: &str, role: &str, waited: &mut i64) -> Flow<Permit> {
        let own = self.plan().roles.get(role).and_then(|role| role.backend.as_ref());
        let fallback = &self.plan().settings.fallback;
        loop {
            self.end_if_dropped().await;
            self.state().spending.wanting.insert(seat.to_owned());
            let verdict = self.until(|state| match state.halt {
                Some(_) => None,
                None if self.is_dropped(state) => None,
                None if self.is_redirected(state) => Some(Verdict::Redirected),
                None => state.spending.judge(own, fallback, state.now),
            });
            match verdict.await {
                Verdict::Go(permit) => return Ok(permit),
                Verdict::Redirected => self.on_course()?,
                Verdict::NoCalls(limit) => {
                    let text = format!("The run has reached its limit on calls ({limit}).");
                    self.ask(seat, text, Options { limit: Some(Limit::Calls), ..Options::default() }).await?;
                }
                Verdict::Refused(why) => {
                    let asked = self.obstacle(seat, why).await;
                    self.state().spending.refused.clear();
                    asked?;
                }
                Verdict::NoMoney => self.out_of_money(seat).await?,
                Verdict::Unpriced(backend) => {
                    let text = format!(
                        "{backend} reports no cost, so the limit on money can't be kept. Approve to go on without it."
                    );
                    let options = Options { approve: true, retry: true, ..Options::default() };
                    if let Reply::Answer(_) = self.ask(seat, text, options).await? {
                        self.state().spending.limits.usd = None;
                    }
                }
                Verdict::Wait { until, why } => self.wait(seat, until, why, waited).await?,
            }
        }
    }

    async fn wait(&self, seat: &str, until: i64, why: String, waited: &mut i64) -> Flow<()> {
        let now = self.state().now;
        let max_wait = i64::try_from(self.plan().settings.limits.max_wait.as_secs()).unwrap_or(i64::MAX);
        if waited.saturating_add(until - now) > max_wait {
            *waited = 0;
            let time =
                Timestamp::from_second(until).unwrap_or(Timestamp::MAX).strftime("%Y-%m-%d %H:%M:%S UTC");
            return self
                .obstacle(seat, format!("{why}. The next try is at {time}, which is past max_wait."))
                .await;
        }
        // Not repeated if it is cut short: by the time of a resume, another backend may be the better choice.
        self.perform_once(&format!("{seat}/wait"), Wait { until, why }).await;
        *waited += self.state().now.clamp(now, until) - now;
        Ok(())
    }

    pub(super) async fn out_of_money(&self, seat: &str) -> Flow<()> {
        let (spent, limit) = {
            let spending = &self.state().spending;
            (spending.usd, spending.limits.usd.unwrap_or_default())
        };
        let over =
            if spent - limit >= 0.005 { format!(", ${:.2} over", spent - limit) } else { String::new() };
        let text =
            format!("The run has reached its limit on money (${limit:.2}): it has spent ${spent:.2}{over}.");
        self.ask(seat, text, Options { limit: Some(Limit::Usd), ..Options::default() }).await.map(drop)
    }

    pub(super) fn spend(&self, permit: Permit, called: Option<&Called>) {
        let mut state = self.state();
        state.wake();
        let now = state.now;
        let spending = &mut state.spending;
        spending.calling -= 1;
        let Some(called) = called else { return };
        spending.usd += called.usage.cost_usd.unwrap_or_default();
        match &called.ending {
            Ending::Quota { resets_at, message } => {
                let backoff = spending.quotas.get(&permit.backend).map_or(2, |last| last.backoff * 2);
                let backoff = backoff.min(LONGEST_BACKOFF);
                let retry_at =
                    resets_at.filter(|reset| *reset > now).unwrap_or(now + backoff).max(now + backoff / 2);
                let avoid_until = resets_at.map_or(now + LONGEST_BACKOFF, |_| retry_at);
                let quota = Quota { avoid_until, retry_at, backoff, message: message.clone() };
                spending.quotas.insert(permit.backend, quota);
            }
            Ending::Reported { .. } => {
                spending.quotas.remove(&permit.backend);
                if called.usage.cost_usd.is_none() {
                    spending.unpriced = Some(permit.backend);
                }
            }
            Ending::Refused(why) => drop(spending.refused.insert(permit.backend, why.clone())),
            _ => {}
        }
    }
}
