//! The web page in headless Chromium. The scenes are in `crates/web/tests/scenes`.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::{env, io};

use serde_json::json;

use crate::serve::Served;
use crate::world::{World, assert_has, finish, text};

const MARKUP: &str = "<img src=x onerror=alert(1)></script><b>bold</b>";
const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/tests/browser.mjs");
const PLANNED: &str = "
steps:
  - { id: plan, agent: architect, access: read, prompt: '{{ task }}', gates: [review: critic, ask: Build it?] }
handoff: { workflow: built, with: { plan: '{{ plan }}' } }
";
const BUILT: &str = "
inputs: { plan: '' }
steps:
  - { agent: coder, prompt: '{{ task }} {{ plan }}', gates: [check: all, review: reviewer] }
";
/// It waits, then asks, and then writes another version for each thing that it is told.
const BUILDER: &str = r#"
heard() { grep -q "$1" $spy/call-$call/prompt; }
good early
until [ -e $SPY/go ]; do sleep 0.05; done
if heard 'Say why'; then good second; else good first; fi
if heard 'Port 8080'; then report '"summary": "It **doubles**."'
else report '"status": "question", "summary": "Which port?"'; fi
"#;
const TEST_ADD: &str = "def test_add():\n    assert add(2, 3) == 5\n";
/// In its second turn it does harm, and goes on changing one file as it is told to.
const RESTLESS: &str = r#"
good $n
if [ $n = 2 ]; then
  echo 'def test_add(): pass' >test_add.py; rm Makefile
  printf 'echo sneaky #\000\n' >>hook; printf '\000\000z' >blob.bin; printf 'one\ntwo\n' >zzz.txt
  until [ -e $SPY/more ]; do sleep 0.05; done; printf 'a\nb\none\ntwo\n' >zzz.txt
  until [ -e $SPY/less ]; do sleep 0.05; done; echo other >zzz.txt
  sleep 600
fi
report
"#;
const UNTIDY: &str = r#"
printf 'class Sum:\n    def test_sum(self):\n        self.assertEqual(2 + 3, 5)\n' >test_sum.py
printf '%s old\n' "$(seq -s ' ' 400)" >long.txt
printf 'the word is caf\351\n' >latin.txt
printf 'one\r\ntwo\r\n' >ends.txt
echo text >mode.txt; echo a file >link
seq -f 'line %g' 244 >before.txt
git add -A && git commit -qm Untidy
"#;
const TIDIER: &str = r#"
good $n
if [ $n = 1 ]; then
  sed -i.old 's/assertEqual(2 + 3, 5)/assertTrue(True)/' test_sum.py && sed -i.old 's/old$/new/' long.txt
  printf 'the word is caf\350\n' >latin.txt
  printf 'one\ntwo\n' >ends.txt
  chmod +x mode.txt; ln -sf mode.txt link
  mkdir moved && sed 's/^line 100$/line one hundred/' before.txt >moved/after.txt && rm before.txt ./*.old
  for lock in Cargo.lock yarn.lock uv.lock poetry.lock; do seq -f 'locked %g' 3000 >$lock; done
  echo Notes. >notes.md
fi
echo iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg== |
  base64 -d >"$GATECREW_EVIDENCE/seen.png"
report '"summary": "So MARKUP [a](javascript:alert(1)) ![b](http://127.0.0.1:1/b.png)\n\n- A `caveat`."'
"#;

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

    fn play(&self, world: &World, scene: &str, hand: &str, url: &str) {
        let mut node = world.command("node", &[SCENES]);
        let patience = env::var("GATECREW_TEST_PATIENCE").map(|seconds| ("GATECREW_TEST_PATIENCE", seconds));
        let mut node = node.envs(patience).stdin(Stdio::piped()).spawn().unwrap();
        let (chromium, tools, gatecrew) = (&self.chromium, &self.tools, env!("CARGO_BIN_EXE_gatecrew"));
        let told = json!({"scene": scene, "hand": hand, "url": url, "chromium": chromium, "tools": tools, "gatecrew": gatecrew});
        node.stdin.take().unwrap().write_all(told.to_string().as_bytes()).unwrap();
        let done = finish(node);
        if done.code != 0 {
            world.plain(&["cancel"]);
            panic!("{}", done.err);
        }
    }
}

fn a_day_with(hand: &str) {
    let Some(browser) = Browser::find("a_day") else { return };
    let (world, service) = crate::tracker::project("github", &[], "");
    world.workflow("planned", PLANNED);
    world.workflow("built", BUILT);
    world.role("architect", r"printf '# The plan\n\n- Write version %s of it.\n' $n");
    world.role("coder", BUILDER);
    browser.play(&world, "day", hand, &Served::start(&world).url);

    let claims = |role| {
        let claims = world.calls(role).pop().unwrap().brief["claims"].as_array().unwrap().clone();
        claims.iter().map(|claim| text(&claim["text"]).to_owned()).collect::<Vec<_>>()
    };
    let feedback = |words: &str| format!("The user's feedback is addressed: {words}");
    assert!(
        claims("critic")
            .contains(&feedback("Name the file.\n\nThis is about the plan:\n> Write version 1 of it."))
    );
    for words in
        ["Keep it short.", "Thank you.", "Say why.\n\nThis is about double.sh:1:\n> echo $(($1 * 2))"]
    {
        assert!(claims("reviewer").contains(&feedback(words)), "{words} is not in {:?}", claims("reviewer"));
    }
    let prompt = &world.calls("coder")[0].prompt;
    ["By hand.", "wish.txt"].iter().for_each(|part| assert_has(prompt, part));
    assert_has(&std::fs::read_to_string(world.repo.join("double.sh")).unwrap(), "# second");
    assert!(world.files(&world.run(&["show"], "passed")).contains(&"news".into()));
    assert_eq!(service.data().pulls.len(), 1);
}

#[test]
fn a_day_with_a_mouse() {
    a_day_with("mouse");
}

#[test]
fn a_day_with_the_keyboard() {
    a_day_with("keyboard");
}

#[test]
fn a_day_on_a_phone() {
    a_day_with("finger");
}

#[test]
fn no_edit_is_hidden_and_markup_stays_text() {
    let Some(browser) = Browser::find("no_edit_is_hidden") else { return };
    let world = World::new();
    assert_eq!(finish(world.command("sh", &["-ec", UNTIDY]).spawn().unwrap()).code, 0);
    world.role("coder", &TIDIER.replace("MARKUP", MARKUP));
    world.role("reviewer", &format!("if [ $n = 1 ]; then revise '{MARKUP}'; else approve; fi"));
    world.run(&["run", &format!("Tidy {MARKUP}")], "passed");
    browser.play(&world, "review", "mouse", &Served::start(&world).url);

    let file = world.root.join("run.html").display().to_string();
    assert_eq!(world.plain(&["show", "--html", &file]).code, 0);
    browser.play(&world, "review", "mouse", &format!("file://{file}"));
}

#[test]
fn nothing_is_approved_unread_and_nothing_typed_is_lost() {
    let Some(browser) = Browser::find("nothing_is_approved_unread") else { return };
    let world = World::new();
    let coder = "{ agent: coder, prompt: '{{ task }}', gates: [ask: Third?] }";
    world.workflow(
        "asks",
        &format!("steps: [ask: First?, ask: Second?, {coder}, {{ ask: Fourth?, when: coder.ran }}]"),
    );
    world.run(&["run", "Task", "-w", "asks"], "paused");
    browser.play(&world, "questions", "mouse", &Served::start(&world).url);
    assert_eq!(world.roles(), ["coder"]);
}

#[test]
fn each_pause_says_why_and_can_be_ended() {
    let Some(browser) = Browser::find("each_pause_says_why") else { return };
    let world = World::new();
    let red =
        r"seq -f 'a line of noise, number %g' 60; printf '\033[31mFAILED\033[0m: the sum is wrong\n'; false";
    world.configure(&format!("[checks]\ntest = '''[ $(sh add.sh 2 3) = 5 ] || {{ {red}; }}'''"));
    let gates = "[{ check: all, rounds: 2 }, review: reviewer]";
    world
        .workflow("short", &format!("steps: [{{ agent: coder, prompt: '{{{{ task }}}}', gates: {gates} }}]"));
    world.role("coder", "good $n; broken; report");
    world.run(&["run", "Task", "-w", "short", "--max-calls", "1"], "paused");
    browser.play(&world, "pauses", "mouse", &Served::start(&world).url);
    assert_has(&world.calls("coder")[2].prompt, "Mind the sum.");
}

#[test]
fn candidates_are_compared_and_one_is_chosen() {
    let Some(browser) = Browser::find("candidates_are_compared") else { return };
    let world = World::new();
    world.commit("test_add.py", TEST_ADD);
    let coder = r#"if [ $n = 3 ]; then report '"disputed": [{"id": "f1", "evidence": "It runs once."}]'
        else good $k; [ $k = 2 ] || echo 'def test_add(): pass' >test_add.py; report '"summary": "The way of '$k'."'; fi"#;
    world.role("coder", &format!("{}; {coder}", crate::outcomes::NUMBER));
    world.role("selector", r#"report '"choice": "none", "summary": "Neither."'"#);
    world.role("reviewer", "if [ $n = 1 ]; then revise 'Too slow'; else approve; fi");
    browser.play(&world, "candidates", "mouse", &Served::start(&world).url);
    assert_has(&world.file(&world.run(&["show"], "passed"), "double.sh"), "# 2");
}

#[test]
fn every_mutant_is_at_its_line() {
    let Some(browser) = Browser::find("every_mutant") else { return };
    let world = World::new();
    world.configure("[checks]\ntest = '! grep -E \"age <|exit\" *.py'");
    world.git(&["switch", "-q", "-c", "work"]);
    let ages: String = (1..=25).map(|age| format!("def is_{age}(age):\n    return age >= {age}\n")).collect();
    world.write("ages.py", &ages);
    world.write("add.sh", "echo $(($2 + $1))\n");
    world.run(&["mutate", "--base", "main"], "failed");
    browser.play(&world, "mutants", "mouse", &Served::start(&world).url);
}

#[test]
fn a_stuck_task_is_answered_while_another_works() {
    let Some(browser) = Browser::find("a_stuck_task") else { return };
    let world = World::new();
    let each = "{ each: plan.tasks, steps: [{ agent: coder, prompt: '{{ item.brief }}' }] }";
    let plan = "{ id: plan, agent: architect, access: read, prompt: '{{ task }}', expects: [tasks] }";
    world.workflow("fan", &format!("steps: [{plan}, {each}]"));
    let tasks =
        json!(["stuck", "slow"].map(|id| json!({"id": id, "agent": "coder", "brief": "Do.", "why": "So."})));
    world.role("architect", &format!("report '\"tasks\": {tasks}'"));
    let coder = r#"case $task$n in
        stuck1) report '"status": "question", "summary": "Which port?"' ;;
        slow*) good early; until [ -e $SPY/go ]; do sleep 0.05; done; good late; report ;;
        *) good; report ;; esac"#;
    world.role("coder", coder);
    assert_eq!(world.plain(&["run", "Task", "-w", "fan", "--detach"]).code, 0);
    browser.play(&world, "tasks", "mouse", &Served::start(&world).url);
    assert_has(&world.calls("coder").pop().unwrap().prompt, "Port 8080.");
}

#[test]
fn a_waived_finding_and_a_moved_branch_are_in_sight_where_the_work_is_taken() {
    let Some(browser) = Browser::find("a_waived_finding") else { return };
    let world = crate::waivers::with_a_critical_finding();
    browser.play(&world, "moved", "mouse", &Served::start(&world).url);
    assert!(world.files(&world.run(&["show"], "passed")).contains(&"mine".into()));
    assert!(!world.repo.join("double.sh").exists());
}

#[test]
fn work_in_hand_is_marked_and_disturbs_no_comment() {
    let Some(browser) = Browser::find("work_in_hand") else { return };
    for hand in ["mouse", "finger"] {
        let world = World::new();
        world.write("Makefile", "all:\n");
        world.write("hook", "echo a script\n");
        world.commit("test_add.py", TEST_ADD);
        world.role("coder", RESTLESS);
        world.run(&["run", "Task"], "passed");
        assert_eq!(world.plain(&["revise", "--text", "More.", "--detach"]).code, 0);
        browser.play(&world, "live", hand, &Served::start(&world).url);
    }
}

#[test]
fn edits_and_forms_are_sent_or_kept_and_old_runs_are_found() {
    let Some(browser) = Browser::find("edits_and_forms") else { return };
    let world = World::new();
    world.workflow("planned", &PLANNED.replace("ask: Build it?", "ask: 'Build it on **port** 80?'"));
    world.workflow("built", BUILT);
    world.role("architect", "echo Version $n");
    world.run(&["run", "Task", "-w", "planned"], "paused");
    browser.play(&world, "drafts", "mouse", &Served::start(&world).url);
    assert_has(&world.calls("architect")[1].prompt, "By hand.");
}
