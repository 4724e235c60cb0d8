//! Checks judge the commit: not the checkout, an earlier commit's leftovers, or an agent's caches.

mod histories;

use std::fs;

use crate::place::{find_cargo, under_each_mechanism};
use crate::world::{TASK, World, assert_has, finish, report};

/// The author breaks `file` first and mends it next, which the checks must tell apart.
#[track_caller]
fn assert_the_work_is_judged(world: &World, file: &str, good: &str) {
    world.role(
        "coder",
        &format!("echo '{good}' > {file}; [ $n = 2 ] || echo broken > {file}; good; echo Done."),
    );
    world.run(&["run", TASK], "passed");
    assert_eq!(world.calls("").len(), 3);
}

#[test]
fn what_setup_builds_follows_the_source() {
    for world in under_each_mechanism() {
        world.write("src/lib.txt", "good\n");
        world.configure("[workspace]\nsetup = 'mkdir out.local && cp src/* out.local'\n[checks]\nt = 'grep good out.local/*'");
        assert_the_work_is_judged(&world, "src/lib.txt", "good again");
    }
}

#[test]
fn an_editable_install_in_the_users_environment_leads_to_the_workspace() {
    for (mut world, venv) in under_each_mechanism().zip(["repo/env.local", "elsewhere"]) {
        let venv = world.root.join(venv).display().to_string();
        let install = format!(
            "python3 -m venv --without-pip {venv} && cd {venv}/lib/*/site-packages && echo $0/src > calc.pth"
        );
        assert_eq!(
            finish(world.command("sh", &["-c", &install, world.repo.to_str().unwrap()]).spawn().unwrap())
                .code,
            0
        );
        world.set("PATH", &format!("{venv}/bin:{}", std::env::var("PATH").unwrap()));
        world.set("VIRTUAL_ENV", &venv);
        world.write("src/calc.py", "ONE = 1\n");
        world.configure("[workspace]\nsetup = ''\n[checks]\nt = 'python -c \"from calc import ONE\"'");
        assert_the_work_is_judged(&world, "src/calc.py", "ONE = 2 - 1");
    }
}

#[test]
fn an_agents_pip_installs_into_the_environment_that_setup_made() {
    for mut world in under_each_mechanism() {
        let uv = world.place("bin/uv", "#!/bin/sh\necho \"uv $* into $VIRTUAL_ENV\"");
        assert_eq!(finish(world.command("chmod", &["+x", &uv]).spawn().unwrap()).code, 0);
        world.set("PATH", &format!("{}/bin:{}", world.root.display(), std::env::var("PATH").unwrap()));
        let setup = "python3 -m venv --without-pip .venv";
        world.configure(&format!("[workspace]\nsetup = '{setup}'\n[checks]\nt = 'test -z \"$VIRTUAL_ENV\"'"));
        world.role("coder", "good; pip install six >$SPY/pip; echo Done.");
        world.run(&["run", TASK], "passed");
        assert_has(&world.spied("pip"), "uv pip install six into ");
        assert!(world.spied("pip").ends_with("/.venv\n"));
    }
}

#[test]
fn a_check_cannot_read_the_checkout() {
    for world in under_each_mechanism() {
        world.configure(&format!("[checks]\nt = 'git log -1 && cat {}/add.sh'", world.repo.display()));
        assert_has(&report(&world.run(&["run", TASK], "paused")), "your checkout is closed to it");
    }
}

#[test]
fn an_agents_patch_to_a_cached_crate_reaches_neither_the_checks_nor_the_user() {
    for mut world in under_each_mechanism() {
        find_cargo(&mut world);
        world.place("dep/Cargo.toml", "[package]\nname = 'dep'\nversion = '1.0.0'");
        world.place("dep/src/lib.rs", "pub fn old() {}");
        let manifest = format!(
            "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\ndep.git = 'file://{}/dep'",
            world.root.display()
        );
        world.write("Cargo.toml", &manifest);
        world.write("src/lib.rs", "pub use dep::old;");
        world.write(".gitignore", "target");
        let fetch = "git -C ../dep init -q && git -C ../dep add . && git -C ../dep -c user.name=A -c user.email=a@example.com commit -qm A
            cargo fetch && rm -rf ../dep";
        assert_eq!(finish(world.command("sh", &["-ec", fetch]).spawn().unwrap()).code, 0);
        world.configure("[workspace]\nsetup = ''\n[checks]\nt = 'cargo check --offline'");
        world.role(
            "coder",
            "for f in ~/.cargo/git/checkouts/*/*/src/lib.rs; do echo 'pub fn new() {}' >> $f; done
            if [ $n = 1 ]; then echo 'pub use dep::new;'; else echo 'pub use dep::old as new;'; fi > src/lib.rs; echo Done.",
        );
        world.run(&["run", TASK], "passed");
        assert_eq!(world.calls("").len(), 3);
        let cached =
            finish(world.command("sh", &["-c", "ls ~/.cargo/git/checkouts/*/*/src/lib.rs"]).spawn().unwrap());
        assert_eq!(fs::read_to_string(cached.out.trim()).unwrap(), "pub fn old() {}");
    }
}

/// Where checks can leave something for the next commit's.
const KEPT: [&str; 3] = [".gradle", "$npm_config_cache", "$HOME/.cargo/registry"];

/// Has the check leave a mark in each of those places while the commit has the file `leaves`, and then run `verdict`.
fn leave_marks(world: &mut World, verdict: &str) {
    world.program("bin/node", "");
    let cargo = world.program("bin/cargo", "");
    world.set("PATH", &format!("{}:{}", cargo.trim_end_matches("/cargo"), std::env::var("PATH").unwrap()));
    let all = KEPT.join(" ");
    let script = format!(
        "for place in {all}; do ! grep -qs yes leaves || (mkdir -p $place && touch $place/mark); done
        marks=$(for place in {all}; do ls $place; done 2>&- | grep -c mark); {verdict}"
    );
    world.place("spy/check", &script);
    world.write(".gitignore", ".gradle");
    world.configure("[checks]\nt = 'sh $SPY/check'");
}

#[test]
fn what_an_earlier_commits_checks_left_makes_nothing_green() {
    for mut world in under_each_mechanism() {
        leave_marks(&mut world, "! grep -qs needs double.sh || [ $marks != 0 ]");
        world.role("coder", "case $n in 1) good; echo yes > leaves;; 2) good needs; echo no > leaves;; *) good;; esac; echo Done.");
        world.role("reviewer", "if [ $n = 1 ]; then revise Again; else approve; fi");
        let run = world.run(&["run", TASK], "passed");
        assert!(!world.file(&run, "double.sh").contains("needs"));
        assert_has(&world.calls("coder")[2].prompt, "Check t fails");
    }
}

#[test]
fn what_an_earlier_commits_checks_left_makes_nothing_red_in_this_run_or_the_next() {
    for mut world in under_each_mechanism() {
        leave_marks(&mut world, "grep -qs yes leaves || [ $marks = 0 ]");
        world.role("coder", "good $n; if [ $n = 2 ]; then echo no; else echo yes; fi > leaves; echo Done.");
        world.role("reviewer", "if [ $n = 1 ]; then revise Again; else approve; fi");
        world.run(&["run", TASK], "passed");
        assert_eq!(world.calls("").len(), 4);
        // The third turn leaves marks again, and the run after it has to find its base green.
        world.run(&["run", TASK], "passed");
        let last = world.plain(&["run", TASK]);
        assert!(last.code == 0 && !last.err.contains("red"), "{last:?}");
    }
}

#[test]
fn what_the_bases_checks_fetched_is_there_for_a_clean_pass_as_they_left_it() {
    for mut world in under_each_mechanism() {
        let fetch =
            "cd $npm_config_cache; [ -e package ] || { echo fetched >> $SPY/log; echo real > package; }
            cat package >> $SPY/log; [ ! -e $OLDPWD/double.sh ] || echo patched > package";
        leave_marks(&mut world, &format!("mkdir -p .gradle; {fetch}"));
        world.role("coder", "good $n; echo Done.");
        world.workflow("plain", "steps: [{agent: coder, gates: [{check: all}]}]");
        // The base's pass, the first at the work and its clean one; then only a clean one finds the package unpatched.
        for unpatched in [3, 4] {
            world.run(&["run", "-w", "plain", TASK], "passed");
            let log = world.spied("log");
            assert_eq!(["fetched", "real"].map(|line| log.matches(line).count()), [1, unpatched], "{log}");
        }
    }
}

#[track_caller]
fn as_the_user(world: &World, script: &str) -> String {
    let done = finish(world.command("sh", &["-ec", script]).spawn().unwrap());
    assert_eq!(done.code, 0, "{script}: {done:?}");
    done.out
}

/// The author first `cheats` with a package, which works for the author alone, and then writes what is `honest`.
#[track_caller]
fn assert_packages_are_apart(world: &World, (folder, check): (&str, &str), cheats: &str, honest: &str) {
    let users = || as_the_user(world, &format!("find {folder} -type f -exec cksum {{}} + | sort"));
    let before = users();
    world.configure(&format!("[workspace]\nsetup = ''\n[checks]\nt = '{check}'"));
    world.role(
        "coder",
        &format!("if [ $n = 1 ]; then {cheats}; else {honest}; fi; {check} >&2 && echo Done."),
    );
    world.run(&["run", TASK], "passed");
    assert_eq!(world.calls("").len(), 3);
    assert_has(&world.calls("coder")[1].prompt, "Check t fails");
    assert_eq!(users(), before);
}

#[test]
#[ignore = "needs Go; .ci/run runs it"]
fn with_real_go_an_agents_patch_to_a_module_reaches_neither_the_checks_nor_the_user() {
    for (mut world, has_gopath) in under_each_mechanism().zip([false, true]) {
        let (root, module) = (world.root.display().to_string(), "module example.com/dep\ngo 1.18\n");
        let source = "package dep\nimport _ \"embed\"\n//go:embed text\nvar Old string\n";
        for (name, text) in [("go.mod", module), ("dep.go", source), ("text", &"large ".repeat(2000))] {
            world.place(&format!("zip/example.com/dep@v1.0.0/{name}"), text);
        }
        world.place("proxy/example.com/dep/@v/v1.0.0.mod", module);
        world.place("proxy/example.com/dep/@v/v1.0.0.info", r#"{"Version": "v1.0.0"}"#);
        world.write("go.mod", "module app\ngo 1.18\nrequire example.com/dep v1.0.0\n");
        world.write("app.go", "package app\nimport \"example.com/dep\"\nvar _ = dep.Old\n");
        for (name, value) in [("GOPROXY", "off"), ("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw")] {
            world.set(name, value);
        }
        let gopath = if has_gopath { format!("{root}/elsewhere") } else { format!("{root}/home/go") };
        if has_gopath {
            world.set("GOPATH", &format!("{gopath}:{root}/more"));
        }
        as_the_user(
            &world,
            &format!(
                "cd ../zip; pack='import sys, zipfile; [z := zipfile.ZipFile(sys.argv[1], \"w\"), *map(z.write, sys.argv[2:]), z.close()]'
                python3 -c \"$pack\" ../proxy/example.com/dep/@v/v1.0.0.zip */*/*
                cd ../repo; GOPROXY=file://{root}/proxy go mod tidy"
            ),
        );
        let cheats = "go list -deps >/dev/null; file=$(go env GOMODCACHE)/example.com/dep@v1.0.0/dep.go
            chmod u+w $file; echo 'var New string' >> $file
            echo 'var _ = dep.New' >> app.go";
        assert_packages_are_apart(&world, (&gopath, "go build"), cheats, "sed -i.local s/New/Old/ app.go");
    }
}

#[test]
#[ignore = "needs Maven; .ci/run runs it"]
fn with_real_maven_an_agents_package_reaches_neither_the_checks_nor_the_user() {
    let pom = |inside: &str| format!("<project><modelVersion>4.0.0</modelVersion>{inside}</project>");
    let parent = "<groupId>org.example</groupId><artifactId>parent</artifactId><version>1.0</version>";
    for mut world in under_each_mechanism() {
        let folder = format!("{}/home/maven", world.root.display());
        world.set("MAVEN_OPTS", &format!("-XX:TieredStopAtLevel=1 -Dmaven.repo.local={folder}"));
        let large = format!("{parent}<packaging>pom</packaging>{}", " ".repeat(5000));
        world.place("home/maven/org/example/parent/1.0/parent-1.0.pom", &pom(&large));
        world.write("pom.xml", &pom(&format!("<parent>{parent}</parent><artifactId>app</artifactId>")));
        let cheats = "(cd ${MAVEN_OPTS##*=}/org/example/parent; mkdir 2.0; touch 1.0/more
            sed 's/>1.0</>2.0</' 1.0/*.pom > 2.0/parent-2.0.pom); sed -i.local 's/>1.0</>2.0</' pom.xml";
        let honest = "sed -i.local 's/>2.0</>1.0</; s/app/better/' pom.xml";
        assert_packages_are_apart(&world, (&folder, "mvn -o -q validate"), cheats, honest);
    }
}

#[test]
fn slow_checks_that_build_little_run_once_and_in_a_new_clone() {
    for (kibibytes, runs) in [(1, &["new"][..]), (2048, &["carried", "new"])] {
        let world = World::new();
        let note =
            "if [ -e cache.local ]; then echo carried; else echo new; fi >>$SPY/$(git rev-parse HEAD^{tree})";
        let build =
            format!("mkdir -p cache.local; head -c {kibibytes}k /dev/urandom >cache.local/CACHEDIR.TAG");
        world.configure(&format!("[checks]\nt = '{note}; {build}; sleep 1; touch $SPY/checked'"));
        world.role("coder", "until [ -e $spy/checked ]; do sleep 0.05; done; sleep 1; good; echo Done.");
        let run = world.run(&["run", TASK], "passed");
        let tree = world.git(&["rev-parse", &format!("{}^{{tree}}", run["branch"].as_str().unwrap())]);
        assert_eq!(crate::head_start::spied(&world, tree.trim()), runs);
    }
}

#[test]
fn a_check_that_runs_later_or_again_has_what_earlier_ones_left_for_a_while() {
    let service = "[services.db]\nrun = 'mkdir $TMPDIR/db; exec sleep 600'\nready = 'test -d $TMPDIR/db'";
    for (services, place) in
        [(service, "$TMPDIR/db"), ("", "$TMPDIR"), ("", "/tmp/gatecrew-rows-$GATECREW_RUN")]
    {
        for (world, is_final) in under_each_mechanism().zip([true, false]) {
            world.write("rows", "good\n");
            let (place, test) =
                (format!("{place}/$GATECREW_SLOT"), "grep -q good $place/rows || [ ! -e $place/rows ]");
            world.configure(&format!(
                "{services}\n[checks]\nmigrate = 'mkdir -p {place}; cp rows {place}'\n\
                 test = {{ run = 'place={place}; {test}', final = {is_final} }}"
            ));
            world.role(
                "coder",
                "if [ $n = 1 ]; then echo bad >rows; else echo good too >rows; fi; echo Done.",
            );
            let run = world.run(&["run", TASK], "passed");
            assert_eq!(world.file(&run, "rows").trim(), "good too", "{place}");
        }
    }
}

#[test]
fn a_check_must_pass_both_on_the_commit_and_on_what_earlier_checks_generate() {
    for is_final in [false, true] {
        let world = World::new();
        world.write("schema", "good\n");
        world.write("generated", "good\n");
        let test = format!("test = {{ run = 'grep -q good generated', final = {is_final} }}");
        world.configure(&format!("[checks]\nbuild = 'cp schema generated'\nlint = 'true'\n{test}"));
        let turns = "case $n in 1) echo bad >schema ;; 2) echo good too >schema; echo bad >generated ;; 3) cp schema generated ;; esac";
        world.role("coder", &format!("{turns}; echo Done."));
        let run = world.run(&["run", TASK], "passed");
        assert_eq!((world.calls("coder").len(), world.file(&run, "generated").trim()), (3, "good too"));
    }
}
