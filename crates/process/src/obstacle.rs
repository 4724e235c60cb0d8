//! The ways in which the sandbox or the workspace, and not the project, can make a command fail.
//!
//! Each is found from a line of the output, and counts only if the file system bears it out.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use gatecrew_network::Host;
use serde::{Deserialize, Serialize};

use crate::denial::{LONGEST_LINE, MOST_DENIALS, MOST_LINES, denied_from, is_warning};
use crate::layers::TEMP;
use crate::{Confinement, Denial, Need};

const ABSENT: [&str; 9] = [
    "no such file",
    "enoent",
    "not found",
    "notfound",
    "cannot find",
    "can't find",
    "could not find",
    "cannot open",
    "does not exist",
];

/// What sudo, bubblewrap, `unshare` and `sandbox-exec` say inside a sandbox.
const UNPRIVILEGED: [&str; 6] = [
    "\"no new privileges\" flag is set",
    "bwrap: failed to make / slave",
    "bwrap: setting up uid map",
    "unshare: cannot change root filesystem propagation",
    "unshare: write failed /proc/self/uid_map",
    "sandbox_apply: operation not permitted",
];

/// What programs say when a name can't be looked up, or a connection or a proxy's tunnel is refused.
const OFFLINE: [&str; 12] = [
    "unreachable",
    "enetunreach",
    "enotfound",
    "getaddrinfo",
    "could not resolve",
    "couldn't resolve",
    "name or service not known",
    "no such host",
    "unknownhost",
    "dns error",
    "fetch failed",
    "tunnel",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    /// The sandbox closes a path that the config can open.
    Closed(Denial),
    /// The command names a path in the user's checkout, where it should name the workspace's.
    Checkout { path: PathBuf },
    /// An entry of `/tmp` that the command wants is somebody else's.
    TempTaken { path: PathBuf },
    /// An entry can't be made in `/tmp`.
    TempClosed,
    /// The checkout has this file, by its path from the root, and git doesn't track it.
    NotCopied { path: PathBuf },
    /// The command wants to become root or to start a sandbox of its own.
    Privileges,
    /// The command starts a program that this machine lacks.
    NotInstalled { program: String },
    /// The sandbox has kept the command from this host.
    Host { host: String },
    /// The command wants `io_uring`, whose connections the sandbox can't see.
    Uring,
    /// The command names a variable that it didn't get, because that looks secret.
    Withheld { variable: String },
}

impl Obstacle {
    pub fn refused(host: &Host) -> Self {
        Self::Host { host: crate::redact(&host.to_string()) }
    }

    pub fn cause(&self) -> String {
        match self {
            Self::Closed(Denial { path, .. }) => format!("the sandbox closes {path:?}"),
            Self::Checkout { path } => {
                format!("the command uses {path:?}, and your checkout is closed to it")
            }
            Self::TempTaken { path } => {
                format!("{path:?} belongs to another program, so the sandbox closes it")
            }
            Self::TempClosed => {
                format!("the sandbox can't open {TEMP}, because of what lies or is mounted in it")
            }
            Self::NotCopied { path } => {
                format!("{path:?} is in your checkout but not in git, so no workspace has it")
            }
            Self::Privileges => "a confined command can't use sudo or start a sandbox of its own".into(),
            Self::NotInstalled { program } => format!("the program {program:?} was not found"),
            Self::Host { host } => format!("the sandbox refused the host {host}"),
            Self::Withheld { variable } => format!("{variable} looks secret, so it is withheld"),
            Self::Uring => "the sandbox refuses io_uring while it limits the network".into(),
        }
    }

    /// What the user can do about it, as an order.
    pub fn cure(&self) -> String {
        let opening =
            |path: &Path| Denial { path: path.into(), need: Need::Writable, missing: false }.config_line();
        match self {
            Self::Closed(denial) => {
                let first = if denial.missing { "create it and " } else { "" };
                format!("to open it, {first}set {}", denial.config_line())
            }
            Self::Checkout { .. } => {
                "name it by a path from the project's root, or list it under [sandbox] readable if it is only read".into()
            }
            Self::TempTaken { path } => format!("remove it, or set {}", opening(path)),
            Self::TempClosed => format!(
                "move the checkout and GATECREW_HOME out of {TEMP}, or if they aren't there, set {}",
                opening(Path::new(TEMP))
            ),
            Self::NotCopied { path } => {
                let path = toml::Value::from(&*path.to_string_lossy());
                format!("have `setup` make it, or set [workspace] copy = [{path}]")
            }
            Self::Privileges => "do that part before the run, or use --no-sandbox".into(),
            Self::NotInstalled { .. } => "install it, or put it on PATH".into(),
            Self::Host { host } => format!("to allow it, set [sandbox] network = [{host:?}]"),
            Self::Withheld { variable } => format!("to pass it, set [sandbox] env = [{variable:?}]"),
            Self::Uring => r#"to open the whole network, set [sandbox] network = ["*"]"#.into(),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause(), self.cure())
    }
}

/// Where a command failed.
pub struct Scene<'a> {
    pub workspace: &'a Path,
    pub checkout: &'a Path,
    pub confinement: Option<&'a Confinement>,
    /// Folders that nobody should be told to open.
    pub private: &'a [PathBuf],
    /// Whether a file of the checkout, by its path from the root, is one that `workspace.copy` could bring.
    pub can_copy: &'a dyn Fn(&Path) -> bool,
}

impl Scene<'_> {
    pub fn obstacles(&self, output: &str) -> Vec<Obstacle> {
        let denials = self.confinement.map(|confinement| denied_from(self.workspace, output, confinement));
        let mut found: Vec<_> =
            denials.into_iter().flatten().filter_map(|denial| self.explain(denial)).collect();
        let lines = output.lines().filter(|line| line.len() <= LONGEST_LINE);
        let telling = lines.filter_map(|line| {
            let lower = line.to_ascii_lowercase();
            let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
            if says(&UNPRIVILEGED) {
                return Some(self.confinement.map(|_| Obstacle::Privileges));
            }
            (says(&ABSENT) && !is_warning(line)).then(|| self.not_copied(line))
        });
        found.extend(telling.take(MOST_LINES).flatten().take(MOST_DENIALS));
        found.extend(self.in_network(output).into_iter().flatten().take(MOST_DENIALS));
        let mut once = Vec::new();
        for obstacle in found {
            if !once.contains(&obstacle) {
                once.push(obstacle);
            }
        }
        once
    }

    fn in_network(&self, output: &str) -> Option<Vec<Obstacle>> {
        let (network, output) = (self.confinement?.network.as_ref()?, output.to_ascii_lowercase());
        let is_offline = OFFLINE.iter().any(|phrase| output.contains(phrase));
        let refused = network.refused().into_iter().filter(|host| is_offline || output.contains(host.name()));
        let lacks_uring = |line: &str| {
            ["io_uring", "io-uring"].iter().any(|name| line.contains(name))
                && ["not implemented", "enosys"].iter().any(|words| line.contains(words))
        };
        let uring = output.lines().any(lacks_uring).then_some(Obstacle::Uring);
        Some(refused.map(|host| Obstacle::refused(&host)).chain(uring).collect())
    }

    fn explain(&self, denial: Denial) -> Option<Obstacle> {
        let in_temp = Path::new(TEMP).canonicalize().is_ok_and(|temp| denial.path.parent() == Some(&temp));
        Some(match denial {
            Denial { path, .. } if self.private.iter().any(|folder| path.starts_with(folder)) => return None,
            Denial { path, .. } if path.starts_with(self.checkout) => Obstacle::Checkout { path },
            Denial { missing: true, .. } if in_temp => Obstacle::TempClosed,
            Denial { path, need: Need::Writable, .. } if in_temp => Obstacle::TempTaken { path },
            denial => Obstacle::Closed(denial),
        })
    }

    fn not_copied(&self, line: &str) -> Option<Obstacle> {
        let words = line.split(|c: char| c.is_whitespace() || "'\"`‘’():,;=".contains(c));
        let mut paths = words.filter(|word| word.contains(['.', '/'])).filter_map(|word| {
            let path = Path::new(word.trim_end_matches('.'));
            let path: PathBuf = path.strip_prefix(self.workspace).unwrap_or(path).components().collect();
            let path = path.strip_prefix(".").unwrap_or(&path).to_owned();
            path.components().all(|part| matches!(part, Component::Normal(_))).then_some(path)
        });
        let path = paths.find(|path| {
            self.checkout.join(path).is_file()
                && self.workspace.join(path).symlink_metadata().is_err()
                && (self.can_copy)(path)
        })?;
        Some(Obstacle::NotCopied { path })
    }
}
