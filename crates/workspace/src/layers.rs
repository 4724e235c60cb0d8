//! What jobs wrote outside the workspace's folder: to `/tmp`, to the user's cache folder and to the build folder.
//! Like the ignored files inside, it stays only for the same holder, or if setup made it.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::error::Result;
use crate::setup::{Stamps, stamp_of};
use crate::{Workspace, disk};

const RECORD: &str = "layers";

impl Workspace {
    /// Records the layers as setup has left them.
    pub(crate) fn mark_layers(&self) -> Result<()> {
        Stamps(self.layer_stamps()?).write(&self.slot, RECORD)
    }

    /// The tools' folders that setup has written to.
    pub(crate) fn layers_of_setup(&self) -> Result<Vec<PathBuf>> {
        Ok(Stamps::read(&self.slot, RECORD)?.0.into_keys().collect())
    }

    /// Removes all that jobs have written to `/tmp` and the cache folder.
    pub(crate) fn clear_layers(&self) -> Result<()> {
        let all = [self.slot.records().join(RECORD), self.layers.kept(), self.layers.passing()];
        all.iter().try_for_each(|path| disk::remove(path).map(drop))
    }

    /// Removes each tool's folder that isn't as setup left it. Says whether something of setup's is gone.
    pub(crate) fn sweep_layers(&self) -> Result<bool> {
        let Stamps(mut made) = Stamps::read(&self.slot, RECORD)?;
        for (entry, stamp) in self.layer_stamps()? {
            if made.get(&entry) == Some(&stamp) {
                made.remove(&entry);
            } else {
                disk::remove(&self.slot.layers().join(entry))?;
            }
        }
        Ok(!made.is_empty())
    }

    /// One number for each entry of each layer, which changes with any file in it.
    fn layer_stamps(&self) -> Result<HashMap<PathBuf, i64>> {
        let (root, mut stamps) = (self.slot.layers(), HashMap::<PathBuf, i64>::new());
        // Downloads stay as build caches do.
        let packages = (!self.state.purpose.keeps_caches()).then(|| self.layers.packages());
        let mut pending = Vec::new();
        for folder in packages.into_iter().chain([self.layers.kept()]) {
            let name = PathBuf::from(folder.file_name().unwrap_or_default());
            pending.extend(disk::look(&folder)?.map(|meta| (name, meta)));
        }
        while let Some((path, meta)) = pending.pop() {
            if meta.is_dir() {
                pending.extend(disk::children(&root, &path, &meta)?);
            }
            if path.iter().count() >= 3 {
                let stamp = stamps.entry(path.iter().take(3).collect()).or_default();
                *stamp = stamp.wrapping_add(stamp_of(&path, &meta));
            }
        }
        Ok(stamps)
    }
}
