//! A finding that its reviewer has upheld, and that the author disputes again, is for the person to settle.

use gatecrew_protocol::{Exchange, Finding, Options, Part, Place};
use gatecrew_report::shorten;

use crate::gates::judgment::Judgment;
use crate::lane::Lane;
use crate::lane::disputes::topic;
use crate::run::Flow;
use crate::run::questions::{Ask, Reply};

const LONGEST: usize = 2000;

/// `None` if none of `findings` is such a one.
pub(super) async fn settle(lane: &mut Lane, gate: &Place, findings: &[Finding]) -> Flow<Option<Judgment>> {
    let is_open = |finding: &&Finding| !lane.run.ledger().is_waived(&finding.id);
    let twice = findings.iter().filter(is_open).find_map(|finding| match lane.disputes(finding)[..] {
        [latest, _, ..] => Some((finding, latest.clone())),
        _ => None,
    });
    let Some((finding, Exchange { answer, by, .. })) = twice else { return Ok(None) };
    let evidence: String = answer
        .0
        .iter()
        .filter_map(|it| if let Part::Value(text) = it { Some(&**text) } else { None })
        .collect();
    let text = format!(
        "{} and {by} disagree on {}\n\n{by} says: {}\n\nWaive {} if {by} is right, or say what is to be done.",
        finding.source,
        shorten(&finding.to_string(), LONGEST),
        shorten(&evidence, LONGEST),
        finding.id
    );
    let ask = Ask::new(text, Options { text: true, ..Options::default() });
    Ok(Some(
        match lane.ask(gate, ask.waiving([(finding.id.clone(), finding.remark.title.clone())])).await? {
            Reply::Words(words) => {
                lane.comment(Some(topic(finding)), words);
                Judgment::Commented
            }
            Reply::Waived(_) | Reply::Approved { .. } | Reply::Resumed { .. } => Judgment::Again,
        },
    ))
}
