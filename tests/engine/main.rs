//! Lowering, rewriting and the local engine. Each case also runs with folding off, where no
//! function is lowered, no step is moved and no kernel runs, and both must give the same.

mod columns;
mod functions;
mod groups;
mod joins;
mod kernels;
mod laziness;
mod navigation;
mod rows;
mod spilling;

use pqfold::{Options, Session};

const TABLES: &str = r#"let
    People = #table(type table [Id = number, Name = text, Town = nullable text, Age = nullable number],
        {{1, "Ann", "Leeds", 30}, {2, "bob", null, null}, {3, "Cy", "York", 45}, {4, "Di", "Leeds", 22}}),
    Towns = #table({"Place", "County"}, {{"Leeds", "West"}, {"Hull", "East"}, {null, "Nowhere"}}),
    Rows = Table.ToRows
in "#;

fn evaluate(expression: &str, no_fold: bool) -> Result<String, String> {
    let mut options = Options::default();
    options.no_fold = no_fold;
    let session = Session::open(&options).unwrap();
    let printed = session.evaluate(&format!("{TABLES}{expression}")).and_then(|value| value.to_m());
    printed.map_err(|error| format!("{} {}", error.message, error.help.as_deref().unwrap_or_default()))
}

#[track_caller]
fn check(expression: &str, expected: &str) {
    let expected = evaluate(expected, true).unwrap();
    for no_fold in [false, true] {
        assert_eq!(
            evaluate(expression, no_fold).as_deref(),
            Ok(expected.as_str()),
            "no_fold = {no_fold}: {expression}"
        );
    }
}

#[track_caller]
fn check_error(expression: &str, fragment: &str) {
    for no_fold in [false, true] {
        let error = evaluate(expression, no_fold).unwrap_err();
        assert!(error.contains(fragment), "no_fold = {no_fold}: {error}");
    }
}
