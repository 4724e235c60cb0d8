//! The passwords inside a value, such as an address or a list of options.

use super::{names, shapes};

/// A password follows a word with one of these endings.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "ACCESSKEY", "ACCOUNTKEY", "APIKEY", "PASSWD", "PASSWORD", "PRIVATEKEY", "PWD", "SECRET", "SECRETKEY", "TOKEN",
];
/// So does one that looks like it, after one of these words.
const WEAK_LABELS: [&str; 5] = ["AUTH", "KEY", "PASS", "SIG", "SIGNATURE"];
/// The same, for these texts.
const SCHEMES: [&str; 2] = ["Basic ", "Bearer "];

fn ends(c: char) -> bool {
    c.is_whitespace() || ";&,\"'<".contains(c)
}

/// `name` is that of the setting that has `value`.
pub(super) fn passwords_in<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let mut found: Vec<_> = logins_in(value).filter_map(password_of).collect();
    found.extend(labelled(value));
    let after = |label| value.split(label).skip(1).filter_map(|rest: &str| rest.split(ends).next());
    found.extend(SCHEMES.into_iter().flat_map(after).filter(|it| shapes::is_telling(it)));
    found.extend(after("<password>"));
    found.extend(value.split(|c: char| ends(c) || "=:@".contains(c)).filter(|word| shapes::is_token(word)));
    found.extend(value.contains("PRIVATE KEY-----").then_some(value));
    found.extend(in_connection(name, value).into_iter().chain(for_a_gem_server(name, value)));
    if value.contains("://") && (names::is_private_address(name) || value.contains("://hooks.")) {
        let last =
            value.split('?').next().and_then(|address| address.splitn(4, '/').nth(3)?.rsplit('/').next());
        found.extend(last.filter(|last| shapes::is_jumbled(last)));
    }
    found.retain(|password| !password.is_empty() && !shapes::is_reference(password));
    found
}

/// The logins of the URLs in `value`, each as it stands before the `@`.
pub fn logins_in(value: &str) -> impl Iterator<Item = &str> {
    value.split("://").skip(1).filter_map(|rest| {
        let address = rest.split(char::is_whitespace).next()?;
        let proper = address.split(['/', ',']).next()?.rsplit_once('@');
        // Many programs take a password that should have been escaped.
        let unescaped = || {
            let login = address.rsplit_once('@')?.0;
            let (user, password) = login.split_once(':')?;
            let is_port = password.split(['/', ',', '?']).next()?.parse::<u16>().is_ok();
            (!user.contains(['/', '[']) && !is_port).then_some(login)
        };
        proper.map(|(login, _)| login).or_else(unescaped)
    })
}

fn password_of(login: &str) -> Option<&str> {
    match login.split_once(':') {
        Some((_, password)) => Some(password),
        None => (login.len() >= shapes::SHORTEST_RANDOM).then_some(login),
    }
}

/// Those written as `password=…`, `"password": "…"` or `Api-Key: …`.
fn labelled(value: &str) -> impl Iterator<Item = &str> {
    value.match_indices(['=', ':']).filter_map(|(at, sign)| {
        let (before, after) = (&value[..at], &value[at + 1..]);
        if sign == ":" && !before.ends_with(['"', '\'']) && !after.starts_with(' ') {
            return None;
        }
        let label = before.trim_end_matches(['"', '\'']).rsplit(|c| ends(c) || c == '?').next()?;
        let label = label.replace(['_', '-'], "").to_uppercase();
        let after = if sign == ":" { after.trim_start() } else { after };
        let password = match after.chars().next()? {
            quote @ ('"' | '\'') => after[1..].split(quote).next()?,
            '{' | '[' => return None,
            _ => after.split(ends).next()?,
        };
        let is_labelled = LABELS.iter().any(|ending| label.ends_with(ending))
            || WEAK_LABELS.contains(&label.as_str()) && shapes::is_jumbled(password);
        (is_labelled && !shapes::is_path(password) && !shapes::is_switch(password)).then_some(password)
    })
}

/// That of `user:password@tcp(host)` or `user/password@host`, which are no URLs.
fn in_connection<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let (login, host) = value.rsplit_once('@')?;
    let login = login.strip_prefix("jdbc:oracle:thin:").unwrap_or(login);
    let (user, password) = login.split_once([':', '/'])?;
    let is_connection = names::is_connection(name) || host.starts_with("tcp(") || value.starts_with("jdbc:");
    let is_user = !user.is_empty() && user.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    // An image is named by its digest in the same way.
    (is_connection && is_user && !login.contains("://") && !host.starts_with("sha256:")).then_some(password)
}

/// Bundler keeps a server's login under its host's name, with two underscores for each dot.
fn for_a_gem_server<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let is_login = name.starts_with("BUNDLE_") && name.contains("__") && !value.contains([' ', '/', '=']);
    password_of(value).filter(|_| is_login)
}
