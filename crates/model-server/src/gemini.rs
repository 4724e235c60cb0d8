//! The Gemini format, with Gemini CLI's shell tool.

use serde_json::{Value, json};

use crate::server::{CACHED_TOKENS, Dialect, INPUT_TOKENS, OUTPUT_TOKENS};

pub(crate) const DIALECT: Dialect = Dialect { path: ":streamGenerateContent", say, shell, tool, refuse };

fn say(_serial: usize, _request: &Value, text: &str) -> Vec<Value> {
    candidate(json!({"text": text}))
}

fn shell(serial: usize, request: &Value, command: &str) -> Vec<Value> {
    tool(serial, request, "run_shell_command", &json!({"command": command}))
}

fn tool(_serial: usize, _request: &Value, name: &str, input: &Value) -> Vec<Value> {
    candidate(json!({"functionCall": {"name": name, "args": input}}))
}

fn candidate(part: Value) -> Vec<Value> {
    vec![json!({
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": [part]}}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS + CACHED_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        },
    })]
}

fn refuse(status: u16) -> Value {
    json!({"error": {"code": status, "message": "refused by the script"}})
}
