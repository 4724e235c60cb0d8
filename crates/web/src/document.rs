//! Puts the page together as one HTML document, which loads nothing else.

use std::collections::VecDeque;

use gatecrew_error::Result;
use gatecrew_views::{Context, Detail, Listings};
use serde_json::{Map, Value, json};

use crate::secret::secret;

macro_rules! page {
    ($($name:literal),*) => { [$(include_str!(concat!("../page/", $name))),*] };
}

/// Each comes after those that it imports.
const MODULES: &[&str] = &page![
    "dom.js",
    "words.js",
    "address.js",
    "store.js",
    "source.js",
    "dialogs.js",
    "controls.js",
    "texts.js",
    "remarks.js",
    "comments.js",
    "lines.js",
    "file.js",
    "tree.js",
    "changes.js",
    "documents.js",
    "candidates.js",
    "needs.js",
    "leftovers.js",
    "steering.js",
    "verdict.js",
    "timeline.js",
    "graph.js",
    "evidence.js",
    "run.js",
    "list.js",
    "start.js",
    "alerts.js",
    "keys.js",
    "main.js"
];
const STYLES: &[&str] = &page!["base.css", "run.css", "change.css", "activity.css"];

/// A single file holds the changes of this many rounds, and takes no more parts once it has this many bytes.
const ROUNDS: usize = 16;
const PART_BYTES: usize = 8 << 20;

pub(crate) struct Document {
    pub html: String,
    pub policy: String,
}

impl Document {
    /// With `embedded` answers, the page asks no server and offers no action.
    pub fn new(embedded: Option<&Value>) -> Result<Self> {
        // Nothing but `<` can end the element or change how it is parsed.
        let data = embedded.unwrap_or(&Value::Null).to_string().replace('<', "\\u003c");
        let script: String = MODULES.iter().map(|module| unlinked(module)).collect();
        Self::of(if embedded.is_some() { "'none'" } else { "'self'" }, |nonce| {
            format!(
                r#"<noscript>This page needs JavaScript. In a terminal, try <code>gatecrew show</code>.</noscript>
<script type="application/json" id="embedded">{data}</script>
<script type="module" nonce="{nonce}">{script}</script>"#
            )
        })
    }

    /// A page that has only these words of ours.
    pub fn saying(words: &'static str) -> Result<Self> {
        Self::of("'none'", |_| {
            format!(r#"<main class="turned-away card"><h1>gatecrew</h1><p>{words}</p></main>"#)
        })
    }

    fn of(connect: &str, body: impl FnOnce(&str) -> String) -> Result<Self> {
        let nonce = secret()?;
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
             connect-src {connect}; base-uri 'none'; form-action 'none'; \
             require-trusted-types-for 'script'; trusted-types 'none'"
        );
        let (style, body) = (STYLES.concat(), body(&nonce));
        let html = format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>gatecrew</title>
<style nonce="{nonce}">{style}</style>
<body>
{body}
</body>
</html>
"#
        );
        Ok(Self { html, policy })
    }
}

/// What follows the module's imports, to share one scope with the others. So top-level names must be unique.
fn unlinked(module: &str) -> &str {
    module.rsplit_once(".js\";\n").map_or(module, |(_, rest)| rest)
}

/// The page for one run as it stands, with all that it needs inside.
pub fn single_file(detail: &Detail) -> Result<String> {
    let (mut parts, mut bytes, listings) = (Map::new(), 0, Listings::default());
    let mut names = VecDeque::from(detail.part_names(ROUNDS));
    while bytes < PART_BYTES
        && let Some(name) = names.pop_front()
    {
        // Rounds have many files in common, so a file goes by its key alone.
        let stored = name.find('#').map_or(&*name, |at| &name[at..]);
        let Some(part) = detail.part(&name).filter(|_| !parts.contains_key(stored)) else { continue };
        // The checkout may be gone, and the rest is still worth having.
        let loaded =
            part.load(&listings, Context::Near).unwrap_or_else(|error| json!({"error": error.to_string()}));
        for file in loaded["files"].as_array().into_iter().flatten().rev() {
            let file_name = format!("{name}#{}", file["key"].as_str().unwrap_or_default());
            if file["is_generated"] == true {
                names.push_back(file_name)
            } else {
                names.push_front(file_name)
            }
        }
        bytes += loaded.to_string().len();
        parts.insert(stored.to_owned(), loaded);
    }
    Ok(Document::new(Some(&json!({"run": detail.view(), "parts": parts})))?.html)
}
