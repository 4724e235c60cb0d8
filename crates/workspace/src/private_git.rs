//! The `.git` inside a workspace. It is for the agent's use only, and is written anew for each lease.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::checkout::Checkout;
use crate::error::{At, Result};
use crate::{Repository, Workspace, disk, git};

/// The user's settings that decide who commits and how files look.
const INHERITED: &[&str] = &[
    "user.name",
    "user.email",
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.symlinks",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.excludesfile",
    "core.attributesfile",
];

const FIXED: &[(&str, &str)] = &[
    ("core.hookspath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("commit.gpgsign", "false"),
    ("tag.gpgsign", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
];

pub(crate) fn write(workspace: &Workspace) -> Result<()> {
    let (repository, folder) = (&workspace.repository, workspace.path().join(".git"));
    for part in ["", "objects", "objects/info", "objects/pack", "refs", "refs/heads", "info"] {
        fs::create_dir(folder.join(part)).at(&folder)?;
    }
    let write = |name: &str, contents: &[u8]| fs::write(folder.join(name), contents).at(&folder);
    write("HEAD", b"ref: refs/heads/work\n")?;
    write("refs/heads/work", format!("{}\n", workspace.commit()).as_bytes())?;
    write("objects/info/alternates", repository.common_dir().join("objects").as_os_str().as_bytes())?;
    write("config", config(repository).as_bytes())?;
    for name in ["shallow", "info/exclude", "info/attributes"] {
        let users = repository.common_dir().join(name);
        if let Some(contents) = disk::found(fs::read(&users), &users)? {
            write(name, &contents)?;
        }
    }
    let index = Checkout::project(workspace).index_file;
    write("index", &fs::read(&index).at(&index)?)
}

fn config(repository: &Repository) -> String {
    let facts = &repository.0;
    let mut settings = match facts.object_format.as_str() {
        "sha1" => vec![("core.repositoryformatversion", "0")],
        format => vec![("core.repositoryformatversion", "1"), ("extensions.objectformat", format)],
    };
    settings.extend(INHERITED.iter().filter_map(|&key| Some((key, facts.config.get(key)?))));
    settings.extend(facts.identity.iter().filter_map(|setting| setting.split_once('=')));
    let filters = facts.config.0.iter().filter(|(key, _)| key.starts_with("filter."));
    settings.extend(filters.map(|(key, value)| (key.as_str(), value.as_str())));
    settings.extend(FIXED);
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    let lines = |(key, value): (&str, &str)| {
        let (section, name) = key.rsplit_once('.')?;
        let header =
            section.split_once('.').map_or(section.into(), |(top, sub)| format!("{top} {}", quoted(sub)));
        Some(format!("[{header}]\n\t{name} = {}\n", quoted(value)))
    };
    settings.into_iter().filter_map(lines).collect()
}

/// The user's object store, and those that it borrows from.
pub(crate) fn object_stores(repository: &Repository) -> Vec<PathBuf> {
    let mut stores = vec![repository.common_dir().join("objects")];
    let mut next = 0;
    while let Some(store) = stores.get(next).cloned() {
        let listed = fs::read(store.join("info/alternates")).unwrap_or_default();
        let lines = listed.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        for other in lines.filter_map(|line| store.join(git::path(line)).canonicalize().ok()) {
            if !stores.contains(&other) {
                stores.push(other);
            }
        }
        next += 1;
    }
    stores
}
