use gatecrew_plan::{Access, Catalog, Role};

use crate::project::{Project, assert_problems, brief};

const FILE: &str = "repo/.gatecrew/agents/team/picky.md";

fn role(front: &str) -> Role {
    let project = Project::new().with(FILE, format!("---\n{front}\n---\nBody."));
    Catalog::load(&project.places).role("picky").unwrap().clone()
}

#[test]
fn the_built_ins_load_without_warnings() {
    let catalog = Catalog::load(&Project::new().places);
    assert_eq!(catalog.warnings(), []);
    assert_eq!(catalog.role("coder").unwrap().access, Access::Write);
    assert_eq!(catalog.role("reviewer").unwrap().access, Access::Read);
    assert!(catalog.roles().all(|role| role.path.is_none() && !role.description.is_empty()));
}

#[test]
fn a_projects_role_replaces_the_built_in() {
    let text = "\u{feff}\r\n---\r\nname: reviewer\r\ndescription: Use when: always\r\n  and after: that\r\n\
                tools: Read, Agent(a, b)\r\nmodel: [opus, haiku]\r\nbackend: codex\r\ncolor: red\r\n---\r\nZebras.\r\n---\r\nMore.\r\n";
    let expected = Role {
        name: "reviewer".into(),
        path: Some(".gatecrew/agents/team/picky.md".into()),
        description: "Use when: always\n and after: that".into(),
        instructions: "Zebras.\n---\nMore.".into(),
        access: Access::Read,
        tools: Some(vec!["Read".into(), "Agent(a, b)".into()]),
        model: Some("opus".into()),
        backend: Some("codex".into()),
        ..Role::default()
    };
    assert_eq!(Project::new().with(FILE, text).plan("build").unwrap().roles["reviewer"], expected);
}

#[test]
fn access_is_the_lesser_of_what_is_asked_and_what_the_tools_allow() {
    for front in
        ["", "tools: *", "tools: [Read, Edit]", "tools: read, edit/editFiles", "tools: Write(docs/**)"]
    {
        assert_eq!(role(front).access, Access::Write, "{front}");
    }
    for front in ["access: read", "tools: []", "tools: Read, Bash, TodoWrite", "tools: Read\naccess: write"] {
        assert_eq!(role(front).access, Access::Read, "{front}");
    }
}

#[test]
fn an_unreadable_file_stops_only_a_run_that_needs_it() {
    let project = Project::new().with(FILE, b"\xff\xfe").with("repo/.gatecrew/agents/README.md", "Notes");
    let warnings: Vec<_> =
        Catalog::load(&project.places).warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings, [".gatecrew/agents/team/picky.md: the file is UTF-16\nhint: save it as UTF-8"]);
    assert!(project.plan("build").is_ok());

    let cases = [
        ("---\nname: reviewer\naccess: raed\n---\n", r#"3: unknown value "raed"; did you mean "read"?"#),
        ("---\nname: reviewer\nmodel: a\nmodel: b\n---\n", r#"4: duplicate key "model""#),
        ("---\nname: reviewer\nbackend: codx\n---\n", r#"3: unknown backend "codx"; did you mean "codex"?"#),
        ("---\nname: reviewer\n", "1: the front matter is not closed; end it with a `---` line"),
    ];
    assert_problems(&cases, |text| Project::new().with(FILE, text).plan("build"));
}

#[test]
fn slips_and_repeated_names_are_warned_of() {
    let project = Project::new()
        .with("repo/.gatecrew/agents/a.md", "---\nname: picky\nacess: read\nmode: all\n---\nFirst.")
        .with(FILE, "---\n---\nSecond.");
    let catalog = Catalog::load(&project.places);
    assert_eq!(catalog.role("picky").unwrap().instructions, "First.");
    assert_eq!(
        catalog.warnings().iter().map(brief).collect::<Vec<_>>(),
        [
            r#"3: unknown key "acess"; did you mean "access"?"#,
            r#"not used, since .gatecrew/agents/a.md also defines the role "picky""#
        ]
    );
}
