//! Which new files are not work: caches, dependencies, huge files and secrets.

mod secret_files;

use std::fmt;
use std::fs::{File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};

const MIB: u64 = 1 << 20;
/// How much of a file is read. A key may come after a chain of certificates.
const HEAD: u64 = 64 << 10;

/// What tools leave behind unasked, and nobody means to commit.
const LITTER: &[&str] = &[
    ".DS_Store",
    ".coverage",
    ".eslintcache",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".nyc_output",
    ".pytest_cache",
    ".ruff_cache",
    "Thumbs.db",
    "__pycache__",
];
const LITTER_ENDINGS: &[&str] = &[".pyc", ".pyo", ".egg-info", ".tsbuildinfo"];

const BUILD_CACHES: &[&str] = &[
    ".dart_tool",
    ".gradle",
    ".next",
    ".nox",
    ".parcel-cache",
    ".pnpm-store",
    ".stack-work",
    ".terraform",
    ".tox",
    ".turbo",
    ".venv",
    ".zig-cache",
    "bower_components",
    "dist-newstyle",
    "node_modules",
];

/// Folders that are build caches only beside one of these files; elsewhere they may be source.
const BUILD_CACHES_BESIDE: &[(&str, &[&str])] = &[
    ("target", &["Cargo.toml", "pom.xml", "build.sbt"]),
    (".build", &["Package.swift"]),
    ("_build", &["mix.exs", "dune-project"]),
    ("deps", &["mix.exs"]),
];

/// Something in a workspace that its snapshot doesn't hold, and that its author should hear of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    pub path: PathBuf,
    pub why: Why,
}

/// Why something was left out. Displays as a phrase for the author, with what to do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    Dependencies,
    TooLarge,
    Secret,
    /// It holds known secrets, which have these origins.
    Known(String),
    Submodule,
    ReservedName,
    PathTooLong,
}

impl Why {
    pub fn reason(&self) -> String {
        let reason = match self {
            Self::Known(origins) => return format!("holds the value of {origins}"),
            Self::Dependencies => "a dependency or build folder",
            Self::TooLarge => "over 10 MiB of binary data or 50 MiB of text",
            Self::Secret => "looks like a file of secrets",
            Self::Submodule => "a change inside a submodule, which this repository can't record",
            Self::ReservedName => "has a name that git refuses to store",
            Self::PathTooLong => "has a path that is too long to check out",
        };
        reason.to_owned()
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cure = match self {
            Self::Dependencies | Self::TooLarge | Self::Secret => "add it to .gitignore or delete it",
            Self::Submodule => "undo it",
            Self::ReservedName | Self::Known(_) => "rename or delete it",
            Self::PathTooLong => "shorten or delete it",
        };
        write!(f, "{}; {cure}", self.reason())
    }
}

pub(crate) fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

pub(crate) fn is_litter(path: &Path) -> bool {
    let name = name(path);
    LITTER.contains(&&*name) || LITTER_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(crate) fn is_bytecode(path: &Path) -> bool {
    let name = name(path);
    name == "__pycache__" || name.ends_with(".pyc") || name.ends_with(".pyo")
}

/// Whether `place` is a folder of dependencies or build output that its tool keeps up to date.
pub(crate) fn is_build_cache(place: &Path, meta: &Metadata) -> bool {
    let (name, exists) = (name(place), |path: PathBuf| path.symlink_metadata().is_ok());
    let beside = |(folder, manifests): &(&str, &[&str])| {
        *folder == name && manifests.iter().any(|manifest| exists(place.with_file_name(manifest)))
    };
    meta.is_dir()
        && !is_litter(place)
        && (BUILD_CACHES.contains(&&*name)
            || BUILD_CACHES_BESIDE.iter().any(beside)
            || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| exists(place.join(mark))))
}

/// Why the new regular file at `place` must stay out of a commit.
pub(crate) fn objection(place: &Path, meta: &Metadata) -> Result<Option<Why>> {
    let name = name(place).to_lowercase();
    if secret_files::is_named_so(&name) {
        return Ok(Some(Why::Secret));
    }
    let mut head = Vec::new();
    File::open(place).and_then(|file| file.take(HEAD).read_to_end(&mut head)).at(place)?;
    // As far as git looks to tell binary from text.
    if meta.len() > if head.iter().take(8000).any(|&byte| byte == 0) { 10 * MIB } else { 50 * MIB } {
        return Ok(Some(Why::TooLarge));
    }
    Ok(secret_files::holds_secrets(&name, &String::from_utf8_lossy(&head)).then_some(Why::Secret))
}
