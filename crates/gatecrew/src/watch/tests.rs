//! Screens drawn from journals that are written by hand. No engine holds these runs, so they show as paused.

use gatecrew_journal::{Content, FORMAT, Home, Journal, Origin};
use gatecrew_plan::{Request, Role, Settings, compile_text};
use gatecrew_protocol::{
    self as protocol, Decision, Entry, FindingId, Input, Key, Options, Place, Question, Segment, Snapshot,
    Status, Stop,
};
use gatecrew_views::actions::{Action, Answer};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{Event, KeyCode};
use ratatui::style::{Color, Modifier};
use rusqlite::{Connection, params};
use serde_json::json;
use tempfile::TempDir;

use super::{App, Intent, RunList};

struct Stage {
    home: Home,
    store: Connection,
    _folder: TempDir,
}

impl Stage {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        Journal::open(&home).unwrap();
        let store = Connection::open(home.path().join("journal.sqlite")).unwrap();
        store.pragma_update(None, "synchronous", "OFF").unwrap();
        Self { home, store, _folder: folder }
    }

    fn start(&self, id: &str, task: &str) {
        let origin = Origin { root: "/shop".into(), branch: None, under_uncommitted: None, sandbox: None };
        let insert = "INSERT INTO runs (id, repository, origin) VALUES (?, 'shop', ?)";
        self.store.execute(insert, params![id, json!(origin).to_string()]).unwrap();
        let request = Request { workflow: "build".into(), task: task.into(), ..Request::default() };
        let (steps, role) =
            ("steps: [{agent: coder, prompt: Go}]", Role { name: "coder".into(), ..Role::default() });
        let plan = compile_text(request, steps, [role], Settings::default()).unwrap();
        let start = json!({"plan": plan, "base": Snapshot::default(), "kind": {"branch": {"name": "work"}}, "yes": false});
        self.tell(Content::Entry(Entry::Input(Input::Started(serde_json::from_value(start).unwrap()))));
    }

    /// Adds a row to the latest run.
    fn tell(&self, content: Content) {
        let insert = "INSERT INTO rows (run, at, told, format) SELECT max(number), 0, ?, ? FROM runs";
        self.store.execute(insert, params![json!(content).to_string(), FORMAT]).unwrap();
    }

    fn event(&self, event: protocol::Event) {
        self.tell(Content::Entry(Entry::Event(event)));
    }

    fn call(&self, round: u32, doing: &str) {
        let (key, call) = (
            Key::from(step("inner").join(Segment::Round(round))),
            protocol::Call { role: "coder".into(), ..Default::default() },
        );
        self.tell(Content::Entry(Entry::Requested { key: key.clone(), effect: call.into() }));
        self.tell(Content::Activity { key, text: doing.into() });
    }

    fn ask(&self, key: &str, text: &str) {
        let options = Options {
            approve: true,
            text: true,
            waive: ["f1", "f2"].map(|id| FindingId(id.into()).into()).into(),
            ..Options::default()
        };
        let question = Question { key: step(key).into(), text: text.into(), options, ..Question::default() };
        self.event(protocol::Event::Asked(question));
        self.event(protocol::Event::Stopped(Stop { status: Status::Paused, reason: None }));
    }

    fn app(&self, colours: bool) -> App {
        let journal = Journal::open(&self.home).unwrap();
        let run = journal.latest(None, 1).unwrap().pop();
        App::new(self.home.clone(), journal, RunList::new(None), run, colours).unwrap()
    }
}

fn step(id: &str) -> Place {
    Place::default().join(Segment::Step(id.into()))
}

fn paused() -> Stage {
    let stage = Stage::new();
    stage.start("2027-login", "ログインを追加する \u{1b}[2J");
    stage.event(protocol::Event::StepBegan { step: step("work") });
    stage.event(protocol::Event::StepBegan { step: step("inner") });
    stage.call(1, "Bash \u{1b}]0;owned\u{7} cargo test");
    stage.ask("q1", "Build it?");
    stage
}

fn draw(app: &mut App, width: u16, height: u16) -> Buffer {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    app.refresh(height).unwrap();
    terminal.draw(|frame| app.draw(frame, 0)).unwrap();
    terminal.backend().buffer().clone()
}

fn lines(app: &mut App, width: u16, height: u16) -> Vec<String> {
    let line = |cells: &[ratatui::buffer::Cell]| {
        let (mut text, mut at) = (String::new(), 0);
        while let Some(cell) = cells.get(at) {
            text += cell.symbol();
            at += console::measure_text_width(cell.symbol()).max(1);
        }
        text.trim_end().to_owned()
    };
    draw(app, width, height).content.chunks(width.into()).map(line).collect()
}

/// What the last of the keys asks for.
fn keys(app: &mut App, keys: &str) -> Option<Action> {
    let key = |letter| match letter {
        '\n' => KeyCode::Enter,
        '\u{1b}' => KeyCode::Esc,
        '$' => KeyCode::End,
        letter => KeyCode::Char(letter),
    };
    let wishes: Vec<_> = keys.chars().filter_map(|letter| app.take(Event::Key(key(letter).into()))).collect();
    wishes.into_iter().find_map(|wish| if let Intent::Act(action) = wish { Some(action) } else { None })
}

fn answer(answer: Answer) -> Option<Action> {
    let answer = Answer { question: Some("q1".into()), ..answer };
    Some(Action::Answer { run: "2027-login".into(), answer })
}

#[test]
fn a_narrow_screen_has_the_question_and_every_key() {
    let screen = [
        "! paused  ログインを追加す…",
        "0.0s · 1 call · cost unknown",
        "────────────────────────────",
        "! Needs you  Build it?",
        "────────────────────────────",
        "Build it?",
        "────────────────────────────",
        "a approve  c comment",
        "w waive  r reject",
        "o take over  x cancel",
        "↑↓ move  ←→ fold  enter read",
        "d diff  esc runs  q quit",
    ];
    assert_eq!(lines(&mut paused().app(true), 28, 12), screen);
}

#[test]
fn every_screen_fits_every_size_and_holds_no_control_code() {
    let stage = paused();
    let mut app = stage.app(true);
    for pressed in ["", "j", "$", "\n", "\n", "c日本語のコメント", "\u{1b}\u{1b}"] {
        keys(&mut app, pressed);
        for (width, height) in
            [0, 1, 2, 3, 11, 99, 100].into_iter().flat_map(|w| [0, 1, 4, 30].map(|h| (w, h)))
        {
            let cells = draw(&mut app, width, height).content;
            assert!(cells.iter().all(|cell| !cell.symbol().contains(char::is_control)));
        }
    }
    assert!(lines(&mut app, 60, 6)[2].starts_with("! paused    shop: ログインを追加する �[2J  Bui"));
}

#[test]
fn without_colours_the_choice_still_shows() {
    let stage = paused();
    assert_eq!(draw(&mut stage.app(true), 120, 20)[(0, 0)].fg, Color::Yellow);
    let screen = draw(&mut stage.app(false), 120, 20);
    assert!(screen.content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(screen[(0, 3)].modifier.contains(Modifier::REVERSED));
}

#[test]
fn a_call_shows_its_activity_and_a_step_folds() {
    let stage = paused();
    let mut app = stage.app(true);
    keys(&mut app, "$");
    assert!(lines(&mut app, 120, 20).concat().contains("Bash �]0;owned� cargo test"));
    (2..=1000).for_each(|round| stage.call(round, &format!("Read {round}.rs")));
    draw(&mut app, 120, 20);
    keys(&mut app, "$");
    assert!(lines(&mut app, 120, 20).concat().contains("Read 1000.rs"));
    keys(&mut app, "hhhh");
    assert!(lines(&mut app, 120, 20)[5].starts_with("○ work ▸"));
}

#[test]
fn no_single_key_and_no_paste_answers() {
    let stage = paused();
    let mut app = stage.app(true);
    assert!(app.take(Event::Paste("ay\n".into())).is_none());
    assert_eq!(keys(&mut app, "a\nnx\nnc\n\u{1b}"), None);
    assert_eq!(
        keys(&mut app, "ay"),
        answer(Answer { decision: Some(Decision::Approve), ..Answer::default() })
    );
    assert_eq!(keys(&mut app, "ay"), None, "the first is still under way");
    app.acted(Ok(()));
    let waiver = Answer { waive: vec!["f2".into()], text: Some("Known".into()), ..Answer::default() };
    assert_eq!(keys(&mut app, "wf2\nKnown\n"), answer(waiver));
}

#[test]
fn a_refused_comment_is_kept_and_a_stale_prompt_is_closed() {
    let stage = paused();
    let mut app = stage.app(true);
    let comment = answer(Answer { text: Some("Use quotes".into()), ..Answer::default() });
    assert_eq!(keys(&mut app, "cUse quotes\n"), comment);
    app.acted(Err(gatecrew_plan::Problem::new("the disk is full").into()));
    assert!(lines(&mut app, 80, 20).concat().contains("the disk is fullYour comment or answer:> Use quotes"));

    keys(&mut app, "\u{1b}a");
    stage.event(protocol::Event::Settled { key: step("q1").into() });
    stage.ask("q2", "Ship it?");
    assert!(lines(&mut app, 80, 20).concat().contains("The run has moved on"));
    assert_eq!(keys(&mut app, "y"), None);
}

#[test]
fn a_message_that_is_being_typed_outlasts_a_new_question() {
    let stage = Stage::new();
    stage.start("2027-login", "Add login");
    let _engine = gatecrew_journal::Lock::take(&stage.home, "2027-login").unwrap();
    let mut app = stage.app(true);
    let run = || "2027-login".to_owned();
    assert_eq!(keys(&mut app, "py"), Some(Action::Pause { run: run() }));
    app.acted(Ok(()));
    keys(&mut app, "vUse ");
    stage.event(protocol::Event::Asked(Question { key: step("q1").into(), ..Question::default() }));
    draw(&mut app, 80, 20);
    assert_eq!(
        keys(&mut app, "tabs\n"),
        Some(Action::Revise { run: run(), points: vec!["Use tabs".into()] })
    );
}

#[test]
fn the_list_keeps_its_choice_as_runs_come_and_reaches_the_oldest() {
    let stage = Stage::new();
    let mut app = stage.app(true);
    assert!(lines(&mut app, 80, 8)[2].starts_with("None yet."));
    (1..=300).for_each(|number| stage.start(&format!("run-{number}"), &format!("Task {number}")));
    for _ in 0..3 {
        draw(&mut app, 80, 8);
        keys(&mut app, "$");
    }
    stage.start("run-301", "Task 301");
    draw(&mut app, 80, 8);
    keys(&mut app, "\n");
    assert_eq!(lines(&mut app, 80, 8)[0], "! paused  Task 1");
}
