//! What is known about a lane's change without running it, and the claims that follow from that.

use std::collections::BTreeSet;
use std::rc::Rc;

use gatecrew_plan::{CodeProfile, Paths};
use gatecrew_protocol::{Claim, IgnoredFile, Inspect, Inspected, Job, Snapshot, Survey, UsersChange};
use gatecrew_report::headline;

use crate::lane::Lane;
use crate::run::ledger::About;

impl Lane {
    pub async fn inspect(&self) -> Rc<Inspected> {
        self.inspect_between(self.base(), self.head()).await
    }

    pub async fn inspect_between(&self, base: &Snapshot, at: &Snapshot) -> Rc<Inspected> {
        if base.tree == at.tree {
            return Rc::default();
        }
        let change = (base.tree.clone(), at.tree.clone());
        if let Some(known) = self.run.inspections().changes.get(&change) {
            return known.clone();
        }
        let inspect =
            Inspect { base: base.clone(), at: at.clone(), detect: self.run.checks().awaits_detection() };
        let inspected = Rc::new(self.run.perform(&self.place(Job::Inspect), inspect).await);
        self.run.inspections().changes.insert(change, inspected.clone());
        inspected
    }

    /// The base's files within `paths`, and its dependencies.
    pub async fn profile(&self, paths: &[String]) -> CodeProfile {
        let asked = (self.base().tree.clone(), paths.to_vec());
        if let Some(known) = self.run.inspections().profiles.get(&asked) {
            return known.clone();
        }
        let survey = Survey { at: self.base().clone(), within: Some(paths.to_vec()), needed: Vec::new() };
        let profile = self.run.perform(&self.place(Job::Survey), survey).await.profile;
        self.run.inspections().profiles.insert(asked, profile.clone());
        profile
    }

    /// The new source files that were written and that the work lacks, each once.
    pub async fn ignored(&self) -> Vec<IgnoredFile> {
        let (mut seen, mut ignored) = (BTreeSet::new(), self.work.ignored().cloned().collect::<Vec<_>>());
        if !ignored.is_empty() {
            seen.extend(self.inspect().await.changed.iter().cloned());
        }
        ignored.retain(|file| seen.insert(file.path.clone()));
        ignored
    }

    /// The files that are again as they were before the person last changed them.
    async fn undone(&self) -> Vec<String> {
        let (mut undone, mut later) = (Vec::new(), BTreeSet::new());
        for UsersChange { from, to } in self.work.users_changes().iter().rev() {
            let (theirs, kept) =
                (self.inspect_between(from, to).await, self.inspect_between(from, self.head()).await);
            let kept: BTreeSet<_> = kept.changed.iter().collect();
            let last = theirs.changed.iter().filter(|file| later.insert((*file).clone()));
            undone.extend(last.filter(|file| !kept.contains(file)).cloned());
        }
        undone
    }

    /// The claims on the change as it stands, less those that the person has waived.
    /// A judge's own edits, to the files in `own`, are not for it to answer, nor is a claim that they share with others.
    pub async fn change_claims(&self, own: &[String]) -> Vec<Claim> {
        let (inspected, ignored) = (self.inspect().await, self.ignored().await);
        let undone = self.undone().await;
        let mut ledger = self.run.ledger();
        let mut claims = self.evidence.claims().to_vec();
        for concern in
            inspected.concerns.iter().filter(|concern| !own.iter().any(|path| concern.paths.contains(path)))
        {
            let (path, version, text) =
                (concern.paths.join("\0"), concern.version.clone(), concern.claim.clone());
            claims.push(ledger.claim(About::Concern { path, version, text: text.clone() }, text));
        }
        for IgnoredFile { path, rule } in ignored {
            let text = format!("The work is whole without the new file {path}, which git ignores ({rule}).");
            claims.push(ledger.claim(About::Ignored(path), text));
        }
        if !undone.is_empty() {
            let files = headline(&undone.join(", "), 2000);
            let text = format!(
                "The user changed {files} by hand, and that has been undone. The user would want it so."
            );
            claims.push(ledger.claim(About::Undone(undone), text));
        }
        claims.retain(|claim| !ledger.is_claim_waived(claim));
        claims
    }

    /// The files whose last change no reviewer has seen.
    pub async fn unreviewed(&mut self) -> &BTreeSet<String> {
        let since = self.inspect_between(self.evidence.accounted(), self.head()).await;
        self.evidence.account_for(self.work.head(), since.changed.iter().cloned());
        self.evidence.unseen()
    }

    /// Works out who last changed each file, and whether they were allowed to.
    pub async fn read_changes(&mut self) {
        for change in self.authors.take_unread() {
            let inspected = self.inspect_between(&change.before, &change.after).await;
            let outside = outside(&inspected, &self.authors[change.author].limits());
            self.authors.read(&change, &inspected.changed, &outside);
        }
    }
}

/// The changed files that lie outside any of `limits`. A manifest brings its lockfile into scope.
pub(crate) fn outside(inspected: &Inspected, limits: &[&[String]]) -> Vec<String> {
    let limits: Vec<Option<Paths>> = limits.iter().map(|paths| Paths::new(paths).ok()).collect();
    let allows = |paths: &Paths, file: &String| {
        let mut manifests = inspected.lockfiles.iter().filter(|(lockfile, _)| lockfile == file);
        paths.allows(file, inspected.only_tests.contains(file))
            || manifests.any(|(_, manifest)| paths.allows(manifest, false))
    };
    let inside =
        |file: &String| limits.iter().all(|paths| paths.as_ref().is_some_and(|paths| allows(paths, file)));
    inspected.changed.iter().filter(|file| !inside(file)).cloned().collect()
}
