use std::ffi::OsString;
use std::os::unix::fs::symlink;

use gatecrew_process::policy::{caches, credential_stores, remember, scrub};

use gatecrew_process::{Layers, Mechanism};

use crate::world::{self, World};

fn env(pairs: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

#[test]
fn tokens_go_wherever_they_are_and_model_keys_stay() {
    let kept = [("PATH", "/bin"), ("CI", "1"), ("ANTHROPIC_API_KEY", "model"), ("GIT_AUTHOR_NAME", "A")];
    let dropped = [
        ("LINEAR_API_KEY", "lin_api_123\n"),
        ("GH_TOKEN", "1"),
        ("github_token", ""),
        ("MIRROR", "https://x:lin_api_123@host"),
        ("SSH_AUTH_SOCK", "/s"),
        ("GIT_DIR", "/g"),
        ("GIT_CONFIG_VALUE_0", "AUTHORIZATION: basic eDp5"),
    ];
    assert_eq!(scrub([env(&dropped), env(&kept)].concat()), env(&kept));
}

#[test]
fn stores_are_found_where_the_environment_moves_them() {
    let world = World::new(None);
    for name in ["home/.ssh/id", "home/.npmrc", "cargo/credentials.toml", "xdg/gh/hosts.yml", "k1", "k2"] {
        world.write(name, "");
    }
    let at = |name| format!("{}/{name}", world.root.display());
    let env = env(&[
        ("CARGO_HOME", &at("cargo")),
        ("XDG_CONFIG_HOME", &at("xdg")),
        ("KUBECONFIG", &format!("{}:{}", at("k1"), at("k2"))),
        ("NETRC", "/dev/null"),
        ("GNUPGHOME", &at("home")),
    ]);
    let mut stores = credential_stores(&world.root.join("home"), &env);
    stores.retain(|store| !store.starts_with("/var/run/secrets"));
    assert_eq!(
        stores,
        ["cargo/credentials.toml", "home/.ssh", "k1", "k2", "xdg/gh"].map(|name| world.root.join(name))
    );
}

#[test]
fn caches_open_and_settings_and_programs_do_not() {
    for mut world in world::confined() {
        let (home, bin) = (world.root.join("home"), world.root.join("bin"));
        let closed =
            [".cargo/bin/cargo", ".cargo/config.toml", ".gradle/init.d/a", ".m2/settings.xml", "go/bin/a"];
        for name in closed {
            world.write(&format!("home/{name}"), "");
        }
        std::fs::create_dir(&bin).unwrap();
        for tool in ["cargo", "node", "python3", "go", "java"] {
            symlink("/bin/sh", bin.join(tool)).unwrap();
        }
        let patched = world.write("home/.cargo/registry/src/index/dep-1.0.0/lib.rs", "theirs");
        let caches = caches(
            &home,
            &[("PATH".into(), bin.into())],
            &world.root.join("state/cache"),
            world.mechanism(),
            &|_| true,
        );
        world.rules().writable.extend(caches.writable);
        world.rules().packages = caches.packages;
        world.rules().layers = Some(Layers::new(world.root.join("state/layers")));

        world.prints("cd; touch go/pkg/mod/a .m2/repository/a; mkdir .cargo/registry/src/index/new-2.0.0");
        world.prints("cd ~/.cargo/registry/src/index; test -d new-2.0.0 && grep theirs dep-1.0.0/lib.rs");
        world.prints("(echo patched > ~/.cargo/registry/src/index/dep-1.0.0/lib.rs); true");
        assert_eq!(std::fs::read_to_string(patched).unwrap(), "theirs");
        for added in [".cargo/registry/src/index/new-2.0.0", "go/pkg/mod/a", ".m2/repository/a"] {
            assert!(!home.join(added).exists(), "{added}");
        }
        let (_, npm) = caches.env.iter().find(|(name, _)| name == "npm_config_cache").unwrap();
        world.prints(&format!("touch {}/a", npm.display()));
        for name in closed.into_iter().chain([".cargo/config", ".profile", "../state/cache/gradle/init.d/a"])
        {
            world.refuses(&format!("echo >$R/home/{name}"));
        }
    }
}

#[test]
fn no_folder_is_made_for_a_tool_that_is_not_installed() {
    let world = World::new(None);
    let found = caches(
        &world.root,
        &[("PATH".into(), world.work().into())],
        &world.root,
        Mechanism::Landlock,
        &|_| true,
    );
    assert_eq!((found.writable, found.packages, found.env), Default::default());
}

#[test]
fn a_run_keeps_its_environment_and_never_stores_a_secret() {
    let world = World::new(None);
    let file = world.root.join("environment");
    let plain = [
        ("PATH", "/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-go/bin:/usr/lib/postgresql/bin"),
        ("CFLAGS", "-O2 -I/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-z/include"),
        ("MODE", "a=b\nc"),
        ("EMPTY_TOKEN", ""),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("DATABASE", "postgres://localhost/app"),
        ("TLS_KEY", "/bin/sh"),
    ];
    let secret = [
        ("ANTHROPIC_API_KEY", "hush-model-key"),
        ("PGPASSWORD", "postgres"),
        ("npm_config__auth", "hush"),
        ("CACHE", "redis://:hush@localhost"),
        ("CONNECTION", "Server=a;Password=hush"),
        ("STRIPE", "sk_hush_4eC39HqLyjWDarjtT1zdp7dc"),
        ("HOOK", "https://localhost/hush/4eC39HqLyjWDarjtT1zdp7dc"),
        ("FLAGS", "--use hush-model-key"),
        ("GITHUB_TOKEN", "hush"),
    ];
    let first = [env(&plain), env(&secret)].concat();
    assert_eq!(remember(&file, first.clone()).unwrap().env, first);
    let stored = String::from_utf8(std::fs::read(&file).unwrap()).unwrap();
    assert!(!stored.contains("hush") && stored.contains("PGPASSWORD\0"), "{stored}");

    let now = [("ANTHROPIC_API_KEY", "renewed"), ("OPENAI_API_KEY", "added"), ("FLAGS", "-q")];
    let later = remember(&file, [env(&now), env(&[("PATH", "/other"), ("NEW", "1")])].concat()).unwrap();
    let mut expected = [env(&plain), env(&now)].concat();
    expected[0].1.push(":/other");
    expected.sort();
    assert_eq!(later.env, expected);
    assert_eq!(later.missing, ["PGPASSWORD", "npm_config__auth", "CACHE", "CONNECTION", "STRIPE", "HOOK"]);
}

#[test]
fn an_address_comes_from_wherever_its_key_does() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("environment");
    let addresses = |host| [("APP_URL", host), ("OPENAI_BASE_URL", host)];
    let first = [env(&addresses("http://old")), env(&[("OPENAI_API_KEY", "one")])].concat();
    remember(&file, first).unwrap();

    let key = env(&[("OPENAI_API_KEY", "two")]);
    let moved = remember(&file, [env(&addresses("http://new")), key.clone()].concat()).unwrap().env;
    assert_eq!(
        moved,
        env(&[("APP_URL", "http://old"), ("OPENAI_API_KEY", "two"), ("OPENAI_BASE_URL", "http://new")])
    );
    assert_eq!(
        remember(&file, key).unwrap().env,
        env(&[("APP_URL", "http://old"), ("OPENAI_API_KEY", "two")])
    );
}
