//! The files that are made from the code are current. `GATECREW_BLESS=1` makes them so.
//!
//! A page gets a workflow's diagram with a line `<!-- diagram: NAME -->`. Flags such as `--set K=V` may follow NAME.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::world::World;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The Markdown files at the top, and those of the manual.
pub fn pages() -> Vec<PathBuf> {
    let files = WalkDir::new(root()).max_depth(1).into_iter().chain(WalkDir::new(root().join("docs")));
    files
        .map(|file| file.unwrap().into_path())
        .filter(|path| path.extension() == Some("md".as_ref()))
        .collect()
}

fn printed(world: &World, args: &[&str]) -> String {
    let done = world.plain(args);
    assert_eq!(done.code, 0, "{args:?}: {}", done.err);
    done.out
}

#[track_caller]
pub fn assert_current(path: &Path, text: &str) {
    if fs::read_to_string(path).is_ok_and(|stored| stored == text) {
        return;
    }
    let bless = std::env::var_os("GATECREW_BLESS").is_some_and(|value| value == "1");
    assert!(bless, "{} is stale: run this test with GATECREW_BLESS=1", path.display());
    fs::write(path, text).unwrap();
}

#[test]
fn the_command_reference_is_current() {
    assert_current(&root().join("docs/reference/commands.md"), &printed(&World::new(), &["reference"]));
}

#[test]
fn the_schemas_are_current() {
    let world = World::new();
    for kind in ["config", "workflow"] {
        assert_current(&root().join(format!("schemas/{kind}.json")), &printed(&world, &["schema", kind]));
    }
}

#[test]
fn the_diagrams_are_current() {
    let world = World::new();
    for page in pages() {
        let draw = |words: &str| {
            let args: Vec<_> =
                ["workflows", "--diagram"].into_iter().chain(words.split_whitespace()).collect();
            printed(&world, &args)
        };
        assert_current(&page, &with_diagrams(&fs::read_to_string(&page).unwrap(), draw));
    }
}

/// The page with a fresh Mermaid block after each marker, in place of any that is there.
fn with_diagrams(page: &str, draw: impl Fn(&str) -> String) -> String {
    let (mut lines, mut fresh) = (page.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next() {
        fresh.push_str(line);
        if let Some(words) = line.strip_prefix("<!-- diagram:").and_then(|rest| rest.strip_suffix("-->\n")) {
            if lines.next_if_eq(&"```mermaid\n").is_some() {
                lines.find(|line| line.trim_end() == "```");
            }
            fresh.push_str(&format!("```mermaid\n{}```\n", draw(words)));
        }
    }
    fresh
}
