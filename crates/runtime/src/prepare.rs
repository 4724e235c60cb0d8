//! Turns what the user asked for into a run. Everything that can be wrong with it is found before anything is
//! changed.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use gatecrew_journal::Blobs;
use gatecrew_workspace::LeftOut;

use gatecrew_agents::Backend;
use gatecrew_error::{At, Result};
use gatecrew_journal::{Home, Origin};
use gatecrew_plan::{Catalog, Config, Context, Detected, Detection, Overrides, Places, Plan, Request};
use gatecrew_process::Mechanism;
use gatecrew_protocol::{PullRequests, RunKind, Snapshot, Start};
use gatecrew_views::words::slug;
use gatecrew_workspace::Repository;

use crate::backends::equipment::Belongings;
use crate::backends::{backends_of, known_backends, require_backend};
use crate::driver::Driver;
use crate::found_checks::{Lookup, tests_of};
use crate::isolation::{mechanism, require_blindness, require_outside};
use crate::perform::{detect_commands, detect_stack, with_tree};
use crate::secrets::{self, Given};
use crate::trust;

/// The most characters of the task that name a run and its branch.
const SLUG: usize = 26;
const MOST_NAMED: usize = 40;

pub struct RunRequest {
    pub request: Request,
    pub overrides: Overrides,
    pub base: Option<String>,
    pub attachments: Vec<PathBuf>,
    pub yes: bool,
    pub no_sandbox: bool,
    pub pull_requests: Option<PullRequests>,
}

pub(crate) enum Handover {
    Branch,
    /// The hand-over's gates run, and the work stays under a ref.
    Ref,
    /// The run ends with its last step.
    Nothing,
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
    /// The content of each of the plan's attachments.
    pub attached: Vec<Vec<u8>>,
    pub(crate) handover: Handover,
    /// With the commit that they were read from.
    belongings: (String, Belongings),
    home: Home,
    repository: Repository,
    yes: bool,
    pull_requests: Option<PullRequests>,
}

pub fn prepare(home: &Home, repository: &Repository, places: &Places, asked: RunRequest) -> Result<Prepared> {
    require_outside(home, repository)?;
    let config = Config::load(places)?;
    trust::require(home, repository, &config)?;
    let mut catalog = Catalog::load(places);
    let env: Vec<_> = std::env::vars_os().collect();
    secrets::learn(repository, &Given { copy: config.copied(), readable: config.readable() }, &env);
    let (attachments, attached): (Vec<_>, _) =
        crate::attachments::read(&asked.attachments, repository.root())?.into_iter().unzip();
    let aside = crate::attachments::not_for_the_work(&asked.attachments, repository.root());
    let start = std::thread::scope(|scope| {
        // The start's files are listed from these. A failure is met again then.
        scope.spawn(|| {
            repository
                .find(asked.base.as_deref().unwrap_or("HEAD"))?
                .map(|it| repository.listing(&it))
                .transpose()
        });
        repository.start_without(asked.base.as_deref(), &aside)
    })?;

    let mut detected = Detected::default();
    // Each of the two goes through all of the project's files.
    let belongings = std::thread::scope(|scope| {
        let belongings = scope.spawn(|| trust::belongings(home, repository, &start.commit));
        if config.checks().is_none() || config.setup().is_none() {
            (detected.checks, detected.setup) = detect_commands(repository, &start.commit)?;
        }
        belongings.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    let lookup =
        config.checks().is_none().then(|| Lookup::new(home, repository, &start.commit, &mut detected));
    let lookup = lookup.transpose()?;
    if config.backend().is_none() {
        detected.backend = Backend::first_on_path(&env).map(|backend| backend.name().to_owned());
    }
    let known = known_backends();
    // A workflow that has no roles needs no agent program, and only its plan can tell.
    let with_backend = config.settings(detected.clone(), &asked.overrides, known);
    detected.backend = detected.backend.or(known.first().map(|&name| name.into()));
    let settings = config.settings(detected, &asked.overrides, known)?;
    settings.cluster.as_ref().map(crate::cluster::open).transpose()?;
    crate::perform::require_hosts(&settings.sandbox.network)?;
    let restored = belongings.restore_built_ins(&mut catalog, &config, &settings);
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
    let mut request = asked.request;
    let redacted = secrets::take_out([&mut request.task].into_iter().chain(request.set.values_mut()));
    let mut plan = gatecrew_plan::compile(request, &context)?;
    let here = std::env::current_dir().unwrap_or_default();
    plan.folder = here
        .strip_prefix(repository.root())
        .map(|folder| folder.to_string_lossy().into())
        .unwrap_or_default();

    plan.attachments = attachments;
    if !plan.roles.is_empty() {
        with_backend?;
    }
    let mut notes: Vec<String> = catalog.warnings().iter().map(ToString::to_string).collect();
    notes.extend(belongings.notes(&plan, restored));
    notes.extend(redacted.into_iter().chain(left_out(&start.left_out)));
    if let Some(mut lookup) = lookup {
        if !plan.roles.is_empty() {
            lookup.add_finder(catalog, config);
        }
        notes.extend(lookup.notes());
        plan.detection = Detection { detected_setup: config.setup().is_none(), ..lookup.detection };
    } else {
        plan.detection = with_tree(repository, &start.commit, tests_of)?;
    }
    for name in backends_of(&plan) {
        require_backend(&plan.settings, name, repository)?;
    }
    trust::require_vendors(home, repository, places, &plan, asked.overrides.backend.as_deref())?;
    let hooks = repository.commit_hooks()?;
    if !hooks.is_empty() {
        let hooks = hooks.join(", ");
        notes.push(format!(
            "Your commit hooks ({hooks}) are not run: they would run agents' code outside the sandbox."
        ));
    }
    let belongings = (start.commit.clone(), belongings);
    let start = repository.start_including(start, &plan.workflow.include)?;
    notes.extend(marked(&start.marked));
    let mechanism = mechanism(!asked.no_sandbox)?;
    require_blindness(&plan, mechanism)?;
    if asked.pull_requests.is_some() {
        crate::tracker::require_forge(&plan.settings.tracker, repository, start.uncommitted)?;
    }
    crate::tracker::require_issue(&mut plan, repository)?;
    Ok(Prepared {
        plan,
        notes,
        mechanism,
        start,
        since: None,
        attached,
        handover: Handover::Branch,
        belongings,
        home: home.clone(),
        repository: repository.clone(),
        yes: asked.yes,
        pull_requests: asked.pull_requests,
    })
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
            attached,
            handover,
            belongings: (read_from, belongings),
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
        attached.iter().try_for_each(|content| Blobs(home.blobs(&id)).put(content).map(drop))?;
        repository.save(&format!("refs/gatecrew/{id}/base"), &start.commit)?;
        let kind = match handover {
            Handover::Branch => RunKind::Branch {
                name: repository.create_branch(&format!("gatecrew/{slug}"), &start.commit)?,
            },
            Handover::Ref => {
                let name = format!("refs/gatecrew/{id}/head");
                repository.save(&name, &start.commit).map(|()| RunKind::Ref { name })?
            }
            Handover::Nothing => RunKind::Judge,
        };
        let origin = Origin {
            root: repository.root().to_owned(),
            branch: start.branch,
            under_uncommitted: start.uncommitted.then_some(start.head),
            sandbox: mechanism.map(|mechanism| mechanism.to_string()),
        };
        let at = Snapshot { commit: start.commit, tree: start.tree.into() };
        let (head, base) = (since.is_some().then(|| at.clone()), since.unwrap_or(at));
        let belongings = (read_from == base.commit).then_some(belongings);
        let start = Start { plan: Arc::new(plan), base, head, kind, yes, pull_requests };
        let mut driver = Driver::start(&home, repository, mechanism, &id, origin, start)?;
        driver.belongings = belongings;
        notes.into_iter().try_for_each(|note| driver.note(note))?;
        Ok(driver)
    }
}

/// The first of `files`, each with its reason. `None` if there are none.
fn listed(files: &[LeftOut]) -> Option<String> {
    let named =
        files.iter().take(MOST_NAMED).map(|it| format!("{} ({})", it.path.display(), it.why.reason()));
    let more = (files.len() > MOST_NAMED).then(|| format!("and {} more", files.len() - MOST_NAMED));
    (!files.is_empty()).then(|| gatecrew_process::redact(&named.chain(more).collect::<Vec<_>>().join(", ")))
}

/// A note on the user's untracked files that the run doesn't start from.
fn left_out(files: &[LeftOut]) -> Option<String> {
    Some(format!(
        "These untracked files are not part of the run: {}. To commit one anyway, `git add` it. If the checks need \
         one, list it under [workspace] copy.",
        listed(files)?
    ))
}

fn marked(files: &[LeftOut]) -> Option<String> {
    Some(format!(
        "The run's copies of these files have a mark in the place of a secret: {}. Your own are unchanged.",
        listed(files)?
    ))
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
