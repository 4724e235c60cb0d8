//! Asks a check's runners for reports, and finds those that this very run of it has written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufReader, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_results::{Collector, FOLDER, Request, report_folders};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

/// What tells one writing of a file from another. Unlike the time of modification, no program can set it.
type Stamp = (u64, i64, i64);

/// Gives the value that a variable has for a check.
pub(super) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) struct Reports {
    variables: Vec<(&'static str, String)>,
    root: PathBuf,
    /// Holds the hooks and what they write, outside the work.
    folder: PathBuf,
    source: Source,
    stale: BTreeMap<PathBuf, Stamp>,
}

enum Source {
    /// The check's `junit`.
    Configured(GlobMatcher),
    /// The folders to which build tools write anyway.
    Usual(Vec<String>),
}

/// The hooks and their reports are not among what a check has left.
impl Drop for Reports {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

impl Reports {
    /// `paths` are the commit's files. Nothing is asked through the environment unless `current` gives its values.
    pub fn expect(
        (root, tmp): (&Path, &Path),
        paths: &[String],
        junit: Option<&str>,
        current: Option<Variables<'_>>,
    ) -> Result<Self> {
        let (root, folder) = (root.canonicalize().at(root)?, tmp.canonicalize().at(tmp)?.join(FOLDER));
        let tracked = || paths.iter().map(String::as_str);
        let glob = junit.and_then(|it| {
            GlobBuilder::new(it.trim_start_matches("./")).literal_separator(true).build().ok()
        });
        let source = match glob {
            Some(glob) => Source::Configured(glob.compile_matcher()),
            None => Source::Usual(report_folders(tracked()).into_iter().collect()),
        };
        let request = match current.filter(|_| junit.is_none()).zip(folder.to_str()) {
            Some((current, folder)) => Request::new(folder, tracked(), current),
            None => Request::default(),
        };
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() == ErrorKind::NotADirectory => fs::remove_file(&folder).at(&folder)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error).at(&folder),
            _ => {}
        }
        fs::create_dir_all(folder.join(Request::REPORTS)).at(&folder)?;
        for (path, text) in request.files.iter().map(|(path, text)| (folder.join(path), text)) {
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, text))
                .at(&path)?;
        }
        let mut reports = Self { variables: request.variables, root, folder, source, stale: BTreeMap::new() };
        reports.stale = reports.in_the_work();
        if let Source::Usual(_) = reports.source {
            // Gradle skips a test task whose reports are all still there.
            let is_tracked =
                |path: &Path| tracked().any(|it| path.strip_prefix(&reports.root) == Ok(Path::new(it)));
            let one_of_each_folder: BTreeMap<_, _> =
                reports.stale.keys().map(|path| (path.parent(), path)).collect();
            for path in one_of_each_folder.into_values().filter(|path| !is_tracked(path)) {
                fs::remove_file(path).at(path)?;
            }
        }
        Ok(reports)
    }

    pub fn ask(&self, env: &mut Vec<(OsString, OsString)>) {
        env.retain(|(name, _)| self.variables.iter().all(|(ours, _)| name != ours));
        env.extend(self.variables.iter().map(|(name, value)| (name.into(), value.into())));
    }

    /// Whether a runner has done as it was asked.
    pub fn were_answered(&self) -> bool {
        self.requested().next().is_some()
    }

    /// Returns a sentence for each configured report that can't be read.
    pub fn read(&self, collector: &mut Collector) -> Vec<String> {
        let open = |path: &Path| File::open(path).map(BufReader::new);
        for (path, _) in self.requested() {
            if let Ok(report) = open(&path) {
                collector.read_requested(&path.to_string_lossy(), report);
            }
        }
        let mut faults = Vec::new();
        for (path, _) in
            self.in_the_work().iter().filter(|(path, stamp)| self.stale.get(*path) != Some(stamp))
        {
            let Ok(report) = open(path) else { continue };
            match self.source {
                Source::Usual(_) => drop(collector.read_found(report)),
                Source::Configured(_) => faults.extend(collector.read_configured(report).err().map(|why| {
                    format!(
                        "{} is no JUnit report: {why}.",
                        path.strip_prefix(&self.root).unwrap_or(path).display()
                    )
                })),
            }
        }
        faults
    }

    fn requested(&self) -> impl Iterator<Item = (PathBuf, Stamp)> {
        files(self.folder.join(Request::REPORTS), 1, &self.folder)
    }

    fn in_the_work(&self) -> BTreeMap<PathBuf, Stamp> {
        match &self.source {
            Source::Usual(folders) => {
                let all = folders.iter().flat_map(|folder| files(self.root.join(folder), 3, &self.root));
                let is_report = |name: &str| name.starts_with("TEST-") && name.ends_with(".xml");
                all.filter(|(path, _)| {
                    path.file_name().is_some_and(|name| is_report(&name.to_string_lossy()))
                })
                .collect()
            }
            Source::Configured(glob) => {
                let pattern = glob.glob().glob();
                let plain: PathBuf =
                    pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
                let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
                let all = files(self.root.join(plain), depth, &self.root);
                all.filter(|(path, _)| path.strip_prefix(&self.root).is_ok_and(|path| glob.is_match(path)))
                    .collect()
            }
        }
    }
}

/// The plain files at or below `start`. They are read outside the sandbox, so no link may lead out of `within`.
fn files(start: PathBuf, depth: usize, within: &Path) -> impl Iterator<Item = (PathBuf, Stamp)> + use<> {
    let is_within = start.canonicalize().is_ok_and(|real| real.starts_with(within));
    let entries = is_within.then(|| WalkDir::new(start).max_depth(depth)).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let about = entry.metadata().ok()?;
        Some((entry.into_path(), (about.ino(), about.ctime(), about.ctime_nsec())))
    })
}
