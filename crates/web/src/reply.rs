//! The server's answers, each with the headers that keep a browser from doing more with it.

use gatecrew_error::Result;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::{Response, StatusCode};
use serde::Serialize;
use serde_json::json;

use crate::document::Document;

const POLICY_FOR_DATA: &str = "default-src 'none'";
const ALWAYS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
];
const TURNED_AWAY: &str = "This address no longer works, since each start of gatecrew serve has a new token. Open the \
                           whole address that it printed last. Your runs are unaffected.";

pub(crate) type Reply = Response<Full<Bytes>>;

pub(crate) fn page(status: StatusCode, Document { html, policy }: Document) -> Reply {
    reply(status, "text/html", &policy, html.into_bytes())
}

pub(crate) fn data(value: &impl Serialize) -> Result<Reply> {
    Ok(reply(StatusCode::OK, "application/json", POLICY_FOR_DATA, serde_json::to_vec(value)?))
}

pub(crate) fn refusal(status: StatusCode, why: &str) -> Reply {
    reply(status, "application/json", POLICY_FOR_DATA, json!({"error": why}).to_string().into())
}

/// For a request that the guard doesn't admit. A person who has opened an old address gets a page.
pub(crate) fn turned_away(is_for_a_person: bool) -> Result<Reply> {
    Ok(match is_for_a_person {
        true => page(StatusCode::FORBIDDEN, Document::saying(TURNED_AWAY)?),
        false => refusal(StatusCode::FORBIDDEN, TURNED_AWAY),
    })
}

fn reply(status: StatusCode, kind: &str, policy: &str, body: Vec<u8>) -> Reply {
    let head = Response::builder()
        .status(status)
        .header("Content-Type", format!("{kind}; charset=utf-8"))
        .header("Content-Security-Policy", format!("{policy}; frame-ancestors 'none'"));
    let head = ALWAYS.into_iter().fold(head, |head, (name, value)| head.header(name, value));
    head.body(body.into()).expect("our headers are ASCII")
}
