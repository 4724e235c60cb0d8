use std::ffi::OsString;
use std::os::unix::fs::symlink;

use gatecrew_process::policy::{Variables, caches, credential_stores, remember, secret_values, secrets_in};

use gatecrew_process::{Layers, Mechanism};

use crate::world::{self, World};

fn env(pairs: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

#[test]
fn secrets_are_withheld_by_name_or_by_password_and_settings_are_not() {
    let kept = [
        ("PATH", "/bin"),
        ("GIT_AUTHOR_NAME", "A"),
        ("AUTH_ENABLED", "later"),
        ("SKIP_AUTH", "1"),
        ("AUTH_URL", "https://a.test"),
        ("NEXT_PUBLIC_MAP_KEY", "for-every-visitor"),
        ("COMMIT", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"),
        ("MIRROR", "ssh://git@a.test/b"),
        ("LS_COLORS", "*.key=00;32:"),
        ("https_proxy", "http://me:hush@a.test"),
        ("TEST_ONE_KEY", "passed"),
    ];
    let withheld = [
        ("LINEAR_API_KEY", "lin_api_123\n"),
        ("ANTHROPIC_API_KEY", "model"),
        ("COPY", "--use lin_api_123"),
        ("DATABASE_URL", "postgres://me:hush@a.test/b"),
        ("CONNECTION", "Server=a;Password=hush"),
        ("SLACK_WEBHOOK_URL", "https://a.test/hush"),
        ("STRIPE", "sk_hush_4eC39HqLyjWDarjtT1zdp7dc"),
    ];
    let dropped =
        [("SSH_AUTH_SOCK", "/s"), ("GIT_DIR", "/g"), ("GIT_CONFIG_VALUE_0", "AUTHORIZATION: basic eDp5")];
    let parted = Variables::part(&[env(&dropped), env(&kept), env(&withheld)].concat(), &["TEST_*".into()]);
    assert_eq!((&parted.open, &parted.withheld), (&env(&kept), &env(&withheld)));
    assert_eq!(parted.missed("KeyError: 'DATABASE_URL' in MY_COPY", &parted.open), ["DATABASE_URL"]);
}

#[test]
fn installs_get_their_logins_and_other_jobs_the_bare_address() {
    let world = World::new(None);
    world.write(".npmrc", "//a.test/:_authToken=${GITHUB_TOKEN}");
    let needed =
        [("PIP_INDEX_URL", "https://me:hush@a.test/simple"), ("NPM_TOKEN", "a"), ("GITHUB_TOKEN", "b")];
    let others =
        [("HOME", world.root.to_str().unwrap()), ("UV_PUBLISH_TOKEN", "c"), ("CARGO_REGISTRY_TOKEN", "d")];
    let parted = Variables::part(&[env(&needed), env(&others)].concat(), &[]);
    assert_eq!(parted.for_installs(), env(&needed));
    assert_eq!(parted.open, env(&[("PIP_INDEX_URL", "https://a.test/simple"), others[0]]));
}

#[test]
fn files_of_settings_give_their_secrets() {
    let files = [
        "export API_KEY=\"made-up-value-1\" # ours\r\nMODE=made-up-mode-1\nPGPASSWORD=postgres",
        "//a.test/:_authToken=made-up-value-2\n//b.test/:_authToken=${SOME_LONG_NAME}",
        "npmAuthToken: 'made-up-value-3'",
        "index-url = https://me:made-up-value-4@a.test/simple",
        "  <password>made-up-value-5</password>",
        r#"{"login":{"accessToken":"made-up-value-6","plan":"made-up-plan-1"}}"#,
        r#"{"github-oauth":{"a.test":"made-up-value-7"}}"#,
        "BUNDLE_GEMS__A__TEST: \"me:made-up-value-8\"\nBUNDLE_GEM__TEST: \"rspec\"",
        "[http]\n\textraHeader = Authorization: Bearer made-up-value-9",
        "machine a.test login me password made-up-value-10",
        "SIGNER=\"-----BEGIN PRIVATE KEY-----\nmade-up-value-11\nAA==\n-----END PRIVATE KEY-----\"\nB=c",
        "APP_SECRET='short\nmade-up-value-12'\nenv_key = \"OPENAI_API_KEY\"",
    ];
    for (number, file) in (1..).zip(files) {
        let values: Vec<_> = secrets_in("a", file).into_iter().map(|secret| secret.value).collect();
        assert_eq!(values, [format!("made-up-value-{number}")]);
    }
    assert_eq!(secrets_in(".env", files[0])[0].origin, "API_KEY in .env");
}

/// Whether the setting is withheld, and what is searched for.
fn judged(setting: &str) -> (bool, Vec<String>) {
    let env = env(&[setting.split_once('=').unwrap()]);
    let values = secret_values(&env).into_iter().map(|secret| secret.value).collect();
    (Variables::part(&env, &[]).open.is_empty(), values)
}

#[test]
fn awkward_secrets_are_withheld_and_searched_for() {
    let secret = "hush7Hush7hush7Hush7hush";
    let settings = r#"SSHPASS=%; DB_PWD_PROD=%; BW_SESSION=%; OP_SESSION_my=%; KUBECONFIG_DATA=%; MNEMONIC=% and more; \
        GITHUB_TOKEN_PUBLIC_REPOS=%; BUNDLE_GEMS__A__TEST=me:%; A=root:%@tcp(db:3306)/app; ORACLE_CONN=scott/%@db; \
        A=postgres://me:a/%@db/x; A=amqp://me:a,%@db/; A={"db":{"password":"%"}}; A=https://hooks.a.test/T0/%; \
        A=https://a.test/?key=%; A=https://a.test/c?sv=1&sig=%; ETH_RPC_URL=https://a.test/v3/%; DB_PASSWORD=$%; \
        COSMOS_PRIMARY_KEY=%; API_KEY_BACKEND=%; OTLP_HEADERS=team=%; A=-Ddb.password=%"#;
    for setting in settings.split("; ").map(|it| it.trim_start_matches(['\\', '\n', ' '])) {
        let (is_withheld, values) = judged(&setting.replace('%', secret));
        assert!(is_withheld && values.iter().any(|value| value.contains(secret)), "{setting}");
    }
}

#[test]
fn no_ordinary_word_is_searched_for_and_no_setting_withheld() {
    let settings = "CORS_ALLOWED_HEADERS=Content-Type API_KEY_HEADER=Authorization AUTH_STRATEGY=passwordless \
        AUTH_USER_MODEL=accounts.User JWT_ISSUER=https://auth.a.test JWT_EXPIRES_IN=15m JWT_ALGORITHM=HS256 \
        TOKEN_LIMIT=4096 TOKEN_BUDGET=4096 WEBHOOK_PORT=9000 BCRYPT_SALT_ROUNDS=10 SORT_KEY=created_at_desc \
        CACHE_KEY=v1-linux-deps SSH_KEY=~/.ssh/id TLS_KEY=certs/server.key COOKIE_SAMESITE=lax TURKEY=yes1 \
        DESKTOP_SESSION=ubuntu A=http://a.test:4873/@scope/b A=actions/checkout@v4 DB_IMAGE=postgres:15@sha256:0a \
        A=https://a.test/commit/4b825dc642cb6eb9a060e54bf8d69288fbee4904 A=-Duse.token=false";
    for setting in settings.split(' ') {
        assert_eq!(judged(setting), (false, Vec::new()), "{setting}");
    }
    for setting in [
        "DB_PASSWORD=administrator",
        "AUTH=passwordless",
        "API_KEY=Content-Type",
        "DB_PASS=4096",
        "AUTH_ADMIN=hunter2x",
    ] {
        assert_eq!(judged(setting), (true, Vec::new()), "{setting}");
    }
}

#[test]
fn stores_are_found_where_the_environment_moves_them() {
    let world = World::new(None);
    for name in ["home/.ssh/id", "home/.npmrc", "cargo/credentials.toml", "xdg/gh/hosts.yml", "k1", "k2"] {
        world.write(name, "");
    }
    world.write("home/.cache/huggingface/token", "");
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
        ["cargo/credentials.toml", "home/.cache/huggingface/token", "home/.ssh", "k1", "k2", "xdg/gh"]
            .map(|name| world.root.join(name))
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
fn an_npm_project_gets_no_setting_that_npm_warns_of() {
    let world = World::new(None);
    symlink("/bin/sh", world.root.join("pnpm")).unwrap();
    let has_store = |lockfile: &str| {
        let path = [("PATH".into(), world.root.clone().into())];
        let found = caches(&world.root, &path, &world.work(), Mechanism::Landlock, &|name| name == lockfile);
        found.env.iter().any(|(name, _)| name == "npm_config_store_dir")
    };
    assert!(has_store("pnpm-lock.yaml") && !has_store("package-lock.json"));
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
    assert_eq!(
        later.missing,
        ["PGPASSWORD", "npm_config__auth", "CACHE", "CONNECTION", "STRIPE", "HOOK", "GITHUB_TOKEN"]
    );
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
