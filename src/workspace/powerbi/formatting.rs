//! Formats the M inside a TMDL file or a Gen1 dataflow. No other byte of the file changes.

use std::ops::Range;

use jsonc_parser::common::Ranged;

use super::gen1::MASHUP;
use super::node::{Extract, Node};
use super::{span, tmdl};
use crate::diagnostic::{Diagnostic, Place, Problem};
use crate::format::{FormatError, format};
use crate::syntax::Sources;
use crate::workspace::damaged_files::invalid;
use crate::workspace::formatting::refusal;

/// Adds the M of shared expressions, partitions and refresh policies. What else follows an `=` is DAX or JSON.
fn find_m<'a>(parent: &'a Node, found: &mut Vec<(&'a Node, &'a Extract)>) {
    let is_top = parent.keyword.is_empty() || ["model", "createOrReplace"].iter().any(|keyword| parent.is(keyword));
    let is_m_partition = parent.is("partition") && parent.own_text().is_some_and(|kind| kind.eq_ignore_ascii_case("m"));
    for node in &parent.children {
        let is_m = (is_top && node.is("expression"))
            || (is_m_partition && node.is("source"))
            || (parent.is("refreshPolicy") && (node.is("sourceExpression") || node.is("pollingExpression")));
        match node.value.as_ref().filter(|_| is_m) {
            Some(m) if !m.text.trim().is_empty() => found.push((node, m)),
            _ => find_m(node, found),
        }
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The bytes of `text` that hold `m`, and what to put there so that TMDL reads `formatted`.
fn replacement(text: &str, node: &Node, m: &Extract, formatted: &str) -> Option<(Range<usize>, String)> {
    let ((_, start), (last, last_start)) = (*m.anchors.first()?, *m.anchors.last()?);
    let end = last_start + m.text.len() - last;
    let line_end = if text[..text.find('\n').map_or(0, |at| at + 1)].ends_with("\r\n") { "\r\n" } else { "\n" };
    let lines = |margin: &str| {
        let lines = formatted.split('\n').map(|line| format!("{}{line}", if line.is_empty() { "" } else { margin }));
        lines.collect::<Vec<_>>().join(line_end)
    };
    if text[..start].trim_end().ends_with(tmdl::FENCE) {
        // The closing backticks set the margin.
        let closing = text[end..].split_once('\n')?.1;
        return Some((start..end, lines(indentation(closing))));
    }
    let range = text[..start].trim_end().len()..end;
    let starts_inline = m.anchors.get(1).is_none_or(|(inner, _)| *inner > 0);
    if starts_inline && !formatted.contains('\n') {
        return Some((range, format!(" {formatted}")));
    }
    let first = m.anchors.iter().rfind(|(inner, _)| *inner == 0).filter(|_| !starts_inline);
    let margin = match first {
        Some((_, offset)) => text[line_start(text, *offset)..*offset].to_owned(),
        None => {
            let level = if text.contains("\n\t") || !text.contains("\n ") { "\t" } else { "    " };
            format!("{}{level}{level}", indentation(&text[line_start(text, node.at.start)..]))
        }
    };
    Some((range, format!("{line_end}{}", lines(&margin))))
}

pub fn format_tmdl(name: &str, text: &str, width: usize) -> Result<String, Problem> {
    if text.contains('\r') && !text.contains('\n') {
        return Ok(format_tmdl(name, &text.replace('\r', "\n"), width)?.replace('\n', "\r"));
    }
    if let Some(rest) = text.strip_prefix('\u{FEFF}') {
        return Ok(format!("\u{FEFF}{}", format_tmdl(name, rest, width)?));
    }
    let sources = Sources::default();
    let file = sources.add(name, text);
    let root = tmdl::parse(text)
        .map_err(|mistake| invalid(name, mistake.message).at(Place::of(span(file, &mistake.at), &sources)))?;
    let unfaithful = || refusal(name, FormatError::Unfaithful, &sources, file);
    let (mut found, mut wanted, mut result, mut copied) = (Vec::new(), Vec::new(), String::new(), 0);
    find_m(&root, &mut found);
    for (node, m) in found {
        // Power BI keeps a parameter on the line of its name, however long.
        let width = if m.anchors.len() == 1 { usize::MAX } else { width };
        let mut formatted = format(&m.text, width)
            .map_err(|error| refusal(name, error, &sources, sources.add_embedded(file, &*m.text, m.anchors.clone())))?;
        formatted.pop();
        let (range, new) = replacement(text, node, m, &formatted).ok_or_else(unfaithful)?;
        result.extend([&text[copied..range.start], &new]);
        copied = range.end;
        wanted.push(formatted);
    }
    result += &text[copied..];
    let (root, mut found) = (tmdl::parse(&result).map_err(|_| unfaithful())?, Vec::new());
    find_m(&root, &mut found);
    if found.iter().map(|(_, m)| &m.text).eq(&wanted) { Ok(result) } else { Err(unfaithful()) }
}

pub fn format_gen1(name: &str, text: &str, width: usize) -> Result<String, Problem> {
    let json = text.trim_start_matches('\u{FEFF}');
    // serde_json limits the depth, and cannot tell where a value stands.
    serde_json::from_str::<serde_json::Value>(json).map_err(|error| invalid(name, error))?;
    let parsed = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| invalid(name, error))?.value;
    let document = root.as_ref().and_then(|root| root.as_object()?.get_object(MASHUP)?.get_string("document"));
    let document = document.ok_or_else(|| invalid(name, "it has no M"))?;
    let formatted = format(&document.value, width).map_err(|error| {
        let sources = Sources::default();
        refusal(name, error, &sources, sources.add(format!("the M of {name}"), &*document.value))
    })?;
    if formatted == document.value {
        return Ok(text.to_owned());
    }
    let literal = serde_json::to_string(&formatted).map_err(|error| Diagnostic::file("write", name, error))?;
    let mark = text.len() - json.len();
    Ok([&text[..mark + document.start()], &literal, &text[mark + document.end()..]].concat())
}
