//! Rust projects.

use super::{Commands, Ecosystem, Project, Reach, chain};

pub(super) const CARGO: Ecosystem = Ecosystem {
    name: "cargo",
    detect,
    markers: &["Cargo.toml"],
    manifests: &[("Cargo.toml", &["Cargo.lock"])],
    steers_setup: |_| false,
};

const CLIPPY: &str = "cargo clippy";

fn detect(project: &Project) -> Option<Commands> {
    if !project.has("Cargo.toml") {
        return None;
    }
    let manifest = project.toml("Cargo.toml");
    let workspace = &manifest["workspace"];
    let mut flags = String::new();
    // Members left out of `default-members` often need another target or toolchain.
    if workspace.is_object() && workspace["default-members"].is_null() {
        flags += " --workspace";
    }
    if project.has("Cargo.lock") {
        flags += " --locked";
    }
    let mut features = manifest["features"].as_object().into_iter().flat_map(|table| table.keys());
    let all_stable = !features.any(|name| name.contains("nightly") || name.contains("unstable"));
    let features =
        |command| if all_stable { copied(project, command, "--all-features") } else { String::new() };
    let lists_lints = manifest["lints"]["clippy"].is_object() || workspace["lints"]["clippy"].is_object();
    Some(Commands {
        build: Some(format!("cargo build{flags}")),
        lint: chain(
            [format(project), clippy(project, lists_lints, &(flags.clone() + &features(CLIPPY)))]
                .into_iter()
                .flatten(),
        ),
        test: Some(format!("cargo test{flags}{} --no-fail-fast", features("cargo test"))),
        runners: &["cargo test", "cargo nextest"],
        reach: if workspace.is_object() { Reach::All } else { Reach::None },
        ..Commands::default()
    })
}

/// `flag`, if the project's automation gives it to `command`.
fn copied(project: &Project, command: &str, flag: &str) -> String {
    let used = project.automated(command).any(|line| line.contains(flag));
    if used { format!(" {flag}") } else { String::new() }
}

fn format(project: &Project) -> Option<String> {
    let settings = project.text("rustfmt.toml") + &project.text(".rustfmt.toml");
    let adopted = project.has_any(&["rustfmt.toml", ".rustfmt.toml"]) || project.automates("cargo fmt");
    // Stable rustfmt ignores nightly settings, and so disagrees with the committed layout.
    let nightly = project.automates("+nightly fmt")
        || ["unstable_features", "imports_granularity", "group_imports", "disable_all_formatting"]
            .iter()
            .any(|setting| settings.contains(setting));
    (adopted && !nightly && project.installed("cargo-fmt")).then(|| "cargo fmt --all --check".to_owned())
}

fn clippy(project: &Project, lists_lints: bool, flags: &str) -> Option<String> {
    let adopted =
        lists_lints || project.has_any(&["clippy.toml", ".clippy.toml"]) || project.automates(CLIPPY);
    let strict = project
        .automated(CLIPPY)
        .any(|line| ["-D warnings", "-Dwarnings", "--deny warnings"].iter().any(|deny| line.contains(deny)));
    let targets = copied(project, CLIPPY, "--all-targets");
    let deny = if strict { " -- -D warnings" } else { "" };
    (adopted && project.installed("cargo-clippy")).then(|| format!("{CLIPPY}{flags}{targets}{deny}"))
}
