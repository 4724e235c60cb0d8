//! Python projects: which runner, linter and type checker they use.

mod environment;

use std::collections::BTreeSet;

use self::environment::Environment;
use super::{Commands, Ecosystem, Project, Reach, chain, in_folders, is_inside, quote};
use crate::paths::{file_name, is_requirements, parent};

const MARKERS: &[&str] = &["pyproject.toml", "setup.py", "requirements.txt", "manage.py"];

pub(super) const PYTHON: Ecosystem = Ecosystem {
    name: "python",
    detect,
    markers: MARKERS,
    manifests: &[("pyproject.toml", &["uv.lock", "poetry.lock"]), ("setup.py", &[]), ("setup.cfg", &[])],
    steers_setup: |path| is_requirements(path) || file_name(path) == ".python-version",
};

/// How many test files are read to tell pytest from unittest.
const SAMPLE: usize = 12;

fn detect(project: &Project) -> Option<Commands> {
    let environment = Environment::of(project);
    let (tool, setup_cfg) = (&environment.pyproject["tool"], &environment.setup_cfg);
    // Beside dependencies of its own, only a package is a project apart.
    let apart = if environment.has_dependencies() { &MARKERS[..2] } else { MARKERS };
    let mut tests = test_files(project, environment.is_declared());
    let mut inner = project.folders_with(apart);
    inner.retain(|folder| tests.iter().any(|path| is_inside(path, folder)));
    let is_own = |path: &&str| !inner.iter().any(|folder| is_inside(path, folder));
    let has_own_tests = tests.iter().any(is_own);
    let is_workspace = environment.is_workspace();
    if !is_workspace {
        tests.retain(is_own);
    }
    if tests.is_empty() && !environment.is_declared() {
        return None;
    }
    let pytest = !tests.is_empty()
        && (tool["pytest"].is_object()
            || is_workspace
            || setup_cfg.contains("[tool:pytest]")
            || project.has_any(&["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"])
            || environment.declares("pytest")
            || tests.iter().step_by(tests.len().div_ceil(SAMPLE)).any(|path| needs_pytest(project, path)));
    let ruff = tool["ruff"].is_object() || project.has_any(&["ruff.toml", ".ruff.toml"]);
    let has_mypy_settings = tool["mypy"].is_object()
        || setup_cfg.contains("[mypy]")
        || project.has_any(&["mypy.ini", ".mypy.ini"]);
    let mypy = has_mypy_settings && is_enforced(project, tool, "mypy");
    let tools: Vec<_> = [("pytest", pytest), ("ruff", ruff), ("mypy", mypy)]
        .into_iter()
        .filter_map(|(name, used)| used.then_some(name))
        .collect();

    let setup = environment.setup(&tools);
    let enter = if setup.is_some() { ". .venv/bin/activate && " } else { "" };
    let on_path =
        !environment.is_package() && project.paths().any(|p| p.starts_with("src/") && p.ends_with(".py"));
    let python = if on_path { "PYTHONPATH=src python3 -B" } else { "python3 -B" };
    let ignored: String = inner.iter().map(|folder| format!(" --ignore {}", quote(folder))).collect();
    let test = match pytest {
        true if is_workspace && tool["pytest"].to_string().contains("testpaths") => {
            Some(format!("{python} -m pytest"))
        }
        // One run can't load the test modules of two members that have the same name.
        true if is_workspace => {
            let members: Vec<_> =
                inner.iter().map(|folder| (*folder, "python3 -B -m pytest".to_owned())).collect();
            let own = has_own_tests.then(|| format!("{python} -m pytest{ignored}"));
            chain(own.into_iter().chain(in_folders(&members)))
        }
        true if setup.is_some() => Some(format!("{python} -m pytest{ignored}")),
        // This pytest may belong to another Python than `python3`.
        true => Some(format!("PYTHONPATH={} pytest{ignored}", if on_path { "src:." } else { "." })),
        false if project.has("manage.py") && !tests.is_empty() => Some(format!("{python} manage.py test")),
        false => {
            chain(discoveries(project, &tests).map(|from| format!("{python} -m unittest discover{from}")))
        }
    };
    let formats = project.automates("ruff format") || project.automates("ruff-format");
    let lint =
        if formats { "ruff check --no-fix . && ruff format --check ." } else { "ruff check --no-fix ." };
    Some(Commands {
        setup,
        build: None,
        types: mypy.then(|| format!("{enter}mypy{}", mypy_targets(project, &environment))),
        lint: ruff.then(|| format!("{enter}{lint}")),
        test: test.map(|test| format!("{enter}{test}")),
        runners: &[],
        reach: if is_workspace { Reach::All } else { Reach::Without(apart) },
    })
}

/// Settings that a project's CI never applies are an aim, which its code rarely meets.
fn is_enforced(project: &Project, tool: &serde_json::Value, program: &str) -> bool {
    let task_runners = ["tox", "poe", "hatch", "pdm", "taskipy", "pytest"];
    project.automates(program)
        || task_runners.iter().any(|runner| tool[runner].to_string().contains(program))
        || project.workflows.is_empty()
}

/// Without a manifest, Python files deeper in the tree are likely another project's scripts or samples.
fn test_files<'p>(project: &'p Project, declared: bool) -> Vec<&'p str> {
    const FOREIGN: &[&str] = &[
        "node_modules",
        "vendor",
        "third_party",
        "site-packages",
        "fixtures",
        "testdata",
        "examples",
        "docs",
    ];
    let is_test = |name: &str| {
        name.ends_with(".py")
            && (name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py")
    };
    let is_ours = |path: &str| {
        let top = parent(path).split('/').next().unwrap_or_default();
        (declared || matches!(top, "" | "tests" | "test") || project.has(&format!("{top}/__init__.py")))
            && !path.split('/').any(|part| part.starts_with('.') || FOREIGN.contains(&part))
    };
    project.paths().filter(|path| is_test(file_name(path)) && is_ours(path)).collect()
}

/// Whether unittest would miss or fail to load this file's tests.
fn needs_pytest(project: &Project, path: &str) -> bool {
    const SIGNS: [&str; 4] = ["import pytest", "from pytest", "def test", "async def test"];
    let is_plain_class = |line: &str| line.starts_with("class Test") && !line.contains('(');
    !file_name(path).starts_with("test")
        || project
            .text(path)
            .lines()
            .any(|line| is_plain_class(line) || SIGNS.iter().any(|s| line.starts_with(s)))
}

/// The arguments of each `unittest discover` that it takes to reach all of `tests`, since discovery enters
/// only folders that are packages.
fn discoveries(project: &Project, tests: &[&str]) -> impl Iterator<Item = String> {
    let folders: BTreeSet<_> = tests.iter().map(|path| parent(path)).collect();
    let mut starts = BTreeSet::new();
    for folder in folders {
        let (mut start, mut top) = (folder, folder);
        while !top.is_empty() && project.has(&format!("{top}/__init__.py")) {
            (start, top) = (top, parent(top));
        }
        starts.insert((top, start));
    }
    let word = |folder: &str| quote(if folder.is_empty() { "." } else { folder });
    let arguments: Vec<_> = starts
        .iter()
        .filter(|(top, start)| top == start || !starts.contains(&(top, top)))
        .map(|(top, start)| match top == start {
            true => format!(" -s {}", word(start)),
            false => format!(" -s {} -t {}", word(start), word(top)),
        })
        .collect();
    arguments.into_iter()
}

fn mypy_targets(project: &Project, environment: &Environment) -> String {
    const KEYS: [&str; 3] = ["files", "packages", "modules"];
    let own_section = environment.setup_cfg.split("[mypy]").nth(1).and_then(|rest| rest.split("\n[").next());
    let ini = project.text("mypy.ini") + &project.text(".mypy.ini") + own_section.unwrap_or_default();
    let in_ini =
        ini.lines().any(|line| line.split_once('=').is_some_and(|(key, _)| KEYS.contains(&key.trim())));
    if in_ini || KEYS.iter().any(|key| !environment.pyproject["tool"]["mypy"][key].is_null()) {
        return String::new();
    }
    if project.paths().any(|path| path.starts_with("src/") && path.ends_with(".py")) {
        return " src".to_owned();
    }
    let packages: String = project
        .paths()
        .filter_map(|path| path.strip_suffix("/__init__.py"))
        .filter(|name| !name.contains('/') && !matches!(*name, "tests" | "test" | "docs" | "examples"))
        .map(|name| format!(" {}", quote(name)))
        .collect();
    if packages.is_empty() { " .".to_owned() } else { packages }
}
