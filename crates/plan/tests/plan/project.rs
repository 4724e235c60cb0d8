//! A scratch project with a home beside it.

use std::fs;

use gatecrew_plan::{
    Catalog, Check, Config, Detected, Overrides, Places, Plan, Problem, Request, Settings, compile,
};
use tempfile::TempDir;

pub const CONFIG: &str = "repo/.gatecrew/config.toml";
pub const USER_CONFIG: &str = "home/.config/gatecrew/config.toml";
pub const FLOW: &str = "repo/.gatecrew/workflows/flow.yaml";
const KNOWN: [&str; 2] = ["claude", "codex"];

pub struct Project {
    pub root: TempDir,
    pub places: Places,
    pub overrides: Overrides,
}

pub fn check(name: &str, run: &str) -> Check {
    Check { name: name.into(), run: run.into(), is_final: false, junit: None }
}

pub fn request(workflow: &str, set: &[(&str, &str)]) -> Request {
    let set = set.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Request { workflow: workflow.into(), task: "Add {{ double }}".into(), set }
}

impl Project {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        let places = Places {
            more_config: None,
            project: root.path().join("repo"),
            home: Some("/home/me".into()),
            user_config: Some(root.path().join("home/.config/gatecrew")),
        };
        Self { root, places, overrides: Overrides::default() }
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn config(&self) -> Result<Config, Problem> {
        Config::load(&self.places)
    }

    pub fn settings(&self) -> Result<Settings, Problem> {
        let checks = vec![check("lint", "ruff check"), check("test", "pytest")];
        let detected = Detected { backend: Some("claude".into()), checks, setup: Some("uv sync".into()) };
        self.config()?.settings(detected, &self.overrides, &KNOWN)
    }

    pub fn compile(&self, request: Request) -> Result<Plan, Problem> {
        let context = gatecrew_plan::Context {
            catalog: &Catalog::load(&self.places),
            config: &self.config()?,
            settings: &self.settings()?,
            places: Some(&self.places),
            known_backends: Some(&KNOWN),
            stack: &|| "backend: Python".into(),
            sketch: false,
        };
        compile(request, &context)
    }

    pub fn plan(&self, workflow: &str) -> Result<Plan, Problem> {
        self.compile(request(workflow, &[]))
    }
}

/// `LINE: message; hint`, with the parts that the problem has.
pub fn brief(problem: &Problem) -> String {
    let line = problem.position.as_ref().map(|position| format!("{}: ", position.line)).unwrap_or_default();
    let hint = problem.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
    format!("{line}{}{hint}", problem.message)
}

/// Lists every case whose text gives another problem than the one beside it.
pub fn assert_problems<T>(cases: &[(&str, &str)], read: impl Fn(&str) -> Result<T, Problem>) {
    let wrong = cases.iter().filter_map(|(text, expected)| {
        let found = read(text).map_or_else(|problem| brief(&problem), |_| "no problem".into());
        (found != *expected).then(|| format!("{text:?}\n  expected {expected}\n     found {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
