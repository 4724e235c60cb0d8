//! The fast path for Rust gives the general path's outcomes, and leaves to it what it can't be sure of.

use std::process::Command;

use crate::folders::{Project, assert_among};

/// Code behind a cache, in another process, in a constant, for doc tests only, and for no test.
const CODE: &str = r#"#![forbid(unsafe_code)]
#![deny(warnings)]
use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub mod age {
    pub fn is_adult(age: u32) -> bool { age > 17 }
}
pub fn table(n: u32) -> &'static u32 {
    static TABLE: OnceLock<u32> = OnceLock::new();
    TABLE.get_or_init(|| n * n)
}
pub fn since(now: Instant, then: Instant) -> Duration { now - then }
pub const fn square(n: usize) -> [usize; 1] { [n * n] }
pub fn some(n: u8) -> Option<u8> { Some(n) }
pub fn shout(a: u8, b: u8) { let sum = a + b; println!("{}", sum) }
/// ```
/// assert_eq!(ages::area(2, 3), 6);
/// ```
pub fn area(a: u32, b: u32) -> u32 { a * b }
/// ```should_panic
/// ages::demand(false);
/// ```
pub fn demand(ok: bool) { if !ok { panic!() } }
pub fn unused(a: i8, b: i8) -> i8 { a + b }
pub const fn sized(n: usize) -> [usize; 1] { [n - n] }
pub const EMPTY: [usize; 1] = sized(2);
pub fn note(all: &mut Vec<char>, n: u8) { all.push(match n { 0 => 'a', 1 => 'b', _ => 'c' }); all.sort(); }
"#;

const TESTS: &str = r#"
#[test] fn a_fills_the_cache() { ages::table(3); }
#[test] fn b_reads_it() { assert_eq!(*ages::table(3), 9); }
#[test] fn adult() { assert!(ages::age::is_adult(30)); }
#[test] fn constant() { assert_eq!(ages::square(3), [9]); }
#[test] fn some() { assert!(ages::some(1).is_some()); }
#[test] fn notes() { let mut all = vec![]; ages::note(&mut all, 0); assert_eq!(all, ['a']); }
#[test] fn child() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_ages")).env_clear().output().unwrap();
    assert_eq!(output.stdout, b"3\n");
}
"#;

/// Code without `std`, with a loop that a mutant makes endless and a type that one leaves unknown.
const COUNTER: &str = "#![no_std]
pub fn end(mut n: u8, step: u8) -> [u8; 1] {
    while n != step { n = n.saturating_sub(step); }
    [n]
}
#[test] fn ends() { assert_eq!(end(4, 2), [2]); }
pub fn spin(done: bool) { loop { if done { break } } }
#[test] fn stops() { spin(true) }
pub fn total(all: &[u8]) -> Option<u8> { let sum = all.iter().sum(); Some(sum) }
";

fn manifest(name: &str, edition: u32) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '{edition}'\n")
}

#[test]
fn both_paths_agree() {
    let files = [
        ("Cargo.toml", &*manifest("ages", 2024)),
        ("src/lib.rs", CODE),
        ("src/main.rs", "fn main() { ages::shout(2, 1) }"),
        ("tests/all.rs", TESTS),
    ];
    let project = Project::new(&files, &[("test", "cargo test")]);
    let expected = [
        "age <= 17: Killed",
        "age >= 17: Survived",
        "n / n: Killed",
        "now + then: Unviable",
        "n / n: Killed",
        "None: Unviable",
        "a - b: Killed",
        "a / b: Killed",
        "false && (!ok): Killed",
        "a - b: Uncovered",
        "if true { return true; } age > 17: Survived",
        "if true { return false; } age > 17: Killed",
        "if true { return 0; } a + b: Uncovered",
        "if true { return Default::default(); } now - then: Uncovered",
        "if false { all.sort(); }: Survived",
        "0 if false: Killed",
        "1 if false: Uncovered",
    ];
    let (outcomes, left) = project.fast();
    assert_among(&expected, &outcomes);
    assert_eq!(left, ["None", "n + n"]);
    assert_eq!(project.outcomes(&[]), outcomes);
}

fn counter(test: &str) {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['count']\n"),
        ("count/Cargo.toml", &manifest("count", 2015)),
        ("count/src/lib.rs", COUNTER),
    ];
    let (outcomes, left) = Project::new(&files, &[("build", "cargo check"), ("test", test)]).fast();
    assert_among(&["n == step: Killed", "false && (done): Timeout", "None: Unviable"], &outcomes);
    assert_eq!(left, [""; 0]);
}

#[test]
fn a_workspace_of_the_first_edition_without_std_is_taken() {
    counter("cargo test --workspace -q -- --test-threads 1");
}

#[test]
fn nextest_is_taken() {
    if Command::new("cargo").args(["nextest", "--version"]).output().is_ok_and(|ran| ran.status.success()) {
        counter("cargo nextest run");
    }
}

#[test]
fn a_project_whose_tests_notice_the_forks_falls_back() {
    let code = "pub const fn sum(a: u8, b: u8) -> u8 { a + b }
        #[test] fn adds() { assert_eq!(sum(2, 1), 3); }
        #[test] fn is_short() { assert!(include_str!(\"lib.rs\").len() < 500); }";
    let files = [("Cargo.toml", &*manifest("sum", 2021)), ("src/lib.rs", code)];
    let (outcomes, left) = Project::new(&files, &[("test", "cargo test --lib")]).fast();
    assert_eq!(outcomes, ["a - b: Killed"]);
    assert_eq!(left, ["a - b"]);
}
