//! What the page can ask for, and what it can have done.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gatecrew_error::{Error, Result};
use gatecrew_journal::Home;
use gatecrew_views::actions::{Action, Actions};
use gatecrew_views::{Context, Listings, Project};
use hyper::{Method, StatusCode};
use serde::de::DeserializeOwned;

use crate::document::Document;
use crate::reply::{Reply, data, page, refusal};
use crate::runs::Runs;
use crate::upload::Upload;

/// How many runs the list has, unless more are asked for.
const LATEST: u32 = 100;

/// A request that the guard has admitted.
pub(crate) struct Asked {
    pub method: Method,
    pub path: String,
    pub query: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub(crate) struct Routes {
    /// The checkout that the server was started in.
    own: Option<Project>,
    runs: Mutex<Runs>,
    listings: Listings,
    actions: Actions,
}

impl Routes {
    pub fn new(home: &Home, checkout: Option<&Path>, repository: Option<String>) -> Result<Self> {
        Ok(Self {
            own: checkout.map(Project::at),
            runs: Mutex::new(Runs::open(home, repository)?),
            listings: Listings::default(),
            // The folder that the server was started in may go away.
            actions: Actions::new(home, Path::new("/"))?,
        })
    }

    /// The most MiB in a request. A run's 100 MiB of attachments take a third more as text.
    pub fn most_mib(path: &str) -> usize {
        if path == "/start" { 144 } else { 1 }
    }

    pub fn answer(&self, asked: &Asked) -> Result<Reply> {
        let value = |name: &str| asked.query.get(name).map_or("", String::as_str);
        match (&asked.method, asked.path.as_str()) {
            (&Method::GET | &Method::HEAD, "/") => Ok(page(StatusCode::OK, Document::new(None)?)),
            (&Method::GET, "/runs") if value("latest") == "all" => data(&self.runs().list(u32::MAX)?),
            (&Method::GET, "/runs") => data(&self.runs().list(value("latest").parse().unwrap_or(LATEST))?),
            (&Method::GET, "/run") => {
                let mut runs = self.runs();
                let detail = runs.named(value("id"))?;
                data(&(detail.version() != value("seen")).then(|| detail.view()))
            }
            (&Method::GET, "/part") => {
                let part = self.runs().named(value("id"))?.part(value("name"));
                let missing = || Ok(refusal(StatusCode::NOT_FOUND, "The run has no such part."));
                part.map_or_else(missing, |part| data(&part.load(&self.listings, Context::Whole)?))
            }
            (&Method::GET, "/projects") => data(&self.projects()?),
            (&Method::GET, "/workflows") => data(&self.project(value("project"))?.workflows()?),
            (&Method::POST, "/action") => match parsed(&asked.body)? {
                Action::Start(_) => Err(Error::usage("A run is started at /start.")),
                action => data(&self.actions.perform(&action)?),
            },
            (&Method::POST, "/start") => {
                let actions = self.actions.within(&self.project(value("project"))?.folder);
                data(&parsed::<Upload>(&asked.body)?.start(&actions)?)
            }
            _ => Ok(refusal(StatusCode::NOT_FOUND, "There is nothing here.")),
        }
    }

    /// Where a run can be started: the server's own checkout, and those of the runs that it lists.
    fn projects(&self) -> Result<Vec<Project>> {
        let mut projects = Vec::new();
        for project in self
            .own
            .clone()
            .into_iter()
            .chain(self.runs().list(LATEST)?.runs.into_iter().map(|run| run.project))
        {
            if !projects.contains(&project) && project.folder.is_dir() {
                projects.push(project);
            }
        }
        Ok(projects)
    }

    fn project(&self, root: &str) -> Result<Project> {
        let unknown =
            || Error::usage("The page knows no such repository.").hint("run `gatecrew serve` in it");
        self.projects()?.into_iter().find(|project| project.root == root).ok_or_else(unknown)
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parsed<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| Error::usage(format!("That is not an action: {error}")))
}
