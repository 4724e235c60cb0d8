//! Reads what Claude Code keeps in the macOS Keychain, with the tool that it uses itself. The Keychain trusts that
//! tool with the item, and so asks the user nothing.

use std::fmt::Write;
use std::time::Duration;

use gatecrew_process::Stop;
use ring::digest::{SHA256, digest};
use unicode_normalization::UnicodeNormalization;

use super::User;
use super::helper::Helper;

/// The item whose name has this ending. `folder` is the folder of logins as a variable spells it, if one does.
pub(super) fn read(ending: &str, folder: Option<&str>, user: &User) -> Option<Vec<u8>> {
    let mut service = format!("Claude Code{ending}");
    if let Some(folder) = folder {
        let hash = digest(&SHA256, folder.nfc().collect::<String>().as_bytes());
        service.push('-');
        hash.as_ref()[..4].iter().try_for_each(|byte| write!(service, "{byte:02x}")).ok()?;
    }
    let mut command = vec!["security", "find-generic-password", "-w", "-s", &service];
    command.extend(user.variable("USER").into_iter().flat_map(|account| ["-a", account]));
    let helper = Helper { life: Duration::ZERO, ..Helper::new("Keychain", &command, user) };
    let printed = String::from_utf8(helper.print(user, None, &Stop::new()).ok()?).ok()?;
    let printed = printed.trim();
    // An item with any character beyond ASCII is printed in hexadecimal.
    let byte = |at: usize| u8::from_str_radix(printed.get(at..at + 2)?, 16).ok();
    Some((0..printed.len()).step_by(2).map(byte).collect::<Option<_>>().unwrap_or_else(|| printed.into()))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::Backend;

    #[test]
    fn an_item_is_found_by_its_folder_and_account() {
        let home = tempfile::tempdir().unwrap();
        let script = r#"case "$*" in
            "-w -s Claude Code-credentials -a me") echo '{"a":1}' ;;
            "-w -s Claude Code-credentials-87169a1d -a me") echo 22c3a922 ;;
            *) exit 44 ;;
        esac"#;
        // The shell takes the tool's first argument for the name of its script.
        symlink("/bin/sh", home.path().join("security")).unwrap();
        fs::write(home.path().join("find-generic-password"), script).unwrap();
        let env = [("HOME", home.path()), ("PATH", home.path()), ("USER", "me".as_ref())];
        let env = env.map(|(name, value)| (name.into(), value.into()));
        let user = User::new(&Backend::named("claude", &[]), &env, None).unwrap();
        assert_eq!(read("-credentials", None, &user).unwrap(), br#"{"a":1}"#);
        assert_eq!(read("-credentials", Some("/Users/u/.claude-work"), &user).unwrap(), "\"é\"".as_bytes());
        assert_eq!(read("", None, &user), None);
    }
}
