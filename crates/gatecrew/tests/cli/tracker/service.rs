//! One set of issues and pull requests on loopback, served as Linear and as GitHub. A page holds two items.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub const TOKEN: &str = "a-test-token";

type Jobs = Box<dyn FnMut(&str) -> Vec<Value> + Send>;
const LOG: &str =
    "2027-01-01T00:00:00.0Z FAILED: zebras on Windows\n2027-01-01T00:00:01.0Z ##[error]Exit 1\nTidying up\n";
pub const PAGE: usize = 2;

#[derive(Default)]
pub struct Issue {
    pub uuid: String,
    pub title: String,
    pub body: String,
    pub parent: Option<usize>,
    pub blockers: Vec<usize>,
    /// Every state that it has had.
    pub states: Vec<String>,
    pub comments: Vec<String>,
    pub links: Vec<String>,
}

impl Issue {
    pub fn state(&self) -> &str {
        self.states.last().unwrap()
    }
}

pub struct Request {
    pub method: String,
    pub path: String,
    pub body: Value,
}

impl Request {
    pub fn writes(&self) -> bool {
        self.body["query"].as_str().map_or(self.method != "GET", |query| query.starts_with("mutation"))
    }
}

pub struct Reply(pub u16, pub String, pub Value);

pub fn ok(body: Value) -> Reply {
    Reply(200, String::new(), body)
}

type Hook<T> = Option<Box<dyn FnMut(&Request) -> T + Send>>;

#[derive(Default)]
pub struct Data {
    pub url: String,
    pub issues: Vec<Issue>,
    pub ids: HashSet<String>,
    pub pulls: Vec<Value>,
    pub reviews: Vec<Value>,
    /// Gives the check runs of a commit.
    pub ci: Option<Jobs>,
    /// May answer in the service's place.
    pub before: Hook<Option<Reply>>,
    /// May have the reply lost, once the request has taken effect.
    pub after: Hook<bool>,
}

impl Data {
    pub fn add(&mut self, title: &str, body: &str, parent: Option<usize>) -> usize {
        let uuid = format!("00000000-0000-4000-8000-{:012}", self.issues.len());
        let (title, body, states) = (title.into(), body.into(), vec!["Todo".into()]);
        self.issues.push(Issue { uuid, title, body, parent, states, ..Issue::default() });
        self.issues.len() - 1
    }

    pub fn children(&self, parent: usize) -> Vec<usize> {
        (0..self.issues.len()).filter(|index| self.issues[*index].parent == Some(parent)).collect()
    }

    /// Loses the first reply to each write.
    pub fn lose_replies(&mut self) {
        let mut seen = HashSet::new();
        self.after = Some(Box::new(move |request| {
            request.writes() && seen.insert(format!("{}{}", request.path, request.body))
        }));
    }
}

#[derive(Clone)]
pub struct Service(Arc<Mutex<Data>>);

impl Service {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let service = Self(Arc::new(Mutex::new(Data { url, ..Data::default() })));
        let served = service.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| _ = served.answer(&stream))
        });
        service
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.0.lock().unwrap()
    }

    fn answer(&self, mut stream: &TcpStream) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            head.iter().find_map(|line| Some(line.to_lowercase().strip_prefix(name)?.to_owned()))
        };
        let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let mut words = head.first()?.split(' ').map(str::to_owned);
        let request = Request {
            method: words.next()?,
            path: words.next()?,
            body: serde_json::from_slice(&body).unwrap_or_default(),
        };

        let (mut data, linear) = (self.data(), request.path == "/linear");
        let Reply(status, headers, body) = if request.path == "/signed-log" {
            assert_eq!(header("authorization: "), None);
            ok(LOG.into())
        } else if header("authorization: ")? != format!("{}{TOKEN}", if linear { "" } else { "bearer " }) {
            Reply(401, String::new(), json!({"message": "Bad credentials"}))
        } else if let Some(reply) = data.before.as_mut().and_then(|before| before(&request)) {
            reply
        } else if linear {
            data.linear(&request.body)
        } else {
            data.github(&request)
        };
        if data.after.as_mut().is_some_and(|after| after(&request)) {
            return None;
        }
        let body = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
        write!(stream, "HTTP/1.1 {status} -\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()).ok()
    }
}
