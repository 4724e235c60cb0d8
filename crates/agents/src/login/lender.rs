//! Lends one call its login, and keeps the copy fresh for as long as the call runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use gatecrew_process::policy::secrets_in;
use gatecrew_process::{Job, Secrets, Stop};
use gatecrew_report::Usage;
use serde_json::Value;

use super::loan::{Content, Edit, Loan};
use super::{Login, User, read};
use crate::state::{parse_settings, put, replace};
use crate::{Activity, Backend, Ending, Reply, Request};

/// How often a running call's copy is brought up to date.
const INTERVAL: Duration = Duration::from_secs(15);
/// How often in a row a call starts again with another login without getting anywhere.
const RESTARTS: usize = 2;
const GO_ON: &str = "The connection to the model was lost and is back. Go on from where you were.";

type Files = BTreeMap<String, Vec<u8>>;

pub(crate) struct Lender {
    /// `None` for a program that gatecrew doesn't know.
    source: Option<Source>,
    /// The stand-in folder, once the login is lent there.
    folder: Option<PathBuf>,
    /// What the call started with. Nothing, if a helper failed.
    lent: Files,
    /// The tokens that those were made from.
    tokens: Vec<String>,
}

struct Source {
    login: &'static dyn Login,
    user: User,
}

/// Starts a call, and starts it again in the same conversation if its login was refused and there is another by now.
/// The program would do that for itself if it could renew.
pub(crate) fn again_if_renewed(
    backend: &Backend,
    mut request: Request,
    tell: &mut dyn FnMut(Activity),
    start: impl Fn(Request, &mut Lender, &mut dyn FnMut(Activity)) -> Reply,
) -> Reply {
    let (mut used, mut restarts) = (Usage::default(), 0);
    loop {
        let (mut lender, began, mut has_worked) = (Lender::new(backend, &request), Instant::now(), false);
        let mut reply = start(request.clone(), &mut lender, &mut |activity| {
            has_worked |= matches!(activity, Activity::Said(_) | Activity::Tool { .. });
            tell(activity);
        });
        request.budget_usd = request.budget_usd.map(|left| left - reply.usage.cost_usd.unwrap_or(0.0));
        used = sum(used, reply.usage);
        reply.usage = used;
        restarts = if has_worked { 1 } else { restarts + 1 };
        if !matches!(reply.ending, Ending::Login(_)) || restarts > RESTARTS {
            return reply;
        }
        let has_another = lender.has_another(&request.stop);
        if request.stop.is_fired() {
            return Reply { ending: Ending::Interrupted, ..reply };
        }
        if !has_another {
            return reply;
        }
        tell(Activity::Retrying("the login was renewed".to_owned()));
        request.deadlines.total = request.deadlines.total.saturating_sub(began.elapsed());
        if has_worked && reply.conversation.is_some() {
            (request.conversation, request.prompt) = (reply.conversation, GO_ON.to_owned());
        }
    }
}

fn sum(first: Usage, second: Usage) -> Usage {
    let add = |first: Option<u64>, second| first.into_iter().chain(second).reduce(u64::saturating_add);
    Usage {
        input: add(first.input, second.input),
        cached: add(first.cached, second.cached),
        output: add(first.output, second.output),
        cost_usd: first.cost_usd.into_iter().chain(second.cost_usd).reduce(|first, second| first + second),
    }
}

impl Lender {
    fn new(backend: &Backend, request: &Request) -> Self {
        let env = request.users_env.as_ref().unwrap_or(&request.env);
        let model = request.model.as_ref().and_then(|model| backend.model(model));
        let source = backend.program.zip(User::new(backend, env, model.as_deref()));
        let source = source.map(|(program, user)| Source { login: program.login(), user });
        Self { source, folder: None, lent: Files::new(), tokens: Vec::new() }
    }

    /// Has the login renewed if that is due, and lends it to a `job` that has a stand-in folder. Any other job uses
    /// the user's own.
    pub fn lend(&mut self, stand_in: Option<&Path>, job: &mut Job) -> Result<(), Ending> {
        let Some(source) = &self.source else { return Ok(()) };
        let failed = |error: io::Error| Ending::Failed(format!("could not set up the login: {error}"));
        let loan = source.fresh_loan(&job.stop).map_err(failed)?;
        let Some(folder) = stand_in else { return Ok(()) };
        self.folder = Some(folder.to_owned());
        self.tokens = loan.renewals.iter().map(|renewal| renewal.token.clone()).collect();
        self.lent = source.files(&loan, folder, None, &job.stop).map_err(Ending::Login)?;
        job.secrets = Secrets::known();
        // A login that an agent left there could be another account's.
        for name in source.login.stores().iter().filter(|_| !source.login.store_has_settings()) {
            remove(&folder.join(name)).map_err(failed)?;
        }
        self.lent.iter().try_for_each(|(name, bytes)| write(&folder.join(name), bytes)).map_err(failed)?;
        loan.edits.iter().try_for_each(|edit| apply(edit, folder)).map_err(failed)?;
        job.env.extend(loan.pointers.iter().map(|(name, file)| (name.into(), folder.join(file).into())));
        if let Some(confinement) = &mut job.confinement {
            confinement.hidden.extend(source.login.stores().iter().map(|name| source.user.folder.join(name)));
            confinement.readable.extend(loan.readable);
        }
        Ok(())
    }

    /// Runs the call. Meanwhile its copy follows the user's login, which is renewed before it expires.
    pub fn while_running<T>(&self, call: impl FnOnce() -> T) -> T {
        let (Some(source), Some(folder)) = (&self.source, &self.folder) else { return call() };
        let over = Over(Stop::new());
        let stop = over.0.clone();
        thread::scope(|scope| {
            let _over = over;
            scope.spawn(|| {
                let mut lent = self.lent.clone();
                while stop.sleep(INTERVAL) {
                    // If this fails, the copy may be good for a while yet.
                    let loan = source.fresh_loan(&stop).ok();
                    let Some(files) = loan.and_then(|loan| source.files(&loan, folder, None, &stop).ok())
                    else {
                        continue;
                    };
                    for (name, bytes) in files {
                        let is_new = self.lent.contains_key(&name) && lent.get(&name) != Some(&bytes);
                        if is_new && write(&folder.join(&name), &bytes).is_ok() {
                            lent.insert(name, bytes);
                        }
                    }
                }
            });
            call()
        })
    }

    /// Whether there is another login than the one that was just refused, after a renewal if need be.
    fn has_another(&self, stop: &Stop) -> bool {
        let (Some(source), Some(folder)) = (&self.source, &self.folder) else { return false };
        let refused = Instant::now();
        let renewals = source.login.loan(&source.user).map(|loan| loan.renewals).unwrap_or_default();
        for renewal in renewals.iter().filter(|renewal| self.tokens.contains(&renewal.token)) {
            renewal.perform(&source.user.folder, true, || source.still_has(&renewal.token), stop);
        }
        let loan = source.login.loan(&source.user).ok();
        let files = loan.and_then(|loan| source.files(&loan, folder, Some(refused), stop).ok());
        files.is_some_and(|files| files != self.lent)
    }
}

/// No copy is left lying about.
impl Drop for Lender {
    fn drop(&mut self) {
        for file in self.folder.iter().flat_map(|folder| self.lent.keys().map(|name| folder.join(name))) {
            remove(&file).ok();
        }
    }
}

/// Fires when the call is over, even by a panic.
struct Over(Stop);

impl Drop for Over {
    fn drop(&mut self) {
        self.0.fire();
    }
}

impl Source {
    fn fresh_loan(&self, stop: &Stop) -> io::Result<Loan> {
        let loan = self.login.loan(&self.user)?;
        let due: Vec<_> = loan.renewals.iter().filter(|renewal| renewal.is_due()).collect();
        if due.is_empty() {
            return Ok(loan);
        }
        for renewal in due {
            renewal.perform(&self.user.folder, false, || self.still_has(&renewal.token), stop);
        }
        self.login.loan(&self.user)
    }

    fn still_has(&self, token: &str) -> bool {
        self.login
            .loan(&self.user)
            .is_ok_and(|loan| loan.renewals.iter().any(|renewal| renewal.token == token))
    }

    fn files(
        &self,
        loan: &Loan,
        folder: &Path,
        refused: Option<Instant>,
        stop: &Stop,
    ) -> Result<Files, String> {
        let bytes = |content: &Content| match content {
            Content::Bytes(bytes) => Ok(bytes.clone()),
            Content::Made(make) => Ok(make(folder).into_bytes()),
            Content::Printed(helper) => helper.print(&self.user, refused, stop),
        };
        let lent = |(name, content): &(String, Content)| {
            let bytes = bytes(content)?;
            let text = String::from_utf8_lossy(&bytes);
            let is_bare_key = matches!(content, Content::Printed(_)) && !text.trim_start().starts_with('{');
            let text = if is_bare_key { format!("key={text}") } else { text.into_owned() };
            Secrets::learn(secrets_in("a lent login", &text));
            Ok((name.clone(), bytes))
        };
        loan.files.iter().map(lent).collect()
    }
}

/// Takes away whatever is at a path that an agent controls.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes).or_else(|_| remove(path).and_then(|()| replace(path, bytes)))
}

/// The file is the one that the stand-in has just been given, before any agent could touch it.
fn apply(edit: &Edit, folder: &Path) -> io::Result<()> {
    let file = folder.join(edit.file);
    let (bytes, is_toml) = (read(&file)?.unwrap_or_default(), edit.file.ends_with(".toml"));
    let mut settings = match is_toml {
        true => toml::from_slice(&bytes).map_err(io::Error::other)?,
        false => parse_settings(&bytes, edit.file)?,
    };
    let keys: Vec<&str> = edit.keys.iter().map(String::as_str).collect();
    match ((edit.value)(folder), keys.split_last()) {
        (Value::Null, Some((last, way))) => {
            let holder = way.iter().try_fold(&mut settings, |holder: &mut Value, key| holder.get_mut(key));
            holder.and_then(Value::as_object_mut).map(|holder| holder.shift_remove(*last));
        }
        (value, _) => put(&mut settings, &keys, value),
    }
    let text =
        if is_toml { toml::to_string(&settings).map_err(io::Error::other)? } else { settings.to_string() };
    replace(&file, text.as_bytes())
}
