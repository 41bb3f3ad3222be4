//! Runs the lexer, the generated parser and the checks on the tree.

use std::sync::Arc;

use lalrpop_util::{ParseError, lalrpop_mod};

use super::ast::Document;
use super::builder::{Builder, Parsed};
use super::diagnose::Stop;
use super::lexer::{mark_unfinished_function, significant_tokens};
use super::nesting::{MAX_NESTING, check_nesting};
use super::sections::{Assembly, BrokenMember, Declaration, is_section_line, member_name, split_declarations};
use super::token::{Kind, Token};
use super::{FileId, Span, SyntaxError};

lalrpop_mod!(
    #[expect(unused_imports, reason = "the generator repeats the imports in a module that needs fewer")]
    #[allow(clippy::all)]
    grammar,
    "/m.rs"
);

/// Parses an expression or a section document, and stops at the first mistake.
pub fn parse(text: &str, file: FileId) -> Result<Document, SyntaxError> {
    let tokens = lex(text, file)?;
    let mut parser = Parser::new(text, file);
    let parsed = match parser.run(None, &tokens) {
        Err(error) if !error.incomplete => Err(parser.unfinished_function(tokens).unwrap_or(error)),
        result => result,
    };
    match parsed? {
        Parsed::Expression(expr) => Ok(Document::Expression(*expr)),
        Parsed::Declarations(declarations) => {
            let mut assembly = Assembly::default();
            declarations.into_iter().for_each(|declaration| assembly.add(declaration));
            let (sections, broken) = assembly.finish();
            broken.into_iter().next().map_or(Ok(Document::Sections(sections)), |first| Err(first.error))
        }
    }
}

/// Like [`parse`], but keeps the good members of a section document and lists the broken ones.
///
/// There is no document when an expression, or the first `section` line, is broken; the list then holds that one error.
pub fn parse_recovering(text: &str, file: FileId) -> (Option<Document>, Vec<BrokenMember>) {
    match parse(text, file) {
        Ok(document) => (Some(document), Vec::new()),
        Err(error) => parse_members(text, file).unwrap_or_else(|| (None, vec![BrokenMember::unnamed(error)])),
    }
}

fn parse_members(text: &str, file: FileId) -> Option<(Option<Document>, Vec<BrokenMember>)> {
    let tokens = lex(text, file).ok()?;
    if !is_section_line(&tokens) {
        return None;
    }
    let mut parser = Parser::new(text, file);
    let mut assembly = Assembly::default();
    let resume = Token { kind: Kind::Resume, start: 0, end: 0 };
    for (index, piece) in split_declarations(&tokens).into_iter().enumerate() {
        match parser.run(Some(resume), piece) {
            Ok(Parsed::Declarations(one)) => one.into_iter().for_each(|declaration| assembly.add(declaration)),
            Err(error) if index > 0 && is_section_line(piece) => assembly.add_broken_section(error),
            Err(error) if index > 0 => {
                let (name, shared) = member_name(piece);
                assembly.add_broken(name.map(|name| parser.builder.name(name)), shared, error);
            }
            _ => return None,
        }
    }
    let (sections, broken) = assembly.finish();
    Some((Some(Document::Sections(sections)), broken))
}

/// A member of a section document, as it is written.
pub struct MemberText<'t> {
    pub section: Arc<str>,
    pub name: Arc<str>,
    pub shared: bool,
    /// All between its `=` and its `;`, comments too.
    pub text: &'t str,
}

/// Takes a section document apart, whether or not its members parse. `None` if it is none, or a member has no name.
pub fn member_texts(text: &str) -> Option<Vec<MemberText<'_>>> {
    let tokens = lex(text, FileId::DETACHED).ok().filter(|tokens| is_section_line(tokens))?;
    let (mut builder, mut section, mut members) = (Builder::new(text, FileId::DETACHED), None, Vec::new());
    for piece in split_declarations(&tokens) {
        if is_section_line(piece) {
            section = piece.iter().rfind(|token| token.kind.is_identifier()).map(|name| builder.name(*name).text);
            continue;
        }
        let (name, shared) = member_name(piece);
        let (name, last) = name.zip(piece.last())?;
        let equal = piece.iter().find(|token| token.start > name.start).filter(|token| token.kind == Kind::Equal)?;
        let body = &text[equal.end as usize..if last.kind == Kind::Semicolon { last.start } else { last.end } as usize];
        let text = body.strip_prefix(' ').unwrap_or(body);
        members.push(MemberText { section: section.clone()?, name: builder.name(name).text, shared, text });
    }
    Some(members)
}

pub(super) fn lex(text: &str, file: FileId) -> Result<Vec<Token>, SyntaxError> {
    if u32::try_from(text.len()).is_err() {
        return Err(SyntaxError::new(Span { file, start: 0, end: 0 }, "the text is longer than 4 GB", "too long"));
    }
    Ok(significant_tokens(text))
}

pub(super) struct Parser<'t> {
    pub text: &'t str,
    pub file: FileId,
    pub builder: Builder<'t>,
}

/// Where the grammar stopped.
pub(super) struct Refusal {
    /// The position of the token that it refused or, at the end of the text, the number of tokens.
    pub index: usize,
    /// Its names for the tokens that could have come next, in double quotes.
    pub expected: Vec<String>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, file: FileId) -> Self {
        Parser { text, file, builder: Builder::new(text, file) }
    }

    /// Runs the grammar alone. A mistake that it lets through stays in the builder.
    pub fn attempt(&mut self, marker: Option<Token>, tokens: &[Token]) -> Result<Parsed, Refusal> {
        self.builder.mistake = None;
        let mut rest = tokens.iter();
        let result =
            grammar::DocumentParser::new().parse(&mut self.builder, marker.into_iter().chain(rest.by_ref().copied()));
        let last_read = (tokens.len() - rest.len()).saturating_sub(1);
        result.map_err(|error| match error {
            ParseError::UnrecognizedToken { expected, .. } => Refusal { index: last_read, expected },
            ParseError::UnrecognizedEof { expected, .. } => Refusal { index: tokens.len(), expected },
            _ => Refusal { index: last_read, expected: Vec::new() },
        })
    }

    pub fn run(&mut self, marker: Option<Token>, tokens: &[Token]) -> Result<Parsed, SyntaxError> {
        let result = self.attempt(marker, tokens);
        if let Some(mistake) = self.builder.mistake.take() {
            return Err(mistake);
        }
        let parsed = result.map_err(|refusal| self.explain(&refusal, tokens))?;
        // No token adds more than two levels, so a short text needs no walk.
        if tokens.len() * 2 > MAX_NESTING {
            check_depth(&parsed)?;
        }
        Ok(parsed)
    }

    /// A text that ends among a function's parameters, before the `=>` that marks them, is unfinished and not wrong.
    fn unfinished_function(&mut self, mut tokens: Vec<Token>) -> Option<SyntaxError> {
        mark_unfinished_function(self.text, &mut tokens)?;
        self.run(None, &tokens).err().filter(|error| error.incomplete)
    }

    pub fn explain(&self, Refusal { index, expected }: &Refusal, tokens: &[Token]) -> SyntaxError {
        let (before, after) = tokens.split_at(*index);
        Stop { text: self.text, file: self.file, before, after, expected }.explain()
    }
}

fn check_depth(parsed: &Parsed) -> Result<(), SyntaxError> {
    match parsed {
        Parsed::Expression(expr) => check_nesting(expr),
        Parsed::Declarations(declarations) => declarations.iter().try_for_each(|declaration| match declaration {
            Declaration::Section(section) => section.attributes.iter().try_for_each(check_nesting),
            Declaration::Member(member) => member.attributes.iter().chain([&member.value]).try_for_each(check_nesting),
        }),
    }
}
