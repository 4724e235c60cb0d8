//! What a file is, going by its path alone. Where a tool looks a name up, case is ignored, as it is by the
//! file systems of macOS and Windows.

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folder that holds `path`; empty at the root.
pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn stem_and_extension(path: &str) -> (&str, &str) {
    let name = file_name(path);
    name.rsplit_once('.').unwrap_or((name, ""))
}

/// Whether `path` is, or lies under, `place` at any depth.
fn within(path: &str, place: &str) -> bool {
    within_any(path, &[place])
}

fn within_any(path: &str, places: &[&str]) -> bool {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1)).any(|rest| {
        let alike = places.iter().filter(|place| place.bytes().next() == rest.bytes().next());
        alike
            .filter_map(|place| rest.strip_prefix(place))
            .any(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

/// Whether an agent program reads this file as instructions or settings.
pub fn is_instructions(path: &str) -> bool {
    const PLACES: &[&str] = &[
        "agents.md",
        "agents.override.md",
        "claude.md",
        "claude.local.md",
        "gemini.md",
        "opencode.json",
        "opencode.jsonc",
        ".mcp.json",
        ".cursorrules",
        ".cursor",
        ".claude",
        ".codex",
        ".gemini",
        ".opencode",
        ".agents/skills",
        ".gatecrew/agents",
        ".github/copilot-instructions.md",
        ".github/copilot",
        ".github/instructions",
        ".github/agents",
        ".github/skills",
        ".github/hooks",
    ];
    within_any(&path.to_ascii_lowercase(), PLACES)
}

/// The path by which to judge what a file is. A workflow may keep documents in Claude Code's folder, at the places
/// that it has `included`. Unless Claude Code loads such a place, its files are judged as if they lay outside.
pub fn path_to_judge<'p>(path: &'p str, included: &[String]) -> &'p str {
    const LOADED: &[&str] = &[
        "agent",
        "commands",
        "hooks",
        "output-styles",
        "plugins",
        "rules",
        "settings",
        "skills",
        "workflows",
    ];
    let Some(inner) = path.strip_prefix(".claude/") else { return path };
    let is_loaded = LOADED.iter().any(|start| inner.to_ascii_lowercase().starts_with(start));
    let mut places = included.iter().filter_map(|place| place.strip_prefix(".claude/"));
    if !is_loaded && places.any(|place| std::path::Path::new(inner).starts_with(place)) {
        inner
    } else {
        path
    }
}

/// Whether this is a test file, or a fixture, snapshot or helper of tests.
pub fn is_test_path(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "test",
        "tests",
        "__tests__",
        "__mocks__",
        "__snapshots__",
        "__fixtures__",
        "testdata",
        "test_data",
        "test-data",
        "e2e",
        "cypress",
        "integration_tests",
        "unit_tests",
        "androidtest",
        "integrationtest",
        "testfixtures",
    ];
    let (stem, extension) = stem_and_extension(path);
    let is_prose = matches!(extension, "md" | "rst" | "txt" | "adoc");
    let in_folder = parent(path).split('/').any(|folder| {
        FOLDERS.iter().any(|name| folder.eq_ignore_ascii_case(name)) || (folder == "spec" && !is_prose)
    });
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    in_folder
        || match extension {
            "py" => {
                stem.starts_with("test_") || matches!(stem, "test" | "tests") || ends(&["_test", "_tests"])
            }
            "rs" => matches!(stem, "test" | "tests") || ends(&["_test", "_tests"]),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => {
                matches!(stem, "test" | "spec")
                    || stem.starts_with("test-")
                    || ends(&[".test", ".spec", "_test", "-test", "-spec", ".cy", ".test-d"])
            }
            "java" | "kt" | "scala" | "groovy" | "cs" | "php" | "swift" => ends(&["Test", "Tests"]),
            "go" | "exs" | "dart" => ends(&["_test", "_spec"]),
            // No runner prescribes a name in these, so all the usual ones count.
            "c" | "cc" | "cpp" | "cxx" | "el" | "erl" | "lua" | "nim" | "pl" | "rb" | "sh" | "zig" => {
                matches!(stem, "test" | "tests")
                    || stem.starts_with("test_")
                    || ends(&["_test", "_tests", "-test", "-tests", "_unittest", "_spec", ".test"])
            }
            "t" => parent(path).split('/').any(|folder| matches!(folder, "t" | "xt")),
            "snap" | "bats" => true,
            _ => false,
        }
}

/// Whether the whole of this file steers the test run or another check.
pub(crate) fn is_test_config(path: &str) -> bool {
    const NAMES: &[&str] = &[
        "conftest.py",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "tox.ini",
        "tox.toml",
        "noxfile.py",
        "sitecustomize.py",
        "usercustomize.py",
        ".coveragerc",
        "ruff.toml",
        ".ruff.toml",
        "mypy.ini",
        ".mypy.ini",
        "pyrightconfig.json",
        ".flake8",
        "pylintrc",
        ".pylintrc",
        "makefile",
        "gnumakefile",
        "justfile",
        ".justfile",
        "clippy.toml",
        ".clippy.toml",
        "rustfmt.toml",
        ".rustfmt.toml",
        "rust-toolchain",
        "rust-toolchain.toml",
        ".npmrc",
        "biome.json",
        "biome.jsonc",
        "bunfig.toml",
        "turbo.json",
        "nx.json",
        "pnpm-workspace.yaml",
        "go.work",
        "junit-platform.properties",
        "testng.xml",
        "settings.gradle",
        "settings.gradle.kts",
        "gradlew",
        "gradle.properties",
        "gradle-wrapper.properties",
        "gradle-wrapper.jar",
        "turbo.jsonc",
        "project.json",
        "mvnw",
        "rakefile",
        ".rspec",
        ".simplecov",
        ".standard.yml",
        ".formatter.exs",
        ".credo.exs",
        "pint.json",
        "dart_test.yaml",
        "analysis_options.yaml",
        ".swiftlint.yml",
        ".swift-format",
        ".swiftformat",
        "xunit.runner.json",
        "ctestcustom.cmake",
        "meson_options.txt",
        "meson.options",
        ".isort.cfg",
        ".bandit",
        "ty.toml",
        "pyrefly.toml",
        ".standard_todo.yml",
        ".dialyzer_ignore.exs",
        "coveralls.json",
        ".swift-format-ignore",
        ".clang-tidy",
        ".clang-format",
        ".clang-format-ignore",
        ".shellcheckrc",
        "staticcheck.conf",
        "tarpaulin.toml",
        ".tarpaulin.toml",
        "bitbucket-pipelines.yml",
        ".woodpecker.yml",
        ".drone.yml",
        "jenkinsfile",
        ".gitlab-ci.yml",
        ".travis.yml",
        "azure-pipelines.yml",
        ".pre-commit-config.yaml",
    ];
    const PREFIXES: &[&str] = &[
        "jest.config.",
        "jest.setup.",
        "vitest.config.",
        "vitest.setup.",
        "vitest.workspace.",
        "vite.config.",
        "playwright.config.",
        "cypress.config.",
        "karma.conf.",
        "ava.config.",
        "babel.config.",
        "setuptests.",
        "eslint.config.",
        "prettier.config.",
        "tsconfig.",
        "jsconfig.",
        "taskfile.y",
        ".babelrc",
        ".mocharc",
        ".eslintrc",
        ".prettierrc",
        ".oxlintrc",
        ".nycrc",
        ".c8rc",
        ".yarnrc",
        ".golangci.",
        ".stylelintrc",
        "stylelint.config.",
        ".rubocop",
        "phpunit.xml",
        "phpunit.dist.xml",
        "phpstan.neon",
        "phpstan.dist.neon",
        "phpstan-baseline.",
        "psalm.xml",
        "psalm-baseline.",
        "phpcs.xml",
        ".phpcs.",
        ".php-cs-fixer.",
    ];
    const PLACES: &[&str] = &[
        ".cargo/config.toml",
        ".cargo/config",
        ".config/nextest.toml",
        ".github/workflows",
        ".github/actions",
        ".circleci",
        ".mvn",
        ".gatecrew/config.toml",
        ".gatecrew/workflows",
    ];
    const RUNNERS: &[&str] = &["unittest", "pytest", "_pytest", "pluggy", "mypy", "ruff"];
    let path = path.to_ascii_lowercase();
    let name = file_name(&path);
    // Python looks in these folders before it looks in its own library.
    let importable = ["src/", "tests/", "test/"].iter().find_map(|root| path.strip_prefix(root));
    let shadows = |module: &str| RUNNERS.contains(&module);
    let shadows_runner = name.ends_with(".py")
        && (path.split('/').next().is_some_and(|top| shadows(top.trim_end_matches(".py")))
            || importable
                .is_some_and(|rest| shadows(rest.trim_end_matches("/__init__.py").trim_end_matches(".py"))));
    NAMES.contains(&name)
        || name.ends_with(".pth")
        || name.ends_with(".mk")
        || name.ends_with(".runsettings")
        || shadows_runner
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || PLACES.iter().any(|place| within(&path, place))
}

/// Whether this file could be the manifest of a part of the product, rather than of a sample, a test's data,
/// a tool or somebody else's code.
pub(crate) fn is_in_product(path: &str) -> bool {
    const MOST_DEPTH: usize = 4;
    const ASIDE: &[&str] = &[
        "example",
        "sample",
        "demo",
        "fixture",
        "template",
        "playground",
        "starter",
        "benchmark",
        "snapshot",
    ];
    const FOLDERS: &[&str] = &[
        "node_modules",
        "vendor",
        "vendored",
        "third_party",
        "third-party",
        "thirdparty",
        "external",
        "extern",
        "deps",
        "site-packages",
        "venv",
        "doc",
        "docs",
        "bench",
        "benches",
        "fuzz",
        "dist",
        "target",
        "archive",
    ];
    let is_aside = |folder: &str| {
        let last = folder.rsplit(['-', '_']).next().unwrap_or(folder).trim_end_matches('s');
        folder.starts_with(['.', '_'])
            || folder.contains("{{")
            || FOLDERS.contains(&folder)
            || ASIDE.contains(&last)
            || ["example_", "sample_", "integration_test", "integration-test"]
                .iter()
                .any(|start| folder.starts_with(start))
    };
    let folder = parent(path).to_ascii_lowercase();
    folder.split('/').count() <= MOST_DEPTH
        && !folder.split('/').any(is_aside)
        && !is_test_path(&format!("{folder}/_"))
}

/// Whether the path says that the file is vendored, built or generated.
pub fn is_generated(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "node_modules",
        "vendor",
        "_vendor",
        "vendored",
        "third_party",
        "third-party",
        "thirdparty",
        "site-packages",
        "venv",
        "dist",
        "generated",
        "__generated__",
    ];
    const ENDINGS: &[&str] =
        &[".min.js", ".min.css", ".js.map", ".css.map", "_pb2.py", "_pb2_grpc.py", ".pb.go", "_generated.go"];
    let lower = path.to_ascii_lowercase();
    let name = file_name(&lower);
    name.contains(".generated.")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || parent(&lower).split('/').any(|folder| FOLDERS.contains(&folder))
}

/// Whether code in this file would be the project's own product: no test, no setting of a tool, and nothing
/// vendored, built or generated.
pub fn is_own_code(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let name = file_name(&lower);
    let builds = matches!(name, "build.rs" | "setup.py") && !within(parent(&lower), "src");
    !(builds
        || is_test_path(path)
        || is_test_config(path)
        || is_generated(path)
        || [".d.ts", ".d.mts", ".d.cts", ".pyi"].iter().any(|ending| name.ends_with(ending))
        || parent(&lower).split('/').any(|folder| folder.starts_with('.') || folder == "benches"))
}

pub(crate) fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt")
        && (file_name(path).contains("requirements") || file_name(parent(path)) == "requirements")
}
