//! Performs a call: a workspace, a prompt, one start of a backend, and its files and report saved.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gatecrew_agents::{self as agents, Activity, Backend, Reply, Request};
use gatecrew_error::{At, Error, Result};
use gatecrew_journal::{Content, flat};
use gatecrew_plan::{Access, Role};
use gatecrew_process::{Deadlines, redact};
use gatecrew_protocol::{Call, Called, Conversation, Ending, Subject, Tree};
use gatecrew_report::{Status, Usage, shorten};
use gatecrew_views::words::{fenced, one_line};
use gatecrew_workspace::{Purpose, Workspace};

use super::evidence::EvidenceFolder;
use super::lease::{Lease, Setup, work};
use super::prompt::{self, Prompt};
use super::reading::SAID;
use super::shown::Shown;
use super::{EffectContext, Fault, Performer};

/// How long a program may live on after giving its result.
const GRACE: Duration = Duration::from_secs(5);
/// The most lines of one call's activity that are journalled. The raw stream has them all.
const ACTIVITY: usize = 2000;
/// The most files that are named of those that a reader changed.
const DISCARDED: usize = 100;

impl Performer {
    pub(super) fn call(&self, context: &EffectContext, call: &Call) -> Result<Called, Fault> {
        let (writes, saved) = (call.access == Access::Write, self.ref_for(&context.key));
        let tree = &call.start.tree;
        let fatal = |error: gatecrew_workspace::Error| Fault::Fatal(error.into());
        if let Some(receipt) = &context.abandoned {
            let salvaged = if writes { self.pool.salvage(&saved).map_err(fatal)? } else { None };
            // A report counts only with the files that it is about.
            let called = receipt
                .clone()
                .filter(|_| !writes || salvaged.is_some())
                .unwrap_or_else(|| cut_short(tree, None));
            let work = salvaged.map(|salvaged| self.rejoined(context, call, work(salvaged), &saved));
            return Ok(Called { work: work.transpose().map_err(Fault::Fatal)?, ..called });
        }
        let (whole, shown) = (call, self.shown(call)?);
        let (call, commit) = (&shown.call, &shown.commit);
        agents::warm_up();
        // Agent files that are written as commit gates look for the change there.
        let wants_it_staged =
            |role: &Role| ["diff --cached", "diff --staged"].iter().any(|it| role.instructions.contains(it));
        let is_staged = matches!(call.subject, Some(Subject::Change { .. }))
            && self.plan.role(&call.role).is_some_and(wants_it_staged);
        let is_plain_reader = !writes && !is_staged && call.blindfold.is_none();
        let ready = self.lease_ready_reader(context, commit).filter(|_| is_plain_reader);
        let mut lease = ready.map_or_else(|| self.lease_for_call(context, &shown), Ok)?;
        if is_staged {
            lease.workspace.show_as_staged(&call.base)?;
        }
        let mut prompt = Prompt::new(self, &context.key, call);
        prompt.compose(call.conversation.is_some(), shown.has_base_instructions)?;
        match lease.set_up(self.setup(call.setup.as_deref()))? {
            Setup::Ready => {
                lease.services.described().into_iter().for_each(|text| prompt.add("Services", &text))
            }
            Setup::Interrupted => return Ok(cut_short(tree, None)),
            Setup::Failed(failed) if writes && *commit == self.base && is_first_try(context, call) => {
                let why = format!(
                    "{} fails before any change, so no check could run: `{}`\n{}\n\
                     Mend it and resume. If the task is to mend it, just resume.",
                    self.plan.settings.preparer(&failed.command),
                    failed.command,
                    failed.excerpt
                );
                let (ending, obstacles) = (Ending::Refused(why), failed.obstacles);
                return Ok(Called { ending, obstacles, ..cut_short(tree, None) });
            }
            Setup::Failed(failed) => {
                prompt.add(
                    "Setup failed here",
                    &fenced("text", &format!("$ {}\n{}", failed.command, failed.excerpt)),
                );
            }
        }
        self.place_instructions(call, &mut lease)?;
        let notes = self.lend_notes(call, &mut lease.workspace)?;
        self.explain_command(call, &mut prompt)?;
        self.attach(call, &lease.workspace, &mut prompt)?;
        let role = self
            .plan
            .role(&call.role)
            .ok_or_else(|| Error::bug(format!("the plan has no role {}", call.role)))?;
        let backend = crate::backends::backend(&self.plan.settings, &call.backend);
        let mut request = self.request(context, call, role, &backend, &lease, prompt)?;
        let _base = self.part_from_work(context, (whole, &backend), &mut request)?;
        request.relocate();
        let converse = |workspace: &Workspace| {
            let converse = |request| self.converse(context, whole, &backend, workspace, request);
            self.while_trying_servers(context, workspace, request, converse).map_err(Fault::Fatal)
        };
        if !writes {
            // Several reviewers of one gate would all build the same, and few of them run tests.
            let is_first = self.building_reader.try_lock();
            let build = is_first.as_ref().ok().and_then(|_| lease.build_meanwhile(context, 0));
            let called = self.while_warming(context, whole, || converse(&lease.workspace))?;
            drop((build, is_first));
            // What the call has said is paid for, and counts even if its workspace can't be read.
            let discarded =
                call.is_an_authors().then(|| self.changed_in(&mut lease, commit).unwrap_or_default());
            return Ok(Called { discarded: discarded.unwrap_or_default(), ..called });
        }
        lease.workspace.begin(&saved)?;
        self.while_warming(context, whole, || {
            let build = lease.build_meanwhile(context, 0);
            let mut called = converse(&lease.workspace)?;
            drop(build);
            // What the call has said is paid for, and counts even if these can't be read.
            called
                .evidence
                .extend(self.keep_notes(context, call, &lease.workspace, &notes).unwrap_or_default());
            called.evidence.extend(self.take_pictures(call, &mut lease.workspace).unwrap_or_default());
            context.tell(Content::Receipt { key: context.key.clone(), called: Box::new(called.clone()) });
            let work = work(lease.save().map_err(fatal)?);
            self.note_unkept(context, &shown, &work).map_err(Fault::Fatal)?;
            called.work = Some(self.rejoined(context, whole, work, &saved).map_err(Fault::Fatal)?);
            Ok(called)
        })
    }

    /// The writers of one task take turns, so they share a warm workspace.
    pub(super) fn lease_for_call<'a>(
        &'a self,
        context: &'a EffectContext,
        shown: &Shown,
    ) -> Result<Lease<'a>> {
        let Shown { call, commit, .. } = shown;
        match call.access {
            _ if call.blindfold.is_some() => self.blind_lease(context, shown),
            Access::Write if call.subject.is_some() => {
                self.lease(context, Purpose::Write, commit, &call.participant.to_string())
            }
            Access::Write => {
                // Under a new name, nothing that a rewound attempt left in ignored files is kept for it.
                let rewound = if call.rewinds > 0 { format!("/w{}", call.rewinds) } else { String::new() };
                let candidate = call.candidate.map(|number| format!("/c{number}")).unwrap_or_default();
                let holder = writers(call.task.as_ref().map(|task| task.id.as_str())) + &candidate + &rewound;
                self.lease(context, Purpose::Write, commit, &holder)
            }
            Access::Read => self.lease(context, Purpose::Read, commit, &call.participant.to_string()),
        }
    }

    /// The first of the files that have changed in a workspace since it held `commit`.
    fn changed_in(&self, lease: &mut Lease, commit: &str) -> Result<Vec<String>> {
        let changes = self.repository.changes(commit, &lease.workspace.snapshot()?.commit)?;
        Ok(changes.iter().take(DISCARDED).map(|change| redact(&change.path.to_string_lossy())).collect())
    }

    pub(super) fn request(
        &self,
        context: &EffectContext,
        call: &Call,
        role: &Role,
        backend: &Backend,
        lease: &Lease,
        prompt: Prompt,
    ) -> Result<Request> {
        let (workspace, settings, role) = (&lease.workspace, &self.plan.settings, &*role.on_rung(call.rung));
        let state = self.home.programs().join(&self.run).join(flat(&call.speaker().to_string()));
        let mut request =
            Request::new(redact(&prompt.text()), workspace.path().into(), workspace.tmp().into(), state);
        let (equipment, project) = self.equip(context, call, (role, backend), lease)?;
        (request.equipment, request.instructions) = (equipment, prompt::instructions(role, call, &project));
        request.access =
            if call.access == Access::Write { agents::Access::Write } else { agents::Access::Read };
        request.files.clone_from(&prompt.files);
        request.attachments.clone_from(&prompt.attachments);
        request.tools.clone_from(&role.tools);
        request.denied_tools.clone_from(&role.denied_tools);
        let served = role.model.iter().chain(&role.model_alternatives).find(|model| backend.serves(model));
        request.model = served.filter(|model| !model.eq_ignore_ascii_case("inherit")).cloned();
        let first = role.model_alternatives.first().filter(|_| served != role.model.as_ref());
        if let Some(model) = first.or(role.model.as_ref()).filter(|model| served != Some(model)) {
            context.note(unserved(backend, model, &call.role, request.model.as_deref()));
        }
        let commanded =
            if call.does_the_work() { self.belongings()?.model_of_command(&self.plan.task) } else { None };
        match commanded.filter(|model| !model.eq_ignore_ascii_case("inherit")) {
            Some(model) if request.model.is_none() && backend.serves(&model) => request.model = Some(model),
            Some(model) if request.model.as_ref() != Some(&model) => context.note(format!(
                "The task's command asks for the model {model}, and {} gets {}.",
                call.role,
                request.model.as_deref().unwrap_or("its backend's default")
            )),
            _ => {}
        }
        let handle = call
            .conversation
            .as_ref()
            .map(|conversation| serde_json::from_value(conversation.handle.clone()));
        request.conversation = handle.transpose()?;
        request.budget_usd = call.budget_usd;
        request.effort = role.effort.map(|effort| effort.to_string());
        request.deadlines = Deadlines {
            total: settings.limits.call_timeout,
            idle: Some(settings.limits.idle_timeout),
            grace: GRACE,
        };
        request.stop = context.stop.clone();
        request.log = Some(self.detail(&context.key, "stream.log"));

        let brief = workspace.tmp().join("brief.json");
        fs::write(&brief, prompt.brief(&request).to_string()).at(&brief)?;
        let kept = self.detail(&context.key, "prompt.md");
        fs::write(&kept, format!("{}\n\n{}", request.instructions, request.prompt)).at(&kept)?;
        request.env = self.sandbox.env(&self.run, workspace)?;
        request.env.extend(self.sandbox.login(backend, request.model.as_deref()));
        request
            .env
            .extend([("GATECREW_ROLE".into(), (&call.role).into()), ("GATECREW_BRIEF".into(), brief.into())]);
        request.users_env = Some(self.sandbox.users.clone());
        request.confinement = self.sandbox.confinement(workspace, Some(backend))?;
        let own_hosts = backend.hosts(&request, &self.belongings()?.local_settings());
        if let Some(confinement) = &mut request.confinement {
            let table = settings.backends.get(&call.backend);
            confinement.writable.extend(table.into_iter().flat_map(|it| &it.writable).map(PathBuf::from));
            confinement.readable.extend(prompt.files.into_iter().chain(lease.services.logs()));
            confinement.readable.extend(request.equipment.borrowed.iter().cloned());
            // The backend may be a script that lies in the checkout.
            let closed = self.sandbox.closed(workspace).unwrap_or_default();
            let closed = closed.iter().map(PathBuf::as_path);
            let is_closed = |word: &PathBuf| {
                word.is_file()
                    && closed.clone().chain([self.repository.root()]).any(|it| word.starts_with(it))
            };
            confinement
                .readable
                .extend(table.into_iter().flat_map(|it| &it.command).map(PathBuf::from).filter(is_closed));
            confinement.network =
                self.sandbox.hosts().map(|hosts| hosts.for_call(move |host| own_hosts.allows(host)));
        }
        Ok(request)
    }

    fn converse(
        &self,
        context: &EffectContext,
        call: &Call,
        backend: &Backend,
        workspace: &Workspace,
        mut request: Request,
    ) -> Result<Called> {
        let conversation = |handle: agents::Conversation| {
            Some(Conversation { backend: call.backend.clone(), handle: serde_json::to_value(handle).ok()? })
        };
        let (tree, evidence) = (&call.start.tree, EvidenceFolder::empty(workspace)?);
        request.env.extend(evidence.variables());
        let told = format!("{}\n\n{}", request.instructions, request.prompt);
        let (mut model, env, confinement) =
            (request.model.clone(), request.env.clone(), request.confinement.clone());
        let scene = (&env[..], confinement.as_ref());
        let folder = format!("{}/", request.cwd.display());
        let mut lines = 0..ACTIVITY;
        let Reply { ending, usage, conversation: handle } = agents::call(backend, request, &mut |activity| {
            let text = match activity {
                Activity::Opened(handle) => {
                    let called = Box::new(cut_short(tree, conversation(handle)));
                    return context.tell(Content::Receipt { key: context.key.clone(), called });
                }
                // The call's ending tells what its report says.
                Activity::Said(text) if text.contains("```json") => return,
                Activity::Said(text) => text.split("```").next().unwrap_or_default().to_owned(),
                Activity::Tool { name, detail } => format!("{name} {}", detail.replace(&folder, "")),
                Activity::ModelRefused(wanted) => {
                    model = None;
                    return context.note(unserved(backend, &wanted, &call.role, None));
                }
                Activity::Withheld(note) => {
                    return context.note(one_line(&redact(&note).replace(&folder, ""), 300));
                }
                Activity::Complained(said) => return drop(self.obstacles(context, workspace, &said, scene)),
                Activity::Retrying(why) => format!("retrying: {why}"),
            };
            if !text.trim().is_empty() && lines.next().is_some() {
                context.activity(one_line(&redact(&text), 200));
            }
        });
        let mut called = Called { usage, model, ..cut_short(tree, handle.and_then(conversation)) };
        called.evidence = evidence.keep(context, &self.blobs)?;
        called.ending = match ending {
            agents::Ending::Message(message) => {
                // A program may have sent a secret in pieces, which only now stand together.
                let message = redact(&message);
                let mut ending = self.read(call, workspace, (&told, &message), &mut called)?;
                if let Ending::Reported { report, .. } = &mut ending {
                    // If git has lost what the reviewer last saw, all of it is new.
                    let _ = self.mark_seen_lines(call, &mut report.findings);
                }
                // An agent that the sandbox holds up says so in its report, and its program exits well.
                if let Ending::Reported { report, .. } = &ending
                    && report.status != Status::Done
                {
                    self.obstacles(context, workspace, &format!("{}\n{message}", report.summary), scene);
                }
                ending
            }
            agents::Ending::Failed(why) => {
                let obstacles = self.obstacles(context, workspace, &why, scene);
                Ending::Failed(
                    [shorten(&why, SAID)]
                        .into_iter()
                        .chain(obstacles.iter().map(ToString::to_string))
                        .collect::<Vec<_>>()
                        .join("\n"),
                )
            }
            agents::Ending::Quota { resets_at, message } => {
                Ending::Quota { resets_at, message: one_line(&message, 300) }
            }
            agents::Ending::Login(why) => {
                let (name, why, hint) = (backend.name(), one_line(&why, 300), backend.login_hint());
                Ending::Refused(format!("The login for {name} was refused: {why}\n{hint}"))
            }
            agents::Ending::NotInstalled(why) => Ending::Refused(why),
            agents::Ending::ConversationLost => Ending::ConversationLost,
            agents::Ending::OverBudget => Ending::OverBudget,
            agents::Ending::Interrupted => Ending::Interrupted,
        };
        Ok(called)
    }
}

pub(super) fn writers(task: Option<&str>) -> String {
    format!("writers/{}", task.unwrap_or_default())
}

fn unserved(backend: &Backend, model: &str, role: &str, instead: Option<&str>) -> String {
    let (name, instead) = (backend.name(), instead.unwrap_or("its default"));
    format!("{name} can't serve the model {model}, so {role} gets {instead}.")
}

fn is_first_try(context: &EffectContext, call: &Call) -> bool {
    (call.round, call.attempt, context.key.retry) == (1, 1, 0)
}

fn cut_short(tree: &Tree, conversation: Option<Conversation>) -> Called {
    Called {
        tree: tree.clone(),
        discarded: Vec::new(),
        obstacles: Vec::new(),
        evidence: Vec::new(),
        ending: Ending::Interrupted,
        message: None,
        work: None,
        usage: Usage::default(),
        model: None,
        conversation,
    }
}
