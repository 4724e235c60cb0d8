//! What a role's `tools` grant, whichever vendor's names they use.

use crate::Request;

/// Reading is always granted, and editing follows the call's access.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ability {
    Shell,
    Fetch,
    Search,
}

fn abilities(tool: &str) -> &'static [Ability] {
    // `Bash(git *)` narrows a tool, and `execute/runInTerminal` names one in a group.
    match tool.split(['(', '/']).next().unwrap_or_default().trim().to_lowercase().replace('_', "").as_str() {
        "*" => &[Ability::Shell, Ability::Fetch, Ability::Search],
        "bash" | "shell" | "execute" | "powershell" | "terminal" | "runshellcommand" | "runcommands"
        | "runinterminal" | "runtasks" | "runtests" => &[Ability::Shell],
        "web" => &[Ability::Fetch, Ability::Search],
        "webfetch" | "fetch" => &[Ability::Fetch],
        "websearch" | "googlewebsearch" => &[Ability::Search],
        _ => &[],
    }
}

impl Request {
    pub(crate) fn grants(&self, ability: Ability) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|tool| abilities(tool).contains(&ability)))
    }

    /// The rules such as `Bash(git diff *)`, if the role has the shell only through them.
    pub(crate) fn shell_rules(&self) -> Option<Vec<&str>> {
        let shells = self.tools.as_ref()?.iter().filter(|tool| abilities(tool).contains(&Ability::Shell));
        shells.map(|tool| tool.starts_with("Bash(").then_some(tool.as_str())).collect()
    }
}
