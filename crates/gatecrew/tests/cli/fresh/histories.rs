//! After each change of a random history, a run says what setup and the checks say in a new clone.
//!
//! `GATECREW_HISTORIES=500` tries more of them, and `GATECREW_FIRST_HISTORY` says which is the first.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::place::{find_cargo, under_each_mechanism};
use crate::world::{TASK, World, finish, text};

const CHANGES: usize = 3;
const MODULES: [&str; 3] = ["ant", "bee", "cow"];
const PACKAGES: [&str; 2] = ["red", "tan"];

/// Modules or packages, each with the one number that it holds. A package's is its version.
type Numbers = BTreeMap<&'static str, u8>;

#[derive(Clone, Copy, Debug)]
enum Language {
    Python,
    Node,
    Cargo,
}

/// How the modules reach the code that is checked.
#[derive(Clone, Copy, Debug)]
enum Build {
    None,
    BySetup,
    /// The check keeps copies in a build folder, and takes one that is there for good.
    Careless,
}

#[derive(Debug)]
struct Project {
    language: Language,
    build: Build,
    uses_npm: bool,
    modules: Numbers,
    packages: Numbers,
    /// What the code asserts of them. A change may forget to bring it up to date.
    expected: (Numbers, Numbers),
}

impl Project {
    fn change(&mut self, dice: &mut Rng) {
        let [module, other] = [(); 2].map(|()| MODULES[dice.usize(..MODULES.len())]);
        let package = PACKAGES[dice.usize(..PACKAGES.len())];
        match dice.u8(..7) {
            0..=2 => drop(self.modules.insert(module, dice.u8(1..10))),
            3 => drop(self.modules.remove(module).map(|number| self.modules.insert(other, number))),
            4 => drop(self.modules.remove(module)),
            5 => drop(self.packages.insert(package, dice.u8(1..=2))),
            _ => drop(self.packages.remove(package)),
        }
        if dice.bool() {
            self.expected = (self.modules.clone(), self.packages.clone());
        }
    }

    fn ending(&self) -> &'static str {
        ["py", "js", "rs"][self.language as usize]
    }

    fn source(&self, number: u8) -> String {
        match self.language {
            Language::Python => format!("N = {number}\n"),
            Language::Node => format!("exports.N = {number};\n"),
            Language::Cargo => format!("pub const N: u8 = {number};\n"),
        }
    }

    /// The folder from which the code takes the modules.
    fn built(&self) -> &'static str {
        match self.build {
            Build::None => "lib",
            Build::BySetup => "out",
            Build::Careless => [".tox/lib", ".turbo/lib", "target/lib"][self.language as usize],
        }
    }

    /// The setup command, and the check's.
    fn commands(&self) -> (String, String) {
        let (install, check) = match self.language {
            Language::Python => (
                "python3 -m venv --without-pip .venv; for p in $(cat requirements.txt); do \
                 cp ../packages/$p/*.py .venv/lib/*/site-packages; done",
                ".venv/bin/python main.py",
            ),
            Language::Node if self.uses_npm => {
                ("npm install --offline --install-links --no-package-lock --no-audit", "node main.js")
            }
            Language::Node => (
                "mkdir -p node_modules; for p in $(grep -o \"packages/[a-z]*-.\" package.json); do \
                 n=${p#*/}; cp -R ../$p node_modules/${n%-*}; done",
                "node main.js",
            ),
            Language::Cargo => (":", "cargo check -q --offline"),
        };
        let copy =
            format!("mkdir -p {0}; for f in lib/*; do [ -e {0}/${{f#*/}} ] || cp $f {0}; done", self.built());
        match self.build {
            Build::None => (install.into(), check.into()),
            Build::BySetup => (format!("{install}; {copy}"), check.into()),
            Build::Careless => (install.into(), format!("{copy}; {check}")),
        }
    }

    fn files(&self) -> Vec<(String, String)> {
        let lines = |numbers: &Numbers, line: &dyn Fn(&str, u8) -> String| -> Vec<String> {
            numbers.iter().map(|(name, number)| line(name, *number)).collect()
        };
        let (built, (modules, packages)) = (self.built(), &self.expected);
        let (manifest, listed, main) = match self.language {
            Language::Python => {
                let holds = |name: &str, n| format!("import {name}; assert {name}.N == {n}\n");
                let path = vec![format!("import sys; sys.path.append('{built}')\n")];
                let listed = lines(&self.packages, &|name, n| format!("{name}-{n}\n")).concat();
                ("requirements.txt", listed, [path, lines(modules, &holds), lines(packages, &holds)].concat())
            }
            Language::Node => {
                let holds = |name: &str, n| format!("if (require('{name}').N !== {n}) throw Error();\n");
                let own = lines(modules, &|name, n| holds(&format!("./{built}/{name}"), n));
                let listed =
                    lines(&self.packages, &|name, n| format!(r#""{name}": "file:../packages/{name}-{n}""#));
                let listed = format!(r#"{{"dependencies": {{{}}}}}"#, listed.join(", "));
                ("package.json", listed, [own, lines(packages, &holds)].concat())
            }
            Language::Cargo => {
                let holds = |name: &str, n| format!("const _: () = assert!({name}::N == {n});\n");
                let own = |name: &str, n| {
                    format!("#[path = \"{built}/{name}.rs\"] mod {name};\n{}", holds(name, n))
                };
                let listed =
                    lines(&self.packages, &|name, n| format!("{name}.path = '../packages/{name}-{n}'\n"));
                let listed =
                    format!("{}[dependencies]\n{}", cargo_manifest("app", 1, "main.rs"), listed.concat());
                ("Cargo.toml", listed, [lines(modules, &own), lines(packages, &holds)].concat())
            }
        };
        let fixed = [(manifest.into(), listed), (format!("main.{}", self.ending()), main.concat())];
        let module =
            |(name, number): (&&str, &u8)| (format!("lib/{name}.{}", self.ending()), self.source(*number));
        self.modules.iter().map(module).chain(fixed).chain([("lib/README".into(), String::new())]).collect()
    }

    /// Puts every version of every package beside the checkout.
    fn publish_packages(&self, world: &World) {
        for (name, version) in PACKAGES.iter().flat_map(|name| [(name, 1), (name, 2)]) {
            let (folder, file) = (format!("packages/{name}-{version}"), format!("{name}.{}", self.ending()));
            let node = format!(r#"{{"name": "{name}", "version": "{version}.0.0", "main": "{file}"}}"#);
            world.place(&format!("{folder}/{file}"), &self.source(version));
            world.place(&format!("{folder}/package.json"), &node);
            world.place(&format!("{folder}/Cargo.toml"), &cargo_manifest(name, version, &file));
        }
    }
}

fn cargo_manifest(name: &str, version: u8, file: &str) -> String {
    format!(
        "[package]\nname = '{name}'\nversion = '{version}.0.0'\nedition = '2021'\n[lib]\npath = '{file}'\n"
    )
}

fn succeeds(world: &World, script: &str) -> bool {
    finish(world.command("sh", &["-c", script]).spawn().unwrap()).code == 0
}

/// Returns the verdict after each change.
fn play(seed: u64) -> Vec<bool> {
    let (mut dice, mechanisms) = (Rng::with_seed(seed), under_each_mechanism().count());
    let mut world = under_each_mechanism().nth(seed as usize / 3 % mechanisms).unwrap();
    let start = (Numbers::from([(MODULES[0], 1), (MODULES[1], 2)]), Numbers::from([(PACKAGES[0], 1)]));
    let mut project = Project {
        language: [Language::Python, Language::Node, Language::Cargo][seed as usize % 3],
        build: [Build::None, Build::BySetup, Build::Careless][dice.usize(..3)],
        uses_npm: dice.u8(..5) == 0,
        modules: start.0.clone(),
        packages: start.1.clone(),
        expected: start,
    };
    find_cargo(&mut world);
    project.publish_packages(&world);
    project.files().iter().for_each(|(name, text)| world.write(name, text));
    world.write(".gitignore", ".tox\n.turbo\n.venv\n__pycache__\nCargo.lock\nnode_modules\nout\ntarget\n");
    let (setup, check) = project.commands();
    world.configure(&format!("[workspace]\nsetup = '{setup}'\n[checks]\nit = '{check}'"));
    world.workflow("once", "steps: [{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}]");
    world.role("coder", "rm -r lib; cp -R $SPY/$(cat $SPY/next)/. .; echo Done.");

    let verdict = |change: usize| {
        (0..=dice.u8(..2)).for_each(|_| project.change(&mut dice));
        for (name, text) in project.files().into_iter().chain([("NEWS".into(), change.to_string())]) {
            world.place(&format!("spy/{change}/{name}"), &text);
        }
        world.place("spy/next", &change.to_string());
        let turns = world.calls("coder").len();
        let args: &[&str] =
            if change == 0 { &["run", TASK, "-w", "once"] } else { &["revise", "--text", "Go on."] };
        let done = world.plain(&[args, &["--json"]].concat());
        let run: serde_json::Value = serde_json::from_str(&done.out).unwrap_or_else(|_| panic!("{done:#?}"));

        let clone =
            format!("rm -rf ../clone; git clone -q -b {} . ../clone; cd ../clone", text(&run["branch"]));
        assert!(succeeds(&world, &format!("{clone} && diff -r lib $SPY/{change}/lib && {{ {setup}; }}")));
        let is_green = succeeds(&world, &format!("cd ../clone; {check}"));
        let context =
            format!("history {seed}, change {change}: {project:?}\n{}\n{}", done.err, run["reason"]);
        assert_eq!(
            (done.code, &run["checks"][0]["passed"]),
            (if is_green { 0 } else { 3 }, &is_green.into()),
            "{context}"
        );
        assert!(!is_green || world.calls("coder").len() == turns + 1, "the author was blamed in {context}");
        is_green
    };
    (0..CHANGES).map(verdict).collect()
}

#[test]
fn a_run_agrees_with_a_new_clone_on_random_histories() {
    let number =
        |name: &str, usual: u64| std::env::var(name).map_or(usual, |it| it.parse().expect("a number"));
    let (first, count) = (number("GATECREW_FIRST_HISTORY", 0), number("GATECREW_HISTORIES", 6));
    let verdicts: Vec<bool> = (first..first + count).flat_map(play).collect();
    let green = verdicts.iter().filter(|is_green| **is_green).count();
    println!("{count} histories: {green} green verdicts and {} red", verdicts.len() - green);
    assert!(count < 6 || 0 < green && green < verdicts.len());
}
