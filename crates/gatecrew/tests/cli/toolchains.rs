//! Mutation testing with each language's real toolchain.
//!
//! Each project has a comparison whose boundary isn't tested, a sum that no test runs, and a sum whose result the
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
    assert_eq!(outcomes(&world.run(&["mutate", "--base", "main"], "failed")), [&OUTCOMES, more].concat());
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
    assert_mutated("python3", "[checks]\ntest = 'python3 test_age.py'", &files, &["n != 'ü': timeout"]);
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
