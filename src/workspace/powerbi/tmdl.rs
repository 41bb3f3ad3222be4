//! TMDL, which nests by indentation.

use std::ops::Range;

use super::node::{Extract, Node};
use crate::workspace::quoting::unquoted;

pub const FENCE: &str = "```";
/// The columns of a tab, which is one level.
const LEVEL: usize = 4;
const MOST_LEVELS: usize = 64;

pub struct Mistake {
    pub message: &'static str,
    pub at: Range<usize>,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Without its end.
    text: &'a str,
    offset: usize,
}

impl<'a> Line<'a> {
    fn indent(self) -> usize {
        self.text.bytes().map_while(width).sum()
    }

    fn is_blank(self) -> bool {
        self.text.trim().is_empty()
    }

    fn skip(self, bytes: usize) -> Line<'a> {
        Line { text: &self.text[bytes..], offset: self.offset + bytes }
    }

    fn trimmed(self) -> Line<'a> {
        let rest = self.skip(self.text.len() - self.text.trim_start().len());
        Line { text: rest.text.trim_end(), ..rest }
    }

    /// Without up to `columns` of indentation. The rest may be inside a text of the M.
    fn outdented(self, columns: usize) -> Line<'a> {
        let mut removed = 0;
        let fits = |width: &usize| {
            removed += width;
            removed <= columns
        };
        self.skip(self.text.bytes().map_while(width).take_while(fits).count())
    }

    fn mistake(self, message: &'static str) -> Mistake {
        Mistake { message, at: self.offset..self.offset + self.text.len() }
    }
}

fn width(byte: u8) -> Option<usize> {
    match byte {
        b'\t' => Some(LEVEL),
        b' ' => Some(1),
        _ => None,
    }
}

/// A node whose children are the file's objects.
pub fn parse(text: &str) -> Result<Node, Mistake> {
    let (mut lines, mut offset) = (Vec::new(), 0);
    for whole in text.split_inclusive('\n') {
        lines.push(Line { text: whole.trim_end_matches(['\r', '\n']), offset });
        offset += whole.len();
    }
    Ok(Node { children: block(&mut &lines[..], None, 0)?, ..Node::default() })
}

/// The nodes of the lines that are indented further than `parent`.
fn block(lines: &mut &[Line], parent: Option<usize>, depth: usize) -> Result<Vec<Node>, Mistake> {
    let mut nodes = Vec::new();
    while let Some((line, rest)) = lines.split_first() {
        if line.is_blank() || line.text.trim_start().starts_with("//") {
            *lines = rest;
            continue;
        }
        if Some(line.indent()) <= parent {
            break;
        }
        if depth == MOST_LEVELS {
            return Err(line.mistake("it is nested too deeply"));
        }
        *lines = rest;
        let node = declaration(*line, lines)?;
        nodes.push(Node { children: block(lines, Some(line.indent()), depth + 1)?, ..node });
    }
    Ok(nodes)
}

/// `keyword`, `keyword: value`, or `keyword name = value` where either part may be left out.
fn declaration(whole: Line, lines: &mut &[Line]) -> Result<Node, Mistake> {
    let line = whole.trimmed();
    let length = line.text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let rest = line.skip(length);
    if length == 0 || rest.text.starts_with(|next: char| !next.is_whitespace() && !":=".contains(next)) {
        return Err(line.mistake("this line is neither an object nor a property"));
    }
    let (keyword, rest) = (line.text[..length].to_owned(), rest.trimmed());
    let mut node = Node { keyword, at: line.offset..line.offset + length, ..Node::default() };
    if rest.text.starts_with(':') {
        let value = rest.skip(1).trimmed();
        let text =
            unquoted(value.text, '"').filter(|(_, length)| value.text.starts_with('"') && *length == value.text.len());
        node.value.insert(Extract::default()).push(text.as_ref().map_or(value.text, |(text, _)| text), value.offset);
        return Ok(node);
    }
    let length;
    (node.name, length) = match rest.text.starts_with('\'') {
        true => unquoted(rest.text, '\'').ok_or_else(|| rest.mistake("this name has no closing quote"))?,
        false => {
            let name = rest.text.split('=').next().unwrap_or_default().trim_end();
            (name.to_owned(), name.len())
        }
    };
    if length > 0 {
        node.at = rest.offset..rest.offset + length;
    }
    let rest = rest.skip(length).trimmed();
    if rest.text.starts_with('=') {
        node.value = Some(value(&node, whole.indent(), rest.skip(1).trimmed(), lines)?);
    }
    Ok(node)
}

/// What follows an `=`: `first`, which is the rest of its line, and the lines that belong to it.
fn value(node: &Node, indent: usize, first: Line, lines: &mut &[Line]) -> Result<Extract, Mistake> {
    let mut extract = Extract::default();
    let (body, margin) = if first.text == FENCE {
        let count = lines.iter().position(|line| line.text.trim() == FENCE);
        let count = count.ok_or_else(|| first.mistake("these backticks are never closed"))?;
        let found = (&lines[..count], lines[count].indent());
        *lines = &lines[count + 1..];
        extract.push("", found.0.first().map_or(first.offset, |line| line.offset));
        found
    } else {
        extract.push(first.text, first.offset);
        // An object's properties are one level in, and its expression two, unless someone has indented it less.
        let next = lines.iter().find(|line| !line.is_blank()).map(|line| line.indent()).filter(|next| *next > indent);
        let margin = next.filter(|_| first.is_blank()).unwrap_or(usize::MAX).min(indent + 2 * LEVEL);
        let least = if node.name.is_empty() { indent + 1 } else { margin };
        let belongs = |line: &&Line| !node.is("partition") && (line.is_blank() || line.indent() >= least);
        let within = &lines[..lines.iter().take_while(belongs).count()];
        let body;
        (body, *lines) = lines.split_at(within.iter().rposition(|line| !line.is_blank()).map_or(0, |last| last + 1));
        (body, margin)
    };
    for line in body.iter().map(|line| line.outdented(margin)) {
        if !extract.text.is_empty() {
            extract.text.push('\n');
        }
        extract.push(line.text, line.offset);
    }
    Ok(extract)
}
