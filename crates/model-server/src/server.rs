//! Plays a script of turns to whichever program connects, in the dialect that the request's path names.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::{anthropic, chat, gemini, responses};

/// The uncached input tokens that every reply reports.
pub const INPUT_TOKENS: u64 = 100;
/// The cached input tokens that every reply reports.
pub const CACHED_TOKENS: u64 = 40;
/// The output tokens that every reply reports.
pub const OUTPUT_TOKENS: u64 = 20;

/// The model's answer to one request.
#[derive(Clone, Debug)]
pub enum Turn {
    Say(String),
    /// Runs a command with the program's own shell tool.
    Shell(String),
    /// Calls a tool by name, with this input. One in a namespace of Codex's is `namespace/name`.
    Tool(String, Value),
    /// An HTTP error, with a `retry-after` header in seconds.
    Refuse {
        status: u16,
        retry_after: Option<u32>,
    },
}

impl Turn {
    pub fn say(text: impl Into<String>) -> Self {
        Self::Say(text.into())
    }

    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell(command.into())
    }

    pub fn refuse(status: u16) -> Self {
        Self::Refuse { status, retry_after: None }
    }
}

/// One wire format. A reply is the events of a stream, made from a serial number, the request and the content.
pub(crate) struct Dialect {
    pub path: &'static str,
    pub say: fn(usize, &Value, &str) -> Vec<Value>,
    pub shell: fn(usize, &Value, &str) -> Vec<Value>,
    pub tool: fn(usize, &Value, &str, &Value) -> Vec<Value>,
    pub refuse: fn(u16) -> Value,
}

const DIALECTS: [Dialect; 4] = [anthropic::DIALECT, chat::DIALECT, gemini::DIALECT, responses::DIALECT];

/// A running server, which stops when dropped.
pub struct ModelServer {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Value>>>,
    thread: Option<JoinHandle<()>>,
}

impl ModelServer {
    /// Each request that offers tools takes the next turn, and the last turn repeats.
    pub fn start(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns: Vec<Turn> = turns.into_iter().collect();
        assert!(!turns.is_empty(), "a script needs a turn");
        Self::playing(move |serial, _| turns[serial.min(turns.len()) - 1].clone())
    }

    /// `choose` gets each request that offers tools, with its number from 1.
    pub fn playing(mut choose: impl FnMut(usize, &Value) -> Turn + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("a free loopback port"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let thread = thread::spawn({
            let (server, requests) = (server.clone(), requests.clone());
            move || {
                for mut request in server.incoming_requests() {
                    let response = answer(&mut request, &mut choose, &requests);
                    // A program that was stopped is no longer listening.
                    request.respond(response).ok();
                }
            }
        });
        Self { server, requests, thread: Some(thread) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The bodies of the requests that took a turn, in order.
    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().expect("the server is alive").clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.server.unblock();
        self.thread.take().map(JoinHandle::join);
    }
}

type Reply = Response<std::io::Cursor<Vec<u8>>>;

fn answer(
    request: &mut Request,
    choose: &mut dyn FnMut(usize, &Value) -> Turn,
    requests: &Mutex<Vec<Value>>,
) -> Reply {
    let path = request.url().split('?').next().unwrap_or_default();
    let dialect = DIALECTS.iter().find(|dialect| path.ends_with(dialect.path));
    let (Some(dialect), Ok(body)) = (dialect, serde_json::from_reader::<_, Value>(request.as_reader()))
    else {
        return error(404, &json!({"error": {"message": "not scripted"}}));
    };
    // Programs also ask for titles and summaries, and offer no tools then.
    if !offers_tools(&body) {
        return stream(&(dialect.say)(0, &body, "ok"));
    }
    let mut requests = requests.lock().expect("the test is alive");
    requests.push(body.clone());
    let serial = requests.len();
    match &choose(serial, &body) {
        Turn::Say(text) => stream(&(dialect.say)(serial, &body, text)),
        Turn::Shell(command) => stream(&(dialect.shell)(serial, &body, command)),
        Turn::Tool(name, input) => stream(&(dialect.tool)(serial, &body, name, input)),
        Turn::Refuse { status, retry_after } => {
            let wait = retry_after.map(|seconds| header("retry-after", &seconds.to_string()));
            wait.into_iter().fold(error(*status, &(dialect.refuse)(*status)), Response::with_header)
        }
    }
}

/// Tools are listed at the top, or in an item of the input.
fn offers_tools(body: &Value) -> bool {
    let items = body["input"].as_array().into_iter().flatten();
    items.chain([body]).any(|holder| holder["tools"].as_array().is_some_and(|tools| !tools.is_empty()))
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("an ASCII header")
}

fn error(status: u16, body: &Value) -> Reply {
    Response::from_data(body.to_string())
        .with_status_code(status)
        .with_header(header("content-type", "application/json"))
}

fn stream(events: &[Value]) -> Reply {
    let frame = |event: &Value| {
        let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
        format!("{}data: {event}\n\n", name.unwrap_or_default())
    };
    Response::from_data(events.iter().map(frame).collect::<String>())
        .with_header(header("content-type", "text/event-stream"))
}
