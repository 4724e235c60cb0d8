//! JavaScript and TypeScript projects.

use serde_json::Value;

use super::{Commands, Ecosystem, Project};
use crate::paths::file_name;

pub(super) const NODE: Ecosystem = Ecosystem {
    name: "node",
    detect,
    manifests: &[(
        "package.json",
        &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"],
    )],
    steers_setup: |path| matches!(file_name(path), "pnpm-workspace.yaml" | ".npmrc" | ".yarnrc.yml"),
};

struct Manager {
    program: String,
    install: &'static str,
    /// The words that run a dependency's program.
    exec: &'static str,
}

fn manager(project: &Project, package: &Value) -> Manager {
    const LOCKS: [(&str, &[&str]); 4] = [
        ("pnpm", &["pnpm-lock.yaml"]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &["package-lock.json", "npm-shrinkwrap.json"]),
    ];
    let (declared, version) =
        package["packageManager"].as_str().and_then(|text| text.split_once('@')).unwrap_or_default();
    let (name, locked) = LOCKS
        .iter()
        .find(|(name, _)| *name == declared)
        .or_else(|| LOCKS.iter().find(|(_, locks)| project.has_any(locks)))
        .map_or(("npm", false), |(name, locks)| (*name, project.has_any(locks)));
    let berry =
        name == "yarn" && (project.has(".yarnrc.yml") || (declared == "yarn" && !version.starts_with("1.")));
    let (install, exec) = match (name, locked) {
        ("pnpm", true) => ("install --frozen-lockfile", "exec"),
        ("pnpm", false) => ("install --no-lockfile", "exec"),
        ("yarn", true) if berry => ("install --immutable", "run"),
        ("yarn", false) if berry => ("install --no-immutable", "run"),
        ("yarn" | "bun", true) => ("install --frozen-lockfile", "run"),
        ("yarn", false) => ("install --no-lockfile", "run"),
        ("bun", false) => ("install --no-save", "run"),
        (_, true) => ("ci --no-audit --no-fund", "exec --no --"),
        (_, false) => ("install --no-package-lock --no-audit --no-fund", "exec --no --"),
    };
    // Berry has no install of its own, and a classic Yarn refuses a project that asks for it.
    let by_corepack = matches!(name, "pnpm" | "yarn") && (berry || !project.installed(name));
    let program = if by_corepack && project.installed("corepack") {
        format!("corepack {name}")
    } else {
        name.to_owned()
    };
    Manager { program, install, exec }
}

fn detect(project: &Project) -> Option<Commands> {
    let package: Value = serde_json::from_str(&project.text("package.json")).ok()?;
    let Manager { program, install, exec } = manager(project, &package);
    let script = |names: &[&str]| {
        let is_usable = |name: &&&str| package["scripts"][**name].as_str().is_some_and(is_check);
        names.iter().find(is_usable).map(|name| format!("{program} run {name}"))
    };
    let dependencies = || {
        ["dependencies", "devDependencies", "optionalDependencies"]
            .into_iter()
            .filter_map(|key| package[key].as_object())
            .flat_map(|table| table.keys())
    };
    let tool = |dependency: &str, command: &str| {
        dependencies().any(|name| name == dependency).then(|| format!("{program} {exec} {command}"))
    };
    let tsc = || {
        let config = project.text("tsconfig.json");
        let scripts =
            ["build", "lint", "test"].map(|name| package["scripts"][name].as_str().unwrap_or_default());
        let covered = scripts.iter().any(|script| is_check(script) && script.contains("tsc"));
        // Plain tsc can't check a project that is split into references, or read these frameworks' files.
        let plain = !config.contains("\"references\"")
            && !dependencies().any(|name| matches!(name.as_str(), "vue" | "svelte" | "astro" | "nuxt"));
        (!config.is_empty() && plain && !covered).then(|| tool("typescript", "tsc --noEmit")).flatten()
    };
    let unscripted_tests = || {
        let has_tests = project.paths().any(|path| path.contains(".test.") || path.contains(".spec."));
        let runner = tool("vitest", "vitest run")
            .or_else(|| tool("jest", "jest"))
            .or_else(|| tool("mocha", "mocha"))
            .or_else(|| (program == "bun").then(|| "bun test".to_owned()));
        runner.filter(|_| has_tests)
    };
    let has_members = !package["workspaces"].is_null() || project.has("pnpm-workspace.yaml");
    Some(Commands {
        setup: (has_members || dependencies().next().is_some()).then(|| format!("{program} {install}")),
        build: script(&["build"]),
        types: script(&[
            "typecheck",
            "type-check",
            "check-types",
            "check:types",
            "types:check",
            "test:types",
        ])
        .or_else(tsc),
        lint: script(&["lint", "lint:check", "lint:ci"]),
        test: script(&["test", "test:ci", "test:run", "test:unit"]).or_else(unscripted_tests),
    })
}

/// Whether a script ends by itself, judges something and rewrites nothing.
fn is_check(script: &str) -> bool {
    let placeholder = script.trim().is_empty()
        || script.contains("no test specified")
        || (script.starts_with("echo ") && !script.contains(['&', ';', '|']));
    let unfit = |word| matches!(word, "--watch" | "--watchAll" | "--fix" | "--write");
    !placeholder && !script.split_whitespace().any(unfit)
}
