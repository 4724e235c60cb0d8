//! Mutation testing, and detected checks, with each language's real toolchain.
//!
//! Each project to mutate has a comparison whose boundary isn't tested, a sum that no test runs, and a sum whose result the
//! test ignores. Where there is a compiler, it also joins strings with a sign that can't be swapped.

use std::io::Write;
use std::process::Command;

use crate::mutation::outcomes;
use crate::world::World;

const OUTCOMES: [&str; 4] = ["age < 18: killed", "age > 18: survived", "a - b: uncovered", "c - d: survived"];

#[track_caller]
fn assert_mutated(program: &str, checks: &str, files: &[(&str, &str)], more: &[&str]) {
    let env: Vec<_> = std::env::vars_os().collect();
    if gatecrew_process::find_program(program.as_ref(), &env, ".".as_ref()).is_none() {
        let line =
            format!("left out the test that needs {program}: set PATH=$(.ci/install-toolchains):$PATH\n");
        // The test harness captures `eprintln!`, but not this.
        return std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    let mut world = World::new();
    // Rustup finds no toolchain from a scratch home, and Go would compile its library each time.
    let sysroot =
        String::from_utf8(Command::new("rustc").arg("--print=sysroot").output().unwrap().stdout).unwrap();
    world.env.push(("PATH".into(), format!("{}/bin:{}", sysroot.trim(), std::env::var("PATH").unwrap())));
    world.env.push(("GOCACHE".into(), format!("{}/go", env!("CARGO_TARGET_TMPDIR"))));
    world.configure(checks);
    world.git(&["switch", "-q", "-c", "work"]);
    files.iter().for_each(|(name, text)| world.write(name, text));
    let (expected, mut found) =
        ([&OUTCOMES, more].concat(), outcomes(&world.run(&["mutate", "--base", "main"], "failed")));
    // Where the result has a type, each function also returns at once.
    for body in found.extract_if(.., |outcome| outcome.contains("return")) {
        let is_run = ["age >=", "c + d", "while"].iter().any(|code| body.contains(code));
        let outcome = if body.contains("return false") {
            "killed"
        } else if is_run {
            "survived"
        } else {
            "uncovered"
        };
        assert!(body.ends_with(outcome), "{body}");
    }
    assert_eq!(found, expected);
}

#[test]
fn rust() {
    let code = "#![deny(warnings)]\npub fn adult(age: u8) -> bool { age >= 18 }\n\
                pub const fn unused(a: u8, b: u8) -> u8 { a + b }\npub fn ignored(c: u8, d: u8) -> u8 { c + d }\n\
                pub fn join(s: String, t: &str) -> String { s + t }\n\
                #[test] fn it() { ignored(2, 1); assert!(adult(30) && 1 < 2); }\n";
    let manifest = "[package]\nname = 'age'\nedition = '2021'\n[lib]\ndoctest = false\n";
    assert_mutated("cargo", "", &[("Cargo.toml", manifest), ("src/lib.rs", code)], &["s - t: unviable"]);
}

/// Most of the mutants have the size of the original, and come within a second of it.
#[test]
fn python() {
    let code = "def adult(age):\r\n    return age >= 18\r\ndef unused(a, b):\r\n    return a + b\r\n\
                def ignored(c, d):\r\n    return c + d\r\n\
                def stop(n):\r\n    while n == 'ü':\r\n        pass\r\n";
    let test = "import age\ntry:\n    age.ignored(2, 1)\nexcept BaseException:\n    pass\nassert age.adult(30)\nage.stop(1)\n";
    let files = [("age.py", code), ("test_age.py", test)];
    assert_mutated(
        "python3",
        "[checks]\ntest = 'python3 test_age.py'",
        &files,
        &["n != 'ü': timeout", "\"\": survived"],
    );
}

#[test]
fn javascript() {
    let code = "export const adult = (age) => age >= 18\nexport function unused(a, b) { return a + b }\n\
                export function ignored(c, d) { return c + d }\n";
    let test = "import assert from 'node:assert'\nimport test from 'node:test'\nimport * as age from './age.mjs'\n\
                test('it', () => { age.ignored(2, 1); assert(age.adult(30)) })\n";
    assert_mutated(
        "node",
        "[checks]\ntest = 'node --test'",
        &[("age.mjs", code), ("age.test.mjs", test)],
        &[],
    );
}

#[test]
fn typescript() {
    let code = "export const adult = (age: number): boolean => age >= 18;\n\
                export function unused(a: number, b: number): number { return a + b; }\n\
                export function ignored(c: number, d: number): number { return c + d; }\n\
                export function join(s: string, t: string): string { return s + t; }\n";
    let test = "import * as age from './age';\nage.ignored(2, 1);\nif (!age.adult(30)) throw new Error();\n";
    let checks = "[checks]\ntest = 'tsc --strict --lib es5 --skipLibCheck --outDir out age.test.ts && node out/age.test.js'";
    assert_mutated("tsc", checks, &[("age.ts", code), ("age.test.ts", test)], &["s - t: unviable"]);
}

#[test]
fn go() {
    let code = "package age\n\nfunc adult(age int) bool { return age >= 18 }\nfunc unused(a, b int) int { return a + b }\n\
                func ignored(c, d int) int { return c + d }\nfunc join(s, t string) string { return s + t }\n";
    let test = "package age\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {\n\tignored(2, 1)\n\tif !adult(30) {\n\t\tt.Fail()\n\t}\n}\n";
    let files = [("go.mod", "module age\n\ngo 1.18\n"), ("age.go", code), ("age_test.go", test)];
    assert_mutated("go", "", &files, &["s - t: unviable"]);
}

#[test]
fn java() {
    let code = "class Age {\n  static boolean adult(int age) { return age >= 18; }\n\
                static int unused(int a, int b) { return a + b; }\n  static int ignored(int c, int d) { return c + d; }\n\
                static String join(String s, String t) { return s + t; }\n}\n";
    let test = "class AgeTest {\n  public static void main(String[] args) { Age.ignored(2, 1); assert Age.adult(30); }\n}\n";
    let checks = "[checks]\ntest = 'javac -d out *.java && java -ea -cp out AgeTest'";
    assert_mutated("javac", checks, &[("Age.java", code), ("AgeTest.java", test)], &["s - t: unviable"]);
}

/// With no `[checks]`, a comment passes with a test run, and a wrong sum doesn't pass. The first file holds the sum.
#[track_caller]
fn assert_judged(comment: &str, files: &[(&str, &str)]) {
    let world = World::new();
    world.configure("");
    files.iter().for_each(|(name, text)| world.commit(name, text));
    let (source, done) = (files[0].0, r#"report '"summary": "Done."'"#);
    world.role("coder", &format!("echo '{comment}' >>{source}; {done}"));
    let run = world.run(&["run", "Add a note"], "passed");
    assert!(
        run["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|check| check["name"] == "test" && check["passed"] == true)
    );
    assert_eq!(world.files(&run).len(), world.git(&["ls-files"]).lines().count());
    world.role("coder", &format!("sed 's/a + b/a - b/' {source} >new && mv new {source}; {done}"));
    let run = world.run(&["run", "Break the sum"], "paused");
    assert!(
        run["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|check| check["name"] == "test" && check["passed"] == false)
    );
}

const SUM_IN_C: [(&str, &str); 2] = [
    ("sum.c", "int sum(int a, int b) { return a + b; }\n"),
    ("test.c", "int sum(int, int);\nint main(void) { return sum(2, 3) != 5; }\n"),
];

#[test]
#[ignore = "needs CMake; .ci/build-tools runs it"]
fn detected_cmake() {
    let build = "cmake_minimum_required(VERSION 3.20)\nproject(sum C)\noption(SUM_BUILD_TESTS \"\" OFF)\nif(SUM_BUILD_TESTS)\n\
                 enable_testing()\nadd_executable(t sum.c test.c)\nadd_test(NAME t COMMAND t)\nendif()\n";
    assert_judged("// A note.", &[SUM_IN_C[0], SUM_IN_C[1], ("CMakeLists.txt", build)]);
}

#[test]
#[ignore = "needs Meson; .ci/build-tools runs it"]
fn detected_meson() {
    let build = "project('sum', 'c')\ntest('t', executable('t', 'sum.c', 'test.c'))\n";
    assert_judged("// A note.", &[SUM_IN_C[0], SUM_IN_C[1], ("meson.build", build)]);
}

#[test]
#[ignore = "needs Ruby and Bundler; .ci/build-tools runs it"]
fn detected_ruby() {
    let test = "require 'sum'\nabort 'wrong' unless sum(2, 3) == 5\n";
    let tasks = "require 'rake/testtask'\nRake::TestTask.new\n";
    let files = [
        ("lib/sum.rb", "def sum(a, b) = a + b\n"),
        ("test/test_sum.rb", test),
        ("Rakefile", tasks),
        ("Gemfile", "gem 'rake'\n"),
    ];
    assert_judged("# A note.", &files);
}

#[test]
#[ignore = "needs Elixir; .ci/build-tools runs it"]
fn detected_elixir() {
    let project = "defmodule Sum.MixProject do\n  use Mix.Project\n  def project, do: [app: :sum, version: \"1.0.0\"]\nend\n";
    let test =
        "defmodule SumTest do\n  use ExUnit.Case\n  test \"sum\", do: assert(Sum.sum(2, 3) == 5)\nend\n";
    let files = [
        ("lib/sum.ex", "defmodule Sum do\n  def sum(a, b), do: a + b\nend\n"),
        ("test/sum_test.exs", test),
        ("test/test_helper.exs", "ExUnit.start()\n"),
        ("mix.exs", project),
        (".gitignore", "_build\n"),
    ];
    assert_judged("# A note.", &files);
}

/// The tests pass only with the file that CI generates and the variable that tox sets.
#[test]
fn detected_from_ci() {
    let ci = "on: push\njobs:\n  test:\n    steps:\n      - run: sh generate.sh\n      - run: tox -e py\n";
    let tox = "[testenv]\nsetenv = TERMS = 2\ncommands = coverage run tests/runtests.py {posargs}\n";
    let test = "import os, sys\nsys.path.insert(0, '.')\nfrom sum import sum\n\
                assert sum(int(os.environ['TERMS']), int(open('three.local').read())) == 5\n";
    let files = [
        ("sum.py", "def sum(a, b):\n    return a + b\n"),
        ("tests/runtests.py", test),
        ("generate.sh", "echo 3 >three.local\n"),
        ("tox.ini", tox),
        (".github/workflows/ci.yml", ci),
    ];
    assert_judged("# A note.", &files);
}
