use gatecrew_process::{Denial, Mechanism, Need, denied};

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
        "GET https://host/a/b: permission denied",
        "/bin/sh: 1: kill: Operation not permitted",
    ] {
        assert_eq!(denied(&output.replace("@/", &format!("{root}/")), world.rules()), [], "{output}");
    }
}
