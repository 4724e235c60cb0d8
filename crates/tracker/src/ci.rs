//! What GitHub knows of a commit's CI: the check runs of apps such as Actions, and older services' statuses.

use serde_json::Value;

use crate::http::string;
use crate::{GitHub, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub name: String,
    /// `None` while it runs.
    pub has_failed: Option<bool>,
    /// What its service says of it, with a link.
    account: String,
    /// For a job of GitHub Actions, which keeps its log.
    id: Option<u64>,
}

fn account(parts: [&Value; 4]) -> String {
    parts.map(string).into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

impl GitHub {
    /// The latest try of each job on a commit.
    pub fn jobs(&self, commit: &str) -> Result<Vec<Job>> {
        let commit = format!("{}/commits/{commit}", self.repository()?);
        let runs = self.list_in(&format!("{commit}/check-runs"), "/check_runs")?.into_iter().map(|run| {
            let is_good = matches!(run["conclusion"].as_str(), Some("success" | "neutral" | "skipped"));
            Job {
                name: string(&run["name"]),
                has_failed: (run["status"] == "completed").then_some(!is_good),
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
                has_failed: (status["state"] != "pending").then(|| status["state"] != "success"),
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
