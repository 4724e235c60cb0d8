//! The OpenAI Responses format, with Codex's shell tool.

use serde_json::{Value, json};

use crate::server::{CACHED_TOKENS, Dialect, INPUT_TOKENS, OUTPUT_TOKENS};

pub(crate) const DIALECT: Dialect = Dialect { path: "/responses", say, shell, tool, refuse };

fn say(serial: usize, request: &Value, text: &str) -> Vec<Value> {
    let item = json!({
        "type": "message", "id": format!("msg_{serial}"), "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    });
    response(serial, request, item)
}

fn shell(serial: usize, request: &Value, command: &str) -> Vec<Value> {
    let is_opencode =
        request["tools"].as_array().is_some_and(|all| all.iter().any(|tool| tool["name"] == "bash"));
    let (name, arguments) = match is_opencode {
        false => ("exec_command", json!({"cmd": command})),
        true => ("bash", json!({"command": command, "description": "A step"})),
    };
    tool(serial, request, name, &arguments)
}

fn tool(serial: usize, request: &Value, name: &str, arguments: &Value) -> Vec<Value> {
    let (namespace, name) = name.split_once('/').map_or((None, name), |(space, name)| (Some(space), name));
    let mut item = json!({
        "type": "function_call", "id": format!("fc_{serial}"), "call_id": format!("call_{serial}"),
        "name": name, "arguments": arguments.to_string(), "status": "completed",
    });
    namespace.into_iter().for_each(|namespace| item["namespace"] = namespace.into());
    response(serial, request, item)
}

fn response(serial: usize, request: &Value, item: Value) -> Vec<Value> {
    let id = format!("resp_{serial}");
    let usage = json!({
        "input_tokens": INPUT_TOKENS + CACHED_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
    });
    let created = json!({"id": id, "model": request["model"], "created_at": 0});
    let mut begun = item.clone();
    let text =
        begun.get_mut("content").map(|content| std::mem::replace(content, json!([]))[0]["text"].take());
    let delta = |text| json!({"type": "response.output_text.delta", "item_id": item["id"], "delta": text});
    let start = [
        json!({"type": "response.created", "response": created}),
        json!({"type": "response.output_item.added", "output_index": 0, "item": begun}),
    ];
    let end = [
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ];
    start.into_iter().chain(text.map(delta)).chain(end).collect()
}

pub(crate) fn refuse(status: u16) -> Value {
    let code = match status {
        401 => "invalid_api_key",
        429 => "rate_limit_exceeded",
        _ => "server_error",
    };
    json!({"error": {"code": code, "message": format!("refused by the script: {code}")}})
}
