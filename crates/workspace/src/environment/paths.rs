//! Points the variables that name the checkout at the workspace, as direnv, mise and a virtual environment set them.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::Variables;
use crate::Workspace;
use crate::error::Result;

/// A larger file that a variable names is read where it is.
const LARGEST: u64 = 64 << 20;
const SEPARATORS: [char; 8] = [':', ';', ',', '=', ' ', '"', '\'', '?'];

/// A path in the checkout, as it stands in a value.
struct Mention<'a> {
    before: &'a str,
    /// From the root: empty, or with a slash in front.
    inside: &'a str,
    after: &'a str,
}

impl Workspace {
    /// The checkout's real path, and the one that the user's shell knows it by, which may go through a link.
    pub(super) fn checkout_paths(&self, variables: &Variables) -> Vec<String> {
        // The variables were set for the checkout that a sealed copy stands for.
        let checkout = self.repository.seal().map_or(self.repository.root(), |seal| &seal.checkout);
        let typed = variables.path("PWD").unwrap_or_default();
        let typed = typed.ancestors().find(|folder| folder.canonicalize().is_ok_and(|real| real == checkout));
        [checkout].into_iter().chain(typed).filter_map(Path::to_str).map(Into::into).collect()
    }

    pub(super) fn move_paths(&self, variables: &mut Variables, roots: &[String]) -> Result<()> {
        let checkout = self.repository.root();
        let workspace = self.path.to_string_lossy();
        for (name, value) in &mut variables.0 {
            let (Some(name), Some(mut rest)) = (name.to_str(), value.to_str()) else { continue };
            if is_not_for_data(name) {
                continue;
            }
            let mut moved = String::new();
            while let Some(Mention { before, inside, after }) = first(rest, roots) {
                let (users, path) =
                    (&rest[before.len()..rest.len() - after.len()], inside.trim_start_matches('/'));
                // Such as an ignored key file, or tools that are installed in the checkout.
                let only_users = || -> Result<bool> {
                    Ok(checkout.join(path).exists()
                        && !self.path.join(path).exists()
                        && !self.user_tracks(Path::new(path))?)
                };
                moved += before;
                moved += &match name {
                    // The workspace's may be about to be made.
                    "PATH" if only_users()? => format!("{workspace}{inside}:{users}"),
                    // These say where to look for code, which must never be the checkout's.
                    _ if !name.ends_with("PATH") && only_users()? => users.to_owned(),
                    _ => format!("{workspace}{inside}"),
                };
                rest = after;
            }
            *value = (moved + rest).into();
        }
        Ok(())
    }

    /// What git doesn't track and the `users` variables still lead to in the checkout, such as a virtual environment.
    pub(crate) fn borrowed(&self, users: &[(OsString, OsString)]) -> Result<Vec<PathBuf>> {
        let roots = self.checkout_paths(&Variables(users.iter().cloned().collect()));
        let (given, mut borrowed) = (self.environment(users)?, Vec::new());
        let values = given
            .iter()
            .filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GATECREW_") && name != "_");
        for path in values.filter_map(|(_, value)| value.to_str()).flat_map(|value| mentions(value, &roots)) {
            let mut outermost = PathBuf::new();
            for part in Path::new(path) {
                outermost.push(part);
                if !self.user_tracks(&outermost)? {
                    borrowed.push(self.repository.root().join(outermost));
                    break;
                }
            }
        }
        Ok(borrowed)
    }

    /// Copies in the untracked files of the checkout that the `users` variables name, since tests may write to them, as to
    /// a database. Returns their paths.
    pub fn copy_named(&mut self, users: &[(OsString, OsString)]) -> Result<Vec<PathBuf>> {
        let (roots, mut named) =
            (self.checkout_paths(&Variables(users.iter().cloned().collect())), Vec::new());
        let values = users.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        for (_, value) in values.filter(|(name, _)| !is_not_for_data(name)) {
            for path in mentions(value, &roots).map(Path::new) {
                let file = self.repository.root().join(path);
                let is_data =
                    |meta: Metadata| meta.is_file() && meta.len() <= LARGEST && meta.mode() & 0o111 == 0;
                if file.canonicalize().is_ok_and(|real| real == file)
                    && file.metadata().is_ok_and(is_data)
                    && !path.starts_with(".git")
                    && !self.user_tracks(path)?
                {
                    named.push(path.to_owned());
                }
            }
        }
        self.copy_own(named.clone()).map(|()| named)
    }

    fn user_tracks(&self, path: &Path) -> Result<bool> {
        if leads_out(path) {
            return Ok(false);
        }
        let list = self.repository.git("ls-files").env("GIT_LITERAL_PATHSPECS", "1");
        Ok(!list.args([Path::new("--"), path]).run()?.is_empty())
    }
}

fn is_not_for_data(variable: &str) -> bool {
    matches!(variable, "HOME" | "PWD" | "_") || variable.starts_with("GATECREW_")
}

/// The paths in `text` that lie in the checkout, each from its root.
pub(super) fn mentions<'a>(mut text: &'a str, roots: &[String]) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(move || {
        let Mention { inside, after, .. } = first(text, roots)?;
        text = after;
        Some(inside.trim_start_matches('/'))
    })
    .filter(|path| !leads_out(path.as_ref()))
}

/// Whether a path from the checkout's root climbs above it, as `$PWD/../shared` does.
fn leads_out(path: &Path) -> bool {
    let step = |depth: usize, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        _ => Some(depth),
    };
    path.components().try_fold(0, step).is_none()
}

fn first<'a>(text: &'a str, roots: &[String]) -> Option<Mention<'a>> {
    roots.iter().filter_map(|root| mention(text, root)).min_by_key(|one| one.before.len())
}

/// The first path in `value` that starts at `root`, and not merely with the same letters.
fn mention<'a>(value: &'a str, root: &str) -> Option<Mention<'a>> {
    value.match_indices(root).find_map(|(start, _)| {
        let (before, rest) = (&value[..start], &value[start + root.len()..]);
        let word = before.rsplit(SEPARATORS).next().unwrap_or_default();
        let is_option = word.starts_with('-') && !word.contains('/');
        let (inside, after) = rest.split_at(rest.find(SEPARATORS).unwrap_or(rest.len()));
        ((is_option || matches!(word, "" | "//" | "///")) && (inside.is_empty() || inside.starts_with('/')))
            .then_some(Mention { before, inside, after })
    })
}
