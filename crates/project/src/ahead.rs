//! What can be done for an agent's workspace ahead of need.

/// Cargo's options that choose what is built, and take a value.
const VALUED: [&str; 7] = ["--features", "-F", "--package", "-p", "--exclude", "--profile", "--target"];
const PLAIN: [&str; 7] = [
    "--workspace",
    "--all",
    "--all-features",
    "--no-default-features",
    "--all-targets",
    "--release",
    "--lib",
];

const UNSEEN: &str = r#"[ -n "$CARGO_TARGET_DIR" ] || git check-ignore -q target/ || exit; git check-ignore -q Cargo.lock || set -- --locked"#;

/// The names of the folders that this `setup` installs packages into, and would bring up to date if they were there.
pub fn installs_into(setup: &str) -> Vec<&'static str> {
    let has = |programs: &[&str]| {
        setup.split(|c: char| !(c.is_alphanumeric() || c == '.')).any(|word| programs.contains(&word))
    };
    let folders = [
        ("node_modules", has(&["npm", "pnpm", "yarn", "bun"])),
        (".venv", has(&[".venv", "uv", "poetry", "pdm"])),
    ];
    folders.into_iter().filter_map(|(folder, is_used)| is_used.then_some(folder)).collect()
}

/// The form of `setup` that keeps the packages which are installed already.
pub fn keeping_packages(setup: &str) -> String {
    crate::pattern(r"\bnpm (?:ci|clean-install)\b").replace_all(setup, "npm install --no-save").into_owned()
}

/// A command that builds the tests which one of these `checks` runs with Cargo. Cargo locks its folder, so that is safe
/// beside an agent that runs it too. It writes no file that git would see, and downloads nothing.
pub fn build_ahead<'a>(mut checks: impl Iterator<Item = &'a str>) -> Option<String> {
    let arguments = checks.find_map(|check| {
        Some(check.split_once("cargo test").or(check.split_once("cargo nextest run"))?.1)
    })?;
    let words = shlex::split(arguments.lines().next().unwrap_or_default()).unwrap_or_default();
    let mut words =
        words.iter().map(String::as_str).take_while(|word| !["--", "&&", "||", "|", ";"].contains(word));
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        if VALUED.contains(&word) {
            kept.extend([word].into_iter().chain(words.next()));
        } else if PLAIN.contains(&word)
            || word.split_once('=').is_some_and(|(name, _)| VALUED.contains(&name))
        {
            kept.push(word);
        }
    }
    let options = shlex::try_join(kept).ok()?;
    Some(format!(r#"{UNSEEN}; exec cargo test --no-run --offline "$@" {options}"#))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tests_are_built_as_the_check_builds_them() {
        let built = |check| build_ahead(["cargo clippy", check].into_iter());
        let command =
            built("cargo test --workspace --no-fail-fast -F 'a b' slow -- --release && make").unwrap();
        assert!(command.ends_with(r#"--offline "$@" --workspace -F 'a b'"#), "{command}");
        assert_eq!(built("pytest"), None);
    }

    #[test]
    fn a_setup_is_run_on_top_of_the_packages_that_it_would_install() {
        assert_eq!(installs_into("cd web && npm ci; uv sync"), ["node_modules", ".venv"]);
        assert_eq!(installs_into("make uvula npmrc"), [""; 0]);
        assert_eq!(keeping_packages("npm ci --force && pnpm ci"), "npm install --no-save --force && pnpm ci");
    }
}
