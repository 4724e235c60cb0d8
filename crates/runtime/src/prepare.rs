//! Turns what the user asked for into a run. Everything that can be wrong with it is found before anything is
//! changed.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::sync::{Arc, LazyLock};

use gatecrew_agents::Backend;
use gatecrew_engine::{PullRequests, Snapshot, Start};
use gatecrew_plan::{
    Catalog, Config, Context, Detected, Overrides, Places, Plan, Problem, Request, Settings,
};
use gatecrew_process::Mechanism;
use gatecrew_workspace::{Pool, Purpose, Repository};

use crate::driver::Driver;
use crate::error::{At, Result};
use crate::home::Home;
use crate::journal::Origin;
use crate::perform::{detect_commands, detect_stack};
use crate::trust;
use crate::view::words::slug;

/// The most characters of the task that name a run and its branch.
const SLUG: usize = 26;

pub struct Order {
    pub request: Request,
    pub overrides: Overrides,
    pub base: Option<String>,
    pub yes: bool,
    pub no_sandbox: bool,
    pub pull_requests: Option<PullRequests>,
}

/// A run that is ready to start.
pub struct Prepared {
    pub plan: Plan,
    /// For the person, and the run's report.
    pub notes: Vec<String>,
    pub mechanism: Option<Mechanism>,
    pub start: gatecrew_workspace::Start,
    /// Makes `start` work that the run's gates judge, as a change to this commit.
    pub since: Option<Snapshot>,
    /// Without a branch, the run ends with its last step and hands nothing over.
    pub has_branch: bool,
    /// A ref under `refs/gatecrew/` stands in for the branch, so the hand-over's gates run and no branch is left.
    judges_only: bool,
    home: Home,
    repository: Repository,
    yes: bool,
    pull_requests: Option<PullRequests>,
}

pub fn prepare(home: &Home, repository: &Repository, places: &Places, order: Order) -> Result<Prepared> {
    require_outside(home, repository)?;
    let config = Config::load(places)?;
    trust::require(home, repository, &config)?;
    let catalog = Catalog::load(places);
    let start = repository.start(order.base.as_deref())?;

    let env: Vec<_> = std::env::vars_os().collect();
    let mut detected = Detected::default();
    if config.checks().is_none() || config.setup().is_none() {
        (detected.checks, detected.setup) = detect_commands(repository, &start.commit)?;
    }
    if config.backend().is_none() {
        detected.backend = Backend::first_on_path(&env).map(|backend| backend.name().to_owned());
    }
    let known = known_backends();
    // A workflow that has no roles needs no agent program, and only its plan can tell.
    let with_backend = config.settings(detected.clone(), &order.overrides, known);
    detected.backend = detected.backend.or(known.first().map(|&name| name.into()));
    let settings = config.settings(detected, &order.overrides, known)?;
    settings.cluster.as_ref().map(crate::cluster::open).transpose()?;
    // A repository that can't be read fails the run's first effect, with the cause.
    let stack = || detect_stack(repository, &start.commit).unwrap_or_default();
    let (catalog, config, settings) = (&catalog, &config, &settings);
    let context = Context {
        catalog,
        config,
        settings,
        places: Some(places),
        known_backends: Some(known),
        stack: &stack,
        sketch: false,
    };
    let request = Request { task: gatecrew_process::redact(&order.request.task), ..order.request };
    let mut plan = gatecrew_plan::compile(request, &context)?;

    if !plan.roles.is_empty() {
        with_backend?;
    }
    let mut notes: Vec<String> = catalog.warnings().iter().map(ToString::to_string).collect();
    for name in backends_of(&plan) {
        require_backend(&plan.settings, name, repository)?;
    }
    trust::require_vendors(home, repository, places, &plan, order.overrides.backend.as_deref())?;
    let hooks = repository.commit_hooks()?;
    if !hooks.is_empty() {
        let hooks = hooks.join(", ");
        notes.push(format!(
            "Your commit hooks ({hooks}) are not run: they would run agents' code outside the sandbox."
        ));
    }
    let start = repository.start_including(start, &plan.workflow.include)?;
    let mechanism = mechanism(!order.no_sandbox)?;
    require_blindness(&plan, mechanism)?;
    if order.pull_requests.is_some() {
        crate::tracker::require_forge(&plan.settings.tracker, repository, start.uncommitted)?;
    }
    crate::tracker::require_issue(&mut plan, repository)?;
    Ok(Prepared {
        plan,
        notes,
        mechanism,
        start,
        since: None,
        has_branch: true,
        judges_only: false,
        home: home.clone(),
        repository: repository.clone(),
        yes: order.yes,
        pull_requests: order.pull_requests,
    })
}

/// A run that judges HEAD since its merge base with `order.base`. Nothing in that change has a say in how: config,
/// workflows and roles are those of `order.base`, and checks are detected at the merge base.
pub fn prepare_to_judge(home: &Home, repository: &Repository, order: Order) -> Result<Prepared> {
    require_outside(home, repository)?;
    if order.pull_requests.is_some() {
        return Err(Problem::new("--pr needs work of the run's own, and this one only judges").into());
    }
    let name = order.base.clone().ok_or_else(|| {
        Problem::new("the change needs a base").hint("name the branch that it will merge into: --base main")
    })?;
    let (tip, head) = (repository.resolve(&name)?, repository.start(Some("HEAD"))?);
    let commit = repository.merge_base(&tip, &head.commit)?.ok_or_else(|| {
        Problem::new(format!("HEAD and {name} have no history in common"))
            .hint("in a shallow clone, run `git fetch --unshallow`")
    })?;
    let since = Snapshot { tree: repository.tree_of(&commit)?, commit };
    if since.tree == head.tree {
        let problem = Problem::new(format!("HEAD changes nothing since {name}"));
        return Err(problem.hint("commit the change, and switch to its branch").into());
    }
    let files = Pool::open(repository, &home.pool())?.lease(Purpose::Check, &tip, "settings")?;
    let order = Order { base: Some(since.commit.clone()), ..order };
    let prepared = prepare(home, repository, &Places::from_env(files.path()), order)?;
    Ok(Prepared { start: head, since: Some(since), judges_only: true, ..prepared })
}

/// Whether a run's `branch` is the ref that stands in for one.
pub(crate) fn is_ref(branch: &str) -> bool {
    branch.starts_with("refs/")
}

/// Without a sandbox, a role could read what is hidden from it in the checkout or the trail.
pub(crate) fn require_blindness(plan: &Plan, mechanism: Option<Mechanism>) -> Result<()> {
    let Some(step) = plan.workflow.blind_step().filter(|_| mechanism.is_none()) else { return Ok(()) };
    let problem = Problem::new(format!("step {:?} hides things from a role, which needs a sandbox", step.id));
    Err(problem.hint("leave out --no-sandbox; `gatecrew doctor` says how to get a sandbox").into())
}

pub(crate) fn require_outside(home: &Home, repository: &Repository) -> Result<()> {
    if home.path().starts_with(repository.root()) {
        let message =
            format!("gatecrew keeps its workspaces in {}, inside this checkout", home.path().display());
        return Err(Problem::new(message).hint("set GATECREW_HOME to a folder outside it").into());
    }
    Ok(())
}

/// The agent programs that need no `[backends.NAME]` table, in order of preference.
pub(crate) fn known_backends() -> &'static [&'static str] {
    static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(|| Backend::known().collect());
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| BACKENDS.iter().map(Backend::name).collect());
    &NAMES
}

/// The backends that the plan can call.
pub(crate) fn backends_of(plan: &Plan) -> BTreeSet<&String> {
    let played = plan.roles.values().map(|role| role.backend.as_ref().unwrap_or(&plan.settings.backend));
    played.chain(plan.settings.fallback.iter().filter(|_| !plan.roles.is_empty())).collect()
}

/// The config's settings for a command that calls no agent, and so needs none installed.
pub(crate) fn settings_without_run(config: &Config) -> Result<Settings> {
    let known = known_backends();
    let detected = Detected { backend: known.first().map(|&name| name.into()), ..Detected::default() };
    Ok(config.settings(detected, &Overrides::default(), known)?)
}

/// Refuses a backend that is unknown, or whose program is missing. On a cluster only the workers need it.
pub fn require_backend(settings: &Settings, name: &str, repository: &Repository) -> Result<()> {
    settings.check_backend(name, known_backends())?;
    let env: Vec<_> = std::env::vars_os().collect();
    if settings.cluster.is_some() || backend(settings, name).is_installed(&env, repository.root()) {
        return Ok(());
    }
    let program =
        settings.backends.get(name).and_then(|backend| backend.command.first()).map_or(name, String::as_str);
    let problem =
        Problem::new(format!("backend {name:?} needs the program {program:?}, which was not found"));
    Err(problem.hint("install it and put it on PATH, or choose another with --backend").into())
}

pub(crate) fn backend(settings: &Settings, name: &str) -> Backend {
    match settings.backends.get(name) {
        Some(table) if table.protocol.is_some() => Backend::over_acp(name, &table.command),
        table => Backend::named(name, table.map_or(&[], |table| &table.command)),
    }
}

pub(crate) fn mechanism(wanted: bool) -> Result<Option<Mechanism>> {
    let hint = "--no-sandbox runs without one, and lets agents and checks do whatever you can";
    let found = wanted.then(gatecrew_process::detect).transpose();
    Ok(found.map_err(|missing| Problem::new(missing.to_string()).hint(hint))?)
}

impl Prepared {
    /// Makes the run's branch and its first journal entries.
    pub fn begin(self) -> Result<Driver> {
        let Self {
            plan,
            notes,
            mechanism,
            start,
            since,
            has_branch,
            judges_only,
            home,
            repository,
            yes,
            pull_requests,
        } = self;
        // A hand-off may have put the run on top of an earlier one's uncommitted changes.
        crate::tracker::require_committed(pull_requests.is_some() && start.uncommitted)?;
        let names = [slug(&plan.task, SLUG), slug(&plan.workflow.name, SLUG)];
        let slug = names.into_iter().find(|slug| !slug.is_empty()).unwrap_or_else(|| "run".into());
        let id = reserve_id(&home, &slug)?;
        repository.save(&format!("refs/gatecrew/{id}/base"), &start.commit)?;
        let mut branch = String::new();
        if judges_only {
            branch = format!("refs/gatecrew/{id}/head");
            repository.save(&branch, &start.commit)?;
        } else if has_branch {
            branch = repository.create_branch(&format!("gatecrew/{slug}"), &start.commit)?;
        }
        let origin = Origin {
            root: repository.root().to_owned(),
            branch: start.branch,
            under_uncommitted: start.uncommitted.then_some(start.head),
            sandbox: mechanism.map(|mechanism| mechanism.to_string()),
        };
        let at = Snapshot { commit: start.commit, tree: start.tree };
        let (head, base) = (since.is_some().then(|| at.clone()), since.unwrap_or(at));
        let start = Start { plan: Arc::new(plan), base, head, branch, yes, pull_requests };
        let mut driver = Driver::start(&home, repository, mechanism, &id, origin, start)?;
        notes.into_iter().try_for_each(|note| driver.note(note))?;
        Ok(driver)
    }
}

/// Whoever makes the folder for a run's blobs has its id, however many runs start in one second.
fn reserve_id(home: &Home, slug: &str) -> Result<String> {
    let wish = format!("{}-{slug}", jiff::Zoned::now().strftime("%Y%m%d-%H%M%S"));
    let all = home.blobs("");
    fs::create_dir_all(&all).at(&all)?;
    let mut id = wish.clone();
    for number in 2.. {
        match fs::create_dir(home.blobs(&id)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => id = format!("{wish}-{number}"),
            made => return made.at(&all).map(|()| id),
        }
    }
    Ok(id)
}
