//! What a job may touch. Enforcing it is left to `sandbox`.

use std::fmt;
use std::path::PathBuf;

use gatecrew_network::Network;
use serde::{Deserialize, Serialize};

use crate::Layers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mechanism {
    /// Linux user, mount and PID namespaces, with Landlock on top where the kernel has it.
    Namespaces,
    /// Linux Landlock, for machines that forbid user namespaces.
    Landlock,
    /// The macOS sandbox.
    Seatbelt,
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
        })
    }
}

/// Everything is readable and nothing is writable, except as listed. The working folder is no exception.
///
/// The deepest rule wins. On one path, `read_only` beats `writable`, and `writable` or `readable` beats
/// `hidden`. Symlinks are followed, and relative paths start at the job's working folder. **A rule on a path
/// that is missing when the job starts does nothing**, so create a writable folder first, and also a
/// `read_only` file that the job must not be able to create.
///
/// # Carve-outs under Landlock
///
/// Landlock can only grant, and a grant on a folder covers all below it. So a `read_only` or `hidden` path
/// inside a writable folder *freezes the list of entries* of each folder from the writable one down to its
/// parent. With `~/.codex` writable and `~/.codex/config.toml` read-only, the job
///
/// - can write the other existing files in place, and do anything inside existing subfolders;
/// - can't create, delete or rename anything directly in `~/.codex`: no new file or subfolder, no lock file,
///   no SQLite `-wal` file, no save by rename.
///
/// A program that needs those must get the folder without carve-outs, or a state folder of its own.
/// Namespaces and Seatbelt have no such limit. With any mechanism, a file that is listed by itself in
/// `writable` can be written in place but not replaced by a rename.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    pub mechanism: Mechanism,
    /// Folders and files to write, and sockets to connect to.
    pub writable: Vec<PathBuf>,
    /// Carve-outs inside writable folders. Under namespaces `/tmp` takes writes and throws them away, so list
    /// the user's checkout here to have writes to it refused wherever it lies.
    pub read_only: Vec<PathBuf>,
    /// Empty under namespaces. Under Landlock the names inside can be listed, but no file can be read.
    pub hidden: Vec<PathBuf>,
    /// Opened again inside hidden folders.
    pub readable: Vec<PathBuf>,
    /// Folders whose contents the job sees, and whose writes go to `layers`. Without mounts that holds only
    /// where the job finds the folder through a variable, such as `HOME`.
    pub layered: Vec<PathBuf>,
    /// The same for folders of downloaded packages, which are large, and to which jobs only add.
    pub packages: Vec<Packages>,
    /// With these, the job can also write to `/tmp` under every mechanism, and later jobs find what it wrote.
    pub layers: Option<Layers>,
    /// A writable folder, and another whose contents show through it. That needs namespaces and `layers`, and no two
    /// jobs may have one folder in this way at once.
    pub stacked: Option<(PathBuf, PathBuf)>,
    /// Without one, the job has the whole network, unwatched.
    pub network: Option<Network>,
}

impl Confinement {
    /// Nothing writable and nothing hidden.
    pub fn new(mechanism: Mechanism) -> Self {
        let [writable, read_only, hidden, readable, layered] = Default::default();
        Self {
            mechanism,
            writable,
            read_only,
            hidden,
            readable,
            layered,
            packages: Vec::new(),
            layers: None,
            stacked: None,
            network: None,
        }
    }
}

/// A folder of the user's downloads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packages {
    pub folder: PathBuf,
    pub linking: Linking,
}

/// How a layer that isn't mounted shows the user's downloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    /// With a link to each unpacked package.
    Packages,
    /// With a link to each archive, since the tool adds files beside them.
    Archives,
    /// It doesn't: the project has no use for them, and linking takes time.
    Nothing,
}
