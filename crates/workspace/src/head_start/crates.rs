//! Other people's crates, as the user has built them. Their libraries are linked, since Cargo replaces those and never
//! writes into one. The project's own crates hold the checkout's path, so they are built anew.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::{Listing, copy, list, reproduce};
use crate::Workspace;
use crate::builds::CARGO_MARKS;
use crate::crates::Contents;
use crate::error::{At, Result};
use crate::junk::name;

const PROFILE: &str = "debug";
const LIBRARIES: [&str; 6] = [".rlib", ".rmeta", ".so", ".dylib", ".a", ".o"];

impl Workspace {
    pub fn has_borrowed_crates(&self) -> bool {
        self.state.borrowed.crates.is_some()
    }

    /// Fills Cargo's target folder `ours` from the `users`, unless it exists. Cargo takes the crates for up to date only
    /// where it finds their sources at the same paths as the user's does.
    pub fn borrow_crates(&mut self, users: &Path, ours: &Path) -> Result<()> {
        let locks = [self.path.as_path(), self.repository.root()].map(|root| root.join("Cargo.lock"));
        let is_free = ours.symlink_metadata().is_err() && self.is_plain_way(ours);
        let others = locks.iter().filter(|lock| is_free && lock.is_file()).find_map(|lock| others_in(lock));
        let Some(others) = others.filter(|_| users.join(PROFILE).is_dir()) else { return Ok(()) };
        let (mut contents, mut listing) = (Contents::default(), Listing::new());
        contents.read(&users.join(PROFILE), 1)?;
        let inside = |path: &Path| path.strip_prefix(users).unwrap_or(path).to_owned();
        for folder in &contents.folders {
            list(users, &inside(folder), |_, _| false, &mut listing)?;
        }
        let units =
            contents.units.values().filter(|it| it.package.as_ref().is_some_and(|it| others.contains(it)));
        let mut paths: Vec<_> = units.flat_map(|unit| &unit.paths).map(|path| inside(path)).collect();
        paths.extend(CARGO_MARKS.map(Into::into));
        paths.iter().try_for_each(|path| list(users, path, |_, _| true, &mut listing))?;

        let linked: Listing =
            listing.iter().filter(|(path, meta)| meta.is_dir() || is_linked(path, meta)).cloned().collect();
        let frozen = self.frozen_path(users, &linked);
        self.state.borrowed.crates = Some(frozen.clone());
        self.freeze(users, &linked, &frozen)?;
        fs::create_dir(ours).at(ours)?;
        // It is no work of an author's, even where git doesn't ignore it.
        self.state.inherited.extend(ours.strip_prefix(&self.path).map(Into::into));
        self.slot.write_state(&self.state)?;
        reproduce(&listing, (users, ours), (users, ours), |original, made, meta| {
            match is_linked(original, meta) {
                true => symlink(frozen.join(inside(original)), made),
                false => copy(original, made, meta),
            }
        })
    }
}

fn is_linked(path: &Path, meta: &Metadata) -> bool {
    let name = name(path);
    let is_build_script =
        meta.permissions().mode() & 0o100 != 0 && name.replace('_', "-").starts_with("build-script");
    meta.is_file() && (is_build_script || LIBRARIES.iter().any(|ending| name.ends_with(ending)))
}

/// The names of the packages in a lockfile that come from a registry or another repository.
fn others_in(lock: &Path) -> Option<HashSet<String>> {
    let table: toml::Table = fs::read_to_string(lock).ok()?.parse().ok()?;
    let packages = table.get("package")?.as_array()?.iter();
    let name = |package: &toml::Value| Some(package.get("name")?.as_str()?.to_owned());
    let (others, own): (Vec<_>, Vec<_>) = packages.partition(|package| package.get("source").is_some());
    let own: HashSet<_> = own.into_iter().filter_map(name).collect();
    Some(others.into_iter().filter_map(name).filter(|name| !own.contains(name)).collect())
}
