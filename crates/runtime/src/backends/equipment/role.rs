//! What one role gets on one backend.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gatecrew_agents::{Asked, Backend, Equipment, Server, Source};
use gatecrew_plan::{Document, Plugin, Role, RolePlugin};
use gatecrew_process::policy::Variables;
use serde_json::{Value, json};

use super::files::{globs, read_file};
use super::notes::Withheld;
use super::settings::Settings;
use super::{Belongings, IsHidden};

pub(crate) struct Given {
    /// Without what depends on the workspace, or has to be read for it.
    pub equipment: Equipment,
    /// The text of the skills that the role lists.
    pub skills: Vec<String>,
    pub withheld: Withheld,
}

fn document(path: &Path) -> Value {
    let document = read_file(path).and_then(|bytes| Document::parse(&path.to_string_lossy(), &bytes).ok());
    document.unwrap_or_default().values
}

/// Under the names that its program gives them, and under their own for the roles that name them so.
fn servers_of(plugin: &Plugin) -> Vec<Server> {
    let named = plugin.manifest["mcpServers"].as_str().unwrap_or(".mcp.json");
    let file = document(&plugin.root.join(named));
    // The file may be the table itself.
    let files = [json!({"mcpServers": file}), file, plugin.manifest.clone()];
    let root = Value::from(plugin.root.to_string_lossy()).to_string();
    let within_json = RolePlugin { root: root[1..root.len() - 1].to_owned(), ..RolePlugin::default() };
    let mut servers = Vec::new();
    for server in files.iter().flat_map(|file| Server::all_in(file, plugin.program, Source::Program)) {
        let text = within_json.filled(&server.definition.to_string().replace("${/}", "/"));
        let server = Server { definition: serde_json::from_str(&text).unwrap_or_default(), ..server };
        let copy = |name: &String| Server::new(name, server.definition.clone(), "", Source::User);
        let full = format!("plugin_{}_{}", plugin.name, server.name);
        servers.extend([copy(&server.name), copy(&full)]);
        servers.push(if plugin.program == "claude" { Server { name: full, ..server } } else { server });
    }
    servers
}

/// The user's own servers and those of plugins, for any program.
pub(super) fn users_servers(users: &BTreeMap<&str, Vec<Value>>, plugins: &[Plugin]) -> Vec<Server> {
    let own = Backend::known().flat_map(|known| known.users_servers(&users[known.program_name()]));
    own.chain(plugins.iter().flat_map(servers_of)).collect()
}

impl Belongings {
    /// The values of a role's file, as far as they are trusted. They may hold keys, so the plan doesn't keep them.
    fn own_values(&self, role: &Role) -> Value {
        match role.path.as_deref().map(Path::new).filter(|_| role.has_hooks || !role.servers.is_empty()) {
            // Claude Code doesn't let a plugin's agent have them either.
            Some(path) if path.is_absolute() && role.plugin.is_none() => document(path),
            Some(path) => {
                let file = self.settings.iter().find(|file| file.path == path);
                file.map(|file| file.usable().clone()).unwrap_or_default()
            }
            None => Value::Null,
        }
    }

    /// `is_hidden` is there for a blind call, which gets no server that its role doesn't name.
    pub fn given(
        &self,
        role: &Role,
        backend: &Backend,
        passed: &[String],
        is_hidden: Option<IsHidden>,
    ) -> Given {
        let (program, hides) = (backend.program_name(), is_hidden.unwrap_or(&|_| false));
        let files = || self.settings.iter().filter(|file| !hides(&file.path));
        let is_programs = |file: &&Settings| !program.is_empty() && file.program == program;
        let settings: BTreeMap<_, _> = (files().filter(is_programs).filter(|file| !file.is_prose()))
            .map(|file| (file.path.display().to_string(), file.usable().clone()))
            .collect();
        let (users, own) = (self.users.get(program).map_or(&[][..], Vec::as_slice), self.own_values(role));

        let shared = files().filter(|file| !file.is_prose());
        let mut servers = Server::all_in(&own, "", Source::Role);
        servers.extend(shared.flat_map(|file| Server::all_in(file.usable(), file.program, Source::Project)));
        servers.extend(self.servers.iter().cloned());
        let asked = Asked {
            tools: role.tools.as_deref(),
            denied_tools: &role.denied_tools,
            instructions: &role.instructions,
            servers: &role.servers,
            only_named: is_hidden.is_some(),
        };
        let choice =
            backend.choose_servers(asked, servers, &Vec::from_iter(users.iter().chain(settings.values())));
        let (skills, missing_skills) = self.role_skills(role, hides);

        let is_wanted = |file: &&Settings| {
            let defines = |server: &Server| choice.missing.iter().any(|rule| rule.contains(&server.name));
            is_programs(file)
                || role.path.as_deref().map(Path::new) == Some(&file.path)
                || backend.takes_servers()
                    && Server::all_in(&file.values, "", Source::Project).iter().any(defines)
        };
        let untrusted = files().filter(|file| !file.is_trusted).filter(is_wanted);
        let hooks = if program == "claude" { own["hooks"].clone() } else { Value::Null };
        let unset = |server: &Server| {
            (server.name.clone(), server.unset_variables(&Variables::part(&self.env, passed).open))
        };
        let withheld = Withheld {
            backend: backend.clone(),
            untrusted: untrusted.map(|file| file.path.display().to_string()).collect(),
            tools: backend.lacks(asked, role.agents.as_deref(), &choice.servers),
            // A built-in role names a server only in case there is one.
            server_tools: if role.path.is_some() { choice.missing } else { Vec::new() },
            skills: missing_skills,
            hooks: role.has_hooks && hooks.is_null(),
            needing_a_yes: choice.needing_a_yes,
            unset: choice.servers.iter().map(unset).filter(|(_, names)| !names.is_empty()).collect(),
        };
        let plugins = self.plugins.iter().filter(|plugin| plugin.is_projects && plugin.program == program);
        let equipment = Equipment {
            checkout: self.files.checkout().to_owned(),
            settings,
            servers: choice.servers,
            closed_servers: choice.closed,
            has_unlisted_servers: asked.has_all_servers(),
            sub_agents: role.agents.clone(),
            hooks,
            plugins: plugins.map(|plugin| plugin.root.clone()).collect(),
            ..Equipment::default()
        };
        Given { equipment, skills, withheld }
    }

    /// The rest of the equipment for a call in `workspace`, whose `changed` files differ from the base's.
    pub fn completed(
        &self,
        equipment: Equipment,
        backend: &Backend,
        (workspace, changed): (&Path, &[PathBuf]),
        is_hidden: IsHidden,
    ) -> Equipment {
        let is_held_back = |path: &Path| {
            is_hidden(path) || self.settings.iter().any(|file| file.path == path && !file.is_trusted)
        };
        let handed = globs(backend.loads().handed);
        let files = self.files.matching(&handed).filter(|path| !is_held_back(path));
        Equipment {
            users: self.users.get(backend.program_name()).cloned().unwrap_or_default(),
            files: files.filter_map(|path| Some((path.clone(), self.files.read(path)?))).collect(),
            unvetted: self.unvetted(backend, workspace, changed),
            ..equipment
        }
    }
}
