//! Which hosts agents and checks reach. Most of these need a private network, and `.ci/network` runs them.

mod outside;

use std::fs;

pub use self::outside::Outside;
use crate::place::under_each_mechanism;
use crate::world::{TASK, TEST, World, assert_has, report};

const NO_PROXY: &str = "env -u http_proxy -u https_proxy";

/// A command that asks for `url`, and fails if it can't.
fn get(url: &str) -> String {
    format!("curl -fsS --max-time 20 {url}")
}

/// A world with no package manager on its `PATH`, which would be asked for its registries.
pub fn worlds() -> impl Iterator<Item = World> {
    under_each_mechanism().map(|mut world| {
        let bin = world.root.join("bin");
        fs::create_dir(&bin).unwrap();
        let link = r#"for tool in $(ls /usr/bin); do case $tool in npm|yarn|pip3|uv|cargo|go|gem|composer|dotnet) ;;
            *) echo /usr/bin/$tool ;; esac; done | xargs ln -st "$0""#;
        assert!(world.command("sh", &["-c", link, bin.to_str().unwrap()]).status().unwrap().success());
        world.set("PATH", bin.to_str().unwrap());
        world
    })
}

fn allow(world: &World, hosts: &str) {
    let config = fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
    let kept: Vec<_> = config.lines().filter(|line| !line.starts_with("network =")).collect();
    let config = kept.join("\n").replace("[sandbox]", &format!("[sandbox]\nnetwork = {hosts}"));
    world.commit(".gatecrew/config.toml", &config);
}

/// Those of `urls` that the coder gets an answer from.
fn reached(world: &World, urls: &str) -> String {
    let script = format!("for url in {urls}; do {} >/dev/null && echo $url; done >$SPY/reached", get("$url"));
    world.role("coder", &format!("{script}; good; echo Done."));
    world.run(&["run", TASK], "passed");
    world.spied("reached").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs a private network"]
fn no_way_out_works_that_works_in_an_open_network() {
    let Some(outside) = Outside::enter() else { return };
    for mut world in worlds() {
        world.set("http_proxy", "http://127.0.0.1:3128");
        let script = world.place("spy/ways_out.py", include_str!("network/ways_out.py"));
        world.role("coder", &format!("python3 {script} zebra >$SPY/ways; good; echo Done."));
        allow(&world, "['near.test:8080']");
        world.run(&["run", TASK], "passed");
        let heard = outside.heard();
        assert!(heard.contains("near") && !heard.contains("zebra"), "{heard}");

        allow(&world, "['*']");
        world.run(&["run", TASK], "passed");
        let (heard, ways) = (outside.heard(), world.spied("ways"));
        assert!(ways.lines().count() > 20);
        ways.lines().for_each(|way| assert_has(&heard, &format!("zebra-{way}")));
    }
}

#[test]
#[ignore = "needs a private network"]
fn a_refused_host_is_named_once_with_the_line_that_allows_it() {
    let Some(_outside) = Outside::enter() else { return };
    for world in worlds() {
        let urls = "near.test near.test:8080 a.b.test 192.0.2.2 192.0.2.2:8080 localhost";
        assert_eq!(reached(&world, urls), "localhost");
        let report = report(&world.run(&["show"], "passed")).replace('\\', "");
        for host in ["near.test", "a.b.test", "192.0.2.2:80"] {
            assert_eq!(report.matches(&format!("network = [\"{host}\"]")).count(), 1, "{report}");
        }
        allow(&world, "['near.test:8080', '192.0.2.2:80']");
        assert_eq!(reached(&world, urls), "near.test:8080 192.0.2.2 localhost");
        allow(&world, "['*.b.test']");
        assert_eq!(reached(&world, "b.test a.b.test"), "a.b.test");
    }
}

#[test]
#[ignore = "needs a private network"]
fn what_the_users_own_commands_contact_is_learned_and_what_an_agents_do_is_not() {
    let Some(outside) = Outside::enter() else { return };
    for world in worlds() {
        world.commit("more.sh", "");
        let (setup, check) = (get("setup.test"), get("192.0.2.2:8080"));
        world.configure(&format!(
            "[workspace]\nsetup = '{setup}'\n[checks]\n{TEST}\nlast = {{run = '{check} && sh more.sh', final = true}}"
        ));
        world.role("coder", &format!("good; echo '{} || true' >more.sh; echo Done.", get("far.test/zebra")));
        let run = world.run(&["run", TASK], "passed");
        assert!(!outside.heard().contains("far") && !report(&run).contains("setup.test\"]"));
        assert_eq!(
            reached(&world, "setup.test 192.0.2.2:8080 far.test 192.0.2.2"),
            "setup.test 192.0.2.2:8080"
        );
    }
}

#[test]
#[ignore = "needs a private network"]
fn a_check_that_fails_for_a_refused_host_says_how_to_allow_it() {
    let Some(_outside) = Outside::enter() else { return };
    let world = worlds().next().unwrap();
    world.commit("more.sh", "");
    world.configure(&format!("[checks]\n{TEST}\nmore = 'sh more.sh'"));
    world.role("coder", &format!("good; echo '{}' >more.sh; echo Done.", get("far.test")));
    let run = world.run(&["run", TASK], "paused");
    assert_has(&world.calls("coder")[1].prompt, "the sandbox refused the host far.test");
    assert_has(&run["notes"].to_string(), r#"network = [\"far.test\"]"#);
    allow(&world, "['far.test']");
    world.run(&["resume"], "passed");
}

#[test]
#[ignore = "needs a private network"]
fn lockfiles_package_managers_and_the_model_provider_name_hosts() {
    let Some(_outside) = Outside::enter() else { return };
    for mut world in worlds() {
        let lock = r#"{"packages": {"a": {
            "resolved": "http://locked.test/a-1.tgz",
            "funding": {"url": "http://sponsor.test/a"}}}}"#;
        world.commit("package-lock.json", lock);
        world.program("bin/npm", &format!("{} >&2; echo http://registry.test/", get("files.test")));
        world.set("OPENAI_BASE_URL", "http://model.test/v1");
        let urls = "locked.test sponsor.test registry.test files.test model.test api.anthropic.com far.test";
        assert_eq!(
            reached(&world, urls),
            "locked.test registry.test files.test model.test api.anthropic.com"
        );
    }
}

#[test]
#[ignore = "needs a private network"]
fn the_users_own_proxy_carries_what_is_allowed() {
    let Some(outside) = Outside::enter() else { return };
    for mut world in worlds() {
        world.set("http_proxy", "http://me:made-up@192.0.2.2:3128");
        allow(&world, "['near.test', 'direct.test']");
        let asks = [
            get("near.test/plain"),
            get("-p near.test/inside"),
            format!("{NO_PROXY} {}", get("direct.test")),
        ];
        world.role("coder", &format!("env >$SPY/env; {} && good; echo Done.", asks.join(" && ")));
        world.run(&["run", TASK], "passed");
        let heard = outside.heard();
        for part in
            ["GET http://near.test/plain", "Basic bWU6bWFkZS11cA==", "GET /inside", "Host: direct.test"]
        {
            assert_has(&heard, part);
        }
        assert!(!world.spied("env").contains("made-up"));
    }
}

#[test]
fn loopback_works_as_it_does_outside_and_no_proxy_is_set() {
    let script = r#"import os, socket, threading
assert not [name for name in os.environ if "proxy" in name.lower()]
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(("localhost", server.getsockname()[1]))
assert client.sendmsg([b"a", b"b"]) == 2 and server.accept()[0].recv(9) == b"ab"
assert socket.socket().connect_ex(("127.0.0.1", 1)) == 111
near, far = (socket.socket(type=socket.SOCK_DGRAM) for _ in "ab")
far.bind(("127.0.0.1", 0))
assert near.sendto(b"c", far.getsockname()) == 1 and near.sendmsg([b"d", b"e"], [], 0, far.getsockname()) == 2
assert (far.recv(9), far.recvfrom(9)) == (b"c", (b"de", ("127.0.0.1", near.getsockname()[1])))
one, other = socket.socketpair()
socket.send_fds(one, [b"f"], [0])
assert len(socket.recv_fds(other, 9, 1)[1]) == 1
"#;
    for (mut world, abi) in
        ["99", "3"].into_iter().flat_map(|abi| under_each_mechanism().map(move |it| (it, abi)))
    {
        world.set("GATECREW_LANDLOCK_ABI", abi);
        world.configure(&format!("[checks]\n{TEST}\nnet = 'python3 {}'", world.place("spy/net.py", script)));
        let run = world.run(&["run", TASK], "passed");
        assert_eq!(run["checks"][1]["passed"], true, "{run}");
    }
}

#[test]
fn a_host_that_is_misspelt_is_refused_before_any_call() {
    let world = World::new();
    allow(&world, "['https://a.test']");
    let done = world.plain(&["run", TASK]);
    assert_eq!((done.code, world.calls("").len()), (2, 0));
    assert_has(&done.err, r#"sandbox.network: "https://a.test" is not a host"#);
}

#[test]
#[ignore = "needs a private network"]
fn an_evaluations_agents_cant_reach_the_projects_forge_even_in_an_open_network() {
    let Some(_outside) = Outside::enter() else { return };
    for world in worlds().map(World::with_history) {
        world.git(&["remote", "add", "origin", "https://forge.test/we/calc.git"]);
        allow(&world, "['*']");
        let script = format!(
            "for url in forge.test api.forge.test near.test; do {} >/dev/null && echo $url; done",
            get("$url")
        );
        world.role("coder", &format!("{script} >$SPY/reached; echo Done."));
        world.eval(&["--last", "1", "--compare", "solo"], 0);
        assert_eq!(world.spied("reached"), "near.test\n");
        world.eval(&["--last", "1", "--compare", "solo", "--offline"], 0);
        assert_eq!(world.spied("reached"), "");
    }
}
