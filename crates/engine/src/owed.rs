//! What a report must hold before it counts.

use gatecrew_plan::Expect;
use gatecrew_protocol::{Call, Offered};
use gatecrew_report::{Report, Status};

/// What the report owes and lacks, in words for the agent. A report that raises a question owes nothing yet.
pub(crate) fn missing(call: &Call, report: &Report) -> Option<String> {
    if report.status != Status::Done {
        return None;
    }
    let criteria = report.criteria.as_ref().map_or(0, Vec::len);
    if let Some(most) = call.max_criteria.filter(|most| criteria > *most as usize) {
        return Some(format!("The report has {criteria} criteria, and may have at most {most}."));
    }
    let fields = call.expects.iter().filter_map(|expect| match expect {
        Expect::Verdict => report.verdict.is_none().then_some("a `verdict`"),
        Expect::Tasks => report.tasks.is_none().then_some("`tasks`"),
        Expect::Criteria => report.criteria.as_ref().is_none_or(Vec::is_empty).then_some("`criteria`"),
        Expect::Tests => (!report.has_passed && !report.has_failed).then_some(
            "`tests`, with the numbers of those that passed and failed on the files as they are now",
        ),
    });
    let is_offered =
        |choice: &String| choice == Offered::NONE || call.candidates.iter().any(|it| it.id == *choice);
    let lacks_a_choice = !call.candidates.is_empty() && !report.choice.as_ref().is_some_and(is_offered);
    let fields = fields.chain(lacks_a_choice.then_some("a `choice` that is a candidate's id, or `none`"));
    // A rejection in words stands whatever the claims are, and they are put again with the next version.
    let claims = call.claims.iter().filter(|_| !report.in_words || call.advises);
    let claims = claims.filter(|claim| !report.claims.iter().any(|answer| answer.id == claim.id.0));
    let missing: Vec<String> = fields
        .map(str::to_owned)
        .chain(claims.map(|claim| format!("an answer to claim {}", claim.id)))
        .collect();
    (!missing.is_empty()).then(|| format!("The report lacks {}.", missing.join(" and ")))
}
