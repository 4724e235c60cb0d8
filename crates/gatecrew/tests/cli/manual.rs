//! The manual holds: the tutorial's commands do what it shows, and every link leads somewhere.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::generated::{pages, root};
use crate::world::{World, finish, text};

const ADDRESS: &str = "https://github.com/withoutboats/heck";

/// The text of each fenced block of this language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// The shown lines are among those printed, in order. `…` stands for any text.
#[track_caller]
fn assert_shown<'a>(shown: impl Iterator<Item = &'a str>, printed: &str) {
    let mut lines = printed.lines();
    for line in shown.filter(|line| !line.is_empty()) {
        let pattern = wildmatch::WildMatchPattern::<'…', '\0'>::new(line);
        assert!(lines.any(|printed| pattern.matches(printed)), "{line:?} is not next in:\n{printed}");
    }
}

/// The library's published source is on this machine already, since clap depends on it.
fn source_of_heck() -> PathBuf {
    let args = ["metadata", "--format-version=1", "--locked", "--offline", "--filter-platform=host-tuple"];
    let said = Command::new(env!("CARGO")).args(args).output().unwrap();
    let all: Value = serde_json::from_slice(&said.stdout).unwrap_or_else(|_| panic!("{said:?}"));
    let heck = all["packages"].as_array().unwrap().iter().find(|package| package["name"] == "heck").unwrap();
    Path::new(text(&heck["manifest_path"])).parent().unwrap().into()
}

/// A user whose own config names the scripted agents, and who has gatecrew and Cargo on their PATH.
fn newcomer() -> World {
    let mut world = World::new();
    let folders =
        [env!("CARGO_BIN_EXE_gatecrew"), env!("CARGO")].map(|it| Path::new(it).parent().unwrap().display());
    world
        .env
        .push(("PATH".into(), format!("{}:{}:{}", folders[0], folders[1], std::env::var("PATH").unwrap())));
    let settings = "mkdir -p ~/.config/gatecrew && sed '/^.checks/,$d' .gatecrew/config.toml >~/.config/gatecrew/config.toml
        git config --global user.name Test && git config --global user.email test@example.com";
    assert_eq!(finish(world.command("sh", &["-ec", settings]).spawn().unwrap()).code, 0);
    world
}

#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let mut world = newcomer();
    world.role("coder", include_str!("tutorial-coder.sh"));
    let publish = format!(
        "cp -R \"$0\" ../published && cd ../published && echo target >.gitignore && echo Cargo.lock >>.gitignore
        git init -q && git add -A && git commit -qm Published && git config --global \"url.$PWD.insteadOf\" {ADDRESS}"
    );
    let source = source_of_heck();
    assert_eq!(
        finish(world.command("sh", &["-ec", &publish, source.to_str().unwrap()]).spawn().unwrap()).code,
        0
    );
    world.repo = world.root.join("home");

    let page = fs::read_to_string(root().join("docs/tutorial.md")).unwrap();
    let session = format!("\n{}", blocks(&page, "console").concat());
    let steps: Vec<&str> = session.split("\n$ ").skip(1).collect();
    assert!(steps.len() > 10 && blocks(&page, "sh").is_empty());
    for mut shown in steps.into_iter().map(str::lines) {
        let command = shown.next().unwrap();
        if let Some(folder) = command.strip_prefix("cd ") {
            world.repo.push(folder);
        } else if command == "gatecrew serve" {
            let mut server = world.gatecrew(&["serve"]).spawn().unwrap();
            let address = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
            server.kill().and_then(|()| server.wait()).unwrap();
            assert_shown(shown, &address);
        } else {
            let done =
                finish(world.command("sh", &["-c", &format!("exec 2>&1; {command}")]).spawn().unwrap());
            let pauses = shown.clone().any(|line| line.starts_with("paused"));
            assert_eq!(done.code, if pauses { 3 } else { 0 }, "{command}: {}", done.out);
            assert_shown(shown, &done.out);
        }
    }
}

#[test]
fn the_readmes_run_is_the_demos() {
    let (world, page) = (newcomer(), fs::read_to_string(root().join("README.md")).unwrap());
    let shown = blocks(&page, "console")[0].strip_prefix("$ gatecrew demo\n").unwrap();
    let mut demo = world.command("sh", &["-c", "gatecrew demo 2>&1"]);
    let printed = finish(demo.env("TMPDIR", &world.root).spawn().unwrap()).out;
    // The README leaves out the column of times.
    let shown: Vec<_> = shown.lines().map(|line| format!("…{line}")).collect();
    assert_shown(shown.iter().map(String::as_str), &printed);
}

#[test]
fn the_guides_role_and_workflow_run() {
    let (world, page) =
        (World::new(), fs::read_to_string(root().join("docs/guides/write-your-own.md")).unwrap());
    world.write(".gatecrew/agents/security.md", blocks(&page, "markdown")[0]);
    world.workflow("secure", blocks(&page, "yaml")[0]);
    world.run(&["run", "-w", "secure", "add a login form"], "passed");
    assert_eq!(world.calls("security").len(), 1);
}

#[test]
fn every_link_leads_to_a_page_and_a_heading_and_every_page_is_linked() {
    let prose =
        |page: &Path| -> String { fs::read_to_string(page).unwrap().split("```").step_by(2).collect() };
    let anchor = |heading: &str| -> String {
        let kept = heading.trim_start_matches('#').trim().replace(' ', "-").to_lowercase();
        kept.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    let (mut linked, mut broken) = (HashSet::new(), Vec::new());
    for page in pages() {
        let text = prose(&page);
        for link in
            text.split("](").skip(1).filter_map(|it| it.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading =
                || prose(&target).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            match target.canonicalize() {
                Ok(target) if heading.is_empty() || has_heading() => drop(linked.insert(target)),
                _ => broken.push(format!("{}: {link}", page.display())),
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    let unlinked: Vec<_> = pages().into_iter().filter(|page| !linked.contains(page)).collect();
    assert!(unlinked.is_empty(), "{unlinked:?}");
}
