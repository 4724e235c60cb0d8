//! Real runners on small projects. Each project has a test that passes, one that fails and one that is skipped.
//! Those that need more than Python, Node and Cargo are run by `.ci/test-runners`.

use std::fs;
use std::process::Command;

use gatecrew_results::{Collector, FOLDER, Request, Results};

/// Runs `command` among `files` as a check is run, and says whether it exited with 0.
fn run(files: &[(&str, &str)], command: &str) -> (Results, bool) {
    let scratch = tempfile::tempdir().unwrap();
    let scratch = scratch.path().canonicalize().unwrap();
    let (root, folder) = (scratch.join("work"), scratch.join(FOLDER));
    let request = Request::new(folder.to_str().unwrap(), files.iter().map(|(path, _)| *path), |_| None);
    let hooks = request.files.iter().map(|(path, text)| (folder.join(path), text.as_str()));
    for (path, text) in files.iter().map(|(path, text)| (root.join(path), *text)).chain(hooks) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    fs::create_dir_all(folder.join(Request::REPORTS)).unwrap();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(&root)
        .env_remove("CARGO_TARGET_DIR")
        .envs(request.variables)
        .output()
        .unwrap();
    let (text, mut collector) =
        (String::from_utf8_lossy(&output.stdout), Collector::new(root.to_str().unwrap()));
    println!("$ {command}\n{text}");
    text.lines().for_each(|line| collector.push_line(line));
    for report in fs::read_dir(folder.join(Request::REPORTS)).unwrap().map(Result::unwrap) {
        collector.read_requested(report.file_name().to_str().unwrap(), &*fs::read(report.path()).unwrap());
    }
    (collector.finish(), output.status.success())
}

#[track_caller]
fn names(files: &[(&str, &str)], command: &str, passed: &[&str], failed: &[&str]) {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let expected =
        Results { passed: owned(passed), failed: owned(failed), has_finished: true, ..Results::default() };
    let (results, is_green) = run(files, command);
    assert_eq!(
        (Results { has_stopped: false, has_skipped: false, ..results }, is_green),
        (expected, failed.is_empty())
    );
}

/// The runner names only its failures.
#[track_caller]
fn counts(files: &[(&str, &str)], command: &str, unnamed_passed: u64, failed: &[&str]) {
    let failed = failed.iter().map(|&name| name.to_owned()).collect();
    assert_eq!(
        Results { has_stopped: false, has_skipped: false, ..run(files, command).0 },
        Results { unnamed_passed, failed, has_finished: true, ..Results::default() }
    );
}

#[track_caller]
fn leaves_early(files: &[(&str, &str)], command: &str) {
    let (results, is_green) = run(files, command);
    assert!(is_green && results.is_cut_short, "{results:?}");
}

/// The runner gives up at a failure under the first command, and not under the second.
#[track_caller]
fn stops(files: &[(&str, &str)], commands: [&str; 2]) {
    assert_eq!(commands.map(|command| run(files, command).0.has_stopped), [true, false]);
}

const UNITTEST: [(&str, &str); 1] = [(
    "test_a.py",
    "import os, unittest
class T(unittest.TestCase):
    def test_good(self): assert 'gatecrew-results' not in os.environ.get('PYTHONPATH', '')
    def test_bad(self): self.fail()
    def test_cases(self):
        with self.subTest(n=1): self.fail()
    @unittest.skip('no')
    def test_skipped(self): pass
",
)];

#[test]
fn unittest() {
    let failed = ["test_a.T.test_bad", "test_a.T.test_cases (n=1)"];
    names(&UNITTEST, "python3 -m unittest", &["test_a.T.test_good"], &failed);
    counts(&UNITTEST, "PYTHONPATH=. python3 -m unittest", 1, &failed);
    leaves_early(&[("test_a.py", "import os\nos._exit(0)")], "python3 -m unittest");
    let skips = |command| run(&UNITTEST, command).0.has_skipped;
    assert!(skips("PYTHONPATH=. python3 -m unittest") && !skips("python3 -m unittest -k good"));
    stops(&UNITTEST, ["python3 -m unittest -f", "python3 -m unittest"]);
}

#[test]
fn a_projects_own_sitecustomize_still_runs() {
    let files = [("own/sitecustomize.py", "MARK = 1")];
    let command = "PYTHONPATH=$PYTHONPATH:own python3 -c 'import sitecustomize; sitecustomize.MARK'";
    assert_eq!(run(&files, command), (Results::default(), true));
}

const PYTEST: [(&str, &str); 1] = [(
    "test_a.py",
    "import pytest
@pytest.mark.parametrize('n', ['a - b', 'c'])
def test_cases(n): assert n == 'c'
def test_skipped(): pytest.skip()
@pytest.mark.xfail
def test_known(): assert 0
",
)];

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn pytest() {
    for command in ["pytest", "pytest -qq -ra", "PYTHONPATH=. pytest -q --color=yes", "pytest -n 1"] {
        names(&PYTEST, command, &["test_a.py::test_cases[c]"], &["test_a.py::test_cases[a - b]"]);
    }
    names(&[("test_a.py", "(((")], "pytest", &[], &["test_a.py"]);
    stops(&PYTEST, ["pytest -qx", "pytest --maxfail 2"]);
    stops(&PYTEST, ["pytest -x -n 1", "pytest -n 1"]);
    leaves_early(&[("test_a.py", "import os\nos._exit(0)")], "pytest -q");
}

#[test]
#[ignore = "needs Django and tox"]
fn django_and_tox() {
    let files = [UNITTEST[0], ("settings.py", "SECRET_KEY = 'x'")];
    let failed = ["test_a.T.test_bad", "test_a.T.test_cases (n=1)"];
    names(&files, "python3 -m django test --settings settings", &["test_a.T.test_good"], &failed);
    let tox = "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest";
    counts(&[PYTEST[0], ("tox.ini", tox)], "tox -e py", 1, &["test_a.py::test_cases[a - b]"]);
}

const SUITE: &str = "describe('calc', () => {
  it('adds', () => { if (/gatecrew-results/.test(process.env.NODE_OPTIONS)) throw new Error('seen') });
  it('divides', () => { throw new Error('not ok 7 - quoted') });
  it.skip('waits', () => {});
});";

#[test]
fn node() {
    let suite = format!("const {{ describe, it }} = require('node:test');\n{SUITE}");
    for reporter in ["tap", "spec"] {
        let (results, _) = run(&[("a.test.js", &suite)], &format!("node --test --test-reporter={reporter}"));
        assert_eq!(results.passed, ["calc > adds"]);
        assert_eq!(results.failed.last().unwrap(), "calc > divides (in a.test.js)");
        assert!(results.has_finished && !results.is_cut_short && results.failed.len() <= 2, "{results:?}");
    }
    leaves_early(&[("a.test.js", "process.exit(0)")], "node --test");
    assert!(!run(&[("test/helper.js", "")], "node --test").0.is_cut_short);
}

#[test]
#[ignore = "needs Jest, Vitest and Mocha"]
fn jest_vitest_and_mocha() {
    let files = [("a.test.js", SUITE), ("package.json", "{}")];
    for command in ["jest", "vitest run --globals"] {
        names(&files, command, &["a.test.js > calc > adds"], &["a.test.js > calc > divides"]);
        counts(&files, &format!("NODE_OPTIONS= {command}"), 1, &["a.test.js > calc > divides"]);
        names(&[("a.test.js", "((("), files[1]], command, &[], &["a.test.js"]);
    }
    names(&files, "mocha -R dot a.test.js", &["a.test.js > calc > adds"], &["a.test.js > calc > divides"]);
    counts(&files, "NODE_OPTIONS= mocha a.test.js", 1, &["calc > divides"]);
    let leaving = [("a.test.js", "it('leaves', () => process.exit(0))"), files[1]];
    stops(&files, ["mocha -b a.test.js", "mocha a.test.js"]);
    stops(&[files[0], files[1], ("b.test.js", SUITE)], ["jest -i -b", "jest -i"]);
    leaves_early(&leaving, "jest");
    leaves_early(&leaving, "mocha a.test.js");
}

const CRATE: [(&str, &str); 2] = [
    ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[lib]\ndoctest = false"),
    (
        "src/lib.rs",
        "#[test] fn good() { println!(\"x\") } #[test] fn bad() { panic!() } #[test] #[ignore] fn slow() {}",
    ),
];

#[test]
fn cargo() {
    names(&CRATE, "cargo test", &["a src/lib.rs > good"], &["a src/lib.rs > bad"]);
    names(
        &CRATE,
        "cargo test -- --nocapture --test-threads 1",
        &["a src/lib.rs > good"],
        &["a src/lib.rs > bad"],
    );
    counts(&CRATE, "cargo test -q", 1, &["bad"]);
    stops(&CRATE, ["cargo test", "cargo test --no-fail-fast"]);
    leaves_early(&[CRATE[0], ("src/lib.rs", "#[test] fn leaves() { std::process::exit(0) }")], "cargo test");
}

#[test]
#[ignore = "needs nextest"]
fn nextest() {
    names(&CRATE, "cargo nextest run --no-fail-fast --retries 1", &["a good"], &["a bad"]);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let tests =
        "package a\nimport \"testing\"\nfunc TestGood(t *testing.T) { t.Run(\"one\", func(*testing.T) {}) }
func TestBad(t *testing.T) { t.Fail() }\nfunc TestSkipped(t *testing.T) { t.Skip() }";
    let files = [("go.mod", "module m"), ("a_test.go", tests)];
    for command in ["go vet && go test ./...", "go test -json ./..."] {
        names(&files, command, &["m > TestGood", "m > TestGood/one"], &["m > TestBad"]);
    }
    let leaving = ("b/b_test.go", "package b\nimport \"os\"\nfunc init() { os.Exit(0) }");
    leaves_early(&[files[0], files[1], leaving], "go test -run Good ./...");
}

#[test]
#[ignore = "needs Ruby and RSpec"]
fn ruby() {
    let class = |library: &str, parent: &str, skip: &str| {
        format!(
            "require '{library}'\nclass T < {parent}\ndef test_good; end\ndef test_bad; flunk; end\ndef test_no; {skip}; end\nend"
        )
    };
    for text in [
        class("minitest/autorun", "Minitest::Test", "skip"),
        class("test/unit", "Test::Unit::TestCase", "omit"),
    ] {
        names(&[("t.rb", &text)], "ruby -w t.rb", &["T#test_good"], &["T#test_bad"]);
        counts(&[("t.rb", &text)], "RUBYOPT= ruby t.rb", 1, &["T#test_bad"]);
        leaves_early(&[("t.rb", &text.replace("flunk", "exit!(0)"))], "ruby t.rb");
    }
    let spec = [(
        "spec/a_spec.rb",
        "describe('calc') { it('adds \"é\"') {}; it('divides') { raise }; xit('waits') {} }",
    )];
    names(&spec, "rspec", &["calc adds \"é\""], &["calc divides"]);
    counts(&spec, "RUBYOPT= rspec", 1, &["calc divides"]);
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    let text = "<?php class ATest extends PHPUnit\\Framework\\TestCase {
function testGood() { $this->assertTrue(true); } function testBad() { $this->fail(); }
function testNo() { $this->markTestSkipped(); } }";
    names(&[("ATest.php", text)], "phpunit ATest.php", &["ATest > testGood"], &["ATest > testBad"]);
    counts(&[("ATest.php", text)], "unset PHP_INI_SCAN_DIR; phpunit ATest.php", 1, &["ATest > testBad"]);
    leaves_early(&[("ATest.php", &text.replace("$this->fail()", "exit(0)"))], "phpunit ATest.php");
}

#[test]
#[ignore = "needs Elixir"]
fn exunit() {
    let text = "ExUnit.start()\ndefmodule ATest do\nuse ExUnit.Case\ntest \"good\", do: :ok
test \"bad\", do: flunk()\n@tag :skip\ntest \"no\", do: :ok\nend";
    counts(&[("a.exs", text)], "elixir a.exs", 1, &["ATest > bad"]);
}

#[test]
#[ignore = "needs CMake and Meson"]
fn ctest_and_meson() {
    let cmake = "add_test(good true)\nadd_test(bad false)\nadd_test(no true)\nset_tests_properties(no PROPERTIES DISABLED 1)";
    names(&[("CTestTestfile.cmake", cmake)], "ctest", &["good"], &["bad"]);
    let meson = "project('a')\nsh = find_program('sh')\ntest('good', sh, args: ['-c', 'true'])
test('bad', sh, args: ['-c', 'false'])\ntest('no', sh, args: ['-c', 'exit 77'])";
    let (results, _) = run(&[("meson.build", meson)], "meson setup b && meson test -C b");
    // Newer releases put the project's name first.
    let own = |names: &[String]| names.iter().map(|name| name.replace("a:", "")).collect::<Vec<_>>();
    assert_eq!([own(&results.passed), own(&results.failed)], [["good"], ["bad"]]);
    assert!(results.has_finished && !results.is_cut_short);
}
