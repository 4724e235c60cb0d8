//! The packages that setup installed on a base, where no agent had been. They are moved out of that workspace, nobody
//! writes to them again, and workspaces for checks start from them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use aho_corasick::AhoCorasick;
use serde::{Deserialize, Serialize};

use super::packages::Elsewhere;
use super::{FROZEN, Listing, copy, list};
use crate::builds::{entries, is_installed};
use crate::error::{At, Result};
use crate::repository::stable_hash;
use crate::setup::Stamps;
use crate::slot::Lock;
use crate::{Workspace, disk, junk};

const FILES: &str = "files";
const ABOUT: &str = "about";
const INPUTS: &str = "inputs";

/// Where they lie. They are removed once no workspace stands on them.
#[derive(Clone, Debug)]
pub struct SharedPackages(PathBuf);

#[derive(Default, Serialize, Deserialize)]
struct About {
    commit: String,
    /// The job folder in which they were installed.
    origin: PathBuf,
    folders: Vec<PathBuf>,
    /// The texts that name the origin.
    naming: HashSet<PathBuf>,
    /// Another kind of file names it, so they can't be used anywhere else.
    is_bound: bool,
    /// What else setup made, in the workspace and in the cache folder.
    besides: HashSet<PathBuf>,
}

impl SharedPackages {
    fn about(&self) -> Option<About> {
        serde_json::from_slice(&fs::read(self.0.join(ABOUT)).ok()?).ok()
    }

    /// Keeps any more workspaces from starting from them.
    pub fn withdraw(&self) -> Result<()> {
        disk::remove(&self.0.join(ABOUT)).map(drop)
    }
}

impl Workspace {
    /// How the names start of those that the setup with this `fingerprint` has installed.
    fn shared_name(&self, fingerprint: &str) -> String {
        let all =
            self.repository.common_dir().join(self.state.place.clone().unwrap_or_default()).join(fingerprint);
        format!("{:016x}-", stable_hash(&all))
    }

    pub fn latest_shared_packages(&self, fingerprint: &str) -> Result<Option<SharedPackages>> {
        let (name, all) =
            (self.shared_name(fingerprint), entries(&self.slot.job_folder.with_file_name(FROZEN))?);
        let fits = |path: &PathBuf| junk::name(path).starts_with(&name) && path.extension().is_none();
        Ok(all.into_iter().map(|(path, _)| path).filter(fits).max().map(SharedPackages))
    }

    /// Moves out the folders with these `names` that setup has filled, if they are as it left them. Setup then has to run
    /// again. Call it only if nothing that an agent wrote has run since [`start_afresh`](Self::start_afresh).
    pub fn share_packages(&mut self, fingerprint: &str, names: &[&str]) -> Result<Option<SharedPackages>> {
        let is_named = |path: &Path| names.iter().any(|name| path.ends_with(name));
        let is_outermost = |path: &&PathBuf| is_named(path) && !path.ancestors().skip(1).any(is_named);
        let is_real = |place: &Path| place.canonicalize().is_ok_and(|real| real == place && real.is_dir());
        let folders = self.setup.paths().filter(is_outermost).map(|folder| (self.path.join(folder), folder));
        let folders = folders.filter(|(place, _)| is_real(place) && is_installed(place));
        let mut about = About {
            commit: self.state.commit.clone(),
            origin: self.slot.job_folder.clone(),
            folders: folders.map(|(_, folder)| folder.clone()).collect(),
            ..About::default()
        };
        let inputs = self.inputs()?;
        if about.folders.is_empty() || inputs.0.is_empty() || self.has_borrowed_packages() {
            return Ok(None);
        }
        let mut listing = Listing::new();
        about.folders.iter().try_for_each(|folder| list(&self.path, folder, |_, _| true, &mut listing))?;
        let is_inside = |path: &Path| about.folders.iter().any(|folder| path.starts_with(folder));
        let intact = listing.iter().filter(|(path, meta)| self.setup.is_intact(path, meta)).count();
        if intact != self.setup.paths().filter(|path| is_inside(path)).count() {
            return Ok(None);
        }
        about.besides = self.all_that_setup_made()?.into_iter().filter(|path| !is_inside(path)).collect();

        self.set_note(None)?;
        self.make_shareable(&listing, &mut about)?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let name = format!("{}{now:024}", self.shared_name(fingerprint));
        let shared = self.slot.job_folder.with_file_name(FROZEN).join(name);
        let (_turn, draft) = (Lock::wait(&self.slot.freezing_lock())?, shared.with_extension("new"));
        for folder in &about.folders {
            let place = draft.join(FILES).join(folder);
            fs::create_dir_all(place.with_file_name(""))
                .and_then(|()| fs::rename(self.path.join(folder), &place))
                .at(&place)?;
        }
        inputs.write_to(&draft.join(INPUTS))?;
        let Ok(about) = serde_json::to_vec(&about) else { return Ok(None) };
        fs::write(draft.join(ABOUT), about).and_then(|()| fs::rename(&draft, &shared)).at(&draft)?;
        Ok(Some(SharedPackages(shared)))
    }

    /// Removes what checks have added to the `listing`, and finds the files that name the workspace.
    fn make_shareable(&self, listing: &Listing, about: &mut About) -> Result<()> {
        let origin = [about.origin.as_os_str().as_bytes(), b"/"].concat();
        let search = AhoCorasick::new([origin]).expect("one path is not too much to search for");
        for (path, meta) in listing {
            let place = self.path.join(path);
            // Python puts right the path in bytecode as it loads it.
            if junk::is_bytecode(path) {
                continue;
            } else if !self.setup.made(path) {
                disk::remove(&place)?;
                continue;
            } else if !meta.is_file() {
                continue;
            }
            // Its other name may lie where jobs can write.
            if meta.nlink() > 1 {
                let own = self.slot.tmp().join("unlinked");
                disk::remove(&own)?;
                copy(&place, &own, meta).and_then(|()| fs::rename(&own, &place)).at(&place)?;
            }
            if search
                .stream_find_iter(File::open(&place).at(&place)?)
                .next()
                .transpose()
                .at(&place)?
                .is_some()
            {
                let is_text = fs::read_to_string(&place).is_ok_and(|text| !text.contains('\0'));
                about.is_bound |= !is_text;
                about.naming.extend(is_text.then(|| path.clone()));
            }
        }
        Ok(())
    }

    fn all_that_setup_made(&self) -> Result<HashSet<PathBuf>> {
        let cached = self.layers_of_setup()?.into_iter().map(|entry| Path::new("/").join(entry));
        Ok(self.setup.paths().cloned().chain(cached).chain(self.setup_edits()?).collect())
    }

    /// Starts from the `shared` packages, unless setup might install something else here, and says whether it has. With
    /// `stacks`, jobs see them through an overlay. Call it when setup has begun.
    pub fn take_shared_packages(&mut self, shared: &SharedPackages, stacks: bool) -> Result<bool> {
        self.return_packages()?;
        let _turn = Lock::share(&self.slot.freezing_lock())?;
        let Some(About { commit, origin, folders, naming, is_bound, .. }) = shared.about() else {
            return Ok(false);
        };
        let is_free = |place: PathBuf| self.is_plain_way(&place) && place.symlink_metadata().is_err();
        if is_bound && origin != self.slot.job_folder
            || !folders.iter().all(|folder| is_free(self.path.join(folder)))
            || self.would_differ(&commit, &Stamps::read_from(&shared.0.join(INPUTS))?)
        {
            return Ok(false);
        }
        let (root, mut listing, nothing) = (shared.0.join(FILES), Listing::new(), Listing::new());
        folders.iter().try_for_each(|folder| list(&root, folder, |_, _| true, &mut listing))?;
        self.state.borrowed.packages = folders.iter().map(Into::into).collect();
        self.state.borrowed.beneath = stacks.then(|| root.clone());
        self.state.borrowed.shared = Some(shared.0.clone());
        self.note_borrowed_setup()?;
        let (stacked, copied) = if stacks { (&listing, &nothing) } else { (&nothing, &listing) };
        let moves = (&*origin, &*self.slot.job_folder);
        Elsewhere { root: &root, folders: &folders, moves, naming: &naming, pnpm_store: None }
            .lay(&self.path, stacked, copied)?;
        Ok(true)
    }

    pub fn has_started_from(&self, shared: &SharedPackages) -> bool {
        self.state.borrowed.shared.as_ref() == Some(&shared.0)
    }

    /// Whether setup, on top of the `shared` packages, has made all that it made from nothing. It may have skipped steps.
    /// If it has, it now also depends on what it read then.
    pub fn completes(&self, shared: &SharedPackages) -> Result<bool> {
        let made = self.all_that_setup_made()?;
        let is_complete = shared.about().is_some_and(|about| about.besides.is_subset(&made));
        if is_complete {
            self.add_inputs(Stamps::read_from(&shared.0.join(INPUTS))?)?;
        }
        Ok(is_complete)
    }
}
