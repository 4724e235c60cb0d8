//! What GitHub knows of a commit's CI: the check runs of apps such as Actions, and older services' statuses.

use serde_json::Value;
use ureq::http::Method;

use crate::http::string;
use crate::{GitHub, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub name: String,
    pub state: JobState,
    /// What its service says of it, with a link.
    account: String,
    /// For a job of GitHub Actions, which keeps its log.
    id: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    Running,
    Passed,
    /// It was skipped, or had nothing to say.
    Idle,
    Failed,
    /// It was cancelled, or never got to judge the work.
    Broken,
}

impl Job {
    pub fn is_of_actions(&self) -> bool {
        self.id.is_some()
    }
}

fn account(parts: [&Value; 4]) -> String {
    parts.map(string).into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

impl GitHub {
    /// The latest try of each job on a commit.
    pub fn jobs(&self, commit: &str) -> Result<Vec<Job>> {
        let commit = format!("{}/commits/{commit}", self.repository()?);
        let runs = self.list_in(&format!("{commit}/check-runs"), "/check_runs")?.into_iter().map(|run| {
            let state = match run["conclusion"].as_str() {
                _ if run["status"] != "completed" => JobState::Running,
                Some("success") => JobState::Passed,
                Some("neutral" | "skipped") => JobState::Idle,
                Some("failure" | "timed_out") => JobState::Failed,
                _ => JobState::Broken,
            };
            Job {
                name: string(&run["name"]),
                state,
                account: account([
                    &run["conclusion"],
                    &run["output"]["summary"],
                    &run["output"]["text"],
                    &run["html_url"],
                ]),
                id: run["id"].as_u64().filter(|_| run["app"]["slug"] == "github-actions"),
            }
        });
        let statuses =
            self.list_in(&format!("{commit}/status"), "/statuses")?.into_iter().map(|status| Job {
                name: string(&status["context"]),
                state: match status["state"].as_str() {
                    Some("pending") => JobState::Running,
                    Some("success") => JobState::Passed,
                    Some("failure") => JobState::Failed,
                    _ => JobState::Broken,
                },
                account: account([
                    &status["state"],
                    &status["description"],
                    &status["target_url"],
                    &Value::Null,
                ]),
                id: None,
            });
        Ok(runs.chain(statuses).collect())
    }

    /// The name of the workflow of Actions that it belongs to, if the token may know.
    pub fn workflow(&self, job: &Job) -> Option<String> {
        let url = format!("{}/repos/{}/actions/jobs/{}", self.root, self.repository().ok()?, job.id?);
        let reply = self.client.retry(|| self.send(&Method::GET, &url, None)).ok()?;
        reply.body["workflow_name"].as_str().map(str::to_owned)
    }

    /// Its log without the times, or else its account. A log may have expired, or be closed to the token.
    pub fn log(&self, job: &Job) -> String {
        let url =
            |id| Some(format!("{}/repos/{}/actions/jobs/{id}/logs", self.root, self.repository().ok()?));
        let log = job.id.and_then(url).and_then(|url| self.client.download(&url).ok());
        let untimed = |line: &str| {
            let timed = line.split_once("Z ").filter(|(time, _)| time.len() < 36 && !time.contains(' '));
            format!("{}\n", timed.map_or(line, |(_, rest)| rest))
        };
        log.map_or_else(|| job.account.clone(), |log| log.lines().map(untimed).collect())
    }
}
