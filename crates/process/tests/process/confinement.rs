use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use gatecrew_process::Mechanism;

use crate::world;

/// Whether the Landlock version in use is at least `version`.
#[cfg(target_os = "linux")]
fn landlock_since(version: i64) -> bool {
    // SAFETY: with the version flag the call reads no memory.
    let kernel = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1) };
    kernel >= version
        && std::env::var("GATECREW_LANDLOCK_ABI").map_or(true, |cap| cap.parse::<i64>().unwrap() >= version)
}

fn connect(address: &str) -> String {
    format!(
        r#"perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; connect S, pack_sockaddr_un("{address}") or exit 1'"#
    )
}

#[test]
fn the_workspace_takes_every_kind_of_write() {
    for world in world::confined() {
        world.prints(
            "set -e; mkdir a b; echo x >a/f; chmod +x a/f; touch -t 200101010000 a/f; mv a/f b; ln b/f a/g
            ln -s /etc l; touch -h l; cp -p b/f c; perl -e 'truncate \"c\", 0 or die'; rm -r a; echo >/dev/null",
        );
        assert_eq!(fs::read_to_string(world.work().join("b/f")).unwrap(), "x\n");
    }
}

#[test]
fn all_else_can_be_read_and_not_changed() {
    for world in world::confined() {
        let file = world.write("repo/file", "text");
        let before = fs::metadata(&file).unwrap();
        assert_eq!(world.prints("cat $R/repo/file; ln -s $R/repo/file link"), "text");
        for script in [
            "echo >>$R/repo/file",
            "echo >link",
            "touch $R/repo/new",
            "mkdir $R/new",
            "rm -f $R/repo/file",
            "mv $R/repo/file $R/repo/moved",
            "ln $R/repo/file hard",
            "chmod +x $R/repo/file",
            "chmod +x link",
            "cd $R/repo; chmod +x file",
            "touch -t 200101010000 $R/repo/file",
            r#"perl -e 'open F, "link"; chmod 0777, \*F or exit 1'"#,
            r#"perl -e 'truncate "link", 0 or exit 1'"#,
        ] {
            world.refuses(script);
        }
        let after = fs::metadata(&file).unwrap();
        assert_eq!((after.len(), after.permissions()), (4, before.permissions()));
        assert_eq!(after.modified().unwrap(), before.modified().unwrap());
    }
}

#[test]
fn hidden_paths_stay_hidden_around_what_is_opened() {
    for mut world in world::confined() {
        for name in ["state/journal", "state/pool/other/file", "home/.netrc", "dotfiles/ssh/key"] {
            world.write(name, "secret");
        }
        world.write("home/notes", "notes ");
        let (brief, root) = (world.write("state/briefs/1/brief", "brief"), world.root.clone());
        symlink(root.join("dotfiles/ssh"), root.join("home/.ssh")).unwrap();
        world.rules().hidden.extend(["home/.netrc", "home/.ssh", "home/absent"].map(|name| root.join(name)));
        world.rules().readable.extend([brief, root.join("state/absent")]);
        world.rules().writable.push(root.join("absent"));

        let all = "$R/state/journal ../other/file $R/home/.netrc $R/home/.ssh/key $R/dotfiles/ssh/key";
        assert_eq!(world.prints(&format!("cat {all} 2>/dev/null; grep -rs secret $R; true")), "");
        assert_eq!(world.prints("cat $R/home/notes $R/state/briefs/1/brief"), "notes brief");
        world.refuses("echo >$R/state/briefs/1/brief");
        world.refuses("touch ../new");
        assert_eq!(
            world.prints("ls .. ../.. >/dev/null && realpath ."),
            format!("{}\n", world.work().display())
        );
    }
}

#[test]
fn an_opened_path_may_pass_through_a_symlink_in_a_hidden_folder() {
    for mut world in world::confined() {
        let (file, link) = (world.write("disk/temp/file", ""), world.root.join("state/big"));
        symlink(world.root.join("disk"), &link).unwrap();
        world.rules().writable.push(link.join("temp"));
        world.prints("printf new >$R/state/big/temp/file");
        assert_eq!(fs::read_to_string(file).unwrap(), "new");
    }
}

#[test]
fn a_carve_out_can_not_be_changed_replaced_or_moved_away() {
    for mut world in world::confined() {
        let (config, tool) = (world.write("tool/etc/config", "config"), world.root.join("tool"));
        world.write("tool/sessions/old", "");
        world.write("tool/history", "");
        symlink(world.write("dotfiles/hooks", "hooks"), tool.join("hooks")).unwrap();
        world.rules().read_only.extend([config, tool.join("hooks")]);
        world.rules().writable.push(tool);

        world.prints("cd $R/tool; echo >>history && touch sessions/new");
        for script in
            ["echo >etc/config", "rm -f etc/config", "chmod +x etc/config", "mv etc old", "rm hooks"]
        {
            world.refuses(&format!("cd $R/tool; {script}"));
        }
        assert_eq!(world.prints("cat $R/tool/etc/config $R/tool/hooks"), "confighooks");
        match world.mechanism() {
            Mechanism::Landlock => world.refuses("touch $R/tool/new"),
            _ => world.prints("touch $R/tool/new"),
        };
    }
}

#[test]
fn what_lies_in_tmp_can_be_run_and_is_never_changed() {
    for mut world in world::confined() {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let (program, repo, open) = ["program", "repo", "open"].map(|name| folder.path().join(name)).into();
        fs::write(&program, "#!/bin/sh\necho ran").unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(&repo).unwrap();
        fs::create_dir(&open).unwrap();
        world.rules().read_only.push(repo);
        world.rules().writable.push(open.clone());

        let enter = format!("cd {}", folder.path().display());
        assert_eq!(
            world.prints(&format!("{enter}; cp program open/copy; sh program; test -x program")),
            "ran\n"
        );
        world.refuses(&format!("{enter}; touch repo/new"));
        world.prints(&format!("{enter}; touch new; rm -f program; true"));
        assert!(program.exists() && open.join("copy").exists() && !folder.path().join("new").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn shared_memory_and_terminals_work() {
    for world in world::confined() {
        world.prints("file=$(mktemp -p /dev/shm) && chmod 600 $file && rm $file && exec 3<>/dev/ptmx");
    }
}

#[test]
fn only_listed_sockets_and_the_jobs_own_can_be_reached() {
    for mut world in world::confined() {
        let in_tmp = tempfile::tempdir_in("/tmp").unwrap();
        let paths = [world.root.join("closed"), in_tmp.path().join("closed"), world.root.join("listed")];
        let _listeners = paths.each_ref().map(|path| UnixListener::bind(path).unwrap());
        world.rules().writable.push(paths[2].clone());
        world.refuses(&connect(paths[0].to_str().unwrap()));
        world.refuses(&connect(paths[1].to_str().unwrap()));
        world.refuses(&format!("ln -s $R/closed link; {}", connect("link")));
        world.prints(&connect(paths[2].to_str().unwrap()));
        world.prints(
            r#"perl -MIO::Socket::UNIX -e '$server = IO::Socket::UNIX->new(Local => "own", Listen => 1) or die;
            IO::Socket::UNIX->new(Peer => "own") or die'"#,
        );
    }
}

#[test]
fn the_network_is_open() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    for world in world::confined() {
        world.prints(&format!(r#"perl -MIO::Socket::INET -e 'IO::Socket::INET->new("{address}") or die'"#));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn abstract_sockets_are_closed_where_the_kernel_can() {
    use std::os::linux::net::SocketAddrExt;
    let name = format!("gatecrew-test-{}", std::process::id());
    let address = std::os::unix::net::SocketAddr::from_abstract_name(format!("{name:_<107}")).unwrap();
    let _listener = UnixListener::bind_addr(&address).unwrap();
    let script = connect(&format!("\\0{name:_<107}"));
    world::World::new(None).prints(&script);
    for world in world::confined().iter().filter(|_| landlock_since(6)) {
        world.refuses(&script);
    }
}

#[test]
fn signals_stay_inside() {
    let mut bystander = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    for world in world::confined() {
        world.refuses(&format!("kill -0 {}", bystander.id()));
        assert_eq!(world.prints("sleep 600 & kill -9 $!; wait $! 2>/dev/null; echo $?"), "137\n");
    }
    assert!(bystander.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn the_job_has_no_privileges_and_no_view_of_the_engine() {
    for world in world::confined() {
        let status = world.prints("grep -E '^(CapPrm|CapEff|CapAmb|NoNewPrivs)' /proc/self/status | cut -f2");
        assert_eq!(status, format!("{0}\n{0}\n{0}\n1\n", "0".repeat(16)));
        world.refuses(&format!("cat /proc/{}/environ", std::process::id()));
        world.refuses("cat /proc/$PPID/environ");
        world.refuses("umount -l $R/state");
    }
}

/// Runs this module again as older kernels would: with no Landlock, and without each later addition.
#[cfg(target_os = "linux")]
#[test]
fn older_kernels_give_the_same_guarantees() {
    let has_namespaces = gatecrew_process::detect() == Ok(Mechanism::Namespaces);
    for version in ["0", "2", "6"].into_iter().filter(|&version| version != "0" || has_namespaces) {
        let mut tests = world::these_tests("confinement::");
        let output =
            tests.args(["--skip", "older_kernels"]).env("GATECREW_LANDLOCK_ABI", version).output().unwrap();
        assert!(output.status.success(), "version {version}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
