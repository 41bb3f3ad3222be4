//! The keys of a connection that has `web`.

use super::keys::{Item, Keys};
use crate::connectors::{WEB_KEYS, WebSettings};
use crate::diagnostic::Problem;

const OF_ANY: [&str; 2] = ["url", "text"];
pub const NOT_TEXTS: &[&str] = &["web", "headers", "max_reply_mb"];

/// `None` for a connection of another kind.
pub fn read(connection: Item, keys: &Keys) -> Result<Option<WebSettings>, Problem> {
    let start = |item: Item| {
        WebSettings::new(&item.text()?).map_err(|fault| Problem::from(item.invalid(format!("`web` {fault}"))))
    };
    let settings = keys.get("web", start)?;
    let is_for_web = |key: &str| WEB_KEYS.contains(&key) || NOT_TEXTS.contains(&key);
    let is_astray = |item: &Item| !OF_ANY.contains(&item.key) && is_for_web(item.key) != settings.is_some();
    if let Some(item) = connection.entries()?.into_iter().find(is_astray) {
        let problem = match settings {
            Some(_) => item.invalid(format!("a connection with `web` has no `{}`", item.key)),
            None => (item.invalid(format!("`{}` is only for a connection with `web`", item.key)))
                .help("A database takes its login and its options in the `url`."),
        };
        return Err(problem.into());
    }
    let Some(mut settings) = settings else { return Ok(None) };
    for key in WEB_KEYS {
        settings.values.extend(keys.get(key, Item::text)?.map(|value| (*key, value)));
    }
    let headers = keys.named("headers", Item::text)?.into_iter();
    settings.headers = headers.map(|header| (header.name, header.value)).collect();
    settings.max_reply_mb = keys.get("max_reply_mb", |item| {
        let size = item.integer().and_then(|size| size.try_into().ok()).filter(|size| *size > 0);
        size.ok_or_else(|| item.must_be("a whole number above zero"))
    })?;
    Ok(Some(settings))
}
