use gatecrew_process::{Denial, Layers, Mechanism, Need, Obstacle, Scene, denied};

use crate::world::{self, World};

#[test]
fn real_refusals_name_the_line_that_opens_them() {
    for mut world in world::confined() {
        let (key, root) = (world.write("home/.aws/key", "secret"), world.root.clone());
        world.rules().hidden.push(root.join("home/.aws"));
        let output = world.refuses("cat $R/home/.aws/key; mkdir -p \"$R/home/my cache/v1\"");
        let denials = denied(&output, world.rules());
        let lines: Vec<_> = denials.iter().map(Denial::config_line).collect();
        let expected = [
            format!("[sandbox] readable = [\"{}\"]", key.display()),
            format!("[sandbox] writable = [\"{}/home/my cache\"]", root.display()),
        ];
        assert_eq!(lines, expected, "{output}");
        assert!(denials[1].to_string().contains("create it and set [sandbox] writable"));
    }
}

#[test]
fn the_wording_of_usual_tools_is_understood() {
    let mut world = World::new(Some(Mechanism::Landlock));
    let path = world.root.join("cache");
    for output in [
        "PermissionError: [Errno 13] Permission denied: '@/a'",
        "Error: EROFS: read-only file system, mkdir '@'",
        "go: could not create module cache: mkdir @: permission denied",
        "/bin/sh: 1: cannot create @/a: Read-only file system",
        "error: failed to create directory `@/a`\n\nCaused by:\n  Read-only file system (os error 30)",
        "java.nio.file.AccessDeniedException: @/a\r\njava.nio.file.AccessDeniedException: @/b",
    ] {
        let found = denied(&output.replace('@', path.to_str().unwrap()), world.rules());
        assert_eq!(found, [Denial { path: path.clone(), need: Need::Writable, missing: true }], "{output}");
    }
}

#[test]
fn what_the_sandbox_did_not_cause_is_not_blamed_on_it() {
    let mut world = World::new(Some(Mechanism::Namespaces));
    let root = world.root.to_str().unwrap().to_owned();
    for output in [
        "@/state/pool/work/file: Permission denied",
        "cat: @/absent: No such file or directory",
        "cat: @/state/absent: No such file or directory",
        "compiling @/a\ngit@host: Permission denied (publickey)",
        "mise WARN  failed to ln -sf a @/state-of-mise: Read-only file system (os error 30)",
        "GET https://host/a/b: permission denied",
        "/bin/sh: 1: kill: Operation not permitted",
    ] {
        assert_eq!(denied(&output.replace("@/", &format!("{root}/")), world.rules()), [], "{output}");
    }
}

fn obstacles(world: &World, script: &str) -> Vec<Obstacle> {
    let scene = Scene {
        workspace: &world.work(),
        checkout: &world.root.join("repo"),
        confinement: world.confinement.as_ref(),
        private: &[world.root.join("state")],
        can_copy: &|path| !path.ends_with("tracked.txt"),
    };
    scene.obstacles(&world.refuses(script))
}

#[test]
fn each_obstacle_is_told_from_the_projects_own_failures() {
    for mut world in world::confined() {
        let (file, beside) = (world.write("repo/conf/key.pem", ""), world.write("shared/lib", ""));
        world.write("repo/tracked.txt", "");
        world.write("state/journal", "");
        let (link, layers) =
            (world.root.join("state/pool/shared"), Layers::new(world.root.join("state/layers")));
        std::os::unix::fs::symlink(beside.parent().unwrap(), &link).unwrap();
        world.rules().readable.push(link.parent().unwrap().into());
        world.rules().layers = Some(layers);

        assert_eq!(obstacles(&world, "echo >$R/repo/conf/key.pem"), [Obstacle::Checkout { path: file }]);
        let closed = Denial { path: beside, need: Need::Writable, missing: false };
        assert_eq!(obstacles(&world, "echo >../shared/lib"), [Obstacle::Closed(closed)]);
        let missing = obstacles(&world, "cat ./conf/key.pem $PWD/conf/key.pem");
        assert_eq!(missing, [Obstacle::NotCopied { path: "conf/key.pem".into() }]);
        assert!(missing[0].cure().ends_with(r#"[workspace] copy = ["conf/key.pem"]"#));
        assert_eq!(obstacles(&world, "cat tracked.txt absent.txt $R/state/journal"), []);
        if world.mechanism() != Mechanism::Namespaces {
            let theirs = tempfile::tempdir_in("/tmp").unwrap();
            let found = obstacles(&world, &format!("touch {}/new", theirs.path().display()));
            assert_eq!(found, [Obstacle::TempTaken { path: theirs.path().canonicalize().unwrap() }]);
        }
        if world.mechanism() == Mechanism::Landlock {
            let checkout = tempfile::tempdir_in("/tmp").unwrap();
            world.rules().read_only.push(checkout.path().into());
            assert_eq!(obstacles(&world, "mkfifo $(mktemp -u /tmp/a.XXXXXX)"), [Obstacle::TempClosed]);
        }
    }
}
