//! The fast path for Python gives the general path's outcomes, from a few starts of the interpreter.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::Ordering;

use gatecrew_mutate::fast_paths;

use crate::folders::Project;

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


def unused(n):
    return n < 3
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
        for expected in
            ["None: Killed", "n / 4: Killed", "n <= least: Survived", "n - 1: Killed", "n <= 3: Uncovered"]
        {
            assert!(fast.iter().any(|outcome| outcome == expected), "{expected} is not in {fast:?}");
        }
    }
}

#[test]
fn a_command_that_the_hook_cannot_enter_falls_back() {
    let Some(project) = project("python3 -m unittest") else { return };
    let isolated =
        Project::new(&[("ages.py", CODE), ("test_it.py", TESTS)], &[("test", "python3 -E -m unittest")]);
    assert_eq!(isolated.outcomes(fast_paths()), project.outcomes(fast_paths()));
}
