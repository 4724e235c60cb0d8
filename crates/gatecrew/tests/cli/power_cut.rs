//! A power cut, played by copying a mounted disk's image: the copy has only what had reached the disk.

use crate::world::{TASK, World, finish};

struct Disk<'a>(&'a World);

impl Disk<'_> {
    fn shell(&self, script: &str) {
        let mut command = self.0.command("sh", &["-ec", script]);
        let done = finish(
            command.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").current_dir(&self.0.root).spawn().unwrap(),
        );
        assert_eq!(done.code, 0, "{done:?}");
    }

    fn cut(&self) {
        self.shell("cp image copy; umount -l disk; mv copy image; mount -o loop,commit=600 image disk");
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        let _ = self.0.command("umount", &["-l", "disk"]).current_dir(&self.0.root).output();
    }
}

#[test]
#[ignore = "needs root, to mount a disk"]
fn a_finished_call_and_an_answer_survive_a_power_cut() {
    let mut world = World::new();
    world.workflow("asks", "steps:\n  - agent: coder\n    gates: [check: all, ask: Good?]\n  - ask: Sure?\n");
    let (repo, state) = (world.root.join("disk/repo"), world.root.join("disk/state"));
    let mount = "truncate -s 64M image; mkfs.ext4 -q image; mkdir disk; mount -o loop,commit=600 image disk";
    let made = world
        .command(
            "sh",
            &["-ec", &format!("PATH=$PATH:/usr/sbin; cd ..; {mount}; cp -a repo disk; sync -f disk")],
        )
        .status();
    assert!(made.unwrap().success());
    world.repo = repo;
    world.set("GATECREW_HOME", state.to_str().unwrap());
    let disk = Disk(&world);

    world.run(&["run", TASK, "-w", "asks"], "paused");
    disk.cut();
    assert_eq!(world.run(&["answer", "--approve"], "paused")["calls"], 1);
    disk.cut();
    let run = world.run(&["answer", "--approve"], "passed");
    disk.cut();
    assert_eq!(world.run(&["show"], "passed")["commit"], run["commit"]);
    assert!(world.file(&run, "double.sh").contains("* 2"));
    world.git(&["fsck", "--no-dangling"]);
    // The workspaces have lost most of their files, and must still give a right verdict.
    world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["coder", "coder", "reviewer"]);
}
