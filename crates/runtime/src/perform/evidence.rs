//! What an agent keeps of what it saw, such as screenshots and console logs. It goes to the trail, not into the work.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use gatecrew_agents::read_plain_file;
use gatecrew_error::{At, Result};
use gatecrew_journal::{Blobs, flat};
use gatecrew_process::{Secrets, redact};
use gatecrew_protocol::Evidence;
use gatecrew_workspace::Workspace;
use walkdir::WalkDir;

use super::EffectContext;

/// The second is where Playwright's MCP server saves its screenshots and logs.
const VARIABLES: [&str; 2] = ["GATECREW_EVIDENCE", "PLAYWRIGHT_MCP_OUTPUT_DIR"];
const MOST_FILES: usize = 200;
const LARGEST: u64 = 8 << 20;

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
            let name = flat(&redact(&path.to_string_lossy()));
            kept.push(Evidence { name, content: blobs.put(&Secrets::known().redact(&bytes))? });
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
