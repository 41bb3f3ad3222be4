//! Follows `docs/tutorial.md` as a reader does: saves its files, types its commands and compares their output.
//!
//! A `console` block holds commands. Any other block is the file that the sentence before it ends with.

use std::io::{Read, Seek};
use std::path::Path;

use crate::folder::Folder;

const LEFT_OUT: &str = "[...]";

/// Whether `shown` is `output`, with any text in the place of each `[...]`.
fn shows(shown: &str, output: &str) -> bool {
    match shown.split_once(LEFT_OUT) {
        None => shown == output,
        Some((start, rest)) => output
            .strip_prefix(start)
            .is_some_and(|output| (0..=output.len()).any(|at| output.get(at..).is_some_and(|end| shows(rest, end)))),
    }
}

/// Whether the command succeeds, and what a terminal shows of it: both of its streams, in order.
fn type_in(folder: &Folder, here: &Path, arguments: &[&str]) -> (bool, String) {
    let (mut screen, mut output) = (tempfile::tempfile().unwrap(), String::new());
    let mut command = folder.command(arguments);
    command.current_dir(here).stdout(screen.try_clone().unwrap()).stderr(screen.try_clone().unwrap());
    let is_ok = command.status().unwrap().success();
    screen.rewind().unwrap();
    screen.read_to_string(&mut output).unwrap();
    (is_ok, output)
}

#[test]
fn only_what_is_left_out_may_differ() {
    assert!(shows("a [...] s)\n[...]\nend", "a 0.1 s)\n→\n\nend"));
    assert!(!shows("a [...] s)", "b 0.1 s)") && !shows("a [...] s)", "a 0.1 s) more") && !shows("a", "a\nb"));
}

#[test]
fn each_command_prints_what_the_tutorial_shows() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tutorial.md")).unwrap();
    let (page, folder) = (page.replace("\r\n", "\n"), Folder::new());
    let (mut here, mut commands) = (folder.path(""), 0);
    for part in Vec::from_iter(page.split("```")).chunks_exact(2) {
        let (prose, (language, block)) = (part[0].trim_end(), part[1].split_once('\n').unwrap());
        if language != "console" {
            let named = prose.strip_suffix("`:").and_then(|prose| prose.rsplit_once('`'));
            let (sentence, file) = named.unwrap_or_else(|| panic!("no file is named for:\n{block}"));
            let is_added = sentence.replace('\n', " ").ends_with("to the end of ");
            let before = if is_added { std::fs::read_to_string(here.join(file)).unwrap() } else { String::new() };
            std::fs::write(here.join(file), before + block).unwrap();
            continue;
        }
        for exchange in block.strip_prefix("$ ").unwrap().split("\n$ ") {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            match Vec::from_iter(command.split(' '))[..] {
                ["mkdir", name] => std::fs::create_dir(here.join(name)).unwrap(),
                ["cd", name] => here.push(name),
                ["pqfold", ref arguments @ ..] => {
                    let (is_ok, output) = type_in(&folder, &here, arguments);
                    assert!(shows(shown.trim_end(), output.trim_end()), "$ {command}\n{output}\nis shown as\n{shown}");
                    assert_eq!(is_ok, !shown.contains(" failed"), "$ {command}\n{output}");
                    commands += 1;
                }
                _ => panic!("a reader may not have `{command}`"),
            }
        }
    }
    assert_eq!(commands, page.matches("\n$ pqfold ").count());
    assert!(commands > 10);
}
