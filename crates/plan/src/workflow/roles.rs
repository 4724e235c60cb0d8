//! Finds the roles that a workflow names, and adds them to the plan.

use serde_saphyr::Location;

use super::Context;
use super::compiler::Compiler;
use super::file::Text;
use crate::model::matches;
use crate::{Access, Family, ItemField, Piece, Problem, Reference, RoleRef};

impl Compiler<'_> {
    /// Adds the role to the plan, and returns its key there.
    pub fn role(&mut self, name: &str, location: Location) -> Result<String, Problem> {
        let Context { catalog, config, settings, known_backends, .. } = self.context;
        let role = match catalog.role(name) {
            Ok(role) if self.gathered.roles.contains_key(&role.name) => return Ok(role.name.clone()),
            Ok(role) => config.adjust(role.clone()),
            Err(problem) if problem.file.is_some() => return Err(problem),
            Err(_) if self.gathered.placeholders.iter().any(|input| input == name) => {
                crate::Role { name: name.to_owned(), ..Default::default() }
            }
            Err(problem) => return Err(self.blame(location, problem)),
        };
        if let (Some(backend), Some(known)) = (&role.backend, known_backends) {
            settings
                .check_backend(backend, known)
                .map_err(|problem| catalog.blame(name, "backend", problem))?;
        }
        let key = role.name.clone();
        self.gathered.roles.insert(key.clone(), role);
        Ok(key)
    }

    /// A role that an input may leave out.
    pub fn role_if_any(&mut self, name: &Text) -> Result<Option<String>, Problem> {
        let constant = self.constant(name)?;
        (!constant.is_empty()).then(|| self.role(&constant, name.referenced)).transpose()
    }

    /// The role of this name, or all that this pattern matches, which may be none.
    pub fn roles_like(&mut self, name: &Text) -> Result<Vec<String>, Problem> {
        if !name.value.contains('*') {
            return Ok(vec![self.role(&name.value, name.referenced)?]);
        }
        let roles = self.context.catalog.roles().filter(|role| matches(&name.value, &role.name));
        Ok(roles.map(|role| role.name.clone()).collect())
    }

    /// Tasks may name any role, so all that can be used are frozen with the plan.
    pub fn add_every_role(&mut self, location: Location) {
        let catalog = self.context.catalog;
        let names: Vec<String> =
            catalog.roles().map(|role| role.name.clone()).chain(catalog.full_names()).collect();
        names.iter().for_each(|name| drop(self.role(name, location)));
    }

    /// The value of `agent`, which may also be the task's.
    pub fn role_ref_of_step(&mut self, name: &Text) -> Result<RoleRef, Problem> {
        if self.value(name)? == [Piece::Value(Reference::Item(ItemField::Agent))] {
            return Ok(RoleRef::Item);
        }
        let constant = self.constant(name)?;
        self.role_ref(&constant, name.referenced)
    }

    pub fn role_ref(&mut self, name: &str, location: Location) -> Result<RoleRef, Problem> {
        if !name.contains('*') {
            return self.role(name, location).map(RoleRef::Role);
        }
        let catalog = self.context.catalog;
        let named = catalog.listings(|role| matches(name, role)).into_iter();
        let scoped: Vec<String> = named.filter(|role| !role.scope.is_empty()).map(|role| role.name).collect();
        let plain = &Family::plain_name(name);
        // A file of that name that can't be read stops the run, as it would if it were named outright.
        let exists = catalog
            .role(plain)
            .map_or_else(|problem| problem.file.is_some(), |role| !scoped.contains(&role.name));
        let unscoped = exists.then(|| self.role(plain, location)).transpose()?;
        if scoped.is_empty() && unscoped.is_none() {
            let hint = format!("it needs roles with a `scope` whose names match, or one named {plain:?}");
            return Err(self.blame(location, Problem::new(format!("no role matches {name:?}")).hint(hint)));
        }
        for member in &scoped {
            self.role(member, location)?;
            // `[roles.coder]` is meant for whoever plays the coder.
            self.gathered
                .roles
                .entry(member.clone())
                .and_modify(|role| self.context.config.adjust_as(role, plain));
        }
        Ok(RoleRef::Family(Family { pattern: name.to_owned(), scoped, unscoped }))
    }

    /// The most access that anyone who may play this part has.
    pub fn access_of(&self, named: &RoleRef) -> Access {
        let writes = |name: &String| self.gathered.roles[name].access == Access::Write;
        let any = match named {
            RoleRef::Role(name) => writes(name),
            RoleRef::Family(family) => family.members().any(writes),
            RoleRef::Item => true,
        };
        if any { Access::Write } else { Access::Read }
    }
}
