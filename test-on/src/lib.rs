//! The engines that the tests run on, and attributes that make a test for each.
//!
//! Rust decides whether a test is ignored when it compiles it. So these look at the environment
//! then, and have cargo compile the tests again when it changes.

use proc_macro::{Delimiter, TokenStream, TokenTree};

use Needs::{Feature, Nothing, OptionalServer, Server};
use Role::{Destination, SourceAndDestination, WithoutTransactions};

/// The one list. The engine `Name` has its driver in `tests/support/engines/name.rs`, and the URL of
/// its server in `PQFOLD_TEST_NAME`.
const ENGINES: &[(&str, Role, Needs)] = &[
    ("SqlServer", SourceAndDestination, OptionalServer),
    ("Postgres", SourceAndDestination, Server),
    ("Sqlite", SourceAndDestination, Nothing),
    ("MariaDb", SourceAndDestination, Server),
    ("MySql", SourceAndDestination, OptionalServer),
    ("Spark", WithoutTransactions, Server),
    ("Delta", Destination, Feature("delta")),
];

/// What a test may need that is no engine.
const TOOLS: &[&str] = &["Azurite", "Browser", "Kusto", "PostgresTls", "Python"];

const REQUIRE_SERVERS: &str = "PQFOLD_TEST_REQUIRE_SERVERS";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    SourceAndDestination,
    /// Both too, but with no keys, and no `UPDATE` by which a test could change it.
    WithoutTransactions,
    Destination,
}

#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Feature(&'static str),
    /// One that CI starts. There, a test fails without it.
    Server,
    OptionalServer,
}

fn variable(name: &str) -> String {
    format!("PQFOLD_TEST_{}", name.to_uppercase())
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// A `cfg` predicate that holds if the tests of `name` are ignored, and the reason to show.
fn ignored(name: &str) -> (String, String) {
    let listed = ENGINES.iter().find(|(engine, ..)| *engine == name).map(|(.., needs)| *needs);
    let needs = listed.or(TOOLS.contains(&name).then_some(Server)).unwrap_or_else(|| panic!("{name} is not listed"));
    let is_ignored = match needs {
        Feature(feature) => return (format!("not(feature = {feature:?})"), format!("the feature {feature} is off")),
        Nothing => false,
        Server => !is_set(&variable(name)) && std::env::var(REQUIRE_SERVERS).as_deref() != Ok("1"),
        OptionalServer => !is_set(&variable(name)),
    };
    (is_ignored.to_string(), format!("{} is not set", variable(name)))
}

/// An item that tells cargo which variables the code around it depends on.
fn watched() -> String {
    let names = ENGINES.iter().map(|(name, ..)| name).chain(TOOLS).map(|name| variable(name));
    let reads: String = names.chain([REQUIRE_SERVERS.into()]).map(|name| format!("option_env!({name:?}),")).collect();
    format!("const _: &[Option<&str>] = &[{reads}];")
}

fn in_roles(roles: &'static [Role]) -> impl Iterator<Item = &'static str> {
    ENGINES.iter().filter(|(_, role, _)| roles.contains(role)).map(|(name, ..)| *name)
}

fn sources() -> impl Iterator<Item = &'static str> {
    in_roles(&[SourceAndDestination, WithoutTransactions])
}

fn words(tokens: TokenStream) -> Vec<String> {
    tokens.into_iter().filter(|token| matches!(token, TokenTree::Ident(_))).map(|word| word.to_string()).collect()
}

/// The function, and a module of its name with a test for each of `names`. Its parameter, if it has one,
/// is made `From` the engine.
fn tests<'a>(function: TokenStream, names: impl Iterator<Item = &'a str>) -> TokenStream {
    let mut signature = function.clone().into_iter().skip_while(|token| token.to_string() != "fn").skip(1);
    let (own, parameter) = match (signature.next(), signature.next()) {
        (Some(name), Some(TokenTree::Group(list))) if list.delimiter() == Delimiter::Parenthesis => {
            (name, list.stream().to_string())
        }
        _ => panic!("this attribute goes on a function"),
    };
    let test = |name: &str| {
        let ((condition, reason), lower) = (ignored(name), name.to_lowercase());
        let borrow = if parameter.contains('&') { "&" } else { "" };
        let argument = format!("{borrow}crate::support::Engine::{name}.into()");
        let argument = if parameter.is_empty() { "" } else { &argument };
        format!("#[test] #[cfg_attr({condition}, ignore = {reason:?})] fn {lower}() {{ super::{own}({argument}) }}")
    };
    let tests: String = names.map(test).collect();
    let module: TokenStream = format!("mod {own} {{ {tests} {} }}", watched()).parse().unwrap();
    TokenStream::from_iter([function, module])
}

/// A test for each engine that is a source and a destination with transactions, or with `(except SqlServer)` for the others.
#[proc_macro_attribute]
pub fn each_engine(arguments: TokenStream, function: TokenStream) -> TokenStream {
    all_but(arguments, function, in_roles(&[SourceAndDestination]))
}

/// The same for each engine that can be a source.
#[proc_macro_attribute]
pub fn each_source(arguments: TokenStream, function: TokenStream) -> TokenStream {
    all_but(arguments, function, sources())
}

fn all_but(arguments: TokenStream, function: TokenStream, names: impl Iterator<Item = &'static str>) -> TokenStream {
    let words = words(arguments);
    let is_known = |word: &String| sources().any(|name| name == word);
    assert!(words.split_first().is_none_or(|(first, rest)| first == "except" && rest.iter().all(is_known)));
    tests(function, names.filter(|name| !words.iter().any(|word| word == name)))
}

/// A test for each engine that can be a destination.
#[proc_macro_attribute]
pub fn each_destination(_: TokenStream, function: TokenStream) -> TokenStream {
    tests(function, in_roles(&[SourceAndDestination, WithoutTransactions, Destination]))
}

/// A test for each of the engines or tools that it names, as in `only(Postgres)`.
#[proc_macro_attribute]
pub fn only(arguments: TokenStream, function: TokenStream) -> TokenStream {
    tests(function, words(arguments).iter().map(String::as_str))
}

/// Declares `enum Engine`, where the modules of the drivers are in scope.
#[proc_macro]
pub fn engines(_: TokenStream) -> TokenStream {
    let each = |write: &dyn Fn(&str) -> String| ENGINES.iter().map(|(name, ..)| write(name)).collect::<String>();
    let members = each(&|name| format!("{name},"));
    let drivers = each(&|name| format!("Engine::{name} => &{}::{name},", name.to_lowercase()));
    let conditions = each(&|name| format!("Engine::{name} => cfg!({}),", ignored(name).0));
    let sources: String = sources().map(|name| format!("Engine::{name},")).collect();
    let watched = watched();
    format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Engine {{ {members} }}

        impl Engine {{
            pub const SOURCES: &[Engine] = &[{sources}];

            pub fn driver(self) -> &'static dyn Driver {{ match self {{ {drivers} }} }}

            pub fn is_ignored(self) -> bool {{ match self {{ {conditions} }} }}
        }}

        {watched}"
    )
    .parse()
    .unwrap()
}
