//! Finds the releases of the project that are installed or cached on this machine. Any of them may be from the future.

use std::env;
use std::path::{Path, PathBuf};

use gatecrew_error::Result;
use gatecrew_project::{Registry, published_as};
use gatecrew_runtime::with_tree;
use gatecrew_workspace::Repository;

/// Their real paths.
pub(crate) fn copies(repository: &Repository, commit: &str) -> Result<Vec<PathBuf>> {
    let (names, mut found) = (with_tree(repository, commit, published_as)?, Vec::new());
    for same in Vec::from_iter(names).chunk_by(|one, other| one.0 == other.0) {
        let holders = holders(same[0].0);
        for (_, name) in same {
            let (within, name) = name.rsplit_once('/').unwrap_or(("", name));
            let entries = holders.iter().flat_map(|holder| entries(&holder.join(within)));
            let copies = entries.filter(|entry| is_copy(&file_name(entry), name));
            found.extend(copies.filter_map(|copy| copy.canonicalize().ok()));
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// The folders that have an entry for each package. A copy inside another package is left, since that one needs it.
fn holders(registry: Registry) -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let named = |variable: &str, usual: PathBuf| {
        env::var_os(variable)
            .and_then(|paths| env::split_paths(&paths).next())
            .filter(|it| it.is_absolute())
            .unwrap_or(usual)
    };
    let caches = [named("XDG_CACHE_HOME", home.join(".cache")), home.join("Library/Caches")];
    let path = env::var_os("PATH").unwrap_or_default();
    let programs = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let prefixes: Vec<PathBuf> = programs.filter_map(|folder| Some(folder.parent()?.to_owned())).collect();
    let mut holders = match registry {
        Registry::Cargo => below(
            &[named("CARGO_HOME", home.join(".cargo"))],
            &["registry/src/*", "registry/cache/*", "git/db", "git/checkouts"],
        ),
        Registry::Go => below(
            &[named("GOMODCACHE", named("GOPATH", home.join("go")).join("pkg/mod"))],
            &["", "cache/download"],
        ),
        Registry::Maven => below(&[home], &[".m2/repository"]),
        Registry::Gems => {
            let own = [
                below(&prefixes, &["lib/ruby/gems/*"]),
                below(&[home], &[".gem/ruby/*", ".local/share/gem/ruby/*"]),
            ];
            below(
                &[own.concat(), Vec::from_iter(env::var_os("GEM_HOME").map(Into::into))].concat(),
                &["gems", "cache"],
            )
        }
        Registry::Npm => {
            let own = ["node_modules", ".npm/_npx/*/node_modules", ".bun/install/cache"];
            [below(&prefixes, &["lib/node_modules"]), below(&[home], &own)].concat()
        }
        Registry::Python => {
            let own = [".local", ".virtualenvs/*", ".local/share/virtualenvs/*", ".local/share/pipx/venvs/*"];
            let environments = [
                below(&prefixes, &["", "versions/*", "envs/*"]),
                below(&[home], &own),
                below(&caches, &["pypoetry/virtualenvs/*"]),
            ];
            let installed =
                below(&environments.concat(), &["lib/python*/site-packages", "lib/python*/dist-packages"]);
            let uv = below(&[named("UV_CACHE_DIR", caches[0].join("uv"))], &["archive-*/*"]);
            [below(&installed, &["", "__pycache__"]), uv, below(&caches, &["pip/wheels/*/*/*/*"])].concat()
        }
    };
    holders.sort();
    holders.dedup();
    holders
}

/// The folders at these `patterns` in any of `roots`. A part may end with a `*`.
fn below(roots: &[PathBuf], patterns: &[&str]) -> Vec<PathBuf> {
    let step = |folders: Vec<PathBuf>, part: &str| match part.strip_suffix('*') {
        Some(start) => {
            folders.iter().flat_map(|it| entries(it)).filter(|it| file_name(it).starts_with(start)).collect()
        }
        None => folders.iter().map(|folder| folder.join(part)).collect(),
    };
    let found = patterns.iter().flat_map(|pattern| pattern.split('/').fold(roots.to_vec(), step));
    found.filter(|folder| folder.is_dir()).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Python's record of an installed package stays: it has no code, and installers fail on an empty one.
fn is_copy(entry: &str, package: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let entry = plain(entry);
    let Some(rest) = entry.strip_prefix(&plain(package)) else { return false };
    let is_version = |tail: &str| {
        let is_hash = tail.len() == 16 && tail.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash || tail.split_once('.').is_some_and(|(major, _)| major.parse::<u64>().is_ok())
    };
    matches!(rest, "" | ".py")
        || rest.starts_with('@')
        || rest.starts_with(".cpython-")
        || rest.strip_prefix('-').is_some_and(is_version) && !rest.ends_with("-info")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_the_packages_name_and_at_most_a_version() {
        let copies = ["my_calc", "My-Calc-1.2.0", "my-calc-1.2.0.crate", "my_calc.py", "my-calc@v1.0.0"];
        for entry in copies.into_iter().chain(["my-calc-0123456789abcdef", "my_calc.cpython-311.pyc"]) {
            assert!(is_copy(entry, "my-calc"), "{entry}");
        }
        for entry in
            ["my-calculator", "my-calc-derive-1.0.0", "my-calc-2d-1.0", "my_calc-1.0.dist-info", "calc"]
        {
            assert!(!is_copy(entry, "my-calc"), "{entry}");
        }
    }
}
