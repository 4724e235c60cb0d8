//! Writes rules as a Seatbelt profile. Paths travel as parameters, so none is ever parsed as profile text.

use std::ffi::OsString;
use std::path::Path;

use crate::rules::{Access, Rules};

/// Of two rules that match, the later wins.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|u?random|tty|ptmx|ttys[0-9]+|dtracehelper|fd/[0-9]+)$"))
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(deny appleevent-send lsopen job-creation)
(deny network-outbound (remote unix-socket (path-regex #"^/")))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
"#;

/// It also closes the services that would look up a name or fetch a URL for the job.
const LOOPBACK_ONLY: &str = r#"(deny network-outbound (remote ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))
(deny network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.nsurlsessiond"))
"#;

/// The words that go before the job's command. With `closed_ports`, it reaches only the other ports of loopback.
pub(super) fn command(rules: &Rules, closed_ports: Option<&[u16]>) -> Vec<OsString> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut parameter = |path: &Path| {
        let name = format!("P{}", words.len() / 2);
        let mut definition = OsString::from(format!("{name}="));
        definition.push(path);
        words.extend(["-D".into(), definition]);
        format!("(param \"{name}\")")
    };
    let verb = |allowed| if allowed { "allow" } else { "deny" };
    let mut profile = String::from(BASE);
    for (path, &access) in &rules.changes {
        let tree = format!("(subpath {})", parameter(path));
        let (read, write) =
            (verb(access != Access::Hidden), verb(matches!(access, Access::Write | Access::Scratch)));
        // Metadata stays readable, so that paths through a hidden folder resolve.
        profile += &format!("({read} file-read-data {tree})\n({write} file-write* {tree})\n");
        profile += &format!("({write} network-outbound (remote unix-socket {tree}))\n");
        if access != Access::Hidden {
            for folder in path.ancestors().filter(|folder| rules.access(folder) == Access::Hidden) {
                profile += &format!("(allow file-read-data (literal {}))\n", parameter(folder));
            }
        }
    }
    for folder in rules.pinned() {
        profile += &format!("(deny file-write-unlink (literal {}))\n", parameter(folder));
    }
    if let Some(ports) = closed_ports {
        profile += LOOPBACK_ONLY;
        profile.extend(
            ports.iter().map(|port| format!("(deny network-outbound (remote ip \"localhost:{port}\"))\n")),
        );
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deeper_rules_come_later_and_paths_stay_out_of_the_profile() {
        let lists = [vec!["/s/w\")".into()], vec!["/s/w\")/a/b".into()], vec!["/s".into()], vec![]];
        let words = command(&Rules::from_lists(&lists, &[]), None);
        let words: Vec<_> = words.iter().map(|word| word.to_str().unwrap()).collect();
        let (definitions, ["-p", profile, "--"]) = words.split_at(words.len() - 3) else {
            panic!("{words:?}")
        };
        assert_eq!(
            definitions.join(" "),
            r#"/usr/bin/sandbox-exec -D P0=/s -D P1=/s/w") -D P2=/s -D P3=/s/w")/a/b -D P4=/s -D P5=/s/w")/a"#
        );
        let expected = r#"(deny file-read-data (subpath (param "P0")))
(deny file-write* (subpath (param "P0")))
(deny network-outbound (remote unix-socket (subpath (param "P0"))))
(allow file-read-data (subpath (param "P1")))
(allow file-write* (subpath (param "P1")))
(allow network-outbound (remote unix-socket (subpath (param "P1"))))
(allow file-read-data (literal (param "P2")))
(allow file-read-data (subpath (param "P3")))
(deny file-write* (subpath (param "P3")))
(deny network-outbound (remote unix-socket (subpath (param "P3"))))
(allow file-read-data (literal (param "P4")))
(deny file-write-unlink (literal (param "P5")))
"#;
        assert_eq!(profile.strip_prefix(BASE), Some(expected));
    }

    #[test]
    fn a_limited_network_is_loopback_without_its_ways_out() {
        let words = command(&Rules::default(), Some(&[3128]));
        let closed = "(deny network-outbound (remote ip \"localhost:3128\"))\n";
        assert_eq!(words[2], *[BASE, LOOPBACK_ONLY, closed].concat());
    }
}
