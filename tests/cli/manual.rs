//! Keeps the manual in step with the program.

use std::path::Path;

use crate::folder::{Folder, Run};

const DIAGNOSTICS: &str = "\
# Diagnostics

A *diagnostic* is an error, a warning or a note. Its first line is a code, which stays the same from release to release.
This page explains each code, with an example that causes it and the fix. To read about one code in the terminal, run:

```sh
pqfold explain pqfold::fold::stopped
```

An error fails the command. A warning fails only `pqfold check --deny-warnings`. A note fails nothing, and `check` shows
it only with `-v`. The examples use the project that `pqfold demo` creates, and you can [try them](#trying-an-example).

";

fn explanations() -> String {
    Folder::new().run(&["explain", "pqfold::"]).exits(0).stdout
}

#[test]
fn the_manual_has_the_explanation_of_each_code() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/diagnostics.md");
    let page = DIAGNOSTICS.to_owned() + &explanations();
    if std::env::var_os("PQFOLD_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let written = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(written == page, "docs/diagnostics.md is out of date: run this test with PQFOLD_UPDATE_DOCS=1");
}

#[test]
fn one_code_is_explained_and_a_misspelt_one_corrected() {
    let folder = Folder::new();
    let run = folder.run(&["explain", "pqfold::fold::needs_order"]).exits(0);
    assert_eq!(folder.run(&["explain", "fold::needs_order"]).exits(0).stdout, run.stdout);
    run.says(&["AddIndexColumn(Orders", "Sort first", "AddIndexColumn(Table.Sort"]).never_says("pqfold::fold::stopped");
    folder.run(&["explain", "pqfold::fold::need_order"]).exits(2).says(&["`pqfold::fold::needs_order`?"]);
}

/// Follows an example in a copy of `demo`, and gives its last run.
fn follow(demo: &Folder, example: &str) -> Run {
    let (folder, mut file, mut last) = (Folder::new(), "", None);
    for (path, content) in demo.contents() {
        folder.write(path.strip_prefix(demo.path("")).unwrap().to_str().unwrap(), content);
    }
    for line in example.lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["#", name] => file = name,
            ["$", "rm", ref names @ ..] => names.iter().for_each(|name| folder.remove(name)),
            // The text of `check` gives no code for a note.
            ["$", "pqfold", "check", ref arguments @ ..] => {
                last = Some(folder.run(&[&["check", "--format", "json"], arguments].concat()))
            }
            ["$", "pqfold", ref arguments @ ..] => last = Some(folder.run(arguments)),
            _ => {
                folder.write(file, std::fs::read_to_string(folder.path(file)).unwrap_or_default() + line + "\n");
            }
        }
    }
    last.unwrap()
}

#[test]
fn each_example_gives_its_code_and_each_fix_removes_it() {
    let (demo, mut wrong) = (Folder::new(), Vec::new());
    demo.run(&["demo", "."]).exits(0);
    demo.run(&["lock"]).exits(0);
    let explanations = explanations();
    let sections: Vec<&str> = explanations.split("\n### ").skip(1).collect();
    assert!(sections.len() > 40);
    for section in sections {
        let code = section.lines().next().unwrap();
        let examples: Vec<&str> =
            section.split("```text\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(
            examples.len() == 2 && section.contains("\n**Fix:** "),
            "{code} needs an example, a fix and its example"
        );
        for (position, example) in examples.into_iter().enumerate() {
            let run = follow(&demo, example);
            let has_code = run.stdout.contains(code) || run.stderr.contains(code);
            // To accept a local step turns its error into a note.
            let is_fixed = run.code == Some(0) && (!has_code || example.contains("require_folding = false"));
            if if position == 0 { !has_code } else { !is_fixed } {
                wrong.push(format!("{code}\n{example}{}{}", run.stdout, run.stderr));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn each_command_has_examples_and_each_flag_is_in_the_manual() {
    let (folder, manual) = (Folder::new(), include_str!("../../docs/commands.md"));
    let help = folder.run(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.contains(&"check"), "{help}");
    for command in commands.into_iter().filter(|name| !["", "help"].contains(name)) {
        let help = folder.run(&[command, "--help"]).exits(0).says(&["Example"]).stdout;
        assert!(manual.contains(&format!("pqfold {command}")), "docs/commands.md lacks {command}");
        for flag in help.split([' ', '\n', ',']).filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(manual.contains(flag), "docs/commands.md lacks {command} {flag}");
        }
    }
}
