use gatecrew_plan::{Access, Catalog, Handoff, Role, RoleScope};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::{Project, assert_problems, brief};

const FILE: &str = "repo/.gatecrew/agents/team/picky.md";

fn role(front: &str) -> Role {
    let project = Project::new().with(FILE, format!("---\n{front}\n---\nBody."));
    Catalog::load(&project.places).role("picky").unwrap().clone()
}

#[test]
fn the_built_ins_load_without_warnings() {
    let catalog = Catalog::load(&Project::new().places);
    assert_eq!(catalog.lint(), []);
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
        description: "Use when: always\nand after: that".into(),
        instructions: "Zebras.\n---\nMore.".into(),
        access: Access::Read,
        tools: Some(vec!["Read".into(), "Agent(a, b)".into()]),
        model: Some("opus".into()),
        model_alternatives: vec!["opus".into(), "haiku".into()],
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
        ("---\nname: reviewer\ntools: a\ntools: b\n---\n", r#"4: duplicate key "tools""#),
        (
            "---\nname: reviewer\npermission:\n    bash: ask\n  edit: deny\n---\n",
            r#"3: the value of "permission" is not valid YAML; check its indentation and quotes"#,
        ),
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
    assert_eq!(catalog.warnings(), []);
    assert_eq!(
        catalog.lint().iter().map(brief).collect::<Vec<_>>(),
        [
            r#"3: unknown key "acess"; did you mean "access"?"#,
            r#"not used, since .gatecrew/agents/a.md also defines the role "picky""#
        ]
    );
}

#[test]
fn every_programs_way_to_forbid_editing_gives_read_access() {
    for front in [
        "disallowedTools: Write, Edit",
        "tools: Read, Write\ndisallowedTools: [Write]",
        "tools: '*'\ndisallowed-tools:\n- Edit\n- Write",
        "permissionMode: plan # for now",
        "tools: ['read', 'search', 'github/create']",
        "tools:\n  - read_file\n  - run_shell_command",
        "tools:\n  write: false\n  edit: false",
        "tools:\n  '*': false\n  read: true",
        "tools: {edit: true}\npermission: {edit: deny}",
        "permission:\n\t*: deny\n\tread: allow",
        "permission:\n  edit:\n    docs/**: allow\n    '*': deny",
        "permissions:\n  edit:\n    '**/*': deny",
        "allowed-tools: Read Grep",
        "Tools:Read",
        "x: &readers [Read]\ntools: *readers",
        "{\"tools\": [\"Read\"]}",
        "description: Use when: asked\n tools: Read",
        "description: <example>Cut short\ntools: Read\ncolor: </example>",
    ] {
        assert_eq!(role(front).access, Access::Read, "{front}");
    }
    for front in [
        "tools:",
        "tools: [Read, *]",
        "tools: Read Write",
        "tools: [read_file, replace]",
        "disallowedTools: Write, Edit(secrets/**)",
        "tools:\n  bash: false",
        "permission:\n  '*': deny\n  edit: ask",
        "permission:\n  edit:\n    '*': deny\n    docs/**: allow",
        "description: |\n  Write this:\n  tools: Read",
    ] {
        assert_eq!(role(front).access, Access::Write, "{front}");
    }
}

#[test]
fn denied_tools_are_carried() {
    let open = role("tools:\n  read: true\n  webfetch: false\npermission:\n  bash:\n    'rm *': deny");
    assert_eq!(open.tools.unwrap(), ["read", "*"]);
    assert_eq!(open.denied_tools, ["webfetch", "bash(rm *)"]);
    assert_eq!(role("disallowedTools: [Bash, Agent(a, b)]").denied_tools, ["Bash", "Agent(a, b)"]);
}

#[test]
fn examples_in_a_description_are_not_keys() {
    let description = "Use it: often.\n\n<example>\nuser: \"Add this\"\nname: Ada\ntools: Write\n</example>";
    let read = role(&format!("description: {description}\ncolor: red\ntools: Read\nmodel: 4.10"));
    assert_eq!(read.description, description);
    assert_eq!((read.tools.unwrap(), read.model.unwrap()), (vec!["Read".into()], "4.10".into()));
    assert_eq!(role(r"description: For C #1: one\ntwo").description, "For C #1: one\ntwo");
    assert_eq!(role("description: #FF0000 is red").description, "#FF0000 is red");
    assert_eq!(role("description: >\n  One\n  two").description, "One two");
}

#[test]
fn the_keys_that_route_work_are_read() {
    let read = role(
        "model: a | 'b c'\nuser-invokable: false\ninfer: false\nagents: []\nowns: ['*.{js,ts}']\naliases: p\n\
         scope: {extensions: [.py, RS], require_dependencies: [torch]}\n\
         handoffs:\n- label: Go\n  agent: coder\n  prompt: Build it\n  send: true",
    );
    let expected = Role {
        model: Some("a | 'b c'".into()),
        model_alternatives: vec!["a".into(), "b c".into()],
        user_invocable: false,
        disable_model_invocation: true,
        agents: Some(vec![]),
        owns: vec!["*.{js,ts}".into()],
        aliases: vec!["p".into()],
        scope: RoleScope {
            extensions: vec![".py".into(), ".rs".into()],
            require_dependencies: vec!["torch".into()],
        },
        handoffs: vec![Handoff {
            label: "Go".into(),
            agent: "coder".into(),
            prompt: "Build it".into(),
            send: true,
        }],
        ..role("")
    };
    assert_eq!(read, expected);
    assert_eq!(role("agents: ['*']\ninfer: false\ndisable-model-invocation: false"), role(""));
}

#[test]
fn a_replacement_inherits_aliases_and_scope() {
    let built_ins = Catalog::load(&Project::new().places);
    let replaced = |front: &str| {
        let add = |project: Project, role: &Role| {
            project
                .with(&format!("repo/.claude/agents/{}.md", role.name), format!("---\n{front}\n---\nMine."))
        };
        let project = built_ins.roles().fold(Project::new(), add);
        Catalog::load(&project.places).roles().cloned().collect::<Vec<_>>()
    };
    for (mine, built_in) in replaced("").iter().zip(built_ins.roles()) {
        assert_eq!(
            (&*mine.instructions, &mine.aliases, &mine.scope),
            ("Mine.", &built_in.aliases, &built_in.scope)
        );
    }
    assert!(
        replaced("aliases: []\nscope: {}")
            .iter()
            .all(|role| role.aliases.is_empty() && role.scope.is_empty())
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_description_hides_a_limit(
        description in r#"(<example>|</example>|user: |Context: |\n|\n  |["'\[{|>#*&!\\]|: |- x|é|word ){0,12}"#,
    ) {
        prop_assert_eq!(role(&format!("description: {description}\ntools: Read, Grep")).access, Access::Read);
    }
}
