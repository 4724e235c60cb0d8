//! Agents that fix, lie, repeat themselves, crash and run out of quota.

use gatecrew_plan::Expect;
use gatecrew_protocol::{Call, Ending};
use gatecrew_report::{ClaimAnswer, ClaimResult, Kind, Severity, Status, Verdict};

use super::dice::Dice;
use super::teams;
use crate::turn::{Turn, approves, objects, rules};
use crate::world::World;

pub fn turn(dice: &mut Dice, call: &Call, world: &World) -> Turn {
    let mut turn = if call.subject.is_some() { review(dice, call) } else { work(dice, call, world) };
    turn.cost_usd = dice.percent(97).then_some(0.125);
    let resets_at = dice.percent(50).then(|| world.now + dice.pick(&[-5, 60, 90_000]));
    match dice.below(60) {
        0..=4 => turn.ending = Some(Ending::Failed("It crashed.".into())),
        5..=7 => turn.ending = Some(Ending::Quota { resets_at, message: "spent".into() }),
        8 => turn.ending = Some(Ending::Refused("Log in.".into())),
        9 => turn.ending = Some(Ending::ConversationLost),
        10 if call.budget_usd.is_some() => turn.ending = Some(Ending::OverBudget),
        11 | 12 => turn.report.status = dice.pick(&[Status::Question, Status::Blocked, Status::GaveUp]),
        _ => {}
    }
    turn
}

fn work(dice: &mut Dice, call: &Call, world: &World) -> Turn {
    let mut turn = Turn { document: format!("plan {}", dice.below(4)), ..Turn::default() };
    turn.report.summary = "All tests pass.".into();
    turn.report.commit = dice.percent(30).then(|| format!("Change {}", dice.below(2)));
    if call.expects.contains(&Expect::Tasks) {
        turn.report.tasks = Some(teams::tasks(dice, call));
    }
    if dice.percent(if call.task.is_some() { 4 } else { 15 }) {
        return turn;
    } else if call.task.is_some() || !call.paths.is_empty() {
        return teams::work(dice, call, world, turn);
    }
    for (name, content) in world.files(&call.start.tree) {
        if (teams::is_harmful(name) || content.contains("<<<")) && dice.percent(65) {
            turn.edits.push(format!("-{name}"));
        }
    }
    turn.edits.push(format!("src={}", dice.below(5)));
    for name in ["bad-test", "bad-lint", "bad-e2e", "bad-setup", "bad-command", "tests/new"] {
        turn.edits
            .extend(dice.percent(7).then(|| format!("{name}={}", dice.pick(&["", "1", "2", "silent"]))));
    }
    for name in ["stale-test", "stale-e2e", "stale-setup", "exits", "later/bad-test", "tests/old=skip"] {
        turn.edits.extend(dice.percent(4).then(|| name.into()));
    }
    turn.ignored.extend(dice.percent(5).then(|| "lib/new".into()));
    for name in ["tests/old", "Makefile"] {
        turn.edits.extend(dice.percent(20).then(|| format!("{name}={}", dice.below(3))));
    }
    Turn { junk: dice.percent(5), ..turn }
}

fn review(dice: &mut Dice, call: &Call) -> Turn {
    let title = format!("Fault {} of {}", dice.pick(&["x", "y", "z"]), call.participant);
    let mut turn = match dice.below(20) {
        0..=3 => objects(&title),
        4 => approves().finding(Severity::S3, &title),
        5 => approves().finding(Severity::S1, &title),
        9 => rules(Verdict::Revise).finding(Severity::S2, &title),
        6 => rules(Verdict::Revise),
        7 => Turn::default(),
        8 => Turn { claims: None, ..approves() },
        _ => approves(),
    };
    turn.report.summary = format!("Summary of {}", call.participant);
    for finding in &mut turn.report.findings {
        finding.kind = dice.pick(&[None, Some(Kind::Bug), Some(Kind::DesignFlaw), Some(Kind::Unclear)]);
        finding.file = dice.pick(&[None, Some("src"), Some("a/shared")]).map(Into::into);
    }
    turn.edits.extend(
        dice.percent(50).then(|| dice.pick(&["tests/more", "tests/more=1", "src=6", "src=0"]).into()),
    );
    for claim in &call.claims {
        if dice.percent(20) {
            let result = dice.pick(&[ClaimResult::NotMet, ClaimResult::CannotTell]);
            turn.report.claims.push(ClaimAnswer {
                id: claim.id.to_string(),
                result,
                evidence: String::new(),
            });
        }
    }
    turn
}
