//! Failures in the shape that each tool prints them, buried in noise.

use gatecrew_project::{FailureCollector, Failures, failures};

fn buried(output: &str, known: &[&str]) -> Failures {
    let noise = "one more line of progress\n".repeat(400);
    failures(&format!("{noise}{output}\n{noise}"), |path| known.contains(&path), "/ws")
}

/// The excerpt must keep the line that says `WHY`.
fn check(output: &str, files: &[&str]) {
    let found = buried(output, &[files, &["innocent.rs"]].concat());
    assert!(found.excerpt.contains("WHY"), "{}", found.excerpt);
    assert_eq!(found.files, files);
}

#[test]
fn rust() {
    check(
        "warning: unused\n --> innocent.rs:1:1\n\x1b[1;31merror[E0308]\x1b[0m: WHY\n --> src/a.rs:9:3",
        &["src/a.rs"],
    );
    check(
        "test t::adds ... FAILED\n---- t::adds stdout ----\nthread 't::adds' (7) panicked at src/a.rs:5:1:\nWHY",
        &["src/a.rs"],
    );
}

#[test]
fn python() {
    let files = ["my calc.py", "tests/test_a.py"];
    check(
        "ERROR: test_div (tests.test_a.T.test_div)\r\nTraceback (most recent call last):\r\n  File \"/ws/tests/test_a.py\", \
         line 8, in test_div\r\n  File \"/ws/my calc.py\", line 7, in div\r\nZeroDivisionError: WHY",
        &files,
    );
    check(
        "____ T.test_div[a::b] ____\ntests/test_a.py:8:\nE   WHY\nmy calc.py:7: KeyError\nFAILED tests/test_a.py::T::test_div[a::b] - x",
        &files,
    );
    check("F401 [*] WHY\n --> a.py:1:8", &["a.py"]);
    check("a.py:7: error: WHY  [return-value]", &["a.py"]);
}

#[test]
fn javascript() {
    let files = ["a.js", "a.test.js"];
    check("FAIL ./a.test.js\n  ● calc › adds two\n    WHY\n      at add (a.js:1:4)", &files);
    check(" FAIL  a.test.js > calc > adds two\nTypeError: WHY\n ❯ add a.js:1:4", &files);
    check(
        "    1) adds two\n  1 failing\n  1) calc\n       adds two:\n     WHY\n  at add (a.js:1:4)",
        &["a.js"],
    );
    check("not ok 1 - adds two\n  location: 'file:///ws/a.test.js:2:6'\n  error: 'WHY'", &["a.test.js"]);
    check("✖ adds two (0.9ms)\n  WHY", &[]);
    check("error: WHY\n  at <anonymous> (a.test.js:6:1)\n(fail) calc > adds two [1.10ms]", &["a.test.js"]);
    check("a.ts(1,14): error TS2322: WHY", &["a.ts"]);
    check("/ws/a.js\n  1:9  error  WHY  no-undef", &["a.js"]);
}

#[test]
fn go_java_and_unknown_tools() {
    check("--- FAIL: TestAdd (0.00s)\n    a_test.go:9: WHY", &["a_test.go"]);
    check("[ERROR] a.CalcTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\nWHY", &[]);
    check("[ERROR] /ws/src/A.java:[3,9] WHY", &["src/A.java"]);
    check("CalcTest > adds() FAILED\n    WHY", &[]);
    check("Fatal: in data/a.csv\nWHY", &["data/a.csv"]);
}

#[test]
fn a_long_traceback_keeps_its_cause_among_many_failures() {
    let frames = "  File \"/lib/deep.py\", line 1, in f\n    f()\n".repeat(30);
    let failure =
        |n| format!("ERROR: test_{n} (t.T)\nTraceback (most recent call last):\n{frames}KeyError: WHY{n}\n");
    let found = buried(&(0..60).map(failure).collect::<String>(), &[]);
    assert!(found.excerpt.len() <= 6_000 && found.excerpt.contains("WHY0") && found.excerpt.contains("WHY1"));
}

#[test]
fn a_short_output_is_kept_whole() {
    assert_eq!(failures("10%\r100%\n\n\x1b]0;title\x07no\n", |_| false, "/ws").excerpt, "100%\n\nno");
}

#[test]
fn base_names_and_paths_from_subfolders_become_the_repositorys() {
    let paths = [
        "a_test.go",
        "store/a_test.go",
        "svc/b_test.go",
        "core/src/main/java/a/Calc.java",
        "core/src/main/java/a/Assert.java",
        "core/src/main/java/b/Calc.java",
        "core/src/test/java/a/CalcTest.java",
        "src/a.ts",
        "web/src/a.ts",
        "my api/src/a.ts",
    ];
    for (command, output, files) in [
        (
            "",
            "--- FAIL: TestA (0.00s)\n    a_test.go:9: no\nFAIL\nFAIL\tx.io/m/store\t0.1s",
            "store/a_test.go",
        ),
        ("", "--- FAIL: TestA (0.00s)\n    a_test.go:9: no\nFAIL\nFAIL\tx.io/m\t0.1s", "a_test.go"),
        ("", "--- FAIL: TestB (0.00s)\n    b_test.go:9: no", "svc/b_test.go"),
        (
            "",
            "[ERROR] adds(a.CalcTest)  Time elapsed: 0 s  <<< ERROR!\n\tat org.junit.Assert.fail(Assert.java:8)\n\tat a.Calc.add(Calc.java:3)",
            "core/src/main/java/a/Calc.java",
        ),
        (
            "",
            "CalcTest > adds FAILED\n    AssertionError at CalcTest.java:9\n* What went wrong:\n> See: build/index.html",
            "core/src/test/java/a/CalcTest.java",
        ),
        ("cd 'my api' && tsc", "src/a.ts(1,1): error TS1: no", "my api/src/a.ts"),
        ("", "web test:  FAIL  src/a.ts > adds", "web/src/a.ts"),
        ("", "Entering web\n FAIL  src/a.ts > adds", "web/src/a.ts"),
        ("", "@x/web:test:  RUN  v3.0.0 /ws/web\n@x/web:test:  FAIL  src/a.ts > adds", "web/src/a.ts"),
    ] {
        let mut collector = FailureCollector::new(|_| true, "/ws").among(paths.map(String::from), command);
        output.lines().for_each(|line| collector.push_line(line));
        assert_eq!(collector.finish().files, [files], "{output}");
    }
}

#[test]
fn passing_tests_are_left_out_even_of_a_short_output() {
    let output = "npm warn Unknown env config \"store-dir\". This will stop working.\n  ✔ adds\n\
                  tests/test_a.py ..s.   [ 50%]\ntests/test_b.py .F   [100%]\ntest t::adds ... ok\nWHY";
    assert_eq!(failures(output, |_| false, "/ws").excerpt, "tests/test_b.py .F   [100%]\nWHY");
}

fn diagnostics(output: &str) -> Vec<String> {
    failures(output, |_| false, "/ws").diagnostics
}

#[test]
fn a_diagnostic_is_the_same_on_another_line_and_another_day() {
    let first = diagnostics("/ws/src/x.py:9: unused name\n\nwrote /tmp/a1/b in  0.3s\nFound 1 error");
    assert_eq!(first, diagnostics("wrote /tmp/zz/c in 12ms\nsrc/x.py:14: unused name\nFound 2 errors"));
    let ruff =
        |line: u32, source: &str| format!("F401 unused\n --> a.py:{line}:8\n{line} | {source}\nhelp: remove");
    assert_eq!(diagnostics(&ruff(1, "import os")), diagnostics(&ruff(12, "import os  # error")));
}

#[test]
fn one_more_diagnostic_shows_wherever_it_is() {
    let many: String = (0..1200)
        .map(|n| format!("{}.py:1:1: E501 long\n", "ab".repeat(n % 40) + &"c".repeat(n / 40 + 1)))
        .collect();
    for (old, new) in [
        ("a.py:1:1: E501 long\n", "a.py:7:1: E501 long\n"),
        ("a.py:1:1: E501 x\n", "a.py:1:1: E502 x\n"),
        ("error: unused\n --> a.rs:1:1\n", "error: unused\n --> b.rs:1:1\n"),
        ("a.js\n  1:9  error  no\n", "b.js\n  1:9  error  no\n"),
        ("error in the first\n", "the second is wrong too\n"),
        (&many, "z.py:1:1: E501 long\n"),
    ] {
        let noise = "progress\n".repeat(900);
        let (known, now) =
            (diagnostics(&format!("{old}{noise}")), diagnostics(&format!("{old}{new}{noise}")));
        assert!(now.iter().any(|it| !known.contains(it)), "{new}");
    }
}

#[test]
fn a_command_with_more_to_run_after_its_tests_stops_at_their_failure() {
    let files = crate::detect::Files::new(&[
        (
            "package.json",
            r#"{"scripts": {"test": "tsc && jest", "all": "npm test && eslint .", "quick": "mocha --bail"}}"#,
        ),
        ("Makefile", "test:\n\tpytest unit\n\tpytest slow\none:\n\t@echo Testing\n\tpytest\n"),
        ("run.sh", "set -e\ncd app\nuv run pytest -q\necho done\n"),
    ]);
    for (command, stops) in [
        ("cd tests && pytest -q", false),
        ("cargo build && cargo test --no-fail-fast", false),
        ("npm test", false),
        ("make one", false),
        ("sh run.sh", false),
        ("./gradlew check --continue", false),
        ("pytest unit && pytest slow", true),
        ("./first && ./second", true),
        ("npm run all", true),
        ("npm run quick", true),
        ("npm test -- --bail=1", true),
        ("make test", true),
        ("go test -failfast ./...", true),
        ("./gradlew check", true),
    ] {
        assert_eq!(gatecrew_project::stops_at_a_failure(&files, command), stops, "{command}");
    }
}
