//! Plays a script of turns to whichever program connects, in the dialect that the request's path names.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, RETRY_AFTER};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::sync::oneshot;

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
    address: SocketAddr,
    script: Arc<Script>,
    /// The thread ends when the sender is dropped.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

type Choose = dyn FnMut(usize, &Value) -> Turn + Send;

struct Script {
    choose: Mutex<Box<Choose>>,
    requests: Mutex<Vec<Value>>,
}

impl ModelServer {
    /// Each request that offers tools takes the next turn, and the last turn repeats.
    pub fn start(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns: Vec<Turn> = turns.into_iter().collect();
        assert!(!turns.is_empty(), "a script needs a turn");
        Self::playing(move |serial, _| turns[serial.min(turns.len()) - 1].clone())
    }

    /// `choose` gets each request that offers tools, with its number from 1.
    pub fn playing(choose: impl FnMut(usize, &Value) -> Turn + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("it is bound");
        let script = Arc::new(Script { choose: Mutex::new(Box::new(choose)), requests: Mutex::default() });
        let (stop, stopped) = oneshot::channel();
        let serving = accept(listener, script.clone());
        let thread = thread::spawn(move || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_io().build().expect("a runtime");
            runtime.spawn(serving);
            runtime.block_on(stopped).ok();
        });
        Self { address, script, running: Some((stop, thread)) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The bodies of the requests that took a turn, in order.
    pub fn requests(&self) -> Vec<Value> {
        self.script.requests.lock().expect("the server is alive").clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

type Reply = Response<Full<Bytes>>;

async fn accept(listener: TcpListener, script: Arc<Script>) {
    let listener = listener.set_nonblocking(true).and_then(|()| tokio::net::TcpListener::from_std(listener));
    let listener = listener.expect("a socket that can be polled");
    loop {
        let Ok((stream, _)) = listener.accept().await else { continue };
        let script = script.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let script = script.clone();
            async move {
                let (head, body) = request.into_parts();
                body.collect().await.map(|body| answer(head.uri.path(), &body.to_bytes(), &script))
            }
        });
        tokio::spawn(http1::Builder::new().half_close(true).serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(path: &str, body: &[u8], script: &Script) -> Reply {
    let dialect = DIALECTS.iter().find(|dialect| path.ends_with(dialect.path));
    let (Some(dialect), Ok(body)) = (dialect, serde_json::from_slice::<Value>(body)) else {
        return error(404, &json!({"error": {"message": "not scripted"}}));
    };
    // Programs also ask for titles and summaries, and offer no tools then.
    if !offers_tools(&body) {
        return stream(&(dialect.say)(0, &body, "ok"));
    }
    let mut requests = script.requests.lock().expect("the test is alive");
    requests.push(body.clone());
    let serial = requests.len();
    match &script.choose.lock().expect("the test is alive")(serial, &body) {
        Turn::Say(text) => stream(&(dialect.say)(serial, &body, text)),
        Turn::Shell(command) => stream(&(dialect.shell)(serial, &body, command)),
        Turn::Tool(name, input) => stream(&(dialect.tool)(serial, &body, name, input)),
        Turn::Refuse { status, retry_after } => {
            let mut reply = error(*status, &(dialect.refuse)(*status));
            reply.headers_mut().extend(retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
            reply
        }
    }
}

/// Tools are listed at the top, or in an item of the input.
fn offers_tools(body: &Value) -> bool {
    let items = body["input"].as_array().into_iter().flatten();
    items.chain([body]).any(|holder| holder["tools"].as_array().is_some_and(|tools| !tools.is_empty()))
}

fn reply(status: u16, kind: &str, body: String) -> Reply {
    Response::builder().status(status).header(CONTENT_TYPE, kind).body(body.into()).expect("a valid status")
}

fn error(status: u16, body: &Value) -> Reply {
    reply(status, "application/json", body.to_string())
}

fn stream(events: &[Value]) -> Reply {
    let frame = |event: &Value| {
        let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
        format!("{}data: {event}\n\n", name.unwrap_or_default())
    };
    reply(200, "text/event-stream", events.iter().map(frame).collect())
}
