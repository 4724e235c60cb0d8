//! Waits, or asks the person, until a call may start.

use gatecrew_protocol::{Call, Job, Limit, Options, Place, Wait};
use jiff::Timestamp;

use crate::lane::obstacles;
use crate::run::questions::{Ask, Reply};
use crate::run::spending::{Hindrance, Permit};
use crate::run::{Flow, Run};

/// `waited` adds up the seconds spent on quotas.
pub(super) async fn obtain(run: &Run, call: &Call, waited: &mut i64) -> Flow<Permit> {
    let permit = seek(run, call, waited).await;
    run.spending().stop_wanting(&call.participant);
    permit
}

async fn seek(run: &Run, call: &Call, waited: &mut i64) -> Flow<Permit> {
    let participant = &call.participant;
    let own = run.plan().role(&call.role).and_then(|role| role.backends().nth(call.rung as usize)?);
    loop {
        run.end_if_dropped().await;
        obstacles::clear(run).await?;
        run.spending().want(participant);
        let decided = run.executor().until(|| match run.on_course() {
            _ if run.is_halted() || run.is_dropped() => None,
            Ok(()) => run.spending().permit(own, run.course().now()).map(Ok),
            Err(redirected) => Some(Err(redirected)),
        });
        match decided.await? {
            Ok(permit) => return Ok(permit),
            Err(Hindrance::NoCalls(limit)) => {
                let text = format!("The run has reached its limit on calls ({limit}).");
                run.ask(
                    participant,
                    Ask::new(text, Options { limit: Some(Limit::Calls), ..Options::default() }),
                )
                .await?;
            }
            Err(Hindrance::Refused(why)) => {
                let asked = run.obstacle(participant, why).await;
                run.spending().take_refusals();
                asked?;
            }
            Err(Hindrance::NoMoney) => ask_for_money(run, participant).await?,
            Err(Hindrance::Unpriced(backend)) => {
                let text = format!(
                    "{backend} reports no cost, so the limit on money can't be kept. Approve to go on without it."
                );
                let options = Options { approve: true, retry: true, ..Options::default() };
                if let Reply::Approved { .. } = run.ask(participant, Ask::new(text, options)).await? {
                    run.spending().lift_limit_on_money();
                }
            }
            Err(Hindrance::Wait { until, why }) => {
                wait(run, participant, Wait { until, why }, waited).await?
            }
        }
    }
}

async fn wait(run: &Run, participant: &Place, wait: Wait, waited: &mut i64) -> Flow<()> {
    let (now, until) = (run.course().now(), wait.until);
    let max_wait = i64::try_from(run.plan().settings.limits.max_wait.as_secs()).unwrap_or(i64::MAX);
    if waited.saturating_add(until - now) > max_wait {
        *waited = 0;
        let time = Timestamp::from_second(until).unwrap_or(Timestamp::MAX).strftime("%Y-%m-%d %H:%M:%S UTC");
        let text = format!("{}. The next try is at {time}, which is past max_wait.", wait.why);
        return run.obstacle(participant, text).await;
    }
    // Not repeated if it is cut short: by the time of a resume, another backend may be the better choice.
    run.perform_then(&participant.join(Job::Wait), wait, |_| {}).await;
    *waited += run.course().now().clamp(now, until) - now;
    Ok(())
}

pub(super) async fn ask_for_money(run: &Run, participant: &Place) -> Flow<()> {
    let (spent, limit) = run.spending().money();
    let over = if spent - limit >= 0.005 { format!(", ${:.2} over", spent - limit) } else { String::new() };
    let text =
        format!("The run has reached its limit on money (${limit:.2}): it has spent ${spent:.2}{over}.");
    run.ask(participant, Ask::new(text, Options { limit: Some(Limit::Usd), ..Options::default() }))
        .await
        .map(drop)
}
