//! The `.git` inside a workspace. It is for the agent's use only, and is written anew for each lease.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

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
    disk::clear(&folder, &["objects", "objects/info", "objects/pack", "refs", "refs/heads", "info"])?;
    let write = |name: &str, contents: &[u8]| fs::write(folder.join(name), contents).at(&folder);
    write("HEAD", b"ref: refs/heads/work\n")?;
    write("refs/heads/work", format!("{}\n", workspace.commit()).as_bytes())?;
    if workspace.closed().is_some() {
        export(repository, workspace.commit(), &folder.join("objects/pack/pack-export.pack"))?;
    } else {
        write("objects/info/alternates", repository.common_dir().join("objects").as_os_str().as_bytes())?;
    }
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

/// Packs the objects that `commit` reaches, and no others.
fn export(repository: &Repository, commit: &str, pack: &Path) -> Result<()> {
    let (mut file, wanted) = (fs::File::create(pack).at(pack)?, format!("{commit}\n"));
    let objects = repository.git("pack-objects").args(["--revs", "--stdout", "--quiet", "--window=0"]);
    objects.input(wanted.as_bytes()).stream(|packed| std::io::copy(packed, &mut file))?;
    repository.git("index-pack").args([pack]).run().map(drop)
}

/// Every worktree, the git directory, the object stores, and remotes that are folders of this machine.
pub(crate) fn sources(repository: &Repository) -> Result<Vec<PathBuf>> {
    let listed = repository.git("worktree").args(["list", "--porcelain", "-z"]).run()?;
    let worktrees =
        git::records(&listed).filter_map(|record| record.strip_prefix(b"worktree ")).map(git::path);
    let urls =
        repository.0.config.0.iter().filter(|(key, _)| key.starts_with("remote.") && key.ends_with("url"));
    let remotes = urls.map(|(_, url)| repository.root().join(url.trim_start_matches("file://")));
    let own = [repository.root(), repository.common_dir()].map(Path::to_owned);
    let all = own.into_iter().chain(worktrees).chain(remotes).chain(object_stores(repository));
    Ok(all.filter_map(|folder| folder.canonicalize().ok()).collect())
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
