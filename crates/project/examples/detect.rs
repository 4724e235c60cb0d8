//! Prints what detection finds at `HEAD` of each git repository that is named, and runs none of it.

use std::process::Command;

use gatecrew_project::{Tree, detect, guides, has_tests};

struct Head {
    repository: String,
    paths: Vec<String>,
}

fn git(repository: &str, arguments: &[&str]) -> String {
    let output = Command::new("git").args(["-C", repository]).args(arguments).output().expect("git starts");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

impl Tree for Head {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        Some(git(&self.repository, &["show", &format!("HEAD:{path}")]))
    }
}

fn main() {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let installed = |program: &str| std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    for repository in std::env::args().skip(1) {
        let listing = git(&repository, &["ls-tree", "-rz", "--name-only", "HEAD"]);
        let head = Head { repository, paths: listing.split_terminator('\0').map(str::to_owned).collect() };
        let detected = detect(&head, installed);
        println!("{}", head.repository);
        for (name, command) in
            detected.setup.map(|setup| ("setup".to_owned(), setup)).iter().chain(&detected.checks)
        {
            println!("  {name}: {command}");
        }
        if has_tests(&head) && !detected.checks.iter().any(|(name, _)| name.starts_with("test")) {
            println!("  no check runs its tests; see {}", guides(&head.paths).join(", "));
        }
    }
}
