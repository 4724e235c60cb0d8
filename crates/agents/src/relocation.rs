//! Has the hooks and MCP servers that were written for the user's checkout work where a call is.
//!
//! Nobody can tell from a command which files it will run or read. So a judge's hooks, and its servers that may be the
//! project's code, start in a copy of the base, where no author has been.

use std::io;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::furnishing::read_settings;
use crate::request::variable;
use crate::state::replace;
use crate::{Request, Server, Source};

/// What the programs call the project's folder in a command.
const PROJECT_VARIABLES: [&str; 4] =
    ["CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR", "GEMINI_PROJECT_DIR", "workspaceFolder"];

/// The files of a program's own folder that may have hooks.
const WITH_HOOKS: [&str; 3] = ["settings.json", "config.toml", "hooks.json"];

impl Request {
    /// Moves the hooks and servers of its equipment. Call it once, when the environment is complete.
    pub fn relocate(&mut self) {
        let mut equipment = self.equipment.clone();
        for (path, values) in &mut equipment.settings {
            if self.move_hooks_in(values) {
                // The workspace's copy has them as they were.
                equipment.unvetted.push(path.into());
            }
        }
        self.move_hooks(&mut equipment.hooks);
        equipment.servers.iter_mut().for_each(|server| self.move_server(server));
        self.equipment = equipment;
    }

    /// Moves the user's own hooks, in the folder that stands in for theirs.
    pub(crate) fn relocate_users_hooks(&self, stand_in: &Path) -> io::Result<()> {
        for file in WITH_HOOKS.map(|name| stand_in.join(name)) {
            let mut values = read_settings(&file);
            if self.move_hooks_in(&mut values) {
                let text = match file.extension().is_some_and(|end| end == "toml") {
                    true => toml::to_string(&values).map_err(io::Error::other)?,
                    false => values.to_string(),
                };
                replace(&file, text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Moves the hooks among a file's values. True if that changes any.
    pub(crate) fn move_hooks_in(&self, file: &mut Value) -> bool {
        file.get_mut("hooks").is_some_and(|hooks| {
            let before = hooks.clone();
            self.move_hooks(hooks);
            *hooks != before
        })
    }

    fn move_hooks(&self, hooks: &mut Value) {
        let Some(key) = ["command", "bash"].into_iter().find(|key| hooks[key].is_string()) else {
            return inner(hooks).into_iter().for_each(|hooks| self.move_hooks(hooks));
        };
        let base = self.equipment.base.as_deref();
        self.move_paths(hooks, base);
        match base {
            Some(base) if hooks["args"].is_array() => self.start_in(base, hooks),
            Some(base) => {
                let command = hooks[key].as_str().unwrap_or_default();
                hooks[key] = format!("{}{command}", self.way_into(base, hooks)).into();
            }
            None => {}
        }
    }

    fn move_server(&self, server: &mut Server) {
        let words = server.command();
        let names_a_file = |word: &&str| {
            let file = self.cwd.join(self.moved(word, Some(&self.cwd)));
            file.starts_with(&self.cwd) && file.is_file()
        };
        let is_projects = server.source != Source::User || words.iter().any(names_a_file);
        if words.is_empty() || server.source == Source::Program {
            return;
        }
        let (before, base) =
            (server.definition.clone(), self.equipment.base.as_deref().filter(|_| is_projects));
        self.move_paths(&mut server.definition, base);
        each_text(&mut server.definition, &|word| {
            let is_borrowed = word.contains('/') && self.is_borrowed(word, base.unwrap_or(&self.cwd));
            if is_borrowed {
                self.equipment.checkout.join(word).display().to_string()
            } else {
                word.to_owned()
            }
        });
        base.inspect(|base| self.start_in(base, &mut server.definition));
        if server.definition != before && server.source == Source::User {
            // Its program would find it as it was.
            server.source = Source::Checkout;
        }
    }

    /// Whether the checkout's file at `path` is open to the call, and `folder` lacks its own.
    fn is_borrowed(&self, path: &str, folder: &Path) -> bool {
        let users = self.equipment.checkout.join(path);
        self.equipment.borrowed.iter().any(|open| users.starts_with(open)) && !folder.join(path).exists()
    }

    fn move_paths(&self, definition: &mut Value, base: Option<&Path>) {
        each_text(definition, &|text| self.moved(text, base));
    }

    /// `text` with each path into the checkout leading into the workspace. If there is a `base`, they lead there, and so
    /// do the variables for the project's folder.
    pub(crate) fn moved(&self, text: &str, base: Option<&Path>) -> String {
        let checkout = &self.equipment.checkout;
        if checkout.parent().is_none() {
            return text.to_owned();
        }
        let mut roots = vec![checkout.display().to_string()];
        let home = variable(&self.env, "HOME").and_then(|home| Path::new(home).canonicalize().ok());
        if let Some(below) =
            home.and_then(|home| checkout.strip_prefix(home).ok()).filter(|it| it.parent().is_some())
        {
            roots.extend(["~", "$HOME", "${HOME}"].map(|home| format!("{home}/{}", below.display())));
        }
        let names = PROJECT_VARIABLES.iter().filter(|_| base.is_some());
        roots.extend(names.flat_map(|name| [format!("${name}"), format!("${{{name}}}")]));
        roots.retain(|root| text.contains(root));
        if roots.is_empty() {
            return text.to_owned();
        }
        let roots = Vec::from_iter(roots.iter().map(|root| regex::escape(root))).join("|");
        let mention = Regex::new(&format!(r"(^|[^\w./-])(?:{roots})([\w./@+-]*)")).expect("a valid pattern");
        let folder = base.unwrap_or(&self.cwd);
        let moved = |found: &Captures| match &found[2] {
            rest if rest.is_empty() || rest.starts_with('/') => {
                let is_borrowed = self.is_borrowed(rest.trim_start_matches('/'), folder);
                format!("{}{}{rest}", &found[1], if is_borrowed { checkout } else { folder }.display())
            }
            _ => found[0].to_owned(),
        };
        mention.replace_all(text, moved).into_owned()
    }

    /// Shell commands that go to the same place in `base`, and take along the variables that lead to the workspace.
    fn way_into(&self, base: &Path, definition: &Value) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let (workspace, there) = (self.cwd.to_string_lossy(), base.to_string_lossy());
        let is_own = |name: &str| ["env", "environment"].iter().any(|key| !definition[key][name].is_null());
        let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let variables = self.env.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        let leading = variables
            .filter(|(name, value)| {
                value.contains(&*workspace) && *name != "PWD" && is_plain(name) && !is_own(name)
            })
            .map(|(name, value)| (name, value.replace(&*workspace, &there)));
        let all = leading.chain(PROJECT_VARIABLES[..3].iter().map(|name| (*name, there.to_string())));
        let exports = Vec::from_iter(all.map(|(name, value)| format!("{name}={}", quoted(&value))));
        let folder: PathBuf =
            base.join(definition["cwd"].as_str().unwrap_or_default()).components().collect();
        format!("cd {} || exit 1; export {}; ", quoted(&folder.to_string_lossy()), exports.join(" "))
    }

    /// For a definition with a program and its arguments.
    fn start_in(&self, base: &Path, definition: &mut Value) {
        let script = format!("{}exec \"$@\"", self.way_into(base, definition));
        let own = Server::new("", definition.clone(), "", Source::Role);
        let words = [&["/bin/sh", "-c", &script, "sh"][..], &own.command()].concat();
        if definition["command"].is_array() {
            definition["command"] = json!(words);
        } else {
            (definition["command"], definition["args"]) = (json!(words[0]), json!(words[1..]));
        }
    }
}

fn inner(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(pairs) => pairs.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

fn each_text(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        _ => inner(value).into_iter().for_each(|value| each_text(value, change)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(base: Option<&str>) -> Request {
        let mut request = Request::new("", "/w".into(), "/t".into(), "/s".into());
        (request.equipment.checkout, request.equipment.base) = ("/code/app".into(), base.map(Into::into));
        request
    }

    #[test]
    fn only_paths_into_the_checkout_move() {
        let moved = request(None)
            .moved("/code/app/a --in=/code/app /code/app2/a /old/code/app $CLAUDE_PROJECT_DIR", None);
        assert_eq!(moved, "/w/a --in=/w /code/app2/a /old/code/app $CLAUDE_PROJECT_DIR");
    }

    #[test]
    fn a_judges_servers_start_in_the_base_unless_they_are_the_users_own_programs() {
        let mut request = request(Some("/b"));
        let server =
            |source| Server::new("zoo", json!({"command": "zoo", "args": ["/code/app"]}), "", source);
        request.equipment.servers = vec![server(Source::Project), server(Source::User)];
        request.relocate();
        let [projects, users] = &request.equipment.servers[..] else { panic!() };
        assert!(
            projects.command()[2].starts_with("cd '/b' ") && projects.command().ends_with(&["zoo", "/b"])
        );
        assert_eq!(users.command(), ["zoo", "/w"]);
    }
}
