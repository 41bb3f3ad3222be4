//! What holds of every function and constant, and the manual's list of them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use pqfold::{Options, Session, Value};

/// The functions that are keywords, which `#shared` leaves out.
const KEYWORDS: [&str; 7] = ["#binary", "#date", "#datetime", "#datetimezone", "#duration", "#table", "#time"];

const INTRODUCTION: &str = "# Functions

This page lists every M function and constant that pqfold has. You can look one up in [the REPL](repl.md) too, with
`:doc List.Sum`, or in M, with `Value.Metadata(Value.Type(List.Sum))`.

The functions are meant to work as in Microsoft's reference, and [Differences from Power Query](differences.md) says
where they do not. If you call a Power Query function that is not listed here, as most connectors are not, the error
says that pqfold does not support it.

<!-- This page is written by: PQFOLD_UPDATE_DOCS=1 cargo test --test library registry -->
";

pub struct Function {
    pub name: String,
    pub syntax: String,
    pub summary: String,
    /// The primitive type of each parameter, as M writes it without `nullable`.
    pub kinds: Vec<String>,
    pub required: usize,
    /// The function's type as M source, from the signature as the library understood it.
    ty: String,
}

fn session() -> Session {
    Session::open(&Options::default()).unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn shared_names(session: &Session, condition: &str) -> Vec<String> {
    let source = format!("let all = #shared in List.Select(Record.FieldNames(all), each {condition})");
    session.evaluate(&source).unwrap().items().unwrap().iter().map(text).collect()
}

pub fn functions() -> Vec<Function> {
    let session = session();
    let describe = |name: String| {
        let source = format!(
            "let ty = Value.Type({name}) in Value.Metadata(ty) & [Type = ty, Required = Type.FunctionRequiredParameters(ty),
                Kinds = Table.Schema(#table(type table (Type.ForRecord(Record.FromList(
                    List.Transform(Record.ToList(parameters), each [Type = _, Optional = false]),
                    Record.FieldNames(parameters)), false)), {{}}))[Kind], parameters = Type.FunctionParameters(ty)]"
        );
        let facts = session.evaluate(&source).unwrap();
        let field = |field: &str| facts.field(field).unwrap();
        Function {
            syntax: text(&field("Documentation.Syntax")),
            summary: text(&field("Documentation.Description")),
            kinds: field("Kinds").items().unwrap().iter().map(text).collect(),
            required: usize::try_from(field("Required").as_i64().unwrap()).unwrap(),
            ty: field("Type").to_m().unwrap(),
            name,
        }
    };
    let names = shared_names(&session, "Record.Field(all, _) is function");
    names.into_iter().chain(KEYWORDS.map(String::from)).map(describe).collect()
}

fn constants() -> Vec<(String, String)> {
    let session = session();
    let with_value = |name: String| {
        let value = session.evaluate(&name).unwrap().to_m().unwrap();
        (name, value)
    };
    shared_names(&session, "not (Record.Field(all, _) is function)").into_iter().map(with_value).collect()
}

#[test]
fn each_signature_means_what_it_says() {
    let functions = functions();
    assert!(functions.len() > 500);
    for Function { name, syntax, summary, ty, .. } in functions {
        // A parameter may be called `type`, which M source must quote.
        let understood = ty.replace("type function ", &name).replace("#\"", "").replace('"', "");
        assert_eq!(understood, syntax);
        assert!(summary.ends_with('.') && !summary.contains('\n'), "{name} needs a summary in sentences");
    }
}

#[test]
fn each_constant_prints_as_m_that_gives_it_back() {
    let session = session();
    for (name, source) in constants() {
        let same = session.evaluate(&format!("List.Contains({{{name}}}, {source})")).unwrap();
        assert_eq!(same.as_bool(), Some(true), "{name} prints as {source}");
    }
}

fn family(name: &str) -> String {
    name.split_once('.').map_or("Constructors", |(family, _)| family).to_owned()
}

fn manual_page() -> String {
    let mut families = BTreeMap::<String, BTreeMap<String, Function>>::new();
    for function in functions() {
        families.entry(family(&function.name)).or_default().insert(function.name.clone(), function);
    }
    let headings = families.keys().map(String::as_str).chain(["Constants"]);
    let links: Vec<String> = headings.map(|heading| format!("[{heading}](#{})", heading.to_lowercase())).collect();
    let mut page = format!("{INTRODUCTION}\n{}\n", links.join(" · "));
    for (family, functions) in families {
        write!(page, "\n## {family}\n\n").unwrap();
        for Function { name, syntax, summary, .. } in functions.into_values() {
            writeln!(page, "- **`{name}`**`{}`<br>{summary}", &syntax[name.len()..]).unwrap();
        }
    }
    let (mut groups, mut types) = (BTreeMap::<String, Vec<String>>::new(), Vec::new());
    for (name, value) in constants() {
        match name.ends_with(".Type") {
            true => types.push(format!("`{name}`")),
            false if name.ends_with(".Current") => groups.entry(family(&name)).or_default().push(format!("`{name}`")),
            false => groups.entry(family(&name)).or_default().push(format!("`{name}` = {value}")),
        }
    }
    types.sort();
    page += "\n## Constants\n\n";
    for group in groups.into_values().chain([types]) {
        writeln!(page, "- {}", group.join(", ")).unwrap();
    }
    page
}

#[test]
fn the_manual_lists_the_library() {
    let (path, page) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/functions.md"), manual_page());
    if std::env::var_os("PQFOLD_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let written = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(written == page, "docs/functions.md is out of date: run this test with PQFOLD_UPDATE_DOCS=1");
}
