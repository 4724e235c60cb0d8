//! Asks the user's package managers which hosts they download from.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use gatecrew_journal::write_whole;
use gatecrew_network::{Host, Network};
use gatecrew_process::{Confinement, Exit, Flow, Job, Mechanism, Stream, find_program};
use gatecrew_project::{Question, REGISTRY_QUESTIONS};

use super::hosts::read_hosts;

/// A program is waiting for its connection meanwhile.
const PATIENCE: Duration = Duration::from_secs(8);
/// How long an answer is kept.
const FRESH: Duration = Duration::from_secs(24 * 3600);

type Env = [(OsString, OsString)];

/// Answers are kept in `folder`. A package manager that can't answer adds nothing.
pub(super) fn registries(mechanism: Mechanism, env: &Env, folder: &Path) -> BTreeSet<Host> {
    let installed =
        REGISTRY_QUESTIONS.iter().filter(|it| find_program(it.program.as_ref(), env, folder).is_some());
    // A variable with a URL may be what chooses the registry.
    let choices: BTreeSet<_> =
        env.iter().flat_map(|(_, it)| Vec::from_iter(Host::in_urls(&it.to_string_lossy()))).collect();
    let choices = blake3::hash(format!("{choices:?}").as_bytes()).to_hex();
    let answer = |question: &Question| {
        let file = folder.join(format!("{}-{}", question.program, &choices[..16]));
        let age = file.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age < FRESH) {
            return read_hosts(&file);
        }
        let (hosts, is_whole) = ask(question, mechanism, env).unwrap_or_default();
        if is_whole && fs::create_dir_all(folder).is_ok() {
            let _ = write_whole(
                &file,
                hosts.iter().map(|host| format!("{host}\n")).collect::<String>().as_bytes(),
            );
        }
        hosts
    };
    thread::scope(|scope| {
        let asking: Vec<_> = installed.map(|question| scope.spawn(|| answer(question))).collect();
        asking.into_iter().flat_map(|asked| asked.join().unwrap_or_default()).collect()
    })
}

/// The hosts, and whether the script ended well.
fn ask(question: &Question, mechanism: Mechanism, env: &Env) -> Option<(BTreeSet<Host>, bool)> {
    let (folder, (sender, contacted)) = (tempfile::tempdir().ok()?, mpsc::channel());
    // The user's own program with fixed arguments needs no confining. Only the sandbox can see what it contacts.
    let mut confinement = Confinement::new(mechanism);
    confinement.writable = vec!["/".into(), folder.path().into()];
    confinement.network = Some(Network::watched(move |host| drop(sender.send(host.clone()))));
    let mut job = Job::new("/bin/sh", folder.path());
    job.args = vec!["-c".into(), question.script.into()];
    (job.env, job.confinement, job.deadlines.total) = (env.to_vec(), Some(confinement), PATIENCE);
    job.secrets = Default::default();
    let mut printed = Vec::new();
    let mut keep = |stream: Stream, bytes: &[u8]| {
        printed.extend(bytes.iter().filter(|_| stream == Stream::Stdout));
        Flow::Continue
    };
    let exit = gatecrew_process::run(job, &mut keep).ok()?;
    let hosts = Host::in_urls(&String::from_utf8_lossy(&printed)).chain(contacted.try_iter()).collect();
    Some((hosts, exit == Exit::Code(0)))
}
