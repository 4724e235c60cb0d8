//! Logins in the sandbox: what a call is lent, and how the user's own is renewed.

mod lending;
mod real;

use serde_json::{Value, json};

const FAR_OFF: i64 = 4_000_000_000;

/// Claude Code's file, with the tokens of this number and their end in Unix seconds.
fn claude_login(number: u32, expires: i64) -> Value {
    json!({"claudeAiOauth": {
        "accessToken": format!("access-{number}"),
        "refreshToken": format!("refresh-{number}"),
        "expiresAt": expires * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "max",
    }})
}

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let began = std::time::Instant::now();
    while !is_so() {
        assert!(began.elapsed().as_secs() < 120, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
