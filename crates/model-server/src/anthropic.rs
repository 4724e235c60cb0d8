//! The Anthropic Messages format, with Claude Code's shell tool.

use serde_json::{Value, json};

use crate::server::{CACHED_TOKENS, Dialect, INPUT_TOKENS, OUTPUT_TOKENS};

pub(crate) const DIALECT: Dialect = Dialect { path: "/messages", say, shell, tool, refuse };

fn say(serial: usize, request: &Value, text: &str) -> Vec<Value> {
    let block = json!({"type": "text", "text": ""});
    message(serial, request, block, json!({"type": "text_delta", "text": text}), "end_turn")
}

fn shell(serial: usize, request: &Value, command: &str) -> Vec<Value> {
    tool(serial, request, "Bash", &json!({"command": command}))
}

fn tool(serial: usize, request: &Value, name: &str, input: &Value) -> Vec<Value> {
    let block = json!({"type": "tool_use", "id": format!("toolu_{serial}"), "name": name, "input": {}});
    let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
    message(serial, request, block, delta, "tool_use")
}

fn message(serial: usize, request: &Value, block: Value, delta: Value, stop_reason: &str) -> Vec<Value> {
    let usage = |output| json!({"input_tokens": INPUT_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": output});
    vec![
        json!({"type": "message_start", "message": {
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant",
            "model": request["model"], "content": [], "usage": usage(1),
        }}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage(OUTPUT_TOKENS)}),
        json!({"type": "message_stop"}),
    ]
}

fn refuse(status: u16) -> Value {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        _ => "api_error",
    };
    json!({"type": "error", "error": {"type": kind, "message": "refused by the script"}})
}
