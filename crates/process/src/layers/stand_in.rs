//! Layers without mounts. A job finds each layered folder through a variable, `HOME` at the least, so the
//! variables are pointed at copies.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use super::seed::seed;
use super::{Layers, packages};
use crate::launch::variable;
use crate::mirror::{links_to, mirror};
use crate::rules::{Access, Rules};
use crate::{Confinement, Linking};

type Env = Vec<(OsString, OsString)>;

/// The variables that may name a folder above a layered one.
const ABOVE: [&str; 4] = ["HOME", "CARGO_HOME", "XDG_STATE_HOME", "GOPATH"];
/// Those that end in an option such as `-Dname=FOLDER`.
const OPTIONS: [&str; 2] = ["MAVEN_OPTS", "GRADLE_OPTS"];

/// Makes the copies, opens them in `confinement`, and adds the variables that lead to them.
pub(crate) fn prepare(confinement: &mut Confinement, env: &mut Env, cwd: &Path) -> io::Result<()> {
    let Some(layers) = confinement.layers.clone() else { return Ok(()) };
    let _turn = layers.0.copying.lock().unwrap_or_else(PoisonError::into_inner);
    let rules = Rules::new(confinement, cwd);
    let mut copies = Vec::new();
    let packages = confinement.packages.iter().map(|packages| (&packages.folder, Some(packages.linking)));
    for (shared, linking) in confinement.layered.iter().map(|folder| (folder, None)).chain(packages) {
        let real = shared.canonicalize().unwrap_or_else(|_| shared.clone());
        if matches!(rules.access(&real), Access::Read | Access::Scratch) {
            copies.push((shared.clone(), copy_of(&real, linking, &layers, &rules)?));
        }
    }
    let moved = |(name, value): &(OsString, OsString)| {
        let (copy, rest) = copies
            .iter()
            .find_map(|(shared, copy)| Some((copy, Path::new(value).strip_prefix(shared).ok()?)))?;
        let (value, moved): (_, PathBuf) = (Path::new(value), copy.join(rest).components().collect());
        // The copy of a large folder is empty, and it may be one with programs.
        let is_whole = !name.as_encoded_bytes().ends_with(b"PATH") && (moved.exists() || !value.exists());
        (is_whole && rules.access(value) != Access::Write).then(|| (name.clone(), moved.into()))
    };
    let mut added: Env = env.iter().filter_map(moved).collect();
    for name in ABOVE {
        let Some(value) = variable(env, name).map(OsStr::as_bytes) else { continue };
        // Go takes a list, and writes to its first folder.
        let end = value.iter().position(|byte| *byte == b':' && name == "GOPATH").unwrap_or(value.len());
        let (real, rest) = (Path::new(OsStr::from_bytes(&value[..end])), &value[end..]);
        if copies.iter().any(|(shared, _)| shared != real && shared.starts_with(real)) {
            let stand_in = layers.stand_in(name);
            mirror_around(real, &stand_in, &copies, cwd)?;
            confinement.readable.push(stand_in.clone());
            added.push((name.into(), OsString::from_vec([stand_in.as_os_str().as_bytes(), rest].concat())));
        }
    }
    for name in OPTIONS {
        let value = variable(env, name).unwrap_or_default().as_bytes();
        added.extend(copies.iter().find_map(|(shared, copy)| {
            let start = value.strip_suffix(shared.as_os_str().as_bytes()).filter(|it| it.ends_with(b"="))?;
            Some((name.into(), OsString::from_vec([start, copy.as_os_str().as_bytes()].concat())))
        }));
    }
    if let (None, Some(temp)) = (&rules.shared_temp, variable(env, "TMPDIR").map(Path::new)) {
        added.extend(away_from_temp(env, temp));
    }
    env.extend(added);
    confinement.writable.extend(copies.into_iter().map(|(_, copy)| copy));
    Ok(())
}

fn copy_of(shared: &Path, linking: Option<Linking>, layers: &Layers, rules: &Rules) -> io::Result<PathBuf> {
    let copy = layers.of(shared, false, rules);
    // A link that a job left here would open its target to the next job.
    if copy.symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
        fs::remove_file(&copy)?;
    }
    fs::create_dir_all(&copy)?;
    let Some(linking) = linking else { return seed(shared, &copy, rules).map(|()| copy) };
    // That takes a walk through all of it, so it is done once for each use.
    let done = layers.passing().join(format!("linked-{}", super::short_hash(shared)));
    if linking != Linking::Nothing && !done.exists() {
        packages::link(shared, &copy, linking, rules)?;
        fs::create_dir_all(done)?;
    }
    Ok(copy)
}

/// Makes `stand_in` show what `real` holds, but the copies where it has a layered folder.
fn mirror_around(real: &Path, stand_in: &Path, copies: &[(PathBuf, PathBuf)], cwd: &Path) -> io::Result<()> {
    let (mut links, mut on_the_way) = (links_to(real), BTreeSet::new());
    // Cargo also finds these by walking up from the workspace, and would apply them twice.
    if real.ends_with(".cargo")
        && real.parent().is_some_and(|above| cwd.starts_with(above.canonicalize().unwrap_or(above.into())))
    {
        links.retain(|name, _| name != "config" && name != "config.toml");
    }
    for (shared, copy) in copies {
        let mut way = shared.strip_prefix(real).into_iter().flatten();
        match (way.next(), way.next()) {
            (Some(name), None) => drop(links.insert(name.into(), copy.clone())),
            (Some(name), Some(_)) => drop(on_the_way.insert(name)),
            (None, _) => {}
        }
    }
    on_the_way.retain(|name| copies.iter().all(|(shared, _)| *shared != real.join(name)));
    mirror(stand_in, links, |name| on_the_way.contains(name) && !stand_in.join(name).is_symlink())?;
    on_the_way.into_iter().try_for_each(|name| {
        let inner = stand_in.join(name);
        if inner.is_symlink() {
            fs::remove_file(&inner)?;
        }
        mirror_around(&real.join(name), &inner, copies, cwd)
    })
}

/// zsh and Java pay no heed to `TMPDIR`. Java announces its variable on stderr, so it is the last resort.
fn away_from_temp(env: &Env, temp: &Path) -> Env {
    let mut java = OsString::from(format!("\"-Djava.io.tmpdir={}\" ", temp.display()));
    java.push(variable(env, "JAVA_TOOL_OPTIONS").unwrap_or_default());
    vec![("TMPPREFIX".into(), temp.join("zsh").into()), ("JAVA_TOOL_OPTIONS".into(), java)]
}
