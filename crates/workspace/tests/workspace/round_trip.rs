//! Random edits, recorded in one workspace, give the same files in another.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use gatecrew_workspace::{Change, Purpose};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::Project;

#[derive(Clone, Debug)]
enum Edit {
    Write(u8),
    Executable,
    Link,
    Remove,
    MoveTo(PathBuf),
}

fn path() -> impl Strategy<Value = PathBuf> {
    let name = prop::sample::select(&["src", "a.txt", "src.x", "-d e", ":\né"][..]);
    prop::collection::vec(name, 1..4).prop_map(|names| names.iter().collect())
}

fn edits() -> impl Strategy<Value = Vec<(PathBuf, Edit)>> {
    let edit = prop_oneof![
        3 => (0..3u8).prop_map(Edit::Write),
        1 => Just(Edit::Executable),
        1 => Just(Edit::Link),
        1 => Just(Edit::Remove),
        2 => path().prop_map(Edit::MoveTo),
    ];
    prop::collection::vec((path(), edit), 0..8)
}

/// Frees `path`, and makes folders of all that lies above it.
fn make_room(root: &Path, path: &Path) -> PathBuf {
    let mut place = root.to_owned();
    for name in path {
        if !place.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
            let _ = fs::remove_file(&place);
            fs::create_dir(&place).unwrap();
        }
        place.push(name);
    }
    let _ = fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place));
    place
}

fn apply(root: &Path, edits: &[(PathBuf, Edit)]) {
    for (path, edit) in edits {
        let place = root.join(path);
        match edit {
            Edit::Write(byte) if place.is_file() => fs::write(place, [*byte; 4]).unwrap(),
            Edit::Write(byte) => fs::write(make_room(root, path), [*byte; 4]).unwrap(),
            Edit::Executable => drop(fs::set_permissions(place, fs::Permissions::from_mode(0o755))),
            Edit::Link => symlink("nowhere", make_room(root, path)).unwrap(),
            Edit::Remove => drop(make_room(root, path)),
            Edit::MoveTo(to) => drop(fs::rename(place, make_room(root, to))),
        }
    }
}

fn files(root: &Path) -> BTreeMap<PathBuf, String> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(place) = pending.pop() {
        let meta = place.symlink_metadata().unwrap();
        if !meta.is_dir() {
            let runs = meta.is_file() && meta.permissions().mode() & 0o100 != 0;
            let looks = format!("{runs} {:?} {:?}", fs::read_link(&place).ok(), fs::read(&place).ok());
            files.insert(place.strip_prefix(root).unwrap().to_owned(), looks);
        } else if !place.ends_with(".git") {
            pending.extend(fs::read_dir(place).unwrap().map(|entry| entry.unwrap().path()));
        }
    }
    files
}

fn as_git_shows(change: &Change) -> String {
    let [old, new] = [change.old_mode, change.new_mode].map(|mode| mode.map_or(0, |mode| mode as u32));
    let [from, to] = [&change.old_blob, &change.new_blob].map(|blob| blob.clone().unwrap_or("0".repeat(40)));
    let letter = match (old >> 12, new >> 12) {
        (0, _) => 'A',
        (_, 0) => 'D',
        (old, new) if old == new => 'M',
        _ => 'T',
    };
    format!(":{old:06o} {new:06o} {from} {to} {letter}\0{}\0", change.path.display())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_snapshot_gives_the_same_files_elsewhere(rounds in prop::collection::vec((edits(), edits()), 1..5)) {
        let project = Project::new();
        let (pool, mut commit) = (project.pool(), project.head());
        for (work, mess) in rounds {
            let mut writer = pool.lease(Purpose::Write, &commit, "author").unwrap();
            apply(writer.path(), &work);
            let before = std::mem::replace(&mut commit, writer.snapshot().unwrap().commit);
            let changes = project.repository().changes(&before, &commit).unwrap();
            let by_git = project.sh(&format!("git diff-tree -r -z --raw --no-renames {before} {commit}"));
            prop_assert_eq!(changes.iter().map(as_git_shows).collect::<String>(), by_git);
            let repository = project.repository();
            repository.files(&before).unwrap();
            prop_assert_eq!(repository.files(&commit).unwrap(), repository.files_under(&commit, &[] as &[&Path]).unwrap());
            let expected = files(writer.path());
            let reader = pool.lease(Purpose::Read, &commit, "reader").unwrap();
            prop_assert_eq!(&files(reader.path()), &expected);
            apply(reader.path(), &mess);
            apply(writer.path(), &mess);
            drop(writer);
            prop_assert_eq!(&files(pool.lease(Purpose::Write, &commit, "author").unwrap().path()), &expected);
        }
    }

    #[test]
    fn a_merge_is_the_one_that_git_makes(start in edits(), pairs in prop::collection::vec([edits(), edits()], 3)) {
        let project = Project::new();
        let (pool, repository) = (project.pool(), project.repository());
        let work = |on: &str, edits: &[(PathBuf, Edit)]| {
            let mut writer = pool.lease(Purpose::Write, on, "author").unwrap();
            apply(writer.path(), edits);
            writer.snapshot().unwrap().commit
        };
        let base = work(&project.head(), &start);
        for pair in pairs {
            let [ours, theirs] = pair.map(|edits| work(&base, &edits[..edits.len() / 2]));
            let merged = repository.merge(&ours, &theirs, Some(&base)).unwrap();
            let by_git = repository.merge(&ours, &theirs, None).unwrap();
            prop_assert_eq!(merged.conflicts.is_empty(), by_git.conflicts.is_empty());
            prop_assert!(merged == by_git || !merged.conflicts.is_empty());
        }
    }
}
