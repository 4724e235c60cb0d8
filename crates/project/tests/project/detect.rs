//! Detection on small made-up projects.

use std::cell::Cell;

use gatecrew_project::{Tree, detect, is_manifest, lockfiles_of};

use crate::automation::workflow;

pub struct Files<'a> {
    paths: Vec<String>,
    texts: &'a [(&'a str, &'a str)],
    reads: Cell<usize>,
}

impl<'a> Files<'a> {
    pub fn new(texts: &'a [(&'a str, &'a str)]) -> Self {
        Self { paths: texts.iter().map(|(path, _)| (*path).to_owned()).collect(), texts, reads: Cell::new(0) }
    }
}

impl Tree for Files<'_> {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        self.reads.set(self.reads.get() + 1);
        self.texts.iter().find(|(known, _)| *known == path).map(|(_, text)| (*text).to_owned())
    }
}

/// The setup and the checks, as `name: command`.
pub fn found(files: &[(&str, &str)], installed: &[&str]) -> Vec<String> {
    let detected = detect(&Files::new(files), |program| installed.contains(&program));
    let setup = detected.setup.map(|command| ("setup".to_owned(), command));
    setup.into_iter().chain(detected.checks).map(|(name, command)| format!("{name}: {command}")).collect()
}

const UNITTEST: &str = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";

#[test]
fn cargo_gets_only_the_lints_that_it_shows() {
    let tools = ["cargo-fmt", "cargo-clippy"];
    assert_eq!(
        found(&[("Cargo.toml", "[package]")], &tools),
        ["build: cargo build", "test: cargo test --no-fail-fast"]
    );
    let ci = &*workflow(&["cargo fmt --check", "cargo clippy --all-targets -- -D warnings"]);
    let files =
        [("Cargo.toml", "\u{feff}[workspace]\r\n"), ("Cargo.lock", ""), (".github/workflows/ci.yml", ci)];
    assert_eq!(
        found(&files, &tools),
        [
            "build: cargo build --workspace --locked",
            "lint: cargo fmt --all --check && cargo clippy --workspace --locked --all-targets -- -D warnings",
            "test: cargo test --workspace --locked --no-fail-fast",
        ]
    );
    assert_eq!(found(&files, &[]).len(), 2);
}

#[test]
fn node_installs_with_the_projects_manager() {
    let package = ("package.json", r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}"#);
    for (more, installed, setup) in [
        (&["x"][..], "", "npm install --no-package-lock --no-audit --no-fund"),
        (&["package-lock.json"], "", "npm ci --no-audit --no-fund"),
        (&["pnpm-lock.yaml"], "pnpm", "CI=true pnpm install --frozen-lockfile"),
        (&["pnpm-lock.yaml"], "corepack", "CI=true corepack pnpm install --frozen-lockfile"),
        (
            &["yarn.lock"],
            "yarn",
            r#"yarn install --frozen-lockfile --mutex "file:${YARN_CACHE_FOLDER:-$HOME}/.yarn-install""#,
        ),
        (&["yarn.lock", ".yarnrc.yml"], "yarn", "yarn install --immutable"),
        (&["bun.lock"], "bun", "bun install --frozen-lockfile"),
    ] {
        let files: Vec<_> = more.iter().map(|path| (*path, "")).chain([package]).collect();
        assert_eq!(found(&files, &[installed])[0], format!("setup: {setup}"));
    }
}

#[test]
fn a_node_package_that_builds_itself_is_installed_even_without_dependencies() {
    let package = r#"{"scripts": {"prepare": "node build.js", "test": "node --test"}}"#;
    assert_eq!(
        found(&[("package.json", package)], &[]),
        ["setup: npm install --no-package-lock --no-audit --no-fund", "test: npm run test"]
    );
}

#[test]
fn a_project_with_no_check_at_all_is_installed_for_those_that_the_user_names() {
    let files = [("package.json", r#"{"dependencies": {"ms": "2"}}"#), ("package-lock.json", "{}")];
    assert_eq!(found(&files, &[]), ["setup: npm ci --no-audit --no-fund"]);
    let beside_go = [&files[..], &[("go.mod", "module a"), ("a_test.go", "package a")]].concat();
    assert!(!found(&beside_go, &[]).concat().contains("npm"));
}

#[test]
fn node_scripts_that_judge_nothing_or_never_end_are_no_checks() {
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert!(found(&[("package.json", placeholder)], &[]).iter().all(|it| it.starts_with("setup: ")));
    let package = r#"{"scripts": {"test": "jest --watch", "lint": "eslint --fix ."},
                      "devDependencies": {"jest": "1", "typescript": "5"}}"#;
    assert_eq!(
        found(&[("package.json", package), ("tsconfig.json", "{}"), ("a.test.ts", "")], &[])[1..],
        ["types: npm exec --no -- tsc --noEmit", "test: npm exec --no -- jest"]
    );
}

#[test]
fn a_bare_unittest_folder_needs_no_setup() {
    let files = [("calc.py", ""), ("tests/__init__.py", ""), ("tests/test_a.py", UNITTEST)];
    assert_eq!(found(&files, &[]), ["test: python3 -B -m unittest discover -s tests -t ."]);
    assert_eq!(
        found(&[("tests/test_a.py", UNITTEST), ("tests/a b/test_b.py", UNITTEST)], &[]),
        ["test: python3 -B -m unittest discover -s tests && python3 -B -m unittest discover -s 'tests/a b'"]
    );
}

#[test]
fn plain_test_functions_need_pytest() {
    let files = [("tests/test_a.py", "def test_a(): pass\n")];
    assert_eq!(found(&files, &["pytest"]), ["test: PYTHONPATH=. pytest"]);
    assert_eq!(
        found(&files, &["uv"]),
        [
            "setup: uv venv -q --allow-existing .venv && uv pip install -q --python .venv pytest",
            "test: . .venv/bin/activate && python3 -B -m pytest"
        ]
    );
}

#[test]
fn python_installs_the_sets_that_the_checks_need() {
    let pyproject = "[build-system]\n[project.optional-dependencies]\ntest = ['pytest>=8']\ndocs = ['sphinx']\n\
                     [dependency-groups]\ntyping = ['mypy']\n[tool.mypy]\nfiles = ['src']\n[tool.ruff]\n";
    let hooks = "- repo: https://github.com/astral-sh/ruff-pre-commit\n  rev: v0.9.1\n";
    let files = [
        ("pyproject.toml", pyproject),
        (".pre-commit-config.yaml", hooks),
        (".gitignore", "*.egg-info\n"),
        ("uv.lock", "[[package]]\nname = \"mypy\"\nversion = \"1.2\"\n"),
        ("tests/test_a.py", UNITTEST),
    ];
    assert_eq!(
        found(&files, &["uv"]),
        [
            "setup: UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen --extra test --group typing && \
             uv pip install -q --python .venv ruff==0.9.1",
            "types: . .venv/bin/activate && mypy",
            "lint: . .venv/bin/activate && ruff check --no-fix .",
            "test: . .venv/bin/activate && python3 -B -m pytest",
        ]
    );
    assert!(
        found(&files, &[])[0].ends_with("pip install -q -e '.[test]' --group typing ruff==0.9.1 'mypy==1.2'")
    );
}

#[test]
fn mypy_counts_unless_ci_leaves_it_out() {
    let with_ci = |step| {
        found(
            &[("pyproject.toml", "[tool.mypy]"), (".github/workflows/ci.yml", &workflow(&[step]))],
            &["mypy"],
        )
    };
    assert_eq!(with_ci("mypy ."), ["types: mypy ."]);
    assert!(with_ci("true").is_empty());
}

#[test]
fn ecosystems_in_one_root_get_distinct_names() {
    let files = [("Cargo.toml", ""), ("package.json", r#"{"scripts": {"test": "node --test"}}"#)];
    assert_eq!(
        found(&files, &[])[1..],
        ["build: cargo build", "test-cargo: cargo test --no-fail-fast", "test-node: npm run test"]
    );
}

#[test]
fn a_package_without_dependencies_is_installed_once_it_has_one() {
    let files = [("package.json", r#"{"scripts": {"test": "node --test"}}"#), ("package-lock.json", "")];
    assert_eq!(
        found(&files, &[])[0],
        r#"setup: if grep -q '[dD]ependencies"' package.json; then npm ci --no-audit --no-fund; fi"#
    );
}

#[test]
fn a_lockfile_on_one_line_gives_only_what_is_downloaded() {
    let lock = r#"{"a":{"resolved":"http://a.test/a","funding":{"url":"http://b.test/x"}}}"#;
    let urls = gatecrew_project::download_urls(&Files::new(&[("package-lock.json", lock)]));
    assert_eq!(Vec::from_iter(urls), ["http://a.test/a"]);
}

#[test]
fn a_large_tree_takes_few_reads() {
    let mut files = Files::new(&[]);
    files.paths = (0..50_000).map(|n| format!("tests/test_{n}.py")).collect();
    assert_eq!(detect(&files, |_| false).checks.len(), 1);
    assert!(files.reads.get() <= 12);
}

#[test]
fn manifests_and_their_lockfiles() {
    assert_eq!(
        lockfiles_of("crates/a/Cargo.toml"),
        ["crates/a/Cargo.lock", "crates/Cargo.lock", "Cargo.lock"]
    );
    assert!(lockfiles_of("src/lib.rs").is_empty());
    assert!(["web/package.json", "uv.lock", "requirements/dev.txt"].into_iter().all(is_manifest));
    assert!(!is_manifest("notes.txt"));
}
