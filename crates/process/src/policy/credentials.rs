//! The credential stores that jobs can't read.
//!
//! Files that package managers need for every install stay readable, and `readable` finds the tokens in them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Places;

#[rustfmt::skip]
const IN_HOME: &[&str] = &[
    // Keys and passwords
    ".ssh", ".gnupg", ".password-store", ".pki", ".netrc", ".authinfo", ".git-credentials",
    ".git-credential-cache", ".cache/git/credential", ".vault-token", ".pgpass", ".my.cnf",
    // Clouds and clusters
    ".aws", ".azure", ".boto", ".s3cfg", ".oci", ".kube", ".docker/config.json", ".fly/config.yml",
    ".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json", ".databrickscfg",
    // Publishing
    ".pypirc", ".gem/credentials", ".huggingface/token",
    // Tokens that were typed or pasted
    ".bash_history", ".zsh_history",
    // Browsers and mail
    ".mozilla", ".thunderbird", "snap/firefox", "snap/chromium", ".var/app", "Library/Cookies",
    "Library/Safari", "Library/Application Support/Firefox", "Library/Application Support/Google/Chrome",
    "Library/Application Support/Chromium", "Library/Application Support/BraveSoftware",
    "Library/Application Support/Microsoft Edge",
];

#[rustfmt::skip]
const IN_CONFIG: &[&str] = &[
    "gh", "hub", "glab-cli", "tea", "git/credentials", "linear",
    "gcloud", "doctl", "hcloud", "rclone", "netlify", ".wrangler", "containers/auth.json",
    "op", "1Password", "Bitwarden", "Bitwarden CLI", "sops/age",
    "google-chrome", "chromium", "BraveSoftware", "microsoft-edge", "vivaldi", "mozilla",
];

const IN_DATA: &[&str] = &["keyrings", "kwalletd", "python_keyring", "com.vercel.cli", "fish/fish_history"];

/// Variables that move a store.
#[rustfmt::skip]
const NAMED: &[&str] = &[
    "GNUPGHOME", "PASSWORD_STORE_DIR", "NETRC", "GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "CLOUDSDK_CONFIG",
    "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_CONFIG_DIR", "REGISTRY_AUTH_FILE", "KUBECONFIG", "TEMPORAL_TLS_CLIENT_KEY_PATH",
];

/// The stores that exist, for [`Confinement::hidden`](crate::Confinement::hidden).
pub fn credential_stores(home: &Path, env: &[(OsString, OsString)]) -> Vec<PathBuf> {
    let places = Places { home, env };
    let cache = places.named_or("XDG_CACHE_HOME", ".cache");
    let folders = [
        (Some(home.to_owned()), IN_HOME),
        (Some(home.join(".config")), IN_CONFIG),
        (places.named("XDG_CONFIG_HOME"), IN_CONFIG),
        (Some(places.data()), IN_DATA),
        (Some(places.cargo()), &["credentials", "credentials.toml"]),
        (Some(places.named("HF_HOME").unwrap_or(cache.join("huggingface"))), &["token", "stored_tokens"]),
        (places.named("DOCKER_CONFIG"), &["config.json"]),
        (places.named("XDG_RUNTIME_DIR"), &["containers/auth.json"]),
        (Some("/var/run/secrets".into()), &["kubernetes.io", "eks.amazonaws.com"]),
    ];
    let mut stores = Vec::new();
    for (folder, names) in folders {
        stores.extend(names.iter().filter_map(|name| Some(folder.as_ref()?.join(name))));
    }
    for list in NAMED.iter().filter_map(|variable| places.named(variable)) {
        stores.extend(std::env::split_paths(&list));
    }
    // People switch a store off by naming `/dev/null`, and some name their whole home.
    stores.retain(|store| {
        store.is_absolute()
            && store.metadata().is_ok_and(|it| it.is_file() || it.is_dir())
            && !home.starts_with(store)
    });
    stores.sort();
    stores.dedup();
    stores
}
