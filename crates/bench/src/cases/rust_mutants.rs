//! Mutation testing of a small Rust crate, on the fast path and on the general one.

use std::env;
use std::path::Path;

use crate::measure::{medians, time};
use crate::project::Project;
use crate::table::Row;
use crate::{Bench, Result};

/// Each has four mutants, of which the boundary survives.
const FUNCTIONS: usize = 15;
const FUNCTION: &str = "
pub fn fee_@(age: u32, base: u32, extra: u32) -> [u32; 1] {
    [if age < 18 { base - extra } else { base + extra }]
}

#[test]
fn fee_@_depends_on_age() {
    assert_eq!([fee_@(5, 10, 2), fee_@(40, 10, 2)], [[8], [12]]);
}
";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let mutate = |path: &str| {
        let project = Project::new(bench, 0)?;
        let code: String = (0..FUNCTIONS).map(|number| FUNCTION.replace('@', &number.to_string())).collect();
        project.write("repo/src/lib.rs", &code)?;
        project.write("repo/Cargo.toml", "[package]\nname = 'fees'\nedition = '2021'\n")?;
        project.write("repo/.gatecrew/config.toml", "[checks]\ntest = 'cargo test'\n")?;
        project.commit()?;
        let mut command = project.gatecrew(&["mutate", "src"]);
        // The project has a home of its own, where rustup would find no toolchain.
        let usual = env::var_os("HOME").map(|home| Path::new(&home).join(".rustup").into());
        command.envs(env::var_os("RUSTUP_HOME").or(usual).map(|home| ("RUSTUP_HOME", home)));
        time(command.env("GATECREW_MUTATE", path))
    };
    let [fast, general] = medians(1, [&|| mutate("fast"), &|| mutate("general")])?;
    let what = format!("{} mutants of a Rust crate", 4 * FUNCTIONS);
    Ok(vec![Row::new(&what, fast, "one build each", general)])
}
