//! The gates that no workflow declares and none can leave out.

use gatecrew_plan::Paths;
use gatecrew_protocol::{Id, IgnoredFile, Options, Place, Rule, Segment, Waiver};
use gatecrew_report::{ReportedFinding, Severity};

use crate::gates::checks::named_failures;
use crate::gates::judgment::{Judgment, Objections};
use crate::gates::person::ask_about_claims;
use crate::lane::Lane;
use crate::lane::authors::Stray;
use crate::lane::checking::doubt_red_checks;
use crate::lane::inspecting::outside;
use crate::run::Flow;
use crate::run::questions::{Ask, Reply};
use crate::words::bullets;

fn fault(file: &str, title: String, detail: impl Into<String>) -> ReportedFinding {
    let (severity, file) = (Severity::S4, Some(file.to_owned()));
    ReportedFinding { severity, file, title, detail: detail.into(), ..ReportedFinding::default() }
}

/// No junk, no secret, nothing out of scope and, with `markers`, no conflict markers.
pub(super) async fn judge_tidiness(lane: &mut Lane, markers: bool) -> Judgment {
    let advice = "It was left out of the commit. Delete it, or add it to .gitignore.";
    let left_out = lane.work.left_out().iter();
    let mut faults: Vec<_> = left_out
        .map(|(path, why)| fault(path, format!("{path} can't be committed: {why}"), advice))
        .collect();
    // Once the author has heard of it and let it be, it is a claim.
    for IgnoredFile { path, rule } in lane.ignored().await {
        if !lane.work.has_heard_of(&path, lane.authors.turns()) {
            let advice = format!(
                "It is ignored by {rule}. If the work needs it, change that rule; `git add -f` does nothing here. If \
                 not, delete the file."
            );
            faults.push(fault(&path, format!("The new file {path} is not in the commit"), advice));
        }
    }
    faults.extend(strays(lane).await);
    let advice = "The value was replaced by a mark in square brackets, which says so. Have the code read the secret \
                  when it runs, or use a dummy value, and take the mark out.";
    let inspected = lane.inspect().await;
    faults.extend(inspected.had_secrets.iter().map(|path| {
        let origin = inspected.secret_origins.get(path).map(|origin| format!(", the value of {origin}"));
        fault(path, format!("{path} held a secret{}", origin.unwrap_or_default()), advice)
    }));
    if markers || lane.work.is_merging() {
        let advice = "Resolve the conflict so that both sides do what they meant to.";
        let marked = &lane.inspect().await.marked;
        faults.extend(marked.iter().map(|path| fault(path, format!("{path} has conflict markers"), advice)));
    }
    let scope = lane.place(Rule::Tidy);
    Objections::of(&scope, lane.run.ledger().raise_own(&scope, faults)).or(Judgment::Passed)
}

/// A fault for each file that is out of its author's scope and has not been put back.
async fn strays(lane: &mut Lane) -> Vec<ReportedFinding> {
    if lane.authors.may_have_strayed() {
        lane.read_changes().await;
    }
    let mut faults = Vec::new();
    for Stray { file, author, before } in lane.authors.strays() {
        let (inspected, limits) =
            (lane.inspect_between(&before, lane.head()).await, lane.authors[author].limits());
        if !outside(&inspected, &limits).contains(&file) {
            lane.authors.put_back(&file);
            continue;
        }
        let allowed: Vec<String> = limits.iter().map(|paths| Paths::in_words(paths)).collect();
        let advice = format!(
            "Delete it if you added it, or else put it back as it is in commit {}. You may change only: {}",
            before.commit,
            allowed.join("; and within that, ")
        );
        faults.push(fault(&file, format!("{file} is outside the paths that this work may change"), advice));
    }
    faults
}

/// Work that changes nothing is not a pass, and neither is a spec or a test that another role wrote.
pub(super) async fn judge_change(lane: &mut Lane, place: &Place) -> Flow<Judgment> {
    let is_idle = !lane.work.has_changed() || lane.authors.lacks_the_job(&lane.head().tree);
    let Some(said) = lane.authors.explanation().filter(|_| is_idle) else { return Ok(Judgment::Passed) };
    let (id, what) = (Id::NoChange(lane.position.lane().clone()), "The work changes nothing");
    if lane.authors.is_explanation_accepted() {
        return Ok(Judgment::Excused(vec![id]));
    }
    let text = format!("{what}. The author said: {said}");
    let options = Options { approve: true, text: true, ..Options::default() };
    match lane.ask(place, Ask::new(&text, options).waiving([(id.clone(), what.into())])).await? {
        Reply::Words(words) => {
            lane.comment(Some(text), words);
            return Ok(Judgment::Commented);
        }
        Reply::Approved { note, .. } => {
            lane.run.waive(Waiver::new(id, what, note.as_deref().unwrap_or("You accepted it.")));
            lane.authors.accept_explanation();
        }
        Reply::Waived(_) => lane.authors.accept_explanation(),
        Reply::Resumed { .. } => {}
    }
    Ok(Judgment::Again)
}

pub(super) async fn judge_still_red(lane: &mut Lane, place: &Place) -> Flow<Judgment> {
    let red = lane.red.stayed().to_vec();
    if red.is_empty() {
        return Ok(Judgment::Passed);
    }
    let failures = |name: &String| lane.red.shown(name).map(named_failures).unwrap_or_default();
    let list = bullets(red.iter().map(|name| format!("{name}{}", failures(name))));
    let lead = match red.iter().any(|name| lane.red.waived().any_of(name)) {
        true => "These checks are still red, and what you waived before may not be the only reason",
        false => "These checks were red on the base, and still are",
    };
    let ids =
        red.iter().map(|name| (Id::Check(name.clone()), format!("Check {name} fails{}", failures(name))));
    let options = Options { text: true, retry: true, ..Options::default() };
    match lane.ask(place, Ask::new(format!("{lead}:\n{list}"), options).waiving(ids)).await? {
        Reply::Words(words) => {
            red.into_iter().for_each(|name| lane.demands.add(&lane.place(Segment::Check(name))));
            lane.comment(None, words);
            return Ok(Judgment::Commented);
        }
        Reply::Waived(ids) => lane.red.waive(&ids),
        Reply::Resumed { .. } => doubt_red_checks(lane),
        Reply::Approved { .. } => {}
    }
    Ok(Judgment::Recheck)
}

pub(super) async fn judge_leftovers(lane: &mut Lane, place: &Place) -> Flow<Judgment> {
    let mut claims = lane.change_claims(&[]).await;
    claims.retain(|claim| !lane.run.ledger().is_met(claim));
    if claims.is_empty() {
        return Ok(Judgment::Passed);
    }
    let claims: Vec<_> = claims.into_iter().map(|claim| (claim, String::new())).collect();
    ask_about_claims(lane, place, "No reviewer has confirmed this", &claims).await
}
