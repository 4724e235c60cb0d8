//! JavaScript and TypeScript projects.

mod manager;
mod members;
mod scripts;

use serde_json::Value;

use self::manager::{Manager, manager};
use self::members::members;
use self::scripts::{Step, TOOLS, is_enforced, runnable_tests, steps};
use super::runs::{Kind, Runs};
use super::{Commands, Ecosystem, Project, Reach, chain, in_folders, quote};
use crate::paths::file_name;

const LOCKFILES: &[&str] =
    &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
const LINT: &[&str] = &["lint", "lint:check", "lint:ci"];
/// The words by which a root's script runs those of its members.
const RECURSION: &[&str] =
    &["-r", "--recursive", "--filter", "--workspaces", "workspaces", "turbo", "nx", "lerna"];
const TEST: &[&str] = &["test", "test:ci", "test:run", "test:unit"];
const TYPES: &[&str] =
    &["typecheck", "type-check", "check-types", "check:types", "types:check", "test:types"];

pub(super) const NODE: Ecosystem = Ecosystem {
    name: "node",
    detect,
    markers: &["package.json"],
    manifests: &[("package.json", LOCKFILES)],
    steers_setup: |path| matches!(file_name(path), "pnpm-workspace.yaml" | ".npmrc" | ".yarnrc.yml"),
    tools: TOOLS,
};

fn detect(project: &Project, runs: &Runs) -> Option<Commands> {
    if !project.has("package.json") {
        return None;
    }
    let Ok(package) = serde_json::from_str::<Value>(&project.text("package.json")) else {
        // npm says what is wrong with the file.
        return Some(Commands { test: Some("npm run test".to_owned()), ..Commands::default() });
    };
    let Manager { program, install, exec } = manager(project, &package, runs);
    let dependencies = || dependencies(&package);
    let tool = |dependency: &str, command: &str| {
        dependencies().any(|name| name == dependency).then(|| format!("{program} {exec} {command}"))
    };
    let members = members(project, &package);
    // Whatever runs a script in all members also starts the scripts of that name that are no checks.
    let is_safe =
        |name: &&str| members.iter().filter_map(|(_, own)| own["scripts"][name].as_str()).all(is_check);
    let in_members = |names: &[&str]| {
        let scripts = || members.iter().filter_map(|(folder, own)| Some((*folder, usable(own, names)?)));
        let has = |file: &str, name: &str| project.text(file).contains(&format!("\"{name}\""));
        let by_runner = names.iter().copied().filter(is_safe).find_map(|name| {
            let is_all = scripts().all(|(_, own)| own == name);
            let is_script = scripts().next().is_some();
            let is_target = || {
                let projects = project.folders_with(&["project.json"]);
                has("nx.json", name)
                    || projects.iter().any(|folder| has(&format!("{folder}/project.json"), name))
            };
            let turbo = is_all && is_script && (has("turbo.json", name) || has("turbo.jsonc", name));
            let nx = is_all && project.has("nx.json") && (is_script || is_target());
            let by_turbo = turbo.then(|| tool("turbo", &format!("turbo run {name}"))).flatten();
            by_turbo.or_else(|| nx.then(|| tool("nx", &format!("nx run-many --target={name}"))).flatten())
        });
        let each = scripts().map(|(folder, name)| (folder, format!("{program} run {name}")));
        by_runner.or_else(|| in_folders(&each.collect::<Vec<_>>()))
    };
    let script = |names: &[&str]| {
        usable(&package, names).map(|name| format!("{program} run {name}")).or_else(|| in_members(names))
    };
    let hands_down = |name: &str| {
        let mut words = package["scripts"][name].as_str().unwrap_or_default().split([' ', '=']);
        words.any(|word| RECURSION.contains(&word))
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
    let own_tests = TEST.iter().filter_map(|name| usable(&package, &[name])).find_map(|name| {
        chain(runnable_tests(project, name).iter().map(|name| format!("{program} run {}", quote(name))))
    });
    let test = own_tests.or_else(|| script(TEST));
    let is_trusted = runs.is_tested_by_ci || TEST.iter().any(|name| is_enforced(runs, name));
    let enforced = |names: &[&'static str]| -> Vec<_> {
        names.iter().copied().filter(|name| !is_trusted || is_enforced(runs, name)).collect()
    };
    // An application is built where it is deployed, which its CI may not show.
    let builds =
        if package["private"] == true && !has_members { vec!["build"] } else { enforced(&["build"]) };
    let (types, lints) = (enforced(TYPES), enforced(LINT));
    let lint = if hands_down("lint") && !is_safe(&"lint") {
        let others: Vec<_> = lints.iter().copied().filter(|name| *name != "lint").collect();
        script(&others).or_else(|| in_members(&lints))
    } else {
        script(&lints)
    };
    let taken: Vec<_> =
        [&builds[..], &types, &lints, TEST].iter().filter_map(|names| usable(&package, names)).collect();
    let from_ci = |kind| {
        steps(project, runs, kind, &taken).into_iter().filter_map(|step| match step {
            Step::Script(name) => {
                usable(&package, &[name]).map(|name| format!("{program} run {}", quote(name)))
            }
            Step::Direct(own) => {
                let name = own.run.command().name();
                let package = [("tsc", "typescript"), ("biome", "@biomejs/biome")]
                    .into_iter()
                    .find(|(own, _)| *own == name);
                tool(package.map_or(name, |(_, package)| package), &own.line())
            }
        })
    };
    // These runners wait for changes, unless they are told that nobody is there.
    let waits = dependencies().chain(members.iter().flat_map(|(_, own)| self::dependencies(own)));
    let waits = waits.into_iter().any(|name| matches!(name.as_str(), "react-scripts" | "vitest"));
    let builds_itself = project.has("binding.gyp")
        || ["install", "postinstall", "prepare"].iter().any(|name| package["scripts"][name].is_string());
    // A runner that the root only has as a dependency is no sign that it can run the subfolders' tests.
    let reach = if has_members || test.is_some() { Reach::Without(LOCKFILES) } else { Reach::None };
    Some(Commands {
        setup: Some(match has_members || builds_itself || dependencies().next().is_some() {
            true => install,
            // The work may bring the first one.
            false => format!("if grep -q '[dD]ependencies\"' package.json; then {install}; fi"),
        }),
        enter: "",
        build: script(&builds),
        types: chain(script(&types).into_iter().chain(from_ci(Kind::Types)))
            .or_else(|| tsc().filter(|_| !is_trusted)),
        lint: chain(lint.into_iter().chain(from_ci(Kind::Lint))),
        test: (test.or_else(|| chain(from_ci(Kind::Test))).or_else(unscripted_tests))
            .map(|test| if waits { format!("export CI=true && {test}") } else { test }),
        runners: &[],
        reach,
    })
}

fn dependencies(package: &Value) -> impl Iterator<Item = &String> {
    let tables = ["dependencies", "devDependencies", "optionalDependencies"];
    tables.into_iter().filter_map(|key| package[key].as_object()).flat_map(|table| table.keys())
}

/// The first of these scripts that is a check.
fn usable<'n>(package: &Value, names: &[&'n str]) -> Option<&'n str> {
    names.iter().copied().find(|name| package["scripts"][name].as_str().is_some_and(is_check))
}

/// Whether a script ends by itself, judges something and rewrites nothing.
fn is_check(script: &str) -> bool {
    let placeholder = script.trim().is_empty()
        || script.contains("no test specified")
        || (script.starts_with("echo ") && !script.contains(['&', ';', '|']));
    let unfit = |word: &str| {
        matches!(word, "--watch" | "--watchAll" | "--fix" | "--write" | "watch" | "deploy" | "publish")
            || [":fix", ":watch"].iter().any(|end| word.ends_with(end))
    };
    !placeholder && !script.split_whitespace().any(unfit)
}
