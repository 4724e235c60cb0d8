//! The folders that package managers and compilers need to write.
//!
//! A job sees the packages that the user has downloaded, and what it adds or changes stays in its workspace's
//! layers. A cache that holds installed programs, or that links its files into projects, can be shown only by an
//! overlay. Otherwise it is sent by a variable to a folder that only jobs use. A tool's settings and installed programs
//! are never opened.

use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Places;
use crate::launch::{find_program, variable};
use crate::{Linking, Mechanism, Packages};

/// Programs, each with the folders in the home folder where it keeps its packages.
const IN_HOME: [(&str, &[&str]); 5] = [
    ("bundle", &[".bundle", ".gem"]),
    ("mix", &[".mix", ".hex"]),
    ("dotnet", &[".nuget", ".dotnet", ".local/share/NuGet"]),
    ("dart", &[".pub-cache", ".dart-tool"]),
    ("swift", &[".swiftpm"]),
];

const MAVEN_REPOSITORY: &str = "-Dmaven.repo.local=";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caches {
    /// For [`Confinement::writable`](crate::Confinement::writable). None needs a carve-out.
    pub writable: Vec<PathBuf>,
    /// For [`Confinement::layered`](crate::Confinement::layered): where all other programs keep their caches.
    pub layered: Vec<PathBuf>,
    /// For [`Confinement::packages`](crate::Confinement::packages).
    pub packages: Vec<Packages>,
    /// To append to the job's environment.
    pub env: Vec<(OsString, OsString)>,
}

/// The caches of the tools on the `PATH` of `env`, created if missing. One that can't be created is left out.
/// `own` is a lasting folder for the caches that only jobs use, such as one in the state folder. Agents and
/// checks must not be given the same. `has_file` says whether the project has a file of some name.
pub fn caches(
    home: &Path,
    env: &[(OsString, OsString)],
    own: &Path,
    mechanism: Mechanism,
    has_file: &dyn Fn(&str) -> bool,
) -> Caches {
    let mut plan = Plan { places: Places { home, env }, own, mechanism, has_file, caches: Caches::default() };
    let has =
        |programs: &[&str]| programs.iter().any(|name| find_program(name.as_ref(), env, home).is_some());
    if has(&["cargo"]) {
        plan.rust();
    }
    if has(&["node", "bun", "pnpm"]) {
        plan.javascript(has(&["pnpm"]));
    }
    if has(&["python3", "python", "uv"]) {
        plan.python();
    }
    if has(&["go"]) {
        plan.go();
    }
    if has(&["java", "mvn", "gradle"]) || variable(env, "JAVA_HOME").is_some() {
        plan.java();
    }
    for (_, folders) in IN_HOME.iter().filter(|(program, _)| has(&[program])) {
        folders.iter().for_each(|folder| plan.layer(home.join(folder)));
    }
    let mut layered = vec![home.join(".cache"), plan.user_cache()];
    layered.dedup();
    layered.retain(|folder| !home.starts_with(folder) && std::fs::create_dir_all(folder).is_ok());
    // mise notes there each config file that it meets.
    let mise = plan.places.named_or("XDG_STATE_HOME", ".local/state").join("mise");
    layered.extend(Some(plan.places.named("MISE_STATE_DIR").unwrap_or(mise)).filter(|state| state.is_dir()));
    Caches { layered, ..plan.caches }
}

struct Plan<'a> {
    places: Places<'a>,
    own: &'a Path,
    mechanism: Mechanism,
    has_file: &'a dyn Fn(&str) -> bool,
    caches: Caches,
}

impl Plan<'_> {
    fn rust(&mut self) {
        let cargo = self.places.cargo();
        self.layer(cargo.join("registry"));
        self.layer(cargo.join("git"));
    }

    fn javascript(&mut self, has_pnpm: bool) {
        // `_npx` in npm's cache holds installed programs, and a failing `npx` would stop many checks.
        let users = self.named_by_any(&["npm_config_cache", "NPM_CONFIG_CACHE"]);
        self.overlay_or_redirect("npm_config_cache", "npm", users.unwrap_or(self.places.home.join(".npm")));
        self.redirect("COREPACK_HOME", "corepack");
        // Node's headers, for native modules. By default they are in the cache folder.
        self.places.named("npm_config_devdir").into_iter().for_each(|headers| self.layer(headers));
        // pnpm, Yarn and Bun link their stores' files into projects, so a write there would change the user's.
        let users =
            self.named_by_any(&["pnpm_config_store_dir", "npm_config_store_dir"]).unwrap_or_else(|| {
                self.places.named("PNPM_HOME").unwrap_or(self.places.data().join("pnpm")).join("store")
            });
        let own = self.redirect("PNPM_HOME", "pnpm").join("store");
        let store = self.overlay(users).unwrap_or(own);
        self.redirect("YARN_CACHE_FOLDER", "yarn");
        self.redirect("YARN_GLOBAL_FOLDER", "yarn-global");
        self.redirect("BUN_INSTALL_CACHE_DIR", "bun");
        // Unless it is told, pnpm puts its store in the project when it can't link across mounts.
        self.set("pnpm_config_store_dir", &store);
        // Through a hard link, an edit in one workspace would reach the store and every other.
        self.set("pnpm_config_package_import_method", "clone-or-copy");
        let has_any = |names: &[&str]| names.iter().any(|name| (self.has_file)(name));
        let is_npms =
            || has_any(&["package-lock.json"]) && !has_any(&["pnpm-lock.yaml", "pnpm-workspace.yaml"]);
        if has_pnpm && !is_npms() {
            // The name before pnpm 11. npm warns of it, so it is set only where it may be needed.
            self.set("npm_config_store_dir", &store);
            self.set("npm_config_package_import_method", "clone-or-copy");
        }
        // pnpm locks its store there, and in `/tmp` without it. The specification wants the folder private.
        let runtime = self.redirect("XDG_RUNTIME_DIR", "run");
        let _ = std::fs::set_permissions(runtime, Permissions::from_mode(0o700));
    }

    fn python(&mut self) {
        self.tool_cache("PIP_CACHE_DIR", "pip");
        // uv links its cache's files into environments, and Poetry keeps the environments themselves there.
        self.tool_cache("UV_CACHE_DIR", "uv");
        // Where the disk can't clone a file, uv would make a hard link.
        if cfg!(target_os = "linux") {
            self.set("UV_LINK_MODE", "copy");
        }
        self.redirect("POETRY_CACHE_DIR", "poetry");
        self.set("POETRY_VIRTUALENVS_IN_PROJECT", "true");
    }

    fn go(&mut self) {
        let paths = self.places.named_or("GOPATH", "go");
        let first = std::env::split_paths(&paths).next().unwrap_or_default();
        let modules = self.places.named("GOMODCACHE").unwrap_or_else(|| first.join("pkg/mod"));
        self.layer_archives(modules, &["go.mod"]);
        self.layer_archives(first.join("pkg/sumdb"), &["go.mod"]);
        self.tool_cache("GOCACHE", "go-build");
    }

    fn java(&mut self) {
        let repository = self.maven_repository();
        self.layer_archives(repository.clone(), &["pom.xml", "build.gradle", "build.gradle.kts"]);
        // Java pays no heed to `HOME`, so it has to be told where the layer is.
        let mut local = OsString::new();
        if self.mechanism != Mechanism::Namespaces {
            local.extend([MAVEN_REPOSITORY.as_ref(), repository.as_os_str()]);
            self.add_options("MAVEN_OPTS", &[&local]);
        }
        self.redirect("MAVEN_USER_HOME", "maven-wrapper");
        let theirs = self.places.named_or("GRADLE_USER_HOME", ".gradle");
        let ours = self.redirect("GRADLE_USER_HOME", "gradle");
        for name in ["gradle.properties", "init.gradle", "init.gradle.kts", "init.d"] {
            if theirs.join(name).exists() {
                // It fails when the link is there already.
                let _ = std::os::unix::fs::symlink(theirs.join(name), ours.join(name));
            }
        }
        // A daemon would run one job's build in another job's sandbox.
        self.add_options("GRADLE_OPTS", &["-Dorg.gradle.daemon=false".as_ref(), &local]);
    }

    fn maven_repository(&self) -> PathBuf {
        let options = variable(self.places.env, "MAVEN_OPTS").unwrap_or_default().to_string_lossy();
        let by_option =
            options.split_whitespace().rev().filter_map(|word| word.strip_prefix(MAVEN_REPOSITORY));
        let settings = std::fs::read_to_string(self.places.home.join(".m2/settings.xml")).unwrap_or_default();
        let settings = settings.replace("${user.home}", &self.places.home.to_string_lossy());
        // The file that Maven ships names a folder that doesn't exist, in a comment.
        let by_settings =
            settings.split("<localRepository>").skip(1).filter_map(|rest| rest.split('<').next());
        let mut named = by_option.chain(by_settings).map(|path| PathBuf::from(path.trim()));
        named
            .find(|path| path.is_absolute() && path.is_dir())
            .unwrap_or_else(|| self.places.home.join(".m2/repository"))
    }

    fn add_options(&mut self, name: &str, more: &[&OsStr]) {
        let mut options = variable(self.places.env, name).unwrap_or_default().to_owned();
        more.iter()
            .filter(|option| !option.is_empty())
            .for_each(|option| options.extend([" ".as_ref(), *option]));
        self.set(name, options);
    }

    fn user_cache(&self) -> PathBuf {
        if cfg!(target_os = "macos") {
            self.places.home.join("Library/Caches")
        } else {
            self.places.named_or("XDG_CACHE_HOME", ".cache")
        }
    }

    fn make(&self, folder: PathBuf) -> Option<PathBuf> {
        (!self.places.home.starts_with(&folder) && std::fs::create_dir_all(&folder).is_ok()).then_some(folder)
    }

    fn open(&mut self, folder: PathBuf) {
        self.caches.writable.extend(self.make(folder));
    }

    fn layer(&mut self, folder: PathBuf) {
        self.layer_with(folder, Linking::Packages);
    }

    /// For a folder that only a project with one of these `manifests` reads.
    fn layer_archives(&mut self, folder: PathBuf, manifests: &[&str]) {
        let is_needed =
            self.mechanism == Mechanism::Namespaces || manifests.iter().any(|name| (self.has_file)(name));
        self.layer_with(folder, if is_needed { Linking::Archives } else { Linking::Nothing });
    }

    fn layer_with(&mut self, folder: PathBuf, linking: Linking) {
        self.caches.packages.extend(self.make(folder).map(|folder| Packages { folder, linking }));
    }

    fn named_by_any(&self, variables: &[&str]) -> Option<PathBuf> {
        variables.iter().find_map(|variable| self.places.named(variable))
    }

    /// For a cache that `variable` names, and that otherwise has this `name` in the user's cache folder.
    fn tool_cache(&mut self, variable: &str, name: &str) {
        let users = self.places.named(variable).unwrap_or(self.user_cache().join(name));
        self.overlay_or_redirect(variable, name, users);
    }

    fn overlay_or_redirect(&mut self, variable: &str, name: &str, users: PathBuf) {
        match self.overlay(users) {
            Some(users) => self.set(variable, users),
            None => drop(self.redirect(variable, name)),
        }
    }

    /// Shows the `users` cache, if they have one and there are overlays, across which nothing can be linked.
    fn overlay(&mut self, users: PathBuf) -> Option<PathBuf> {
        let is_usable = users.is_dir() && !self.places.home.starts_with(&users);
        (self.mechanism == Mechanism::Namespaces && is_usable).then(|| {
            self.layer(users.clone());
            users
        })
    }

    fn redirect(&mut self, variable: &str, name: &str) -> PathBuf {
        let folder = self.own.join(name);
        self.open(folder.clone());
        self.set(variable, &folder);
        folder
    }

    fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.caches.env.push((variable.into(), value.into()));
    }
}
