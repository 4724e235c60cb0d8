//! `dev`, `refine` and pull requests, against trackers on loopback and a bare repository.

mod authority;
mod ci;
mod github;
mod issues;
mod linear;
mod pull_requests;
mod service;
mod tasks;

use self::service::{Service, TOKEN};
use crate::world::{TEST, World, assert_has};

const CRITERIA: &str = "Do it.\n\n## Acceptance criteria\n* [ ] Zebras are counted";

/// A project whose remote is a bare repository, and whose tracker has the issue 0 with these sub-issues.
pub fn project(kind: &str, titles: &[&str], more: &str) -> (World, Service) {
    let (mut world, service) = (World::new(), Service::start());
    let url = service.data().url.clone();
    let env = [("LINEAR_API_KEY", TOKEN), ("GITHUB_TOKEN", TOKEN), ("GITHUB_API_URL", &url)];
    world.env.extend(env.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let url = if kind == "linear" { url + "/linear" } else { url };
    world.configure(&format!("[checks]\n{TEST}\n[tracker]\nkind = '{kind}'\nurl = '{url}'\n{more}"));
    let remote = world.root.join("acme/shop.git").display().to_string();
    world.git(&["init", "-q", "--bare", "-b", "main", &remote]);
    world.git(&["remote", "add", "origin", &remote]);
    world.git(&["push", "-q", "origin", "main"]);
    service.data().add("Doubling", "The whole.", None);
    titles.iter().for_each(|title| _ = service.data().add(title, CRITERIA, Some(0)));
    (world, service)
}

#[track_caller]
fn assert_refused(world: &World, args: &[&str], cause: &str) {
    let (refs, calls) = (world.git(&["for-each-ref"]), world.calls("").len());
    let done = world.plain(args);
    assert_eq!(
        (done.code, world.git(&["for-each-ref"]), world.calls("").len()),
        (2, refs, calls),
        "{done:?}"
    );
    assert_has(&done.err, cause);
}
