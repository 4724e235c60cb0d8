//! Where a project's packages come from.

use std::collections::BTreeSet;

use crate::detect::{Tree, is_lockfile};
use crate::paths::file_name;

/// A package manager's own word on where it downloads from, so that no registry has to be named here.
pub struct Question {
    pub program: &'static str,
    /// For a shell, in an empty folder. Both the URLs that it prints and the hosts that it contacts are the answer.
    pub script: &'static str,
}

/// Those that fetch a tiny package do so because only the index knows which host has the files.
pub const REGISTRY_QUESTIONS: &[Question] = &[
    Question {
        program: "npm",
        script: "npm config get registry; npm config list | grep ':registry' || true",
    },
    Question { program: "yarn", script: "yarn config get registry" },
    Question {
        program: "pip3",
        script: "pip3 download --no-deps --no-cache-dir --retries 0 --disable-pip-version-check six >&2",
    },
    Question {
        program: "uv",
        script: "uv pip install --no-deps --no-cache --no-python-downloads --target . six >&2",
    },
    Question {
        program: "cargo",
        script: r#"cargo info cfg-if >&2 && cat "${CARGO_HOME:-$HOME/.cargo}"/registry/index/*/config.json |
            grep -o '"dl"[^,]*'"#,
    },
    Question { program: "go", script: r#"go env GOPROXY && echo "https://$(go env GOSUMDB)""# },
    Question { program: "gem", script: "gem sources" },
    Question { program: "composer", script: "composer config --global --list | grep '^.repositories'" },
    Question { program: "dotnet", script: "dotnet nuget list source" },
];

/// The URLs from which the lockfiles and lists of requirements fetch something. Links for people, such as a
/// package's home page or its sponsors, are left out.
pub fn download_urls(tree: &dyn Tree) -> BTreeSet<String> {
    const SCHEMES: [&str; 2] = ["git+", "sparse+"];
    const ENDINGS: [&str; 10] =
        [".tgz", ".tar.gz", ".whl", ".zip", ".git", ".gem", ".conda", ".tar.bz2", "/simple", "/simple/"];
    const KEYS: [&str; 6] = ["remote:", "registry =", "index-url", "-i ", "\"resolved\"", "resolved "];
    let is_list = |path: &str| file_name(path).starts_with("requirements") && path.ends_with(".txt");
    let url = crate::pattern(r#"[a-z+]+://[^\s"'#?,)]+"#);
    let mut urls = BTreeSet::new();
    for path in tree.paths().iter().filter(|path| is_lockfile(path) || is_list(path)) {
        let text = tree.read(path).unwrap_or_default();
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            for found in url.find_iter(line) {
                // A whole lockfile may be one line, so only this entry's own key counts.
                let before = line[..found.start()].rsplit([',', '{']).next().unwrap_or_default();
                let url = found.as_str();
                if SCHEMES.iter().any(|scheme| url.starts_with(scheme))
                    || ENDINGS.iter().any(|ending| url.ends_with(ending))
                    || url.contains("/zipball/")
                    || KEYS.iter().any(|key| before.contains(key))
                {
                    urls.insert(url.to_owned());
                }
            }
        }
    }
    urls
}
