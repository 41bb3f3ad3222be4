//! Schemas on the cluster that `PQFOLD_TEST_SPARK` names, which may be Sail or Apache Spark.

#[path = "../../../src/connectors/spark/dialect/grammar.rs"]
mod grammar;
#[path = "../../../src/connectors/spark/proto.rs"]
pub mod proto;

use arrow::array::{Array, AsArray};
use arrow::datatypes::DataType;
use arrow::ipc::reader::StreamReader;
use arrow::util::display::array_value_to_string;
use tokio::runtime::{Builder, Runtime};
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

use super::{Connection, Driver, Language, Owner};
use crate::support::database::Database;
use crate::support::server;

pub struct Spark;

/// Sail has Delta tables and no collations, and Spark as it comes has it the other way round.
pub fn is_sail() -> bool {
    static IS_SAIL: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    *IS_SAIL.get_or_init(|| {
        Session::connect(&server("SPARK")).statement("SELECT current_catalog()").unwrap() == [[Some("sail".to_owned())]]
    })
}

/// Changes the session that the URL names.
pub fn configure(url: &str, settings: &[(&str, &str)]) {
    Session::connect(url).set(settings);
}

impl Driver for Spark {
    fn create(&self) -> (String, Owner) {
        let (id, folder) = (uuid::Uuid::new_v4(), tempfile::tempdir().unwrap());
        let schema = format!("pqfold_test_{}", id.simple());
        // Sail keeps its catalog in the session.
        let session = if is_sail() { format!(";session_id={id}") } else { String::new() };
        let server = format!("{}/{session}", server("SPARK").trim_end_matches('/'));
        let location = url::Url::from_directory_path(folder.path()).unwrap();
        Session::connect(&server).statement(&format!("CREATE DATABASE {schema} LOCATION '{location}'")).unwrap();
        (format!("{server};schema={schema}"), Box::new(Created { server, schema, _folder: folder }))
    }

    fn connect(&self, url: &str) -> Box<dyn Connection> {
        Box::new(Session::connect(url))
    }

    fn language(&self) -> Option<Language> {
        Some(Language {
            dialect: pqfold::Dialect::Spark,
            name: "spark",
            title: "Spark SQL",
            grammar: &grammar::Grammar,
        })
    }

    fn column_type(&self, ty: &str) -> String {
        let (name, rest) = ty.split_at(ty.find([' ', '(']).unwrap_or(ty.len()));
        let rest = rest.replace(" primary key", " not null").replace(" precision", "").replace(" unique", "");
        let name = match name.to_lowercase().as_str() {
            "text" | "uuid" => "string",
            "bytea" | "blob" => "binary",
            "timestamp" => "timestamp_ntz",
            "timestamptz" => "timestamp",
            "real" => "float",
            "numeric" if !rest.starts_with('(') => "decimal(38,20)",
            _ => name,
        };
        format!("{name}{rest}")
    }

    fn caseless_text(&self, _database: &Database) -> &'static str {
        if is_sail() { "string" } else { "string collate utf8_lcase" }
    }

    fn columns_query(&self, table: &str) -> String {
        format!("{COLUMNS_OF}\"{table}\"")
    }
}

const COLUMNS_OF: &str = "DESCRIBE TABLE ";

/// The statements of standard SQL in Spark's quotes.
fn respelled(sql: &str) -> Vec<String> {
    let (mut statements, mut current, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = sql.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            (_, Some(open)) if character == open && characters.next_if_eq(&open).is_some() => {
                current += if open == '\'' { "\\'" } else { "\"" };
            }
            ('\'' | '"', _) if quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                current.push(if character == '"' { '`' } else { '\'' });
            }
            ('\\', Some('\'')) | ('`', Some('"')) => current.extend([character, character]),
            (';', None) => statements.push(std::mem::take(&mut current)),
            _ => current.push(character),
        }
    }
    statements.push(current);
    statements.retain(|statement| !statement.trim().is_empty());
    statements
}

struct Session {
    grpc: Grpc<Channel>,
    id: String,
    is_own: bool,
    runtime: Runtime,
}

fn user() -> Option<proto::UserContext> {
    Some(proto::UserContext { user_id: "pqfold".to_owned() })
}

impl Session {
    fn connect(url: &str) -> Session {
        let option = |key: &str| url.split(';').find_map(|option| option.strip_prefix(key)?.strip_prefix('='));
        // With a thread of its own, it answers the server's pings while the test does something else.
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let endpoint = Endpoint::from_shared(format!("http://{}", url.split(['/', ';']).nth(2).unwrap())).unwrap();
        let channel = runtime.block_on(endpoint.http2_max_header_list_size(1 << 20).connect()).unwrap();
        let id = option("session_id").map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
        let session = Session { grpc: Grpc::new(channel), id, is_own: option("session_id").is_none(), runtime };
        let settings = [
            ("spark.sql.session.timeZone", "UTC"),
            ("spark.sql.timeType.enabled", "true"),
            ("spark.sql.variable.substitute", "false"),
            // Rows are written with texts for dates.
            ("spark.sql.storeAssignmentPolicy", "LEGACY"),
        ];
        session.set(&settings);
        if let Some(schema) = option("schema") {
            session.statement(&format!("USE DATABASE {schema}")).unwrap();
        }
        session
    }

    fn set(&self, settings: &[(&str, &str)]) {
        let operation = Some(proto::ConfigOperation::setting(settings));
        self.call("Config", proto::ConfigRequest { session_id: self.id.clone(), user_context: user(), operation })
            .unwrap();
    }

    fn call(&self, method: &str, request: impl prost::Message + 'static) -> Result<proto::Empty, Status> {
        self.runtime.block_on(async {
            let (mut grpc, path) = (self.grpc.clone(), format!("{}/{method}", proto::SERVICE).parse().unwrap());
            grpc.ready().await.unwrap();
            Ok(grpc.unary(Request::new(request), path, ProstCodec::default()).await?.into_inner())
        })
    }

    fn statement(&self, sql: &str) -> Result<Vec<Vec<Option<String>>>, Status> {
        let request = proto::ExecutePlanRequest {
            session_id: self.id.clone(),
            user_context: user(),
            plan: Some(proto::Plan::of_sql(sql)),
            ..Default::default()
        };
        self.runtime.block_on(async {
            let (mut grpc, path) = (self.grpc.clone(), format!("{}/ExecutePlan", proto::SERVICE).parse().unwrap());
            grpc.ready().await.unwrap();
            let codec = ProstCodec::<_, proto::ExecutePlanResponse>::default();
            let mut stream = grpc.server_streaming(Request::new(request), path, codec).await?.into_inner();
            let mut rows = Vec::new();
            while let Some(response) = stream.message().await? {
                let Some(batch) = response.arrow_batch else { continue };
                for batch in StreamReader::try_new(&batch.data[..], None).unwrap().map(Result::unwrap) {
                    let cells = |row| batch.columns().iter().map(|column| cell(column, row)).collect();
                    rows.extend((0..batch.num_rows()).map(cells));
                }
            }
            Ok(rows)
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.is_own {
            let _ = self.call(
                "ReleaseSession",
                proto::ReleaseSessionRequest { session_id: self.id.clone(), user_context: user() },
            );
        }
    }
}

impl Connection for Session {
    fn run(&self, sql: &str) -> Result<Vec<Vec<Option<String>>>, String> {
        let mut rows = Vec::new();
        for mut statement in respelled(sql) {
            if statement.trim().starts_with("CREATE TABLE") && statement.trim().ends_with(')') {
                // Delta has no type for a time.
                let has_time = statement.contains(" time,") || statement.contains(" time)");
                statement += if is_sail() && !has_time { " USING delta" } else { " USING parquet" };
            }
            rows = match self.statement(&statement) {
                Err(status) if sql.starts_with(COLUMNS_OF) && status.message().contains("NOT_FOUND") => Vec::new(),
                rows => rows.map_err(|status| status.message().to_owned())?,
            };
        }
        if sql.starts_with(COLUMNS_OF) {
            let line =
                |row: Vec<Option<String>>| vec![Some(Vec::from_iter(row.into_iter().take(2).flatten()).join(" "))];
            rows = rows.into_iter().map(line).collect();
        }
        Ok(rows)
    }
}

/// As PostgreSQL prints it.
fn cell(column: &dyn Array, row: usize) -> Option<String> {
    if column.logical_nulls().is_some_and(|nulls| nulls.is_null(row)) {
        return None;
    }
    let text = || array_value_to_string(column, row).unwrap();
    Some(match column.data_type() {
        DataType::Boolean => if column.as_boolean().value(row) { "t" } else { "f" }.to_owned(),
        DataType::Binary | DataType::LargeBinary => format!("\\x{}", text()),
        DataType::Float32 | DataType::Float64 => text().trim_end_matches(".0").to_owned(),
        DataType::Timestamp(unit, _) => {
            let counts = arrow::compute::cast(column, &DataType::Int64).unwrap();
            let moments = arrow::compute::cast(&counts, &DataType::Timestamp(*unit, None)).unwrap();
            let text = array_value_to_string(&moments, row).unwrap().replace('T', " ");
            if text.contains('.') { text.trim_end_matches('0').to_owned() } else { text }
        }
        _ => text(),
    })
}

struct Created {
    server: String,
    schema: String,
    _folder: tempfile::TempDir,
}

impl Drop for Created {
    fn drop(&mut self) {
        let mut session = Session::connect(&self.server);
        session.is_own = true;
        let _ = session.statement(&format!("DROP DATABASE {} CASCADE", self.schema));
    }
}
