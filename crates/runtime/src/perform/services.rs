//! The project's `[services]`, which run beside the calls and checks of one lease.

use std::path::PathBuf;

use gatecrew_error::{At, Result};
use gatecrew_plan::Service;
use gatecrew_process::{self as process, Capture, Exit, NotReady, Ready};
use gatecrew_protocol::CheckResult;
use gatecrew_views::words::duration;
use gatecrew_workspace::Workspace;

use super::lease::{Setup, shell_job};
use super::{EffectContext, Performer};

/// How much of a service's output is shown when it fails. Its log has all of it.
const SHOWN: usize = 4 << 10;
const EVIDENCE: &str = "Save screenshots, console logs and other proof of what you saw in the folder $GATECREW_EVIDENCE, which \
                        the user gets. A browser tool's files go there if you give them no name.";

/// Dropping it ends the services, the last started first.
#[derive(Default)]
pub(super) struct Services(Vec<Running>);

struct Running {
    name: String,
    variable: String,
    port: u16,
    log: PathBuf,
    process: process::Service,
}

impl Services {
    /// Starts each service once the one before it is ready. If one fails, none is left running.
    pub fn start(
        &mut self,
        performer: &Performer,
        context: &EffectContext,
        workspace: &Workspace,
    ) -> Result<Setup> {
        for service in &performer.plan.settings.services {
            let started = self.start_one(performer, context, workspace, service)?;
            if !matches!(started, Setup::Ready) {
                *self = Self::default();
                return Ok(started);
            }
        }
        Ok(Setup::Ready)
    }

    fn start_one(
        &mut self,
        performer: &Performer,
        context: &EffectContext,
        workspace: &Workspace,
        service: &Service,
    ) -> Result<Setup> {
        let Service { name, run, timeout, .. } = service;
        let (variable, Performer { sandbox, plan, .. }) = (service.variable(), performer);
        let port = workspace.named_port(&variable).unwrap_or_default();
        let job = |command: &str| -> Result<_> {
            let mut job = shell_job(sandbox, &plan.settings, &performer.run, workspace, &["-c", command])?;
            performer.watch(&mut job, workspace, command);
            job.env.push(("PORT".into(), port.to_string().into()));
            (job.deadlines, job.stop) = (Default::default(), context.stop.clone());
            Ok(job)
        };
        let ready = service.ready.as_deref().map(job).transpose()?;
        let (ready, job) = (ready.map_or(Ready::Port(port), |job| Ready::When(job.into())), job(run)?);

        context.activity(format!("service {name}: {run}"));
        let log = performer.detail(&context.key, &format!("service-{name}.log"));
        // An interrupted try may have left a file here that is also a blob.
        let _ = std::fs::remove_file(&log);
        let mut process =
            process::Service::start(job.clone(), Capture::new(0, SHOWN).logged(&log).at(&log)?)?;
        let why = match process.wait(&ready, *timeout)? {
            Ok(()) => {
                self.0.push(Running { name: name.clone(), variable, port, log, process });
                return Ok(Setup::Ready);
            }
            Err(NotReady::Stopped) => return Ok(Setup::Interrupted),
            Err(NotReady::Ended(Exit::Code(0))) => {
                format!(
                    "The service {name} ended before it was ready. Its command must stay in the foreground."
                )
            }
            Err(NotReady::Ended(exit)) => format!("The service {name} {} before it was ready.", ended(exit)),
            Err(NotReady::TimedOut(said)) => {
                let sign = service.ready.as_ref().map_or_else(
                    || format!("nothing listened on $PORT, which was {port}"),
                    |ready| format!("`{ready}` kept failing"),
                );
                let waited = duration(i64::try_from(timeout.as_millis()).unwrap_or(i64::MAX));
                format!("{said}The service {name} was not ready within its timeout of {waited}: {sign}.")
            }
        };
        let output = process.output();
        drop(process);
        let mut result = CheckResult {
            name: "setup".into(),
            command: run.clone(),
            tree: performer.repository.tree_of(workspace.commit())?.into(),
            failures: vec![format!("service {name}")],
            log: Some(performer.blobs.link(&log)?),
            excerpt: format!("{}\n{why}", output.trim_end()).trim_start().to_owned(),
            ..CheckResult::default()
        };
        performer.add_obstacles(context, workspace, &job, &output, &mut result)?;
        Ok(Setup::Failed(result.into()))
    }

    /// What to add to a red result about the services that have ended by themselves.
    pub fn lost(&mut self) -> Vec<String> {
        let lost = |Running { name, process, .. }: &mut Running| {
            let exit = process.exit().ok()??;
            Some(format!("\nThe service {name} {} meanwhile:\n{}", ended(exit), process.output().trim_end()))
        };
        self.0.iter_mut().filter_map(lost).collect()
    }

    pub fn are_running(&self) -> bool {
        !self.0.is_empty()
    }

    /// Each service's name and port.
    pub fn ports(&self) -> Vec<(String, u16)> {
        self.0.iter().map(|running| (running.name.clone(), running.port)).collect()
    }

    pub fn logs(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(|running| running.log.clone())
    }

    /// For an agent's prompt. `None` if there are no services.
    pub fn described(&self) -> Option<String> {
        let line = |Running { name, variable, log, port, .. }: &Running| {
            format!(
                "- {name} is at 127.0.0.1:{port}, and ${variable} holds that port. Its log is {}.\n",
                log.display()
            )
        };
        let lines: String = self.0.iter().map(line).collect();
        (!lines.is_empty()).then(|| {
            format!(
                "These were started for this workspace alone. Checks get their own.\n\n{lines}\n{EVIDENCE}"
            )
        })
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        self.0.drain(..).rev().for_each(drop);
    }
}

fn ended(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exited with status {code}"),
        Exit::Signal(signal) => format!("was ended by signal {signal}"),
        _ => "was stopped".into(),
    }
}
