//! The OpenAI Chat Completions format, with the shell tool of OpenCode and Copilot CLI.

use serde_json::{Value, json};

use crate::responses::refuse;
use crate::server::{CACHED_TOKENS, Dialect, INPUT_TOKENS, OUTPUT_TOKENS};

pub(crate) const DIALECT: Dialect = Dialect { path: "/chat/completions", say, shell, tool, refuse };

fn say(serial: usize, request: &Value, text: &str) -> Vec<Value> {
    completion(serial, request, json!({"role": "assistant", "content": text}), "stop")
}

fn shell(serial: usize, request: &Value, command: &str) -> Vec<Value> {
    tool(serial, request, "bash", &json!({"command": command, "description": "Run it"}))
}

fn tool(serial: usize, request: &Value, name: &str, input: &Value) -> Vec<Value> {
    let function = json!({"name": name, "arguments": input.to_string()});
    let call = json!({"index": 0, "id": format!("call_{serial}"), "type": "function", "function": function});
    completion(serial, request, json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
}

fn completion(serial: usize, request: &Value, delta: Value, reason: &str) -> Vec<Value> {
    vec![json!({
        "id": format!("chatcmpl-{serial}"), "object": "chat.completion.chunk", "created": 1, "model": request["model"],
        "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS + CACHED_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        },
    })]
}
