//! The fast path for Python gives the general path's outcomes, from a few starts of the interpreter.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::Ordering;

use gatecrew_mutate::fast_paths;

use crate::folders::{Project, assert_among};

/// Code that runs on import, behind a cache, in a closure, in another process, and never.
const CODE: &str = "\
import functools

LIMIT = 18


@functools.cache
def table(n):
    return n * 4


def above(least):
    return lambda n: n > least


is_big = above(100)


def is_adult(age):
    return age >= LIMIT


def shout(n):
    return n + 1


def unused(n, lazy=True):
    return n < 3


def note(all, name, sort=False, **how):
    'Adds a name.'
    all.append(name.strip() + '!')
    all.sort(reverse=sort, **how)
";

const TESTS: &str = "\
import subprocess, sys, unittest

import ages as c

seen = []


class Test(unittest.TestCase):
    def test_a_fills_the_cache(self):
        c.table(3)
        seen.append(1)

    def test_b_reads_it(self):
        self.assertEqual(c.table(3), 12)

    def test_c_needs_the_first(self):
        self.assertTrue(seen)
        c.is_big(5)

    def test_d_adult(self):
        self.assertEqual([c.is_adult(n) for n in (17, 18)], [False, True])

    def test_f_note(self):
        all = []
        c.note(all, 'a')
        self.assertEqual(all, ['a!'])

    def test_e_child(self):
        code = 'import ages as c; print(c.shout(1))'
        self.assertEqual(subprocess.check_output([sys.executable, '-c', code]).strip(), b'2')
";

fn project(test: &str) -> Option<Project> {
    let runner = test.split(' ').nth(2)?;
    if !Command::new("python3")
        .args(["-c", &format!("import {runner}")])
        .output()
        .is_ok_and(|ran| ran.status.success())
    {
        let _ = writeln!(
            std::io::stderr(),
            "left out a test of mutation in Python: it needs python3 with {runner}"
        );
        return None;
    }
    Some(Project::new(&[("ages.py", CODE), ("test_it.py", TESTS)], &[("test", test)]))
}

#[test]
fn both_paths_agree_under_either_runner() {
    for project in ["python3 -m unittest", "python3 -m pytest -q"].into_iter().filter_map(project) {
        let fast = project.outcomes(fast_paths());
        assert!(project.runs.load(Ordering::Relaxed) <= 6, "it fell back");
        assert_eq!(fast, project.outcomes(&[]));
        assert_among(
            &["None: Killed", "n / 4: Killed", "n <= least: Survived", "n - 1: Killed", "n <= 3: Uncovered"],
            &fast,
        );
        assert_among(&["False: Uncovered", "True: Survived", "{}: Survived"], &fast);
        assert_among(&["pass: Killed", "pass: Survived", "name: Survived", "\"\": Killed"], &fast);
        assert_among(&["return\n    all.append(name.strip() + '!'): Killed"], &fast);
    }
}

#[test]
fn a_command_that_the_hook_cannot_enter_falls_back() {
    let Some(project) = project("python3 -m unittest") else { return };
    let isolated =
        Project::new(&[("ages.py", CODE), ("test_it.py", TESTS)], &[("test", "python3 -E -m unittest")]);
    assert_eq!(isolated.outcomes(fast_paths()), project.outcomes(fast_paths()));
}

/// The outcomes of both paths, which must agree, for a module `m` and the body of its one test.
fn agreed(code: &str, test: &str) -> Option<Vec<String>> {
    let suite = project("python3 -m unittest")?.suite;
    let test = format!("import m, os, unittest\nclass T(unittest.TestCase):\n  def test(self): {test}\n");
    let files = [("m.py", code), ("test_m.py", &test), ("data", "x")];
    let project = Project { suite, ..Project::new(&files, &[]) };
    let fast = project.outcomes(fast_paths());
    assert_eq!(fast, project.outcomes(&[]));
    Some(fast)
}

#[test]
fn what_a_failing_test_leaves_behind_kills_no_other_mutant() {
    let code = "def a(n):\n    return n > 1\ndef b(n):\n    return n > 2\ndef c(n):\n    return n > 3\n";
    let checks = "m.c(0); assert m.a(2) and not m.a(1) and m.b(3) and not m.b(2)";
    for (before, after) in
        [("os.mkdir('x')", "os.rmdir('x')"), ("os.remove('data')", "open('data', 'w').write('x')")]
    {
        let Some(outcomes) = agreed(code, &format!("{before}; {checks}; {after}")) else { return };
        assert_eq!(outcomes[3..], ["n >= 2: Killed", "n <= 3: Survived", "n >= 3: Survived"]);
    }
}

#[test]
fn a_test_that_compares_the_code_with_itself_kills_nothing() {
    let code = "def f(a, b):\n    return a + b\nUSUAL = f(3, 2)\n";
    let Some(outcomes) = agreed(code, "assert m.f(3, 2) == m.USUAL") else { return };
    assert_eq!(outcomes, ["a - b: Survived"]);
}

#[test]
fn tests_that_are_called_directly_end_as_they_do_under_pytest() {
    let Some(Project { suite, .. }) = project("python3 -m pytest -q") else { return };
    let code = "def a(n):\n    return n > 1\ndef b(n):\n    return n > 2\ndef c(n):\n    return n > 3\ndef d(n):\n    return n > 4\n";
    let tests = "\
import m, pytest
@pytest.mark.parametrize('n', [1, 2])
def test_plain(n):
    assert m.a(n) == (n == 2)
def test_with_a_fixture(tmp_path):
    assert m.b(3)
def test_that_skips():
    if not m.c(4):
        pytest.skip()
@pytest.mark.xfail
def test_that_may_fail():
    assert m.d(5)
";
    for conftest in ["", "import m"] {
        let files = [("m.py", code), ("test_m.py", tests), ("conftest.py", conftest)];
        let project = Project { suite: suite.clone(), ..Project::new(&files, &[]) };
        let (outcomes, left) = project.fast();
        let killed: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.strip_suffix(": Killed")).collect();
        assert_eq!((killed, left.len()), (vec!["n <= 1", "n >= 1", "n <= 2"], 0));
        assert_eq!(outcomes.iter().filter(|outcome| outcome.ends_with("Survived")).count(), 5);
    }
}
