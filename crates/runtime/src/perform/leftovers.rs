//! What a person leaves in a workspace besides the work: messages, other branches, stashes and ignored files.
//!
//! Git runs in the sandbox here, since an agent may have written this `.git`.

use gatecrew_error::Result;
use gatecrew_protocol::first_of;
use gatecrew_workspace::Repository;

use super::Performer;
use super::lease::Lease;

const NAMED: usize = 10;

/// Goes back to the work, if the person has left on a branch that doesn't have it, and prints that branch.
const BACK_TO_THE_WORK: &str = r#"
git merge-base --is-ancestor "$1" HEAD && exit
own=$(git for-each-ref --contains "$1" --format='%(refname:short)' refs/heads/work 'refs/heads/work-[0-9]*' | tail -n 1)
[ -n "$own" ] || exit 0
git rev-parse --abbrev-ref HEAD
git stash -q --include-untracked && git branch -q "left-$$" && git switch -q "$own""#;

/// Prints the branches, tags and stashes that HEAD doesn't lead to.
const TIPS: &str = r#"
git for-each-ref --no-merged HEAD --format='%(objectname) %(refname:short)' refs/heads refs/tags
git stash list --format='%H %gd'"#;

const MERGED: &str = r#"git log --merges --format=%P "$1..HEAD" | cut -d ' ' -f 2-"#;

const PACK: &str =
    r#"file=$1; shift; printf '%s\n' "$@" | git pack-objects -q --revs --local --stdout >"$file""#;

fn git(lease: &mut Lease, script: &str, values: &[&str]) -> Option<String> {
    let ended = lease.run("git", "git", &[&["-c", script, "sh"], values].concat()).ok()??;
    Some(ended.stdout.trim().to_owned()).filter(|_| ended.result.passed)
}

/// The files count without the messages too.
pub(super) fn commit_messages(lease: &mut Lease) -> Option<String> {
    let start = lease.workspace.commit().to_owned();
    let script = r#"git log --reverse --first-parent --no-show-signature --format=%B "$1..HEAD" --"#;
    git(lease, script, &[&start]).filter(|messages| !messages.is_empty())
}

impl Performer {
    /// Saves the commits that the files don't show under refs beside `saved`. Returns what the person should know.
    pub(super) fn keep_side_work(&self, lease: &mut Lease, saved: &str) -> Vec<String> {
        let (start, mut notes) = (lease.workspace.commit().to_owned(), Vec::new());
        if let Some(branch) = git(lease, BACK_TO_THE_WORK, &[&start]).filter(|branch| !branch.is_empty()) {
            notes.push(format!(
                "You left on {branch}, which lacks the author's work, so that is not what is judged."
            ));
        }
        let is_known = |commit: &str| self.repository.find(commit).is_ok_and(|found| found.is_some());
        if git(lease, MERGED, &[&start]).is_some_and(|parents| parents.split_whitespace().any(is_known)) {
            notes.push(
                "What you merged counts as this run's change. If it is the branch that the run started from, \
                 `gatecrew update` puts that right."
                    .into(),
            );
        }
        let tips = git(lease, TIPS, &[]).unwrap_or_default();
        let tips: Vec<_> =
            tips.lines().filter_map(|line| line.split_once(' ')).filter(|tip| !is_known(tip.0)).collect();
        if !tips.is_empty() {
            notes.push(match self.take_commits(lease, saved, &tips) {
                Ok(kept) => format!("These are not in the work, and are kept in your repository: {}", kept.join(", ")),
                Err(error) => format!(
                    "Your other branches and stashes could not be kept ({error}). They are in {} until its next use.",
                    lease.workspace.path().display()
                ),
            });
        }
        notes
    }

    fn take_commits(&self, lease: &mut Lease, saved: &str, tips: &[(&str, &str)]) -> Result<Vec<String>> {
        let pack = lease.workspace.tmp().join("kept.pack");
        let (file, not_the_start) =
            (pack.to_string_lossy().into_owned(), format!("^{}", lease.workspace.commit()));
        let values = [&*file, &*not_the_start].into_iter().chain(tips.iter().map(|tip| tip.0));
        git(lease, PACK, &Vec::from_iter(values));
        self.repository.unpack(&pack)?;
        let keep = |(number, (commit, name)): (usize, &(&str, &str))| {
            let kept = format!("{saved}-kept-{}", number + 1);
            self.repository.save(&kept, &self.repository.resolve(commit)?)?;
            Ok(format!("{name} as {kept}"))
        };
        tips.iter().enumerate().map(keep).collect()
    }

    /// Says where the files are that git ignored when work was `saved`.
    pub(super) fn ignored_note(&self, saved: &str) -> Result<Option<String>> {
        let name = Repository::ignored_ref(saved);
        let Some(commit) = self.repository.find(&name)? else { return Ok(None) };
        let files: Vec<_> =
            self.repository.files(&commit)?.iter().map(|it| it.path.display().to_string()).collect();
        Ok((!files.is_empty()).then(|| {
            let files = first_of(&files, files.len() as u64, NAMED);
            format!(
                "Git ignores {files}, even with `git add -f`, so that is not in the work. {name} keeps it."
            )
        }))
    }
}
