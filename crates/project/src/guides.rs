//! What a project's files tell about how it is checked, for when detection can't.

use crate::detect::{Tree, is_ci_file, is_manifest};
use crate::paths::{file_name, is_in_product, is_test_path, parent, stem_and_extension};

/// The languages that keep tests inside source files, each with how a line starts that shows one.
const INLINE: &[(&str, &[&str])] = &[
    ("d", &["unittest", "@safe unittest", "@system unittest"]),
    ("erl", &["-include_lib(\"eunit/"]),
    ("ml", &["let%test", "let%expect_test"]),
    ("rkt", &["(module+ test"]),
    ("rs", &["#[test]", "#[tokio::test", "#[rstest", "#[cfg(test)]"]),
    ("zig", &["test \"", "test {"]),
];

/// Whether the project has tests of its own, in test files or inside its source.
pub fn has_tests(tree: &dyn Tree) -> bool {
    /// A project with tests shows one long before this, and one without must still start quickly.
    const MOST_READ: usize = 2000;
    const CODE: &[&str] = &[
        "bash", "bats", "c", "cc", "cjs", "clj", "cljs", "cpp", "cr", "cs", "cts", "cxx", "d", "dart", "el",
        "elm", "erl", "exs", "f90", "fs", "gleam", "go", "groovy", "hs", "java", "jl", "js", "jsx", "kt",
        "lisp", "lua", "m", "mjs", "ml", "mts", "nim", "php", "pl", "ps1", "py", "R", "rb", "rkt", "rs",
        "scala", "scm", "sh", "sol", "swift", "t", "tcl", "ts", "tsx", "zig", "zsh",
    ];
    let is_ours = |path: &str| {
        // What lies in a test folder or in Java's packages may have any name and depth.
        let is_outer = |folder: &&str| *folder != "src" && !is_test_path(&format!("{folder}/_"));
        let outer: Vec<_> = parent(path).split('/').take_while(is_outer).take(3).collect();
        is_in_product(&format!("{}/_", outer.join("/")))
    };
    let is_test_file = |path: &String| {
        let (stem, extension) = stem_and_extension(path);
        CODE.contains(&extension) && is_test_path(path) && stem != "__init__" && is_ours(path)
    };
    let sources = tree.paths().iter().filter_map(|path| {
        let (_, starts) = INLINE.iter().find(|(extension, _)| *extension == stem_and_extension(path).1)?;
        is_ours(path).then_some((path, starts))
    });
    tree.paths().iter().any(is_test_file)
        || sources.take(MOST_READ).any(|(path, starts)| {
            let text = tree.read(path).unwrap_or_default();
            let mut lines = crate::without_bom(&text).lines().map(str::trim_start);
            lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
        })
}

/// The tests that are shell scripts.
pub fn test_scripts(paths: &[String]) -> Vec<String> {
    const MOST: usize = 200;
    let is_script =
        |path: &&String| matches!(stem_and_extension(path).1, "sh" | "bash" | "zsh") && is_test_path(path);
    paths.iter().filter(is_script).take(MOST).cloned().collect()
}

/// The files that say how the project is set up and checked, the most telling first: CI, guides for contributors,
/// task runners, manifests and the README.
pub fn guides(paths: &[String]) -> Vec<&str> {
    const MOST: usize = 40;
    const MOST_OF_A_KIND: usize = 12;
    const OTHER_CI: &[&str] =
        &["jenkinsfile", "appveyor.yml", ".appveyor.yml", ".cirrus.yml", ".buildkite/pipeline.yml"];
    const DOCS: &[&str] = &[
        "agents",
        "claude",
        "contributing",
        "development",
        "developing",
        "hacking",
        "testing",
        "building",
        "install",
    ];
    const RUNNERS: &[&str] = &[
        "makefile",
        "gnumakefile",
        "justfile",
        "taskfile.yml",
        "rakefile",
        "tox.ini",
        "tox.toml",
        "noxfile.py",
        "mise.toml",
        "cmakelists.txt",
        "meson.build",
        "configure.ac",
        ".pre-commit-config.yaml",
    ];
    const CHORES: &[&str] =
        &["release", "publish", "deploy", "stale", "label", "lock", "codeql", "docs", "scorecard"];
    let kind = |path: &str| {
        let lower = path.to_ascii_lowercase();
        let (stem, extension) = stem_and_extension(&lower);
        let is_prose = matches!(extension, "" | "md" | "rst" | "txt" | "adoc" | "rdoc");
        let is_near = matches!(parent(&lower), "" | ".github" | "doc" | "docs" | "test" | "tests");
        let is_lock = lower.contains("lock") || extension == "sum";
        Some(match () {
            () if is_ci_file(path) || OTHER_CI.contains(&lower.as_str()) => {
                Some(0).filter(|_| !CHORES.iter().any(|chore| stem.contains(chore)))?
            }
            () if is_prose && is_near && DOCS.contains(&stem) => 1,
            () if RUNNERS.contains(&lower.as_str()) => 2,
            () if is_prose && stem == "readme" && matches!(parent(&lower), "" | "test" | "tests") => 3,
            () if is_manifest(path)
                && is_in_product(path)
                && !is_lock
                && !file_name(path).starts_with('.') =>
            {
                4
            }
            () => return None,
        })
    };
    let mut found: Vec<_> = paths.iter().filter_map(|path| Some((kind(path)?, path.as_str()))).collect();
    found.sort_by_key(|(kind, path)| {
        (*kind, path.matches('/').count(), !path.contains("test") && !path.contains("ci."), *path)
    });
    let kinds = found.chunk_by(|a, b| a.0 == b.0);
    kinds.flat_map(|same| same.iter().take(MOST_OF_A_KIND)).map(|(_, path)| *path).take(MOST).collect()
}
