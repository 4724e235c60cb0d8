//! Reads the issue that a task names in place of words. It writes nothing to the tracker.

use gatecrew_error::Result;
use gatecrew_plan::{Problem, Settings, Tracker as TrackerSettings, TrackerKind};
use gatecrew_process::redact;
use gatecrew_tracker::{GitHub, Linear, Standing, host_of};
use gatecrew_workspace::Repository;
use jiff::Timestamp;

use super::access::{connect, variable};
use super::brief_patience;

/// Replaces a `task` that is nothing but an issue's key or URL. If it only looks like one, returns a note.
pub(super) fn read(
    task: &mut String,
    settings: &Settings,
    repository: &Repository,
) -> Result<Option<String>> {
    let reference = task.trim();
    let kind = match reference {
        _ if reference.contains(char::is_whitespace) => return Ok(None),
        _ if Linear::recognises(reference) => TrackerKind::Linear,
        _ if GitHub::recognises(reference) => TrackerKind::Github,
        _ => return Ok(None),
    };
    let mut tracker = settings.tracker.clone();
    if tracker.kind.is_some_and(|configured| configured != kind) {
        (tracker.kind, tracker.url) = (Some(kind), None);
    }
    if !is_known(reference, kind, &settings.tracker) {
        return Ok(Some(format!(
            "{reference} is in no tracker that is set up here, so it is the whole task."
        )));
    }
    let patience = brief_patience(settings.limits.max_wait);
    let tracker = connect(&tracker, reference, repository, Timestamp::now(), patience)?;
    let issue = tracker.issue(reference)?;
    if let Some((asked, found)) = site(reference, kind).zip(site(&issue.url, kind))
        && asked != found
    {
        let problem =
            Problem::new(format!("the task is an issue of {asked}, but the tracker here is {found}"));
        return Err(problem.hint("give the issue's text as the task, or its key if it has moved").into());
    }
    let mut text = format!("Issue {}: {}\n\n{}\n\n", issue.key, issue.title, issue.description.trim());
    for part in tracker.children(&issue)?.iter().filter(|part| part.standing == Standing::Open) {
        text += &format!("## Its sub-issue {}: {}\n\n{}\n\n", part.key, part.title, part.description.trim());
    }
    *task = redact(&(text + &issue.url));
    Ok((issue.standing != Standing::Open)
        .then(|| format!("{} is closed: its state is {}.", issue.key, issue.state)))
}

/// Other trackers have keys and URLs of the same form, and the user's agent may have a tool for those.
fn is_known(reference: &str, kind: TrackerKind, settings: &TrackerSettings) -> bool {
    let is_linear = kind == TrackerKind::Linear;
    let Some(host) = host(reference) else {
        return !is_linear
            || settings.kind.map_or(variable(Linear::VARIABLE).is_some(), |chosen| chosen == kind);
    };
    let configured = settings.url.clone().filter(|_| settings.kind == Some(kind));
    let roots = match is_linear {
        true => [configured, Some(Linear::URL.into()), None],
        false => [configured, Some(GitHub::URL.into()), variable("GITHUB_API_URL")],
    };
    roots.iter().flatten().any(|root| self::host(root).as_ref() == Some(&host))
}

/// Of a URL, the same for a service's pages and its API.
fn host(reference: &str) -> Option<String> {
    // A title in the path may have letters that no URI has.
    let origin = reference.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
    let host = host_of(&origin).filter(|_| reference.contains("://"))?;
    Some(host.trim_start_matches("www.").trim_start_matches("api.").to_owned())
}

/// Where an issue's key or number is unique: a GitHub server, or a workspace of Linear.
fn site(reference: &str, kind: TrackerKind) -> Option<String> {
    let host = host(reference)?;
    Some(match kind {
        TrackerKind::Linear => format!("{host}/{}", reference.split('/').nth(3)?.to_lowercase()),
        TrackerKind::Github => host,
    })
}
