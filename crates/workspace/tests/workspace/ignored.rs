//! New source that an ignore rule catches, and the build output that must not pass for it.

use gatecrew_workspace::{IgnoredFile, Purpose, Repository};

use crate::project::{Project, sh};

const SAVED: &str = "refs/gatecrew/run/coder";

/// `put PATH [TEXT]` writes a file and its folders.
const PUT: &str = r#"put() { mkdir -p "$(dirname "$1")"; printf "${2:-by hand in $1}\n" > "$1"; }"#;

fn project(rules: &str, base: &str) -> Project {
    let project = Project::new();
    project.commit(&format!("{PUT}; printf '%s\\n' {rules} > .gitignore; {base}"));
    project
}

fn reported(project: &Project, work: &str) -> Vec<IgnoredFile> {
    let mut workspace = project.lease(Purpose::Write, "author");
    workspace.begin(SAVED).unwrap();
    sh(workspace.path(), &format!("{PUT}; {work}"));
    workspace.save().unwrap();
    project.repository().ignored_files(SAVED).unwrap()
}

#[track_caller]
fn assert_reports(rules: &str, base: &str, work: &str, expected: &str) {
    let paths: Vec<_> = reported(&project(rules, base), work).into_iter().map(|file| file.path).collect();
    assert_eq!(paths.join(" "), expected, "{work}");
}

#[test]
fn it_is_named_with_its_rule_and_outlives_the_workspace_and_pruning() {
    let project = project("'*.local' lib/", "");
    let file = IgnoredFile { path: "web/lib/api.js".into(), rule: "`lib/` in .gitignore, line 2".into() };
    assert_eq!(reported(&project, "put web/lib/api.js first"), std::slice::from_ref(&file));
    assert_eq!(reported(&project, "true"), [file]);
    assert_eq!(reported(&project, "rm -r web"), []);
    project.pool().gc(|_| true).unwrap();
    let kept = format!("git gc -q --prune=now; git show {}~:web/lib/api.js", Repository::ignored_ref(SAVED));
    assert_eq!(project.sh(&kept), "first");
}

#[test]
fn gc_keeps_what_an_interrupted_author_wrote() {
    let project = project("lib/", "");
    let mut workspace = project.lease(Purpose::Write, "author");
    workspace.begin(SAVED).unwrap();
    sh(workspace.path(), &format!("{PUT}; put src/lib/a.py half"));
    drop(workspace);
    project.pool().gc(|_| true).unwrap();
    assert_eq!(project.sh(&format!("git show {}:src/lib/a.py", Repository::ignored_ref(SAVED))), "half");
}

#[test]
fn a_rule_outside_the_project_is_named_without_its_path() {
    let project = project(
        "",
        "echo a.py > .git/info/exclude; echo b.py > ../mine; git config core.excludesFile $PWD/../mine",
    );
    let rules: Vec<_> = reported(&project, "put a.py; put b.py").into_iter().map(|file| file.rule).collect();
    assert_eq!(
        rules,
        [
            "`a.py` in .git/info/exclude, line 1",
            "`b.py` in the user's own ignore file (core.excludesFile), line 1"
        ]
    );
}

#[test]
fn source_is_found_wherever_a_rule_catches_it() {
    assert_reports("lib/", "", "put lib/a.py; put lib/__init__.py", "lib/__init__.py lib/a.py");
    assert_reports(
        "build/ coverage",
        "",
        "put src/build/a.rs; put src/coverage/b.go",
        "src/build/a.rs src/coverage/b.go",
    );
    assert_reports("config.py", "put setup.py", "put app/config.py", "app/config.py");
    assert_reports("bin/", "", "put bin/cli.js; put bin/help.txt", "bin/cli.js bin/help.txt");
    assert_reports(
        "'*secret*' '!secret_ok.py'",
        "",
        "put src/secrets.py; put secret_ok.py",
        "src/secrets.py",
    );
    assert_reports(
        "lib/",
        "put web/package.json; put web/app/index.ts",
        "put web/lib/index.ts",
        "web/lib/index.ts",
    );
    assert_reports("lib/", "put lib/old.py; git add -f lib", "put lib/new.py", "lib/new.py");
    assert_reports("", "", "put src/new.py; echo 'new.*' >> .gitignore", "src/new.py");
    assert_reports(
        "data/",
        "",
        "put src/data/lands.json; put src/a.js 'load(./data/lands.json)'",
        "src/data/lands.json",
    );
    assert_reports(
        "'*.log'",
        "",
        "put t/fixtures/a.log; put t/b.log; put t/a.py 'a.log b.log'",
        "t/fixtures/a.log",
    );
    assert_reports(
        "lib/",
        "put src/a.ts",
        "put lib/a.js; put web/lib/b.js; put web/lib/.env",
        "web/lib/b.js",
    );
}

#[test]
fn namesakes_data_settings_and_served_pages_are_found() {
    assert_reports("lib/", "put web/src/api.js", "put web/lib/api.js", "web/lib/api.js");
    let typed = "put web/src/lib/index.js; put web/src/lib/types.d.ts";
    assert_reports("lib/", "", typed, "web/src/lib/index.js web/src/lib/types.d.ts");
    assert_reports("data/", "", "put data/lands.json; put a.py 'open(data/lands.json)'", "data/lands.json");
    assert_reports("'*.json'", "", "put app/schema.json; put app/a.py schema.json", "app/schema.json");
    assert_reports("'.*' '!.gitignore'", "", "put .github/workflows/ci.yml", ".github/workflows/ci.yml");
    let site = "put web/public/index.html; put web/public/app.js; put web/a.js 'serve(public)'";
    assert_reports("public/", "", site, "web/public/app.js web/public/index.html");
}

#[test]
fn scripts_pages_and_templates_are_found_in_a_folder_that_a_rule_catches() {
    assert_reports("bin/", "", "put bin/release '#!/bin/sh'", "bin/release");
    let pages = "put docs/build/index.md; put app/views/logs/show.html.erb";
    assert_reports("build/ logs", "", pages, "app/views/logs/show.html.erb docs/build/index.md");

    assert_reports("notes '*.local.md'", "", "put notes/plan.md; put docs/a.local.md", "");
    assert_reports(
        "depcomp bin",
        "",
        "put depcomp '#!/bin/sh'; put bin/rake '#!/bin/sh\n# Generated by a tool'",
        "",
    );
}

#[test]
fn source_among_output_is_found_if_the_work_uses_it() {
    let output = r"put build/a.o 'ELF\0'; put build/b.o 'ELF\0'; put build/probe.c; put build/steps.py";
    assert_reports("build/", "", &format!("{output}; put a.py 'from build import steps'"), "build/steps.py");
    assert_reports("'tmp/*'", "", "put tmp/ship.sh; put Makefile 'sh tmp/ship.sh'", "tmp/ship.sh");
    assert_reports(
        "dist",
        "",
        "put src/dist/normal/mod.rs; put src/a.rs 'use crate::dist::normal;'",
        "src/dist/normal/mod.rs",
    );
    let many = "put vendor/patch.js; mkdir vendor/x; for n in $(seq 400); do echo x > vendor/x/$n.js; done";
    assert_reports("vendor", "", &format!("{many}; put a.js 'require(./vendor/patch)'"), "vendor/patch.js");

    assert_reports("dist", "put src/a.ts", "put dist/a.js; put a.test.js 'require(./dist/a.js)'", "");
    assert_reports("dist", "", "put dist/all.js; put package.json 'main: dist/all.js'", "");
    assert_reports("'build/*'", "", "put build/app/old.py; put a.py 'import app.old'", "");
    assert_reports("build", "", "put build/steps.py; put a.py 'build the steps'", "");
}

#[test]
fn every_other_text_is_kept_without_a_word() {
    let project = project("tmp .notes .env", "");
    assert_eq!(
        reported(&project, r"put tmp/try.py mine; put .notes/a; put .env KEY=x; put tmp/a.o 'ELF\0'"),
        []
    );
    let kept = Repository::ignored_ref(SAVED);
    assert_eq!(
        project.sh(&format!("git ls-tree -r --name-only {kept}; git show {kept}:tmp/try.py")),
        ".notes/a\ntmp/try.py\nmine"
    );
    assert_eq!(reported(&project, "put a.py 'import tmp.try'").len(), 1);
}

#[test]
fn output_and_litter_are_not() {
    let compiled = "put lib/a.js; put lib/esm/b.js; put lib/a.d.ts; put lib/chunk-1.js";
    assert_reports("lib/", "put src/a.ts", &format!("put src/b.ts; {compiled}"), "");
    assert_reports("lib/", "put src/a.js; put package.json 'build: babel'", "put lib/a.js", "");
    assert_reports("'*.js' '*.c'", "put src/a.ts; put src/fast.pyx", "put src/a.js; put src/fast.c", "");
    assert_reports(
        "dist 'build/*' coverage tmp",
        "",
        "put web/dist/a.js; put build/b.c; put coverage/c.js; put tmp/try.py",
        "",
    );
    assert_reports("vendor", "put api/composer.json", "put api/vendor/x/a.php", "");
    assert_reports("version.h", "put Makefile 'src/version.h:'", "put src/version.h", "");
    assert_reports("html", "", "put html/index.html; put html/js/search.js; put html/site.css", "");
    assert_reports("other", "", "git init -q other; put other/a.py", "");
    assert_reports("stage", "put src/a.py same", "put stage/src/a.py same", "");
    assert_reports("'cmake-*'", "", r"put cmake-debug/id.c; put cmake-debug/a.out 'ELF\0'", "");
    assert_reports(
        "_version.py config.h",
        "put config.h.in",
        "put src/_version.py '# file generated by a tool'; put config.h",
        "",
    );
    assert_reports(
        "/src/local.py .idea '*.log'",
        "",
        "put src/local.py; put .idea/a.js; put src/a.log; put b.py a.log",
        "",
    );
    assert_reports("", "", "put made/.gitignore '*'; put made/a.c", "");
    assert_reports("libs", "", "for n in $(seq 400); do mkdir -p libs; echo x > libs/$n.py; done", "");
    assert_reports("lib", "", "put lib/node_modules/a/b.js; put lib/__pycache__/c.py", "");
}

#[test]
fn what_setup_made_or_was_copied_in_is_not() {
    let project = project("lib/ settings.py", "echo mine > settings.py");
    let mut workspace = project.lease(Purpose::Write, "author");
    workspace.copy_in(&["settings.py"]).unwrap();
    sh(workspace.path(), &format!("{PUT}; put lib/a.js"));
    workspace.mark_setup().unwrap();
    workspace.begin(SAVED).unwrap();
    workspace.save().unwrap();
    assert_eq!(project.sh("git for-each-ref --format='%(refname)' refs/gatecrew"), SAVED);
}
