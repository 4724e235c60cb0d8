//! The effects on the user's repository: commits, merges and the run's branch.

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_protocol::{
    Branch, Branched, Commit, Committed, IgnoredFile, Merge, Merged, Publish, Published, RunKind, Snapshot,
    Write, Written,
};
use gatecrew_views::words::{count, printable};
use gatecrew_workspace::{BranchMove, Replacement, Repository};

use super::{EffectContext, Performer};

/// The most characters of a commit message that are kept.
const MESSAGE: usize = 10_000;
const LARGEST: u64 = 16 << 20;

/// A `text` whose first and last lines are HTML comments replaces only the part of the `old` file between such lines.
fn in_place(text: &str, old: &str) -> String {
    let (first, last) = (text.lines().next().unwrap_or_default(), text.lines().last().unwrap_or_default());
    if first == last || ![first, last].iter().all(|line| line.starts_with("<!--") && line.ends_with("-->")) {
        return text.to_owned();
    }
    match old.split_once(first).and_then(|(before, rest)| Some((before, rest.rsplit_once(last)?.1))) {
        Some((before, after)) => format!("{before}{text}{after}"),
        None => format!("{text}\n\n{}", old.replace(first, "").replace(last, "")),
    }
}

impl Performer {
    pub(super) fn commit(&self, context: &EffectContext, commit: &Commit) -> Result<Committed> {
        let parents: Vec<&str> = commit.parents.iter().map(String::as_str).collect();
        let message = gatecrew_report::shorten(printable(&commit.message).trim(), MESSAGE);
        let committed = self.repository.commit(&commit.tree, &parents, &format!("{message}\n"))?;
        if let Some(cause) = committed.unsigned_because {
            context.note(format!("The commits are not signed, because signing failed: {cause}"));
        }
        Ok(Committed { commit: committed.id })
    }

    pub(super) fn write(&self, write: &Write) -> Result<Written> {
        let text: String = write.text.0.iter().map(|part| self.part(part)).collect::<Result<_>>()?;
        let old =
            self.repository.read_files(&write.at.commit, &[Path::new(&write.path)], LARGEST)?.pop().flatten();
        let whole = in_place(text.trim_end(), &String::from_utf8_lossy(&old.unwrap_or_default()));
        let file = Replacement::Bytes(format!("{}\n", whole.trim_end()).into_bytes());
        Ok(Written {
            tree: self.repository.tree_with(&write.at.commit, &[(write.path.clone().into(), file)])?.into(),
        })
    }

    /// The source that git ignored when work was saved to this ref. The person is told where it is kept.
    pub(super) fn ignored_source(&self, context: &EffectContext, saved: &str) -> Result<Vec<IgnoredFile>> {
        let files = self.repository.ignored_files(saved)?;
        if let [first, rest @ ..] = &files[..] {
            let others = if rest.is_empty() {
                String::new()
            } else {
                format!(" and {}", count(rest.len(), "other file"))
            };
            context.note(format!(
                "{} keeps {}{others}, which git ignored.",
                Repository::ignored_ref(saved),
                first.path
            ));
        }
        Ok(files.into_iter().map(|file| IgnoredFile { path: file.path, rule: file.rule }).collect())
    }

    pub(super) fn merge(&self, merge: &Merge) -> Result<Merged> {
        let Merge { base, ours, theirs } = merge;
        if base.is_none() {
            match self.repository.merge_base(ours, theirs)? {
                Some(base) if base == *theirs => return Ok(Merged::Ours),
                Some(base) if base == *ours => return Ok(Merged::Theirs),
                _ => {}
            }
        }
        let merged = self.repository.merge(ours, theirs, base.as_deref())?;
        let conflicts = merged.conflicts.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        Ok(Merged::Tree { tree: merged.tree.into(), conflicts })
    }

    pub(super) fn branch(
        &self,
        context: &EffectContext,
        Branch { wish, at, .. }: &Branch,
    ) -> Result<Branched> {
        // An engine that died may have made it already, under one of the names that are tried in turn.
        let names = (1..).map(|n| if n == 1 { wish.clone() } else { format!("{wish}-{n}") });
        for name in names.take_while(|_| context.abandoned.is_some()) {
            match self.repository.branch_tip(&name)? {
                Some(tip) if tip == *at => return Ok(Branched { name }),
                Some(_) => {}
                None => break,
            }
        }
        Ok(Branched { name: self.repository.create_branch(wish, at)? })
    }

    pub(super) fn publish(&self, publish: &Publish) -> Result<Published> {
        let Publish { branch, from, to } = publish;
        if matches!(&self.kind, RunKind::Ref { name } if name == branch) {
            return Ok(self.repository.save(branch, to).map(|()| Published::Moved)?);
        }
        // The branch is the user's to move or delete, so it can't be all that holds the work.
        self.repository.save(&format!("refs/gatecrew/{}/head", self.run), to)?;
        Ok(match self.repository.move_branch(branch, from, to)? {
            BranchMove::Moved => Published::Moved,
            BranchMove::CheckedOut(place) => Published::CheckedOut(place.display().to_string()),
            BranchMove::Elsewhere(commit) => {
                Published::Elsewhere(Snapshot { tree: self.repository.tree_of(&commit)?.into(), commit })
            }
        })
    }
}
