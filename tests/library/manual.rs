//! The manual's examples. In a `powerquery` block, a line `expression  // result` is evaluated.

use crate::check;

#[test]
fn the_examples_give_their_results() {
    let mut examples = 0;
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap().map(|it| it.unwrap().path());
    for page in files.filter(|file| file.extension().is_some_and(|ending| ending == "md")) {
        let text = std::fs::read_to_string(page).unwrap();
        for block in text.split("```powerquery").skip(1).filter_map(|rest| rest.split("```").next()) {
            let pairs = block.lines().filter_map(|line| line.split_once("  // "));
            for (expression, result) in pairs.filter(|(expression, _)| !expression.trim().is_empty()) {
                check(expression, result);
                examples += 1;
            }
        }
    }
    assert!(examples > 10, "only {examples} examples were found");
}
