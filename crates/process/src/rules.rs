//! A confinement resolved against the file system: real paths, each with one access, for all mechanisms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::layers::TEMP;
use crate::{Confinement, Mechanism};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Hidden,
    Read,
    /// A folder that tools expect to write without being told. Its sockets stay closed.
    Scratch,
    Write,
}

#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// Only the paths where the access changes. A folder sorts before all that it holds.
    pub changes: BTreeMap<PathBuf, Access>,
    /// Symlinks in hidden folders that lead to an opened path, with their targets.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// `/tmp`, where the job writes to the real one and must be kept from others' entries.
    pub shared_temp: Option<PathBuf>,
    /// The layered folders that hold packages.
    pub packages: Vec<PathBuf>,
    pub stacked: Option<(PathBuf, PathBuf)>,
    pub watches_network: bool,
}

impl Rules {
    pub fn new(confinement: &Confinement, cwd: &Path) -> Self {
        let real = |paths: &[PathBuf]| -> Vec<PathBuf> {
            // Most credential stores don't exist, and one call finds that out.
            let present = paths.iter().map(|path| cwd.join(path)).filter(|path| path.exists());
            present.filter_map(|path| path.canonicalize().ok()).collect()
        };
        let Confinement {
            mechanism,
            writable,
            read_only,
            hidden,
            readable,
            layered,
            packages,
            layers,
            stacked,
            network,
        } = confinement;
        let packages: &[PathBuf] = &packages.iter().map(|it| it.folder.clone()).collect::<Vec<_>>();
        let mut lists = [real(writable), real(read_only), real(hidden), real(readable)];
        let shared_temp = real(&[TEMP.into()]).pop().filter(|temp| match mechanism {
            _ if layers.is_none() => false,
            Mechanism::Namespaces => false,
            // A grant on `/tmp` would leave only the guard to protect these.
            Mechanism::Landlock => !lists[1..3].iter().flatten().any(|path| path.starts_with(temp)),
            Mechanism::Seatbelt => true,
        });
        let mut scratch = match mechanism {
            Mechanism::Namespaces if layers.is_some() => {
                real(&[&[TEMP.into(), "/dev/shm".into()], &layered[..], packages].concat())
            }
            Mechanism::Namespaces => real(&[TEMP.into(), "/dev/shm".into()]),
            Mechanism::Landlock => real(&["/dev/shm".into()]),
            Mechanism::Seatbelt => Vec::new(),
        };
        scratch.extend(shared_temp.clone());
        // A protected path that is a symlink could otherwise be replaced by a file of the job's own.
        let protected = symlinks(cwd, read_only.iter().chain(hidden));
        let pinned: Vec<_> = protected
            .into_iter()
            .map(|(link, _)| link)
            .filter(|link| Self::from_lists(&lists, &scratch).access(link) == Access::Write)
            .collect();
        lists[1].extend(pinned);

        let mut rules = Self { shared_temp, packages: real(packages), ..Self::from_lists(&lists, &scratch) };
        rules.watches_network = network.is_some();
        rules.stacked = stacked.clone();
        // One inside another layered folder has a layer of its own all the same.
        for folder in rules.packages.clone() {
            if *mechanism == Mechanism::Namespaces && rules.access(&folder) == Access::Scratch {
                rules.changes.insert(folder, Access::Scratch);
            }
        }
        let opened = symlinks(cwd, writable.iter().chain(readable).chain(read_only));
        rules.links = opened.into_iter().filter(|(link, _)| rules.access(link) == Access::Hidden).collect();
        rules
    }

    pub fn from_lists(lists: &[Vec<PathBuf>; 4], scratch: &[PathBuf]) -> Self {
        let mut paths: Vec<_> = lists.iter().flatten().chain(scratch).collect();
        paths.sort();
        let mut rules = Self::default();
        for path in paths {
            let [writable, read_only, hidden, readable] = lists.each_ref().map(|list| list.contains(path));
            let around = rules.around(path);
            let access = match around {
                _ if writable && !read_only => Access::Write,
                _ if hidden && !writable && !readable => Access::Hidden,
                _ if read_only => Access::Read,
                Access::Write => Access::Write,
                // Under Landlock, a carve-out would freeze the folder around it.
                Access::Scratch => Access::Scratch,
                _ if readable => Access::Read,
                Access::Hidden => Access::Hidden,
                _ => Access::Scratch,
            };
            if access != around {
                rules.changes.insert(path.clone(), access);
            }
        }
        rules
    }

    /// `path` must hold no symlinks.
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|folder| self.changes.get(folder).copied()).unwrap_or(Access::Read)
    }

    /// The access of the folder that holds `path`.
    pub fn around(&self, path: &Path) -> Access {
        path.parent().map_or(Access::Read, |parent| self.access(parent))
    }

    /// Writable folders on the way to a carve-out. Renaming one would free the carve-out's path.
    pub fn pinned(&self) -> Vec<&Path> {
        let carve_outs = self.changes.keys().filter(|path| self.around(path) == Access::Write);
        carve_outs
            .flat_map(|path| {
                path.ancestors().skip(1).take_while(|folder| !self.changes.contains_key(*folder))
            })
            .collect()
    }
}

/// The symlinks that the `paths` name on their way, each by its real location and with its target.
fn symlinks<'a>(cwd: &Path, paths: impl Iterator<Item = &'a PathBuf>) -> Vec<(PathBuf, PathBuf)> {
    let link = |step: &Path| {
        let target = step.read_link().ok()?;
        Some((step.parent()?.canonicalize().ok()?.join(step.file_name()?), target))
    };
    let paths: Vec<_> = paths.map(|path| cwd.join(path)).collect();
    let steps: BTreeSet<_> = paths.iter().flat_map(|path| path.ancestors()).map(Path::as_os_str).collect();
    steps.into_iter().map(Path::new).filter_map(link).collect()
}

#[cfg(test)]
mod tests {
    use super::Access::{Hidden, Read, Scratch, Write};
    use super::*;

    /// The lists are writable, read-only, hidden and readable.
    fn access(lists: [&[&str]; 4], path: &str) -> Access {
        let lists = lists.map(|list| list.iter().map(PathBuf::from).collect());
        Rules::from_lists(&lists, &["/tmp".into()]).access(Path::new(path))
    }

    #[test]
    fn the_deepest_rule_wins() {
        let lists: [&[&str]; 4] = [&["/s/w"], &["/s/w/git"], &["/s", "/s/w/key"], &["/s/brief", "/s/w/doc"]];
        let paths =
            ["/etc", "/sx", "/tmp/a", "/s/a", "/s/w/a", "/s/w/git/a", "/s/w/key", "/s/brief", "/s/w/doc"];
        let expected = [Read, Read, Scratch, Hidden, Write, Read, Hidden, Read, Write];
        assert_eq!(paths.map(|path| access(lists, path)), expected);
    }

    #[test]
    fn on_one_path_the_config_can_open_what_the_policy_hides() {
        assert_eq!(access([&[], &[], &["/a"], &["/a"]], "/a"), Read);
        assert_eq!(access([&["/a"], &[], &["/a"], &[]], "/a"), Write);
        assert_eq!(access([&["/a"], &["/a"], &[], &[]], "/a"), Read);
        assert_eq!(access([&[], &["/a"], &["/a"], &[]], "/a"), Hidden);
        assert_eq!(access([&["/tmp"], &[], &[], &[]], "/tmp"), Write);
    }
}
