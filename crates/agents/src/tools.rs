//! What a role's `tools` grant, whichever vendor's names they use.

use crate::{Access, Request};

/// Reading is always granted, and editing follows the call's access.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ability {
    Edit,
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

/// `git diff`, of `Bash(git diff *)` or `Bash(git diff:*)`.
fn command_start(rule: &str) -> Option<&str> {
    let pattern = rule.split_once('(')?.1.strip_suffix(')')?;
    Some(pattern.split('*').next()?.trim_matches([' ', ':'])).filter(|start| !start.is_empty())
}

impl Request {
    pub(crate) fn grants(&self, ability: Ability) -> bool {
        if ability == Ability::Edit {
            return self.access == Access::Write;
        }
        let has = |tool: &String| abilities(tool).contains(&ability);
        let is_whole = |tool: &&String| tool.split_once('(').is_none_or(|(_, pattern)| pattern == "*)");
        !self.denied_tools.iter().filter(is_whole).any(has)
            && self.tools.as_ref().is_none_or(|tools| tools.iter().any(has))
    }

    /// A program's names for the tools that the role doesn't have.
    pub(crate) fn withheld<'a>(&self, tools: &[(Ability, &[&'a str])]) -> Vec<&'a str> {
        tools
            .iter()
            .filter(|(ability, _)| !self.grants(*ability))
            .flat_map(|(_, names)| *names)
            .copied()
            .collect()
    }

    /// How the role's commands must start, if it doesn't have them all.
    pub(crate) fn allowed_commands(&self) -> Option<Vec<&str>> {
        self.shell_rules()?.into_iter().map(command_start).collect()
    }

    /// How the role's commands must not start.
    pub(crate) fn denied_commands(&self) -> impl Iterator<Item = &str> {
        let shells = self.denied_tools.iter().filter(|tool| abilities(tool) == [Ability::Shell]);
        shells.filter_map(|rule| command_start(rule))
    }

    /// Whether each command of a shell line is one that the role may run.
    pub(crate) fn may_run(&self, line: &str) -> bool {
        let allowed = self.allowed_commands();
        let may_run = |command: &str| {
            !self.denied_commands().any(|start| command.starts_with(start))
                && allowed.as_ref().is_none_or(|starts| starts.iter().any(|start| command.starts_with(start)))
        };
        let line = line.replace(">&", ">");
        let commands = line.trim().split([';', '&', '|', '\n', '`', '(']).map(str::trim);
        self.grants(Ability::Shell)
            && (allowed.is_none() || !line.trim().is_empty())
            && commands.filter(|command| !command.is_empty()).all(may_run)
    }

    /// The rules such as `Bash(git diff *)`, if the role has the shell only through them.
    pub(crate) fn shell_rules(&self) -> Option<Vec<&str>> {
        let shells = self.tools.as_ref()?.iter().filter(|tool| abilities(tool).contains(&Ability::Shell));
        shells.map(|tool| tool.starts_with("Bash(").then_some(tool.as_str())).collect()
    }
}
