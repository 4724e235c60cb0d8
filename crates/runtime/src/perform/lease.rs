//! A leased workspace, made ready for work, and the project's commands that run in it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use gatecrew_error::{At, Result};
use gatecrew_plan::Settings;
use gatecrew_process::{Capture, Deadlines, Exit, Flow, Job, Stream, redact};
use gatecrew_project::keeping_packages;
use gatecrew_protocol::{CheckResult, Work};
use gatecrew_views::words::duration;
use gatecrew_workspace::{Purpose, Snapshot, Workspace};

use super::output::Shown;
use super::overflow::Overflow;
use super::reports::Reports;
use super::services::Services;
use super::shared_packages::Sharing;
use super::{EffectContext, Performer, Sandbox, Teardown};

/// How much of a command's standard output a later step can be given.
const STDOUT: usize = 1 << 20;
/// How long a tentative check may take on the base. It may be waiting for a server that only CI has.
const LONGEST_TRIAL: Duration = Duration::from_mins(5);

pub(super) struct Lease<'a> {
    pub performer: &'a Performer,
    context: &'a EffectContext,
    /// Before the workspace, so that they have ended when it is given back.
    pub services: Services,
    pub workspace: Workspace,
    /// More folders that commands may write.
    pub writable: Vec<PathBuf>,
    /// The files that were copied from the checkout.
    pub copied: Vec<PathBuf>,
    /// What the check that is about to run is asked for.
    pub reports: Option<Reports>,
    /// How long a check may take, if that is less than the run's limit.
    pub patience: Option<Duration>,
    pub sharing: Sharing,
    /// How long the last [`install`](Self::install) took.
    pub installing: Duration,
}

/// A command that ran to its end.
pub(super) struct Ended {
    pub result: CheckResult,
    pub shown: Shown,
    pub stdout: String,
    /// The start and the end of both streams.
    output: String,
    job: Job,
}

pub(super) enum Setup {
    Ready,
    Failed(Box<CheckResult>),
    Interrupted,
}

impl Performer {
    pub(super) fn lease<'a>(
        &'a self,
        context: &'a EffectContext,
        purpose: Purpose,
        commit: &str,
        holder: &str,
    ) -> Result<Lease<'a>> {
        self.furnish(context, self.pool.lease(purpose, commit, &self.holder(holder))?)
    }

    /// A workspace for checks, which may mean waiting for a warm one. With `is_clean` it is as a new clone would be. `None`
    /// if the run was stopped meanwhile.
    pub(super) fn lease_for_checks<'a>(
        &'a self,
        context: &'a EffectContext,
        commit: &str,
        is_clean: bool,
    ) -> Result<Option<Lease<'a>>> {
        let leased = self.pool.lease_in_turn(commit, &self.holder("checks"), is_clean, &context.stop)?;
        let Some(workspace) = leased else { return Ok(None) };
        if is_clean {
            return self.made_clean(context, workspace);
        }
        Ok(Some(Lease { sharing: Sharing::Any, ..self.furnish(context, workspace)? }))
    }

    /// A clean one at once, for whoever holds another and would wait for ever.
    pub(super) fn lease_clean<'a>(
        &'a self,
        context: &'a EffectContext,
        commit: &str,
        holder: &str,
    ) -> Result<Option<Lease<'a>>> {
        self.made_clean(context, self.pool.lease_for_clean_pass(commit, &self.holder(holder))?)
    }

    pub(super) fn made_clean<'a>(
        &'a self,
        context: &'a EffectContext,
        mut workspace: Workspace,
    ) -> Result<Option<Lease<'a>>> {
        if workspace.has_had_setup() && self.plan.settings.workspace.teardown.is_some() {
            workspace.copy_in(&self.copy)?;
            if !self.tear_down(context, &mut workspace)? {
                return Ok(None);
            }
        }
        workspace.start_afresh(&self.package_store())?;
        self.furnish(context, workspace).map(Some)
    }

    /// Where this repository's checks keep the packages that they fetched on a base.
    pub(super) fn package_store(&self) -> PathBuf {
        self.home.checks_caches().join(self.repository.id())
    }

    fn furnish<'a>(&'a self, context: &'a EffectContext, mut workspace: Workspace) -> Result<Lease<'a>> {
        if workspace.purpose() == Purpose::Check {
            workspace.take_first_packages(&self.package_store())?;
        }
        // One that can't be removed now is met again later, and is no reason to fail.
        let _ =
            self.pool.trim(workspace.purpose(), |surplus| self.tear_down(context, surplus).unwrap_or(false));
        let copied =
            [workspace.copy_in(&self.copy)?, workspace.copy_named(self.sandbox.scrubbed())?].concat();
        self.sandbox.learn_secrets(&self.copy);
        for service in &self.plan.settings.services {
            workspace.name_port(&service.variable())?;
        }
        Ok(Lease::new(self, context, workspace, copied))
    }

    /// What the result of `setup` at `commit` is known to depend on.
    pub(super) fn fingerprint(&self, setup: &str, commit: &str) -> Result<String> {
        Ok(self.manifests.fingerprint(&self.repository, setup, commit)? + &self.sandbox.setting())
    }

    fn tear_down(&self, context: &EffectContext, workspace: &mut Workspace) -> Result<bool> {
        Teardown { sandbox: &self.sandbox, settings: &self.plan.settings, run: &self.run, stop: &self.stop }
            .run(workspace, |note| context.note(note))
    }
}

impl<'a> Lease<'a> {
    pub fn new(
        performer: &'a Performer,
        context: &'a EffectContext,
        workspace: Workspace,
        copied: Vec<PathBuf>,
    ) -> Self {
        Self {
            performer,
            context,
            services: Services::default(),
            workspace,
            writable: Vec::new(),
            copied,
            reports: None,
            patience: None,
            sharing: Sharing::None,
            installing: Duration::ZERO,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.context.stop.is_fired()
    }

    /// Runs `setup` if need be, and starts the services.
    pub fn set_up(&mut self, setup: Option<&str>) -> Result<Setup> {
        let installed = self.install(setup)?;
        self.start_services(installed)
    }

    /// Starts them if the workspace has been `installed` well, unless they are running.
    pub fn start_services(&mut self, installed: Setup) -> Result<Setup> {
        let Self { performer, context, services, workspace, .. } = self;
        if !matches!(installed, Setup::Ready)
            || services.are_running()
            || performer.plan.settings.services.is_empty()
        {
            return Ok(installed);
        }
        workspace.starting_services(|workspace| services.start(performer, context, workspace))?
    }

    /// Ends the services, which might still be writing, and saves the work.
    pub fn save(&mut self) -> gatecrew_workspace::Result<Snapshot> {
        self.services = Services::default();
        self.workspace.save()
    }

    /// Runs `setup` unless this workspace has had it, and nothing that it depends on has changed.
    pub fn install(&mut self, setup: Option<&str>) -> Result<Setup> {
        let began = Instant::now();
        self.unstack()?;
        let installed = setup.map_or(Ok(Setup::Ready), |setup| self.install_with(setup))?;
        if setup.is_some() && matches!(installed, Setup::Ready) {
            self.workspace.show_setup_edits()?;
        }
        self.installing = began.elapsed();
        // Only now, or setup would pass for their maker.
        self.borrow_crates().map(|()| installed)
    }

    fn install_with(&mut self, setup: &str) -> Result<Setup> {
        let fingerprint = self.performer.fingerprint(setup, self.workspace.commit())?;
        if self.workspace.note() == Some(&fingerprint) {
            return Ok(Setup::Ready);
        }
        let mut ended = self.learning(setup, |lease| lease.run_setup(setup, true))?;
        if ended.as_ref().is_some_and(|ended| !ended.result.passed) && self.workspace.has_borrowed_packages()
        {
            self.workspace.return_packages()?;
            ended = self.run_setup(setup, false)?;
        }
        if let Some(failed) = ended.as_ref().filter(|ended| !ended.result.passed)
            && let Some(confinement) = self.performer.sandbox.confinement(&self.workspace, None)?
            && self.workspace.copy_neighbours(&failed.output, &confinement)?
        {
            ended = self.run_setup(setup, false)?;
        }
        Ok(match ended {
            None => Setup::Interrupted,
            Some(ended) if !ended.result.passed => Setup::Failed(Box::new(ended.result)),
            Some(_) => {
                self.workspace.set_note(Some(&fingerprint))?;
                Setup::Ready
            }
        })
    }

    /// Does `run`, and again if the sandbox refused its `command` a host that has turned out to be the project's.
    pub fn learning(
        &mut self,
        command: &str,
        run: impl Fn(&mut Self) -> Result<Option<Ended>>,
    ) -> Result<Option<Ended>> {
        match run(self)? {
            Some(ended) if self.performer.has_learned_for(self.context, &ended.job, command)? => {
                self.workspace.restore()?;
                run(self)
            }
            ended => Ok(ended),
        }
    }

    fn run_setup(&mut self, setup: &str, may_borrow: bool) -> Result<Option<Ended>> {
        // A setup such as `createdb` fails while what it made last time is still there.
        if self.workspace.has_had_setup() && !self.performer.tear_down(self.context, &mut self.workspace)? {
            return Ok(None);
        }
        self.workspace.begin_setup()?;
        let shared = if may_borrow { self.shared_packages(setup)? } else { None };
        let has_packages = may_borrow && self.borrow_packages(setup, shared.as_ref())?;
        let (others, script) =
            (self.writable.len(), if has_packages { keeping_packages(setup) } else { setup.into() });
        if has_packages {
            self.context.activity("The packages are there already, so setup runs on top of them.".into());
        }
        self.writable.extend(self.workspace.copied_neighbours()?);
        let ended = self.run("setup", setup, &["-c", &script]);
        self.writable.truncate(others);
        self.workspace.mark_setup()?;
        match (ended?, shared.filter(|_| has_packages)) {
            (Some(ended), Some(shared)) if ended.result.passed && !self.workspace.completes(&shared)? => {
                self.run_setup(setup, false)
            }
            (ended, _) => Ok(ended),
        }
    }

    /// Runs `sh` with `args`, showing it as `command`. `None` if the run was stopped meanwhile.
    pub fn run(&mut self, name: &str, command: &str, args: &[&str]) -> Result<Option<Ended>> {
        let Self { performer, context, workspace, .. } = &*self;
        let mut job =
            shell_job(&performer.sandbox, &performer.plan.settings, &performer.run, workspace, args)?;
        if let Some(confinement) = &mut job.confinement {
            confinement.writable.extend(self.writable.iter().cloned());
        }
        job.stop = context.stop.clone();
        let is_on_trial = performer.plan.detection.is_tentative(name) && workspace.commit() == performer.base;
        if is_on_trial {
            job.deadlines.total = job.deadlines.total.min(LONGEST_TRIAL);
        }
        if let Some(patience) = self.patience.filter(|_| self.reports.is_some()) {
            job.deadlines.total = job.deadlines.total.min(patience);
        }
        if workspace.is_setting_up() {
            job.env.extend(performer.sandbox.variables().for_installs());
        }
        let is_watched = performer.watch(&mut job, workspace, command);
        self.reports.iter().for_each(|reports| reports.ask(&mut job.env));

        context.activity(format!("{name}: {command}"));
        let log = performer.detail(&context.key, &format!("{name}.log"));
        // An interrupted try may have left a file here that is also a blob.
        let _ = std::fs::remove_file(&log);
        let mut all = Capture::new(16 << 10, 64 << 10).logged(&log).at(&log)?;
        let mut stdout = Capture::new(STDOUT / 2, STDOUT / 2);
        let (mut overflow, began) = (Overflow::of(&log), Instant::now());
        let mut keep = |stream: Stream, bytes: &[u8]| {
            all.push(bytes);
            overflow.push(bytes);
            if stream == Stream::Stdout {
                stdout.push(bytes);
            }
            Flow::Continue
        };
        let mut run = || gatecrew_process::run(job.clone(), &mut keep);
        let exit = match performer.sandbox.hosts().filter(|_| is_watched) {
            Some(hosts) => hosts.watching(command, run)?,
            None => run()?,
        };
        let millis = u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX);
        all.finish().at(&log)?;

        let ending = match exit {
            Exit::Stopped => return Ok(None),
            Exit::Code(code) => format!("It exited with status {code}."),
            Exit::Signal(signal) => format!("It was ended by signal {signal}."),
            _ if is_on_trial => format!("It was stopped after {}.", duration(millis.cast_signed())),
            _ => format!("It was stopped after {}, the call_timeout.", duration(millis.cast_signed())),
        };
        let mut result = CheckResult {
            name: name.to_owned(),
            command: command.to_owned(),
            tree: performer.repository.tree_of(workspace.commit())?.into(),
            passed: exit == Exit::Code(0),
            log: Some(performer.blobs.link(&log)?),
            millis,
            ..CheckResult::default()
        };
        let shown =
            performer.read_output(context, workspace, (&overflow, self.reports.as_ref()), &mut result)?;
        if self.reports.is_some() {
            performer.add_withheld(context, (&job, workspace.commit()), &all.text(), &shown, &mut result)?;
        }
        if !result.passed {
            result.excerpt = format!("{}\n{ending}", result.excerpt).trim_start().to_owned();
            performer.add_obstacles(context, workspace, &job, &all.text(), &mut result)?;
            result.excerpt.extend(self.services.lost());
        }
        Ok(Some(Ended { result, shown, stdout: stdout.text(), output: all.text(), job }))
    }
}

/// `sh` with `args`, confined to `workspace`, as every command of the project is run.
pub(super) fn shell_job(
    sandbox: &Sandbox,
    settings: &Settings,
    run: &str,
    workspace: &Workspace,
    args: &[&str],
) -> Result<Job> {
    let env = sandbox.env(run, workspace)?;
    let mut job = Job { env, ..Job::new("/bin/sh", workspace.path()) };
    job.args = args.iter().map(Into::into).collect();
    job.confinement = sandbox.confinement(workspace, None)?;
    job.deadlines = Deadlines { total: settings.limits.call_timeout, ..Deadlines::default() };
    Ok(job)
}

pub(super) fn work(snapshot: Snapshot) -> Work {
    let left_out =
        snapshot.left_out.iter().map(|left| (redact(&left.path.to_string_lossy()), left.why.to_string()));
    Work {
        left_out: left_out.collect(),
        ignored: Vec::new(),
        snapshot: gatecrew_protocol::Snapshot { commit: snapshot.commit, tree: snapshot.tree.into() },
    }
}
