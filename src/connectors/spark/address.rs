//! An `sc://` URL. It may hold a secret anywhere, so no error quotes any part of it.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, MetadataMap};

use crate::connect::Result;
use crate::connect::examination::{Endpoint, Verdict};
use crate::value::{Failure, FailureKind};

pub const DEFAULT_PORT: u16 = 15002;
/// A shorter value of a header is no secret, and hiding it would garble messages.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone)]
pub struct Address {
    /// An IPv6 address has its brackets.
    host: String,
    port: u16,
    pub uses_tls: bool,
    pub user: String,
    /// A session that something else owns.
    pub session: Option<String>,
    pub catalog: Option<String>,
    pub schema: Option<String>,
    /// The token, and each option that is not pqfold's or Spark's own.
    pub headers: MetadataMap,
    secrets: Vec<String>,
}

fn malformed(what: &str) -> Failure {
    Failure::new(FailureKind::Settings, format!("the Spark URL {what}"))
        .with_help("Write sc://HOST:15002/;use_ssl=true;token=TOKEN, and percent-encode any ; or % in a value.")
}

fn host_and_port(authority: &str) -> Result<(String, u16)> {
    let bad = || malformed("has a bad host or port, or something other than `/;` after them");
    let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
        Some((host, port)) => (host, port.parse().map_err(|_| bad())?),
        None => (authority, DEFAULT_PORT),
    };
    let is_plain = host.chars().all(|character| character.is_ascii_alphanumeric() || "-._:[]".contains(character));
    let host = url::Host::parse(host).ok().filter(|_| is_plain).ok_or_else(bad)?;
    Ok((host.to_string(), port))
}

/// Such a name is shown, so it must not have swallowed another option.
fn name(value: String) -> Result<String> {
    let is_plain = value.chars().all(|character| character.is_alphanumeric() || "_-".contains(character));
    if is_plain { Ok(value) } else { Err(malformed("has a `catalog` or a `schema` that is not one plain name")) }
}

impl Address {
    pub fn parse(url: &str) -> Result<Address> {
        let (_, rest) = url.split_once("://").ok_or_else(|| malformed("has no `//`"))?;
        let (authority, options) = rest.split_once(';').unwrap_or((rest, ""));
        let (host, port) = host_and_port(authority.trim_end_matches('/'))?;
        let (session, catalog, schema, headers, secrets) = Default::default();
        let user = "pqfold".to_owned();
        let mut address = Address { host, port, uses_tls: false, user, session, catalog, schema, headers, secrets };
        let mut tls = None;
        for option in options.split(';').filter(|option| !option.trim().is_empty()) {
            let pair = option.split_once('=').filter(|(_, value)| !value.trim().is_empty());
            let (key, value) = pair.ok_or_else(|| malformed("has an option without a value"))?;
            let value = percent_decode_str(value.trim()).decode_utf8().map_err(|_| malformed("is not UTF-8"))?;
            let (key, value) = (key.trim().to_lowercase(), value.into_owned());
            match key.as_str() {
                "use_ssl" => {
                    let chosen = value.to_lowercase().parse();
                    tls = Some(chosen.map_err(|_| malformed("has a `use_ssl` other than true and false"))?);
                }
                "token" => {
                    address.add_header("authorization", &format!("Bearer {value}"))?;
                    address.secrets.push(value);
                }
                "session_id" => {
                    let id = uuid::Uuid::try_parse(&value);
                    address.session =
                        Some(id.map_err(|_| malformed("has a `session_id` that is no UUID"))?.to_string());
                }
                "user_id" => address.user = value,
                "catalog" => address.catalog = Some(name(value)?),
                "schema" => address.schema = Some(name(value)?),
                // They tune Spark's own clients.
                "user_agent" | "grpc_max_message_size" => {}
                _ => {
                    address.add_header(&key, &value)?;
                    address.secrets.extend((value.len() >= SHORTEST_SECRET).then_some(value));
                }
            }
        }
        let needs_tls = address.headers.contains_key("authorization") && !address.is_on_this_machine();
        address.uses_tls = tls.unwrap_or(needs_tls);
        if needs_tls && !address.uses_tls {
            return Err(malformed("has a `token` and `use_ssl=false`, which would send the token unencrypted"));
        }
        Ok(address)
    }

    fn add_header(&mut self, key: &str, value: &str) -> Result<()> {
        let bad = || malformed("has an option that cannot be sent as a header");
        let mut value: AsciiMetadataValue = value.parse().map_err(|_| bad())?;
        value.set_sensitive(true);
        self.headers.insert(key.parse::<AsciiMetadataKey>().map_err(|_| bad())?, value);
        Ok(())
    }

    pub fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    fn is_on_this_machine(&self) -> bool {
        self.host == "localhost" || self.bare_host().parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    pub fn origin(&self) -> String {
        format!("{}://{}:{}", if self.uses_tls { "https" } else { "http" }, self.host, self.port)
    }

    pub fn server(&self) -> String {
        format!("sc://{}:{}", if self.host == "127.0.0.1" { "localhost" } else { &self.host }, self.port)
    }

    /// Differs between logins, and gives none away.
    pub fn login(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(format!("{:?}", (&self.user, &self.session, &self.secrets)).as_bytes())
    }

    pub fn without_secrets(&self, message: &str) -> String {
        self.secrets.iter().fold(message.to_owned(), |message, secret| message.replace(secret, "***"))
    }

    pub fn endpoint(&self) -> Endpoint<'_> {
        let tls = match self.uses_tls {
            true => Verdict::passed("the certificate is valid"),
            false => Verdict::doubtful("nothing is encrypted", "Add ;use_ssl=true to the `url`."),
        };
        Endpoint { host: self.bare_host(), port: Some(self.port), usual_port: DEFAULT_PORT, tls }
    }
}
