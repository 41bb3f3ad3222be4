//! `AzureStorage.*`: the blobs of a storage account, and the files of a data lake, which are the same things.

mod blobs;

use std::sync::Arc;

use url::Url;

use self::blobs::Listed;
use super::Service;
use super::web::{Request, Site, address, download, option, reach};
use crate::eval::Entry;
use crate::library::files::listing;
use crate::library::registry::{Call, Definition, define};
use crate::library::sources::{Found, Level, Place, Row, key_text};
use crate::plan::Relation;
use crate::plan::catalog::SourceKind;
use crate::value::{Binary, DateTimeZone, Error, FailureKind, Lazy, Record, Result, Text, Value};

pub static SERVICE: Service = Service {
    functions: FUNCTIONS,
    kind: &KIND,
    is_by_origin: true,
    keys: &[],
    logins: "# authentication = \"azure-cli\"\n# account_key = \"${NAME_KEY}\"",
    tables: None,
};

static KIND: SourceKind = SourceKind { key: "azure_storage", title: "Azure storage", default_schema: None };

#[rustfmt::skip]
static FUNCTIONS: &[Definition] = &[
    define!("AzureStorage.BlobContents(url as text, optional options as nullable record) as binary", contents,
        "The bytes of a blob."),
    define!("AzureStorage.Blobs(account as text, optional options as nullable record) as table", all_blobs,
        "The containers of a storage account, or the blobs of one."),
    define!("AzureStorage.DataLake(endpoint as text, optional options as nullable record) as table", data_lake,
        "The files in a folder of a data lake and in all of its folders."),
    define!("AzureStorage.DataLakeContents(url as text, optional options as nullable record) as binary", contents,
        "The bytes of a file in a data lake."),
];

#[derive(Clone, Copy, PartialEq)]
enum View {
    /// A name is the whole path within the container.
    Blobs,
    Files,
    /// `HierarchicalNavigation`.
    Folders,
}

#[derive(Clone)]
struct Account {
    place: Place,
    /// As the M names it.
    root: Url,
    view: View,
}

/// One that is missing is an M error, as a missing file is, unless it was listed.
fn blob(site: Result<Arc<Site>>, url: Url, was_listed: bool) -> Binary {
    let shown = address::decoded(&address::shown(&url));
    download(shown.clone(), move || {
        let site = site.clone()?;
        let request = Request::get(site.locate(&url)?, &shown);
        if !was_listed && site.send(&request)?.header("x-ms-error-code").as_deref() == Some("BlobNotFound") {
            return Err(Error::raised("DataSource.NotFound", format!("The blob '{shown}' was not found.")));
        }
        Ok(site.success(&request)?)
    })
}

fn contents(call: &Call, url: Text) -> Result<Binary> {
    let url = address::of_m(&url)?;
    Ok(blob(reach(call.context(), &KIND, &url), url, false))
}

fn all_blobs(call: &Call, account: Text) -> Result<Relation> {
    let is_name = account.chars().all(char::is_alphanumeric);
    open(call, &if is_name { format!("{account}.blob.core.windows.net") } else { account.to_string() }, View::Blobs)
}

fn data_lake(call: &Call, endpoint: Text, options: Option<Record>) -> Result<Relation> {
    let is_hierarchical = option(&options.unwrap_or_default(), "HierarchicalNavigation")?.unwrap_or(false);
    open(call, &endpoint, if is_hierarchical { View::Folders } else { View::Files })
}

fn open(call: &Call, url: &str, view: View) -> Result<Relation> {
    let url = address::of_m(url)?;
    let (root, container, path) = parts(&url);
    let account = Account { place: Place::of(call), root, view };
    if !container.is_empty() {
        return account.folder(&container, &path);
    }
    // A run without rows ends here, knowing that the query needs a connection. Another may have one for a container only.
    match reach(call.context(), &KIND, &url) {
        Err(error) if !error.is(FailureKind::Settings) => Err(error),
        _ => Ok(account.place.table(account.clone())),
    }
}

/// The account's address, the container and the path within it.
fn parts(url: &Url) -> (Url, String, String) {
    let (path, mut root) = (address::decoded(url.path()), url.clone());
    let mut names = path.split('/').filter(|name| !name.is_empty());
    // An emulator has the account in its path.
    let is_emulator = url.domain().is_none_or(|host| host == "localhost");
    root.set_path(if is_emulator { names.next().unwrap_or_default() } else { "" });
    (root, names.next().unwrap_or_default().to_owned(), names.collect::<Vec<_>>().join("/"))
}

fn address_of(root: &Url, container: &str, path: &str) -> Url {
    let mut url = address::below(root, [container].into_iter().chain(path.split('/').filter(|_| !path.is_empty())));
    url.set_query(root.query());
    url
}

fn as_prefix(path: &str) -> String {
    if path.is_empty() { String::new() } else { format!("{path}/") }
}

impl Account {
    /// What is under `path`, or the file that it names.
    fn folder(&self, container: &str, path: &str) -> Result<Relation> {
        let (context, url) = (&self.place.context, address_of(&self.root, container, path));
        let (site, shown) = (reach(context, &KIND, &url)?, address::decoded(&address::shown(&url)));
        // Only a container can be listed. The prefix keeps the list within what the connection answers.
        let (real_root, real_container, real_path) = parts(&site.locate(&url)?);
        let request = Request::get(address_of(&real_root, &real_container, ""), shown);
        let (prefix, real_prefix, is_flat) = (as_prefix(path), as_prefix(&real_path), self.view != View::Folders);
        let mut found = blobs::list(&site, &request, &real_prefix, is_flat)?;
        if found.is_empty() && !real_path.is_empty() {
            found = blobs::list(&site, &request, &real_path, false)?;
            found.retain(|listed| listed.path == real_path);
            if found.is_empty() {
                return Err(Error::raised("DataSource.NotFound", format!("'{}' was not found.", request.shown)));
            }
        }
        found.retain(|listed| listed.size.is_some() || (!is_flat && listed.path != real_path));
        for listed in &mut found {
            listed.path =
                listed.path.strip_prefix(&real_prefix).map_or(path.to_owned(), |rest| format!("{prefix}{rest}"));
        }
        let start = format!("{}/{container}/", address::shown(&self.root));
        let entries = found.into_iter().map(|listed| self.entry(&site, container, &start, listed)).collect();
        Ok(listing(&context.engine, entries, |folder| {
            let (account, container, path) = (self.clone(), container.to_owned(), format!("{prefix}{}", folder.name));
            Lazy::new(move || account.folder(&container, &path).map(Value::from))
        }))
    }

    fn entry(&self, site: &Arc<Site>, container: &str, start: &str, listed: Listed) -> Entry {
        let cut = listed.path.rfind('/').filter(|_| self.view != View::Blobs).map_or(0, |slash| slash + 1);
        let zone = self.place.context.host.timezone();
        let clock = |moment: Option<DateTimeZone>| Some(moment?.to_zone(zone)?.local());
        // An address cannot spell such a name, and would lead to another blob.
        let site = match listed.path.split('/').any(|name| name == "." || name == "..") {
            true => Err(crate::connect::refused(format!("the blob `{}` has no address", listed.path)).into()),
            false => Ok(site.clone()),
        };
        Entry {
            name: listed.path[cut..].to_owned(),
            folder: format!("{start}{}", &listed.path[..cut]),
            content: listed.size.map(|_| blob(site, address_of(&self.root, container, &listed.path), true)),
            size: listed.size,
            created: clock(listed.created),
            modified: clock(listed.modified),
            accessed: None,
            is_hidden: false,
        }
    }

    fn row(&self, container: &str) -> Row {
        let (account, name) = (self.clone(), container.to_owned());
        vec![container.into(), Lazy::new(move || account.folder(&name, "").map(Value::from))]
    }
}

impl Level for Account {
    fn columns(&self) -> &'static [&'static str] {
        &["Name", "Data"]
    }

    fn list(&self) -> Result<Vec<Row>> {
        let site = reach(&self.place.context, &KIND, &self.root)?;
        let request = Request::get(site.locate(&self.root)?, address::shown(&self.root));
        Ok(blobs::containers(&site, &request)?.iter().map(|name| self.row(name)).collect())
    }

    fn find(&self, key: &Record) -> Result<Found> {
        Ok(key_text(key, &["Name"])?.map_or(Found::Unknown, |name| Found::Row(self.row(&name))))
    }
}
