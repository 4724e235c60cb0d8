use std::fs;
use std::os::unix::fs::symlink;

use gatecrew_plan::{Access, Catalog, Origin, UserHome};
use serde_json::json;

use crate::project::{Project, brief};

const PLAIN: &str = "---\ndescription: Helps.\n---\nWork.";

fn project() -> Project {
    let mut project = Project::new();
    project.places.home = Some(project.root.path().join("home").into());
    project
}

fn own_names(catalog: &Catalog) -> Vec<&str> {
    catalog.roles().filter(|role| role.path.is_some()).map(|role| role.name.as_str()).collect()
}

#[test]
fn folders_win_in_order() {
    let files = [
        "repo/.gatecrew/agents/x.md",
        "repo/.claude/agents/x.MD",
        "repo/.claude/agents/a/x.md",
        "repo/.github/agents/x.agent.md",
        "repo/.opencode/agent/x.md",
        "repo/.opencode/agents/x.md",
        "repo/.gemini/agents/x.md",
        "repo/.codex/agents/x.toml",
        "home/.config/gatecrew/agents/x.md",
        "home/.claude/agents/x.md",
        "home/.copilot/agents/x.agent.md",
        "home/.config/opencode/agents/x.md",
        "home/.gemini/agents/x.md",
        "home/.codex/agents/x.toml",
        "home/.copilot/installed-plugins/shop/kit/agents/x.md",
        "home/.gemini/extensions/kit/agents/x.md",
    ];
    let text = |file: &str| match file.ends_with(".toml") {
        true => format!("developer_instructions = '{file}'"),
        false => format!("---\n---\n{file}"),
    };
    let project = files.iter().fold(project(), |project, file| project.with(file, text(file)));
    for file in files {
        assert_eq!(Catalog::load(&project.places).role("x").unwrap().instructions, file);
        fs::remove_file(project.root.path().join(file)).unwrap();
    }
}

#[test]
fn moved_homes_and_looping_links_are_followed() {
    let mut project = project().with("work/agents/deep/a.md", PLAIN).with("home/.claude/agents/b.md", PLAIN);
    let root = project.root.path().to_owned();
    symlink(root.join("work/agents"), root.join("work/agents/deep/again")).unwrap();
    let moved = |name: &str| (name == "CLAUDE_CONFIG_DIR").then(|| root.join("work"));
    project.places.home = Some(UserHome::new(root.join("home"), moved));
    let catalog = Catalog::load(&project.places);
    assert_eq!((own_names(&catalog), catalog.lint()), (vec!["a"], vec![]));
    assert_eq!(catalog.origin("a"), Some(&Origin::User));
}

#[test]
fn only_enabled_plugins_count() {
    let project = project();
    let at = |name: &str| project.root.path().join(name);
    let installed = json!({"plugins": {
        "kit@shop": [{"installPath": at("kit")}],
        "off@shop": [{"installPath": at("off")}],
        "far@shop": [{"installPath": at("far"), "projectPath": at("far")}],
    }});
    let rules = json!({"gem": {"overrides": [format!("!{}/*", at("repo").display())]}});
    let project = project
        .with("home/.claude/plugins/installed_plugins.json", installed.to_string())
        .with("home/.claude/settings.json", r#"{"enabledPlugins": {"kit@shop": true, "off@shop": true}}"#)
        .with("repo/.claude/settings.json", r#"{"enabledPlugins": {"off@shop": false}}"#)
        .with("kit/.claude-plugin/plugin.json", r#"{"agents": ["./team/a.md"]}"#)
        .with("kit/team/a.md", PLAIN)
        .with("off/agents/b.md", PLAIN)
        .with("far/agents/c.md", PLAIN)
        .with("home/.gemini/extensions/gem/agents/d.md", PLAIN)
        .with("home/.gemini/extensions/extension-enablement.json", rules.to_string())
        .with("repo/.claude/agents/a.md", PLAIN);
    let catalog = Catalog::load(&project.places);
    assert_eq!(own_names(&catalog), ["a"]);
    assert_eq!(catalog.origin("a"), Some(&Origin::Project));
    assert_eq!(catalog.origin("kit:a"), Some(&Origin::Plugin("kit".into())));
}

#[test]
fn a_full_name_picks_that_plugins_role() {
    let project = project();
    let at = |name: &str| project.root.path().join(name);
    let (one, two) = (at("one"), at("two"));
    let installed =
        json!({"plugins": {"one@shop": [{"installPath": one}], "two@shop": [{"installPath": two}]}});
    let role = "---\nskills: a, b\nmemory: user\nmcpServers: [zoo, {farm: {command: x}}]\n---\nSee ${CLAUDE_PLUGIN_ROOT}/a";
    let steps = "steps: [{agent: 'one:helper'}, {agent: 'two:helper'}]";
    let project = project
        .with("home/.claude/plugins/installed_plugins.json", installed.to_string())
        .with("one/agents/helper.md", role)
        .with("two/agents/helper.md", role)
        .with("repo/.gatecrew/workflows/both.yaml", steps);
    let plan = project.plan("both").unwrap();
    for (name, root) in [("one:helper", one), ("two:helper", two)] {
        let role = &plan.roles[plan.role_named(name).unwrap()];
        assert_eq!(role.instructions, format!("See {}/a", root.display()));
        assert_eq!([&role.skills, &role.servers], [&["a", "b"], &["zoo", "farm"]]);
        assert_eq!(role.unapplied, ["memory"]);
    }
}

#[test]
fn configs_declare_roles() {
    let opencode = r#"{"agent": { // ours
        "audit": {"prompt": "{file:./audit.txt} Twice.", "permission": {"edit": "deny"}},
        "nosy": {"prompt": "{file:../secret.txt}"},
        "docs": {"tools": {"write": false}}, "old": {"disable": true}, "build": {"model": "a/b"},
    }}"#;
    let codex =
        "[agents]\nmax_threads = 2\n[agents.scout]\ndescription = 'Looks.'\nconfig_file = 'agents/s.toml'";
    let project = project()
        .with("repo/opencode.jsonc", opencode)
        .with("repo/audit.txt", "Count.\n")
        .with("secret.txt", "hush")
        .with("repo/.opencode/agents/docs.md", PLAIN)
        .with("repo/.opencode/agents/old.md", PLAIN)
        .with("repo/.opencode/agents/team/lead.md", PLAIN)
        .with("repo/.gemini/agents/far.md", "---\n- kind: remote\n  name: far\n---\n")
        .with("repo/.codex/config.toml", codex)
        .with("repo/.codex/agents/s.toml", "sandbox_mode = 'read-only'\ndeveloper_instructions = 'Look.'");
    let catalog = Catalog::load(&project.places);
    assert_eq!(own_names(&catalog), ["audit", "docs", "scout", "team/lead"]);
    let read = |name| catalog.role(name).map(|role| (&*role.description, &*role.instructions, role.access));
    assert_eq!(read("audit"), Ok(("", "Count. Twice.", Access::Read)));
    assert_eq!(read("docs"), Ok(("Helps.", "Work.", Access::Read)));
    assert_eq!(read("scout"), Ok(("Looks.", "Look.", Access::Read)));
    assert_eq!(
        catalog.warnings().iter().map(brief).collect::<Vec<_>>(),
        [r#"can't be read: the prompt "../secret.txt" is not a .md or .txt file of the project"#]
    );
}

#[test]
fn a_role_is_found_by_whatever_fits_only_it() {
    let long = format!("---\ndescription: {}\nname: Reviewer\naliases: [rv]\n---\n", "long ".repeat(2000));
    let project = project()
        .with("repo/.github/agents/picky.agent.md", long)
        .with("repo/.github/agents/a.md", "---\nname: Twin\nuser-invocable: false\n---\n")
        .with("repo/.github/agents/b.md", "---\nname: twin\n---\n");
    let catalog = Catalog::load(&project.places);
    let listed = catalog.listings(|name| name.ends_with("win"));
    let listed: Vec<_> = listed.iter().map(|role| (&*role.name, role.user_invocable)).collect();
    assert_eq!(listed, [("Twin", false), ("twin", true)]);
    for name in ["reviewer", "REVIEWER", "rv", "picky"] {
        assert_eq!(catalog.role(name).unwrap().name, "Reviewer");
    }
    assert_eq!(
        brief(&catalog.role("TWIN").unwrap_err()),
        r#""TWIN" could be more than one role; write one of: Twin, twin"#
    );
}

#[test]
fn a_run_warns_briefly_and_only_of_the_project() {
    let project =
        project().with("repo/.claude/agents/README.md", "Notes").with("home/.claude/agents/a.md", "Notes");
    let catalog = Catalog::load(&project.places);
    assert_eq!((catalog.warnings().len(), catalog.lint().len()), (0, 2));

    let project =
        (0..9).fold(project, |project, n| project.with(&format!("repo/.claude/agents/n{n}.md"), "Notes"));
    let warnings: Vec<_> = Catalog::load(&project.places).warnings().iter().map(brief).collect();
    assert_eq!(warnings[4..], ["5 more agent files can't be read; `gatecrew lint` names them"]);
}
