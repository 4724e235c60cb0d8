use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use gatecrew_process::{Exit, Layers, Mechanism};

use crate::world::{self, World};

fn layered(mut world: World) -> World {
    let cache = world.write("home/.cache/tool/old", "old ").ancestors().nth(2).unwrap().to_owned();
    world.write("home/.toolrc", "settings ");
    world.rules().layered.push(cache);
    next_use(&mut world, "one");
    world
}

fn next_use(world: &mut World, workspace: &str) {
    let layers = Layers::new(world.root.join("state").join(workspace));
    let _ = fs::remove_dir_all(layers.passing());
    world.rules().layers = Some(layers);
}

fn worlds() -> impl Iterator<Item = World> {
    world::confined().into_iter().map(layered)
}

/// A name in `/tmp` that nothing has.
fn free_name(world: &World) -> PathBuf {
    PathBuf::from(format!("/tmp/gatecrew-test{}", world.root.file_name().unwrap().display()))
}

#[test]
fn the_cache_takes_writes_that_only_this_workspace_sees() {
    for mut world in worlds() {
        world.prints("cd ~/.cache; printf 'new ' >>tool/old; mkdir other; printf made >other/f");
        assert_eq!(world.prints("cat ~/.toolrc ~/.cache/tool/old ~/.cache/other/f"), "settings old new made");
        world.refuses("echo >>~/.toolrc");
        world.refuses("touch ~/.new");
        let cache = world.root.join("home/.cache");
        assert_eq!(fs::read_to_string(cache.join("tool/old")).unwrap(), "old ");
        assert!(!cache.join("other").exists());
        next_use(&mut world, "two");
        assert_eq!(world.prints("cat ~/.cache/*/*"), "old ");
    }
}

#[test]
fn a_cache_that_a_variable_moves_is_layered_too() {
    for mut world in worlds() {
        let (file, cache) = (world.write("odd: a,b/tool/old", "old"), world.root.join("odd: a,b"));
        world.rules().layered.push(cache.clone());
        let print = |script| {
            let mut job = world.job(script);
            job.env.push(("XDG_CACHE_HOME".into(), cache.clone().into()));
            world::finish(job)
        };
        assert_eq!(print(r#"printf er >>"$XDG_CACHE_HOME/tool/old""#), (Exit::Code(0), String::new()));
        assert_eq!(print(r#"cat "$XDG_CACHE_HOME/tool/old""#).1, "older");
        assert_eq!(fs::read_to_string(file).unwrap(), "old");
    }
}

#[test]
fn what_is_hidden_or_opened_in_the_cache_stays_so() {
    for mut world in worlds() {
        let (secret, open) =
            (world.write("home/.cache/tool/key", "secret"), world.write("home/.cache/open/f", ""));
        symlink(&secret, world.root.join("home/.cache/tool/link")).unwrap();
        world.write("home/.cache/tool/large", &"x".repeat(2 << 20));
        world.rules().hidden.push(secret);
        world.rules().writable.push(open.parent().unwrap().into());
        assert_eq!(
            world.prints("cd ~/.cache/tool; cat key link 2>/dev/null; wc -c <large").trim(),
            "2097152"
        );
        world.prints("printf shared >~/.cache/open/f");
        assert_eq!(fs::read_to_string(open).unwrap(), "shared");
    }
}

#[test]
fn tmp_takes_every_kind_of_write_for_one_use() {
    for mut world in worlds() {
        let name = free_name(&world);
        world.prints(&format!(
            r#"set -e; t={}; rm "$(mktemp /tmp/a.XXXXXX)"; mkdir -p $t/a; cd $t; echo x >a/f; chmod +x a/f
            ln a/f g; ln -s g h; echo y >>h; mv a $t.b; mv $t.b b; mkfifo p; touch -t 200101010000 g; cd /tmp
            perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => "@ARGV", Listen => 1) or die;
            IO::Socket::UNIX->new(Peer => "@ARGV") or die' $t.sock; rm $t.sock"#,
            name.display()
        ));
        assert_eq!(world.prints(&format!("cat {}/b/f", name.display())), "x\ny\n");
        next_use(&mut world, "two");
        if world.mechanism() != Mechanism::Seatbelt {
            assert!(!name.exists());
            world.refuses(&format!("test -e {}", name.display()));
        }
    }
}

#[test]
fn what_others_have_in_tmp_is_never_changed() {
    for (mut world, is_checkout) in [false, true].into_iter().flat_map(|is| worlds().map(move |it| (it, is)))
    {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        world.rules().read_only.extend(is_checkout.then(|| folder.path().into()));
        let file = folder.path().join("file");
        fs::write(&file, "theirs").unwrap();
        let before = fs::metadata(&file).unwrap();
        world.prints(&format!("mkdir -p {0}; grep -q theirs {0}/file", folder.path().display()));
        world.prints(&format!(
            r#"cd {}; own={}; (echo >file); (echo >>file); (: >new); mkdir new; ln -s a new; chmod +x file; touch file
            ln -s $PWD/file $own; (echo >$own); rm $own; ln file $own; (echo >$own); mv $own file
            perl -e 'truncate "file", 0'; mv file $own; rm -f file; cd; mv $OLDPWD $own.b; rm -rf $OLDPWD; true"#,
            folder.path().display(),
            free_name(&world).display()
        ));
        let after = fs::metadata(&file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "theirs");
        assert_eq!(
            (after.permissions(), after.modified().unwrap()),
            (before.permissions(), before.modified().unwrap())
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn tmp_takes_writes_beside_what_is_protected_in_it() {
    for mut world in worlds() {
        let [checkout, state] = [(); 2].map(|()| tempfile::tempdir_in("/tmp").unwrap());
        fs::write(state.path().join("journal"), "secret").unwrap();
        world.rules().read_only.push(checkout.path().into());
        world.rules().hidden.push(state.path().into());
        world.refuses(&format!("touch {}/new", checkout.path().display()));
        world.refuses(&format!("cat {}/journal", state.path().display()));
        let name = free_name(&world);
        let in_tmp = |script: &str| format!("set -e; t={}; {script}", name.display());
        let script = r#"rm "$(mktemp /tmp/a.XXXXXX)"; rmdir "$(mktemp -d /tmp/a.XXXXXX)"; umask 027
            mkdir -p $t/a; echo x >$t/a/f; echo y >$t.a; echo z >>$t.a; mv $t.a $t.b; ln -s $t.b $t.link
            cat $t.link >>$t/a/f; ls -ld $t $t.b | cut -c1-10; mv $t.b $t/b; rm $t.link
            printf '#!/bin/sh\necho ran' >here; mv here $t.c; chmod +x $t.c; $t.c; rm $t.c
            perl -e 'open(my $f, "+>", undef) or die'"#;
        assert_eq!(
            world.prints(&in_tmp(&format!("export TMPDIR=/tmp; {script}"))),
            "drwxr-x---\n-rw-r-----\nran\n"
        );
        assert_eq!(world.prints(&in_tmp("echo more >>$t/b; cat $t/a/f $t/b")), "x\ny\nz\ny\nz\nmore\n");
        next_use(&mut world, "two");
        assert!(world.mechanism() == Mechanism::Seatbelt || !name.exists());
    }
}
