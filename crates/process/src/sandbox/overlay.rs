//! An overlay that shows a shared folder, and keeps what a job writes to it in the workspace's layers.

use std::ffi::CString;
use std::fs::{self, Permissions};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::mount::{self, FsMountFlags, FsOpenFlags, MountAttrFlags};

use super::linux::c_path;
use crate::Layers;
use crate::layers::TEMP;
use crate::rules::Rules;

#[derive(Debug)]
pub(super) struct Overlay {
    lower: CString,
    /// The upper and work folders are named from here, since options give some characters a meaning.
    from: CString,
    upper: CString,
    work: CString,
    /// The kernel wants one for each mount, and a service's is in use while other jobs come and go.
    work_folder: PathBuf,
}

impl Overlay {
    /// Makes the folder that keeps what jobs write to the `shared` one.
    pub fn upper(shared: &Path, layers: &Layers, rules: &Rules) -> std::io::Result<PathBuf> {
        let is_temp = Path::new(TEMP).canonicalize().is_ok_and(|temp| temp == shared);
        let upper = if is_temp { layers.temp() } else { layers.of(shared, true, rules) };
        fs::create_dir_all(&upper)?;
        fs::set_permissions(&upper, Permissions::from_mode(if is_temp { 0o1777 } else { 0o700 }))?;
        Ok(upper)
    }

    /// Shows `lower` through `upper`, which lies on the disk of the `layers`.
    pub fn stacking(upper: &Path, lower: &Path, layers: &Layers) -> std::io::Result<Self> {
        static MOUNTS: AtomicU64 = AtomicU64::new(0);
        let (from, work) = (layers.passing(), MOUNTS.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir_all(from.join(&work))?;
        let shared = from.iter().zip(upper).take_while(|(one, other)| one == other).count();
        let up = from.iter().skip(shared).map(|_| "..".as_ref());
        let upper: PathBuf = [".".as_ref()].into_iter().chain(up).chain(upper.iter().skip(shared)).collect();
        let escaped = |path: &Path| c_path(path.to_string_lossy().replace('\\', "\\\\").replace(':', "\\:"));
        Ok(Self {
            lower: escaped(lower),
            upper: escaped(&upper),
            work_folder: from.join(&work),
            work: c_path(work),
            from: c_path(from),
        })
    }

    /// Runs in the keeper, while the layers can still be written. The mount is attached nowhere yet.
    pub fn make(&self) -> rustix::io::Result<OwnedFd> {
        rustix::process::chdir(&*self.from)?;
        let system = mount::fsopen(c"overlay", FsOpenFlags::FSOPEN_CLOEXEC)?;
        let settings = [
            (c"lowerdir", &*self.lower),
            (c"upperdir", &self.upper),
            (c"workdir", &self.work),
            (c"index", c"off"),
        ];
        settings.into_iter().try_for_each(|(key, value)| mount::fsconfig_set_string(&system, key, value))?;
        mount::fsconfig_set_flag(&system, c"userxattr")?;
        // Otherwise each unmount waits for the whole disk.
        mount::fsconfig_set_flag(&system, c"volatile")?;
        mount::fsconfig_create(&system)?;
        mount::fsmount(&system, FsMountFlags::FSMOUNT_CLOEXEC, MountAttrFlags::MOUNT_ATTR_NOSUID)
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        // The kernel leaves a folder with no permissions. What stays goes with the rest of the passing layers.
        let _ = fs::set_permissions(self.work_folder.join("work"), Permissions::from_mode(0o700));
        let _ = fs::remove_dir_all(&self.work_folder);
    }
}
