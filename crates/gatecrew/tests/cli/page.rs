//! The web page in headless Chromium. The scenes are in `crates/web/tests/browser.mjs`.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::{env, io};

use serde_json::json;

use crate::serve::Served;
use crate::world::{World, assert_has, finish};

const MARKUP: &str = "<img src=x onerror=alert(1)></script><b>bold</b>";
const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/tests/browser.mjs");
const PLANNED: &str = "
steps:
  - { id: plan, agent: architect, access: read, prompt: '{{ task }}', gates: [ask: Build it?] }
  - { agent: coder, prompt: '{{ task }}', gates: [check: all, review: reviewer] }
";

pub fn chromium() -> Option<PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
    let places = |name| folders.iter().map(move |folder| folder.join(name));
    ["google-chrome", "chromium"].into_iter().flat_map(places).find(|path| path.is_file())
}

struct Browser {
    tools: String,
    chromium: PathBuf,
}

impl Browser {
    /// Where there is none, says that `test` is left out.
    fn find(test: &str) -> Option<Self> {
        let why = match (env::var("GATECREW_TEST_PAGE_TOOLS"), chromium()) {
            (Ok(tools), Some(chromium)) => return Some(Self { tools, chromium }),
            (_, None) => "there is no chromium on PATH",
            (Err(_), _) => "set GATECREW_TEST_PAGE_TOOLS=$(.ci/install-page-tools)",
        };
        // The test harness captures `eprintln!`, but not this.
        io::stderr().write_all(format!("left out page::{test}: {why}\n").as_bytes()).unwrap();
        None
    }

    fn play(&self, world: &World, scene: &str, url: &str) {
        let mut node = world.command("node", &[SCENES]).stdin(Stdio::piped()).spawn().unwrap();
        let go = world.spy.join("go");
        let told =
            json!({"scene": scene, "url": url, "chromium": self.chromium, "tools": self.tools, "go": go});
        node.stdin.take().unwrap().write_all(told.to_string().as_bytes()).unwrap();
        let done = finish(node);
        if done.code != 0 {
            world.plain(&["cancel"]);
            panic!("{}", done.err);
        }
    }
}

#[test]
fn a_plan_is_approved_and_followed_live_and_markup_stays_text() {
    let Some(browser) = Browser::find("a_plan_is_approved") else { return };
    let world = World::new();
    world.workflow("planned", PLANNED);
    world.role("coder", &format!("until [ -e $SPY/go ]; do sleep 0.05; done; good $n '{MARKUP}'; report"));
    world.role("reviewer", &format!("if [ $n = 1 ]; then revise '{MARKUP}'; else approve; fi"));
    world.run(&["run", MARKUP, "-w", "planned"], "paused");
    browser.play(&world, "approval", &Served::start(&world).url);
    assert_has(&world.calls("architect")[1].prompt, "--reject, in more detail");

    let file = world.root.join("run.html").display().to_string();
    assert_eq!(world.plain(&["show", "--html", &file]).code, 0);
    browser.play(&world, "file", &format!("file://{file}"));
}

#[test]
fn a_run_is_resumed_waived_revised_and_cancelled() {
    let Some(browser) = Browser::find("a_run_is_resumed") else { return };
    let world = World::new();
    world.configure("[checks]\ntest = 'false'");
    world.role(
        "coder",
        "if grep -q 'Take your time' $spy/call-$call/prompt; then sleep 600; fi; good $n; report",
    );
    world.run(&["run", "Task", "--max-calls", "1"], "paused");
    browser.play(&world, "steering", &Served::start(&world).url);
    assert!(world.plain(&["show"]).out.starts_with("cancelled"));
}
