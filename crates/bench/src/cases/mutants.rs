//! Mutation testing of the real code that `--mutate` names: how fast it is, and how many of a peer's gaps it finds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use gatecrew_mutate::{Language, Source};
use serde_json::Value;

use crate::mutators::{self, Findings};
use crate::project::Project;
use crate::table::{Figure, Row};
use crate::{Bench, Result};

const GAP_SHARE: f64 = 0.95;

/// A function's file, first line and name.
type Gap = (String, u32, String);

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let (mut rows, mut found, mut all) = (Vec::new(), 0, 0);
    for code in &bench.mutate {
        let (root, path) = split(code)?;
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let project = Project::cloned(bench, &root)?;
        let language = language(&project, &path)?;
        let theirs = peer(bench, &root, language, &path)?;
        let times = if language == Language::Rust { 5.0 } else { 2.0 };
        let mut rate = |what: &str, ours: &Findings| {
            rows.push(Row::new(what, rate(ours), &theirs.tool, rate(&theirs)).at_least(times).about(&name));
        };
        let ours = mutate(&project, &path)?;
        rate("mutants", &ours);
        // Stryker is timed with the packages installed, and a first run installs them in each workspace.
        if matches!(language, Language::JavaScript | Language::TypeScript) {
            rate("with its packages installed", &mutate(&project, &path)?);
        }

        let (ours, gaps) = (gaps(&project, &ours, &[])?, gaps(&project, &theirs, &bench.equivalent)?);
        for (file, line, function) in gaps.difference(&ours) {
            eprintln!("{name}: only {} finds a gap in `{function}`, at {file}:{line}", theirs.tool);
        }
        let shared = gaps.intersection(&ours).count();
        (found, all) = (found + shared, all + gaps.len());
        if !gaps.is_empty() {
            let what = "its functions with a gap";
            rows.push(
                Row::new(what, Figure::Count(shared), &theirs.tool, Figure::Count(gaps.len())).about(&name),
            );
        }
    }
    if all > 0 {
        let what = "the peers' functions with a gap";
        rows.push(Row::new(what, Figure::Count(found), "all", Figure::Count(all)).at_least(GAP_SHARE));
    }
    Ok(rows)
}

/// The repository that holds the code, and the code's path in it.
fn split(code: &Path) -> Result<(PathBuf, String)> {
    let root = code.ancestors().skip(1).find(|folder| folder.join(".git").exists());
    let root = root.ok_or(format!("{} is no folder or file inside a git repository", code.display()))?;
    Ok((root.to_owned(), code.strip_prefix(root)?.to_string_lossy().into_owned()))
}

fn language(project: &Project, path: &str) -> Result<Language> {
    let files = project.files()?;
    let mut sources = files.iter().filter(|file| Path::new(file).starts_with(path));
    let language = sources.find_map(|file| Source::new(file, String::new())?.language);
    Ok(language.ok_or(format!("{path} has no committed source file"))?)
}

/// The peers are slow, so each one's findings are kept, by the commit and the path.
fn peer(bench: &Bench, root: &Path, language: Language, path: &str) -> Result<Findings> {
    let commit = Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root).output()?.stdout;
    let name = format!("{}-{}.json", String::from_utf8(commit)?.trim(), path.replace('/', "-"));
    let kept = bench.findings.join(name);
    if bench.reuse && kept.exists() {
        return Ok(serde_json::from_slice(&fs::read(kept)?)?);
    }
    let findings = mutators::run(&Project::cloned(bench, root)?, language, path)?;
    fs::create_dir_all(&bench.findings)?;
    fs::write(kept, serde_json::to_vec(&findings)?)?;
    Ok(findings)
}

fn mutate(project: &Project, path: &str) -> Result<Findings> {
    let began = Instant::now();
    let ran = project.gatecrew(&["mutate", path, "--json"]).output()?;
    let seconds = began.elapsed().as_secs_f64();
    let mut run: Value = serde_json::from_slice(&ran.stdout).unwrap_or_default();
    if run["mutants"].as_array().is_none_or(Vec::is_empty) {
        return Err(
            format!("gatecrew tried no mutant of {path}: {}", String::from_utf8_lossy(&ran.stderr)).into()
        );
    }
    Ok(Findings { tool: "gatecrew".into(), seconds, mutants: serde_json::from_value(run["mutants"].take())? })
}

/// Mutants that don't build or that no test reaches cost next to nothing, so they don't count.
fn rate(findings: &Findings) -> Figure {
    let tested =
        findings.mutants.iter().filter(|one| ["killed", "survived", "timeout"].contains(&&*one.outcome));
    Figure::Rate(tested.count(), findings.seconds)
}

/// The functions that have a mutant which no test noticed.
fn gaps(project: &Project, findings: &Findings, equivalent: &[String]) -> Result<BTreeSet<Gap>> {
    let mut gaps = BTreeSet::new();
    for mutant in findings.mutants.iter().filter(|one| ["survived", "uncovered"].contains(&&*one.outcome)) {
        if equivalent.contains(&format!("{}:{}", mutant.file, mutant.line)) {
            continue;
        }
        let source = Source::new(&mutant.file, fs::read_to_string(project.path("repo").join(&mutant.file))?);
        let function = source.and_then(|source| source.function_at(mutant.line));
        gaps.extend(function.map(|(line, name)| (mutant.file.clone(), line, name)));
    }
    Ok(gaps)
}
