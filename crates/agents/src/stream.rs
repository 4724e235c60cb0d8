//! Follows an agent program's stream of JSON lines, whatever its dialect, to the call's reply.

use gatecrew_process::{Exit, Flow, Line, Lines, Stream as Pipe};
use gatecrew_report::Usage;

use crate::child::Child;
use crate::programs::{Dialect, Event};
use crate::{Activity, Backend, Conversation, Ending, Reply, Request, refusal};

/// A longer line is skipped. No model writes a message of this size.
const LINE_BYTES: usize = 64 << 20;
const NOTICE_BYTES: usize = 16 << 10;

pub(crate) struct Stream<'a> {
    lines: Lines,
    notices: Lines,
    heard: Heard<'a>,
}

struct Heard<'a> {
    backend: &'a Backend,
    dialect: Box<dyn Dialect>,
    request: &'a Request,
    tell: &'a mut dyn FnMut(Activity),
    conversation: Option<Conversation>,
    usage: Usage,
    ending: Option<Ending>,
    flow: Flow,
    unsent: Vec<u8>,
}

impl<'a> Stream<'a> {
    pub fn new(
        backend: &'a Backend,
        dialect: Box<dyn Dialect>,
        request: &'a Request,
        tell: &'a mut dyn FnMut(Activity),
    ) -> Self {
        let heard = Heard {
            backend,
            dialect,
            request,
            tell,
            conversation: request.conversation.clone(),
            usage: Usage::default(),
            ending: None,
            flow: Flow::Continue,
            unsent: Vec::new(),
        };
        Self { lines: Lines::new(LINE_BYTES), notices: Lines::new(NOTICE_BYTES), heard }
    }

    pub fn push(&mut self, pipe: Pipe, bytes: &[u8]) -> Flow {
        match pipe {
            Pipe::Stdout => self.lines.push(bytes, |line| self.heard.line(line)),
            Pipe::Stderr => self.notices.push(bytes, |line| self.heard.notice(line)),
        }
        match &self.heard.flow {
            Flow::Continue if !self.heard.unsent.is_empty() => {
                Flow::Send(std::mem::take(&mut self.heard.unsent))
            }
            flow => flow.clone(),
        }
    }

    pub fn finish(mut self, child: &Child) -> Reply {
        self.lines.finish(|line| self.heard.line(line));
        for event in self.heard.dialect.finish(child.exit, &child.stderr) {
            self.heard.event(event);
        }
        let Heard { backend, request, conversation, usage, ending, .. } = self.heard;
        let lost = backend.program.filter(|_| request.conversation.is_some());
        let is_lost = |said: &str| lost.is_some_and(|program| said.contains(program.unknown_conversation()));
        let ending = match (ending, child.exit) {
            (Some(Ending::Message(text)), Exit::Code(0) | Exit::Lingered | Exit::Stopped) => {
                refusal::in_message(&text).unwrap_or(Ending::Message(text))
            }
            (Some(Ending::ConversationLost), _) => return Ending::ConversationLost.into(),
            (None, Exit::Stopped) => Ending::Interrupted,
            (Some(Ending::Failed(said)), _) if is_lost(&said) => return Ending::ConversationLost.into(),
            (None | Some(Ending::Failed(_)), _) if is_lost(&child.stderr) => {
                return Ending::ConversationLost.into();
            }
            (Some(Ending::Failed(said)), _) => {
                refusal::in_error(&said).unwrap_or_else(|| child.failure(&said))
            }
            (Some(Ending::Message(_)), _) => child.failure(""),
            (None, _) => refusal::in_error(&child.stderr).unwrap_or_else(|| child.failure("")),
            (Some(ending), _) => ending,
        };
        Reply { ending, usage, conversation }
    }
}

impl Heard<'_> {
    fn line(&mut self, line: Line) {
        let text = String::from_utf8_lossy(line.bytes);
        let events = match serde_json::from_str(&text) {
            Ok(json) => self.dialect.read(&json),
            // Wrappers and older releases print their notices as plain text.
            Err(_) if !line.cut && self.ending.is_none() => {
                refusal::in_last_line(&text).map(Event::Ended).into_iter().collect()
            }
            Err(_) => Vec::new(),
        };
        for event in events {
            self.event(event);
        }
    }

    fn notice(&mut self, line: Line) {
        let program = self.backend.program.filter(|_| self.ending.is_none());
        if let Some(event) = program.and_then(|program| program.notice(&String::from_utf8_lossy(line.bytes)))
        {
            self.event(event);
        }
    }

    fn event(&mut self, event: Event) {
        match event {
            Event::Opened(id) => {
                let total = self.conversation.as_ref().map(Conversation::total).unwrap_or_default();
                self.conversation =
                    Conversation::new(self.backend.name(), &id, &self.request.instructions, total);
                self.conversation.clone().map(Activity::Opened).into_iter().for_each(&mut *self.tell);
            }
            Event::Did(activity) => (self.tell)(activity),
            Event::Used { total, own } => {
                let before = self.request.conversation.as_ref().map(Conversation::total).unwrap_or_default();
                self.usage = share(total, before, own);
                if let Some(conversation) = &mut self.conversation {
                    conversation.set_total(total);
                }
            }
            Event::AlsoUsed(more) => self.usage = added(self.usage, more),
            // What a program says while it is being ended is no result.
            _ if self.flow == Flow::Abort || self.request.stop.is_fired() => {}
            Event::Send(bytes) => self.unsent.extend(bytes),
            Event::Ended(ending) => (self.ending, self.flow) = (Some(ending), Flow::Finished),
            Event::Hopeless(ending) => (self.ending, self.flow) = (Some(ending), Flow::Abort),
        }
    }
}

/// A figure stays unknown only if both are.
fn added(usage: Usage, more: Usage) -> Usage {
    let sum = |one: Option<u64>, other| one.into_iter().chain(other).reduce(u64::saturating_add);
    Usage {
        input: sum(usage.input, more.input),
        cached: sum(usage.cached, more.cached),
        output: sum(usage.output, more.output),
        cost_usd: usage.cost_usd.into_iter().chain(more.cost_usd).reduce(|one, other| one + other),
    }
}

/// This call's part of a running total. It includes what an interrupted call before it never reported. A program that
/// was killed may have lost count, so it is never less than the program's `own` figure for the call.
fn share(total: Usage, before: Usage, own: Usage) -> Usage {
    fn part<T: Copy + PartialOrd + std::ops::Sub<Output = T>>(
        total: Option<T>,
        before: Option<T>,
        own: Option<T>,
    ) -> Option<T> {
        let added = total
            .map(|total| before.filter(|before| *before <= total).map_or(total, |before| total - before));
        if own > added { own } else { added }
    }
    Usage {
        input: part(total.input, before.input, own.input),
        cached: part(total.cached, before.cached, own.cached),
        output: part(total.output, before.output, own.output),
        cost_usd: part(total.cost_usd, before.cost_usd, own.cost_usd),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::programs::acp;

    const UNFINISHED: &[&str] = &[
        r#"{"type":"system","subtype":"init","session_id":"s1"}"#,
        r#"{"type":"system","subtype":"api_retry","error_status":429,"retry_delay_ms":1e300}"#,
        r#"{"type":"assistant","message":{"content":[{"type":"text","text":"Done."},7]}}"#,
        r#"{"type":"result","subtype":"success","is_error":true,"result":"Done."}"#,
        r#"{"type":"result","subtype":"success","result":"Done.","total_cost_usd":-1}"#,
        r#"{"type":"thread.started","thread_id":"--help"}"#,
        r#"{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}"#,
        r#"{"type":"turn.failed","error":null}"#,
        r#"{"type":"message","role":"assistant","content":"Done.","delta":true}"#,
        r#"{"type":"result","status":"error","stats":{"total_tokens":1,"input_tokens":2}}"#,
        r#"{"type":"text","sessionID":"--help","part":{"text":"Done."}}"#,
        r#"{"type":"step_finish","part":{"reason":"tool-calls","tokens":{"input":18446744073709551615}}}"#,
        r#"{"type":"step_finish","part":{"reason":"length"}}"#,
        r#"{"type":"assistant.message","data":{"content":"Done.","toolRequests":[{}]}}"#,
        r#"{"type":"result","exitCode":0}"#,
        "{\"id\":1,\"result\":{\"protocolVersion\":1}}\n{\"id\":2,\"result\":{\"sessionId\":\"s\"}}",
        r#"{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Done."}}}}"#,
        r#"{"id":4,"result":{"stopReason":"max_tokens"}}"#,
        r#"{"id":3,"method":"session/request_permission","params":7}"#,
    ];
    const RESULTS: &str = r#"
{"type":"item.completed","item":{"type":"agent_message","text":"Fertig ✓"}}
{"type":"turn.completed","usage":{"input_tokens":1,"cached_input_tokens":2}}
{"type":"message","role":"assistant","content":"Fertig"}
{"type":"message","role":"assistant","content":" ✓"}
{"type":"text","part":{"text":"Fertig ✓"}}
{"type":"step_finish","part":{"reason":"stop"}}
{"type":"assistant.message","data":{"content":"Fertig ✓"}}
{"id":1,"result":{"protocolVersion":1}}
{"id":2,"result":{"sessionId":"s"}}
{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Fertig ✓"}}}}
{"id":4,"result":{"stopReason":"end_turn"}}
{"type":"result","is_error":false,"subtype":"success","result":"Fertig ✓","status":"success","exitCode":0}"#;

    fn endings(bytes: &[u8], chunk: usize, exit: Exit) -> Vec<Ending> {
        let ending = |backend: Backend| {
            let temp = tempfile::tempdir().unwrap();
            let request = Request::new("", "/".into(), temp.path().into(), temp.path().join("state"));
            let (mut tell, mut job) = (|_| {}, backend.job(&request));
            let dialect = match backend.program {
                Some(program) => program.prepare(&request, &mut job).unwrap(),
                None => acp::prepare(&request, Vec::new(), &mut job),
            };
            let mut stream = Stream::new(&backend, dialect, &request, &mut tell);
            for piece in bytes.chunks(chunk) {
                stream.push(Pipe::Stdout, piece);
            }
            stream.finish(&Child { exit, stderr: String::new() }).ending
        };
        Backend::known().chain([Backend::over_acp("mine", &[])]).map(ending).collect()
    }

    fn noise() -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(any::<u8>(), 0..40)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_stream_without_a_result_is_no_success(
            lines in prop::collection::vec(
                prop_oneof![noise(), prop::sample::select(UNFINISHED).prop_map(|line| line.as_bytes().to_vec())],
                0..12,
            ),
            chunk in 1..200usize,
        ) {
            for ending in endings(&lines.join(&b'\n'), chunk, Exit::Code(0)) {
                prop_assert!(!matches!(ending, Ending::Message(_)));
            }
        }

        #[test]
        fn a_result_counts_after_any_noise_but_only_with_exit_0(noise in noise(), chunk in 1..200usize, code in 0..2) {
            for ending in endings(&[&noise, RESULTS.as_bytes()].concat(), chunk, Exit::Code(code)) {
                prop_assert_eq!(ending == Ending::Message("Fertig ✓".into()), code == 0);
            }
        }
    }
}
