//! What an agent keeps of what it saw, such as screenshots and console logs. It goes to the trail, not into the work.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use gatecrew_agents::read_plain_file;
use gatecrew_error::{At, Result};
use gatecrew_journal::{Blobs, flat};
use gatecrew_plan::{Paths, TESTS};
use gatecrew_process::{Secrets, redact};
use gatecrew_protocol::{Call, Evidence};
use gatecrew_workspace::Workspace;
use walkdir::WalkDir;

use super::shown::hidden_from;
use super::{EffectContext, Performer};

/// The second is where Playwright's MCP server saves its screenshots and logs.
const VARIABLES: [&str; 2] = ["GATECREW_EVIDENCE", "PLAYWRIGHT_MCP_OUTPUT_DIR"];
const MOST_FILES: usize = 200;
const LARGEST: u64 = 8 << 20;
const PICTURES: [&str; 6] = ["gif", "jpeg", "jpg", "png", "webm", "webp"];

pub(super) struct EvidenceFolder(PathBuf);

impl EvidenceFolder {
    /// Without what an earlier call or the setup has left there.
    pub fn empty(workspace: &Workspace) -> Result<Self> {
        let folder = workspace.tmp().join("evidence");
        gatecrew_workspace::remove_all(&folder)?;
        fs::create_dir(&folder).at(&folder)?;
        Ok(Self(folder))
    }

    pub fn variables(&self) -> [(OsString, OsString); 2] {
        VARIABLES.map(|name| (name.into(), self.0.clone().into()))
    }

    /// No link is followed, since it could lead to what the agent may not read.
    pub fn keep(&self, context: &EffectContext, blobs: &Blobs) -> Result<Vec<Evidence>> {
        let (mut kept, mut is_whole) = (Vec::new(), true);
        let entries = WalkDir::new(&self.0).follow_root_links(false).sort_by_file_name().into_iter();
        for file in entries.flatten().filter(|entry| entry.depth() > 0 && entry.file_type().is_file()) {
            let fits = kept.len() < MOST_FILES && file.metadata().is_ok_and(|meta| meta.len() <= LARGEST);
            let Some(bytes) = fits.then(|| read_plain_file(file.path(), LARGEST)).flatten() else {
                is_whole = false;
                continue;
            };
            let path = file.path().strip_prefix(&self.0).unwrap_or(file.path());
            kept.push(evidence(blobs, path, &bytes)?);
        }
        if !is_whole {
            context.note(format!(
                "Some evidence is not kept: a call can leave {MOST_FILES} files, of {} MiB each.",
                LARGEST >> 20
            ));
        }
        Ok(kept)
    }
}

fn evidence(blobs: &Blobs, path: &Path, bytes: &[u8]) -> Result<Evidence> {
    let name = flat(redact(&path.to_string_lossy()).trim_start_matches('.'));
    Ok(Evidence { name, content: blobs.put(&Secrets::known().redact(bytes))? })
}

/// A file of the workspace, unless the way to it has a link.
pub(super) fn read_within(workspace: &Workspace, path: &Path) -> Option<Vec<u8>> {
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let is_link = |step: &Path| !step.as_os_str().is_empty() && workspace.path().join(step).is_symlink();
    (is_plain && !path.ancestors().any(is_link))
        .then(|| read_plain_file(&workspace.path().join(path), LARGEST))?
}

/// A document that a role owns and that git ignores, with what it held before a call.
pub(super) struct Note(PathBuf, Option<Vec<u8>>);

impl Performer {
    /// Moves a tester's new screenshots out of its work. A browser tool saves one there if it is given a name.
    pub(super) fn take_pictures(&self, call: &Call, workspace: &mut Workspace) -> Result<Vec<Evidence>> {
        if !call.paths.iter().any(|path| path == TESTS) {
            return Ok(Vec::new());
        }
        let (paths, now) = (Paths::new(&call.paths).unwrap_or_default(), workspace.snapshot()?.commit);
        let mut kept = Vec::new();
        for change in self.repository.changes(workspace.commit(), &now)? {
            let (path, name) = (&change.path, change.path.to_string_lossy());
            let is_picture =
                path.extension().is_some_and(|own| PICTURES.iter().any(|it| own.eq_ignore_ascii_case(it)));
            let is_stray =
                change.old_blob.is_none() && !paths.allows(&name, gatecrew_project::is_test_path(&name));
            let bytes =
                (is_picture && is_stray && kept.len() < MOST_FILES).then(|| read_within(workspace, path));
            if let Some(bytes) = bytes.flatten().filter(|bytes| (bytes.len() as u64) < LARGEST) {
                kept.push(evidence(&self.blobs, path, &bytes)?);
                fs::remove_file(workspace.path().join(path)).at(path)?;
            }
        }
        Ok(kept)
    }

    /// Copies in the Markdown files that roles own by name, and that the user keeps out of git.
    pub(super) fn lend_notes(&self, call: &Call, workspace: &mut Workspace) -> Result<Vec<Note>> {
        let is_hidden = hidden_from(call);
        let owned = self
            .plan
            .roles
            .values()
            .flat_map(|role| &role.owns)
            .filter(|it| it.ends_with(".md") && !it.contains('*'));
        let owned = owned
            .filter_map(|it| gatecrew_project::within_project(Path::new(it)))
            .filter(|it| !is_hidden(it));
        let mut paths: Vec<PathBuf> = owned.collect();
        if !paths.is_empty() {
            let tracked = self.repository.files_under(workspace.commit(), &paths)?;
            paths.retain(|path| tracked.iter().all(|file| file.path != *path));
            // Git refuses to judge a path behind a link.
            paths = self.repository.ignored_among(&paths).unwrap_or_default();
        }
        let root = self.repository.root().canonicalize().at(self.repository.root())?;
        // A link could lead to what agents may not read.
        let is_plain =
            |path: &&PathBuf| root.join(path).canonicalize().is_ok_and(|real| real == root.join(path));
        workspace.copy_own(paths.iter().filter(is_plain).cloned().collect())?;
        Ok(paths.into_iter().map(|path| Note(path.clone(), read_within(workspace, &path))).collect())
    }

    /// Those that the call has changed. They can't be on the branch, and the checkout is the user's.
    pub(super) fn keep_notes(
        &self,
        context: &EffectContext,
        call: &Call,
        workspace: &Workspace,
        notes: &[Note],
    ) -> Result<Vec<Evidence>> {
        let mut kept = Vec::new();
        for Note(path, before) in notes {
            if let Some(now) = read_within(workspace, path).filter(|now| Some(now) != before.as_ref()) {
                kept.push(evidence(&self.blobs, path, &now)?);
                let (role, path) = (&call.role, path.display());
                context.note(format!(
                    "{role} wrote {path}, which git ignores. It is kept as evidence, not on the branch."
                ));
            }
        }
        Ok(kept)
    }
}
