//! Detection of Go, Java, task runners and repositories with several projects.

use crate::detect::found;

const NODE: &str = r#"{"scripts": {"test": "jest"}}"#;
const PYTEST: &str = "def test_a(): pass\n";

fn test_of(files: &[(&str, &str)], installed: &[&str]) -> String {
    found(files, installed).iter().filter_map(|line| line.strip_prefix("test: ")).collect()
}

#[test]
fn go_modules_and_workspaces() {
    let files = ["go.mod", "a_test.go", "x/go.mod", "x/a_test.go", "_examples/go.mod", "_examples/a_test.go"]
        .map(|path| (path, ""));
    assert_eq!(found(&files, &[])[2..], ["test-go: go test ./...", "test-x: cd x && go test ./..."]);
    let work = [("go.work", "go 1.22\r\nuse (\r\n\t.\r\n\t./x // why\r\n\t./_examples\r\n)\r\n")];
    assert_eq!(test_of(&[&files[..], &work].concat(), &[]), "go test ./... ./x/...");
}

#[test]
fn java_wrappers_count_only_when_whole() {
    let gradle = [
        ("build.gradle", ""),
        ("app/build.gradle", ""),
        ("gradlew", "#!/bin/sh\n"),
        ("gradle/wrapper/gradle-wrapper.properties", ""),
        ("gradle/wrapper/gradle-wrapper.jar", ""),
    ];
    assert_eq!(test_of(&gradle, &[]), "sh ./gradlew --console=plain --continue test");
    assert_eq!(test_of(&gradle[..4], &[]), "gradle --console=plain --continue test");
    for (script, test) in [("#!/bin/sh\n", "sh ./mvnw -B test"), ("#!/bin/sh\r\n", "mvn -B test")] {
        assert_eq!(
            test_of(&[("pom.xml", ""), ("mvnw", script), (".mvn/wrapper/maven-wrapper.properties", "")], &[]),
            test
        );
    }
}

#[test]
fn a_target_wins_only_when_it_adds_to_the_default_and_is_harmless() {
    let (default, own) = ("go test -tags a ./...", "make test");
    for (makefile, test) in [
        ("GO ?= go\ntest:\n\t@$(GO) test -tags sqlite ./...\n", own),
        ("test: gen\n\tgo test ./...\ngen:\n\tgo generate\n", own),
        ("test:\n\tgo clean -testcache && $(MAKE) a\na:\n\tgo test -race .\n", "go test ./..."),
        ("test:\n\tgo test -v\n", "go test ./..."),
        ("test: tidy\n\tgo test -tags a\ntidy:\n\tgofmt -w .\n", default),
        ("test:\n\t$(MAKE) up\n\tgo test -tags a\nup:\n\tgo run ./deploy\n", default),
        ("test:\n\tgo test -tags a | tee log\n", default),
        ("test:\n\t-go test -tags a\n", "go test ./..."),
        ("test:\n\tmockgen\n\tgo test\n", "go test ./..."),
        ("include x.mk\ntest: unseen\n\tgo test -tags a\n", "go test ./..."),
    ] {
        assert_eq!(
            test_of(&[("go.mod", ""), ("a.go", ""), ("Makefile", makefile)], &["make", "go"]),
            test,
            "{makefile}"
        );
    }
}

#[test]
fn targets_supply_what_is_missing_even_without_their_tools() {
    let justfile = "build:\n  cc a.c\n@test *args: build\n  ./a.out {{args}}\nlint:\n  tidy --fix\n";
    assert_eq!(found(&[("justfile", justfile)], &[]), ["build: just build", "test: just test"]);
    assert_eq!(test_of(&[("Makefile", "check:\n\tsh t.sh\n")], &[]), "make check");
    assert_eq!(test_of(&[("justfile", "test name:\n  run {{name}}\n")], &[]), "");
    assert_eq!(test_of(&[("package.json", "{,")], &[]), "npm run test");
}

#[test]
fn projects_in_subfolders() {
    let files = [
        ("Makefile", "test:\n\tcd backend && pytest\n"),
        ("pyproject.toml", "[tool.black]"),
        ("backend/requirements.txt", "pytest"),
        ("backend/tests/test_a.py", PYTEST),
        ("frontend/package.json", NODE),
        ("examples/a/package.json", NODE),
        ("vendor/a/Cargo.toml", ""),
        ("tests/fixtures/a/pom.xml", ""),
    ];
    assert_eq!(
        found(&files, &["uv", "make"]),
        [
            "setup: (cd backend && uv venv -q --allow-existing .venv && uv pip install -q --python .venv -r requirements.txt) && \
             (cd frontend && if grep -q '[dD]ependencies\"' package.json; then npm install --no-package-lock --no-audit --no-fund; fi)",
            "test-backend: cd backend && . .venv/bin/activate && python3 -B -m pytest",
            "test-frontend: cd frontend && npm run test",
        ]
    );
}

fn each(folders: &str, command: &str) -> String {
    format!(
        r#"(s=0; for d in {folders}; do echo "Entering $d"; (cd "$d" && {command}) || s=1; done; exit $s)"#
    )
}

#[test]
fn node_workspaces() {
    let with = |more: &[(&str, &str)]| {
        let members = [
            ("pnpm-lock.yaml", ""),
            ("pnpm-workspace.yaml", "packages:\r\n  - 'p/*' # all\r\n  - '!p/c'\r\n"),
            ("p/a/package.json", r#"{"scripts": {"test": "jest"}, "dependencies": {"b": "*"}}"#),
            ("p/b/package.json", r#"{"name": "b", "scripts": {"test": "jest"}}"#),
            ("p/c/package.json", NODE),
        ];
        test_of(&[more, &members].concat(), &["pnpm"])
    };
    let tools = ("package.json", r#"{"devDependencies": {"turbo": "2", "nx": "20"}}"#);
    let turbo = ("turbo.json", r#"{"tasks": {"test": {}}}"#);
    let watcher = ("p/d/package.json", r#"{"scripts": {"test": "jest --watch"}}"#);
    assert_eq!(with(&[("package.json", NODE)]), "pnpm run test");
    assert_eq!(with(&[tools]), each("p/b p/a", "pnpm run test"));
    assert_eq!(with(&[tools, turbo]), "pnpm exec turbo run test");
    assert_eq!(with(&[tools, turbo, watcher]), with(&[tools]));
    assert_eq!(with(&[tools, ("nx.json", "{}")]), "pnpm exec nx run-many --target=test");
}

#[test]
fn a_uv_workspace_has_one_environment_and_a_run_for_each_member() {
    let files = [
        ("pyproject.toml", "[tool.uv.workspace]\n[dependency-groups]\ndev = ['pytest']"),
        ("uv.lock", ""),
        ("p/a/pyproject.toml", ""),
        ("p/a/tests/test_a.py", PYTEST),
    ];
    assert_eq!(
        found(&files, &["uv"]),
        [
            "setup: UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen --all-packages --group dev".to_owned(),
            format!("test: . .venv/bin/activate && {}", each("p/a", "python3 -B -m pytest")),
        ]
    );
}

#[test]
fn a_lint_that_fixes_by_way_of_a_member_is_no_check() {
    let root = (
        "package.json",
        r#"{"workspaces": ["a"], "scripts": {"test": "jest", "lint": "npm run lint --workspaces"}}"#,
    );
    for (member, has_lint) in [("biome check", true), ("biome check --write", false)] {
        let member = format!(r#"{{"scripts": {{"lint": "{member}"}}}}"#);
        assert_eq!(
            found(&[root, ("a/package.json", &member)], &[]).contains(&"lint: npm run lint".into()),
            has_lint
        );
    }
}
