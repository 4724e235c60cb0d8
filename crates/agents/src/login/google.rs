//! A login to Vertex AI: Google's application default credentials. Using them doesn't change them, so a copy will do.

use std::io;
use std::path::PathBuf;

use super::loan::Loan;
use super::{User, read};
use crate::furnishing::read_settings;

const VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const COPY: &str = "google-credentials.json";

fn file(user: &User) -> PathBuf {
    let default = user.file("CLOUDSDK_CONFIG", ".config/gcloud").join("application_default_credentials.json");
    user.variable(VARIABLE).map_or(default, |file| user.path(file))
}

pub(super) fn lend(loan: &mut Loan, user: &User) -> io::Result<()> {
    if let Some(credentials) = read(&file(user))? {
        // Federated credentials name a file with a token, which something else keeps fresh.
        let source = &read_settings(&file(user))["credential_source"]["file"];
        loan.readable.extend(source.as_str().map(|file| user.path(file)));
        loan.add(COPY, credentials);
        loan.pointers.push((VARIABLE, COPY.to_owned()));
    }
    Ok(())
}
