//! Gemini CLI's logins: a Google account, a key, or Vertex AI.
//!
//! Google's refresh tokens can be used any number of times, so a call renews its own copy and the user's stays good.

use std::{fs, io};

use super::loan::Loan;
use super::{Login, User, google, read};
use crate::furnishing::read_settings;

pub(crate) struct Gemini;

/// The user with the variables of the program's `.env`, which give way to their own, and the way of logging in.
fn configured(user: &User) -> (User, String) {
    let text = fs::read_to_string(user.folder.join(".env")).unwrap_or_default();
    let variables = text.lines().filter_map(|line| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
        user.variable(name.trim()).is_none().then_some((name.trim(), value))
    });
    let user = user.with(variables);
    let settings = read_settings(&user.folder.join("settings.json"));
    let way = match settings["security"]["auth"]["selectedType"].as_str() {
        Some(way) => way,
        None if user.is_on("GOOGLE_GENAI_USE_GCA") => "oauth-personal",
        None if user.is_on("GOOGLE_GENAI_USE_VERTEXAI") => "vertex-ai",
        None => "gemini-api-key",
    };
    (user, way.to_owned())
}

impl Login for Gemini {
    fn hint(&self) -> &'static str {
        "run `gemini` and sign in, or check GEMINI_API_KEY"
    }

    fn keys(&self) -> &'static [&'static str] {
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"]
    }

    fn stores(&self) -> &'static [&'static str] {
        &["oauth_creds.json", "gemini-credentials.json"]
    }

    fn providers(&self, user: &User) -> Vec<String> {
        vec![if configured(user).1 == "vertex-ai" { "google-vertex" } else { "google" }.into()]
    }

    fn loan(&self, user: &User) -> io::Result<Loan> {
        let mut loan = Loan::default();
        for name in self.stores() {
            read(&user.folder.join(name))?.into_iter().for_each(|bytes| loan.add(name, bytes));
        }
        let (user, way) = configured(user);
        // With an account it also tries the file that this variable names.
        let names_file = way == "oauth-personal" && user.variable("GOOGLE_APPLICATION_CREDENTIALS").is_some();
        if way == "vertex-ai" || names_file && loan.files.is_empty() {
            google::lend(&mut loan, &user)?;
        }
        Ok(loan)
    }
}
