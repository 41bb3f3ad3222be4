//! The messages of Spark Connect that pqfold uses, with only the fields that it uses. A member of a `oneof` is
//! an optional field on the wire.

use prost::Message;

pub const SERVICE: &str = "/spark.connect.SparkConnectService";

#[derive(Clone, PartialEq, Message)]
pub struct Empty {}

#[derive(Clone, PartialEq, Message)]
pub struct UserContext {
    #[prost(string, tag = "1")]
    pub user_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Plan {
    #[prost(message, optional, tag = "1")]
    pub root: Option<Relation>,
    #[prost(message, optional, tag = "2")]
    pub command: Option<Command>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Command {
    #[prost(message, optional, tag = "3")]
    pub create_dataframe_view: Option<CreateView>,
}

#[derive(Clone, PartialEq, Message)]
pub struct CreateView {
    #[prost(message, optional, tag = "1")]
    pub input: Option<Relation>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(bool, tag = "4")]
    pub replace: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct LocalRelation {
    #[prost(bytes = "vec", tag = "1")]
    pub data: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Relation {
    #[prost(message, optional, tag = "10")]
    pub sql: Option<Sql>,
    #[prost(message, optional, tag = "11")]
    pub local_relation: Option<LocalRelation>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Sql {
    #[prost(string, tag = "1")]
    pub query: String,
}

impl Plan {
    pub fn of_sql(query: &str) -> Plan {
        Plan {
            root: Some(Relation { sql: Some(Sql { query: query.to_owned() }), local_relation: None }),
            command: None,
        }
    }

    /// Makes a temporary view of an Arrow stream.
    pub fn of_view(name: &str, data: Vec<u8>) -> Plan {
        let input = Some(Relation { sql: None, local_relation: Some(LocalRelation { data }) });
        let view = CreateView { input, name: name.to_owned(), replace: true };
        Plan { root: None, command: Some(Command { create_dataframe_view: Some(view) }) }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct ExecutePlanRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
    #[prost(message, optional, tag = "3")]
    pub plan: Option<Plan>,
    #[prost(message, repeated, tag = "5")]
    pub request_options: Vec<RequestOption>,
    #[prost(string, optional, tag = "6")]
    pub operation_id: Option<String>,
    #[prost(string, optional, tag = "8")]
    pub client_observed_server_side_session_id: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RequestOption {
    #[prost(message, optional, tag = "1")]
    pub reattach_options: Option<ReattachOptions>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ReattachOptions {
    #[prost(bool, tag = "1")]
    pub reattachable: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct ExecutePlanResponse {
    #[prost(message, optional, tag = "2")]
    pub arrow_batch: Option<ArrowBatch>,
    #[prost(string, tag = "13")]
    pub response_id: String,
    #[prost(message, optional, tag = "14")]
    pub result_complete: Option<Empty>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ArrowBatch {
    #[prost(int64, tag = "1")]
    pub row_count: i64,
    #[prost(bytes = "bytes", tag = "2")]
    pub data: bytes::Bytes,
    #[prost(int64, optional, tag = "3")]
    pub start_offset: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ReattachExecuteRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
    #[prost(string, tag = "3")]
    pub operation_id: String,
    #[prost(string, optional, tag = "5")]
    pub last_response_id: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ReleaseExecuteRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
    #[prost(string, tag = "3")]
    pub operation_id: String,
    #[prost(message, optional, tag = "5")]
    pub release_all: Option<Empty>,
    #[prost(message, optional, tag = "6")]
    pub release_until: Option<ReleaseUntil>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ReleaseUntil {
    #[prost(string, tag = "1")]
    pub response_id: String,
}

pub const INTERRUPT_BY_OPERATION_ID: i32 = 3;

#[derive(Clone, PartialEq, Message)]
pub struct InterruptRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
    #[prost(int32, tag = "4")]
    pub interrupt_type: i32,
    #[prost(string, optional, tag = "6")]
    pub operation_id: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ReleaseSessionRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ConfigRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
    #[prost(message, optional, tag = "3")]
    pub operation: Option<ConfigOperation>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ConfigOperation {
    #[prost(message, optional, tag = "1")]
    pub set: Option<Pairs>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Pairs {
    #[prost(message, repeated, tag = "1")]
    pub pairs: Vec<KeyValue>,
}

#[derive(Clone, PartialEq, Message)]
pub struct KeyValue {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, optional, tag = "2")]
    pub value: Option<String>,
}

impl ConfigOperation {
    pub fn setting(settings: &[(&str, &str)]) -> ConfigOperation {
        let pair = |(key, value): &(&str, &str)| KeyValue { key: (*key).to_owned(), value: Some((*value).to_owned()) };
        ConfigOperation { set: Some(Pairs { pairs: settings.iter().map(pair).collect() }) }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct ConfigResponse {
    #[prost(string, tag = "4")]
    pub server_side_session_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct AnalyzePlanRequest {
    #[prost(string, tag = "1")]
    pub session_id: String,
    #[prost(message, optional, tag = "2")]
    pub user_context: Option<UserContext>,
    #[prost(message, optional, tag = "4")]
    pub schema: Option<SchemaRequest>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SchemaRequest {
    #[prost(message, optional, tag = "1")]
    pub plan: Option<Plan>,
}

#[derive(Clone, PartialEq, Message)]
pub struct AnalyzePlanResponse {
    #[prost(message, optional, tag = "2")]
    pub schema: Option<SchemaResponse>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SchemaResponse {
    #[prost(message, optional, tag = "1")]
    pub schema: Option<DataType>,
}

#[derive(Clone, PartialEq, Message)]
pub struct DataType {
    /// `None` for a type that is not listed.
    #[prost(oneof = "Kind", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 19, 20, 21, 22, 25, 28")]
    pub kind: Option<Kind>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
pub enum Kind {
    #[prost(message, tag = "1")]
    Null(Empty),
    #[prost(message, tag = "2")]
    Binary(Empty),
    #[prost(message, tag = "3")]
    Boolean(Empty),
    #[prost(message, tag = "4")]
    Byte(Empty),
    #[prost(message, tag = "5")]
    Short(Empty),
    #[prost(message, tag = "6")]
    Integer(Empty),
    #[prost(message, tag = "7")]
    Long(Empty),
    #[prost(message, tag = "8")]
    Float(Empty),
    #[prost(message, tag = "9")]
    Double(Empty),
    #[prost(message, tag = "10")]
    Decimal(Decimal),
    #[prost(message, tag = "11")]
    String(Collated),
    #[prost(message, tag = "12")]
    Char(Empty),
    #[prost(message, tag = "13")]
    VarChar(Empty),
    #[prost(message, tag = "14")]
    Date(Empty),
    #[prost(message, tag = "15")]
    Timestamp(Empty),
    #[prost(message, tag = "16")]
    TimestampNtz(Empty),
    #[prost(message, tag = "19")]
    DayTimeInterval(Empty),
    #[prost(message, tag = "20")]
    Array(Box<Array>),
    #[prost(message, tag = "21")]
    Struct(Struct),
    #[prost(message, tag = "22")]
    Map(Box<Map>),
    #[prost(message, tag = "25")]
    Variant(Empty),
    #[prost(message, tag = "28")]
    Time(Empty),
}

#[derive(Clone, PartialEq, Message)]
pub struct Decimal {
    #[prost(int32, optional, tag = "1")]
    pub scale: Option<i32>,
    #[prost(int32, optional, tag = "2")]
    pub precision: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Collated {
    #[prost(string, tag = "2")]
    pub collation: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Array {
    #[prost(message, optional, tag = "1")]
    pub element_type: Option<DataType>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Map {
    #[prost(message, optional, tag = "1")]
    pub key_type: Option<DataType>,
    #[prost(message, optional, tag = "2")]
    pub value_type: Option<DataType>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Struct {
    #[prost(message, repeated, tag = "1")]
    pub fields: Vec<StructField>,
}

#[derive(Clone, PartialEq, Message)]
pub struct StructField {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub data_type: Option<DataType>,
    #[prost(bool, tag = "3")]
    pub nullable: bool,
    /// JSON.
    #[prost(string, optional, tag = "4")]
    pub metadata: Option<String>,
}
