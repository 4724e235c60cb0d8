//! A login to Amazon Bedrock. Of the user's profiles, a call is lent only the one that it uses.

use std::io;
use std::path::Path;

use super::helper::Helper;
use super::loan::{Content, Loan, printing};
use super::{User, read};

/// Variables that name a file with a token.
const TOKEN_FILES: [&str; 2] = ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"];
/// The settings of a profile that logs in through a browser. Its cached tokens are renewed as they are used.
const SESSIONS: [&str; 3] = ["sso_session", "sso_start_url", "login_session"];
/// The beginnings of the settings that say where a profile's credentials come from.
const SOURCES: [&str; 8] =
    ["aws_", "sso_", "login_", "credential_", "source_profile", "role_", "web_identity_", "external_id"];

/// The lines of one section, each as its name and its text. An indented line has the name of the one that it is under.
struct Section(Vec<(String, String)>);

impl Section {
    /// From every section of `text` that has one of these titles.
    fn of(text: &str, titles: &[&str]) -> Self {
        let (mut lines, mut is_inside, mut parent) = (Vec::new(), false, None::<String>);
        for line in text.trim_start_matches('\u{feff}').lines() {
            let trimmed = line.trim();
            if let Some((title, _)) = trimmed.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                let title = title.replace(['"', '\''], "").split_whitespace().collect::<Vec<_>>().join(" ");
                (is_inside, parent) = (titles.contains(&title.as_str()), None);
            } else if let Some((name, value)) = trimmed.split_once('=')
                && is_inside
                && !trimmed.starts_with(['#', ';'])
            {
                if let Some(parent) = parent.as_ref().filter(|_| line.starts_with([' ', '\t'])) {
                    lines.push((parent.clone(), format!("  {trimmed}")));
                    continue;
                }
                let name = name.trim().to_lowercase();
                parent = value.trim().is_empty().then(|| name.clone());
                lines.push((name, trimmed.to_owned()));
            }
        }
        Self(lines)
    }

    fn get(&self, name: &str) -> Option<&str> {
        let (_, line) = self.0.iter().rfind(|(key, _)| key == name)?;
        let value = line.split_once('=')?.1;
        value.split(" #").next()?.split(" ;").next().map(str::trim).filter(|value| !value.is_empty())
    }

    fn text(&self, title: &str) -> String {
        self.0.iter().fold(format!("[{title}]\n"), |text, (_, line)| text + line + "\n")
    }
}

struct Files {
    config: String,
    credentials: String,
}

impl Files {
    fn read(user: &User) -> io::Result<Self> {
        let text = |name, default| {
            let bytes = read(&user.file(name, default))?.unwrap_or_default();
            io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let config = text("AWS_CONFIG_FILE", ".aws/config")?;
        Ok(Self { config, credentials: text("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")? })
    }

    /// The chosen profile, and those through which it assumes its role.
    fn profiles(&self, user: &User, chosen: Option<&str>) -> Vec<(String, Section)> {
        let mut next = Some(chosen.or(user.variable("AWS_PROFILE")).unwrap_or("default").to_owned());
        let mut found: Vec<(String, Section)> = Vec::new();
        while let Some(name) = next.take().filter(|name| found.iter().all(|(seen, _)| seen != name)) {
            let mut profile = Section::of(&self.config, &[&format!("profile {name}"), &title(&name)]);
            let newer = Section::of(&self.credentials, &[&name]);
            profile.0.retain(|(key, _)| newer.0.iter().all(|(other, _)| other != key));
            profile.0.extend(newer.0);
            next = profile.get("source_profile").map(str::to_owned);
            found.push((name, profile));
        }
        found.retain(|(_, profile)| !profile.0.is_empty());
        found
    }
}

fn title(profile: &str) -> String {
    if profile == "default" { profile.to_owned() } else { format!("profile {profile}") }
}

/// `chosen` is a profile that the program's settings name.
/// `has_own` says that the program gets its credentials in another way, and wants only settings such as the region.
pub(super) fn lend(loan: &mut Loan, user: &User, chosen: Option<&str>, has_own: bool) -> io::Result<()> {
    let is_named = chosen.or(user.variable("AWS_PROFILE")).is_some();
    let has_own = has_own
        || user.variable("AWS_BEARER_TOKEN_BEDROCK").is_some()
        || user.variable("AWS_ACCESS_KEY_ID").is_some() && !is_named;
    let files = Files::read(user)?;
    let mut sections = Vec::new();
    loan.readable.extend(user.files(&TOKEN_FILES));
    for (index, (name, mut profile)) in files.profiles(user, chosen).into_iter().enumerate() {
        let export =
            ["aws", "configure", "export-credentials", "--format=process", &format!("--profile={name}")];
        let helper = match profile.get("credential_process") {
            _ if has_own || profile.get("aws_access_key_id").is_some() => None,
            Some(script) => Some(Helper::shell(&format!("credential_process of {name}"), script, user)),
            None if SESSIONS.iter().any(|setting| profile.get(setting).is_some()) => {
                Some(Helper::new(&format!("AWS profile {name}"), &export, user))
            }
            None => None,
        };
        let is_whole = helper.is_some() || has_own;
        if is_whole {
            profile.0.retain(|(key, _)| !SOURCES.iter().any(|start| key.starts_with(start)));
        }
        loan.readable.extend(profile.get("web_identity_token_file").map(|file| user.path(file)));
        if let Some(services) = profile.get("services").map(|services| format!("services {services}")) {
            sections.push((Section::of(&files.config, &[&services]).text(&services), None));
        }
        let printed = helper.map(|helper| (format!("aws-profile-{index}"), Content::Printed(helper)));
        sections.push((profile.text(&title(&name)), printed.as_ref().map(|(file, _)| file.clone())));
        loan.files.extend(printed);
        if is_whole {
            break;
        }
    }
    let config = move |folder: &Path| {
        let process = |file: &String| format!("credential_process = {}\n", printing(&folder.join(file)));
        sections
            .iter()
            .map(|(text, file)| text.clone() + &file.as_ref().map(process).unwrap_or_default())
            .collect()
    };
    loan.files.push(("aws-config".to_owned(), Content::Made(Box::new(config))));
    loan.add("aws-credentials", "");
    loan.pointers.push(("AWS_CONFIG_FILE", "aws-config".to_owned()));
    loan.pointers.push(("AWS_SHARED_CREDENTIALS_FILE", "aws-credentials".to_owned()));
    Ok(())
}
