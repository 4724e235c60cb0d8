//! Puts a commit's own tests in the place of those that some work has.

use std::collections::BTreeMap;
use std::path::Path;

use gatecrew_error::Result;
use gatecrew_project::{is_test_path, new_tests, tests_on_base};
use gatecrew_workspace::{Change, Mode, Replacement, Repository};

/// A larger source file is not searched for tests.
const LARGEST: u64 = 4 << 20;

/// Whether all of the file is for tests.
pub(crate) fn is_for_tests(path: &Path) -> bool {
    is_test_path(&path.to_string_lossy()) || path.ends_with("conftest.py")
}

pub(crate) fn may_hold_tests(path: &Path) -> bool {
    is_for_tests(path) || path.extension().is_some_and(|extension| extension == "rs")
}

/// Makes a commit in `copy` of `work` with the tests of `commit`, and with none of its own. Nothing else of `commit` gets
/// into the copy, where the work could read it while it is tested.
pub(crate) fn lay_over(
    (copy, work): (&Repository, &str),
    (original, commit): (&Repository, &str),
) -> Result<String> {
    let files = copy.files(work)?.into_iter().filter(|file| may_hold_tests(&file.path));
    let mut present: BTreeMap<_, _> = files.map(|file| (file.path.clone(), file)).collect();
    let (wanted, mut blobs, mut replaced) = (original.files(commit)?, Vec::new(), Vec::new());
    for file in wanted.iter().filter(|file| may_hold_tests(&file.path)) {
        let own = present.remove(&file.path);
        if own.as_ref() == Some(file) {
            continue;
        }
        if is_for_tests(&file.path) {
            blobs.extend((file.mode != Mode::Submodule).then_some(file.blob.as_str()));
            replaced.push((file.path.clone(), Replacement::Blob { id: file.blob.clone(), mode: file.mode }));
        } else if let Some(own) = own {
            let (old, new) = (text(copy, Some(&own.blob))?, text(original, Some(&file.blob))?);
            let grafted = tests_on_base(&file.path.to_string_lossy(), old.as_deref(), new.as_deref());
            replaced.extend(grafted.map(|text| (file.path.clone(), Replacement::Bytes(text.into_bytes()))));
        }
    }
    let removed =
        present.into_keys().filter(|path| is_for_tests(path)).map(|path| (path, Replacement::Remove));
    copy.take_blobs(original, &blobs)?;
    let tree = copy.tree_with(work, &Vec::from_iter(removed.chain(replaced)))?;
    Ok(copy.commit_unsigned(&tree, &[work], "The hidden tests")?)
}

/// The names of the tests that these changes add, as far as they can be told.
pub(crate) fn added(repository: &Repository, changes: &[Change]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for change in changes.iter().filter(|change| may_hold_tests(&change.path)) {
        let (old, new) =
            (text(repository, change.old_blob.as_ref())?, text(repository, change.new_blob.as_ref())?);
        names.extend(new_tests(&change.path.to_string_lossy(), old.as_deref(), new.as_deref()));
    }
    Ok(names)
}

fn text(repository: &Repository, blob: Option<&String>) -> Result<Option<String>> {
    let bytes = repository.read_blobs(blob.as_slice(), LARGEST)?.pop().flatten();
    Ok(bytes.and_then(|bytes| String::from_utf8(bytes).ok()))
}
