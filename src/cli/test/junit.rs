//! The results as JUnit's XML, which most CI services show.

use std::fmt::Write;

use super::failure;
use crate::cli::check::Repository;
use crate::cli::output::inert;
use crate::testing::{CaseReport, Outcome};

/// XML cannot hold control characters. `#` and `:` are escaped so that no CI log takes the text for a command.
fn escaped(text: &str) -> String {
    let text = inert(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}").replace('\r', "");
    let text = quick_xml::escape::escape(text.as_str()).replace("##", "&#35;&#35;");
    text.replace("::", "&#58;&#58;")
}

fn counts(cases: &[CaseReport]) -> String {
    let failures = cases.iter().filter(|case| matches!(case.outcome, Outcome::Failed(_))).count();
    let errors = cases.iter().filter(|case| matches!(case.outcome, Outcome::Error(_))).count();
    let seconds: f64 = cases.iter().map(|case| case.time.as_secs_f64()).sum();
    format!(r#"tests="{}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#, cases.len())
}

pub fn report(cases: &[CaseReport], repository: &Repository) -> String {
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"pqfold\" {}>\n", counts(cases));
    for suite in cases.chunk_by(|left, right| left.file == right.file) {
        let (class, file) = (escaped(&suite[0].file), escaped(&repository.file(&suite[0].file)));
        let _ = writeln!(xml, r#"  <testsuite name="{class}" {}>"#, counts(suite));
        for case in suite {
            let (name, line) = (escaped(&case.name), case.place.as_ref().map_or(1, |place| place.line));
            let seconds = case.time.as_secs_f64();
            let _ = write!(
                xml,
                r#"    <testcase name="{name}" classname="{class}" file="{file}" line="{line}" time="{seconds:.3}""#
            );
            let element = if matches!(case.outcome, Outcome::Failed(_)) { "failure" } else { "error" };
            xml += &match failure(case).map(|text| escaped(&text)) {
                Some(text) => {
                    let message = text.lines().next().unwrap_or_default();
                    format!(">\n      <{element} message=\"{message}\">{text}</{element}>\n    </testcase>\n")
                }
                None => "/>\n".to_owned(),
            };
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
