//! What a job may write, read and find in its environment.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gatecrew_agents::Backend;
use gatecrew_error::{At, Result};
use gatecrew_journal::Home;
use gatecrew_plan::Settings;
use gatecrew_process::policy::{Caches, Variables};
use gatecrew_process::{Confinement, Mechanism, Obstacle, policy};
use gatecrew_workspace::{Purpose, Repository, Workspace};

use super::hosts::{Hosts, listed};
use crate::secrets::{self, Given, users_home};

type Env = Vec<(OsString, OsString)>;

pub(crate) struct Sandbox {
    mechanism: Option<Mechanism>,
    home: Home,
    repository: Repository,
    /// The user's checkout, its git directory, and the remotes that are folders of this machine.
    repositories: Vec<PathBuf>,
    pub(super) opened: gatecrew_plan::Sandbox,
    /// The user's environment, secrets included.
    pub(super) users: Env,
    /// The commit that the run started from.
    base: Option<String>,
    /// These four are worked out when the first job needs them.
    variables: OnceLock<Variables>,
    hosts: OnceLock<Arc<Hosts>>,
    file_names: OnceLock<HashSet<OsString>>,
    agents_caches: OnceLock<Caches>,
}

impl Sandbox {
    pub fn new(
        home: &Home,
        repository: &Repository,
        settings: &Settings,
        mechanism: Option<Mechanism>,
        base: Option<&str>,
    ) -> Self {
        let own = [repository.root(), repository.common_dir()].map(PathBuf::from);
        // These two are protected anyway, and a rule inside them would open what they hide.
        let is_apart =
            |remote: &PathBuf| !remote.starts_with(repository.root()) && !remote.starts_with(home.path());
        let repositories =
            own.into_iter().chain(repository.local_remotes().into_iter().filter(is_apart)).collect();
        secrets::learn_secrets(repository, settings);
        Self {
            mechanism,
            home: home.clone(),
            repository: repository.clone(),
            repositories,
            opened: settings.sandbox.clone(),
            users: std::env::vars_os().collect(),
            base: base.map(Into::into),
            variables: OnceLock::new(),
            hosts: OnceLock::new(),
            file_names: OnceLock::new(),
            agents_caches: OnceLock::new(),
        }
    }

    pub fn mechanism(&self) -> Option<Mechanism> {
        self.mechanism
    }

    /// Gives jobs the environment that `run` started in. Returns the names of the secrets that it has lost since.
    pub fn remember(&mut self, run: &str) -> Result<Vec<OsString>> {
        let file = self.home.environment(run);
        let remembered = policy::remember(&file, std::mem::take(&mut self.users)).at(&file)?;
        self.users = remembered.env;
        Ok(remembered.missing)
    }

    pub fn env(&self, run: &str, workspace: &Workspace) -> Result<Env> {
        let mut env = self.scrubbed().clone();
        env.extend(self.caches(workspace).env);
        env.push(("GATECREW_RUN".into(), run.into()));
        Ok(workspace.environment(&env)?)
    }

    /// Files and logins may have changed since the run began. `copy` names those that come from the checkout.
    pub fn learn_secrets(&self, copy: &[String]) {
        secrets::learn(&self.repository, &Given { copy, readable: &self.opened.readable }, &self.users);
    }

    /// The secret variables that this backend's calls get.
    pub fn login(&self, backend: &Backend, model: Option<&str>) -> Env {
        let is_needed = backend.logs_in_with(&self.users, model);
        self.variables().withheld.iter().filter(|(name, _)| is_needed(name)).cloned().collect()
    }

    /// `None` if jobs have the whole network.
    pub(super) fn hosts(&self) -> Option<&Arc<Hosts>> {
        let is_open = listed(&self.opened.network).any(|it| it.is_everything());
        let mechanism = self.mechanism.filter(|_| !is_open || self.repository.seal().is_some())?;
        Some(self.hosts.get_or_init(|| {
            let env = [self.scrubbed().clone(), self.variables().for_installs()].concat();
            let listed = listed(&self.opened.network).collect();
            Hosts::new((&self.home, &self.repository, self.base.as_deref()), listed, mechanism, env)
        }))
    }

    /// For a job in `workspace`. Only a backend's own calls can read its login.
    pub fn confinement(
        &self,
        workspace: &Workspace,
        backend: Option<&Backend>,
    ) -> Result<Option<Confinement>> {
        let (env, Some(mut confinement)) = (self.scrubbed(), self.basic_confinement(workspace)) else {
            return Ok(None);
        };
        let closed = self.closed(workspace);
        let closed =
            closed.map(|sources| self.blind(&mut confinement, workspace, sources)).unwrap_or_default();
        for known in Backend::known() {
            let Some(state) = known.state(env) else { continue };
            confinement.hidden.extend(state.conversations);
            // A command backend may be a script around any of the known programs.
            if backend.is_none_or(|backend| backend.state(env).is_some_and(|own| own.folder != state.folder))
            {
                confinement.hidden.extend(state.login);
            }
        }
        let readable = confinement.readable.clone();
        confinement.hidden.retain(|path| {
            path == self.home.path()
                || closed.contains(path)
                || !readable.iter().any(|open| path.starts_with(open))
        });
        workspace.confine(&mut confinement);
        workspace.close_checkout(&mut confinement, env)?;
        confinement.network = self.hosts().map(|hosts| hosts.limited(|_| false));
        Ok(Some(confinement))
    }

    /// What setup's result depends on besides the project: the mechanism, and where programs are found.
    pub fn setting(&self) -> String {
        let path =
            self.users.iter().find(|(name, _)| name == "PATH").map(|(_, path)| std::env::split_paths(path));
        // Version managers give each shell a link of its own to the same folder.
        let mut folders: Vec<_> =
            path.into_iter().flatten().filter_map(|folder| folder.canonicalize().ok()).collect();
        folders.dedup();
        blake3::hash(format!("{:?} {folders:?}", self.mechanism).as_bytes()).to_hex()[..16].to_owned()
    }

    /// The places that would show a job what it must not see, if its role is blind or the repository is sealed.
    pub fn closed(&self, workspace: &Workspace) -> Option<Vec<PathBuf>> {
        let lists = [workspace.closed(), self.repository.seal().map(|seal| &seal.hidden[..])];
        lists.into_iter().flatten().map(<[_]>::to_vec).reduce(|one, other| [one, other].concat())
    }

    /// Hides `sources` and stored conversations, whatever the config opens in them, and returns those folders.
    fn blind(
        &self,
        confinement: &mut Confinement,
        workspace: &Workspace,
        sources: Vec<PathBuf>,
    ) -> Vec<PathBuf> {
        let states = Backend::known().filter_map(|known| known.state(&self.users));
        let others = states.flat_map(|state| state.conversations).chain([self.home.path().to_owned()]);
        let closed: Vec<_> = others.filter_map(|path| path.canonicalize().ok()).chain(sources).collect();
        let stays_open = |path: &PathBuf| {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            real.starts_with(self.home.caches())
                || path.starts_with(workspace.own_caches())
                || !closed.iter().any(|folder| real.starts_with(folder))
        };
        for opened in [&mut confinement.writable, &mut confinement.readable, &mut confinement.read_only] {
            opened.retain(stays_open);
        }
        confinement.hidden.extend(closed.iter().cloned());
        closed
    }

    /// What `output` shows to be the fault of the sandbox or the workspace.
    pub fn obstacles(
        &self,
        workspace: &Workspace,
        output: &str,
        env: &[(OsString, OsString)],
        confinement: Option<&Confinement>,
    ) -> Vec<Obstacle> {
        let mut obstacles = workspace.obstacles(output, confinement, &[self.home.path().to_owned()]);
        obstacles.extend(
            self.variables().missed(output, env).into_iter().map(|variable| Obstacle::Withheld { variable }),
        );
        obstacles
    }

    pub fn variables(&self) -> &Variables {
        self.variables.get_or_init(|| {
            let mut variables = Variables::part(&self.users, &self.opened.env);
            variables.open.retain(|(name, _)| name != "GATECREW_TRUST" && name != "GATECREW_STATUS");
            variables
        })
    }

    pub(super) fn scrubbed(&self) -> &Env {
        &self.variables().open
    }

    fn basic_confinement(&self, workspace: &Workspace) -> Option<Confinement> {
        let mut confinement = Confinement::new(self.mechanism?);
        confinement.hidden.push(self.home.path().to_owned());
        confinement.read_only.clone_from(&self.repositories);
        if let Some(user) = users_home(&self.users) {
            confinement.hidden.extend(policy::credential_stores(&user, &self.users));
        }
        let Caches { writable, layered, packages, .. } = self.caches(workspace);
        (confinement.writable, confinement.layered, confinement.packages) = (writable, layered, packages);
        confinement.writable.extend(self.opened.writable.iter().map(PathBuf::from));
        confinement.readable.extend(self.opened.readable.iter().map(PathBuf::from));
        Some(confinement)
    }

    /// Agents share their tool caches. Each workspace for checks has its own, which a clean pass resets.
    fn caches(&self, workspace: &Workspace) -> Caches {
        let Some((mechanism, user)) = self.mechanism.zip(users_home(&self.users)) else {
            return Caches::default();
        };
        let own = match workspace.purpose() {
            Purpose::Check => workspace.own_caches(),
            _ if self.repository.seal().is_some() => self.home.sealed_caches(self.repository.id()),
            _ => self.home.agents_caches(),
        };
        // Without the names, a tool only downloads again what the user has.
        let list = || {
            let listing = self.repository.listing(workspace.commit());
            let files = listing.iter().flat_map(|listing| listing.iter());
            files.filter_map(|file| file.path.file_name().map(OsStr::to_owned)).collect()
        };
        let has_file = |name: &str| self.file_names.get_or_init(list).contains(OsStr::new(name));
        let find = || policy::caches(&user, self.scrubbed(), &own, mechanism, &has_file);
        if workspace.purpose() == Purpose::Check {
            find()
        } else {
            self.agents_caches.get_or_init(find).clone()
        }
    }
}
