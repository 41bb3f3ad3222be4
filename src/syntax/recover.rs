//! A tree for any text, for editors. A typo costs no more than the step that it is in.
//!
//! Brackets and quotes cannot say where a broken step ends, since one of them may be the typo. The layout can: the
//! next step starts a line, and is indented no further. Each broken step is then read alone, and repaired.

use std::mem::take;
use std::ops::Range;

use super::ast::{Document, Expr, ExprKind, Member, Name};
use super::builder::Parsed;
use super::lexer::tokens_in;
use super::nesting::{check_nesting, with_stack};
use super::parser::{Parser, lex, parse};
use super::repair::{clean, phantom, repair_once};
use super::sections::{Declaration, is_section_line, member_name, split_declarations};
use super::token::{Kind, Token};
use super::{FileId, Span, SyntaxError};

/// Broken text is read again for each repair and each `let` around it. These bound that work, in tokens.
const LEAST_FUEL: usize = 200_000;
const FUEL_PER_BYTE: usize = 4;
const MOST_REPAIRS: usize = 40;

/// The expression that a text is, or one member of its sections.
pub struct Part {
    pub section: Option<Name>,
    pub name: Option<Name>,
    pub attributes: Option<Expr>,
    /// `...` stands for whatever is missing.
    pub value: Expr,
    /// The bytes that the value is read from.
    pub range: Range<usize>,
    /// At most one for each step, in the order of the text.
    pub errors: Vec<SyntaxError>,
    /// Where the tree is a guess. It shows the names there, and must not be taken for what the text means.
    pub guesses: Vec<Range<usize>>,
}

impl Part {
    fn whole(value: Expr, range: Range<usize>) -> Part {
        Part { section: None, name: None, attributes: None, value, range, errors: Vec::new(), guesses: Vec::new() }
    }

    fn member(section: Option<&Name>, Member { attributes, name, value, .. }: Member) -> Part {
        let range = value.span.range();
        Part { section: section.cloned(), name: Some(name), attributes, ..Part::whole(value, range) }
    }

    /// A section's own attributes, which may name members.
    fn header(section: &Name, attributes: Expr) -> Part {
        let nothing = Expr { kind: ExprKind::Null, span: Span { end: section.span.start, ..section.span } };
        let range = nothing.span.range();
        Part { section: Some(section.clone()), attributes: Some(attributes), ..Part::whole(nothing, range) }
    }
}

pub fn parse_tolerantly(text: &str, file: FileId) -> Vec<Part> {
    let error = match parse(text, file) {
        Ok(Document::Expression(expr)) => return vec![Part::whole(expr, 0..text.len())],
        Ok(Document::Sections(sections)) => {
            let mut parts = Vec::new();
            for section in sections {
                parts.extend(section.attributes.map(|attributes| Part::header(&section.name, attributes)));
                parts.extend(section.members.into_iter().map(|member| Part::member(Some(&section.name), member)));
            }
            return parts;
        }
        Err(error) => error,
    };
    let Ok(tokens) = lex(text, file) else { return Vec::new() };
    let fuel = LEAST_FUEL + FUEL_PER_BYTE * text.len();
    let mut mender = Mender { text, parser: Parser::new(text, file), errors: Vec::new(), guesses: Vec::new(), fuel };
    if is_section_line(&tokens) { mender.members() } else { vec![mender.part(0..text.len(), error)] }
}

struct Mender<'t> {
    text: &'t str,
    parser: Parser<'t>,
    errors: Vec<SyntaxError>,
    guesses: Vec<Range<usize>>,
    /// A method gives `None` once this has run out.
    fuel: usize,
}

/// Where a step ends.
struct Ending {
    at: usize,
    /// The comma or the `in`. Without one, it is the start of the next step, or nothing.
    follower: Vec<Token>,
    /// Where to go on.
    resume: usize,
}

impl Ending {
    fn with(separator: Token) -> Ending {
        Ending { at: separator.start as usize, follower: vec![separator], resume: separator.end as usize }
    }

    fn separator(&self) -> Option<Token> {
        self.follower.first().copied().filter(|token| matches!(token.kind, Kind::Comma | Kind::In))
    }
}

impl Mender<'_> {
    fn members(&mut self) -> Vec<Part> {
        let (text, mut start, mut section, mut parts) = (self.text, 0, None, Vec::new());
        while start < text.len() {
            // A quote that is left open must not swallow the members after it.
            let mut end = text.len();
            tokens_in(text, start..end, &[], |token| {
                next_member(token.slice(text)).inspect(|at| end = token.start as usize + at).is_some()
            });
            for piece in split_declarations(&tokens_in(text, start..end, &[], |_| false)) {
                match self.parser.run(Some(phantom(Kind::Resume, 0)), piece) {
                    Ok(Parsed::Declarations(mut one)) => match one.pop() {
                        Some(Declaration::Member(member)) => parts.push(Part::member(section.as_ref(), member)),
                        Some(Declaration::Section(new)) => {
                            parts.extend(new.attributes.map(|attributes| Part::header(&new.name, attributes)));
                            section = Some(new.name);
                        }
                        None => {}
                    },
                    Ok(Parsed::Expression(_)) => {}
                    Err(error) => parts.push(Part { section: section.clone(), ..self.member(piece, error) }),
                }
            }
            start = end;
        }
        parts
    }

    fn member(&mut self, piece: &[Token], error: SyntaxError) -> Part {
        let whole =
            piece.first().map_or(0, |first| first.start as usize)..piece.last().map_or(0, |last| last.end as usize);
        let name = member_name(piece).0;
        let equal = name.and_then(|name| piece.iter().find(|token| token.start > name.start));
        let Some(equal) = equal.filter(|token| token.kind == Kind::Equal) else { return self.lost(whole, error) };
        let body = self.text[equal.end as usize..whole.end].trim_end();
        let start = equal.end as usize;
        let mut part = self.part(start..start + body.strip_suffix(';').unwrap_or(body).len(), error);
        // Its attributes are not read.
        part.guesses.push(whole.start..name.map_or(start, |name| name.start as usize));
        Part { name: name.map(|name| self.parser.builder.name(name)), ..part }
    }

    /// `error` is why the text does not parse as it stands.
    fn part(&mut self, range: Range<usize>, error: SyntaxError) -> Part {
        let value = self.expression(range.clone());
        let (mut errors, guesses) = (take(&mut self.errors), take(&mut self.guesses));
        let Some(value) = value else { return self.lost(range, error) };
        errors.sort_by_key(|error| error.span);
        errors.dedup_by_key(|error| error.span);
        errors.extend(errors.is_empty().then_some(error));
        Part { errors, guesses, ..Part::whole(value, range) }
    }

    fn lost(&self, range: Range<usize>, error: SyntaxError) -> Part {
        let span = phantom(Kind::Ellipsis, range.start).span(self.parser.file);
        let part = Part::whole(Expr { kind: ExprKind::NotImplemented, span }, range.clone());
        Part { errors: vec![error], guesses: vec![range], ..part }
    }

    fn expression(&mut self, range: Range<usize>) -> Option<Expr> {
        let mut tokens = self.mend(range.clone())?;
        self.note_error(&tokens)?;
        self.repair(&mut tokens, range)?;
        let Ok(Parsed::Expression(expr)) = self.parser.attempt(None, &tokens) else { return None };
        check_nesting(&expr).ok().map(|()| *expr)
    }

    fn spend(&mut self, tokens: usize) -> Option<()> {
        let left = self.fuel.checked_sub(tokens + 1);
        self.fuel = left.unwrap_or(0);
        left.map(drop)
    }

    /// The tokens of `range`, with the steps of each `let` in it made whole.
    fn mend(&mut self, mut range: Range<usize>) -> Option<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            let more = tokens_in(self.text, range.clone(), &tokens, |token| token.kind == Kind::Let);
            tokens.extend(&more);
            self.spend(tokens.len())?;
            let Some(opener) = more.last().filter(|token| token.kind == Kind::Let) else { return Some(tokens) };
            range.start = with_stack(|| self.steps(opener.end as usize..range.end, &mut tokens))?;
        }
    }

    /// Adds the steps at the start of `range` and their `in` to `out`, and gives the offset after that.
    fn steps(&mut self, mut range: Range<usize>, out: &mut Vec<Token>) -> Option<usize> {
        let mut before = vec![phantom(Kind::Let, range.start)];
        loop {
            let (mut step, mut ending) = self.scan(range.clone())?;
            let in_context = |step: &[Token], ending: &Ending| in_let(&before, step, ending);
            if self.parser.run(None, &in_context(&step, &ending)).is_err() {
                ending = self.ending_by_layout(&step, range.clone(), ending.at).unwrap_or(ending);
                step = self.mend(range.start..ending.at)?;
                self.note_error(&in_context(&step, &ending))?;
                step = self.repair_step(step, range.start..ending.at)?;
            }
            out.extend(step);
            if ending.follower.first().is_none_or(|token| token.kind == Kind::In) {
                out.push(ending.separator().unwrap_or(phantom(Kind::In, ending.at)));
                out.extend(ending.follower.is_empty().then_some(phantom(Kind::Ellipsis, ending.at)));
                return Some(ending.resume);
            }
            let comma = ending.separator().unwrap_or(phantom(Kind::Comma, ending.at));
            out.push(comma);
            before = [Kind::Let, Kind::Name, Kind::Equal, Kind::Ellipsis].map(|kind| phantom(kind, ending.at)).to_vec();
            before.push(comma);
            range.start = ending.resume;
        }
    }

    /// The step at the start of `range`, if its brackets and quotes are right.
    fn scan(&mut self, range: Range<usize>) -> Option<(Vec<Token>, Ending)> {
        let (mut open, mut has_ended) = (Vec::new(), false);
        let mut tokens = tokens_in(self.text, range.clone(), &[], |Token { kind, .. }| {
            let reach = if kind.is_closer() { MOST_REPAIRS } else { 0 };
            match open.iter().rev().take(reach).position(|closer| *closer == kind) {
                Some(unclosed) => open.truncate(open.len() - unclosed - 1),
                None if kind == Kind::In || (kind == Kind::Comma && open.is_empty()) => has_ended = true,
                None => open.extend(kind.closer()),
            }
            has_ended
        });
        self.spend(tokens.len())?;
        let at_end = Ending { at: range.end, follower: Vec::new(), resume: range.end };
        let ending = tokens.pop_if(|_| has_ended).map_or(at_end, Ending::with);
        Some((tokens, ending))
    }

    /// Ends a broken step at the first line before `limit` that looks like the next step, or like the `in`.
    fn ending_by_layout(&self, step: &[Token], range: Range<usize>, limit: usize) -> Option<Ending> {
        let (text, first) = (self.text, step.first()?.start as usize);
        let column = first - text[..first].rfind('\n').map_or(0, |newline| newline + 1);
        let (mut passed, mut open_lets) = (0, 0);
        for (newline, _) in text[first..limit].match_indices('\n') {
            let line = first + newline + 1;
            let indent = text[line..limit].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            let start = line + indent;
            while let Some(token) = step.get(passed).filter(|token| token.end as usize <= start) {
                open_lets += i32::from(token.kind == Kind::Let) - i32::from(token.kind == Kind::In);
                passed += 1;
            }
            // No token is there if the line is blank or in a comment.
            let Some(there) = step.get(passed).filter(|token| token.start as usize <= start && indent <= column) else {
                continue;
            };
            let is_quoted = (there.start as usize) < start;
            let end = text[start..range.end].find('\n').map_or(range.end, |length| start + length);
            let mut count = 0;
            let head = tokens_in(text, start..end, &[], |_| {
                count += 1;
                count == 3
            });
            let is_step = |tokens: &[Token]| matches!(tokens, [name, equal, ..] if name.kind.is_identifier() && equal.kind == Kind::Equal);
            let ends_let = (indent < column || open_lets <= 0) && (!is_quoted || head.len() < 3);
            match head[..] {
                [word, ..] if word.kind == Kind::In && ends_let => return Some(Ending::with(word)),
                [comma, ..] if comma.kind == Kind::Comma && is_step(&head[1..]) => return Some(Ending::with(comma)),
                // A text of several lines, such as SQL, may have an `=` too.
                _ if is_step(&head) && (!is_quoted || indent == column || text[..start].trim_end().ends_with(',')) => {
                    let comma = tokens_in(text, range.start..line, &[], |_| false).pop();
                    let missing = Ending { at: line - 1, follower: head[..2].to_vec(), resume: start };
                    return Some(comma.filter(|token| token.kind == Kind::Comma).map_or(missing, Ending::with));
                }
                _ => {}
            }
        }
        None
    }

    fn note_error(&mut self, tokens: &[Token]) -> Option<()> {
        self.spend(tokens.len())?;
        let refusal = self.parser.attempt(None, tokens).err();
        // Phantoms may share the empty name.
        let mistake = self.parser.builder.mistake.take().filter(|mistake| mistake.span.start < mistake.span.end);
        self.guesses.extend(mistake.iter().map(|mistake| mistake.span.range()));
        self.errors.extend(mistake.or_else(|| Some(self.parser.explain(&refusal?, tokens))));
        Some(())
    }

    fn repair_step(&mut self, mut step: Vec<Token>, range: Range<usize>) -> Option<Vec<Token>> {
        let in_name = |token: &&Token| {
            token.kind.closer().is_none() && !matches!(token.kind, Kind::Equal | Kind::Each | Kind::If)
        };
        let words = step.iter().take_while(in_name).count();
        let has_equal = step.get(words).is_some_and(|token| token.kind == Kind::Equal);
        let mut value = step.split_off(if has_equal { words + 1 } else { 0 });
        let name = step.first().copied().filter(|token| token.kind.is_identifier());
        if name.is_none() || words > 1 {
            self.guesses.push(range.clone());
        }
        let start = step.last().map_or(range.start, |equal| equal.end as usize);
        self.repair(&mut value, start..range.end)?;
        Some(
            [name.unwrap_or(phantom(Kind::Name, range.start)), phantom(Kind::Equal, start)]
                .into_iter()
                .chain(value)
                .collect(),
        )
    }

    fn repair(&mut self, tokens: &mut Vec<Token>, range: Range<usize>) -> Option<()> {
        let mut changes = Vec::from_iter(clean(self.text, tokens));
        for repairs in 0.. {
            self.spend(tokens.len())?;
            let Err(refusal) = self.parser.attempt(None, tokens) else { break };
            if repairs == MOST_REPAIRS {
                *tokens = vec![phantom(Kind::Ellipsis, range.start)];
                changes.push(range.start);
            } else {
                changes.push(repair_once(tokens, &refusal, range.start));
            }
        }
        self.guesses.extend(changes.into_iter().min().map(|first| first..range.end.max(first)));
        Some(())
    }
}

/// A `let` around one step, in which the grammar refuses what it would refuse in the step's own.
fn in_let(before: &[Token], step: &[Token], ending: &Ending) -> Vec<Token> {
    let [hole, closer] = [Kind::Ellipsis, Kind::In].map(|kind| phantom(kind, ending.resume));
    let after = match ending.separator() {
        // Only a `let` without any step may have nothing before its `in`.
        Some(comma) if step.is_empty() && comma.kind == Kind::Comma => vec![comma],
        Some(separator) => vec![Token { kind: Kind::In, ..separator }, hole],
        None if ending.follower.is_empty() => Vec::new(),
        None => [&ending.follower[..], &[hole, closer, hole]].concat(),
    };
    [before, step, &after].concat()
}

/// The offset after a `;` that ends a line, if what follows looks like a member.
fn next_member(text: &str) -> Option<usize> {
    let starts_member = |rest: &str| rest.starts_with("shared ") || rest.starts_with('[');
    text.match_indices(";\n").map(|(at, _)| at + 1).find(|at| starts_member(text[*at..].trim_start()))
}
