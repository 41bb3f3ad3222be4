//! Keeps a URL's login out of messages.
//!
//! Messages name hosts, databases and paths. A slip in a URL can make a login part of one of those,
//! so such a URL is refused before anything uses it.

use super::Result;
use crate::value::{Failure, FailureKind};

const SECRETS: [&str; 9] = ["password", "passwd", "pass", "pwd", "secret", "token", "key", "sas", "sig"];
const USERS: [&str; 4] = ["user", "username", "uid", "userid"];

/// Whether `text` ends with one of the names. Only a long one may have lost the separator before it.
fn ends_with_name(text: &str, names: &[&str]) -> bool {
    let word = text.trim_end().rsplit(|next: char| !next.is_ascii_alphanumeric()).next().unwrap_or_default();
    names.iter().any(|name| word == *name || (name.len() > 4 && word.ends_with(name)))
}

/// The text before each `=`.
fn keys(text: &str) -> impl Iterator<Item = &str> {
    text.rsplit('=').skip(1)
}

fn names_login(key: &str) -> bool {
    ends_with_name(key, &SECRETS) || ends_with_name(key, &USERS)
}

/// A secret may hold anything. Any other value may be shown, so it must not have swallowed a login.
fn swallows_login(setting: &str) -> bool {
    let is_stray = |key: &str| names_login(key) || key.contains([';', '?']);
    setting.split_once('=').is_some_and(|(key, value)| !ends_with_name(key, &SECRETS) && keys(value).any(is_stray))
}

fn is_misspelt(url: &str) -> bool {
    let Some((_, rest)) = url.split_once(':').filter(|(scheme, _)| scheme.chars().all(char::is_alphanumeric)) else {
        return url.split(';').any(swallows_login);
    };
    if !url.contains("://") {
        // A folder may be called `key=value`.
        let is_folder =
            |key: &str| key.rsplit(['/', '\\']).next().is_some_and(|name| name.chars().all(char::is_alphanumeric));
        return keys(rest).any(|key| names_login(key) && !is_folder(key));
    }
    let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
    let address = place.split_once("//").map_or(place, |(_, rest)| rest).rsplit('@').next().unwrap_or_default();
    // As in `file:///C:/data`.
    let is_on_drive = cfg!(windows) && address.strip_prefix('/').is_some_and(super::disk::has_drive);
    let address = if is_on_drive { &address[3..] } else { address };
    keys(place).any(names_login)
        || keys(address).any(|key| key.contains(['&', ';', '#', ',']))
        || address.split_once('/').is_some_and(|(_, path)| path.contains(':'))
        || options.split('&').any(swallows_login)
}

pub fn refuse_misspelt(url: &str) -> Result<()> {
    let decoded = url.trim().to_lowercase().replace("%3d", "=").replace("%20", " ").replace("user id", "userid");
    if !is_misspelt(&decoded) {
        return Ok(());
    }
    Err(Failure::new(FailureKind::Settings, "the `url` has a setting in the wrong place").with_help(
        "In a URL, `?` comes before the first option and `&` before each other. In a connection string, `;` comes \
         between two settings.",
    ))
}

/// For a kind of URL that names a file or a folder, and so would show `USER:PASSWORD@` as a part of its path.
pub fn refuse_in_path(path: &str) -> Result<()> {
    if path.split(['/', '\\']).any(|part| part.split_once(':').is_some_and(|(_, rest)| rest.contains('@'))) {
        return Err(Failure::new(FailureKind::Settings, "this kind of `url` is a path, and takes no login"));
    }
    Ok(())
}

/// A server's message without the user that it quotes. With a `:` missing, that holds the password too.
pub fn without_user(message: &str, user: &str) -> String {
    let is_apart = |next: Option<char>| next.is_none_or(|next| !next.is_alphanumeric() && next != '_');
    let (mut shown, mut from) = (String::new(), 0);
    // A server cuts a long name short.
    let start = &user[..user.floor_char_boundary(32)];
    for (at, _) in message.match_indices(start).filter(|_| !user.is_empty()) {
        let same = message[at..].chars().zip(user.chars()).take_while(|(shown, own)| shown == own);
        let end = at + same.map(|(character, _)| character.len_utf8()).sum::<usize>();
        if at >= from && is_apart(message[..at].chars().next_back()) && is_apart(message[end..].chars().next()) {
            shown.extend([&message[from..at], "***"]);
            from = end;
        }
    }
    shown + &message[from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_well_formed_url_passes_whatever_its_password_holds() {
        for url in [
            "db://ann:a;b=c&d==@host:1/name?sslmode=require&user=ann&password=key=1",
            "lake:abfss://c@a.dfs.core.windows.net/my lake/year=2024?sas=sv=1&sig=x%3D",
            "lake:abfss://c@a.dfs.core.windows.net/x?tenant_id=1&client_id=2&client_secret=pwd=",
            r"folder:C:\exports\user=ann/key=1",
            "Server=tcp:host,1;User ID=ann;Password='a;token=b';Access Token=sig=",
        ] {
            assert!(refuse_misspelt(url).is_ok(), "{url}");
        }
    }

    #[test]
    fn only_the_whole_name_of_the_user_is_hidden() {
        assert_eq!(without_user("no database for \"a\" (a)", "a"), "no database for \"***\" (***)");
        assert_eq!(without_user(&format!("role \"{}\"", "é".repeat(31)), &"é".repeat(50)), "role \"***\"");
    }
}
