//! Other mutation testers, each run as its manual says on a clone of a real project.

use std::fs;
use std::path::Path;

use gatecrew_mutate::Language;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::measure::time;
use crate::project::Project;

const STRYKER: &str = "9.6.1";

/// What one run of a mutation tester found.
#[derive(Deserialize, Serialize)]
pub struct Findings {
    pub tool: String,
    pub seconds: f64,
    pub mutants: Vec<Verdict>,
}

#[derive(Deserialize, Serialize)]
pub struct Verdict {
    pub file: String,
    pub line: u32,
    pub replacement: String,
    /// In gatecrew's words.
    pub outcome: String,
}

impl Verdict {
    /// `words` gives the tool's word for `killed`, `survived`, `uncovered` and `timeout`.
    fn new(file: &str, line: &Value, replacement: &Value, said: &str, words: [&str; 4]) -> Option<Self> {
        let outcome =
            ["killed", "survived", "uncovered", "timeout"][words.iter().position(|word| *word == said)?];
        Some(Self {
            file: file.into(),
            line: line.as_u64()?.try_into().ok()?,
            replacement: replacement.as_str().unwrap_or_default().into(),
            outcome: outcome.into(),
        })
    }
}

/// Runs the language's best-known tool on the files under `path`, with a job for each core.
pub fn run(project: &Project, language: Language, path: &str) -> Result<Findings> {
    let jobs = std::thread::available_parallelism()?.get();
    match language {
        Language::Rust => cargo_mutants(project, path, jobs),
        Language::Python => mutmut(project, path, jobs),
        Language::JavaScript | Language::TypeScript => stryker(project, path, jobs),
        Language::Go | Language::Java => Err(format!("the benchmark knows no peer for {language:?}").into()),
    }
}

fn read(path: &Path) -> Result<Value> {
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(serde_json::from_str(&text)?)
}

fn version(project: &Project, script: &str, install: &str) -> Result<String> {
    let said = project.command("sh").args(["-c", script]).output()?;
    let last = String::from_utf8(said.stdout)?.split_whitespace().last().map(str::to_owned);
    Ok(last.filter(|_| said.status.success()).ok_or(format!("`{script}` fails: run `{install}`"))?)
}

fn cargo_mutants(project: &Project, path: &str, jobs: usize) -> Result<Findings> {
    let version = version(project, "cargo mutants --version", "cargo install cargo-mutants")?;
    // It exits with 2 for a missed mutant, and with 3 for a timeout.
    let script =
        r#"cargo mutants --jobs "$1" --file "$2" --file "$2/**"; case $? in 0|2|3) ;; *) exit 1 ;; esac"#;
    let cost = time(project.command("sh").args(["-c", script, "sh", &jobs.to_string(), path]))?;
    let report = read(&project.path("repo/mutants.out/outcomes.json"))?;
    let mutants = report["outcomes"].as_array().into_iter().flatten().filter_map(|one| {
        let (mutant, words) = (&one["scenario"]["Mutant"], ["CaughtMutant", "MissedMutant", "", "Timeout"]);
        let (file, line) = (mutant["file"].as_str()?, &mutant["span"]["start"]["line"]);
        Verdict::new(file, line, &mutant["replacement"], one["summary"].as_str()?, words)
    });
    Ok(Findings {
        tool: format!("cargo-mutants {version}"),
        seconds: cost.seconds,
        mutants: mutants.collect(),
    })
}

fn mutmut(project: &Project, path: &str, jobs: usize) -> Result<Findings> {
    let script = "python3 -c 'import importlib.metadata as m; print(m.version(\"mutmut\"))'";
    let version = version(project, script, "pip install mutmut")?;
    let files = project.files()?;
    // It runs the tests in a folder of its own, which has only what it is told to copy.
    let mut others: Vec<_> = files.iter().filter_map(|file| file.split('/').next()).collect();
    others.dedup();
    others.retain(|other| !Path::new(path).starts_with(other));
    let before = fs::read_to_string(project.path("repo/setup.cfg")).unwrap_or_default();
    let config = format!("{before}\n[mutmut]\nsource_paths={path}\nalso_copy=\n  {}\n", others.join("\n  "));
    project.write("repo/setup.cfg", &config)?;
    let cost = time(project.command("mutmut").args(["run", "--max-children", &jobs.to_string()]))?;
    let mut mutants = Vec::new();
    for file in files.iter().filter(|file| Path::new(file).starts_with(path)) {
        let Ok(report) = read(&project.path(&format!("repo/mutants/{file}.meta"))) else { continue };
        for (name, code) in report["exit_code_by_key"].as_object().into_iter().flatten() {
            let said = match code.as_i64() {
                Some(0) => "survived",
                Some(5 | 33) => "no tests",
                Some(-24 | 24 | 36 | 152 | 255) => "timeout",
                Some(1 | 3 | -9 | -11) => "killed",
                _ => continue,
            };
            let words = ["killed", "survived", "no tests", "timeout"];
            mutants.extend(Verdict::new(
                file,
                &report["source_span_by_key"][name][0],
                &json!(name),
                said,
                words,
            ));
        }
    }
    Ok(Findings { tool: format!("mutmut {version}"), seconds: cost.seconds, mutants })
}

fn stryker(project: &Project, path: &str, jobs: usize) -> Result<Findings> {
    let package = read(&project.path("repo/package.json"))?;
    let runner = if package["devDependencies"]["vitest"].is_null() { "jest" } else { "vitest" };
    let mut npm = project.command("npm");
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]);
    time(npm.args(
        ["core", &format!("{runner}-runner")].map(|name| format!("@stryker-mutator/{name}@{STRYKER}")),
    ))?;
    let mut files = project.files()?;
    files.retain(|file| Path::new(file).starts_with(path) && gatecrew_mutate::is_source(file));
    let config = json!({"testRunner": runner, "mutate": files, "concurrency": jobs, "reporters": ["json"]});
    project.write("repo/stryker.config.json", &config.to_string())?;
    let cost = time(project.command(project.path("repo/node_modules/.bin/stryker")).arg("run"))?;
    let report = read(&project.path("repo/reports/mutation/mutation.json"))?;
    let mutants = report["files"].as_object().into_iter().flatten().flat_map(|(file, found)| {
        found["mutants"].as_array().into_iter().flatten().filter_map(|one| {
            let (line, words) =
                (&one["location"]["start"]["line"], ["Killed", "Survived", "NoCoverage", "Timeout"]);
            Verdict::new(file, line, &one["replacement"], one["status"].as_str()?, words)
        })
    });
    Ok(Findings { tool: format!("Stryker {STRYKER}"), seconds: cost.seconds, mutants: mutants.collect() })
}
