//! The fast path for Vitest and Jest gives the general path's outcomes. `.ci/test-runners` installs both and runs these.

use std::sync::atomic::Ordering;

use gatecrew_mutate::fast_paths;

use crate::folders::{Project, assert_among};

/// Code that runs on import, without end, in a promise, in another process, once for each global object, and never.
const CODE: &str = r#"const LIMIT = 18
function isAdult(age) { return age >= LIMIT }
function note(all, name) {
  all.push(name.trim())
  all.sort()
}
function spin(n) { while (n) { n-- } }
async function later(a, b, now = true) { return now ? a * Number(...[b]) : NaN }
function shout(a, b) { return a + b }
globalThis.once ??= shout === spin
function unused(a, b) { return a % b }
"#;
const NAMES: &str = "{ isAdult, note, spin, later, shout }";

/// The first test leaves a global changed if it fails, which fails it from then on.
const TESTS: &str = r#"
test("adult", () => {
  expect(globalThis.busy).toBeFalsy()
  globalThis.busy = true
  expect(isAdult(30)).toBe(true)
  globalThis.busy = false
})
test("note", () => {
  const all = []
  note(all, "a")
  expect(all).toEqual(["a"])
})
test("spin", () => spin(2))
test("child", () => {
  const code = "import('./' + process.argv[1]).then((m) => console.log(String((m.default ?? m).shout(2, 1))))"
  expect(execFileSync(process.execPath, ["-e", code, FILE]).toString()).toBe("3\n")
})
"#;
const LATER: &str = "test('later', async () => expect(await later(2, 3)).toBe(6))\n";

const EXPECTED: [&str; 13] = [
    "19: Survived",
    "age < LIMIT: Killed",
    "age > LIMIT: Survived",
    "return; all.push(name.trim()): Killed",
    ";: Killed",
    "name: Survived",
    ";: Survived",
    ";: Timeout",
    "a / Number(...[b]): Killed",
    "[]: Killed",
    "false: Killed",
    "a - b: Killed",
    "a * b: Uncovered",
];

fn project(runner: &str, files: &[(&str, &str)], checks: &[(&str, &str)]) -> Project {
    let path = std::env::var_os("PATH").unwrap();
    let programs = std::env::split_paths(&path).find(|folder| folder.join(runner).exists());
    let packages = programs.unwrap_or_else(|| panic!("{runner} is not on PATH")).parent().map(Into::into);
    Project { packages, ..Project::new(files, checks) }
}

/// The project, and its outcomes on the fast path.
fn ages(runner: &str) -> (Project, Vec<String>) {
    let (file, export, import, script) = match runner {
        "vitest" => (
            "ages.mjs",
            format!("export {NAMES}"),
            format!(
                "import {NAMES} from './ages.mjs'\nimport {{ execFileSync }} from 'node:child_process'\n"
            ),
            "vitest run --globals",
        ),
        _ => (
            "ages.js",
            format!("module.exports = {NAMES}"),
            format!(
                "const {NAMES} = require('./ages')\nconst {{ execFileSync }} = require('child_process')\n"
            ),
            "jest --env node",
        ),
    };
    let files = [
        (file, &*format!("{CODE}{export}\n")),
        ("a.test.js", &format!("{import}const FILE = '{file}'{TESTS}")),
        ("b.test.js", &format!("{import}{LATER}")),
        ("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#)),
    ];
    let project = project(runner, &files, &[("test", "export CI=true && npm run test")]);
    let (outcomes, left) = project.fast();
    assert_among(&EXPECTED, &outcomes);
    assert_eq!(left, ["19", "a - b", "shout !== spin"]);
    (project, outcomes)
}

#[test]
#[ignore = "needs Vitest"]
fn both_paths_agree_under_vitest() {
    let (project, outcomes) = ages("vitest");
    assert_eq!(outcomes, project.outcomes(&[]));
}

#[test]
#[ignore = "needs Jest"]
fn both_paths_agree_under_jest() {
    let (project, outcomes) = ages("jest");
    assert_eq!(outcomes, project.outcomes(&[]));
}

/// With mocks, a snapshot, fake timers and a package that cleans up after each test, in a project of Vitest's.
#[test]
#[ignore = "needs Vitest"]
fn vitest_runs_a_file_again_as_it_did_at_first() {
    let tests = "import { both, over } from './m.js'\nimport { shown } from '../lib/node_modules/screen/index.mjs'\n\
                 vi.mock('./limit.js', () => ({ limit: vi.fn(() => 2) }))\n\
                 test('a', () => { vi.useFakeTimers(); shown.push(1); expect(over(3)).toMatchInlineSnapshot(`true`) })\n\
                 test('b', () => { expect(shown).toEqual([]); both(Promise.resolve(), true) })\n";
    let code = "import { limit } from './limit.js'\nexport const over = (n) => n > limit()\n\
                export function both(done, ok) { done.then(function () { if (!ok) throw new Error() }) }\n";
    let config =
        "export default { test: { globals: true, projects: [{ test: { name: 'a', globals: true } }] } }";
    let files = [
        ("src/m.js", code),
        ("src/limit.js", "export const limit = Math.random\n"),
        ("src/m.test.js", tests),
        (
            "lib/node_modules/screen/index.mjs",
            "export const shown = []\nafterEach(() => { shown.length = 0 })\n",
        ),
        ("vitest.config.mjs", config),
        ("package.json", "{}"),
    ];
    let (outcomes, left) = project("vitest", &files, &[("test", "npx vitest run")]).fast();
    assert_among(
        &["n <= limit(): Killed", "n >= limit(): Survived", "true: Killed", "false: Survived"],
        &outcomes,
    );
    assert_eq!(left, [""; 0]);
}

const TYPED: &str = "export const join = (s: string, t: string) => s + t\n\
                     export const twice = (s: string) => [s + s]\nexport const over = (a: number, b: number) => a > b\n";

#[test]
#[ignore = "needs Jest and ts-jest"]
fn what_ts_jest_refuses_is_unviable() {
    let tests = "import { join, over } from './m'\ndeclare const test: any, expect: any\n\
                 test('a', () => expect([join('a', 'b'), over(2, 1)]).toEqual(['ab', true]))\n";
    let files = [
        ("m.ts", TYPED),
        ("m.test.ts", tests),
        ("tsconfig.json", r#"{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}"#),
        ("package.json", r#"{"jest": {"preset": "ts-jest"}, "devDependencies": {"ts-jest": "*"}}"#),
    ];
    let project = project("ts-jest", &files, &[("test", "npx jest")]);
    let (outcomes, left) = project.fast();
    assert_among(
        &["s - t: Unviable", "s - s: Unviable", "null as any: Uncovered", "a >= b: Survived"],
        &outcomes,
    );
    assert_eq!((outcomes, left.len()), (project.outcomes(&[]), 0));
}

#[test]
#[ignore = "needs Vitest and TypeScript"]
fn a_type_checker_is_asked_only_about_survivors() {
    let tests = "import { expect, test } from 'vitest'\nimport { join, twice } from './m'\n\
                 test('a', () => { twice('a'); expect(join('a', 'b')).toBe('ab') })\n";
    let package = r#"{"scripts": {"types": "tsc --noEmit --lib es5 --typeRoots none m.ts"}}"#;
    let files = [("m.ts", TYPED), ("m.test.ts", tests), ("package.json", package)];
    let project = project("vitest", &files, &[("types", "npm run types"), ("test", "npx vitest run")]);
    let (outcomes, left) = project.fast();
    assert_among(
        &["s - t: Killed", "s - s: Unviable", "null as any: Survived", "a >= b: Uncovered"],
        &outcomes,
    );
    assert_eq!((outcomes, left.len()), (project.outcomes(&[]), 0));
}

#[test]
fn a_script_that_does_more_than_call_the_runner_is_left_to_the_general_path() {
    for scripts in [r#""test": "false && jest""#, r#""test": "jest", "pretest": "false""#] {
        let package = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        let project =
            Project::new(&[("a.js", "f(a < b)"), ("package.json", &package)], &[("test", "npm test")]);
        let mutants = project.mutants();
        let runs = |paths| {
            assert!(project.judge(&mutants, paths).is_err());
            project.runs.swap(0, Ordering::Relaxed)
        };
        assert_eq!(runs(fast_paths()), runs(&[]));
    }
}
