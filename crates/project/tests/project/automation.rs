//! Checks that come from what a project's CI, hooks and task runners run.

use gatecrew_project::{guides, has_tests, missing_programs};

use crate::detect::{Files, found};

const CI: &str = ".github/workflows/ci.yml";
const TEST: &str = "def test_a(): pass\n";
const PYTEST: &str = "python3 -B -m pytest";

/// A workflow with one job, which has a step for each script.
pub fn workflow(scripts: &[&str]) -> String {
    let step =
        |script: &&str| format!("      - run: |\n          {}\n", script.replace('\n', "\n          "));
    let steps: String = scripts.iter().map(step).collect();
    format!("on: [push]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n{steps}")
}

/// One of the lines that `found` gives; empty if it is absent.
pub fn line(name: &str, files: &[(&str, &str)], installed: &[&str]) -> String {
    let prefix = format!("{name}: ");
    found(files, installed).iter().filter_map(|line| line.strip_prefix(&prefix)).collect()
}

/// The same for a Python package with three test files, without the words that enter its environment.
fn python(name: &str, more: &[(&str, &str)]) -> String {
    let own = [
        ("pyproject.toml", "[build-system]\nbuild-backend = 'flit'\n[tool.mypy]\n[tool.ruff]"),
        ("src/a.py", ""),
        ("tests/unit/test_a.py", TEST),
        ("tests/unit/test_b.py", TEST),
        ("tests/slow/test_c.py", TEST),
    ];
    line(name, &[more, &own].concat(), &["uv", "python3.11", "msgfmt", "bash"])
        .replace(". .venv/bin/activate && ", "")
}

#[test]
fn a_check_has_the_arguments_that_ci_gives_it_without_those_for_reports() {
    let ci = workflow(&[
        "pip install -U pip codecov types-toml -e '.[cli]' ./plugin",
        "mypy typing_tests\nuv run mypy src/a.py",
        "ruff check --fix --output-format github src && black .",
        "coverage run --source src -m pytest -vv -x -n auto --cov src --junitxml=$OUT -m 'not network' | tee log",
    ]);
    let files = [(CI, ci.as_str()), ("plugin/setup.py", "")];
    assert_eq!(python("types", &files), "mypy typing_tests && mypy src/a.py");
    assert_eq!(python("lint", &files), "ruff check --no-fix src && black --check .");
    assert_eq!(python("test", &files), format!("{PYTEST} -m 'not network'"));
    let setup = python("setup", &files);
    assert!(
        setup.contains("-e '.[cli]' -e ./plugin pytest mypy ruff black &&")
            && setup.ends_with(".venv types-toml"),
        "{setup}"
    );
}

#[test]
fn what_ci_leaves_out_or_lets_fail_is_no_check() {
    let job = |job: &str| format!("{}  other:\n{job}\n", workflow(&["pytest"]));
    for ci in [
        workflow(&["pytest"]),
        workflow(&["pytest", "mypy src || true", "flake8 --exit-zero", "ruff check $CHANGED", "# mypy src"]),
        workflow(&["pytest", "echo mypy src", "cat <<END\nmypy src\nEND", "cd tools && mypy ."]),
        job("    continue-on-error: true\n    steps: [run: mypy src]"),
        job("    runs-on: windows-latest\n    steps: [run: mypy src]"),
        job("    if: github.event_name == 'schedule'\n    steps: [run: mypy src]"),
        job("    steps: [{run: mypy src, if: \"runner.os == 'Windows' && github.actor\"}]"),
    ] {
        assert_eq!(python("types", &[(CI, &ci)]) + &python("lint", &[(CI, &ci)]), "", "{ci}");
    }
    let release = workflow(&["pytest tests/unit"]).replace("[push]", "{push: {tags: ['v*']}}");
    assert_eq!(python("test", &[(CI, &release)]), PYTEST);
    assert_eq!([python("types", &[]), python("lint", &[])], ["mypy src", "ruff check --no-fix ."]);
}

#[test]
fn a_part_of_the_suite_never_stands_for_the_whole() {
    for (scripts, test) in [
        (&["pytest -k smoke"][..], PYTEST.to_owned()),
        (&["pytest --splits 4 --group 1"], PYTEST.to_owned()),
        (&["pytest tests/slow/test_c.py"], PYTEST.to_owned()),
        (&["pytest tests/slow", "pytest --strict-markers -l"], format!("{PYTEST} --strict-markers -l")),
        (&["pytest tests/slow", "pytest tests/unit"], format!("{PYTEST} tests/slow && {PYTEST} tests/unit")),
        (&["python -m unittest tests.slow.test_c.Case"], PYTEST.to_owned()),
        (&["pytest tests/slow/*.py"], PYTEST.to_owned()),
        (&["pytest tests/u*/*.py"], format!("{PYTEST} tests/u*/*.py")),
        (&["pytest --ignore tests/slow"], format!("{PYTEST} --ignore tests/slow")),
    ] {
        assert_eq!(python("test", &[(CI, &workflow(scripts))]), test);
    }
}

#[test]
fn matrices_expressions_and_local_actions_are_read_however_the_file_is_saved() {
    let ci = "\
on:
  pull_request:
env: {TZ: UTC, DATABASE_URL: 'postgres://localhost/app', TARGET: src}
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        python: [pypy3, '3.10', '3.12']
        include: [{python: pypy3, flags: --slow}]
    steps:
      - run: pip install django==${{ matrix.python }}
      - run: pytest ${{ matrix.flags || '--fast' }}
      - if: ${{ matrix.python == '3.12' && !startsWith(matrix.os, 'win') }}
        uses: ./.github/actions/types
        with: {flag: --strict}
";
    let action = "runs:\n  steps:\n    - run: mypy ${{ inputs.flag }} \"$TARGET\"\n";
    for ci in [ci.to_owned(), format!("\u{feff}{}", ci.replace('\n', "\r\n"))] {
        let files = [(CI, ci.as_str()), (".github/actions/types/action.yml", action)];
        assert_eq!(python("test", &files), format!("export TZ=UTC && {PYTEST} --fast"));
        assert_eq!(python("types", &files), "mypy --strict src");
        assert!(python("setup", &files).ends_with(" django"));
    }
}

#[test]
fn other_services_count_where_there_are_no_github_workflows() {
    let gitlab = ".base:\n  before_script: [pip install six]\nunit:\n  extends: .base\n  script: [pytest tests]\n\
                  types:\n  allow_failure: true\n  script: mypy src\n";
    let circle = "jobs:\n  unit:\n    steps:\n      - checkout\n      - run: pip install six\n      - run: {command: pytest tests}\n";
    let travis = "install: pip install six\nscript: [pytest tests, mypy src]\n";
    for file in [(".gitlab-ci.yml", gitlab), (".circleci/config.yml", circle), (".travis.yml", travis)] {
        assert_eq!(python("test", &[file]), format!("{PYTEST} tests"));
        assert!(python("setup", &[file]).ends_with(" six") && python("types", &[file]).is_empty());
        assert_eq!(python("test", &[file, (CI, &workflow(&["pytest"]))]), PYTEST);
    }
}

#[test]
fn tox_gives_its_commands_dependencies_and_variables() {
    let ini = "\
[tox]
envlist = py{27,310-311}-dj{42,52}, lint, docs
[base]
deps = six
[testenv]
extras = cli
setenv =
    DJANGO_SETTINGS_MODULE = tests.settings
    DB_HOST = localhost
deps =
    {[base]deps}
    py27: mock
    dj42: Django>=4.2,<5
    !dj42: Django>=5
commands = {envpython} -m django test \\
    {posargs:tests}
[testenv:lint]
deps = flake8==7.0
commands =
    flake8
    - mypy src
[testenv:docs]
deps = sphinx
commands = sphinx-build docs out
";
    let ci = workflow(&["pip install tox sphinx", "tox -e py$VERSION,lint,docs"]);
    for files in [&[("tox.ini", ini)][..], &[("tox.ini", ini), (CI, &ci)]] {
        let test = "export DJANGO_SETTINGS_MODULE=tests.settings && python3 -B -m django test tests";
        assert_eq!(python("test", files), test);
        assert!(python("lint", files).ends_with("flake8 src tests"));
        let setup = python("setup", files);
        assert!(
            setup.contains("'.[cli]'") && setup.ends_with(".venv six 'Django>=5' 'flake8==7.0'"),
            "{setup}"
        );
    }
    let toml =
        "[env_run_base]\ncommands = [['pytest', '--basetemp={env_tmp_dir}', '-l', {replace = 'posargs'}]]";
    assert_eq!(python("test", &[("tox.toml", toml)]), format!("{PYTEST} -l"));
}

#[test]
fn scripts_targets_and_sessions_are_followed() {
    let script = "#!/bin/sh\nPREFIX=''\nif [ -d venv ]; then PREFIX=venv/bin/; fi\nFILES='src tests'\n${PREFIX}mypy $FILES \"$@\"\n";
    let makefile = "FILES = src tests\ncheck: types\ntypes:\n\t@mypy $(FILES)\n";
    let noxfile = "import nox\n@nox.session\ndef types(session):\n    session.run('mypy', \"src\", 'tests', *session.posargs)\n";
    for (command, file) in [
        ("scripts/types", ("scripts/types", script)),
        (
            "poe all",
            ("pyproject.toml", "[tool.poe.tasks]\nall = [{ref = 'mypy'}]\nmypy.cmd = 'mypy src tests'"),
        ),
        ("make check", ("Makefile", makefile)),
        ("pipx run nox -s types", ("noxfile.py", noxfile)),
        (
            "hatch run all",
            (
                "pyproject.toml",
                "[tool.hatch.envs.default.scripts]\nall = ['types']\ntypes = 'mypy {args:src tests}'",
            ),
        ),
    ] {
        assert_eq!(python("types", &[(CI, &workflow(&[command])), file]), "mypy src tests", "{command}");
    }
}

#[test]
fn hooks_that_ci_enforces_keep_their_versions_and_their_files() {
    let hooks = "exclude: ^tests/slow/\nrepos:\n- repo: https://example.org/black\n  rev: 0a1b2c  # frozen: 24.1.0\n  \
                 hooks: [{id: black, args: [-S]}]\n";
    let ci = workflow(&["pytest"]);
    assert_eq!(python("lint", &[(".pre-commit-config.yaml", hooks), (CI, &ci)]), "");
    let by_service = format!("ci: {{autofix_prs: true}}\n{hooks}");
    assert_ne!(python("lint", &[(".pre-commit-config.yaml", &by_service), (CI, &ci)]), "");
    let ci = ci + "      - uses: pre-commit/action@v3\n";
    let files = [(".pre-commit-config.yaml", hooks), (CI, &ci)];
    assert_eq!(python("lint", &files), "black --check -S src tests/unit");
    assert!(python("setup", &files).ends_with("'black==24.1.0'"));
}

#[test]
fn what_ci_makes_before_its_tests_is_made_here_if_it_can_be() {
    let test = |step, script| {
        let files =
            [("scripts/generate.sh", script), (".env.example", ""), (CI, &*workflow(&[step, "pytest"]))]
                .map(|(path, text)| (path, text.to_owned()));
        python("test", &files.each_ref().map(|(path, text)| (*path, text.as_str())))
    };
    assert_eq!(
        test("scripts/generate.sh", "#!/bin/sh\nmsgfmt a.po"),
        format!("scripts/generate.sh && {PYTEST}")
    );
    assert_eq!(
        test("scripts/generate.sh", "msgfmt a{.mo,.po}"),
        format!("bash scripts/generate.sh && {PYTEST}")
    );
    assert_eq!(test("cp .env.example .env", ""), format!("cp .env.example .env && {PYTEST}"));
    for (step, script) in [
        ("scripts/generate.sh", "protoc a.proto"),
        ("scripts/generate.sh", "msgfmt a.po && git push"),
        ("scripts/generate.sh ${{ secrets.KEY }}", "msgfmt a.po"),
        ("cp .env.example ~/.env", ""),
        ("rm -rf src", ""),
    ] {
        assert_eq!(test(step, script), PYTEST, "{step}");
    }
}

#[test]
fn a_package_keeps_the_scripts_that_ci_runs() {
    let package = r#"{"scripts": {"test": "jest", "build": "rollup -c", "lint": "tslint", "pretty": "prettier --write .",
        "check": "run-s check:*", "check:types": "tsc", "check:style": "prettier -l ."}, "devDependencies": {"eslint": "9"}}"#;
    let ci =
        workflow(&["npm ci", "npm run check", "npm run pretty", "npx eslint --fix 'src/**'", "npm test"]);
    assert_eq!(
        found(&[("package.json", package), (CI, &ci)], &[])[1..],
        [
            "types: npm run check:types",
            "lint: npm exec --no -- eslint 'src/**' && npm run check:style",
            "test: npm run test"
        ]
    );
    let package = r#"{"scripts": {"gen": "node gen.js", "spec": "vitest", "cli": "ava"}, "devDependencies": {"vitest": "3"}}"#;
    assert_eq!(
        line(
            "test",
            &[("package.json", package), (CI, &workflow(&["npm run gen", "npm run spec", "npm run cli"]))],
            &[]
        ),
        "npm run gen && export CI=true && npm run spec && npm run cli"
    );
}

#[test]
fn npm_installs_as_ci_does() {
    let package = ("package.json", r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}"#);
    let setup = |scripts: &[&str]| {
        line("setup", &[package, ("package-lock.json", ""), (CI, &workflow(scripts))], &[])
    };
    assert_eq!(
        setup(&["npm i -g npm", "npm ci --legacy-peer-deps"]),
        "npm ci --no-audit --no-fund --legacy-peer-deps"
    );
    assert_eq!(setup(&["npm install --force", "npm install"]), "npm install --no-save --no-audit --no-fund");
}

#[test]
fn tests_for_a_browser_run_only_where_there_is_one() {
    let test = |script: &str, installed| {
        let package =
            format!(r#"{{"scripts": {{"test": "{script}", "t:node": "mocha", "t:web": "karma start"}}}}"#);
        line("test", &[("package.json", &package)], &[installed])
    };
    assert_eq!(test("npm run t:node && npm run t:web", ""), "npm run t:node");
    assert_eq!(test("run-s t:*", ""), "npm run t:node");
    for (script, installed) in [("run-s t:*", "firefox"), ("npm run t:web", ""), ("mocha && karma start", "")]
    {
        assert_eq!(test(script, installed), "npm run test");
    }
}

#[test]
fn compilers_get_the_options_that_every_job_needs() {
    let with = |name, manifest, scripts: &[&str]| {
        line(name, &[(manifest, ""), ("a.go", ""), (CI, &workflow(scripts))], &["cargo-clippy", "gofmt"])
    };
    let scripts = [
        "cargo test --features db -- --test-threads=1",
        "cargo test -p other",
        "cargo test --features db --skip a",
    ];
    assert_eq!(with("test", "Cargo.toml", &scripts), "cargo test --features db --no-fail-fast");
    assert_eq!(
        with("test", "Cargo.toml", &scripts[..2]),
        "cargo test --features db --no-fail-fast -- --test-threads 1"
    );
    assert_eq!(with("test", "go.mod", &["go test -race -tags=db ./..."]), "go test -tags db ./...");
    assert!(with("lint", "go.mod", &["test -z \"$(gofmt -l .)\""]).contains("gofmt -l ."));
    let pinned = workflow(&["cargo clippy -- -D warnings"])
        .replace("steps:", "steps:\n      - uses: a/rust-toolchain@1.70");
    assert_eq!(line("lint", &[("Cargo.toml", ""), (CI, &pinned)], &["cargo-clippy"]), "cargo clippy");
}

#[test]
fn an_unknown_build_tool_is_run_as_ci_runs_it() {
    let ci = workflow(&["cpanm --installdeps .", "prove --formatter Fancy -l t/*.t"]);
    assert_eq!(found(&[("t/a.t", ""), (CI, &ci)], &[]), ["test: prove -l t/*.t"]);
    let ci = workflow(&["./autogen.sh && ./configure", "make && make check"]);
    assert_eq!(
        line("test", &[("autogen.sh", ""), (CI, &ci)], &["make"]),
        "./autogen.sh && ./configure && make && make check"
    );
    assert!(found(&[("test.sh", "docker run a"), (CI, &workflow(&["./test.sh"]))], &[]).is_empty());
}

#[test]
fn words_from_ci_stay_words() {
    let ci = workflow(&["pytest '$(touch a)' \"b; c\" --x='`d`'"]);
    let words = shlex::split(&python("test", &[(CI, &ci)])).unwrap();
    assert_eq!(words[4..], ["$(touch a)", "b; c", "--x=`d`"]);
}

#[test]
fn scripts_that_call_each_other_end() {
    let script = format!("A=$A$A$A$A\n{}", "./a.sh\n".repeat(50));
    let ci = workflow(&["./a.sh", &format!("{}true{}", "( ".repeat(3_000), " )".repeat(3_000))]);
    assert_eq!(python("test", &[("a.sh", &script), (CI, &ci)]), PYTEST);
}

#[test]
fn missing_programs_are_those_that_are_sure_to_be_needed() {
    let files = Files::new(&[("Makefile", "test:\n\tcd a && bats t\n\tif true; then docker ps; fi\n")]);
    let missing = |command| missing_programs(&files, command, |program| ["make", "npm"].contains(&program));
    assert_eq!(missing("cd web && A=1 go vet ./... && go test ./... && bundle exec rake"), ["go", "bundle"]);
    assert_eq!(missing("(bundle check || (mkdir a && bundle install))"), ["bundle"]);
    assert_eq!(missing("make test"), ["bats"]);
    for command in [
        ". .venv/bin/activate && pytest",
        "export PATH=bin:$PATH && phpunit",
        "gmake || make",
        "npm exec jest && ./run",
    ] {
        assert!(missing(command).is_empty(), "{command}");
    }
}

#[test]
fn tests_are_seen_in_test_files_and_inside_the_source() {
    let shows_tests = |path, text| has_tests(&Files::new(&[(path, text)]));
    let files = "tests/a.rs a_test.go t/a.t app/src/test/java/org/example/a/ATest.java spec/a_spec.lua test.c test_a.rb";
    files.split(' ').for_each(|path| assert!(shows_tests(path, ""), "{path}"));
    let others =
        "src/a.py tests/__init__.py tests/data.json vendor/a/a_test.go examples/test_a.py latest.c a.t";
    others.split(' ').for_each(|path| assert!(!shows_tests(path, ""), "{path}"));
    let rust = "fn a() {}\r\nmod checks {\r\n    #[test]\r\n    fn b() {}\r\n}";
    assert!(shows_tests("main.rs", rust) && shows_tests("src/a.zig", "test \"adds\" {}"));
    assert!(!shows_tests("vendor/a/lib.rs", rust) && !shows_tests("main.rs", "// #[test]\nfn test() {}"));
}

#[test]
fn the_list_of_files_shows_what_to_read() {
    let list = |paths: &[&str]| -> Vec<_> { paths.iter().map(|path| (*path).to_owned()).collect() };
    let paths = list(&[
        "go.mod",
        "go.sum",
        "README.md",
        "Makefile",
        "docs/CONTRIBUTING.md",
        ".github/workflows/release.yml",
        CI,
        "a.go",
    ]);
    assert_eq!(guides(&paths), [CI, "docs/CONTRIBUTING.md", "Makefile", "README.md", "go.mod"]);
}
